"""Calls from one item to another, in the names and the spelling that those have once installed."""

import re
from collections.abc import Iterable
from functools import cache

from msgspec.structs import replace

from agent_assistant.assistants.dialects.roots import edit_texts
from agent_assistant.assistants.render import CALLED_BY_NAME, installed_name
from agent_assistant.assistants.target import Target
from agent_assistant.content.items import Item

NAME_TOOLS = ("body", "matcher", "tools", "denied", "allowed_tools", "extra", "as_written")  # an item's fields
_NAME = r"\w[\w-]*+(?::\w[\w-]*+)*+"
_QUOTE = r"""[`"'*]{0,2}"""
_CALL = rf"""(?x)
      (?<![^\s`"'(*\[|]) (?<!GET[ ])(?<!POST[ ])(?<!PUT[ ])(?<!DELETE[ ])
      / (?P<typed>{_NAME}) (?![/=]|\.\w|`?[ ](?:endpoint|route|page|path|director|folder))
    | (?<![\w:/.$-]) (?:
        (?P<lead> (?P<key>subagent_type|agent_type|agent_name|[Ss]kill) {_QUOTE} (?:[ ]?[:=][ ]?|\() {_QUOTE} )
        (?P<given>{_NAME})
      | (?P<name>{_NAME}) (?={_QUOTE}[ ](?P<noun>skill|(?:sub)?agent)\b)
      | (?P<full>\w[\w-]*+:{_NAME})
    )"""
# Every call has one of these in its line. _CALL is slow, so it sees only those lines.
# One search for each is several times quicker than one for all, since it can skip ahead to its first letter.
_HINTS = [
    re.compile(rf"{hint}.*")
    for hint in (r"/(?<![\w/.<]/)\w", r":(?<=[\w-]:)\w", rf"kill(?:(?<= skill)\b|{_QUOTE} ?[:=(])", r"agent(?:\b|_)")
]


class Calls:
    """For the items of one pack. Any plugin's item can be called by its full name."""

    def __init__(self, pairs: Iterable[tuple[Item, Item]], pack: str, target: Target) -> None:
        """Each pair is an item as it was read, and as it is named here."""
        self.agents: dict[str, str] = {}
        self.skills: dict[str, str] = {}
        self.typed: dict[str, str] = {}
        for item, named in sorted(pairs, key=lambda pair: pair[0].kind == "skill"):  # which wins over a command
            if item.kind not in CALLED_BY_NAME:
                continue
            names = _full_names(item)
            names += [item.name] if item.pack == pack else []
            installed = installed_name(named, target)
            if item.kind == "agent":
                self.agents |= dict.fromkeys(names, installed)
            else:
                self.skills |= dict.fromkeys(names, installed)
                self.typed |= dict.fromkeys(names, target.spec.prefix + installed)

    def fall_back_on(self, others: "Calls") -> None:
        self.agents = others.agents | self.agents
        self.skills = others.skills | self.skills
        self.typed = others.typed | self.typed

    def rewrite(self, text: str) -> str:
        pieces, position = [], 0
        for found in calls_in(text):
            pieces += [text[position : found.start()], self._call(found)]
            position = found.end()
        return "".join([*pieces, text[position:]])

    def _call(self, found: re.Match[str]) -> str:
        if name := found["typed"]:
            is_quoted = found.string[found.start() - 1 : found.start()] == "`"
            is_surely_a_call = is_quoted or ":" in name or "-" in name  # /docs and /health may be anything
            return self.typed.get(name, found[0]) if is_surely_a_call else found[0]
        name, kind = found["given"] or found["name"] or found["full"], (found["key"] or found["noun"] or "").lower()
        tables = [self.skills, self.agents] if kind == "skill" else [self.agents, self.skills]
        if ":" not in name:  # an everyday word, unless the text says what it names
            tables = tables[:1] if kind else []
        return (found["lead"] or "") + next((table[name] for table in tables if name in table), name)


@cache  # each assistant gets the same text
def calls_in(text: str) -> list[re.Match[str]]:
    calls: list[re.Match[str]] = []
    for start, end in sorted({line for hint in _HINTS for line in _lines_with(hint, text)}):
        calls += re.compile(_CALL).finditer(text, start, end)
    return calls


def _lines_with(hint: re.Pattern[str], text: str) -> list[tuple[int, int]]:
    return [(text.rfind("\n", 0, found.start()) + 1, found.end()) for found in hint.finditer(text)]


def _full_names(item: Item) -> list[str]:
    """An item of a plugin may be called by the name in its header, or by that of its file or folder."""
    *_, folder, file = f"/{item.source}".split("/")
    on_disk = folder if item.kind == "skill" else file.partition(".")[0]
    return [f"{item.plugin}:{name}" for name in (item.name, on_disk)] if item.plugin else []


def with_plain_tools(item: Item) -> Item:
    """A plugin's server puts the plugin's name into those of its tools. Installed by itself, it does not."""
    if not item.plugin:
        return item
    fields = {name: getattr(item, name) for name in NAME_TOOLS if getattr(item, name, None)}
    prefix = f"mcp__plugin_{item.plugin}_"
    if not any(prefix in str(value) for value in fields.values()):
        return item
    return replace(item, **edit_texts(fields, lambda text: text.replace(prefix, "mcp__")))
