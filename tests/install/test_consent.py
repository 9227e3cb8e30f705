"""Consent covers content: programs run from a copy, and a refusal keeps what was agreed to."""

import json
import os
import shutil
from pathlib import Path

import pytest

from agent_assistant.base.formats import keyed
from agent_assistant.cli import scope
from agent_assistant.install.state.root import PROGRAMS
from tests.files import commit, git, snapshot, write
from tests.install.plugins import GUARD, commands, fire, hooks, plugin
from tests.system import WINDOWS, sh

YES = ("install", "claude", "--allow-programs")


def copied(folder):
    copies = folder / PROGRAMS
    return sorted(Path(*path.relative_to(copies).parts[1:]).as_posix() for path in copies.rglob("*") if path.is_file())


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(scope, "can_ask", lambda: True)


def test_an_edit_to_a_folder_reaches_no_hook_until_it_is_agreed_to(run, home, use_pack):
    use_pack(plugin("one"))
    before = snapshot(home)
    run(*YES)
    use_pack(plugin("two"))
    assert "skipped" in run("status", "--check", exit=1).stdout
    agreed = snapshot(home)
    run("install", "claude", "--force")
    assert (snapshot(home), fire(home)) == (agreed, ["one"])
    run(*YES)
    assert fire(home) == ["two"]
    run("status", "--check")
    run("uninstall", "claude")
    assert snapshot(home) == before


def test_no_update_or_removal_of_a_git_pack_breaks_its_hook_or_server(run, home, tmp_path):
    server = {"docs": {"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh"]}}
    commit(tmp_path, plugin("one") | {".mcp.json": json.dumps(server)})
    run("pack", "add", tmp_path.as_uri(), "--name", "team")
    run(*YES)
    for version in ("two", "three"):
        commit(tmp_path, plugin(version))
        run("pack", "update")
        run("install", "claude")
    run("pack", "remove", "team")
    [script] = json.loads((home / ".claude.json").read_text())["mcpServers"]["docs"]["args"]
    assert (fire(home), Path(script).read_text()) == (["one"], "echo one")
    run("install", "claude")
    assert not (home / ".claude" / PROGRAMS).exists()


def test_an_open_session_keeps_the_version_that_it_started_with(run, home, use_pack):
    started = []
    for version in ("one", "two", "three"):
        use_pack(plugin(version))
        run(*YES)
        started += commands(home)
    settled = snapshot(home, times=True)
    run("install", "claude")
    assert snapshot(home, times=True) == settled
    outputs = [sh(command, check=False) for command in started]
    assert outputs == ["", "two\n", "three\n"]


@pytest.mark.parametrize(
    "changed",
    [
        {"PreToolUse": ["echo a --strict", "echo b"]},
        {"PreToolUse": ["echo new", "echo b", "echo a --strict"]},
        {"PreToolUse": ["echo a and b"]},
        {"PostToolUse": ["echo a"], "PreToolUse": ["echo b"]},
    ],
)
def test_refusing_keeps_every_hook_that_was_agreed_to(run, home, use_pack, changed):
    use_pack(hooks(PreToolUse=["echo a", "echo b"]))
    run(*YES)
    use_pack(hooks(**changed))
    run("install", "claude")
    assert fire(home) == ["a", "b"]
    run(*YES)
    assert sorted(commands(home)) == sorted(command for listed in changed.values() for command in listed)


def test_each_answer_counts_for_its_own_hook(run, home, use_pack, terminal):
    use_pack(hooks(PreToolUse=[GUARD, f"{GUARD} b"], Stop=["echo stop"]) | {"hooks/guard.sh": "echo one $1"})
    run(*YES)
    use_pack(hooks(PreToolUse=[GUARD, f"{GUARD} b"], Stop=["echo halt"]) | {"hooks/guard.sh": "echo two $1"})
    run("install", "claude", input="y\nn\ny\n")
    assert sorted(fire(home)) == ["halt", "one b", "two"]


def test_a_hook_that_is_dropped_or_excluded_goes_while_another_waits(run, home, use_pack, tmp_path):
    use_pack(hooks(PreToolUse=["echo a"], Stop=["echo stop"]))
    other = write(tmp_path / "other", hooks(PreToolUse=["echo other"]))
    run("pack", "add", other)
    run(*YES)
    write(tmp_path / "team", hooks(PreToolUse=["echo changed"], Stop=["echo stop"]))
    run("pack", "remove", "other")
    run("pack", "update", "team", "--exclude", "team-stop")
    run("install", "claude")
    assert fire(home) == ["a"]


def test_a_renamed_server_stays_until_its_new_name_is_agreed_to(run, home, use_pack):
    use_pack({".mcp.json": '{"old": {"command": "docs"}}'})
    run(*YES)
    use_pack({".mcp.json": '{"new": {"command": "docs"}}'})
    for command, names in ((YES[:2], ["old"]), (YES, ["new"])):
        run(*command)
        assert list(json.loads((home / ".claude.json").read_text())["mcpServers"]) == names


def test_one_answer_serves_every_assistant_and_shows_no_secret(run, use_pack, terminal):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    use_pack(plugin("one", f"{GUARD} --password hunter-two {token}"))
    asked = run("install", "claude", "codex", "gemini", input="n\n")
    shown = asked.output + run("status").output + run("status", "--json").output
    assert asked.stderr.count("Install it?") == 1
    assert "guard.sh" in shown
    assert [secret for secret in (token, "hunter-two") if secret in shown] == []


def test_the_copy_has_what_the_scripts_reach_and_little_else(run, home, use_pack):
    needed = {
        "hooks/guard.sh": '# docs/ has more\n. "${0%/*}/../vendor/big.sh"; cat "$CLAUDE_PLUGIN_ROOT/skills/s/SKILL.md"',
        "vendor/big.sh": "#" * 1_100_000,
        "skills/s/SKILL.md": "Text\U000e0068",
        "node_modules/a/node_modules/b/index.js": "",
        "settings.yaml": "",
    }
    bulk = {"videos/demo.bin": "x" * 1_100_000, "vendor/logo.png": "x", "skills/huge/data": "x" * 1_100_000}
    use_pack(hooks(Stop=[GUARD]) | needed | bulk | {"README.md": "One", "docs/a.txt": "", "agents/a.md": "One"})
    run(*YES)
    assert copied(home / ".claude") == sorted([".gitignore", *needed])
    assert fire(home) == ["Text"]
    use_pack({"README.md": "Two", "agents/a.md": "Two"})
    assert "--allow-programs" not in run("install", "claude").stdout


@pytest.mark.parametrize(
    "command",
    [
        'cd "${CLAUDE_PLUGIN_ROOT}" && sh hooks/guard.sh',
        'sh "${CLAUDE_PLUGIN_ROOT:-${HOME}}"/hooks/guard.sh',
        """python3 -c "import os; os.system('sh ' + os.environ['CLAUDE_PLUGIN_ROOT'] + '/hooks/guard.sh')" """,
        "sh '${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh'",
        """: "it's"; sh -c 'sh "${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh"'""",
        "$CLAUDE_PLUGIN_ROOT/node_modules/.bin/tool",
    ],
)
def test_the_root_is_found_however_a_hook_asks_for_it(run, home, use_pack, command):
    tool = {"node_modules/tool/cli": '#!/bin/sh\nsh "${0%/*}/beside"', "node_modules/tool/beside": "echo one"}
    pack = use_pack(plugin("one", command) | tool)
    (pack / "node_modules/tool/cli").chmod(0o755)
    (pack / "node_modules/.bin").mkdir()
    (pack / "node_modules/.bin/tool").symlink_to("../tool/cli")
    run(*YES)
    shutil.rmtree(pack)
    assert fire(home) == ["one"]
    assert "${CLAUDE_PLUGIN_ROOT}" not in commands(home)[0]  # Claude Code would refuse to run it


def test_a_plugin_can_run_a_script_that_its_marketplace_shares(run, home, use_pack):
    listed = {"plugins/a/hooks/hooks.json": hooks(Stop=["sh ${CLAUDE_PLUGIN_ROOT}/../../lib/a.sh"])["hooks/hooks.json"]}
    use_pack(listed | {"plugins/a/.claude-plugin/plugin.json": "{}", "lib/a.sh": "echo shared"})
    run(*YES)
    assert fire(home) == ["shared"]


def test_nothing_is_copied_from_outside_the_pack(run, home, use_pack, tmp_path):
    pack = use_pack(plugin("one") | {".git/config": "private"})
    write(tmp_path, {"private": "private"})
    for name, target in {"out": tmp_path / "private", "git": pack / ".git/config", "loop": pack}.items():
        (pack / "hooks" / name).symlink_to(target)
    run(*YES)
    assert copied(home / ".claude") == [".gitignore", "hooks/guard.sh"]
    assert WINDOWS or (home / ".claude" / PROGRAMS).stat().st_mode & 0o077 == 0
    use_pack(plugin("one", "sh ${CLAUDE_PLUGIN_ROOT}/hooks/out"))
    assert "cannot be copied" in run(*YES).stdout
    assert fire(home) == ["one"]


def test_uninstall_takes_a_programs_caches_and_leaves_its_data(run, home, use_pack):
    use_pack(plugin("one"))
    run(*YES)
    [copy] = (home / ".claude" / PROGRAMS).iterdir()
    write(copy, {"hooks/__pycache__/a.pyc": "", "node_modules/a/b.js": "", "notes.db": "kept"})
    run("uninstall", "claude")
    assert os.listdir(copy) == ["notes.db"]


def test_a_hook_that_the_user_has_edited_keeps_its_files(run, home, use_pack):
    use_pack(plugin("one"))
    run(*YES)
    settings = home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace('guard.sh\\"', 'guard.sh\\" --mine'))
    assert "still runs it" in run("uninstall", "claude").stdout
    assert fire(home) == ["one"]
    settings.unlink()
    run("uninstall", "claude")
    assert not (home / ".claude").exists()


def test_two_assistants_in_one_root_share_a_copy_until_the_last_goes(run, home, use_pack):
    use_pack(hooks(SessionStart=[GUARD]) | {"hooks/guard.sh": "true"})
    run("install", "gemini", "antigravity", "--allow-programs")
    run("uninstall", "gemini")
    assert copied(home / ".gemini") == [".gitignore", "hooks/guard.sh"]
    run("uninstall", "antigravity")
    assert not (home / ".gemini").exists()


def test_a_project_gets_a_git_packs_scripts_and_every_clone_can_run_them(run, tmp_path, monkeypatch):
    commit(tmp_path / "origin", plugin("one"))
    commit(Path.cwd(), {"a": ""})
    run("pack", "add", (tmp_path / "origin").as_uri(), "--project")
    run(*YES, "--project")
    commit(Path.cwd(), {})
    git(tmp_path, "clone", Path.cwd(), "clone")
    monkeypatch.chdir(tmp_path / "clone")
    assert fire(Path.cwd()) == ["one"]
    run("status", "--check", "--project")


def test_a_script_with_a_secret_stays_out_of_a_project(run, tmp_path):
    commit(tmp_path, plugin("ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6", GUARD) | {"hooks/.env": "KEY=a1b2c3d4e5"})
    run("pack", "add", tmp_path.as_uri(), "--project")
    assert "would be committed" in run(*YES, "--project").stdout
    assert not Path(PROGRAMS).exists()


def test_a_projects_own_scripts_run_where_they_are(run):
    commit(Path.cwd(), {f"team/{path}": text for path, text in plugin("one").items()})
    run("pack", "add", "team", "--project")
    run(*YES, "--project")
    assert (fire(Path.cwd()), Path(PROGRAMS).exists()) == (["one"], False)


@pytest.mark.parametrize("assistant", ["claude", "codex"])
def test_a_config_file_is_parsed_as_often_for_many_programs_as_for_few(run, use_pack, monkeypatch, assistant):
    opened, counts = [], []
    original = keyed.Editor._open
    monkeypatch.setattr(keyed.Editor, "_open", lambda self, data: opened.append(1) or original(self, data))
    for number in (2, 30):
        opened.clear()
        for version in ("one", "two"):
            servers = {f"s{each}": {"command": version} for each in range(number)}
            use_pack(hooks(Stop=[f"{version} {each}" for each in range(number)]) | {".mcp.json": json.dumps(servers)})
            run("install", assistant, "--allow-programs")
        run("status", "--check")
        run("uninstall", assistant)
        counts.append(len(opened))
    assert counts[0] == counts[1]


@pytest.mark.parametrize(
    ("old", "new", "asks"),
    [("Bash|Read", "Bash", False), ("", "Bash", False), ("Bash", "Bash|Read", True), ("Bash", "", True)],
)
def test_a_hook_is_asked_about_again_only_if_it_would_fire_more_often(run, use_pack, old, new, asks):
    def matching(matcher):
        return {"hooks.json": json.dumps({"PreToolUse": [{"matcher": matcher, "hooks": [{"command": "true"}]}]})}

    use_pack(matching(old))
    run("install", "gemini", "--allow-programs")
    use_pack(matching(new))
    assert ("needs a yes" in run("install", "gemini").stdout) == asks
