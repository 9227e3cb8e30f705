"""The plain hooks, run by git. tests/real/test_ci.py has pre-commit run them."""

import sys

import pytest

from agent_assistant.runner.seats.config import set_value
from tests.files import write
from tests.system import git_program

sees_the_command = pytest.mark.skipif(sys.platform == "win32", reason="Windows does not tell what started a process")


@pytest.fixture(autouse=True)
def hooks(project):
    set_value("seats.default", project.seat)
    for name in ("pre-commit", "pre-push"):
        git_program(project.folder / ".git/hooks" / name, "agent-assistant", "ci", name, "--fail-on", "blocker")


def test_only_what_is_committed_counts(project):
    project.stage({"app.py": "BUG\n"})
    write(project.folder, {"app.py": "mended\n"})
    assert "F1 blocker app.py:1" in project.git("commit", "-m", "x", fails=True)

    project.stage({"app.py": "mended\n"})
    write(project.folder, {"app.py": "BUG again\n", "draft.py": "BUG\n"})
    project.git("commit", "-m", "x")
    assert project.git("status", "--short").split() == ["M", "app.py", "??", "draft.py"]
    assert "BUG again" in project.git("commit", "-am", "x", fails=True)


def test_no_change_needs_no_seat(project, run):
    run("config", "unset", "seats.default")
    write(project.folder, {"later.py": "BUG\n"})
    project.git("add", "--intent-to-add", "later.py")
    project.git("commit", "--allow-empty", "-m", "x")
    project.git("push")
    project.git("commit", "--amend", "--allow-empty", "-m", "Reworded")
    project.git("push", "--force")
    project.git("push")
    project.git("tag", "-a", "v1", "-m", "v1")
    project.git("notes", "add", "-m", "BUG")
    project.git("push", "origin", "v1", "main:other", "refs/notes/commits")
    project.git("push", "origin", ":other")


def test_of_a_merge_only_the_resolved_files_are_reviewed(project):
    project.git("switch", "-c", "theirs")
    project.commit({"é [x].py": "theirs\n", "old.py": "BUG of theirs\n", "HEAD": "x\n", "MERGE_HEAD": "x\n"})
    project.git("switch", "main")
    project.commit({"é [x].py": "ours\n"})
    project.git("merge", "theirs", fails=True)
    project.stage({"é [x].py": "BUG\n"})
    project.git("commit", "-m", "x", fails=True)
    assert project.reviewed() == ["é [x].py"]
    project.stage({"é [x].py": "both\n"})
    project.git("commit", "-m", "x")


def test_a_linked_worktree_is_reviewed_and_not_the_main_one(project, tmp_path):
    project.git("worktree", "add", "-b", "linked", tmp_path / "linked")
    project.stage({"main.py": "BUG in main\n"})
    project.folder = tmp_path / "linked"
    project.stage({"linked.py": "BUG\n"})
    assert "blocker linked.py" in project.git("commit", "-m", "x", fails=True)
    project.git("commit", "--no-verify", "-m", "x")
    assert "blocker linked.py" in project.git("push", "origin", "HEAD", fails=True)
    assert project.reviewed() == ["linked.py"]


def test_a_pushed_bug_is_blocked_until_it_is_mended(project):
    project.commit({"app.py": "BUG\n"})
    project.commit({"other.py": "fine\n"})
    assert "F1 blocker app.py:1" in project.git("push", fails=True)
    project.turns()
    project.commit({"app.py": "mended\n"})
    project.git("push")
    assert project.reviewed() == ["app.py"]


def test_each_new_branch_is_reviewed_whichever_is_checked_out(project):
    for name, line in (("a", "fine\n"), ("b", "BUG\n")):
        project.git("switch", "-c", name, "main")
        project.commit({f"{name}.py": line})
    project.git("switch", "main")
    project.git("push", "origin", "a", "b", fails=True)
    assert project.reviewed() == ["a.py", "b.py"]


@pytest.mark.parametrize("update", ["rebase", "merge"])
def test_others_work_is_not_reviewed_after_catching_up(project, update):
    project.git("switch", "-c", "work")
    project.commit({"mine.py": "fine\n"})
    project.git("switch", "main")
    project.commit({"theirs.py": "BUG\n", "more.py": "BUG\n"})
    project.git("push", "--no-verify", "origin", "main", "work")
    project.git("switch", "work")
    project.git(update, "main")
    project.commit({"new.py": "fine\n"})
    project.git("push", "--force", "origin", "work")
    assert project.reviewed() == ["mine.py", "new.py"]


def test_a_force_push_over_a_commit_that_was_never_fetched(project, tmp_path):
    project.git("clone", project.remote, tmp_path / "other")
    project.git("-C", tmp_path / "other", "commit", "--allow-empty", "-m", "Theirs")
    project.git("-C", tmp_path / "other", "push")
    project.commit({"new.py": "BUG\n"})
    project.git("push", "--force", fails=True)
    assert project.reviewed() == ["new.py"]


def test_a_history_with_a_new_root_is_reviewed_whole(project):
    project.git("switch", "--orphan", "pages")
    project.commit({"first.py": "BUG\n"})
    project.commit({"second.py": "fine\n"})
    project.git("push", "origin", "pages", fails=True)
    assert project.reviewed() == ["first.py", "second.py"]


def as_under_pre_commit(project):
    told = "PRE_COMMIT=1 PRE_COMMIT_REMOTE_NAME=$1 PRE_COMMIT_REMOTE_URL=$2 PRE_COMMIT_LOCAL_BRANCH=refs/heads/a"
    write(project.folder, {".git/hooks/pre-push": f"#!/bin/sh\n{told} agent-assistant ci pre-push </dev/null\n"})


@sees_the_command
@pytest.mark.parametrize("words", ["origin a +b:c", "--all origin", "-o x origin refs/heads/*"])
def test_every_pushed_branch_is_reviewed_although_pre_commit_names_one(project, words):
    for name, line in (("a", "fine\n"), ("b", "BUG\n")):
        project.git("switch", "-c", name, "main")
        project.commit({f"{name}.py": line})
    project.git("-C", project.remote, "config", "receive.advertisePushOptions", "true")
    as_under_pre_commit(project)
    project.git("push", "origin", "a")
    assert project.reviewed() == ["a.py"]
    project.git("switch", "a")
    project.commit({"a.py": "still fine\n"})
    project.git("switch", "b")
    project.git("push", *words.split(), fails=True)
    assert project.reviewed() == ["a.py", "b.py"]


@sees_the_command
@pytest.mark.parametrize(
    ("command", "reviewed"),
    [
        ("-c push.default=matching push", "a b"),
        ("-c push.default=matching push -fo x origin", "a b"),
        ("-c push.default=matching push origin a", "a"),
        ("push origin :", "a b"),
        ("-c remote.origin.push=a -c remote.origin.push=+refs/heads/t*:refs/heads/u* push", "a b"),
        ("-c remote.origin.push=refs/heads/* -c remote.origin.push=^refs/heads/topic/b push", "a c"),
        ("-c remote.origin.mirror=yes push", "a b c"),
    ],
)
def test_branches_that_gits_config_adds_are_reviewed_under_pre_commit(project, command, reviewed):
    for name in ("a", "topic/b", "c"):
        project.git("switch", "-c", name, "main")
        project.commit({f"{name[-1]}.py": "fine\n"})
    for name in ("a", "topic/b"):  # never fetched, so only the remote knows that they match
        project.git("-C", project.remote, "branch", name, "main")
    project.git("-C", project.remote, "config", "receive.advertisePushOptions", "true")
    as_under_pre_commit(project)
    project.git(*command.split())
    assert project.reviewed() == [f"{name}.py" for name in reviewed.split()]


def test_stdin_that_is_not_gits_is_an_error(run):
    assert "is not a line that git gives" in run("ci", "pre-push", input="main\n", exit=2).stderr


def test_a_range_that_is_asked_of_pre_commit_is_reviewed_although_it_is_published(project, run, monkeypatch):
    project.commit({"new.py": "BUG\n"})
    project.git("push", "--no-verify")
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD~")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "HEAD")
    for hook in ("pre-commit", "pre-push"):
        assert "blocker new.py:1" in run("ci", hook, exit=1).stdout
