"""A matcher or an agent's list names the same tools of the same servers in each assistant."""

import json
import re
from pathlib import Path

import pytest

from tests.assistants import oracle
from tests.assistants.test_programs import YES, entries, nested
from tests.files import write

# The tools `web-search` and `drop_table` of the server `my-db`, another server's `drop_table`, and the shell.
DEEDS = ("search", "drop", "other", "shell")
NAMES = {
    "claude": "mcp__my-db__web-search mcp__my-db__drop_table mcp__x__drop_table Bash",
    "codex": "mcp__my_db__web_search mcp__my_db__drop_table mcp__x__drop_table Bash",
    "gemini": "mcp_my-db_web-search mcp_my-db_drop_table mcp_x_drop_table run_shell_command",
    "copilot": "my-db-web-search my-db-drop_table x-drop_table Bash",
}


def fires_for(assistant, matcher):
    names = zip(DEEDS, NAMES[assistant].split(), strict=True)
    is_looked_for = assistant == "claude" and "*" in matcher  # anywhere in the name
    return " ".join(deed for deed, name in names if (re.search if is_looked_for else re.fullmatch)(matcher, name))


@pytest.mark.parametrize(
    ("origin", "matcher", "expected"),
    [
        ("claude", "mcp__my-db__.*", "search drop"),
        ("claude", "mcp__my-db__web-search|Bash", "search shell"),
        ("claude", "mcp__my.*", "search drop"),
        ("claude", "mcp__.*", "search drop other"),
        ("claude", "^mcp__.*__drop_table$", "drop other"),
        ("claude", "Bash|mcp__my-db__(drop_table|insert)", "drop shell"),
        ("claude", "mcp__(x|y)__.*", "other"),
        ("claude", "mcp__my-db__*", "search drop"),
        ("claude", "mcp__*__*", "search drop other"),
        ("claude", "Bash|mcp__*__drop_table", "shell"),
        ("claude", "mcp__.*drop.*", "drop other"),
        ("claude", "mcp__.*(search|x).*", "search other"),
        ("claude", "mcp__(x__drop_table|my-db__web-search)", "search other"),
        ("claude", "^(Bash|mcp__x__drop_table)$|^Skill$", "other shell"),
        ("codex", "mcp__my_db__web_search", "search"),
        ("gemini", "mcp_my-db_drop_table", "drop"),
        ("copilot", "my-db-.*", "search drop"),
        ("copilot", "Bash|my-db-web-search", "search shell"),
    ],
)
def test_a_matcher_fires_for_the_same_tools_of_servers(run, home, use_pack, origin, matcher, expected):
    hook = nested({"command": "guard"}, event=oracle.events_of(origin)[0], matcher=matcher)
    use_pack(hook | {"written-for.toml": f'{origin} = ["*"]'})
    run("install", *NAMES, YES)
    found = {name: [fires_for(name, entry["matcher"]) for entry in entries(home, name)] for name in NAMES}
    assert found == {name: [expected] for name in NAMES}


@pytest.mark.parametrize("matcher", ["Bash,PowerShell", "PowerShell, Bash", "Bash | Skill"])
def test_a_list_with_commas_or_spaces_is_a_list(run, home, use_pack, matcher):
    use_pack(nested({"command": "guard"}, event="PreToolUse", matcher=matcher))
    run("install", *NAMES, YES)
    assert entries(home, "claude")[0]["matcher"] == matcher
    for name in ("codex", "gemini", "copilot"):
        assert [fires_for(name, entry["matcher"]) for entry in entries(home, name)] == ["shell"]


def test_a_tool_that_a_matcher_rules_out_is_not_one_of_its_choices(run, home, use_pack):
    use_pack(nested({"command": "guard"}, event="PreToolUse", matcher="^(?!Read|Bash)"))
    run("install", "gemini", YES)
    assert fires_for("gemini", entries(home, "gemini")[0]["matcher"]) == ""


def test_a_pattern_for_servers_that_cannot_be_translated_is_reported(run, home, use_pack):
    use_pack(nested({"command": "guard"}, event="PreToolUse", matcher=r"mcp__\w+__drop"))
    assert "no tool here" in run("install", "copilot", YES).stdout
    assert entries(home, "copilot") == []


@pytest.mark.parametrize(
    "matcher", ["mcp__my-db__drop_table, Bash", "Bash|mcp__my-db__drop.*", "Bash|mcp__my-db__drop.*|mcp__*__insert"]
)
def test_a_projects_one_file_serves_copilot_too(run, matcher):
    write(Path("team"), nested({"command": "guard"}, event="PreToolUse", matcher=matcher))
    run("pack", "add", "team", "--project")
    run("install", "claude", "copilot", "--project", YES)
    [entry] = json.loads(Path(".claude/settings.json").read_text())["hooks"]["PreToolUse"]
    assert fires_for("claude", entry["matcher"]) == fires_for("copilot", entry["matcher"]) == "drop shell"
    assert not Path(".github/hooks").exists()
    run("status", "--project", "--check")


LISTS = {
    "claude": ["Read", "mcp__my-db__*", "mcp__x__drop_table"],
    "gemini": ["read_file", "mcp_my-db_*", "mcp_x_drop_table"],
    "copilot": ["read", "my-db/*", "x/drop_table"],
}


def listed(home, assistant):
    tools = oracle.load(home, assistant, "agent")["tools"]
    return tools.split(", ") if isinstance(tools, str) else tools


@pytest.mark.parametrize("origin", LISTS)
def test_an_agent_keeps_its_servers_tools(run, home, use_pack, origin):
    agent = f"---\ndescription: D\ntools: {json.dumps(LISTS[origin])}\n---\nText"
    use_pack({"agents/a.md": agent, "written-for.toml": f'{origin} = ["*"]'})
    assert "goes without" not in run("install", *LISTS).stdout
    assert {name: listed(home, name) for name in LISTS} == LISTS


@pytest.mark.parametrize(
    ("assistant", "header"),
    [
        ("gemini", "tools: Read, mcp__my_db__*"),  # it would drop the agent
        ("copilot", "tools: Read, mcp__execute__*"),  # that would be its shell
        ("copilot", "tools: Read, mcp__github__*"),  # and that the server which it comes with
        ("copilot", "tools: Read, mcp__db__*\ndisallowedTools: mcp__db__drop"),
        ("gemini", "tools: Read, mcp__db\ndisallowedTools: mcp__db__drop"),
        ("copilot", "tools: Read, mcp__db__*\ndisallowedTools: mcp__*__drop"),
        ("gemini", "tools: Read, mcp__db\ndisallowedTools: mcp__d*__drop"),
    ],
)
def test_an_agent_goes_without_a_server_that_cannot_be_named_safely(run, home, use_pack, assistant, header):
    use_pack({"agents/a.md": f"---\ndescription: D\n{header}\n---\nText"})
    run("install", assistant)
    assert listed(home, assistant) == LISTS[assistant][:1]
