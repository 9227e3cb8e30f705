"""An agent's limits as a `permission` table, which says for each tool whether it is allowed, asked about or denied."""

from typing import Any

from agent_assistant.assistants.dialects import tools
from agent_assistant.assistants.target import Target
from agent_assistant.content.items import Agent

KEY = "permission"
GUARDS = ("external_directory", "doom_loop")  # these are not tools
OF_SERVERS = "*_*"  # a server's tool is named SERVER_TOOL


def _of_another_length(word: str) -> list[str]:
    """Patterns for every word that is shorter or longer."""
    return ["?" * length for length in range(1, len(word))] + ["?" * len(word) + "?*"]


# An agent's rules come after the user's and the last match wins, so none of ours may match a request for
# `external_directory`: whatever it said would replace the user's answer. Patterns have no "not", but they can count.
# The first rule refuses each call of a server's tool, which asks for "*" while a folder is longer. The rest hide them.
NO_SERVERS = {
    OF_SERVERS: {"?": "deny"},
    **{f"{server}_*": "deny" for server in _of_another_length("external")},
    **{f"*_{tool}": "deny" for tool in _of_another_length("directory")},
}
OTHER_NAMES = {"edit": ("Write", "Edit"), "list": (), "lsp": ()}


def read(table: Any) -> tuple[tuple[str, ...] | None, list[str]]:
    """The only tools that are allowed, if it denies all others, and those that are denied in whole or in part."""
    if not isinstance(table, dict):
        return (() if table == "deny" else None), []
    allowed: list[str] = []
    denied: list[str] = []
    for key, rule in table.items():
        names = OTHER_NAMES.get(key, tools.from_theirs([key]))
        patterns = rule if isinstance(rule, dict) else {"*": rule}
        barred = ["" if pattern == "*" else f"({pattern})" for pattern, word in patterns.items() if word == "deny"]
        if key in NO_SERVERS:
            names, barred = ("mcp__*",), [""] if barred else []
        elif "_" in key and barred:
            names = (f"mcp__{key.replace('_', '__', 1)}",) if key not in GUARDS else ()
        if key != "*":
            denied += [name + part for name in names for part in barred]
            allowed += names if "*" in patterns and "" not in barred else ()
    return (tuple(allowed) if table.get("*") == "deny" else None), denied


def write(agent: Agent, target: Target) -> dict[str, Any]:
    """Only denials are written, because an `allow` or an `ask` here would overrule the user's own settings."""
    switches = agent.as_written.get("tools")
    if agent.origin == target.name and (isinstance(switches, dict) or (not switches and KEY in agent.extra)):
        return {"tools": switches}
    mode = None if agent.origin == target.name else "subagent"
    allowed, names = agent.allowed, target.spec.tools
    if allowed is None:
        return {"mode": mode}
    given = tools.within(allowed, names)
    tools.note_lost(agent, tools.without_a_name(allowed, given, names), target)
    denied = [name for name in names if name not in given]
    return {"mode": mode, KEY: dict.fromkeys(denied, "deny") | NO_SERVERS}
