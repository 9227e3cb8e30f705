"""A spec's key map, applied in both directions."""

import math
import re
from collections.abc import Container
from typing import Any

from agent_assistant.assistants.known import spec_of
from agent_assistant.assistants.tables import Kind
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.content.items import Item

# These change nothing in how an item behaves, so their loss is not worth a note.
INERT_KEYS = frozenset(
    {"license", "version", "author", "tags", "category", "color", "compatibility", "metadata", "name", "description"}
)
# A program's field that we do not know is taken for a limit if its name reads like one.
LIKE_A_LIMIT = r"""(?ix) (?:enabled|disabled|allowed|denied|blocked|include|exclude|omit)_?tools
    | sandbox | scopes\Z | auth\.scope | \A(?:when|unless|condition)\Z"""


def from_theirs(fields: dict[str, Any], table: Kind) -> dict[str, Any]:
    """The fields by our names and in our units. Those that the map does not have stay as they are."""
    ours = {theirs: name for name, theirs in table.keys.items()}
    return {ours.get(key, key): _scaled(key, value, table.units.get(key)) for key, value in fields.items()}


def to_theirs(
    fields: dict[str, Any], item: Item, target: Target, limits: Container[str] | None = None
) -> dict[str, Any]:
    """The fields that the assistant has. The loss of another is noted, or leaves a program out if it is a limit."""
    table = target.spec.kind(item.kind)
    names = _spellings(table)
    if limits is None:  # a header may be in this assistant's words already. A program's fields never are.
        names = {theirs.lower(): theirs for theirs in table.keys.values()} | names
    carried = {}
    for key, value in fields.items():
        if name := names.get(key.lower()):
            unit = table.units.get(name)
            carried[name] = _scaled(key, value, unit and 1 / unit)
        elif limits is not None and key in limits:
            raise LeftOut(f"would do more without its `{key}`, which {target.spec.title} does not have")
        elif item.origin == target.name:
            carried[key] = value
        elif limits is not None and _looks_like_a_limit(key, value):
            raise LeftOut(f"may do more without its `{key}`, which {target.spec.title} does not have")
        elif key.lower() not in INERT_KEYS and value not in (None, "inherit"):
            target.note(item, f"`{key}` is not carried over")
    return carried


def _looks_like_a_limit(key: str, value: Any) -> bool:
    if key == "tools":  # settings for single tools, most of which only say when to ask
        return bool(re.search(r"(?i)false|deny|block", str(value)))
    return bool(value and re.search(LIKE_A_LIMIT, key))


def carried_keys(item: Item, target: Target) -> dict[str, Any]:
    """The header entries of an agent, command or skill that have no field of their own."""
    if not item.extra:
        return {}
    if item.origin == target.name:
        return dict(item.extra)
    own = {key: value for key, value in item.extra.items() if key.lower() in item.own_keys}
    extra = {key: value for key, value in item.extra.items() if key not in own}
    if item.origin:
        extra = from_theirs(extra, spec_of(item.origin).kind(item.kind))
    names = _spellings(target.spec.kind(item.kind))
    return to_theirs(extra, item, target) | {names.get(key.lower(), key): value for key, value in own.items()}


def _spellings(table: Kind) -> dict[str, str]:
    """The assistant's name for each of our keys, in lower case."""
    return {key.lower(): key for key in table.keeps} | {key.lower(): theirs for key, theirs in table.keys.items()}


def _scaled(key: str, value: Any, factor: float | None) -> Any:
    if not factor or value is None:
        return value
    try:
        number = round(float(value) * factor, 6)
    except (ValueError, TypeError, OverflowError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f"`{key}` must be a number")
    return int(number) if number.is_integer() else number


def as_list(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError(f"{what} must be a list")
    return value


def as_table(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be a JSON object")
    return value
