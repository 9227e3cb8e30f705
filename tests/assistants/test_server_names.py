"""A server whose name not every assistant accepts is installed once, and whatever names its tools still does."""

import json
from pathlib import Path

import pytest

from tests.assistants import oracle
from tests.assistants.test_programs import YES, entries, nested
from tests.files import commit, write

SERVER = {"command": "figma"}


def servers_of(name):
    return json.dumps({"mcpServers": {name: SERVER}})


def from_cursor(name):
    """So that Claude Code is not its own assistant."""
    return {".mcp.json": servers_of(name), "written-for.toml": 'cursor = [".mcp.json"]'}


def guard(matcher):
    return nested({"command": "guard"}, event="PreToolUse", matcher=matcher)


def names_in(file):
    return list(json.loads(file.read_text())["mcpServers"])


@pytest.mark.parametrize(
    ("written", "in_tools", "usable"),
    [("Figma MCP", "Figma_MCP", "Figma-MCP"), ("@acme/db.io", "_acme_db_io", "acme-db-io"), ("a--b", "a--b", "a-b")],
)
def test_what_names_its_tools_follows_a_renamed_server(run, home, use_pack, written, in_tools, usable):
    agent = f"---\ndescription: D\ntools: mcp__{in_tools}__get\n---\nCall mcp__{in_tools}__get."
    denials = json.dumps({"permissions": {"deny": [f"mcp__{in_tools}"]}})
    files = from_cursor(written) | {"agents/a.md": agent, "settings.json": denials}
    use_pack(files | guard(f"mcp__{in_tools}__.*"))
    run("install", "claude", "gemini", YES)
    assert names_in(home / ".claude.json") == names_in(home / ".gemini/settings.json") == [usable]
    assert entries(home, "claude")[0]["matcher"] == f"mcp__{usable}__.*"
    assert entries(home, "gemini")[0]["matcher"] == f"^(mcp_{usable}_.*)$"
    assert oracle.load(home, "gemini", "agent")["tools"] == [f"mcp_{usable}_get"]
    assert f"Call mcp__{usable}__get." in (home / ".claude/agents/a.md").read_text()
    assert json.loads((home / ".claude/settings.json").read_text())["permissions"]["deny"] == [f"mcp__{usable}"]


def test_a_server_whose_name_only_starts_alike_keeps_its_guard(run, home, use_pack):
    matcher = "mcp__Figma_MCP_Pro__get|mcp__Figma_MCP-2__get"
    use_pack(from_cursor("Figma MCP") | guard(matcher))
    run("install", "claude", YES)
    assert entries(home, "claude")[0]["matcher"] == matcher


def test_a_server_that_names_no_assistant_keeps_its_name_in_claude_code(run, home, use_pack):
    use_pack({".mcp.json": servers_of("Figma MCP")} | guard("mcp__Figma_MCP__.*"))
    run("install", "claude", YES)
    assert names_in(home / ".claude.json") == ["Figma MCP"]
    assert entries(home, "claude")[0]["matcher"] == "mcp__Figma_MCP__.*"


def test_an_imported_server_does_not_come_back_under_a_second_name(run, home, tmp_path):
    write(home, {".claude.json": servers_of("Figma MCP"), ".claude/agents/a.md": "---\ndescription: D\n---\nText"})
    run("import", "claude", tmp_path / "mine")
    run("pack", "add", tmp_path / "mine")
    run("install", "claude", "gemini", YES)
    assert names_in(home / ".claude.json") == ["Figma MCP"]
    assert names_in(home / ".gemini/settings.json") == ["Figma-MCP"]
    run("uninstall", "--all")
    assert (home / ".claude.json").read_text() == servers_of("Figma MCP")


def test_a_name_that_the_user_has_already_is_kept(run, home, use_pack):
    write(home, {".gemini/settings.json": servers_of("Figma MCP")})
    use_pack({".mcp.json": servers_of("Figma MCP")} | guard("mcp__Figma_MCP__.*"))
    run("install", "gemini", YES)
    assert names_in(home / ".gemini/settings.json") == ["Figma MCP"]
    assert entries(home, "gemini")[0]["matcher"] == "^(mcp_Figma_MCP_.*)$"


def test_a_teams_server_stays_the_only_one_in_each_of_its_files(run):
    files = {".mcp.json": servers_of("Figma MCP"), ".cursor/mcp.json": servers_of("Figma MCP")}
    commit(Path.cwd(), files)
    run("import", "--project", "team")
    run("install", "claude", "copilot", "cursor", "--project", YES)
    assert {path: Path(path).read_text() for path in files} == files
    run("status", "--project", "--check")


def test_a_whole_plugin_keeps_the_name_that_its_guards_know(run, home, use_pack):
    use_pack({".claude-plugin/plugin.json": '{"name": "kit"}', ".mcp.json": servers_of("Figma MCP")})
    run("install", "claude", YES)
    [file] = (home / ".claude").rglob(".mcp.json")
    assert names_in(file) == ["Figma MCP"]


@pytest.mark.parametrize(
    ("written", "installed"),
    [
        ("mcp__(Figma_MCP|db)__.*", "mcp__(Figma-MCP|db)__.*"),
        ("mcp__.*Figma_MCP.*", "mcp__.*Figma-MCP.*"),
        ("Bash|mcp__Figma_.*", "Bash|mcp__Figma_.*|mcp__Figma-MCP__.*"),
        ("mcp__Figma.*", "mcp__Figma.*"),
        ("mcp__db__(Figma_MCP|get)", "mcp__db__(Figma_MCP|get)"),
    ],
)
def test_a_pattern_for_several_servers_still_covers_a_renamed_one(run, home, use_pack, written, installed):
    use_pack(from_cursor("Figma MCP") | guard(written))
    run("install", "claude", YES)
    assert entries(home, "claude")[0]["matcher"] == installed


def test_a_denial_of_several_servers_still_covers_a_renamed_one(run, home, use_pack):
    settings = json.dumps({"permissions": {"deny": ["mcp__Figma_*"]}})
    agent = "---\ndescription: D\ndisallowedTools: mcp__Figma_*\n---\nText"
    use_pack(from_cursor("Figma MCP") | {"settings.json": settings, "agents/a.md": agent})
    run("install", "claude", YES)
    denied = json.loads((home / ".claude/settings.json").read_text())["permissions"]["deny"]
    assert denied == ["mcp__Figma_*", "mcp__Figma-MCP__*"]
    assert "mcp__Figma_*, mcp__Figma-MCP__*" in (home / ".claude/agents/a.md").read_text()


@pytest.mark.parametrize(("odd", "plain"), [("x.y", "x_y"), ("@acme/db", "acme_db")])
def test_another_servers_guard_is_not_taken_for_a_renamed_ones(run, home, use_pack, odd, plain):
    use_pack(
        from_cursor(odd)
        | {".mcp.json": json.dumps({odd: SERVER, plain: {"command": "db"}})}
        | guard(f"mcp__{plain}__.*")
    )
    run("install", "claude", YES)
    assert f"mcp__{plain}__.*" in entries(home, "claude")[0]["matcher"].split("|")


def test_a_hooks_own_test_of_the_tool_follows(run, home, use_pack):
    command = "tee logs/mcp__Figma_MCP__all mcp__Figma_MCP__all.log | grep -qv mcp__{}__drop"
    hook = nested({"command": command.format("Figma_MCP")}, event="PreToolUse", matcher="mcp__.*")
    use_pack(from_cursor("Figma MCP") | hook)
    assert "a script or a setting of yours" in run("install", "claude", YES).stdout
    assert entries(home, "claude")[0]["hooks"][0]["command"] == command.format("Figma-MCP")


AGENT = "---\ndescription: D\n{}\n---\nText"


@pytest.mark.parametrize(
    ("assistant", "path", "text", "installed"),
    [
        ("gemini", ".gemini/policies/p.toml", '[[rule]]\nmcpName = "Figma MCP"\ndecision = "deny"\npriority = 9', '"'),
        ("cursor", ".cursor/cli.json", '{"permissions": {"deny": ["Mcp(Figma MCP:drop)"]}}', ":drop"),
        ("copilot", ".github/agents/a.agent.md", AGENT.format('tools: ["read", "Figma MCP/get"]'), "/get"),
        ("opencode", ".opencode/agents/a.md", AGENT.format('permission: {"Figma_MCP_*": "deny"}'), "_*"),
        ("opencode", ".opencode/agents/a.md", AGENT.format('tools: {"Figma_MCP_*": false}'), "_*"),
    ],
)
def test_a_limit_in_another_assistants_words_follows(run, home, use_pack, assistant, path, text, installed):
    use_pack({".mcp.json": servers_of("Figma MCP"), path: text})
    run("install", assistant, YES)
    files = [file for file in home.rglob("*") if file.is_file() and "agent-assistant" not in file.parts]
    limits = [text for file in files if "deny" in (text := file.read_text()) or "\nText" in text]
    assert any(f"Figma-MCP{installed}" in text for text in limits)
    assert not any("Figma MCP" in text or "Figma_MCP" in text for text in limits)


def test_show_finds_a_server_with_capitals_in_its_name(run, use_pack):
    use_pack({".mcp.json": servers_of("Figma MCP")})
    assert "figma" in run("show", "Figma-MCP").stdout
