"""What a config means to each assistant, written from the makers' docs. It shares nothing with the product."""

import json
import posixpath
import re
import shlex
import tomllib

from ruamel.yaml import YAML

# For each deed, the tool that does it.
HOOK_TOOLS = {
    "claude": {
        "shell": "Bash",
        "read": "Read",
        "create": "Write",
        "change": "Edit",
        "mcp": "mcp__db__read_file",
        "todo": "TodoWrite",
    },
    "codex": {"shell": "Bash", "create": "apply_patch", "change": "apply_patch", "mcp": "mcp__db__read_file"},
    "gemini": {
        "shell": "run_shell_command",
        "read": "read_file",
        "create": "write_file",
        "change": "replace",
        "mcp": "mcp_db_read_file",
    },
    "antigravity": {
        "shell": "run_command",
        "read": "view_file",
        "create": "write_to_file",
        "change": "replace_file_content",
    },
    "cursor": {"shell": "Shell", "read": "Read", "create": "Write", "change": "Write", "mcp": "MCP:read_file"},
}
HOOK_TOOLS["copilot"] = HOOK_TOOLS["claude"] | {"mcp": "db-read_file"}
AGENT_TOOLS = {
    "claude": {
        "Bash": "shell",
        "Read": "read",
        "Write": "create",
        "Edit": "change",
        "Grep": "grep",
        "Glob": "list",
        "WebFetch": "fetch",
        "WebSearch": "google",
    },
    "gemini": {
        "run_shell_command": "shell",
        "read_file": "read",
        "write_file": "create",
        "replace": "change",
        "grep_search": "grep",
        "glob": "list",
        "list_directory": "list",
        "web_fetch": "fetch",
        "google_web_search": "google",
    },
    "antigravity": {
        "run_command": "shell",
        "view_file": "read",
        "write_to_file": "create",
        "replace_file_content": "change",
        "grep_search": "grep",
        "find_by_name": "list",
        "list_dir": "list",
        "read_url_content": "fetch",
        "search_web": "google",
    },
    "copilot": {
        "execute": "shell",
        "read": "read",
        "edit": "create change",
        "search": "grep list",
        "web": "fetch google",
    },
}
EVERY_DEED = set(AGENT_TOOLS["claude"].values())
READING = EVERY_DEED - {"shell", "create", "change"}
EVENTS = {"gemini": ("BeforeTool", "SessionStart"), "cursor": ("preToolUse", "sessionStart")}
FILES = {  # the root; then the agent, scoped rule, command, servers and hooks
    "claude": ".claude agents/a.md rules/r.md commands/c.md ../.claude.json settings.json",
    "codex": ".codex agents/a.toml - - config.toml hooks.json",
    "gemini": ".gemini agents/a.md - commands/c.toml settings.json settings.json",
    "antigravity": ".gemini/config agents/a.md rules/r.md - mcp_config.json hooks.json",
    "copilot": ".copilot agents/a.agent.md instructions/r.instructions.md - mcp-config.json hooks/agent-assistant.json",
    "cursor": ".cursor {plugin}/agents/a.md {plugin}/rules/r.mdc - mcp.json hooks.json",
}
INSTRUCTIONS = {"codex": ".codex/AGENTS.md", "gemini": ".gemini/GEMINI.md"}  # for those that have no files of rules
SERVER_KEYS = {  # the tools allowed, the tools denied, the timeout and its milliseconds
    "claude": ("", "", "timeout", 1),
    "codex": ("enabled_tools", "disabled_tools", "tool_timeout_sec", 1000),
    "gemini": ("includeTools", "excludeTools", "timeout", 1),
    "antigravity": ("", "disabledTools", "", 1),
    "copilot": ("tools", "excludeTools", "timeout", 1),
    "cursor": ("", "", "", 1),
}
SERVER_TOOLS = {"query", "drop"}


def file_of(assistant, kind):
    root, *paths = FILES[assistant].format(plugin="plugins/local/agent-assistant").split()
    kinds = dict(zip(("agent", "rule", "command", "server", "hook"), paths, strict=True), skill="skills/s/SKILL.md")
    return "" if kinds[kind] == "-" else posixpath.normpath(f"{root}/{kinds[kind]}")


def events_of(assistant):
    return EVENTS.get(assistant, ("PreToolUse", "SessionStart"))


def load(home, assistant, kind):
    file = home / file_of(assistant, kind)
    if not file.is_file():
        return None
    text = file.read_text()
    if file.suffix == ".json":
        return json.loads(text)
    if file.suffix == ".toml":
        return {key: value.strip() if isinstance(value, str) else value for key, value in tomllib.loads(text).items()}
    _, header, body = text.split("---\n", 2)
    return YAML(typ="safe").load(header) | {"body": body.strip()}


def deeds(assistant, agent):
    """All that the agent can do."""
    if agent is None:
        return set()
    if assistant not in AGENT_TOOLS:
        return READING if agent.get("readonly") or agent.get("sandbox_mode") == "read-only" else EVERY_DEED

    def named(tools):
        names = tools.split(", ") if isinstance(tools, str) else tools
        return {deed for name in names for deed in AGENT_TOOLS[assistant].get(name, "").split()}

    return (named(agent["tools"]) if "tools" in agent else EVERY_DEED) - named(agent.get("disallowedTools", []))


def server_of(assistant, config):
    return (config or {}).get("mcp_servers" if assistant == "codex" else "mcpServers", {}).get("db")


def server_meaning(assistant, server):
    """The tools that it offers, its timeout, and the folder and words that start it."""
    allowed, denied, timeout, unit = SERVER_KEYS[assistant]
    tools = set(server.get(allowed, ["*"]))
    words, cwd = [server["command"], *server.get("args", [])], server.get("cwd")
    if words[0] == "sh":
        cwd, words = words[3], words[4:]
    return (
        (SERVER_TOOLS if "*" in tools else tools) - {*server.get(denied, [])},
        server.get(timeout, 0) * unit,
        (cwd, words),
    )


def firings(assistant, config):
    """Each time that a hook fires: on what, with which words, whether it can block, and after how many seconds."""
    found = set()
    on_tool, on_start = events_of(assistant)
    tables = (config or {}).values() if assistant == "antigravity" else [(config or {}).get("hooks", {})]
    for event, entries in (pair for table in tables for pair in table.items()):
        for entry in entries:
            matcher = entry.get("matcher", "")
            if event == on_tool:
                causes = [deed for deed, tool in HOOK_TOOLS[assistant].items() if _matches(assistant, matcher, tool)]
            else:
                assert event == on_start
                causes = _starts(assistant, matcher)
            for handler in entry.get("hooks", [entry]):
                found |= {(*occasion, *_run(assistant, handler)) for occasion in _occasions(assistant, causes, handler)}
    return found


def _matches(assistant, matcher, tool):
    if matcher in ("", "*"):
        return True
    if assistant in ("claude", "copilot") and re.fullmatch(r"[\w|]+", matcher):
        return tool in matcher.split("|")
    names = [tool, "Edit", "Write"] if tool == "apply_patch" else [tool]
    return any(re.search(matcher, name) for name in names)


def _starts(assistant, matcher):
    if assistant == "cursor":
        return ["startup"]
    looks = assistant in ("claude", "codex", "gemini")
    words = [matcher] if assistant == "gemini" else matcher.split("|")
    return [cause for cause in ("startup", "resume") if not looks or matcher in ("", "*") or cause in words]


def _occasions(assistant, causes, handler):
    is_conditional = assistant == "claude" and "if" in handler
    return [(cause, detail) for cause in causes for detail in ("rm", "ls") if not is_conditional or detail == "rm"]


def _for_sh(command):
    """On Windows, PowerShell may hand the command to Git Bash in a variable, as quoted strings that it joins."""
    handed = re.search(r"\$env:\w+=('.*'); & .*/bash", command)
    if not handed:
        return command
    return "".join(text.replace("''", "'") for text in re.findall(r"'((?:[^']|'')*)'", handed[1]))


def _run(assistant, handler):
    if "exec" in handler or (assistant == "claude" and "args" in handler):
        words = [handler.get("exec") or handler["command"], *handler["args"]]
    else:
        words = shlex.split(_for_sh(handler.get("bash") or handler["command"]))
    blocks = not (handler.get("async") and assistant in ("claude", "codex"))
    seconds = handler.get("timeoutSec", handler.get("timeout", 0)) / (1000 if assistant == "gemini" else 1)
    return tuple(words), blocks, seconds
