"""A hook that was written for Claude Code means the same in Kimi Code, Cline and Goose. The JSON is their makers'."""

import json
import shutil
import subprocess
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from agent_assistant.assistants.dialects import relay
from tests.conftest import OUTER_ENV
from tests.files import commit, snapshot, write
from tests.system import needs_sh

YES = "--allow-programs"
GOOSE_HOOKS = ".agents/plugins/agent-assistant-user/hooks/hooks.json"
TEXT = 'a "quote", a \\, {braces}: [é]\n' * 3
RECORD = 'cat >> "$HOME/calls"'


def hooks(command, event="PreToolUse", matcher="", **fields):
    return {
        "hooks.json": json.dumps({"hooks": {event: [{"matcher": matcher, "hooks": [{"command": command} | fields]}]}})
    }


def kimi_hooks(home):
    return tomllib.loads((home / ".kimi-code/config.toml").read_text())["hooks"]


def handlers(file, event="PreToolUse"):
    return [group["hooks"][0]["command"] for group in json.loads(Path(file).read_text())["hooks"][event]]


@pytest.fixture
def fire(run, use_pack, home):
    """Install a hook, and start it as the assistant does for this call of a tool."""

    def fire(assistant, tool, arguments, files, mode="off"):
        use_pack(files)
        run("install", assistant, YES)
        call = {"tool_name": tool, "tool_input": arguments, "cwd": "/work"}
        if assistant == "cline":
            command = f"sh {home}/.cline/hooks/PreToolUse.bash"
            call = {"workspaceRoots": [str(Path.cwd())], "tool_call": {"name": tool, "input": arguments}}
        elif assistant == "goose":
            command = handlers(home / GOOSE_HOOKS)[0]
        elif assistant == "droid":
            command = handlers(home / ".factory/settings.json")[0]
            call["permission_mode"] = mode
        else:
            command = kimi_hooks(home)[0]["command"]
        env = {"HOME": str(home), "PATH": OUTER_ENV["PATH"]}
        return subprocess.run(["sh", "-c", command], input=json.dumps(call), env=env, capture_output=True, text=True)

    if not shutil.which("awk", path=OUTER_ENV["PATH"]):
        pytest.skip("there is no awk")
    return fire


PATCH = "*** Begin Patch\n*** Update File: /a\n+x\n*** Delete File: /b c\n*** End Patch"


@needs_sh
@pytest.mark.parametrize(
    ("assistant", "tool", "arguments", "expected"),
    [
        ("goose", "shell", {"command": TEXT}, [("Bash", {"command": TEXT})]),
        (
            "goose",
            "edit",
            {"path": "a", "before": "", "after": TEXT},
            [("Edit", {"file_path": "/work/a", "new_string": TEXT})],
        ),
        (
            "kimi",
            "Write",
            {"path": "/a", "content": TEXT * 3000},
            [("Write", {"file_path": "/a", "content": TEXT * 3000})],
        ),
        ("kimi", "mcp__db__find", {"files": [1, {"a": None}]}, [("mcp__db__find", {"files": [1, {"a": None}]})]),
        ("kimi", "Bash", {}, [("Bash", {})]),
        ("cline", "run_commands", "ls", [("Bash", {"command": "ls"})]),
        (
            "cline",
            "run_commands",
            {"commands": [TEXT, {"command": "git", "args": ["push", "-f"]}]},
            [("Bash", {"command": TEXT}), ("Bash", {"command": "git push -f"})],
        ),
        (
            "cline",
            "read_files",
            {"files": [{"path": "/a"}, "/b"]},
            [("Read", {"file_path": one}) for one in ("/a", "/b")],
        ),
        ("cline", "editor", {"path": "/a", "old_text": None, "new_text": TEXT}, [("Write", {"content": TEXT})]),
        ("droid", "ApplyPatch", {"input": PATCH}, [("Edit", {"file_path": one}) for one in ("/a", "/b c")]),
        ("cline", "apply_patch", {"input": PATCH}, [("Edit", {"file_path": one}) for one in ("/a", "/b c")]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_hook_gets_each_call_as_claude_code_would_give_it(fire, home, assistant, tool, arguments, expected):
    assert fire(assistant, tool, arguments, hooks(RECORD)).returncode == 0
    calls = list(map(json.loads, (home / "calls").read_text().splitlines()))
    assert [(call["hook_event_name"], call["tool_name"]) for call in calls] == [
        ("PreToolUse", name) for name, _ in expected
    ]
    for call, (_, fields) in zip(calls, expected, strict=True):
        assert call["tool_input"] | fields == call["tool_input"]


def says(**answer):
    return f"printf '%s' '{json.dumps({'hookSpecificOutput': answer}, indent=1)}'"


@needs_sh
@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ('echo "it\'s no" >&2; exit 2', "it's no"),
        (says(permissionDecision="deny", permissionDecisionReason='a "b"'), 'a "b"'),
        (says(permissionDecision="deny", permissionDecisionReason="é — 不 🛑 \\u0041"), "é — 不 🛑 \\u0041"),
        (says(additionalContext="\x01"), None),
        (says(permissionDecision="ask"), "has to confirm"),
        (says(permissionDecision="allow", updatedInput={"command": "ls -d"}), "ls -d"),
        ("""echo '{"continue": false, "stopReason": "enough"}'""", "enough"),
        (says(permissionDecision="allow", updatedInput={"command": "ls"}), None),
        (says(additionalContext='"decision": "block"'), None),
        ("echo deny; echo noise >&2; exit 1", None),
        ("no-such-program", None),
    ],
)
def test_every_way_to_refuse_is_understood_and_nothing_else_refuses(fire, command, reason):
    done = fire("goose", "shell", {"command": "ls"}, hooks(command))
    has_failed = command.endswith(("exit 1", "program"))
    assert done.returncode == (2 if reason else int(has_failed)) and (reason or "") in done.stderr
    answer = json.loads(fire("cline", "run_commands", {"commands": ["ls"]}, hooks(command)).stdout)
    assert ("overrideInput" in answer) == bool(reason) and (reason or "") in answer.get("context", "")


@needs_sh
def test_in_cline_a_matcher_holds_and_a_tool_that_may_need_no_input_is_cancelled(fire):
    assert json.loads(fire("cline", "read_files", {"files": ["a"]}, hooks("exit 2", matcher="Bash")).stdout) == {}
    assert json.loads(fire("cline", "db__drop", {}, hooks("exit 2")).stdout)["cancel"] is True


@needs_sh
def test_where_droid_would_not_ask_a_hook_that_asks_refuses(fire):
    asks = hooks(says(permissionDecision="ask"))
    assert '"ask"' in fire("droid", "Execute", {"command": "ls"}, asks).stdout
    assert fire("droid", "Execute", {"command": "ls"}, asks, mode="auto-high").returncode == 2


@needs_sh
def test_an_input_that_is_only_spelled_otherwise_is_not_changed(fire):
    same = hooks(says(updatedInput={"command": "ls é"}).replace("u00e9", "u00E9"))
    assert fire("goose", "shell", {"command": "ls é"}, same).returncode == 0


@needs_sh
def test_cline_does_not_wait_for_what_a_hook_starts_in_the_background(fire, home):
    later = '(sleep 3; touch "$HOME/ended") >/dev/null 2>&1 </dev/null &'
    assert json.loads(fire("cline", "run_commands", "ls", hooks(later)).stdout) == {}
    assert not (home / "ended").exists()


@needs_sh
@pytest.mark.parametrize("event", ["PreToolUse", "Stop"])
def test_a_projects_hook_finds_its_files_from_a_subfolder(run, event):
    files = hooks('sh "${CLAUDE_PLUGIN_ROOT}/guard.sh"', event) | {"guard.sh": "echo FOUND >&2; exit 2"}
    commit(Path.cwd(), {"sub/a": ""} | {f"team/{name}": text for name, text in files.items()})
    run("pack", "add", "team", "--project")
    run("install", "droid", YES, "--project")
    [command] = handlers(".factory/settings.json", event)
    env = {"PATH": OUTER_ENV["PATH"], "CLAUDE_PROJECT_DIR": str(Path("sub").resolve())}
    assert (
        b"FOUND" in subprocess.run(["sh", "-c", command], input=b"{}", cwd="sub", env=env, capture_output=True).stderr
    )


@needs_sh
def test_an_agreed_guard_keeps_its_relay_while_a_change_waits(run, home, use_pack):
    use_pack(hooks("exit 2"))
    run("install", "qwen", YES)
    use_pack(hooks("other", "Stop"))
    run("install", "qwen")
    [command] = handlers(home / ".qwen/settings.json")
    assert subprocess.run(["sh", "-c", command], input=b"{}", env={"PATH": OUTER_ENV["PATH"]}).returncode == 2


@needs_sh
def test_clines_script_takes_a_name_that_is_free_and_says_if_there_is_no_awk(run, home, use_pack):
    folder = write(home / ".cline/hooks", {"PreToolUse.bash": "mine"})
    use_pack({"permissions.toml": '[deny]\nread = [".env"]'})
    run("install", "cline")
    run("status", "--check")
    done = subprocess.run(["sh", folder / "PreToolUse.sh"], input=b"{}", capture_output=True)
    assert "no awk" in json.loads(done.stdout)["context"]
    run("uninstall", "cline")
    write(folder, {"PreToolUse.sh": "mine too"})
    assert "would never run" in run("install", "cline").stdout


@pytest.mark.parametrize("assistant", ["kimi", "cline", "goose", "droid", "qwen"])
def test_on_windows_what_needs_a_posix_shell_is_left_out(run, home, use_pack, monkeypatch, assistant):
    monkeypatch.setattr(relay, "sys", SimpleNamespace(platform="win32"))
    files = {"guard.js": "", "permissions.toml": '[deny]\nread = [".env"]'}
    use_pack(hooks('node "${CLAUDE_PLUGIN_ROOT}/guard.js"') | files)
    said = run("install", assistant, YES).stdout
    [line] = [line for line in said.splitlines() if relay.NO_SHELL in line]
    assert "left out: hook" in line and ("permission" in line) == (assistant != "qwen")
    assert not any(b"PreToolUse" in (data or b"") for _, data in snapshot(home).values())


def test_a_tool_that_a_guard_misses_is_named(run, use_pack):
    use_pack(hooks("guard", matcher="Write"))
    assert "does not fire for ApplyPatch" in run("install", "droid", YES).stdout


@needs_sh
def test_a_missing_relay_refuses_nothing(run, home, use_pack):
    use_pack(hooks("exit 2"))
    run("install", "kimi", YES)
    for file in ("relay.awk", "relay.sh"):
        (home / f".kimi-code/hooks/agent-assistant-{file}").unlink()
        done = subprocess.run(
            ["sh", "-c", kimi_hooks(home)[0]["command"]], input=b"{}", env={"PATH": OUTER_ENV["PATH"]}
        )
        assert done.returncode == 1


MINE = '[[hooks]]\nevent = "Stop"  # mine\ncommand = "beep"\n'


@needs_sh
@pytest.mark.parametrize(
    "config",
    [
        "",
        "hooks = []\n[loop_control]\nmax_steps = 3",
        'hooks = [  # {none}\n  { event = "Stop", command = "a]}" }  # mine\n]\n',
        f"\ufeff{MINE}\n[models.a]\nb = 1\n".replace("\n", "\r\n"),
    ],
)
def test_kimis_hooks_join_the_users_and_leave_the_same_bytes(run, home, use_pack, config):
    file = write(home, {".kimi-code/config.toml": config}) / ".kimi-code/config.toml"
    mine = tomllib.loads(config.lstrip("\ufeff")).get("hooks", [])
    for timeout, written in ((1.5, 2), (9000, 600)):
        use_pack(hooks("guard", matcher="Bash", timeout=timeout) | {"permissions.toml": '[deny]\nread = [".env"]'})
        run("install", "kimi", YES)
        listed = tomllib.loads(file.read_text("utf-8-sig"))["hooks"]
        ours = [hook for hook in listed if hook not in mine]
        assert len(listed) == len(mine) + 2 and {hook.get("timeout") for hook in ours} == {written, None}
        assert all(hook.keys() <= {"event", "matcher", "command", "timeout"} for hook in ours)
    run("uninstall", "kimi")
    assert file.read_bytes() == config.encode()


def test_kimis_own_hooks_are_imported_and_fire_no_more_often_elsewhere(run, home, tmp_path):
    on_prompt = '[[hooks]]\nevent = "UserPromptSubmit"\nmatcher = "deploy"\ncommand = "exit 2"\n'
    write(home, {".kimi-code/config.toml": MINE + on_prompt})
    before = kimi_hooks(home)
    run("import", "kimi", tmp_path / "mine")
    shutil.rmtree(home / ".kimi-code")
    run("pack", "add", tmp_path / "mine")
    assert "would fire on every prompt" in run("install", "kimi", "claude", YES).stdout
    assert kimi_hooks(home) == before
    assert [*json.loads((home / ".claude/settings.json").read_text())["hooks"]] == ["Stop"]


@pytest.mark.parametrize("assistant", ["kimi", "cline", "goose"])
def test_a_hook_waits_for_consent(run, home, use_pack, assistant):
    use_pack(hooks("THE-GUARD"))
    run("install", assistant)
    assert not any(b"THE-GUARD" in (data or b"") for _, data in snapshot(home).values())


@pytest.mark.parametrize("assistant", ["opencode", "kilo", "pi"])
def test_install_says_whose_hooks_are_code(run, use_pack, assistant):
    use_pack(hooks("guard"))
    assert "hooks are JavaScript" in run("install", assistant, YES).stdout


def test_goose_gets_no_hook_where_it_would_not_look(run, home, use_pack, monkeypatch, tmp_path):
    monkeypatch.setenv("GOOSE_PATH_ROOT", str(tmp_path / "goose"))
    use_pack(hooks("guard") | {"permissions.toml": '[deny]\nread = [".env"]'})
    assert "GOOSE_PATH_ROOT" in run("install", "goose", YES).stdout
    assert not (home / ".agents").exists()


@pytest.mark.parametrize("where", [pytest.param([], marks=needs_sh), ["--project"]])
def test_gooses_line_for_our_plugin_goes_with_it_and_no_other(run, home, tmp_path, where):
    commit(Path.cwd(), {f"team/{name}": text for name, text in hooks("guard").items()})
    run("pack", "add", "team", *where)
    run("install", "goose", YES, *where)
    ours = Path.cwd() / ".agents/plugins/agent-assistant" if where else (home / GOOSE_HOOKS).parents[1]
    in_use, switched_off = (tmp_path / name / ".agents/plugins/agent-assistant" for name in "ab")
    assert ours.is_dir()
    in_use.mkdir(parents=True)
    others = f"  {in_use}:\n    enabled: true\n  {switched_off}:\n    enabled: false\n  /gone:\n    enabled: true\n"
    mine = f"# mine\nGOOSE_MODEL: a\nplugins:\n{others}"
    write(home, {".config/goose/config.yaml": f"{mine}  {ours}:\n    enabled: true\n"})
    run("uninstall", "goose", *where)
    assert (home / ".config/goose/config.yaml").read_text() == mine
    assert not (home / ".agents").exists()


def test_a_hook_that_kimi_would_drop_with_a_faulty_one_is_not_said_to_guard(run, home, use_pack):
    config = '[[hooks]]\nname = "lint"\ncommand = "lint"\n'
    write(home, {".kimi-code/config.toml": config})
    use_pack(hooks("guard") | {"permissions.toml": '[deny]\nread = [".env"]'})
    assert "would not run" in run("install", "kimi", YES).stdout
    assert (home / ".kimi-code/config.toml").read_text() == config
