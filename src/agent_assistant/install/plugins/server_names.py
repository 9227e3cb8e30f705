"""What names the tools of a server, changed to say what that server is called where it is installed."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from agent_assistant.assistants.dialects.roots import edit_texts
from agent_assistant.content.items import Agent, Hook, Item, Permissions, Permit
from agent_assistant.install.plugins.signs import fields_with_tools

# What stands before a server's name and after it, in each assistant's words.
IN_TEXT = (
    (r"mcp__(?:\.[*+])?", r"(?!-|_?[^\W_])"),  # but no server whose name only starts so
    ("mcp_", "_(?!_)"),
    (r"Mcp\(", ":"),
    ('mcpName = "', '"'),
)
IN_A_COMMAND = ((r"(?<![\w/])mcp__", r"__(?![\w-]*\.\w)"),)  # but not in a file's name
IN_A_LIST = ((r"\A", "/"),)
IN_A_KEY = ((r"\A", "_"),)
IN_A_GROUP = (("[(|:]", "[|)]"),)
GROUP_OF_SERVERS = r"mcp__?\([^)]*\)"
CUT_SHORT = r"mcp__([\w-]+)(\.?\*)"  # such as mcp__Figma_*


class ServerNames:
    """A guard holds only if it names a renamed server's tools as they are called now."""

    def __init__(self, names: dict[str, str]) -> None:
        """`names` has every server's, as written and as installed, so that none is taken for another."""
        self.names = sorted(names.items(), key=lambda pair: (-len(pair[0]), pair[0] != pair[1]))
        self.any_name = "|".join(f"({_spellings(written)})" for written, _ in self.names)

    def item(self, item: Item) -> Item:
        item = replace(item, **edit_texts(fields_with_tools(item), self._text))
        if isinstance(item, Permissions):
            return replace(item, rules=tuple(one for rule in item.rules for one in self._permits(rule)))
        if isinstance(item, Hook):
            return replace(item, matcher=self._matcher(item.matcher), command=self._renamed(item.command, IN_A_COMMAND))
        item = replace(item, description=self._text(item.description))
        return self._agent(item) if isinstance(item, Agent) else item

    def _agent(self, agent: Agent) -> Agent:
        return replace(
            agent,
            tools=agent.tools and tuple(self._renamed(tool, IN_A_LIST) for tool in agent.tools),
            denied=tuple(one for tool in agent.denied for one in (tool, *self._no_longer_covered(tool))),
            extra=self._header(agent.extra),
            as_written=self._header(agent.as_written),
        )

    def _header(self, header: dict[str, Any]) -> dict[str, Any]:
        """An agent's limits in its own assistant's words: a list of SERVER/TOOL, or a table by SERVER_TOOL."""
        header = dict(header)
        for key in header.keys() & {"tools", "permission"}:
            if isinstance(header[key], dict):
                header[key] = {self._renamed(str(tool), IN_A_KEY): rule for tool, rule in header[key].items()}
            else:
                header[key] = edit_texts(header[key], lambda tool: self._renamed(tool, IN_A_LIST))
        return header

    def _permits(self, rule: Permit) -> list[Permit]:
        rule = replace(rule, written=self._text(rule.written))
        more = self._no_longer_covered(rule.written) if rule.decision != "allow" else ()
        return [rule, *(replace(rule, pattern=tools, written=tools) for tools in more)]

    def _matcher(self, matcher: str) -> str:
        matcher = re.sub(GROUP_OF_SERVERS, lambda group: self._renamed(group[0], IN_A_GROUP), matcher)
        more = (tools for choice in matcher.split("|") for tools in self._no_longer_covered(choice.strip("^($)")))
        return "|".join((matcher, *more))

    def _no_longer_covered(self, pattern: str) -> Iterator[str]:
        """A wildcard that starts within a name may stand for other servers too, so it stays and gets company."""
        if found := re.fullmatch(CUT_SHORT, pattern):
            for written, installed in self.names:
                in_tools = re.sub(r"[^\w-]", "_", written, flags=re.ASCII)
                if in_tools.startswith(found[1]) and not installed.startswith(found[1]) and written != installed:
                    yield f"mcp__{installed}__{found[2]}"

    def _text(self, text: str) -> str:
        return self._renamed(text, IN_TEXT)

    def _renamed(self, text: str, places: tuple[tuple[str, str], ...]) -> str:
        for before, after in places:
            text = re.sub(f"({before})(?:{self.any_name})(?={after})", self._installed, text)
        return text

    def _installed(self, found: re.Match[str]) -> str:
        before, *candidates = found.groups()
        written, installed = next(pair for pair, name in zip(self.names, candidates, strict=True) if name)
        return found[0] if written == installed else f"{before}{installed}"


def _spellings(name: str) -> str:
    """In a tool's name, an odd character may stand as `_`."""
    return re.sub(r"[^\w-]", lambda odd: rf"(?:_|\\?{re.escape(odd[0])})", name, flags=re.ASCII)
