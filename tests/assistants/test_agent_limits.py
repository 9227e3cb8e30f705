"""An agent gains nothing on its way to another assistant."""

import json
from pathlib import Path

import pytest

from tests.assistants import oracle
from tests.files import write

OFFLINE = 'name = "a"\ndescription = "D"\ndeveloper_instructions = "Text"\nweb_search = "disabled"\n'


def agent(header):
    return {"agents/a.md": f"---\ndescription: D\n{header}\n---\nText"}


def hooked(event):
    return f"tools: Bash\nhooks:\n  {event}:\n    - hooks:\n        - type: command\n          command: check"


@pytest.mark.parametrize("event", ["PreToolUse", "PermissionRequest"])
def test_an_agent_is_installed_only_with_its_guard(run, home, use_pack, event):
    use_pack(agent(hooked(event)))
    run("install", "claude")
    assert oracle.load(home, "claude", "agent") is None
    assert "hooks that guard its tools" in run("install", "claude", "gemini", "codex", "--allow-programs").stdout
    assert event in oracle.load(home, "claude", "agent")["hooks"]
    assert oracle.load(home, "gemini", "agent") is oracle.load(home, "codex", "agent") is None
    use_pack(agent(hooked(event).replace("check", "other")))
    run("install", "claude")
    assert "check" in str(oracle.load(home, "claude", "agent")["hooks"])


def test_a_project_is_told_who_else_loads_a_guarded_agent(run):
    write(Path("team"), agent(hooked("PreToolUse")))
    run("pack", "add", "team", "--project")
    output = run("install", "claude", "copilot", "gemini", "--project", "--allow-programs").stdout
    assert "Copilot also loads .claude/agents" in output
    assert "Gemini CLI also loads" not in output


@pytest.mark.parametrize("header", [hooked("Stop"), hooked("PreToolUse") + "\ntargets: [gemini]"])
def test_an_agent_goes_without_hooks_that_guard_nothing_or_where_its_author_sends_it(run, home, use_pack, header):
    use_pack(agent(header))
    run("install", "gemini")
    assert oracle.load(home, "gemini", "agent")["tools"] == ["run_shell_command"]


@pytest.mark.parametrize(
    ("header", "search"),
    [("tools: Read", "disabled"), ("tools: Bash", "disabled"), ("tools: Read, WebSearch", None), ("color: red", None)],
)
def test_codex_is_told_when_an_agent_has_no_web_tool(run, home, use_pack, header, search):
    use_pack(agent(header))
    run("install", "codex")
    assert oracle.load(home, "codex", "agent").get("web_search") == search


@pytest.mark.parametrize("mode", ["", 'sandbox_mode = "read-only"'])
def test_a_codex_agent_without_web_search_gets_no_web_tool(run, home, tmp_path, mode):
    write(home, {".codex/agents/a.toml": OFFLINE + mode})
    before = oracle.load(home, "codex", "agent")
    run("import", "codex", tmp_path / "mine")
    (home / ".codex/agents/a.toml").unlink()
    run("pack", "add", tmp_path / "mine")
    run("install", "claude", "gemini", "codex")
    assert oracle.load(home, "codex", "agent") == before
    for other in ("claude", "gemini"):
        assert oracle.deeds(other, oracle.load(home, other, "agent")) & {"read", "fetch", "google"} == {"read"}


@pytest.mark.parametrize("header", ["tools: Bash(echo ) Write x)", "disallowedTools: Bash(echo (, Write"])
def test_an_agent_whose_brackets_do_not_match_is_refused(run, home, use_pack, header):
    use_pack(agent(header))
    assert "brackets" in run("install", "gemini", exit=1).output
    assert oracle.load(home, "gemini", "agent") is None


@pytest.mark.parametrize(
    ("header", "denied"),
    [
        ("tools:\n  my_db_*: false", "mcp__my_db__*"),
        ("tools:\n  write: false\n  my-db*: false", "mcp__*"),
        ("tools:\n  db_drop*: false", "mcp__db__*"),
        ("permission:\n  edit: deny\n  my_db_drop: deny", "mcp__my_db__drop"),
        ("permission:\n  bash:\n    git push *: deny", "Bash(git push *)"),
        ("permission:\n  bash:\n    ls: ask\n    npm run db:drop: 'deny' # never", "Bash(npm run db:drop)"),
    ],
)
def test_a_denial_by_an_unquoted_pattern_holds(run, home, use_pack, header, denied):
    use_pack({".opencode/agent/a.md": agent(header)["agents/a.md"]})
    run("install", "claude")
    installed = oracle.load(home, "claude", "agent")
    assert denied in installed["disallowedTools"].split(", ")
    assert "tools" not in installed


@pytest.mark.parametrize(
    ("path", "header", "denied"),
    [
        (".opencode/agent/a.md", "tools:\n  db_*: false", {"db", "db_admin", "db_mine"}),
        (".claude/agents/a.md", "disallowedTools: mcp__db__*", {"db"}),
    ],
)
def test_a_denied_prefix_covers_the_servers_that_it_covered(run, home, use_pack, path, header, denied):
    server = {"command": "db"}
    write(home, {".claude.json": json.dumps({"mcpServers": {"db_mine": server}})})
    servers = json.dumps({"mcpServers": dict.fromkeys(("db_admin", "dbx"), server)})
    use_pack({path: agent(header)["agents/a.md"], ".mcp.json": servers})
    run("install", "claude", "--allow-programs")
    installed = oracle.load(home, "claude", "agent")["disallowedTools"].split(", ")
    assert {tool.split("__")[1] for tool in installed if tool.startswith("mcp__")} == denied
