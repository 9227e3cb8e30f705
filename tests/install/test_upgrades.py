"""Versions of a pack that differ in more than their text."""

import os
import shutil
from pathlib import Path

import pytest
from pyfakefs.fake_filesystem import OSType

from agent_assistant.assistants.known import spec_of
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, Wanted
from agent_assistant.install.apply import apply
from agent_assistant.install.plan.consent import Consent
from agent_assistant.install.plan.model import Force, Goal
from agent_assistant.install.plan.planner import make_plan
from agent_assistant.install.state.load import load_record
from agent_assistant.install.state.root import Root
from tests.files import snapshot, write
from tests.system import needs_any_bytes, needs_modes

RESHAPED = [("ref", "ref/deep/a.md"), ("ref/deep/a.md", "ref"), ("Ref.md", "ref.md"), ("Docs/a.md", "docs/a.md")]


@pytest.mark.parametrize("force", [[], ["--force"]])
@pytest.mark.parametrize(("old", "new"), RESHAPED)
def test_an_asset_changes_shape_in_one_upgrade(run, home, pack, old, new, force):
    before = snapshot(home)
    write(pack / "skills/notes", {old: "old"})
    run("install", "claude")
    first = pack / "skills/notes" / old.split("/")[0]
    shutil.rmtree(first) if first.is_dir() else first.unlink()
    write(pack / "skills/notes", {new: "new"})
    assert "kept" not in run("install", "claude", *force).stdout
    assert snapshot(home / ".claude/skills/notes").keys() == snapshot(pack / "skills/notes").keys()
    run("status", "--check")
    run("uninstall", "claude")
    assert snapshot(home) == before


def test_a_folder_that_holds_the_users_file_does_not_become_a_file(run, home, pack):
    write(pack, {"skills/notes/ref/a.md": "old"})
    run("install", "claude")
    write(home, {".claude/skills/notes/ref/mine.md": "mine"})
    shutil.rmtree(pack / "skills/notes/ref")
    write(pack, {"skills/notes/ref": "new"})
    assert "kept ~/.claude/skills/notes/ref" in run("install", "claude").stdout
    assert (home / ".claude/skills/notes/ref/mine.md").read_text() == "mine"


@pytest.mark.parametrize(("old", "new"), RESHAPED)
def test_an_asset_changes_shape_on_a_disk_that_ignores_letter_case(request, old, new):
    spec_of("claude")  # read while the real disk is still there
    fs = request.getfixturevalue("fs")
    fs.os = OSType.MACOS
    Path.home().mkdir(parents=True, exist_ok=True)
    for asset in (old, new):
        root, target = Root(Path.home() / ".claude"), Target("claude")
        files = [File("skills/notes/SKILL.md", b"Text"), File(f"skills/notes/{asset}", asset.encode())]
        goals = {"claude": Goal(target, [Wanted("skill notes", "skill", files)], [])}
        apply(make_plan(root, load_record(root), goals, force=Force(), consent=Consent(lambda item, runs: False)))
    assert sorted(os.listdir(root.locate("skills/notes"))) == ["SKILL.md", new.split("/")[0]]
    assert root.read(f"skills/notes/{new}") == new.encode()


@needs_modes
def test_a_script_that_has_lost_its_execute_bit_is_not_up_to_date(run, home, pack):
    (write(pack, {"skills/notes/run.sh": "true"}) / "skills/notes/run.sh").chmod(0o755)
    run("install", "claude")
    script = home / ".claude/skills/notes/run.sh"
    script.chmod(0o644)
    run("status", "--check", exit=1)
    run("install", "claude")
    assert os.access(script, os.X_OK)
    run("status", "--check")


@needs_any_bytes
@pytest.mark.parametrize("name", ["a\\b.txt", "caf\udce9.txt"], ids=ascii)
def test_a_name_that_the_record_cannot_hold_is_refused_before_it_is_written(run, home, pack, name):
    write(home, {f".claude/agents/{name}.md": "---\nname: reviewer\ndescription: Mine\n---\nMine.\n"})
    before = snapshot(home)
    assert "Rename" in run("install", "claude", "--force", exit=1).stderr
    assert snapshot(home) == before
