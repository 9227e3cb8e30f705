"""The settings by which a hook or a server is switched off from outside its own entry, in any assistant's words."""

import re
from fnmatch import fnmatchcase
from typing import Any

from agent_assistant.assistants.known import spec_of

HOOKS_OFF = ("disableAllHooks", "hooksDisabled")
HOOKS_ON = ("hooksConfig.enabled", "hooks.enabled", "tools.enableHooks", "features.hooks", "features.codex_hooks")
BARRED_HOOKS = ("hooksConfig.disabled", "hooks.disabled")
BARRED_SERVERS = (
    "mcp.excluded",
    "excludeMCPServers",
    "disabledMcpServers",
    "disabledMcpjsonServers",
    "deniedMcpServers",
)
BARRED_TOOLS = ("excludeTools",)
ALLOWED_SERVERS = ("mcp.allowed", "allowMCPServers")


def is_hook_off(handler: Any, settings: Any) -> bool:
    if any(_at(settings, key) is True for key in HOOKS_OFF) or any(_at(settings, key) is False for key in HOOKS_ON):
        return True
    if _at(handler, "enabled") is False or _at(handler, "disabled") is True:
        return True
    return (_at(handler, "name") or _at(handler, "command")) in _names(settings, BARRED_HOOKS)


def is_position_off(file: str, event: str, group: int, handler: int, settings: Any) -> bool:
    """Codex knows a hook by where it stands."""
    states = _at(settings, "hooks.state")
    if not isinstance(states, dict):
        return False
    position = f"{file}:{re.sub(r'(?<=.)(?=[A-Z])', '_', event).lower()}:{group}:{handler}"
    return any(key.endswith(position) and _at(state, "enabled") is False for key, state in states.items())


def is_server_off(name: str, settings: Any) -> bool:
    def is_among(patterns: list[str]) -> bool:
        return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)

    allowed = _names(settings, ALLOWED_SERVERS)
    return is_among(_names(settings, BARRED_SERVERS)) or bool(allowed and not is_among(allowed))


def tools_off(server: str, manifest: Any, origin: str) -> list[str]:
    """The server's tools that an extension's manifest excludes, by their own names or by `mcp_SERVER_TOOL`."""
    barred = []
    for name in _names(manifest, BARRED_TOOLS):
        if name.startswith(f"mcp_{server}_"):
            barred.append(name.removeprefix(f"mcp_{server}_"))
        elif not name.startswith("mcp_") and not _is_built_in(name, origin) and re.fullmatch(r"[\w.-]+", name):
            barred.append(name)
    return barred


def built_in_tools_off(manifest: Any, origin: str) -> list[str]:
    """What it excludes of its assistant's own tools, whole or for some arguments."""
    return [name for name in _names(manifest, BARRED_TOOLS) if _is_built_in(name, origin)]


def _is_built_in(tool: str, origin: str) -> bool:
    if "(" in tool:
        return True
    return bool(origin) and tool in (*spec_of(origin).tools, *spec_of(origin).server.other_built_ins)


def _at(table: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _names(settings: Any, keys: tuple[str, ...]) -> list[str]:
    lists = [found for key in keys if isinstance(found := _at(settings, key), list)]
    return [str(_at(entry, "serverName") or entry) for found in lists for entry in found]
