"""Tools by any assistant's names. Ours are Claude Code's."""

import re
from collections.abc import Collection, Iterable
from functools import cache

from agent_assistant.assistants.known import spec_of, well_known
from agent_assistant.assistants.tables import Tools
from agent_assistant.assistants.target import Target
from agent_assistant.content.items import READING_TOOLS, WRITING_TOOLS, Agent

OURS = (*READING_TOOLS, *WRITING_TOOLS, "NotebookEdit", "Agent", "TodoWrite")
# The names that no spec writes: older ones, and those of editors.
OTHER_NAMES = {
    "Read": "view read_many_files readfile notebookread codebase",
    "Grep": "search_file_content codebase usages rg textsearch",
    "Glob": "ls codebase filesearch listdirectory",
    "Write": "create createfile editfiles",
    "Edit": "multiedit editfiles",
    "Bash": "shell runcommands runinterminal terminal",
    "WebFetch": "fetch",
    "WebSearch": "web_search",
    "Agent": "task runsubagent",
    "TodoWrite": "todos write_todos",
}


def from_theirs(tools: Iterable[str], origin: str = "") -> tuple[str, ...]:
    """A name that we do not know stays as it is."""
    return tuple(dict.fromkeys(name for tool in tools for name in _meanings(tool, origin)))


def is_built_in(tool: str) -> bool:
    """Whether some assistant has this tool, or this group of tools, of its own."""
    return re.split(r"[/(]", tool)[0].lower() in _every_name()


def within(tools: Collection[str], table: Tools) -> list[str]:
    """Those of theirs that do nothing but the work of these."""
    ours = {*tools}
    return [name for name, work in table.items() if ours.issuperset(work)]


def to_theirs(tools: Collection[str], table: Tools) -> list[str]:
    """One of theirs is given only if all that it can do is allowed, and only if an earlier one does not do more."""
    allowed = {name: {*table[name]} for name in within(tools, table)}
    needed = [name for name, work in allowed.items() if not any(work < other for other in allowed.values())]
    return list(dict.fromkeys(name for tool in tools for name in needed if tool in table[name]))


def note_lost(agent: Agent, tools: Iterable[str], target: Target) -> None:
    if lost := ", ".join(tools):
        target.note(agent, f"goes without tools that have no name here ({lost})")


def without_a_name(tools: Iterable[str], given: Collection[str], table: Tools) -> list[str]:
    """Those whose work none of the `given` does."""
    return [tool for tool in tools if not any(tool in table[name] for name in given)]


def _meanings(tool: str, origin: str) -> Iterable[str]:
    if tool in OURS:
        return [tool]
    if origin and tool in spec_of(origin).tools:
        return spec_of(origin).tools[tool]
    name, bracket, limit = tool.partition("(")
    group, _, member = name.lower().partition("/")
    meanings = _every_name().get(group, [])
    if member not in ("", "*"):  # VS Code's `execute/getTerminalOutput` is in the shell's group, but grants no shell
        meanings = _every_name().get(member, []) if meanings else []
    return [meaning + bracket + limit for meaning in meanings] or [tool]


@cache
def _every_name() -> dict[str, list[str]]:
    names = {tool.lower(): [tool] for tool in OURS}
    for tool, others in OTHER_NAMES.items():
        for other in others.split():
            names.setdefault(other, []).append(tool)
    for spec in map(spec_of, reversed(well_known())):
        names |= {name.lower(): [*work] for name, work in spec.tools.items()}
    return names
