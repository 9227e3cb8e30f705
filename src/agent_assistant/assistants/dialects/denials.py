"""An agent's limits as a `permission` table, which says for each tool whether it is allowed, asked about or denied."""

import re
from fnmatch import fnmatchcase
from typing import Any

from msgspec.structs import replace

from agent_assistant.assistants.dialects import tools
from agent_assistant.assistants.known import spec_of
from agent_assistant.assistants.target import Target, table_in
from agent_assistant.content.items import Agent, Item, Server

KEY = "permission"
GUARDS = ("external_directory", "doom_loop")  # these are not tools
OF_SERVERS = "*_*"  # a server's tool is named SERVER_TOOL
TOOLS = ("read", "grep", "glob", "webfetch", "websearch", "edit", "bash", "task", "todowrite")
OTHER_NAMES = {"edit": ("Write", "Edit"), "list": (), "lsp": (), OF_SERVERS: ("mcp__*",)}


def read(table: Any, switches: dict[str, Any]) -> tuple[tuple[str, ...] | None, list[str]]:
    """The only tools that are allowed, if it denies all others, and those that are denied in whole or in part."""
    if not table and not switches:
        return None, []
    allowed: list[str] | None = None
    denied: list[str] = []
    for key, rule in _in_order(table, switches).items():
        patterns = rule if isinstance(rule, dict) else {"*": rule}
        barred = ["" if pattern == "*" else f"({pattern})" for pattern, word in patterns.items() if word == "deny"]
        if key == "*" and "" in barred:  # it overrules all that came before
            allowed = []
        elif key == OF_SERVERS and barred:
            denied.append("mcp__*")
        elif "_" in key and barred:
            denied += [name + part for name in _of_servers(key) for part in barred if key not in GUARDS]
        else:
            denied += [name + part for name in (*_ours(key), *_of_servers(key)) for part in barred]
            if allowed is not None and "*" in patterns and "" not in barred:
                allowed += _ours(key)
    return (None if allowed is None else tuple(allowed)), denied


def _in_order(table: Any, switches: dict[str, Any]) -> dict[str, Any]:
    """The older `tools` table comes first, and there any tool that writes stands for them all."""
    rules = {"edit" if tool in ("write", "patch") else tool: "allow" if on else "deny" for tool, on in switches.items()}
    if table:
        rules |= table if isinstance(table, dict) else {"*": table}
    return {str(key): rule for key, rule in rules.items()}


def _ours(key: str) -> list[str]:
    """The tools that a key stands for. It may be a pattern, whose last ` *` also matches nothing."""
    matched = [tool for tool in TOOLS if fnmatchcase(tool, key.removesuffix(" *"))]
    return [name for tool in matched or [key] for name in OTHER_NAMES.get(tool, tools.from_theirs([tool]))]


def _of_servers(key: str) -> list[str]:
    """The tools of servers that a key can stand for. The server's name may end at any `_`, or within a star."""
    if key == "*" or " " in key:
        return []
    joints = (at for at, sign in enumerate(key) if sign == "_")
    split = [f"mcp__{key[:at]}_{key[at:]}" for at in joints]
    return [*split, f"mcp__{key}"] if "*" in key and not key.endswith("_*") else split


def with_longer_names(agent: Agent, library: list[Item], target: Target) -> Agent:
    """`db_*` also denies a server named `db_admin`. Elsewhere no pattern says so, and each has to be named."""
    starts = tuple(f"{found[1]}_" for tool in agent.denied if (found := re.fullmatch(r"mcp__(.+)__\*", tool)))
    if not starts or not agent.origin or spec_of(agent.origin).agent.tools != "denials":
        return agent
    servers = [item.written_name or item.name for item in library if isinstance(item, Server)]
    for path in target.folders("server"):
        servers += table_in(target.config(path), target.spec.server.table)
    in_tools = {re.sub(r"[^\w-]", "_", name, flags=re.ASCII) for name in servers}
    longer = [f"mcp__{name}__*" for name in sorted(in_tools) if name.startswith(starts)]
    return replace(agent, denied=(*agent.denied, *longer))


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
    # The pattern for servers also matches the guards. No pattern spares just those, and no rule gives them back to the
    # user's own settings, so they stay denied.
    target.note(agent, "with a list of tools, it cannot reach files outside the project here")
    return {"mode": mode, KEY: dict.fromkeys((*denied, OF_SERVERS), "deny")}
