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
    files = {".mcp.json": servers_of(written), "agents/a.md": agent, "settings.json": denials}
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
    use_pack({".mcp.json": servers_of("Figma MCP")} | guard(matcher))
    run("install", "claude", YES)
    assert entries(home, "claude")[0]["matcher"] == matcher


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
