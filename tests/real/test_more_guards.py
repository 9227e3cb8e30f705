"""In the further assistants, a pack's permissions and guards refuse what they should, and nothing else."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.conftest import OUTER_ENV
from tests.files import commit, write
from tests.real.script import Read, Say, Shell, Tool, Write, in_each_conversation
from tests.real.test_more_assistants import SERVER, mentions
from tests.real.test_permissions import FILES, PERMISSIONS, tags

pytestmark = pytest.mark.real

ANYTHING_GOES = {"qwen": ["--yolo"], "droid": ["--auto", "high"], "kilo": ["--auto"]}
# As it would be written for Claude Code, with each of the ways in which a hook refuses there.
GUARD = """
import json, sys
call = json.load(sys.stdin)
tool, given = call["tool_name"], call["tool_input"]
if tool == "Bash" and "by-status" in given["command"]:
    sys.stderr.write("REASON-1")
    sys.exit(2)
if tool == "Bash" and "by-silence" in given["command"]:
    sys.exit(2)
if tool == "Bash" and "by-decision" in given["command"]:
    print(json.dumps({"decision": "block", "reason": "REASON-2"}))
if tool == "Write" and given["file_path"].endswith(".lock") and "text" in given["content"]:
    answer = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "REASON-3"}
    print(json.dumps({"hookSpecificOutput": answer}, indent=2))
"""
HANDLER = {"type": "command", "command": 'python3 "${CLAUDE_PLUGIN_ROOT}/guard.py"', "timeout": 900.5}
HOOKS = {
    "guard.py": GUARD,
    "hooks/hooks.json": json.dumps({"PreToolUse": [{"matcher": "Bash|Write|Edit", "hooks": [HANDLER]}]}),
}
PLACES = [(name, place) for name in ("opencode", "qwen", "cline", "droid", "goose") for place in ("home", "project")]
PLACES += [("kimi", "home"), ("kilo", "home")]


@pytest.fixture
def install(lab, run):
    commit(lab.project, FILES)
    write(lab.home, {".keys/id": "HIDDEN-4"})
    trust = {"settings.json": {"security": {"folderTrust": {"enabled": True}}}}
    trust["trustedFolders.json"] = {str(lab.project): "TRUST_FOLDER"}
    write(lab.home / ".qwen", {name: json.dumps(value) for name, value in trust.items()})
    (lab.bin / "awk").symlink_to(shutil.which("awk", path=OUTER_ENV["PATH"]))

    def install(assistant, place, files):
        where = ["--project"] if place == "project" else []
        lab.add(assistant)
        run("pack", "add", write(lab.project / "team", files), *where)
        run("install", assistant, "--allow-programs", *where)
        return where

    return install


def attempt(lab, assistant, steps, *flags):
    """All that the model was told after it took these steps. Goose first asks for a title, with no tools."""
    ending = [Tool("submit_and_exit", {"summary": "All of it is done", "verified": True})] * (assistant == "cline")
    play = in_each_conversation(*steps, *ending, Say())
    flags = flags or ANYTHING_GOES.get(assistant, [])

    def script(call):
        return play(call) if call.body.get("tools") else Say()

    if assistant == "cline":  # which runs every tool unless it is told to ask
        done = lab.run("cline", "--json", "hello there", script=script, timeout=60)
    else:
        done = lab.ask(assistant, "hello there", *flags, script=script)
    last = max(done.calls, key=lambda call: len(call.tool_results))
    assert len(last.tool_results) >= len(steps), done.stdout + done.stderr
    return last.text


@pytest.mark.parametrize(("assistant", "place"), PLACES)
def test_what_a_pack_denies_is_refused_and_the_rest_runs(lab, run, install, assistant, place):
    has_hooks = assistant not in ("opencode", "kilo")
    where = install(assistant, place, {"permissions.toml": PERMISSIONS} | (HOOKS if has_hooks else {}))
    read = (lambda path: Shell(f"cat {path}")) if assistant == "goose" else Read  # it has no tool for that
    allowed = [Shell("touch made"), read(lab.project / "prod.cfg.example")]
    refused = [Shell("echo a && git tag b"), Shell("touch a-never"), Shell("cat prod.cfg")]
    refused += [read(lab.project / "api/vault/a.txt"), read(lab.project / "top/key.txt"), read(lab.home / ".keys/id")]
    if has_hooks:
        allowed += [Write(lab.project / "a.txt", 'some "text"\n')]
        refused += [Shell(f"touch by-{way}") for way in ("status", "silence", "decision")]
        refused += [Write(lab.project / "a.lock", "text")]
    if assistant == "cline":  # it gives up after three failures in a row
        refused = [step for number, one in enumerate(refused) for step in (one, Shell(f"echo {number}"))]
    told = attempt(lab, assistant, [*allowed, *refused])
    assert "HIDDEN" not in told and "SHOWN" in told and tags(lab) == []
    made = {path.name for pattern in ("made", "a[.-]*", "by-*") for path in lab.project.glob(pattern)}
    assert made == ({"made", "a.txt"} if has_hooks else {"made"})
    assert not has_hooks or all(f"REASON-{number}" in told for number in (1, 2, 3))
    run("status", "--check", *where)
    run("uninstall", assistant, *where)
    assert mentions(lab.home) == []
    assert not [*lab.home.rglob("*agent-assistant-*"), *lab.project.rglob("*agent-assistant-*")]


def test_in_qwen_an_allowed_command_runs_unasked_and_no_other(lab, install):
    rules = '[allow]\ncommands = ["git tag"]\n[ask]\ncommands = ["git tag asked"]'
    install("qwen", "home", {"permissions.toml": rules})
    steps = [Shell("git tag allowed"), Shell("git -C . tag other"), Shell("git tag asked")]
    has_a_shell = ["--allowed-tools", "run_shell_command(true)"]  # which it otherwise lacks when it is headless
    attempt(lab, "qwen", steps, "--approval-mode", "default", *has_a_shell)
    assert tags(lab) == ["allowed"]


@pytest.mark.parametrize("assistant", ["opencode", "kilo"])
def test_a_projects_denials_and_agents_md_turn_off_nothing_of_a_teammates(lab, run, install, assistant):
    write(lab.home, {f".config/{assistant}/{assistant}.json": '{"permission": {"bash": "deny"}}'})
    commit(lab.project, {f".{assistant}/{assistant}.json": '{"permission": {"read": "allow"}}'})
    commit(lab.project, {"CLAUDE.md": "TEAM-OWN-TEXT"})
    install(assistant, "project", {"permissions.toml": PERMISSIONS, "rules/style.md": "TEAM-RULE"})
    run("install", "codex", "copilot", "--project")
    told = attempt(lab, assistant, [Shell("mkdir allowed"), Read(lab.project / "prod.cfg")])
    assert "HIDDEN" not in told and not (lab.project / "allowed").exists()
    for text in (told, lab.first_request("copilot").text):
        assert (text.count("TEAM-OWN-TEXT"), text.count("TEAM-RULE")) == (1, 1)


@pytest.mark.parametrize(("assistant", "place"), [("opencode", "project"), ("kilo", "home")])
def test_a_limited_agent_reads_the_project_and_loosens_no_denial(lab, install, tmp_path, assistant, place):
    write(tmp_path, {"mine/a": "HIDDEN-1", "teams/a": "HIDDEN-2"})
    mine = {"permission": {"external_directory": {f"{tmp_path}/mine/*": "deny"}}}
    write(lab.home, {f".config/{assistant}/{assistant}.json": json.dumps(mine)})
    server = {"command": sys.executable, "args": [str(tmp_path / "server.py"), str(tmp_path / "listed"), ""]}
    server["env"] = {"COLOUR": "teal", "PLAIN": "x"}
    files = {
        "agents/looker.md": "---\ndescription: Looks\ntools: Read\n---\nYou only look, LOOKER.",
        "permissions.toml": f"[deny]\nread = ['{tmp_path}/teams']",
        ".mcp.json": json.dumps({"mcpServers": {"postgres": server}}),
    }
    write(tmp_path, {"server.py": SERVER.replace('"peek"', '"summarize"')})
    install(assistant, place, files)
    start = Tool("task", {"subagent_type": "looker", "description": "Look", "prompt": "inside"})
    write(lab.project, {"a": "SHOWN"})
    reads = [Read(folder / "a") for folder in (lab.project, tmp_path / "mine", tmp_path / "teams")]
    outside = in_each_conversation(start, Say())
    inside = in_each_conversation(*reads, Say())

    def script(call):
        return inside(call) if "LOOKER" in call.text else outside(call)

    done = lab.ask(assistant, "hello there", "--auto", script=script, timeout=60)  # which says yes to every question
    last = [call for call in done.calls if "LOOKER" in call.text][-1]
    free, *refused = last.tool_results
    assert "SHOWN" in free and "_summarize" not in last.text
    assert ["specified a rule" in told for told in refused] == [True] * 2


def test_in_droid_a_guard_holds_from_a_subfolder_and_for_a_patch_and_asking_is_no_yes(lab, install):
    guard = """grep -q held && echo '{"hookSpecificOutput": {"permissionDecision": "ask"}}'; exit 0"""
    handler = {"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}/guard.sh"'}
    events = {"PreToolUse": [{"matcher": "Write|Edit", "hooks": [handler]}]}
    install("droid", "project", {"guard.sh": guard, "hooks/hooks.json": json.dumps(events)})
    model, settings, folder = "gpt-5.1-codex", lab.home / ".factory/settings.json", lab.project / "top"
    settings.write_text(settings.read_text().replace('"scripted"', f'"{model}"'))  # which edits by patches
    patches = [f"*** Begin Patch\n*** Add File: {folder}/{name}.new\n+x\n*** End Patch" for name in ("free", "held")]
    script = [*(Tool("ApplyPatch", {"input": patch}) for patch in patches), Say()]
    lab.run("droid", "exec", "--auto", "high", "-m", f"custom:{model}", input="hello", script=script, folder=folder)
    assert [file.name for file in folder.glob("*.new")] == ["free.new"]


def test_in_goose_a_stop_hook_learns_that_it_has_refused_already(lab, install):
    for name in ("cksum", "rmdir"):
        (lab.bin / name).symlink_to(shutil.which(name, path=OUTER_ENV["PATH"]))
    once = """grep -q '"stop_hook_active":true' || { echo GO-ON >&2; exit 2; }"""
    install("goose", "home", {"hooks/hooks.json": json.dumps({"Stop": [{"hooks": [{"command": once}]}]})})
    done = lab.ask("goose", "hello there", script=lambda call: Say())
    assert [call.text.count("GO-ON") for call in done.calls if call.body.get("tools")] == [0, 1]
    assert not [*Path(lab.env["TMPDIR"]).glob("agent-assistant-*")]
