"""Calls from one item to another, in the names and the spelling that those have once installed."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from msgspec import Struct

from agent_assistant.assistants.render import CALLED_BY_NAME, installed_name
from agent_assistant.assistants.target import Target
from agent_assistant.base.text import text_of
from agent_assistant.content.items import Item
from agent_assistant.install.plugins.texts import Content, Edit, matches_at, places_of, spliced

AGENTS, SKILLS = ("agent",), ("command", "skill")  # the kinds that share their names
_NAME = r"\w[\w-]*+(?::\w[\w-]*+)*+"
_NESTED = r"\w[\w-]*+(?:/\w[\w-]*+)++(?!/|\.\w)"  # OpenCode calls an agent by its path below the agents' folder
_QUOTE = r"""[`"'*]{0,2}"""
_CALL = rf"""(?x)
      (?<![^\s`"'(*\[|]) (?<!GET[ ])(?<!POST[ ])(?<!PUT[ ])(?<!DELETE[ ])
      / (?P<typed>{_NAME}) (?![/=]|\.\w|`?[ ](?:endpoint|route|page|path|director|folder))
    | (?<![\w:/.$-]) (?:
        (?P<lead> (?P<key>subagent_type|agent_type|agent_name|[Ss]kill) {_QUOTE} (?:[ ]?[:=][ ]?|\() {_QUOTE} )
        (?P<given>{_NESTED}|{_NAME})
      | @(?P<mention>{_NESTED})
      | (?P<name>{_NAME}) (?={_QUOTE}[ ](?P<noun>skill|(?:sub)?agent)\b)
      | (?P<full>\w[\w-]*+:{_NAME})
    )"""
# _CALL is slow, so it is tried only at a slash, at a mention, at a word that holds a hint, and at the word before one.
_SLASH = r"""/(?<![^\s`"'(*\[|]/)\w"""
_HINTS = (
    r":(?<=[\w-]:)\w[\w:-]*+",
    rf"kill(?:\b(?<= skill)|(?={_QUOTE} ?[:=(]))[\w:-]*+",
    r"gent(?<=agent)(?:\b|_)[\w:-]*+",
)
_BEFORE_THE_LAST_WORD = r"(?s).*[^\w:-]"  # it jumps to the end and goes back, so it costs only that word's length

Called = dict[str, list[tuple[Item, Item]]]


class Call(Struct, frozen=True, gc=False):
    start: int
    end: int
    name: str
    kinds: tuple[tuple[str, ...], ...]  # what it may name, the likeliest first
    is_typed: bool = False


class Calls:
    """For the items of one plugin, or of a pack that has none. Any plugin's item can be called by its full name."""

    def __init__(self, called: Called, pack: str, plugin: str, target: Target) -> None:
        self.called, self.pack, self.plugin, self.target = called, pack, plugin, target

    def installed(self, name: str, kinds: tuple[str, ...]) -> str | None:
        """A name means the caller's own plugin's item first, and a skill before a command."""
        pairs = [pair for pair in self.called.get(name, ()) if pair[0].kind in kinds and self._reaches(pair[0], name)]
        pairs.sort(key=lambda pair: (pair[0].plugin == self.plugin, pair[0].kind == "skill"))
        return installed_name(pairs[-1][1], self.target) if pairs else None

    def rewrite(self, content: Content) -> Content:
        if not self.called or self.called.keys().isdisjoint(calls := calls_in(content)):
            return content
        edits = []
        for name in self.called.keys() & calls.keys():
            edits += [(call.start, call.end, new) for call in calls[name] if (new := self._respelled(call))]
        edited: Content = _spliced_once(content, tuple(sorted(edits))) if edits else content
        return edited

    def _reaches(self, item: Item, name: str) -> bool:
        return item.pack == self.pack or name in _full_names(item.plugin, item.kind, item.name, item.source)

    def _respelled(self, call: Call) -> str | None:
        """Nothing if it stays as it is."""
        for kinds in call.kinds:
            if new := self.installed(call.name, kinds):
                prefix, written = (self.target.spec.prefix, "/") if call.is_typed else ("", "")
                return None if prefix + new == written + call.name else prefix + new
        return None


@cache  # most assistants spell a call alike, and so share one text
def _spliced_once(content: Content, edits: tuple[Edit, ...]) -> Any:
    return spliced(content, edits)


def by_call(pairs: list[tuple[Item, Item]]) -> Called:
    """Each pair, an item as it was read and as it is named here, under every name by which it may be called."""
    called: Called = {}
    for pair in pairs:
        item = pair[0]
        if item.kind in CALLED_BY_NAME:
            called.setdefault(item.name, []).append(pair)
            for name in _full_names(item.plugin, item.kind, item.name, item.source) if item.plugin else ():
                called.setdefault(name, []).append(pair)
            if item.kind == "agent" and (nested := re.search(r"(?:^|/)agents?/(.+/.+)\.md$", item.source)):
                called.setdefault(nested[1], []).append(pair)
    return called


@cache
def _full_names(plugin: str, kind: str, name: str, source: str) -> set[str]:
    """An item of a plugin may be called by the name in its header, or by that of its file or folder."""
    *_, folder, file = f"/{source}".split("/")
    on_disk = folder if kind == "skill" else file.partition(".")[0]
    return {f"{plugin}:{name}", f"{plugin}:{on_disk}"} if plugin else set()


@cache  # each assistant gets the same text
def calls_in(content: str | bytes) -> dict[str, list[Call]]:
    """By the name that is called."""
    text = text_of(content)
    calls: dict[str, list[Call]] = {}
    for call in filter(None, map(_call, matches_at({*_starts(text)}, _CALL, text))):
        calls.setdefault(call.name, []).append(call)
    return calls


def _starts(text: str) -> Iterator[int]:
    yield from places_of(_SLASH, text)
    yield from places_of(r"@[\w-]++/", text)
    for place in [place for hint in _HINTS for place in places_of(hint, text)]:
        yield (start := _start_of_word(text, place))
        if text.startswith((" skill", " agent", " subagent"), start - 1):
            quotes = text[max(start - 3, 0) : start - 1]
            yield _start_of_word(text, start - 1 - len(quotes) + len(quotes.rstrip("`\"'*")))


def _start_of_word(text: str, end: int) -> int:
    found = re.compile(_BEFORE_THE_LAST_WORD).match(text, 0, end)
    return found.end() if found else 0


def _call(found: re.Match[str]) -> Call | None:
    start, end = found.span()
    if name := found["typed"]:
        is_quoted = found.string[start - 1 : start] == "`"
        is_surely_a_call = is_quoted or ":" in name or "-" in name  # /docs and /health may be anything
        return Call(start, end, name, (SKILLS,), is_typed=True) if is_surely_a_call else None
    name = found["given"] or found["mention"] or found["name"] or found["full"]
    noun = (found["key"] or found["noun"] or "").lower()
    kinds = (SKILLS, AGENTS) if noun == "skill" else (AGENTS, SKILLS)
    return Call(end - len(name), end, name, kinds if ":" in name else kinds[:1])  # a plain name is an everyday word
