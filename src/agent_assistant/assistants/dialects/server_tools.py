"""The tools of MCP servers, for which each assistant makes other names, in a matcher and in an agent's list."""

import re
from collections.abc import Iterable

from agent_assistant.assistants.spec import Spec
from agent_assistant.assistants.tables import Hooks

ANY = ".*"
OURS = "mcp__"
# No repeated `_` or `-`: without what stood before it, that `*` would make the whole matcher invalid.
_PATTERN = r"(?:[_-]|(?:[^\W_]|\.|\((?:\?:)?[\w|-]+\))[*+]?)+"
_WILDCARD = r"\.[*+]"
# In an agent's list these are tools that come with Copilot, and no servers of the user's.
BUNDLED = ("vscode", "browser", "github")


def in_matcher(choice: str, origin: Hooks, target: Hooks) -> str:
    """A pattern for the tools of servers, such as `mcp__db__.*`, if that is what the choice is."""
    if not origin.mcp_tool or not target.mcp_tool:
        return ""
    if choice.removeprefix("^").startswith(OURS) and not origin.mcp_tool.startswith(OURS):
        origin = Hooks(mcp_tool=OURS + "{server}__{tool}")  # as a file for several assistants has
    start, between = _marks(origin)
    if start:  # a matcher is looked for anywhere in a name, so `mcp__db__*` fires for all of that server
        choice = re.sub(r"(?<=_)\*(?:_+\*)?\Z", ANY, choice)
    found = re.fullmatch(rf"\^?{start}({_PATTERN})\$?", choice)
    if not found or (not start and between not in choice):
        return ""
    return "|".join(_respelled(name, origin, target) for name in _with_a_joint(found[1], between))


def _with_a_joint(name: str, between: str) -> list[str]:
    """In `.*write.*`, the server's name may end within either wildcard."""
    if between in name:
        return [name]
    wildcards = re.finditer(_WILDCARD, name)
    return [name[: found.start()] + ANY + between + ANY + name[found.end() :] for found in wildcards]


def _respelled(name: str, origin: Hooks, target: Hooks) -> str:
    between = _marks(origin)[1]
    their_start, their_between = _marks(target)
    # Of several, any may be inside the server's name or the tool's, or each in an alternative of its own.
    parts = name.split(between, 1 if between == their_between else -1)
    joint = their_between if len(parts) == 2 else f"({their_between}|{between})"
    if target.folds_hyphens:
        return their_start + joint.join(parts).replace("-", "_")
    if origin.folds_hyphens:
        parts = [part.replace("_", "(_|-)") for part in parts]
    return their_start + joint.join(parts)


def _marks(table: Hooks) -> tuple[str, str]:
    """What stands before the server's name, and between that and the tool's."""
    start, between, _ = re.split(r"\{\w+\}", table.mcp_tool)
    return start, between


def from_list(tool: str, origin: Spec) -> str:
    """Our name for an entry of an agent's list. One that is no server's tool stays as it is."""
    found = None
    if origin.agent.server_tools == "slashed":
        found = re.fullmatch(r"([\w-]+)/([\w-]+|\*)", tool) if tool.partition("/")[0] not in BUNDLED else None
    elif origin.agent.server_tools == "prefixed":
        found = re.fullmatch(r"mcp_([^\W_][^_]*)_([\w-]+|\*)", tool)
    if not found:
        return tool
    return f"mcp__{found[1]}__{found[2]}"


def may_be_denied(tool: str, denied: Iterable[str]) -> bool:
    """Whether a denial with a star, such as `mcp__*__drop`, can take a part of what `mcp__db__*` allows."""
    server = tool.removesuffix("__*")
    is_whole_server = "__" not in server.removeprefix(OURS)
    return is_whole_server and any(f"{server}__".startswith(bar.partition("*")[0]) for bar in denied if "*" in bar)


def widened(denial: str) -> str:
    """One with a star within a name, as a denial of the whole server or, if that is unclear, of every server."""
    server, _, tool = denial.removeprefix(OURS).partition("__")
    if not denial.startswith(OURS):
        return denial
    if "*" in server:
        return f"{OURS}*"
    return f"{OURS}{server}__*" if "*" in tool.partition("(")[0] else denial


def to_list(tool: str, target: Spec) -> str:
    """Its name for a server's tool, or for all of one server's, if it has one."""
    found = re.fullmatch(r"mcp__([A-Za-z\d][\w-]*?)(?:__([A-Za-z\d][\w-]*|\*))?", tool, re.ASCII)
    if not found:
        return ""
    server, name = found[1], found[2] or "*"
    if target.agent.server_tools == "slashed" and server not in BUNDLED:
        return f"{server}/{name}"
    # It takes the first underscore for the end of the server's name, and drops an agent with a star anywhere later.
    if target.agent.server_tools == "prefixed" and not (name == "*" and "_" in server):
        return f"mcp_{server}_{name}"
    return ""
