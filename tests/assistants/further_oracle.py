"""As oracle.py, for the further assistants and for permissions. It shares nothing with the product."""

import ast
import json
import re
import tomllib
from fnmatch import fnmatchcase

from ruamel.yaml import YAML

from tests.assistants import oracle

KINDS = ("instructions", "agent", "rule", "command", "server", "hook")
FILES = {  # the root, then each of the KINDS
    "opencode": ".config/opencode AGENTS.md agents/a.md - commands/c.md opencode.json -",
    "kilo": ".config/kilo AGENTS.md agents/a.md - commands/c.md kilo.json -",
    "qwen": ".qwen QWEN.md agents/a.md rules/r.md commands/c.md settings.json settings.json",
    "pi": ".pi/agent AGENTS.md - - prompts/c.md mcp.json -",
    "cline": ".cline rules/mine.md agents/a.yaml - workflows/c.md data/settings/cline_mcp_settings.json -",
    "droid": ".factory AGENTS.md droids/a.md - commands/c.md mcp.json settings.json",
    "kimi": ".kimi-code AGENTS.md agents/a.md - - mcp.json config.toml",
    "goose": ".config/goose AGENTS.md agents/a.md - - config.yaml -",
    "kiro": ".kiro steering/mine.md agents/a.md steering/r.md prompts/c.md settings/mcp.json -",
    "windsurf": ".config/devin AGENTS.md - - - mcp_config.json -",
    "junie": ".junie AGENTS.md agents/a.md - commands/c.md mcp/mcp.json -",
    "amp": ".config/amp AGENTS.md - - - settings.json -",
    "agents": ".agents AGENTS.md - - - - -",
}
SECOND_ROOTS = {".config/kilo": ".kilo"}
RULE_FOLDERS = {"kilo": ".kilo/rules", "qwen": ".qwen/rules", "cline": ".cline/rules", "kiro": ".kiro/steering"}
_HINT = {"argument-hint": "[port]"}
COMMANDS = {  # a text with all that it fills in, and the keys of a header besides `description`
    "opencode": ("Ship $ARGUMENTS $1 !`ls`", {"agent": "build", "subtask": True}),
    "qwen": ("Ship {{args}} !{ls}", _HINT | {"disable-model-invocation": True}),
    "pi": ("Ship $ARGUMENTS $1", _HINT),
    "droid": ("Ship $ARGUMENTS", _HINT | {"disable-model-invocation": True}),
}
COMMANDS["kilo"] = COMMANDS["opencode"]
SERVER_TABLES = {"opencode": "mcp", "kilo": "mcp", "goose": "extensions", "amp": "amp.mcpServers"}
SERVER_KEYS = {  # as in oracle.py
    "opencode": ("", "", "timeout", 1),
    "kilo": ("", "", "timeout", 1),
    "qwen": ("includeTools", "excludeTools", "timeout", 1),
    "pi": ("", "", "timeout", 1000),
    "cline": ("", "", "timeout", 1000),
    "droid": ("", "disabledTools", "timeout", 1),
    "kimi": ("enabledTools", "disabledTools", "toolTimeoutMs", 1),
    "goose": ("available_tools", "", "timeout", 1000),
    "kiro": ("", "disabledTools", "", 1),
    "windsurf": ("", "disabledTools", "", 1),
    "junie": ("", "", "", 1),
    "amp": ("", "", "", 1),
}
_URL = "https://db.example/mcp"
REMOTE = {name: {"url": _URL} for name in SERVER_KEYS} | {
    "opencode": {"type": "remote", "url": _URL},
    "kilo": {"type": "remote", "url": _URL},
    "qwen": {"httpUrl": _URL},
    "cline": {"type": "streamableHttp", "url": _URL},
    "droid": {"type": "http", "url": _URL},
    "kimi": {"transport": "http", "url": _URL},
    "goose": {"enabled": True, "name": "db", "type": "streamable_http", "uri": _URL},
}
_FILE_TOOLS = {"Read": "read", "Grep": "grep", "Glob": "list", "Edit": "change", "WebSearch": "google"}
TOOLS = {
    "opencode": {"bash": "shell", "read": "read", "edit": "create change", "grep": "grep", "glob": "list"}
    | {"webfetch": "fetch", "websearch": "google"},
    "qwen": {"run_shell_command": "shell", "read_file": "read", "write_file": "create", "edit": "change"}
    | {"grep_search": "grep", "glob": "list", "web_fetch": "fetch", "web_search": "google"},
    "cline": {"run_commands": "shell", "read_files": "read", "editor": "create change", "search_codebase": "grep"}
    | {"fetch_web_content": "fetch"},
    "droid": _FILE_TOOLS | {"Execute": "shell", "Create": "create", "LS": "list", "FetchUrl": "fetch"},
    "kimi": _FILE_TOOLS | {"Bash": "shell", "Write": "create", "FetchURL": "fetch"},
    "kiro": {"shell": "shell", "read": "read grep list", "write": "create change", "web": "fetch google"},
    "junie": _FILE_TOOLS | {"Bash": "shell", "Write": "create"},
}
TOOLS["kilo"] = TOOLS["opencode"]
HAVE_A_TABLE = ("opencode", "kilo")  # of permissions, where the others have a list of tools
CAN_DENY = ("qwen", "kimi", "junie")
TAKE_AN_EMPTY_LIST = ("cline", "kimi")


def file_of(assistant, kind):
    root, *paths = FILES[assistant].split()
    path = dict(zip(KINDS, paths, strict=True), skill="skills/s/SKILL.md")[kind]
    return "" if path == "-" else f"{root}/{path}"


def load(home, assistant, kind):
    path, root = file_of(assistant, kind), FILES[assistant].split()[0]
    files = (home / one for one in (path, path.replace(root, SECOND_ROOTS.get(root, root))))
    return next((parsed(file) for file in files if file.is_file()), None)


def parsed(file):
    text = file.read_text()
    if file.suffix == ".toml":
        return tomllib.loads(text)
    if file.suffix == ".json" or file.name == "config.yaml":
        return YAML(typ="safe").load(text)
    _, header, body = text.split("---\n", 2) if text.startswith("---\n") else ("", "{}", text)
    return YAML(typ="safe").load(header) | {"body": body.strip()}


def always_on(home, assistant):
    """The text that is in every request."""
    files = {home / file_of(assistant, "instructions")}
    if assistant in RULE_FOLDERS:
        files |= {*home.glob(f"{RULE_FOLDERS[assistant]}/*.md")}
    if assistant == "opencode":
        for glob in (load(home, assistant, "server") or {}).get("instructions", []):
            files |= {*home.glob(glob.removeprefix("~/").removeprefix(f"{home.as_posix()}/"))}
    rules = [parsed(file) for file in files if file.is_file()]
    return "".join(
        rule["body"] for rule in rules if "paths" not in rule and rule.get("inclusion", "always") == "always"
    )


def last_match(permission, tool, text):
    """As OpenCode's docs have it: `*` and `?` are wildcards, also in a tool's name, and the last match wins."""

    def matches(pattern, text):
        regex = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".")
        return re.fullmatch(re.sub(r"\\ \.\*$", "( .*)?", regex), text)

    tables = [rules for name, rules in permission.items() if matches(name, tool)]
    rules = [rule for table in tables for rule in (table if isinstance(table, dict) else {"*": table}).items()]
    return next((word for pattern, word in reversed(rules) if matches(pattern, text)), None)


def deeds(assistant, agent):
    """All that the agent can do."""
    if agent is None:
        return set()
    if assistant not in TOOLS:
        return oracle.EVERY_DEED

    def named(tools):
        names = tools.split(", ") if isinstance(tools, str) else tools
        return {deed for name in names for deed in TOOLS[assistant][name].split()}

    if assistant in HAVE_A_TABLE:
        switches = agent.get("tools", {}).items()
        switches = {tool.replace("write", "edit"): "allow" if is_on else "deny" for tool, is_on in switches}
        permission = switches | agent.get("permission", {})
        return named([tool for tool in TOOLS[assistant] if last_match(permission, tool, "anything") != "deny"])
    is_limited = agent.get("tools") or ("tools" in agent and assistant in TAKE_AN_EMPTY_LIST)
    denied = agent.get("disallowedTools", []) if assistant in CAN_DENY else []
    return (named(agent["tools"]) if is_limited else oracle.EVERY_DEED) - named(denied)


def server_of(assistant, config):
    return (config or {}).get(SERVER_TABLES.get(assistant, "mcpServers"), {}).get("db")


def server_tools(assistant, server):
    allowed, denied, *_ = SERVER_KEYS[assistant]
    return {*server.get(allowed, oracle.SERVER_TOOLS)} - {*server.get(denied, [])}


def hooks_of(assistant, config):
    """Each handler with its event and matcher, in no order."""
    hooks = (config or {}).get("hooks", {})
    if assistant != "kimi":
        groups = [(event, group) for event, groups in hooks.items() for group in groups]
        hooks = [
            one | {"event": event, "matcher": group["matcher"]} for event, group in groups for one in group["hooks"]
        ]
    return sorted(hooks, key=lambda hook: json.dumps(hook, sort_keys=True))


def hooked_deeds(assistant, config):
    matchers = [hook["matcher"] for hook in hooks_of(assistant, config) if hook["event"] == "PreToolUse"]
    tools = [tool for tool in TOOLS[assistant] if any(one == "*" or re.search(one, tool) for one in matchers)]
    return {deed for tool in tools for deed in TOOLS[assistant][tool].split()}


PERMISSION_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/rules/*.rules",
    "gemini": ".gemini/policies/*.toml",
    "cursor": ".cursor/cli-config.json",
    "qwen": ".qwen/settings.json",
    "windsurf": ".config/devin/config.json",
    "opencode": ".config/opencode/opencode.json",
    "kilo": ".kilo/kilo.json",
}
STRICTEST_FIRST = ("deny", "ask", "allow")
SHELLS = {"claude": "Bash", "qwen": "Bash", "cursor": "Shell", "windsurf": "Exec"}
CODEX_WORDS = {"deny": "forbidden", "ask": "prompt", "allow": "allow"}
GEMINI_WORDS = {"deny": "deny", "ask": "ask_user", "allow": "allow"}


def permissions(home, assistant):
    """Its rules as they are written, each as a table."""
    texts = [file.read_text() for file in sorted(home.glob(PERMISSION_FILES[assistant]), key=str)]
    if assistant == "codex":
        calls = [statement.value for text in texts for statement in ast.parse(text).body]
        return [{one.arg: ast.literal_eval(one.value) for one in call.keywords} for call in calls]
    if assistant == "gemini":
        return [rule for text in texts for rule in tomllib.loads(text)["rule"]]
    if assistant in HAVE_A_TABLE:
        return [json.loads(text).get("permission", {}) for text in texts]
    lists = json.loads(texts[0]).get("permissions", {}) if texts else {}
    return [{"decision": word, "rule": rule} for word, rules in lists.items() for rule in rules]


def verdict(assistant, rules, line):
    """Whether a command is denied, asked about or allowed. None leaves it to the assistant's default."""
    if assistant in HAVE_A_TABLE:
        return last_match(rules[0], "bash", line) if rules else None
    matching = [rule for rule in rules if _is_about(assistant, rule, line)]
    if assistant == "gemini":  # the first of those with the highest priority
        matching = sorted(matching, key=lambda rule: -rule["priority"])[:1]
    words = {"codex": CODEX_WORDS, "gemini": GEMINI_WORDS}.get(assistant, {})
    decisions = {rule["decision"] for rule in matching}
    return next((word for word in STRICTEST_FIRST if words.get(word, word) in decisions), None)


def _is_about(assistant, rule, line):
    if assistant == "codex":
        choices = [word if isinstance(word, list) else [word] for word in rule["pattern"]]
        words = line.split()
        return len(words) >= len(choices) and all(word in some for word, some in zip(words, choices, strict=False))
    if assistant == "gemini":
        if rule["toolName"] != "run_shell_command":
            return False
        if "commandRegex" in rule:  # it is tried on the call's JSON, in which a zero ends each value
            return bool(re.match(rule["commandRegex"], f'{line}"\0'))
        return "commandPrefix" not in rule or _starts_with(line, rule["commandPrefix"])
    tool, _, pattern = rule["rule"].removesuffix(")").partition("(")
    if tool != SHELLS[assistant] or not pattern:
        return tool == SHELLS[assistant]
    if assistant == "cursor":
        program, _, arguments = line.partition(" ")
        return fnmatchcase(f"{program}:{arguments}" if ":" in pattern else program, pattern)
    if "*" not in pattern and assistant != "claude":
        return _starts_with(line, pattern)
    pattern = pattern.replace(":*", " *")
    return fnmatchcase(line, pattern) or f"{line} *" == pattern


def _starts_with(line, words):
    return f"{line} ".startswith(f"{words} ")
