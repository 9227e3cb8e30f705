import os
import shutil
from pathlib import Path

import pytest

from agent_assistant.runner.log import store
from agent_assistant.runner.workspace import packing, prune, snapshot
from agent_assistant.runner.workspace.object_store import SNAPSHOTS, all_stores
from tests.files import remove
from tests.runner.scripted import commit, edits, git, latest_run, reviews, write
from tests.system import WINDOWS


def stored():
    """The content of every file that any snapshot holds."""
    found = set()
    for objects in Path(SNAPSHOTS).rglob("objects"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GIT_DIR", SNAPSHOTS)
            patch.setenv("GIT_OBJECT_DIRECTORY", str(objects))
            rows = [line.split() for line in git("cat-file", "--batch-all-objects", "--batch-check").splitlines()]
            found |= {git("cat-file", "blob", name) for name, kind, _ in rows if kind == "blob"}
    return found


def runs_with_snapshots():
    return [objects.folder.name for objects in all_stores(Path.cwd())]


def as_first_released():
    """Move the latest run's objects and index to where the first release kept them."""
    own = Path(SNAPSHOTS, latest_run().name)
    shutil.copytree(own / "objects", Path(SNAPSHOTS, "objects"), dirs_exist_ok=True)
    (own / "index").rename(latest_run() / "snapshot/index")
    remove(own)


def test_a_review_keeps_no_copy_even_if_a_file_changed_during_it(script, command):
    git("init")
    commit({"app.py": "old\n"})
    write({"app.py": "new\n", ".env": "A=1"})
    script.says(REVIEW=[edits({".env": "A=2"}, reviews()), reviews()])
    command("run", "review", "--seat", "claude", exit=3)
    assert "A=1" in stored()
    command("runs", "resume")
    assert command("runs", "undo")["restored"] == []
    assert (stored(), runs_with_snapshots()) == (set(), [])


def test_a_finished_run_keeps_only_what_undo_puts_back_and_only_until_then(team, command):
    git("init")
    commit({"other.py": "committed"})
    write({".env": "A=1"})
    team()
    assert stored() == {"LIMIT = None\n"}
    command("runs", "undo", "--dry-run")
    assert stored() == {"LIMIT = None\n"}
    command("runs", "undo")
    assert stored() == set()


def test_many_files_outside_git_are_packed_and_can_be_undone(team, command, monkeypatch):
    monkeypatch.setattr(snapshot, "MANY_FILES", 2)
    monkeypatch.setattr(packing, "LARGEST_PACK", 3)
    write({f"notes/{number}.txt": "same" * (number % 3) for number in range(7)})
    team()
    assert stored() == {"LIMIT = None\n"}
    command("runs", "undo")
    assert Path("app.py").read_text() == "LIMIT = None\n"


@pytest.mark.skipif(WINDOWS, reason="Windows cannot delete a hard link and leave its file read-only, so a run copies")
def test_an_unfinished_run_takes_no_space_for_what_is_committed(team):
    git("init")
    commit({"large.bin": os.urandom(1_000_000)})
    team("--reviewer", "host", exit=4)
    assert all_stores(Path.cwd())[0].size() < 10_000


def test_prune_spares_unfinished_runs_unless_told_and_running_ones_always(team, command, run):
    finished, waiting = team()["run"], team("--executor", "host", exit=4)["run"]
    assert command("runs", "prune", "--dry-run")["pruned"] == [finished]
    assert command("runs", "prune", waiting)["pruned"] == []
    assert runs_with_snapshots() == [finished, waiting]
    assert "pass --all" in run("runs", "prune").stdout
    assert "pruned or deleted" in run("runs", "undo", finished, exit=1).stderr
    with store.locked(Path.cwd(), latest_run().absolute()):
        assert command("runs", "prune", "--all")["spared"] == [waiting]
    assert command("runs", "prune", "--all")["pruned"] == [waiting]
    assert "were pruned" in run("runs", "resume", exit=2).stderr
    assert (stored(), len(command("runs", "list"))) == (set(), 2)


def test_the_snapshots_of_a_deleted_run_can_be_pruned(team, command):
    team()
    remove(latest_run())
    command("runs", "prune", "--all")
    assert stored() == set()


def test_past_the_limit_the_oldest_go_but_not_the_latest_or_one_that_may_go_on(team, script, monkeypatch):
    def replace_a_large_file():
        write({"app.py": os.urandom(50_000).hex()})
        script.says(SUBMISSION=edits({"app.py": "x\n"}))
        return team()["run"]

    script.PROMPT_LIMIT = 1_000_000
    monkeypatch.setattr(prune, "SIZE_LIMIT", 140_000)
    waiting = team("--executor", "host", exit=4)["run"]
    runs = [replace_a_large_file() for _ in range(3)]
    assert runs_with_snapshots() == [waiting, *runs[1:]]
    monkeypatch.setattr(prune, "SIZE_LIMIT", 1)
    monkeypatch.setattr(prune, "ABANDONED_AFTER", -1)
    assert [replace_a_large_file()] == runs_with_snapshots()


def test_the_next_run_trims_one_that_was_left_whole(team, monkeypatch):
    write({".env": "A=1"})
    with monkeypatch.context() as patch:
        patch.setattr("agent_assistant.runner.lifecycle.trim", lambda *_: None)
        patch.setattr("agent_assistant.runner.lifecycle.tidy", lambda *_: None)
        team()
    as_first_released()
    team(exit=1)
    assert stored() == {"LIMIT = None\n"}


def test_a_store_that_is_a_link_to_the_repository_is_never_emptied(team, run):
    git("init")
    commit({})
    own = Path(SNAPSHOTS, team()["run"])
    remove(own)
    own.symlink_to(Path(".git").absolute())
    for action in ("undo", "prune"):
        assert "is a link" in run("runs", action, exit=2).stderr
    assert git("show", "HEAD:app.py") == "LIMIT = None\n"


def test_a_cloned_run_cannot_pass_the_repositorys_index_off_as_its_own(team, script):
    git("init")
    commit({})
    team()
    remove(latest_run() / "snapshot")
    (latest_run() / "snapshot").symlink_to(Path(".git").absolute())
    team(exit=1)
    assert Path(".git/index").exists()
