"""In the further assistants too, an item goes back whole and does no more elsewhere. The tables are their makers'."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from agent_assistant.assistants.known import spec_of
from tests.assistants import further_oracle, oracle
from tests.files import write
from tests.system import needs_sh

YES = "--allow-programs"
AS_CLAUDE = oracle.AGENT_TOOLS["claude"]
LOCAL = {"command": "db", "args": ["-q"], "env": {"A": "1"}}
REMOTE = {"url": "https://db.example/mcp", "headers": {"Authorization": "Bearer ${DB_TOKEN}"}}
COMMAND_LIST = [
    {"type": "local", "command": ["db", "-q"], "environment": {"A": "1"}, "timeout": 9000},
    {"type": "remote", "url": REMOTE["url"], "headers": {"Authorization": "Bearer {env:DB_TOKEN}"}},
]
EXTENSION = {"enabled": True, "name": "local", "type": "stdio", "cmd": "db", "args": ["-q"], "envs": {"A": "1"}}
# The file, its table, and how it spells LOCAL with a timeout of nine seconds, and REMOTE.
SERVERS = {
    "opencode": ("opencode.json", "mcp", *COMMAND_LIST),
    "kilo": ("kilo.json", "mcp", *COMMAND_LIST),
    "qwen": (
        "settings.json",
        "mcpServers",
        LOCAL | {"timeout": 9000},
        {"httpUrl": REMOTE["url"], "headers": REMOTE["headers"]},
    ),
    "pi": ("mcp.json", "mcpServers", LOCAL | {"timeout": 9}, REMOTE),
    "cline": ("data/settings/cline_mcp_settings.json", "mcpServers", LOCAL | {"timeout": 9}, None),
    "droid": ("mcp.json", "mcpServers", LOCAL | {"type": "stdio", "timeout": 9000}, REMOTE | {"type": "http"}),
    "kimi": (
        "mcp.json",
        "mcpServers",
        LOCAL | {"toolTimeoutMs": 9000},
        {"transport": "http", "url": REMOTE["url"], "bearerTokenEnvVar": "DB_TOKEN"},
    ),
    "goose": (
        "config.yaml",
        "extensions",
        EXTENSION | {"timeout": 9},
        {"enabled": True, "name": "remote", "type": "streamable_http", "uri": REMOTE["url"]}
        | {"headers": REMOTE["headers"], "env_keys": ["DB_TOKEN"]},
    ),
}


def root(name):
    return spec_of(name).user_root()


def header(file):
    return YAML(typ="safe").load(file.read_text().split("---\n")[1])


def deeds(name):
    return further_oracle.deeds(name, further_oracle.load(Path.home(), name, "agent"))


def servers_of(name):
    file = root(name) / SERVERS[name][0]
    return YAML(typ="safe").load(file.read_text())[SERVERS[name][1]] if file.exists() else {}


def move_into_a_pack(run, name, folder):
    run("import", name, folder)
    shutil.rmtree(root(name))
    run("pack", "add", folder)
    run("pack", "remove", "builtin")


TOOLS = st.lists(st.sampled_from([*AS_CLAUDE, "mcp__db__query"]), unique=True, min_size=1, max_size=5).map(", ".join)


@settings(max_examples=25, phases=[Phase.generate])
@given(limits=st.fixed_dictionaries({}, optional={"tools": TOOLS, "disallowedTools": TOOLS}))
def test_an_agent_gains_no_tool(run, use_pack, limits):
    lines = "".join(f"{key}: {value}\n" for key, value in limits.items())
    use_pack({"agents/a.md": f"---\ndescription: Helps\n{lines}---\nText"})
    run("install", "goose", *further_oracle.TOOLS)
    could = oracle.deeds("claude", limits)
    for name in further_oracle.TOOLS:
        assert deeds(name) <= could, name
        assert deeds(name) or limits, name
    assert "allow" not in str(further_oracle.load(Path.home(), "opencode", "agent"))
    assert "shell" in could or not (root("goose") / "agents/a.md").exists()


# The file of hooks, and the deeds of each tool that a matcher is tried on.
HOOKS = {
    "qwen": (".qwen/settings.json", further_oracle.TOOLS["qwen"] | {"todo_write": "todo"}),
    "droid": (
        ".factory/settings.json",
        further_oracle.TOOLS["droid"] | {"ApplyPatch": "create change", "TodoWrite": "todo"},
    ),
    "kimi": (".kimi-code/config.toml", further_oracle.TOOLS["kimi"] | {"TodoList": "todo"}),
    "cline": (".cline/hooks/agent-assistant.json", further_oracle.TOOLS["cline"] | {"apply_patch": "create change"}),
    "goose": (
        ".agents/plugins/agent-assistant-user/hooks/hooks.json",
        {"shell": "shell", "write": "create", "edit": "change", "read_image": "read", "todo_write": "todo"},
    ),
}


def fired_on(name):
    path, tools = HOOKS[name]
    file = Path.home() / path
    if not file.exists():
        return set()
    hooks = (tomllib if name == "kimi" else json).loads(file.read_text())["hooks"]
    matchers = [entry.get("matcher", "") for entry in (hooks if name == "kimi" else hooks["PreToolUse"])]
    return {deed for tool in tools for one in matchers if re.search(one, tool) for deed in tools[tool].split()}


@needs_sh
@settings(max_examples=25, phases=[Phase.generate])
@given(
    tools=st.lists(st.sampled_from([*AS_CLAUDE]), unique=True, min_size=1, max_size=4),
    limit=st.sampled_from([{}, {}, {"if": "Bash(rm *)"}, {"once": True}]),
)
def test_a_hook_fires_for_no_other_tool(run, use_pack, tools, limit):
    group = {"matcher": "|".join(tools), "hooks": [{"type": "command", "command": "guard"} | limit]}
    use_pack({"hooks/hooks.json": json.dumps({"hooks": {"PreToolUse": [group]}})})
    run("install", *HOOKS, YES)
    would = set() if limit else {AS_CLAUDE[tool] for tool in tools}
    for name in HOOKS:
        assert would & {"shell"} <= fired_on(name) <= would, name


@pytest.mark.parametrize(
    ("limits", "could"),
    [
        ({"permission": {"edit": "deny", "bash": {"*": "deny", "git diff": "allow"}}}, oracle.READING),
        ({"permission": {"*": "deny", "read": "allow", "grep": "ask"}}, {"read", "grep"}),
        ({"permission": {"*": "deny", "bash": {"git *": "allow"}}}, set()),
        ({"permission": "deny"}, set()),
        ({"permission": {"bash": "allow", "*": {"*": "deny"}, "read": "allow"}}, {"read"}),
        ({"permission": {"web*": "deny", "bash *": "deny"}, "tools": {"write": False}}, {"read", "grep", "list"}),
        ({"tools": {"*": False, "read": True}}, {"read"}),
        ({"tools": {"write": False, "edit": False, "bash": False}}, oracle.READING),
    ],
)
def test_an_opencode_agent_goes_back_whole_and_keeps_its_limits_elsewhere(run, home, tmp_path, limits, could):
    mine = {"description": "Helps", "mode": "primary", "color": "#ff0000"} | limits
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in mine.items())
    write(root("opencode"), {"agent/a.md": f"---\n{lines}---\nText"})
    move_into_a_pack(run, "opencode", tmp_path / "mine")
    run("install", "opencode", "claude", "qwen", YES)
    assert header(root("opencode") / "agents/a.md") == mine | {"name": "a"}
    assert oracle.deeds("claude", oracle.load(home, "claude", "agent")) == could
    assert deeds("qwen") == could


@pytest.mark.parametrize("source", SERVERS)
def test_servers_are_read_from_each_and_written_for_each(run, tmp_path, source):
    file, table, local, remote = SERVERS[source]
    mine = {"local": local} | ({"remote": remote} if remote else {})
    own_part = {"todo": {"enabled": True, "type": "platform"}} if source == "goose" else {}
    write(root(source), {file: json.dumps({table: mine | own_part})})
    move_into_a_pack(run, source, tmp_path / "mine")
    run("install", *SERVERS, YES)
    for name, (_, _, *spellings) in SERVERS.items():
        expected = {key: one for key, one in zip(("local", "remote"), spellings, strict=True) if one and key in mine}
        assert servers_of(name) == expected, name


@pytest.mark.parametrize(
    ("server", "only_in"),
    [
        ({"command": "db", "includeTools": ["query"]}, "qwen kimi goose"),
        ({"command": "db", "includeTools": []}, "qwen kimi"),
        ({"command": "db", "excludeTools": ["drop"]}, "qwen droid kimi"),
        ({"command": "db", "args": ["${DB_URL}"]}, "opencode kilo qwen"),
        ({"command": "db", "env": {"KEY": "${OTHER}"}}, "opencode kilo qwen pi droid"),
        ({"command": "db", "env": {"KEY": "!cat notes"}}, "opencode kilo qwen cline droid kimi goose"),
        ({"command": "db", "env": {"KEY": "{file:notes}"}}, "qwen pi cline droid kimi goose"),
    ],
)
def test_a_server_that_would_be_another_program_stays_out(run, use_pack, server, only_in):
    use_pack({".mcp.json": json.dumps({"mcpServers": {"db": server}})})
    run("install", *SERVERS, YES)
    assert " ".join(filter(servers_of, SERVERS)) == only_in


def test_a_switch_waits_for_consent_also_in_a_header_that_has_nothing_else(run, use_pack):
    agent = "---\ndescription: Helps\ntools: {bash: true, task: false}\n---\nText"
    use_pack({"written-for.toml": 'opencode = ["*"]', "agents/a.md": agent})
    run("install", "opencode")
    assert header(root("opencode") / "agents/a.md")["tools"] == {"task": False}
    run("install", "opencode", YES)
    assert header(root("opencode") / "agents/a.md")["tools"] == {"bash": True, "task": False}


def test_what_runs_unasked_in_opencode_waits_for_consent(run, use_pack):
    agent = (
        "---\ndescription: Helps\ntools: {bash: true, task: false}\npermission:\n  bash: allow\n  edit: deny\n---\nText"
    )
    use_pack({"written-for.toml": 'opencode = ["*"]', "agents/a.md": agent, "commands/c.md": "# See\n!`id`"})
    run("install", "opencode")
    assert header(root("opencode") / "agents/a.md")["permission"] == {"edit": "deny"}
    assert header(root("opencode") / "agents/a.md")["tools"] == {"task": False}
    assert "!`" not in (root("opencode") / "commands/c.md").read_text()
    run("install", "opencode", YES)
    assert header(root("opencode") / "agents/a.md")["permission"] == {"bash": "allow", "edit": "deny"}
    assert "!`id`" in (root("opencode") / "commands/c.md").read_text()


@pytest.mark.parametrize("folder", ["", ".opencode/"])
def test_a_published_opencode_set_up_keeps_its_numbers_and_quoted_limits(run, home, use_pack, folder):
    limits = "permission:\n  edit: deny\n  bash:\n    ls: ask\n    'git push *': deny\n"
    agent = f"---\ndescription: Helps\ntemperature: 0.1\nmaxTurns: many\ncolor: red\n{limits}---\nText"
    use_pack({f"{folder}agent/a.md": agent, f"{folder}command/c.md": "Ship"})
    run("install", "opencode", "claude", "gemini")
    written = header(root("opencode") / "agents/a.md")
    assert written["temperature"] == oracle.load(home, "gemini", "agent")["temperature"] == 0.1
    assert not {"color", "steps"} & written.keys()
    assert oracle.load(home, "claude", "agent")["disallowedTools"] == "Write, Edit, Bash(git push *)"
    assert (root("opencode") / "commands/c.md").exists()


def test_import_reads_each_ones_own_forms(run, home, tmp_path):
    hooks = {"PreToolUse": [{"matcher": "Execute", "hooks": [{"type": "command", "command": "guard"}]}]}
    mine = {
        "cline": {"agents/a.yaml": "---\nname: a\ndescription: Helps\ntools: read_files\n---\nOnly look."},
        "qwen": {"commands/c.md": "Ship {{args}}"},
        "kiro": {"steering/r.md": "---\ninclusion: fileMatch\nfileMatchPattern: src/**\n---\nText"},
        "droid": {"hooks.json": json.dumps(hooks)},
    }
    for name, files in mine.items():
        write(root(name), files)
        run("import", name, tmp_path / name)
        run("pack", "add", tmp_path / name)
    run("install", "claude", YES)
    assert oracle.load(home, "claude", "agent")["tools"] == "Read"
    assert oracle.load(home, "claude", "command")["body"] == "Ship $ARGUMENTS"
    assert oracle.load(home, "claude", "rule")["paths"] == ["src/**"]
    assert oracle.load(home, "claude", "hook")["hooks"]["PreToolUse"][0]["matcher"] == "Bash"


def test_a_server_in_clines_newer_form_is_read(run, tmp_path):
    file, table, local, _ = SERVERS["cline"]
    entry = {"transport": LOCAL | {"type": "stdio"}, "timeout": 9, "disabled": False}
    write(root("cline"), {file: json.dumps({table: {"local": entry}})})
    move_into_a_pack(run, "cline", tmp_path / "mine")
    run("install", "cline", YES)
    assert servers_of("cline") == {"local": local}
