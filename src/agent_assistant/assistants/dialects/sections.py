"""The keys that a header sets for one assistant, in a table under that assistant's name."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import asdict, replace

from agent_assistant.assistants.known import name_of
from agent_assistant.content.items import Item

Entries = dict[str, Any]

# rulesync has no other place for an item's limits and scope, so what these two sections say of them holds everywhere.
RULESYNC_SECTIONS = ("cursor", "claudecode")
SHARED_KEYS = ("description", "argument-hint", "disable-model-invocation", "tools", "disallowedtools", "alwaysapply")
SCOPE_KEYS = ("paths", "globs", "applyto")
NEVER_FOR_ONE = ("name", "targets")
KEPT_AS_WRITTEN = ("tools", "disable-model-invocation")


def read_with_sections(entries: Entries, read: Callable[[Entries], Item]) -> Item:
    """`read` makes an item of a header that has no sections."""
    tables = {key: value for key, value in entries.items() if isinstance(value, dict) and _is_an_assistant(key)}
    if not tables:
        return read(entries)
    common = {key: value for key, value in entries.items() if key not in tables}
    sections = {str(key).lower(): table for key, table in tables.items()}
    for name in RULESYNC_SECTIONS:
        shared = {key: value for key, value in sections.get(name, {}).items() if _is_shared(key)}
        common = _overlaid(shared, common)
    item = read(common)
    changes = {str(name_of(name)): _changes(item, common, section, read) for name, section in sections.items()}
    return replace(item, sections=changes)


def _is_an_assistant(key: Any) -> bool:
    """Most skills have `metadata`, and to look up a name that is not built in reads the user's config folder."""
    return key != "metadata" and bool(name_of(str(key)))


def _is_shared(key: Any) -> bool:
    return str(key).lower() in (*SHARED_KEYS, *SCOPE_KEYS)


def _overlaid(entries: Entries, over: Entries) -> Entries:
    """A key replaces the same key in any letter case, and one way to give a scope replaces the others."""
    replaced = {str(key).lower() for key in over}
    if replaced & {*SCOPE_KEYS}:
        replaced.update(SCOPE_KEYS)
    return {key: value for key, value in entries.items() if str(key).lower() not in replaced} | over


def _changes(item: Item, common: Entries, section: Entries, read: Callable[[Entries], Item]) -> dict[str, Any]:
    """The fields in which the item differs for that assistant."""
    section = {str(key): value for key, value in section.items() if str(key).lower() not in NEVER_FOR_ONE}
    variant = read(_overlaid(common, section))
    as_written = {key.lower(): value for key, value in section.items() if key.lower() in KEPT_AS_WRITTEN}
    variant = replace(variant, own_keys=tuple(map(str.lower, section)), as_written=variant.as_written | as_written)
    return {field: value for field, value in asdict(variant).items() if value != getattr(item, field)}
