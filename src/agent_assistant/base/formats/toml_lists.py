"""The elements of a list of tables in TOML, whether each has a `[[header]]` or all stand in one pair of brackets."""

import re
from typing import Any

import tomli

from agent_assistant.base.formats import Address, toml
from agent_assistant.base.formats.keyed import keys_in, lookup
from agent_assistant.base.formats.toml import Entry

_COMMENT_OR_TABLE = re.compile(r"#.*|\{")


def append(text: str, address: Address, values: dict[str, Any]) -> str:
    """An element is addressed by all that it holds, so one that is written is always new."""
    for value in values.values():
        if pair := _pair(text, address):
            # At the start, where no comma or comment of the user's can be in the way.
            text = f"{text[: pair.value_start + 1]}{toml.spelled(value)},{text[pair.value_start + 1 :]}"
        else:
            text = toml.add_table(text, address, value, brackets="[[{}]]")
    return text


def remove(text: str, address: Address, segments: list[str]) -> str:
    found = keys_in(lookup(tomli.loads(text), address), segments).values()
    for index in sorted(map(int, found), reverse=True):
        pair = _pair(text, address)
        text = _cut_inline(text, pair, index) if pair else _cut_table(text, address, index)
    return text


def _pair(text: str, address: Address) -> Entry | None:
    return next((entry for entry in toml.scan(text) if entry.path == address and not entry.is_header), None)


def _cut_inline(text: str, pair: Entry, index: int) -> str:
    end = pair.value_start + 1
    for _ in range(index + 1):
        start = next(found.start() for found in _COMMENT_OR_TABLE.finditer(text, end) if found[0] == "{")
        end = toml.value_end(text, start, closers=",]#\n")
    return text[:start] + re.sub(r"\A[ \t]*,", "", text[end:])


def _cut_table(text: str, address: Address, index: int) -> str:
    number, leaving = -1, []
    for entry in toml.scan(text):
        number += entry.is_header and entry.path == address
        if number == index and entry.path[: len(address)] == address and not entry.inline:
            leaving.append(entry)
    for entry in reversed(leaving):
        text = toml.cut_lines(text, entry)
    return text
