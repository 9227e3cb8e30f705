"""Keys in TOML.

tomli says what a file means, and a small scanner says where each key is. tomlkit is not used: it can move a key of
the user's into our table, and drops the comment after a table that it removes.
"""

import json
import re
from collections.abc import Callable, Container, Iterator
from functools import cache
from typing import Any, NamedTuple

import tomli

from agent_assistant.base.formats import Address, is_element
from agent_assistant.base.formats.keyed import CREATED, Editor, Notes, line_start, newline_of

_BARE = r"[A-Za-z0-9_-]+"
_QUOTED = r""""(?:[^"\\]|\\.)*"|'[^']*'"""
_KEY = rf"(?:{_BARE}|{_QUOTED})(?:[ \t]*\.[ \t]*(?:{_BARE}|{_QUOTED}))*"
_GAP = r"(?:[\s,]|#[^\n]*\n)*"
_HEADER = re.compile(rf"{_GAP}(\[\[?[ \t]*({_KEY})[ \t]*\]\]?)")
_PAIR = re.compile(rf"{_GAP}({_KEY})[ \t]*=[ \t]*")
_TOKEN = re.compile(rf'''"""(?:[^\\]|\\.)*?"{{3,5}}|\'\'\'.*?'{{3,5}}|{_QUOTED}|#[^\r\n]*|[\[\]{{}},\n]''', re.DOTALL)


class Entry(NamedTuple):
    """A `[header]`, or a `key = value` on its own line or in an inline table."""

    path: Address
    table: Address  # what its key is relative to; for a header, its own path
    start: int
    value_start: int
    end: int
    inline: bool = False

    @property
    def is_header(self) -> bool:
        return self.path == self.table


def scan(text: str) -> list[Entry]:
    entries = list(_pairs(text, 0, (), inline=False))
    while header := _HEADER.match(text, entries[-1].end if entries else 0):
        path = _path(header[2])
        entries.append(Entry(path, path, header.start(1), header.end(), header.end()))
        entries += _pairs(text, header.end(), path, inline=False)
    return entries


def _pairs(text: str, position: int, table: Address, inline: bool) -> Iterator[Entry]:
    """The pairs from `position` on, in the order in which they end."""
    while pair := _PAIR.match(text, position):
        path, position = table + _path(pair[1]), value_end(text, pair.end())
        if text[pair.end()] == "{":
            yield from _pairs(text, pair.end() + 1, path, inline=True)
        yield Entry(path, table, pair.start(1), pair.end(), position, inline)


def value_end(text: str, start: int, closers: str = ",}#\n") -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if depth == 0 and token[0][0] in closers:
            break
        depth += (token[0] in "[{") - (token[0] in "]}")
    return start + len(text[start : token.start()].rstrip(" \t\r"))


def _path(key: str) -> Address:
    parts = re.findall(f"{_BARE}|{_QUOTED}", key)
    return tuple(tomli.loads(f"key = {part}")["key"] if part[0] in "\"'" else part for part in parts)


def _key(path: Address) -> str:
    return ".".join(part if re.fullmatch(_BARE, part) else spelled(part) for part in path)


def spelled(value: Any) -> str:
    if value is None:
        raise ValueError("TOML has no null")
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(_assignments(value))} }}" if value else "{}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")  # DEL is all that JSON leaves unescaped


def _assignments(table: dict[str, Any]) -> list[str]:
    return [f"{_key((key,))} = {spelled(value)}" for key, value in table.items()]


def _under(path: Address, parent: Address) -> bool:
    return path[: len(parent)] == parent


def _under_any(path: Address, parents: Container[Address]) -> bool:
    return any(path[: depth + 1] in parents for depth in range(len(path)))


def _line_end(text: str, position: int) -> int:
    return text.index("\n", position) + 1


def _insert_lines(text: str, position: int, lines: list[str]) -> str:
    return text[:position] + "".join(line + newline_of(text) for line in lines) + text[position:]


def _put(text: str, parent: Address, values: dict[str, Any], notes: Notes) -> str:
    """A value that is there is replaced where it stands, if it can keep its form."""
    if is_element(tuple(values)):
        from agent_assistant.base.formats.toml_lists import append

        return append(text, parent, values)
    new = {(*parent, key): value for key, value in values.items()}
    tables = {}
    for old in reversed(scan(text)):  # last first, so that the positions of the others hold
        if old.path not in new:
            continue
        if not old.is_header:
            text = _replace_pair(text, old, new.pop(old.path))
        elif isinstance(new[old.path], dict) and not text.startswith("[[", old.start):
            tables[old.path] = new.pop(old.path)
    text = _cut_all(_replace_tables(text, tables), new)
    return _add(text, parent, {path[-1]: value for path, value in new.items()}, notes) if new else text


def _replace_pair(text: str, old: Entry, value: Any) -> str:
    above = line_start(text, old.start)
    comments = _comments(text, old.value_start, old.end)
    return text[:above] + comments + text[above : old.value_start] + spelled(value) + text[old.end :]


def _replace_tables(text: str, tables: dict[Address, dict[str, Any]]) -> str:
    text = _cut_all(text, tables, keep_headers=True)
    for header in reversed(scan(text)):
        if header.path in tables:
            text = _insert_lines(text, _line_end(text, header.end), _assignments(tables[header.path]))
    return text


def _add(text: str, parent: Address, values: dict[str, Any], notes: Notes) -> str:
    entries = scan(text)
    if inline := next((each for each in entries if not each.is_header and _under(parent, each.path)), None):
        members = [each for each in entries if each.table == inline.path]
        position, comma = (members[-1].end, ", ") if members else (inline.value_start + 1, "")
        pairs = (f"{_key((*parent[len(inline.path) :], key))} = {spelled(value)}" for key, value in values.items())
        return f"{text[:position]}{comma}{', '.join(pairs)}{text[position:]}"
    for key, value in values.items():
        if isinstance(value, dict):
            text = add_table(text, (*parent, key), value)
        else:
            text = _add_pair(text, (*parent, key), value, notes)
    return text


def _add_pair(text: str, address: Address, value: Any, notes: Notes) -> str:
    entries, parent = scan(text), address[:-1]
    # A table has one place where it can take more keys: under its header, or beside its dotted keys.
    if siblings := [each for each in entries if _under(each.path, parent) and _under(parent, each.table)]:
        line = f"{_key(address[len(siblings[-1].table) :])} = {spelled(value)}"
        return _insert_lines(text, _line_end(text, siblings[-1].end), [line])
    if not parent:
        return _insert_lines(text, 0, _assignments({address[-1]: value}))
    notes[parent] = CREATED
    return add_table(text, parent, {address[-1]: value})


def add_table(text: str, path: Address, table: dict[str, Any], brackets: str = "[{}]") -> str:
    header = brackets.format(_key(path))
    return _insert_lines(text, len(text), [*([""] if text else []), header, *_assignments(table)])


def _remove(text: str, parent: Address, keys: list[str], notes: Notes) -> str:
    if is_element(tuple(keys)):
        from agent_assistant.base.formats.toml_lists import remove

        return remove(text, parent, keys)
    text = _cut_all(text, {(*parent, key) for key in keys})
    if parent in notes:
        section = [entry for entry in scan(text) if entry.table == parent]
        if len(section) == 1 and section[0].is_header:
            del notes[parent]
            return cut_lines(text, section[0])
    return text


def _cut_all(text: str, addresses: Container[Address], keep_headers: bool = False) -> str:
    # Last first, so that the positions of the others hold. What is in an inline table of ours goes with that table.
    for entry in reversed(scan(text)):
        if not _under_any(entry.path, addresses) or (keep_headers and entry.path in addresses):
            continue
        if not entry.inline:
            text = cut_lines(text, entry)
        elif not _under_any(entry.table, addresses):
            text = _cut_member(text, entry)
    return text


def cut_lines(text: str, entry: Entry) -> str:
    start, end = line_start(text, entry.start), _line_end(text, entry.end)
    comments = _comments(text, start, end)
    if entry.is_header and start and not comments and not text[line_start(text, start - 1) : start].strip():
        start = line_start(text, start - 1)  # the blank line that we put above it
    return text[:start] + comments + text[end:]


def _cut_member(text: str, entry: Entry) -> str:
    before, after = text[: entry.start], text[entry.end :]
    if before.rstrip(" \t").endswith(","):  # one on an earlier line may be the end of a comment
        return before.rstrip()[:-1] + after
    return before + re.sub(r"\A[ \t]*,[ \t]*", "", after)


def _comments(text: str, start: int, end: int) -> str:
    """The comments in a stretch that is about to go. We write none, so they are the user's."""
    return "".join(token + newline_of(text) for token in _TOKEN.findall(text, start, end) if token[0] == "#")


def _in_whole_lines(edit: Callable[..., str]) -> Callable[..., str]:
    """Lend a final newline to a file that has none, for the length of one edit."""

    def edited(text: str, *arguments: Any) -> str:
        if not text or text.endswith("\n"):
            return edit(text, *arguments)
        return edit(text + newline_of(text), *arguments).removesuffix("\n").removesuffix("\r")

    return edited


_float = cache(float)  # one object for each spelling, so that a file with a nan equals itself


def _parse(text: str) -> dict[str, Any]:
    return tomli.loads(text, parse_float=_float)


editor = Editor("TOML", _parse, _in_whole_lines(_put), _in_whole_lines(_remove))
