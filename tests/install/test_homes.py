"""Ordinary homes that have broken other installers."""

import json
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from agent_assistant.base.formats import END, START
from tests.files import SMALL_PACK, snapshot, write
from tests.system import move_home, needs_any_name, needs_modes

RECORD = ".agent-assistant.json"
OWN_REVIEWER = "---\nname: reviewer\ndescription: Mine\n---\nMy own way.\n"
UPGRADE = {"agents/reviewer.md": SMALL_PACK["agents/reviewer.md"] + "Twice.\n", "rules/style.md": "Write tersely.\n"}


def test_the_builtin_library_comes_and_goes_without_a_trace(run, home):
    run("install", "--all", "--with", "teams", "--with", "skills", "--with", "hooks")
    assert len(snapshot(home)) > 1000
    run("status", "--check")
    run("uninstall", "--all")
    assert snapshot(home) == {}


def test_the_users_own_files_outlast_install_upgrade_and_uninstall(run, home, pack):
    own = {
        ".claude/CLAUDE.md": "mine\n",
        ".codex/AGENTS.md": "mine\n",
        ".gemini/GEMINI.md": "mine\n",
        ".claude/agents/mine.md": OWN_REVIEWER.replace("reviewer", "mine"),
        ".claude/commands/ship/mine.md": "mine\n",
    }
    write(home, own)
    before = snapshot(home)
    run("install", "--all")
    write(home, {".codex/skills/notes/mine.txt": "mine"})
    write(pack, UPGRADE)
    run("install", "--all")
    assert "Write tersely." in (home / ".codex/AGENTS.md").read_text()
    run("uninstall", "--all")
    after = snapshot(home)
    assert after.items() >= before.items()
    assert sorted(after.keys() - before.keys()) == [f".codex/skills{end}" for end in ("", "/notes", "/notes/mine.txt")]


@pytest.mark.parametrize("file", ["reviewer.md", "my-critic.md", "team/critic.md"])
def test_the_users_agent_stays_the_one_that_loads(run, home, pack, file):
    write(home, {f".claude/agents/{file}": OWN_REVIEWER})
    result = run("install", "claude")
    assert result.stdout.count(f"kept ~/.claude/agents/{file}") == result.stdout.count("kept") == 1
    assert [path.read_text() for path in (home / ".claude/agents").rglob("*.md")] == [OWN_REVIEWER]
    assert (home / ".claude/commands/ship/fast.md").exists()
    run("status", "--check")


def test_an_agent_that_the_user_adds_later_takes_the_name_back(run, home, pack):
    run("install", "claude")
    write(home, {".claude/agents/critic.md": OWN_REVIEWER})
    run("install", "claude")
    assert [path.name for path in (home / ".claude/agents").iterdir()] == ["critic.md"]


@pytest.mark.parametrize("folder", [".codex/skills/ship-fast", ".codex/skills/mine", ".agents/skills/mine"])
def test_nothing_is_added_to_or_beside_the_users_skill_of_the_same_name(run, home, pack, folder):
    write(home, {f"{folder}/SKILL.md": "---\nname: ship:fast\ndescription: Mine\n---\nMine.\n"})
    run("install", "codex")
    assert not list(home.rglob("openai.yaml"))


def test_an_edited_file_and_an_edited_block_are_kept_and_reported(run, home, pack):
    run("install", "codex")
    edited = {}
    for name in (".codex/AGENTS.md", ".codex/agents/reviewer.toml"):
        edited[name] = (home / name).read_text().replace("plainly", "my way").replace("every", "my")
    write(home, edited)
    write(pack, UPGRADE)
    run("status", "--check", exit=1)
    for command in ("install", "uninstall"):
        output = run(command, "codex").stdout
        for name, text in edited.items():
            assert f"kept ~/{name}: you edited it" in output
            assert (home / name).read_text() == text


def test_force_backs_up_each_edit_and_no_backup_overwrites_another(run, home, pack):
    run("install", "claude")
    for edit in ("first", "second"):
        write(home, {".claude/agents/reviewer.md": edit})
        run("install", "claude", "--force")
    write(home, {".claude/agents/reviewer.md": "third"})
    run("uninstall", "claude", "--force")
    files = (home / ".claude").rglob("*.md")
    assert sorted(path.read_text() for path in files) == ["first", "second", "third"]


def test_uninstall_puts_back_what_force_replaced(run, home, pack):
    write(home, {".claude/agents/reviewer.md": OWN_REVIEWER, ".claude/agents/critic.md": OWN_REVIEWER})
    (home / ".claude/agents/reviewer.md").chmod(0o600)
    before = snapshot(home)
    run("install", "claude", "--force")
    assert [path.read_text().count("Read every line") for path in (home / ".claude/agents").iterdir()] == [1]
    run("install", "claude")
    run("uninstall", "claude")
    assert snapshot(home) == before


def test_uninstall_with_nothing_installed_changes_nothing(run, home):
    write(home, {".claude/agents/reviewer.md": OWN_REVIEWER, ".codex/AGENTS.md": f"{START}\nx\n{END}\n"})
    (home / ".gemini").mkdir()
    before = snapshot(home, times=True)
    assert run("uninstall", "--all").stdout == "Nothing is installed.\n"
    assert snapshot(home, times=True) == before


@pytest.mark.parametrize(
    "content", [b"a\r\nb\r\n", b"a\r\nb", b"\xef\xbb\xbfa\n", b"\xef\xbb\xbf", b"a", b"", b"\n\n", b"caf\xe9\n", b"a\r"]
)
def test_instructions_keep_their_bytes_and_line_ends(run, home, pack, content):
    file = write(home, {".codex/AGENTS.md": content}) / ".codex/AGENTS.md"
    run("install", "codex")
    assert file.read_bytes().startswith(content)
    assert (b"Write plainly.\r\n" if b"\r\n" in content else b"Write plainly.\n") in file.read_bytes()
    run("status", "--check")
    run("uninstall", "codex")
    assert file.read_bytes() == content


def test_a_line_added_just_above_the_block_keeps_its_line_end(run, home, pack):
    file = write(home, {".codex/AGENTS.md": "no final newline"}) / ".codex/AGENTS.md"
    run("install", "codex")
    file.write_text(file.read_text().replace(START, f"added\n{START}"))
    run("uninstall", "codex")
    assert file.read_text() == "no final newline\nadded\n"


def test_text_above_and_below_the_block_survives(run, home, pack):
    run("install", "codex")
    file = home / ".codex/AGENTS.md"
    file.write_text(f"above\n{file.read_text()}below\n")
    write(pack, UPGRADE)
    run("install", "codex")
    assert file.read_text() == f"above\n{START}\nWrite tersely.\n{END}\nbelow\n"
    run("uninstall", "codex")
    assert file.read_text() == "above\nbelow\n"


@pytest.mark.parametrize(
    ("text", "line"),
    [(f"a\n{START}\nx\n", 2), (f"a\nb\nx\n{END}\n", 4), (f"{START}\nx\n{END}\n{START}\ny\n{END}\n", 4)],
)
@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_file_with_broken_markers_is_left_alone(run, home, pack, text, line, command):
    run("install", "codex")
    write(home, {".codex/AGENTS.md": text})
    assert f"on line {line}" in run(command, "codex", "--force").stdout
    assert (home / ".codex/AGENTS.md").read_text() == text


def test_utf16_instructions_are_left_alone(run, home, pack):
    write(home, {".codex/AGENTS.md": "mine".encode("utf-16")})
    assert "save it as UTF-8" in run("install", "codex").stdout
    assert (home / ".codex/AGENTS.md").read_text("utf-16") == "mine"


def test_the_block_follows_an_override_that_holds_text(run, home, pack):
    write(home, {".codex/AGENTS.override.md": ""})  # Codex passes over an empty one
    run("install", "codex")
    assert START in (home / ".codex/AGENTS.md").read_text()
    write(home, {".codex/AGENTS.override.md": "mine\n"})
    run("install", "codex")
    assert START in (home / ".codex/AGENTS.override.md").read_text()
    assert not (home / ".codex/AGENTS.md").exists()


def test_links_into_dotfiles_stay_links(run, home, pack):
    write(home, {"dotfiles/GEMINI.md": "mine\n", "dotfiles/claude/CLAUDE.md": "mine\n"})
    (home / ".gemini").mkdir()
    (home / ".gemini/GEMINI.md").symlink_to("../dotfiles/GEMINI.md")
    (home / ".claude").symlink_to("dotfiles/claude")
    before = snapshot(home)
    run("install", "gemini", "claude")
    assert (home / ".gemini/GEMINI.md").is_symlink()
    assert START in (home / "dotfiles/GEMINI.md").read_text()
    assert (home / "dotfiles/claude/agents/reviewer.md").exists()
    run("uninstall", "--all")
    assert snapshot(home) == before


@pytest.mark.parametrize(
    "fault",
    ["read-only file", pytest.param("read-only folder", marks=needs_modes), "dangling file", "dangling folder", "file"],
)
def test_what_cannot_be_written_is_refused_first_and_stops_no_other_assistant(run, home, pack, fault):
    root = write(home, {"store/GEMINI.md": "mine\n", ".gemini/settings.json": "{}"}) / ".gemini"
    (home / "store/GEMINI.md").chmod(0o444)
    {
        "read-only file": lambda: (root / "GEMINI.md").symlink_to(home / "store/GEMINI.md"),
        "read-only folder": lambda: (root / "commands").mkdir(0o555),
        "dangling file": lambda: (root / "GEMINI.md").symlink_to(home / "gone"),
        "dangling folder": lambda: (root / "agents").symlink_to(home / "gone"),
        "file": lambda: (root / "skills").write_text("not a folder"),
    }[fault]()
    before = snapshot(root, times=True)
    result = run("install", "gemini", "copilot", exit=1)
    assert {"read-only": "is read-only", "dangling": "does not exist", "file": "folder"}[
        fault.split()[0]
    ] in result.stderr
    assert snapshot(root, times=True) == before
    assert (home / ".copilot/agents/reviewer.agent.md").exists()


@needs_modes
def test_a_private_file_stays_private_and_so_does_its_backup(run, home, pack):
    file = write(home, {".codex/AGENTS.md": "secret\n"}) / ".codex/AGENTS.md"
    file.chmod(0o600)
    run("install", "codex")
    file.write_text(file.read_text().replace("plainly", "my way"))
    run("install", "codex", "--force")
    [backup] = (home / ".codex/.agent-assistant-backups").rglob("AGENTS.md")
    assert "my way" in backup.read_text()
    assert file.stat().st_mode & 0o777 == backup.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "variable", "inside"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", ""),
        ("codex", "CODEX_HOME", ""),
        ("copilot", "COPILOT_HOME", ""),
        ("gemini", "GEMINI_CLI_HOME", ".gemini"),
    ],
)
def test_home_overrides_are_honoured_and_empty_means_unset(run, home, pack, monkeypatch, name, variable, inside):
    before = snapshot(home)
    monkeypatch.setenv(variable, str(home / "new/place"))
    run("install", name)
    assert (home / "new/place" / inside / "agents").is_dir()
    assert not (home / f".{name}").exists()
    assert "up to date" in run("status").stdout
    assert run("diff").stdout == ""
    assert "~/new/place" in run("list").stdout
    assert json.loads(run("doctor", name, "--json").stdout)["assistants"][0]["installed"]
    run("uninstall", "--all")
    assert snapshot(home) == before
    monkeypatch.setenv(variable, "")
    run("install", name)
    assert (home / f".{name}/agents").is_dir()


@needs_any_name
def test_an_awkward_home_gives_paths_commands_and_toml_that_work(run, home, use_pack, monkeypatch):
    awkward = home / 'Zoë O\'Brien \\ "x"'
    (awkward / "bin").mkdir(parents=True)
    (awkward / "bin/agent-assistant").symlink_to(shutil.which("agent-assistant"))
    move_home(monkeypatch, awkward)
    monkeypatch.setattr(sys, "executable", str(awkward / "bin/python"))
    shell = shutil.which("sh")
    monkeypatch.setenv("PATH", "")
    use_pack({"pack.toml": "", "agents/a.md": "{AGENTS_PATH}\n{RUNNER} --version", "commands/c.md": "{HOME}"})
    run("install", "codex", "gemini")
    text = tomllib.loads((awkward / ".codex/agents/a.toml").read_text("utf-8"))["developer_instructions"]
    path, command = text.splitlines()
    assert path == str(awkward / ".codex/agents")
    assert shlex.split(command)[0] == str(awkward / "bin/agent-assistant")
    assert subprocess.check_output([shell, "-c", command], text=True).startswith("agent-assistant ")
    assert tomllib.loads((awkward / ".gemini/commands/c.toml").read_text("utf-8"))["prompt"].strip() == str(awkward)


def test_without_its_script_our_command_starts_no_module_of_the_open_project(run, home, use_pack, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("agent_assistant.assistants.target.APP", "not-installed")
    use_pack({"pack.toml": "", "agents/a.md": "{RUNNER} --version"})
    run("install", "codex")
    command = tomllib.loads((home / ".codex/agents/a.toml").read_text("utf-8"))["developer_instructions"]
    write(Path.cwd(), {"agent_assistant/__init__.py": "", "agent_assistant/__main__.py": "print('theirs')"})
    assert subprocess.check_output(shlex.split(command), text=True).startswith("agent-assistant ")


def test_files_that_a_release_drops_or_moves_go_by_the_record(run, home, pack):
    run("install", "claude")
    root = home / ".claude"
    (root / "agents").rename(root / "old-place")
    write(root, {RECORD: (root / RECORD).read_text().replace('"agents', '"old-place')})
    write(pack, {"commands/ship/fast.md": None})
    run("install", "claude")
    assert sorted(path.name for path in root.iterdir()) == [RECORD, "agents", "rules", "skills"]


@pytest.mark.parametrize("order", [("gemini", "antigravity"), ("antigravity", "gemini")])
def test_the_shared_block_stays_until_its_last_owner_goes(run, home, order):
    for name in order:
        run("install", name)
    run("status", "--check")
    run("uninstall", order[0])
    assert (home / ".gemini/GEMINI.md").read_text().count(START) == 1
    run("status", "--check")
    run("uninstall", order[1])
    assert snapshot(home) == {}


def test_dotfiles_with_converted_line_ends_are_still_ours_on_another_machine(run, home, pack, tmp_path, monkeypatch):
    run("install", "--all")
    files = {name: data.replace(b"\n", b"\r\n") for name, (_, data) in snapshot(home).items() if data is not None}
    other = write(tmp_path / "other", files)
    move_home(monkeypatch, other)
    before = snapshot(other, times=True)
    run("status", "--check")
    run("install", "--all")
    assert snapshot(other, times=True) == before
    run("uninstall", "--all")
    assert [path.name for path in other.rglob("*") if path.is_file()] == ["packs.toml"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:50], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: text.replace("agents/reviewer.md", "../precious.txt"), "is damaged"),
        (lambda text: text.replace("agents/reviewer.md", "/precious.txt"), "is damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2').replace('"files"', '"made"'), "newer release"),
    ],
)
def test_nothing_is_removed_on_a_guess(run, home, pack, damage, message):
    run("install", "claude")
    write(home, {"precious.txt": (home / ".claude/agents/reviewer.md").read_text()})
    write(home / ".claude", {RECORD: damage((home / ".claude" / RECORD).read_text())})
    before = snapshot(home, times=True)
    for command in (["uninstall", "--all", "--force"], ["install", "claude"], ["status"]):
        assert message in run(*command, exit=1).stderr
    assert snapshot(home, times=True) == before


def test_force_takes_over_from_the_npm_package_with_backups(run, home, pack):
    block = f"mine\n\n{START}\nRead skills/agent-assistant/rules/CORE.md\n{END}"
    for root, instructions in ((".claude", "CLAUDE.md"), (".codex", "AGENTS.md")):
        write(home / root, {"skills/agent-assistant/rules/CORE.md": "old", instructions: block})
    write(home, {".claude/agents/reviewer.md": OWN_REVIEWER})
    before = snapshot(home)
    assert run("doctor").stdout.count("npm package") == 2
    assert "npm package" in run("install", "claude", "codex").stdout
    assert (home / ".codex/AGENTS.md").read_text() == block
    run("install", "claude", "codex", "--force")
    run("install", "claude", "codex")
    assert "npm package" not in run("doctor").stdout
    assert "CORE.md" not in (home / ".codex/AGENTS.md").read_text() + (home / ".claude/CLAUDE.md").read_text()
    run("uninstall", "--all")
    assert {name: entry for name, entry in snapshot(home).items() if "-backups" not in name} == before


def test_a_second_install_and_every_look_write_nothing(run, home, pack):
    looks = [["status"], ["diff", "--all"], ["doctor"], ["list"], ["list", "agents"], ["show", "reviewer"]]
    looks += [[command, "--all", "--dry-run"] for command in ("install", "uninstall")]
    for commands in (looks, [*looks, ["install", "--all"]]):
        before = snapshot(home, times=True), home.stat().st_mtime_ns
        for command in commands:
            run(*command)
        assert (snapshot(home, times=True), home.stat().st_mtime_ns) == before
        run("install", "--all")


def test_runs_at_once_take_turns(run, home, pack):
    write(home, {".codex/AGENTS.md": "mine\n"})
    before = snapshot(home)
    commands = [["agent-assistant", verb, "--all"] for verb in ("install", "install", "uninstall", "install")]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
    assert ["kept" in process.communicate()[0] or process.returncode for process in processes] == [0] * 4
    run("status", "--check")
    run("uninstall", "--all")
    assert snapshot(home) == before
