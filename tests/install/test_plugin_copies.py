"""What is copied from a plugin's folder, and what happens when two packs hold one plugin."""

import json
import os
from pathlib import Path

import pytest

from agent_assistant.base.errors import Failure
from agent_assistant.content.read.marketplace import read_marketplace
from agent_assistant.content.read.tree import Tree
from tests.files import git, snapshot, write
from tests.install.plugins import commands, hooks, plugin
from tests.install.test_plugins import KIT, ROOT, WHOLE, all_text, item, manifest
from tests.system import needs_modes

PASSWORD = "hunter2" * 2
SHARED = ".codex/agent-assistant-files/team"


@pytest.mark.parametrize("path", [".env", "scripts/.env.local", ".npmrc", ".claude/settings.local.json"])
def test_credentials_that_nothing_names_stay_behind_until_included(run, home, use_pack, path):
    use_pack(KIT | {path: f"PASSWORD={PASSWORD}", "README.md": f"Make {path}", "scripts/a.js": "process.env.HOME"})
    assert f"team/{path}: may hold credentials" in run("install", "claude", "codex").output
    assert PASSWORD not in all_text(home)
    run("pack", "update", "team", "--include", path)
    run("install", "claude")
    assert PASSWORD in (home / WHOLE / path).read_text()


def untracked(folder):
    git(folder, "init")
    return git(folder, "status", "--short", "-uall").decode()


def test_credentials_that_a_script_reads_come_along_and_git_ignores_them(run, home, use_pack):
    use_pack(KIT | {"scripts/.env": f"PASSWORD={PASSWORD}", "scripts/count.sh": '. "${0%/*}/.env"'})
    run("install", "claude", "codex")
    assert (home / WHOLE / "scripts/.env").exists() and (home / SHARED / "scripts/.env").exists()
    assert "count.sh" in untracked(home) and ".env" not in untracked(home)


def test_a_project_gets_no_copy_of_credentials_that_git_ignores_in_its_pack(run):
    git(Path(), "init")
    own = {".gitignore": ".env", "skills/essay/.env": f"PASSWORD={PASSWORD}", "skills/essay/test.pem": "Committed"}
    write(Path("kit"), KIT | own)
    run("pack", "add", "./kit", "--project")
    assert "essay/.env: git ignores it" in run("install", "claude", "--project").output
    assert PASSWORD not in all_text(Path(".claude"))
    assert Path(".claude/skills/essay/test.pem").exists()


@pytest.mark.parametrize("user", ["commands/go", "hooks/*"])
def test_the_files_of_a_dropped_skill_stay_for_what_uses_them(run, home, use_pack, user):
    use = f"sh {ROOT}/skills/essay/run.sh"
    skills = {"skills/essay/run.sh": "echo", "skills/other/SKILL.md": item("other"), "skills/other/run.sh": "echo"}
    use_pack(KIT | skills | hooks(Stop=[use]) | {"commands/go.md": use})
    run("pack", "update", "team", "--only", user)
    run("install", "claude", "--allow-programs")
    assert (home / WHOLE / "skills/essay/run.sh").exists()
    assert not (home / WHOLE / "skills/essay/SKILL.md").exists()
    assert not (home / WHOLE / "skills/other").exists()


def test_a_header_starts_its_file_in_a_whole_plugin(run, home, use_pack):
    text = item("sorter", header="tools: Read\n")
    use_pack(manifest() | {"agents/sorter.md": f"\ufeff{text}"})
    run("install", "claude")
    assert (home / WHOLE / "agents/sorter.md").read_text() == text


def test_packs_with_one_plugin_keep_their_items_and_fire_its_hook_once(run, home, use_pack, tmp_path):
    use_pack(manifest() | plugin("one") | {"commands/go.md": "Go by team."})
    for name in ("fork", "another"):
        files = manifest() | plugin("one") | {"commands/go.md": f"Go by {name}."}
        run("pack", "add", str(write(tmp_path / name, files)))
    output = run("install", "claude", "codex", "--allow-programs").output
    assert "of fork is installed as separate items, because team has one" in output
    assert (home / WHOLE / "hooks/hooks.json").exists() and commands(home) == []
    assert (home / ".codex/hooks.json").read_text().count("guard.sh") == 1
    assert all(f"Go by {name}." in all_text(home / ".codex") for name in ("team", "fork", "another"))


@needs_modes
def test_copies_of_credentials_are_private_and_ignored(run, home, use_pack):
    secrets = dict.fromkeys(["skills/essay/.env", "scripts/.env", "hooks/.env"], f"PASSWORD={PASSWORD}")
    use_pack(KIT | plugin("one") | secrets | {"scripts/count.sh": ". .env", "hooks/guard.sh": '. "${0%/*}/.env"'})
    run("install", "claude", "codex", "--allow-programs")
    (home / WHOLE / "scripts/.env").chmod(0o644)
    run("install", "claude")
    copies = list(home.rglob(".env"))
    assert len(copies) >= 6 and {copy.stat().st_mode & 0o777 for copy in copies} == {0o600}
    assert ".env" not in untracked(home)


def test_a_skill_keeps_its_own_ignore_file_beside_credentials(run, home, use_pack):
    use_pack({"skills/essay/SKILL.md": item("essay"), "skills/essay/.env": "A=b", "skills/essay/.gitignore": "out"})
    run("install", "claude")
    assert (home / ".claude/skills/essay/.gitignore").read_text().split() == ["out", "/.env"]


def test_the_users_own_plugin_wins_until_forced(run, home, use_pack):
    use_pack(KIT)
    own = write(home / ".claude/skills/kit", manifest() | {"commands/go.md": "Mine"})
    assert "it is yours, so our plugin kit is not installed" in run("install", "claude").output
    assert not (home / WHOLE).exists()
    run("install", "claude", "--force")
    assert (home / WHOLE).exists() and not own.exists()
    run("uninstall", "claude")
    assert (own / "commands/go.md").read_text() == "Mine"


@pytest.mark.parametrize("entry", [None, "kit", []])
def test_a_marketplace_entry_that_is_no_object_is_named(tmp_path, entry):
    write(tmp_path / "market", {".claude-plugin/marketplace.json": json.dumps({"plugins": [entry]})})
    with pytest.raises(Failure, match="entry 1 of `plugins` is not an object"):
        read_marketplace(Tree(tmp_path / "market"))


@needs_modes
@pytest.mark.parametrize("mode", [0o755, 0o644])
def test_nothing_stays_outdated_on_a_disk_that_gives_every_file_one_mode(run, home, use_pack, monkeypatch, mode):
    pack = use_pack({"skills/essay/SKILL.md": item("essay"), "skills/essay/.env": "A=b", "skills/essay/run": "true"})
    (pack / "skills/essay/run").chmod(0o755)
    real_open = os.open
    monkeypatch.setattr(os, "open", lambda path, flags, _=0, **options: real_open(path, flags, mode, **options))
    monkeypatch.setattr(os, "chmod", lambda *_: None)
    run("install", "claude")
    assert (home / ".claude/skills/essay/.env").stat().st_mode & 0o044
    installed = snapshot(home)
    run("status", "--check")
    assert "nothing to change" in run("install", "claude").stdout
    assert snapshot(home) == installed


def test_packs_with_one_plugin_start_its_server_once_and_both_reach_it(run, home, use_pack, tmp_path):
    kit = manifest(mcpServers={"db": {"command": f"{ROOT}/serve-db"}}) | {"serve-db": "true"}
    guard = {"matcher": "mcp__plugin_kit_db__drop", "hooks": [{"type": "command", "command": "false"}]}
    use_pack(kit)
    run("pack", "add", write(tmp_path / "fork", kit | {"hooks/hooks.json": json.dumps({"PreToolUse": [guard]})}))
    assert "server db: is left to team" in run("install", "claude", "codex", "--allow-programs").output
    assert "serve-db" in (home / WHOLE / ".mcp.json").read_text() and not (home / ".claude.json").exists()
    assert (home / ".codex/config.toml").read_text().count("serve-db") == 1
    assert guard["matcher"] in (home / ".claude/settings.json").read_text()
    assert "mcp__db__drop" in (home / ".codex/hooks.json").read_text()

    write(tmp_path / "fork", manifest(mcpServers={"db": {"command": "another-db"}}))
    run("install", "codex", "--allow-programs")
    assert all(server in (home / ".codex/config.toml").read_text() for server in ("serve-db", "another-db"))
