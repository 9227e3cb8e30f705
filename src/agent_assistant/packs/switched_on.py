"""Of an assistant's servers and hooks, those that its settings leave on. In a pack, the others would come on."""

import json
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from agent_assistant.assistants.dialects import switches
from agent_assistant.assistants.target import Target, parsed_config
from agent_assistant.content.items import Note
from agent_assistant.install.own_programs import Entry
from agent_assistant.install.state.root import Root

# Each is looked for in the folder of the assistant's config.
SETTINGS = ("settings.json", "config.json", "config.toml")
PROJECT_SETTINGS = (*SETTINGS, "../copilot/settings.json")
SERVER_STATES = "mcp-server-enablement.json"


def switched_on(entries: Iterable[Entry], root: Root, target: Target, notes: list[Note]) -> Iterator[Entry]:
    """Only the user's own. A group of hooks comes without the handlers that are off."""
    groups: Counter[tuple[str, str]] = Counter()
    for entry in entries:
        group = groups[entry.path, entry.name]
        groups[entry.path, entry.name] += 1
        if not entry.is_users:
            continue
        settings = [_document(root, path) for path in _settings_files(entry, target)]
        left = _server(entry, root, settings) if entry.kind == "server" else _hooks(entry, group, settings)
        if left != entry:
            notes.append(Note("is switched off", f"{entry.kind} {entry.name} in {root.show(entry.path)}", skipped=True))
        if left:
            yield left


def _settings_files(entry: Entry, target: Target) -> list[str]:
    if not target.project:
        return [entry.path, *SETTINGS]
    folder = posixpath.dirname(target.sibling(entry.origin).paths["hook"] or entry.path)
    return [entry.path, *(posixpath.normpath(f"{folder}/{name}") for name in PROJECT_SETTINGS if folder)]


def _document(root: Root, path: str) -> dict[str, Any]:
    return parsed_config(path, root.user_text(path))


def _server(entry: Entry, root: Root, settings: list[Any]) -> Entry | None:
    if _document(root, SERVER_STATES).get(entry.name.lower()) == {"enabled": False}:
        return None
    return None if any(switches.is_server_off(entry.name, one) for one in settings) else entry


def _hooks(entry: Entry, group: int, settings: list[Any]) -> Entry | None:
    def is_off(number: int, handler: Any) -> bool:
        position = (posixpath.basename(entry.path), entry.name, group, number)
        return any(switches.is_hook_off(handler, one) or switches.is_position_off(*position, one) for one in settings)

    value = entry.value
    handlers = value.get("hooks", [value]) if isinstance(value, dict) else None
    if not isinstance(handlers, list):  # reading it says what is wrong
        return entry
    left = [handler for number, handler in enumerate(handlers) if not is_off(number, handler)]
    if left == handlers:
        return entry
    return replace(entry, text=json.dumps(value | {"hooks": left})) if left else None
