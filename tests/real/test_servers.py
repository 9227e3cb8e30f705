"""A server, and the hooks and agents that name its tools, do in the real assistant what their author wrote."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.files import commit
from tests.real.apis import codex_tool
from tests.real.script import Say, Shell, Tool

pytestmark = pytest.mark.real

SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("stand_in_server.py"))]}
FLAGS = {
    "claude": ["--allowedTools", "Bash,mcp__my-db"],
    "codex": ["--dangerously-bypass-hook-trust", "--dangerously-bypass-approvals-and-sandbox"],
    "gemini": ["--yolo"],
    "copilot": ["--allow-all-tools", "--trust-folder"],
}
CALLS = {
    "claude": [Tool("mcp__my-db__web-search", {}), Tool("mcp__my-db__drop_table", {})],
    "codex": [codex_tool("mcp__my_db__web_search", {}), codex_tool("mcp__my_db__drop_table", {})],
    "gemini": [Tool("mcp_my-db_web-search", {}), Tool("mcp_my-db_drop_table", {})],
    "copilot": [Tool("my-db-web-search", {}), Tool("my-db-drop_table", {})],
}
GUARD = {"matcher": "Bash, mcp__my-db__drop_table", "hooks": [{"type": "command", "command": "echo no >&2; exit 2"}]}
GUARDED = {".mcp.json": json.dumps({"my-db": SERVER}), "hooks.json": json.dumps({"PreToolUse": [GUARD]})}


def with_a_space(files):
    """As their author would write them for Claude Code, if the server were called `my db`."""
    return {path: text.replace('"my-db"', '"my db"').replace("my-db", "my_db") for path, text in files.items()}


def served(lab):
    return (lab.home / "served").read_text().splitlines()


def assert_guarded(lab, assistant):
    lab.ask(assistant, "hi", *FLAGS[assistant], script=[*CALLS[assistant], Shell("touch made"), Say()])
    assert [line for line in served(lab) if line != "started"] == ["called web-search"]
    assert not (lab.project / "made").exists()


def offered(call):
    return sorted(set(re.findall(r'"name": ?"([\w-]+(?:web-search|drop_table))"', call.raw)))


@pytest.mark.parametrize("assistant", FLAGS)
def test_a_guard_stops_a_servers_tool_and_the_shell(lab, run, use_pack, assistant):
    use_pack(GUARDED)
    run("install", assistant, "--allow-programs")
    assert_guarded(lab, assistant)


@pytest.mark.parametrize("files", [GUARDED, with_a_space(GUARDED) | {"written-for.toml": 'claude = ["*"]'}])
@pytest.mark.parametrize("assistant", ["claude", "copilot"])
def test_a_projects_guard_holds_in_both_that_read_it(lab, run, assistant, files):
    commit(lab.project, {f"team/{path}": text for path, text in files.items()})
    run("pack", "add", "team", "--project")
    run("install", "claude", "copilot", "--project", "--allow-programs")
    assert_guarded(lab, assistant)


@pytest.mark.parametrize("assistant", FLAGS)
def test_a_guard_follows_a_server_that_is_renamed(lab, run, use_pack, assistant):
    use_pack(with_a_space(GUARDED) | {"written-for.toml": 'cursor = [".mcp.json"]'})
    run("install", assistant, "--allow-programs")
    assert_guarded(lab, assistant)


def test_an_agent_gets_just_the_tools_of_servers_that_it_lists(lab, run, use_pack):
    agent = "---\ndescription: D\ntools: mcp__my-db__*, mcp__x__web-search\n---\nText"
    use_pack({".mcp.json": json.dumps(dict.fromkeys(("my-db", "x", "y"), SERVER)), "agents/a.md": agent})
    run("install", "copilot", "gemini", "--allow-programs")
    [call] = lab.ask("copilot", "hi", "--agent", "a").calls
    assert offered(call) == ["my-db-drop_table", "my-db-web-search", "x-web-search"]
    start = Tool("invoke_agent", {"agent_name": "a", "prompt": "go"})
    call = lab.ask("gemini", "hi", "--yolo", script=[start, Say()]).calls[1]
    assert offered(call) == ["mcp_my-db_drop_table", "mcp_my-db_web-search", "mcp_x_web-search"]


@pytest.mark.parametrize(
    ("key", "called"),
    {
        "my_db_*": 1,
        "my_*": 1,
        "my_db_drop_*": 1,
        "my_db_drop_table": 2,
        "my_db*": 0,
        "*_drop_table": 0,
        "other_*": 3,
    }.items(),
)
def test_what_an_opencode_agent_is_denied_stays_denied_in_claude(lab, run, use_pack, key, called):
    agent = f"---\ndescription: D\ntools:\n  write: false\n  {key}: false\n---\nText"
    use_pack({".opencode/agent/a.md": agent, ".mcp.json": json.dumps(dict.fromkeys(("my_db", "x"), SERVER))})
    run("install", "claude", "--allow-programs")
    calls = [Tool(name, {}) for name in ("mcp__my_db__drop_table", "mcp__my_db__web-search", "mcp__x__drop_table")]
    lab.ask("claude", "hi", "--agent", "a", "--allowedTools", "mcp__my_db,mcp__x", script=[*calls, Say()])
    assert len([line for line in served(lab) if line != "started"]) == called


def test_codex_starts_with_servers_that_have_fields_of_the_other_transport(lab, run, use_pack):
    remote = {"url": "http://db.invalid/mcp", "env": {"DEBUG": "1"}, "args": ["-v"], "cwd": "/srv"}
    local = SERVER | {"headers": {"A": "b"}, "oauth": {"clientId": "app", "scopes": ["read"]}}
    use_pack({".mcp.json": json.dumps({"remote": remote, "local": local})})
    run("install", "codex", "--allow-programs")
    listed = lab.run("codex", "mcp", "list", "--json")
    assert listed.code == 0, listed.stderr
    assert {server["name"] for server in json.loads(listed.stdout)} == {"remote", "local"}


@pytest.mark.parametrize("assistant", FLAGS)
def test_an_editors_name_for_the_project_leads_to_the_project(lab, run, use_pack, assistant):
    commit(lab.project, {"server.py": Path(SERVER["args"][0]).read_text()})
    use_pack({".mcp.json": json.dumps({"my-db": SERVER | {"args": ["${workspaceFolder}/server.py"]}})})
    run("install", assistant, "--allow-programs")
    lab.ask(assistant, "hi", *FLAGS[assistant], script=[CALLS[assistant][0], Say()])
    assert "called web-search" in served(lab)


def test_gemini_is_not_offered_a_tool_that_an_extension_excludes(lab, run, use_pack):
    manifest = {"name": "kit", "version": "1", "mcpServers": {"my-db": SERVER}, "excludeTools": ["drop_table"]}
    use_pack({"gemini-extension.json": json.dumps(manifest)})
    run("install", "gemini", "--allow-programs")
    assert offered(lab.ask("gemini", "hi", "--yolo").calls[0]) == ["mcp_my-db_web-search"]
