"""Stop a run at each of its writes in turn. The next run must end where an uninterrupted one would."""

import errno
import itertools
import os
import shutil
import sys
from contextlib import suppress
from functools import cache
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from agent_assistant.base.formats import END, START
from agent_assistant.cli import cli
from agent_assistant.install import apply  # noqa: F401  (imported once here, not in every child)
from tests.files import snapshot, write
from tests.install.plugins import fire, plugin
from tests.system import WINDOWS

FINISHED = 99
NEED_SPACE = ("open", "os.mkdir")
WRITES = (*NEED_SPACE, "os.rename", "os.remove", "os.rmdir", "os.chmod")
OWN = {".codex/AGENTS.md": b"mine\r\nno final newline", ".codex/config.toml": b"# mine\nmodel = 'm'\n"}
RIVAL = {".codex/agents/critic.toml": b"name = 'reviewer'\ndeveloper_instructions = 'mine'\n"}
BLOCK = {".codex/AGENTS.md": f"{START}\nAnother install's.\n{END}\n".encode()}
PACK = {
    "agents/reviewer.md": "Read it.",
    "rules/style.md": "Plainly.",
    ".mcp.json": '{"docs": {"command": "docs"}}',
}
UPGRADE = {
    "agents/reviewer.md": "Read it twice.",
    "rules/style.md": "Tersely.",
    ".mcp.json": None,
    "commands/a/b.md": "B",
}
SHAPES = {"skills/s/SKILL.md": "Text", "skills/s/one": "A file.", "skills/s/two/a": "In a folder."}
RESHAPED = {"skills/s/SKILL.md": "Text", "skills/s/one/a": "In a folder.", "skills/s/two": "A file."}
NAMED_SKILL = {"skills/t/SKILL.md": "---\nname: t\n---\nText", "skills/t/one": "A file."}
PACKS = {
    "upgrade": (PACK, PACK | UPGRADE),
    "files and folders change places": (SHAPES, RESHAPED),
    "a skill joins others": (SHAPES, SHAPES | NAMED_SKILL),
}
INSTALL, UNINSTALL = ["install", "codex", "--allow-programs"], ["uninstall", "--all"]
FORCE = [*INSTALL, "--force"]

SCENARIOS = {
    "install into an empty home": ({}, None, INSTALL),
    "install beside the user's files": (OWN, None, INSTALL),
    "install by force": (OWN | RIVAL, None, FORCE),
    "upgrade": (OWN, INSTALL, INSTALL),
    "files and folders change places": ({}, INSTALL, INSTALL),
    "a skill joins others": ({}, INSTALL, INSTALL),
    "uninstall to an empty home": ({}, INSTALL, UNINSTALL),
    "uninstall after force replaced a block": (BLOCK, FORCE, UNINSTALL),
    "uninstall after force": (OWN | RIVAL, FORCE, UNINSTALL),
}


class Killed(BaseException):
    """Stands for a kill where there is no fork. Every later write raises it too, so nothing is tidied up."""


class Saboteur:
    """An audit hook that kills at the Nth write, or has a full disk from then on."""

    def __init__(self, number, how):
        self.number, self.how, self.seen = number, how, 0

    def __call__(self, event, args):
        if event not in WRITES or (event == "open" and not args[2] & (os.O_WRONLY | os.O_RDWR)):
            return
        if WINDOWS and event == "open" and isinstance(args[0], int):  # the descriptor would stay open and lock its file
            return
        self.seen += 1
        if self.seen < self.number:
            return
        if self.how == "kill" and WINDOWS:
            raise Killed
        if self.how == "kill":
            os._exit(1)
        if self.seen == self.number or event in NEED_SPACE:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@cache
def audit_hooks():
    """Python cannot remove a hook, but one can be taken off this list."""
    hooks = []
    sys.addaudithook(lambda event, args: hooks and hooks[0](event, args))
    return hooks


def gets_through(command, saboteur):
    with patch("sys.dont_write_bytecode", True), suppress(Killed):
        audit_hooks().append(saboteur)
        try:
            CliRunner().invoke(cli, command)
        finally:
            audit_hooks().clear()
    return saboteur.seen < saboteur.number


def interrupted(command, number, how):
    """Whether the command came to its Nth write. It runs in a child, where one can be forked."""
    if WINDOWS:
        return not gets_through(command, Saboteur(number, how))
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) != FINISHED
    try:
        os._exit(FINISHED if gets_through(command, Saboteur(number, how)) else 1)
    finally:
        os._exit(1)


def reset(home, source):
    shutil.rmtree(home)
    shutil.copytree(source, home)


@pytest.mark.parametrize("how", ["kill", "full disk"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_next_run_ends_where_an_uninterrupted_one_would(run, home, use_pack, tmp_path, scenario, how):
    own, first, command = SCENARIOS[scenario]
    old, new = PACKS.get(scenario, (PACK, PACK))
    pack = use_pack(old)
    pristine = snapshot(write(home, own))
    if first:
        run(*first)
    shutil.rmtree(pack)
    use_pack(new)
    start = shutil.copytree(home, tmp_path / "start")
    run(*command)
    finished = snapshot(home)
    for number in itertools.count(1):
        reset(home, start)
        if not interrupted(command, number, how):
            break
        assert all(any(data in (now or b"") for _, now in snapshot(home).values()) for data in own.values())
        broken = shutil.copytree(home, tmp_path / f"broken-{number}")
        run(*command)
        assert snapshot(home) == finished, f"write {number}"
        if command != UNINSTALL:
            reset(home, broken)
            run(*UNINSTALL)
            assert snapshot(home) == pristine, f"write {number}, then uninstall"
    assert number > 10


def test_files_that_a_power_cut_left_empty_are_made_again(run, home, use_pack):
    use_pack(PACK)
    run(*INSTALL)
    finished = snapshot(home)
    write(home, {".codex/agents/reviewer.toml": ""})
    run(*INSTALL)
    assert snapshot(home) == finished


def test_a_run_that_is_stopped_at_its_last_write_is_not_up_to_date(run, home, use_pack):
    use_pack(PACK)
    run(*INSTALL)
    write(home, {".codex/.agent-assistant.json.agent-assistant-tmp": "{"})
    output = run("status", "--check", exit=1).stdout
    assert "interrupted" in output
    assert "up to date" not in output


@pytest.mark.parametrize("how", ["kill", "full disk"])
def test_a_hook_works_at_every_instant_of_an_upgrade_and_an_uninstall(run, home, use_pack, tmp_path, how):
    install = ["install", "claude", "--allow-programs"]
    for version in ("one", "two"):
        use_pack(plugin(version))
        run(*install)
    use_pack(plugin("three") | {".mcp.json": PACK[".mcp.json"]})
    for command, outputs in ((install, (["two"], ["three"])), (UNINSTALL, (["three"], []))):
        start = shutil.copytree(home, tmp_path / command[0])
        run(*command)
        finished = snapshot(home)
        for number in itertools.count(1):
            reset(home, start)
            if not interrupted(command, number, how):
                break
            assert fire(home) in outputs, f"write {number}"
            run(*command)
            assert snapshot(home) == finished, f"write {number}"


def test_consent_to_a_skill_outlasts_an_interruption(run, home, use_pack, tmp_path):
    install = ["install", "claude", "--allow-programs"]
    use_pack({"skills/s/SKILL.md": "---\nallowed-tools: Bash\n---\nOne", "skills/s/run.sh": "one"})
    run(*install)
    use_pack({"skills/s/SKILL.md": "---\nallowed-tools: Bash\n---\nTwo", "skills/s/run.sh": "two"})
    start = shutil.copytree(home, tmp_path / "start")
    for number in itertools.count(1):
        reset(home, start)
        if not interrupted(install, number, "kill"):
            break
        run("install", "claude")
        skill = home / ".claude/skills/s"
        assert (skill / "run.sh").read_text() == (skill / "SKILL.md").read_text().split()[-1].lower()


def test_a_new_skill_appears_whole_or_not_at_all(home, use_pack, tmp_path):
    use_pack(SHAPES)
    start = shutil.copytree(home, tmp_path / "start")
    skill = home / ".codex/skills/s"
    for number in itertools.count(1):
        reset(home, start)
        if not interrupted(INSTALL, number, "kill"):
            break
        assert set(snapshot(skill)) in (set(), {"SKILL.md", "one", "two", "two/a"}), f"write {number}"
    assert skill.is_dir()


def test_ctrl_c_leaves_no_half_skill_for_an_assistant_to_load(run, home, use_pack):
    use_pack(SHAPES)
    run(*INSTALL)
    use_pack(NAMED_SKILL)
    with patch("os.rename", side_effect=KeyboardInterrupt):
        run(*INSTALL, exit=1)
    assert os.listdir(home / ".codex/skills") == ["s"]


def test_an_unfinished_folder_is_no_item_of_a_pack_that_we_install_into(run, use_pack):
    use_pack(SHAPES | {"skills/t.agent-assistant-tmp/SKILL.md": NAMED_SKILL["skills/t/SKILL.md"]})
    assert "1 skill " in run(*INSTALL).stdout


def test_a_folder_that_cannot_be_renamed_into_place_is_filled_where_it_is(run, home, use_pack, monkeypatch):
    """Windows refuses that while a virus scanner has one of its files open."""
    use_pack(SHAPES)
    run(*INSTALL)
    finished = snapshot(home)
    run(*UNINSTALL)
    rename = os.rename

    def refuse_skills(source, target):
        if str(target).endswith("skills"):
            raise PermissionError
        rename(source, target)

    monkeypatch.setattr(os, "rename", refuse_skills)
    run(*INSTALL)
    assert snapshot(home) == finished


@pytest.mark.parametrize("name", ["00", "69"], ids=["in the first thread", "in the last"])
def test_a_large_uninstall_with_a_file_that_will_not_go_can_be_finished(run, home, use_pack, monkeypatch, name):
    use_pack({f"skills/s{number:02}/SKILL.md": "Text" for number in range(70)})
    pristine, unlink = snapshot(home), os.unlink
    run(*INSTALL)

    def in_use(path, **options):
        if f"s{name}/SKILL.md" in str(path):
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY), path)
        unlink(path, **options)

    with monkeypatch.context() as failing:
        failing.setattr(os, "unlink", in_use)
        assert f"skills/s{name}/SKILL.md: {os.strerror(errno.EBUSY)}" in run(*UNINSTALL, exit=1).output
    run(*UNINSTALL)
    assert snapshot(home) == pristine


@pytest.mark.parametrize("name", ["00", "39"], ids=["in the first thread", "in the second"])
def test_a_large_folder_with_a_file_that_fails_is_not_taken_for_installed(run, home, use_pack, monkeypatch, name):
    use_pack({f"skills/s{number:02}/SKILL.md": "Text" for number in range(40)})
    pristine, create = snapshot(home), os.open

    def full_disk(path, flags, *rest, **options):
        if f"s{name}/SKILL.md" in str(path) and flags & os.O_CREAT:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)
        return create(path, flags, *rest, **options)

    with monkeypatch.context() as failing:
        failing.setattr(os, "open", full_disk)
        assert f"skills/s{name}/SKILL.md: {os.strerror(errno.ENOSPC)}" in run(*INSTALL, exit=1).output
    run("status", "--check", exit=1)
    run(*INSTALL)
    assert len(list(home.glob(".codex/skills/*/SKILL.md"))) == 40
    run(*UNINSTALL)
    assert snapshot(home) == pristine
