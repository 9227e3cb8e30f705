"""The eight further assistants load what is installed for them, alone and among all the others."""

import json
import re
import shutil
import sys

import pytest

from agent_assistant.assistants.known import all_names
from agent_assistant.library.compose import load_library
from tests.conftest import OUTER_ENV
from tests.files import commit, write
from tests.real.extras import EXTRAS
from tests.real.script import Say, Tool

pytestmark = pytest.mark.real

CORE = "has installed specialist subagents"
BUDGET = 5500
# It answers as an MCP server with one tool, and notes what it was started with once it is asked for its tools.
SERVER = """
import json, os, sys
for line in sys.stdin:
    asked = json.loads(line)
    results = {
        "initialize": {
            "protocolVersion": asked.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "notes", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "peek", "description": "Peek", "inputSchema": {"type": "object"}}]},
    }
    if asked["method"] == "tools/list":
        open(sys.argv[1], "w").write(f"{sys.argv[2]} {os.environ['COLOUR']} {os.environ['PLAIN']}")
    if "id" in asked:
        unknown = {"error": {"code": -32601, "message": "unknown"}}
        answer = {"result": results[asked["method"]]} if asked["method"] in results else unknown
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"]} | answer), flush=True)
"""
HAVE_HOOKS = {"qwen": "home", "droid": "home project", "goose": "home project", "kimi": "home"}  # at a session's start
NO_PROJECT_SERVERS = ("cline", "goose", "kimi")
# These have found what is ours in the project, and wait for an answer at the keyboard.
AWAITS_TRUST = {"kimi": "skipped 1 project-level MCP server: notes", "qwen": "Project hooks in .qwen/settings.json"}


def team_pack(folder):
    arguments = [str(folder / "server.py"), str(folder / "listed"), "a b"]
    server = {"command": sys.executable, "args": arguments, "env": {"COLOUR": "${COLOUR}", "PLAIN": "x"}}
    hook = {"type": "command", "command": f"touch {folder / 'started'}"}
    write(folder, {"server.py": SERVER})
    return {
        ".mcp.json": json.dumps({"mcpServers": {"notes": server}}),
        "hooks/hooks.json": json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}),
        "agents/looker.md": "---\ndescription: LOOKS\ntools: Read, Grep\ncolor: red\n---\nYou only look, LOOKER.",
        "commands/ship.md": f"---\ndescription: Ships\n---\nSHIPPING $ARGUMENTS !`touch {folder / 'ran'}`",
        "rules/style.md": "TEAM-RULE",
        "rules/tests.md": "---\npaths: ['**/*.test.ts']\n---\nSCOPED-RULE",
        "skills/notes/SKILL.md": "---\nname: team-notes\ndescription: NOTES\n---\nText",
    }


def first_call(done):
    """Goose first asks for a title, with no tools."""
    assert (done.code, done.warnings) == (0, ""), done.stderr or done.stdout
    return next(call for call in done.calls if call.body.get("tools"))


def type_ship(lab, assistant):
    options = {"env": {"COLOUR": "teal"}}
    if assistant in ("opencode", "kilo"):
        return lab.ask(assistant, "to port", "--command", "ship", **options)
    if assistant == "kimi":  # it takes no command when headless
        return lab.ask(assistant, "to port", **options)
    return lab.ask(assistant, "/ship to port", **options)


def mentions(home):
    """The files in which anything of ours is left, but for the assistant's own logs of the session."""
    files = (path for path in home.rglob("*") if path.suffix in (".md", ".json", ".jsonc", ".yaml") and path.is_file())
    logs = re.compile(r"/(sessions|projects|tmp|cache|\.cache|\.local|node_modules)/|config/agent-assistant/")
    ours = re.compile(r"agent-assistant|server\.py|LOOKER|SHIPPING|TEAM-RULE|team-notes")
    kept = (path for path in files if not logs.search(f"/{path.relative_to(home).as_posix()}"))
    return [path for path in kept if ours.search(path.name + path.read_text(errors="replace"))]


@pytest.mark.parametrize("assistant", EXTRAS)
def test_the_library_loads_once_within_budget_alone_and_among_all(lab, run, assistant):
    write(lab.home, {".claude/CLAUDE.md": "MY-OWN-TEXT"})
    empty = first_call(lab.ask(assistant, "hello there"))
    for names in ([assistant], all_names()):
        said = run("install", *names).stdout
        first = first_call(lab.ask(assistant, "hello there"))
        added = len(first.raw.encode()) - len(empty.raw.encode())
        estimate = json.loads(run("doctor", assistant, "--json").stdout)["assistants"][0]["context_bytes"]
        print(f"{assistant}: {added} bytes added, doctor says {estimate}")
        assert first.text.count(CORE) == 1
        assert first.text.count("MY-OWN-TEXT") == empty.text.count("MY-OWN-TEXT")
        assert first.text.count("git-bisect") >= 1
        assert first.text.count(load_library().skills["git-bisect"].description) <= 1
        counts = {first.text.count(agent.description) for agent in load_library().agents.values()}
        assert counts == {"pi": {0}, "cline": {0, 1}}.get(assistant, {1})
        assert added <= BUDGET
        if names == [assistant]:
            assert estimate == pytest.approx(added, rel=0.15)
            assert ("--with rest" in said) == (assistant in ("cline", "goose"))


@pytest.mark.parametrize("place", ["home", "project"])
@pytest.mark.parametrize("assistant", EXTRAS)
def test_every_kind_of_a_pack_loads_and_goes_without_a_trace(lab, run, tmp_path, assistant, place):
    where, names = (["--project"], all_names()) if place == "project" else ([], [assistant])
    commit(lab.project, {"CLAUDE.md": "TEAM-OWN-TEXT"})
    run("pack", "add", write(lab.project / "team", team_pack(tmp_path)), *where)
    if where:
        run("pack", "add", "builtin", *where)
    lab.add(assistant)
    (lab.bin / "awk").symlink_to(shutil.which("awk", path=OUTER_ENV["PATH"]))
    run("install", *names, "--allow-programs", *where)
    if (assistant, place) == ("qwen", "project"):
        lab.run("qwen", "mcp", "approve", "notes", env={"COLOUR": "teal"})
    done = type_ship(lab, assistant)
    if place == "project" and assistant in AWAITS_TRUST:
        assert AWAITS_TRUST[assistant] in done.stderr
        done.stderr = ""
    text = first_call(done).text
    assert (text.count(CORE), text.count("TEAM-RULE"), text.count("SCOPED-RULE")) == (1, 1, 0)
    assert text.count("LOOKS") == (assistant != "pi" and (assistant, place) != ("goose", "home"))  # it has no limits
    assert "team-notes" in text and text.count("NOTES") <= 1
    assert assistant == "kimi" or ("SHIPPING" in text and "to port" in text and "$ARGUMENTS" not in text)
    assert assistant not in ("opencode", "kilo", "pi") or text.count("TEAM-OWN-TEXT") == 1
    assert not (tmp_path / "ran").exists()
    assert (tmp_path / "started").exists() == (place in HAVE_HOOKS.get(assistant, ""))
    if assistant == "pi":  # it connects in the background, and a turn of a scripted model is over before that
        write(lab.home, {".pi/agent/trust.json": json.dumps({str(lab.project): True})})
        lab.run("pi", "mcp", "list", env={"COLOUR": "teal"})
    if place == "home" or assistant not in NO_PROJECT_SERVERS:
        assert (tmp_path / "listed").read_text() == "a b teal x"
    run("status", "--check", *where)
    run("uninstall", "--all", *where)
    assert [path for path in mentions(lab.project if where else lab.home) if "team" not in path.parts] == []


@pytest.mark.parametrize(
    ("assistant", "tool", "given"),
    [
        ("opencode", "task", "grep read"),
        ("kilo", "task", "grep read"),
        ("kimi", "Agent", "Grep Read"),
        ("qwen", "agent", "grep_search read_file"),
    ],
)
def test_an_agent_gets_no_tool_beyond_its_own(lab, run, use_pack, tmp_path, assistant, tool, given):
    use_pack(team_pack(tmp_path))
    run("install", assistant, "--allow-programs")
    task = {"subagent_type": "looker", "description": "Look", "prompt": "inside"}
    start = Tool(tool, task | {"run_in_background": False} if assistant == "qwen" else task)

    def script(call):
        return start if "OUTSIDE" in call.text and not call.tool_results else Say()

    done = lab.ask(assistant, "OUTSIDE", script=script, env={"COLOUR": "teal"})
    inside = next(call for call in done.calls if "LOOKER" in call.text)
    assert {one["function"]["name"] for one in inside.body["tools"]} - {"skill"} == {*given.split()}
