"""The agents and commands that stand inside an assistant's config files, and not in files of their own."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from agent_assistant.assistants.dialects.reading import read_item
from agent_assistant.assistants.imports import PROSE
from agent_assistant.assistants.target import Target, merged
from agent_assistant.content.items import Item
from agent_assistant.content.read import frontmatter
from agent_assistant.content.read.tree import read_text

INCLUDE = r"\{file:([^{}]+)\}"
LIMITS = ("tools", "permission")


class Declared(Struct, frozen=True):
    """An entry as the file that would mean the same. Without one, `reason` says why."""

    name: str
    config: str
    item: Item | None = None
    text: str = ""
    reason: str = ""


def declared_items(
    target: Target, kind: str, in_files: Iterable[Item], may_read: Callable[[Path], bool]
) -> Iterator[Declared]:
    """The assistant merges an entry with the file of the same name, whose limits may be in either."""
    own = {item.name: item for item in in_files}
    for name, (config, entry) in target.declared(kind).items():
        try:
            declared = _declared(name, config, dict(entry), own.get(name), kind, target, may_read)
        except (OSError, ValueError) as cause:
            declared = Declared(name, config, reason=f"cannot be read: {cause}")
        if declared:
            yield declared


def _declared(
    name: str,
    config: str,
    entry: dict[str, Any],
    twin: Item | None,
    kind: str,
    target: Target,
    may_read: Callable[[Path], bool],
) -> Declared | None:
    body = entry.pop(getattr(target.spec, kind).declared_text, "")
    if entry.get("disable"):
        return Declared(name, config, reason="is switched off")
    if twin:
        if not entry.keys() & {*LIMITS}:
            return None
        header, body = frontmatter.parse(read_text(target.root / twin.source))
        entry = merged(entry, header)
    elif not isinstance(body, str) or not body.strip():
        return Declared(name, config, reason="has only settings, and no text of its own")
    elif kind == "agent" and name in target.spec.builtin_agents and entry.get("mode") != "subagent":
        return Declared(name, config, reason=f"only changes one of {target.spec.title}'s own")
    else:
        body = re.sub(INCLUDE, lambda found: _included(found[1], target.root / config, may_read), body)
    if re.search(INCLUDE, json.dumps(entry)):
        raise ValueError("only its text can come from a {file:...}")
    text = frontmatter.dump(entry, body.strip())
    item = read_item(kind, name.replace("/", ":"), "a.md", text, source="a.md", origin=target.name)
    return Declared(name, config, item, text)


def _included(path: str, config: Path, may_read: Callable[[Path], bool]) -> str:
    """Only prose, since the same words can bring in a key."""
    file = Path(os.path.normpath(config.parent / os.path.expanduser(path.strip())))
    if file.suffix.lower() not in PROSE or not may_read(file):
        raise ValueError(f"its text comes from {path}, which is not to be copied")
    return read_text(file).strip()
