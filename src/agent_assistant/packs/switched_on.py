"""Of an assistant's items, those that its settings leave on. In a pack, the others would come on."""

import json
import os
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from agent_assistant.assistants.dialects import switches
from agent_assistant.assistants.target import Target, parsed_config, table_in
from agent_assistant.content.items import Item, Note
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


def is_switched_off(item: Item, root: Root, target: Target) -> bool:
    """For an agent, a command or a skill."""
    if item.kind == "agent":
        return str(item.extra.get("disable")).lower() == "true"
    names = {item.name}
    if item.kind == "skill":
        names.add(posixpath.basename(posixpath.dirname(item.source)))
    files = _project_settings(target.paths["hook"]) if target.project else SETTINGS
    for settings in (_document(root, path) for path in files):
        overrides = table_in(settings, "skillOverrides")
        if item.kind != "rule" and any(overrides.get(name) == "off" for name in names):
            return True
        if item.kind == "skill" and _is_skill_off(item, root, settings):
            return True
    return False


def _is_skill_off(skill: Item, root: Root, settings: dict[str, Any]) -> bool:
    """Some assistants list names, and Codex has a table for each skill."""
    table = table_in(settings, "skills")
    names = [*_listed(settings.get("disabledSkills")), *_listed(table.get("disabled"))]
    file = os.path.realpath(root.folder / skill.source)
    for entry in _listed(table.get("config")):
        if not isinstance(entry, dict) or entry.get("enabled") is not False:
            continue
        names.append(entry.get("name", ""))
        path = str(entry.get("path", ""))
        if "\0" not in path and os.path.realpath(root.folder / os.path.expanduser(path)) == file:
            return True
    return skill.name in (str(name).lower() for name in names)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _settings_files(entry: Entry, target: Target) -> list[str]:
    if not target.project:
        return [entry.path, *SETTINGS]
    return [entry.path, *_project_settings(target.sibling(entry.origin).paths["hook"] or entry.path)]


def _project_settings(config: str) -> list[str]:
    folder = posixpath.dirname(config)
    return [posixpath.normpath(f"{folder}/{name}") for name in PROJECT_SETTINGS if folder]


def _document(root: Root, path: str) -> dict[str, Any]:
    return parsed_config(path, root.user_text(path))


def _server(entry: Entry, root: Root, settings: list[Any]) -> Entry | None:
    fields = entry.value
    if isinstance(fields, dict) and (fields.get("disabled") or not fields.get("enabled", True)):
        return None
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
