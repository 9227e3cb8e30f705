"""An agent's limits as a `permission` table, which says for each tool whether it is allowed, asked about or denied."""

from typing import Any

from agent_assistant.assistants.dialects import tools
from agent_assistant.assistants.target import Target
from agent_assistant.content.items import Agent

KEY = "permission"
OF_SERVERS = "*_*"  # a server's tool is named SERVER_TOOL
GUARDS = ("external_directory", "doom_loop")
OTHER_NAMES = {"edit": ("Write", "Edit"), "list": (), "lsp": (), OF_SERVERS: ("mcp__*",)}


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
        if "_" in key and key != OF_SERVERS and barred:
            names = (f"mcp__{key.replace('_', '__', 1)}",) if key not in GUARDS else ()
        if key != "*":
            denied += [name + part for name in names for part in barred]
            allowed += names if "*" in patterns and "" not in barred else ()
    return (tuple(allowed) if table.get("*") == "deny" else None), denied


def write(agent: Agent, target: Target) -> dict[str, Any]:
    """Only denials are written, because an `allow` here would overrule an `ask` in the user's own settings."""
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
    # The pattern for servers also matches these two, which are not tools.
    return {"mode": mode, KEY: dict.fromkeys((*denied, OF_SERVERS), "deny") | dict.fromkeys(GUARDS, "ask")}
