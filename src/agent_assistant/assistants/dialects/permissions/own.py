"""The permissions that a user or a repository has already, as files for a pack."""

import json
from collections.abc import Callable, Iterator

import tomli

from agent_assistant.assistants.dialects import syntax
from agent_assistant.assistants.dialects.fields import as_table
from agent_assistant.assistants.dialects.permissions import prefixes, reading
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File
from agent_assistant.base import jsonc
from agent_assistant.base.errors import Failure
from agent_assistant.content.items import DECISIONS, slug

ENDINGS = {"prefixes": ".rules", "policies": ".toml"}


def own_permissions(
    target: Target, users_text: Callable[[str], str], unreadable: Callable[[str, Exception], None]
) -> Iterator[File]:
    """Each is in the assistant's own form, so that it goes back whole. `users_text` leaves out what we wrote."""
    for path, name, extract in _sources(target):
        try:
            whole = users_text(path)
            text = extract(whole) if whole else ""
            if text and list(reading.read(name, name, text, target.name)):
                yield File(name, f"{text}\n".encode())
        except (OSError, ValueError, TypeError, Failure) as cause:
            unreadable(path, cause)


def _sources(target: Target) -> Iterator[tuple[str, str, Callable[[str], str]]]:
    """Each file that may hold some, their name in a pack, and what takes them from its text."""
    place, dialect = target.paths["permission"], target.spec.permission.dialect
    if place and dialect == "lists":
        yield place, f"{target.name}.permissions.json", _lists
    if place and dialect in ENDINGS:
        for file in sorted((target.root / place).glob(f"*{ENDINGS[dialect]}")):
            name = slug(f"{target.name} {file.stem}")
            yield f"{place}/{file.name}", f"{name}.permissions{file.suffix}", str
    if place and dialect == "prefixes":
        yield target.permission_settings, f"{target.name}.permissions.toml", _profile


def _lists(text: str) -> str:
    listed = as_table(as_table(jsonc.loads(text), "the file").get("permissions") or {}, "`permissions`")
    lists = {decision: listed[decision] for decision in DECISIONS if listed.get(decision)}
    return json.dumps({"permissions": lists}, indent=2, ensure_ascii=False)


def _profile(text: str) -> str:
    paths = prefixes.denied_paths(tomli.loads(text))
    return f"[deny]\n{syntax.toml_entry('read', paths)}" if paths else ""
