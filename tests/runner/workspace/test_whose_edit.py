"""Undo takes back what is known to be the run's, needs nothing that git may prune, and does all or nothing."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from agent_assistant.base.errors import Failure
from agent_assistant.runner.workspace import restore
from agent_assistant.runner.workspace.snapshot import open_snapshots
from agent_assistant.runner.workspace.versions import Version
from tests.runner.engine.test_resume import Killed
from tests.runner.scripted import DONE, commit, critiques, edits, finding, git, latest_run, responds, reviews, write
from tests.runner.workspace.test_undo import contents
from tests.system import needs_modes

LINES = "".join(f"line {number}\n" for number in range(9))


def meanwhile(files, turn):
    """The user edits these files during the turn."""
    return lambda request: write(files) or turn(request)


def text(name):
    return Path(name).read_text()


@pytest.fixture
def shared_turn(team, script):
    write({"thesis.md": "draft\n"})
    script.says(SUBMISSION=meanwhile({"thesis.md": "chapter\n", "notes.md": "mine\n"}, edits({"app.py": "new\n"})))
    team("--check", "touch coverage.xml")


def test_what_the_executor_did_not_claim_is_left_until_the_user_asks(shared_turn, command):
    undone = command("runs", "undo", "--yes")
    assert (undone["restored"], undone["unsure"]) == (["app.py"], ["coverage.xml", "notes.md", "thesis.md"])
    assert (text("app.py"), text("thesis.md"), text("notes.md")) == ("LIMIT = None\n", "chapter\n", "mine\n")
    undone = command("runs", "undo", "--all")
    assert (sorted(contents()), text("thesis.md")) == (["app.py", "thesis.md"], "draft\n")
    assert text(Path(undone["backup"], "thesis.md")) == "chapter\n"


@pytest.mark.parametrize(("answer", "thesis"), [("y\n", "draft\n"), ("\n", "chapter\n")])
def test_on_a_terminal_the_user_is_asked(shared_turn, run, monkeypatch, answer, thesis):
    monkeypatch.setattr("agent_assistant.cli.runs_undo.on_terminal", lambda: True)
    assert "  thesis.md\nPut them back too?" in run("runs", "undo", input=answer).stderr
    assert (text("app.py"), text("thesis.md")) == ("LIMIT = None\n", thesis)


def test_a_dry_run_says_the_same_and_changes_nothing(shared_turn, run, command):
    before = contents(), text(latest_run() / "events.jsonl")
    assert run("runs", "undo", "--dry-run").stdout.startswith("Would put back 1 file:\n  app.py\nLeft, because")
    planned = command("runs", "undo", "--dry-run", "--all")
    assert (contents(), text(latest_run() / "events.jsonl")) == before
    assert command("runs", "undo", "--all")["restored"] == planned["restored"]


def test_work_done_while_an_abandoned_run_waits_is_left(team, command):
    git("init")
    team("--executor", "host", exit=4)
    commit({"feature.py": "mine\n"})
    write({"wip.py": "mine\n"})
    undone = command("runs", "undo")
    assert (undone["restored"], undone["unsure"]) == ([], ["feature.py", "wip.py"])
    assert undone["committed"] == ["feature.py"]


def test_work_that_the_executor_threw_away_comes_back_and_is_not_called_committed(team, script, command, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    git("init")
    commit({".gitignore": "*.log\n"})
    write({".gitignore": "*.log\ndata/\n", "data/rows.csv": "rows"})
    before = contents()
    script.says(SUBMISSION=edits({".gitignore": "*.log\n"}))
    team()
    assert command("runs", "undo", "--all")["committed"] == []
    assert contents() == before


def test_the_runners_own_writes_are_taken_back(script, command):
    write(dict.fromkeys(["proposal.md", "design.md", "tasks.md"], "Use Redis.\n"), Path("openspec/changes/redis"))
    before = contents()
    script.says(CRITIQUE=lambda request: critiques()(request) | {"summary": "I read proposal.md."})
    script.says(SYNTHESIS={"summary": "Sound.", "recommendation": "Go."})
    report = command("run", "battle-test", "redis", "--seat", "claude")["details"]["report"]
    assert report in command("runs", "undo")["restored"]
    assert contents() == before


def test_a_hosts_reply_claims_its_files_even_on_a_second_try(team, command):
    team("--executor", "host", exit=4)
    write({"app.py": "new\n", "mine.py": "mine\n"})
    command("runs", "reply", input="Done!", exit=4)
    command("runs", "resume", exit=4)
    command("runs", "reply", input=json.dumps(DONE | {"files": ["./app.py"]}))
    undone = command("runs", "undo")
    assert (undone["restored"], undone["unsure"]) == (["app.py"], ["mine.py"])


def test_an_edit_after_a_kill_is_not_claimed_by_the_turn_that_is_taken_again(team, script, command):
    script.says(SUBMISSION=[Killed(), edits({"app.py": "mine\ntheirs\n"})])
    with pytest.raises(Killed):
        team()
    write({"app.py": "mine\n"})
    command("runs", "resume")
    assert command("runs", "undo")["unsure"] == ["app.py"]


def test_a_file_that_another_run_edited_at_the_same_time_is_left(team, script, command):
    def with_another_run(request):
        team()
        return edits({"app.py": "both\n", "a.py": ""})(request)

    script.says(SUBMISSION=[with_another_run, edits({"app.py": "other\n", "b.py": ""})])
    undone = command("runs", "undo", team()["run"])
    assert (undone["restored"], undone["unsure"]) == (["a.py"], ["app.py", "b.py"])


def test_the_users_edit_before_the_executors_turn_stays(team, script, command):
    team("--lead", "host", exit=4)
    write({"app.py": "mine\n"})
    tasks = json.dumps(script.replies["TASK_ASSIGNMENT"][0])
    command("runs", "reply", input=tasks, exit=4)
    command("runs", "reply", input=tasks)
    assert (command("runs", "undo")["restored"], text("app.py")) == (["app.py"], "mine\n")


@pytest.mark.parametrize(("line", "is_undone"), [("line 4", True), ("first", False)])
def test_the_users_edit_between_two_turns_stays(team, script, command, line, is_undone):
    def second(request):
        return edits({"app.py": text("app.py") + "second\n"}, responds("fix"))(request)

    write({"app.py": LINES})
    script.says(SUBMISSION=edits({"app.py": f"first\n{LINES}"}), RESUBMISSION=second)
    script.says(REVIEW=[KeyboardInterrupt(), reviews(finding(quote="line 0", line=2)), reviews()])
    team(exit=3)
    write({"app.py": text("app.py").replace(line, "mine")})
    command("runs", "resume")
    before = text("app.py")
    undone = command("runs", "undo", "--all")
    if is_undone:
        assert text("app.py") == LINES.replace(line, "mine")
    else:
        assert (undone["kept"], text("app.py")) == (["app.py"], before)


def forget_history():
    git("commit", "--all", "--amend", "-m", "Rewritten")
    git("stash", "clear")
    git("reflog", "expire", "--expire=now", "--all")
    git("gc", "--prune=now")


@pytest.mark.parametrize("links", [True, False], ids=["hard links", "no hard links"])
@pytest.mark.parametrize("ending", ["final", "killed"])
def test_undo_needs_nothing_that_git_prunes(team, script, command, monkeypatch, ending, links):
    def refuse(*_):
        raise OSError("Invalid cross-device link")

    def build(request):
        reply = edits(dict.fromkeys(["packed", "loose", "staged", "stashed"], "theirs"))(request)
        forget_history()
        return reply if ending == "final" else Killed()

    git("init")
    commit({"packed": "packed", "staged": "", "stashed": ""})
    git("gc")
    write({"stashed": "stashed"})
    git("stash")
    write({"loose": "loose"})
    git("add", "loose")
    git("commit", "--amend", "-m", "Start")
    write({"staged": "staged", "stashed": "stashed"})
    git("add", "staged")
    before = contents()
    if not links:
        monkeypatch.setattr(os, "link", refuse)
    script.says(SUBMISSION=build)
    with suppress(Killed):
        team()
    head = git("rev-parse", "HEAD")
    assert command("runs", "undo", "--all")["committed"] == ["loose", "packed", "staged", "stashed"]
    assert (contents(), git("rev-parse", "HEAD")) == (before, head)


@pytest.mark.parametrize("failure", [PermissionError(13, "Permission denied"), KeyboardInterrupt()])
def test_an_undo_that_fails_at_any_step_changes_nothing(team, script, run, command, monkeypatch, failure):
    write({"gone/deep/a.py": "a\n", "b.py": "b\n"})
    start = contents()
    script.says(SUBMISSION=edits({"app.py": "new\n", "gone/deep/a.py": None, "b.py": "c\n", "new/c.py": "c\n"}))
    team()
    shutil.rmtree("gone")
    before, move = (contents(), sorted(latest_run().iterdir()), text(latest_run() / "events.jsonl")), shutil.move
    for step in range(6):
        calls = iter(range(100))

        def failing(source, target, calls=calls, step=step):
            if next(calls) == step:
                raise failure
            move(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(restore.shutil, "move", failing)
            run("runs", "undo", exit=1)
        assert (contents(), sorted(latest_run().iterdir()), text(latest_run() / "events.jsonl")) == before
        assert not Path("gone").exists()
    command("runs", "undo")
    assert contents() == start


@pytest.mark.parametrize("name", ["../outside", ".git/hooks/pre-commit"])
def test_a_forged_snapshot_cannot_write_outside_the_work_tree(team, name):
    git("init")
    team()
    with open_snapshots(Path.cwd(), latest_run().absolute()) as snapshots, pytest.raises(Failure):
        version = Version("100755", snapshots.git("hash-object", "-w", "--stdin").decode().strip())
        with restore.restoring(snapshots, {name: version}, latest_run().absolute()):
            pass
    assert not Path(name).exists()


def test_a_damaged_snapshot_undoes_nothing(team, script, run):
    lost = git("hash-object", "app.py").strip()
    script.says(SUBMISSION=edits({"app.py": "new\n", "a.py": ""}))
    team("--reviewer", "host", exit=4)
    [stored] = Path("reports/runs/.snapshots").glob(f"2*/objects/{lost[:2]}/{lost[2:]}")
    stored.chmod(0o600)  # Windows deletes no read-only file
    stored.unlink()
    assert "no longer holds app.py" in run("runs", "undo", exit=1).stderr
    assert sorted(contents()) == ["a.py", "app.py"]


@pytest.mark.parametrize("mine", ["old/mine.log", "folder"])
def test_the_users_files_in_undos_way_stay(team, script, command, mine):
    write({"old": "a file\n", "folder/a.py": "a\n", ".gitignore": "*.log\n"})
    script.says(SUBMISSION=edits({"old": None, "folder/a.py": None}))
    team()
    Path("folder").rmdir()
    write({mine: "mine\n"})
    assert command("runs", "undo", "--all")["kept"] == ["folder/a.py" if mine == "folder" else "old"]
    assert text(mine) == "mine\n"


@needs_modes
def test_undo_writes_through_no_link_and_keeps_permissions(team, script, command, tmp_path):
    def build(request):
        Path("tool").chmod(0o640)
        return edits({"lib/a.py": None, ".env": None, "shared": "new", "tool": "new"})(request)

    write({"lib/a.py": "a\n", ".env": "A=1", "shared": "old", "tool": "old"})
    Path("shared").chmod(0o664)
    Path("tool").chmod(0o750)
    script.says(SUBMISSION=build)
    team()
    Path("lib").rmdir()
    Path("lib").symlink_to(tmp_path)
    assert command("runs", "undo")["kept"] == ["lib/a.py"]
    assert not list(tmp_path.iterdir())
    assert [Path(name).stat().st_mode & 0o777 for name in (".env", "shared", "tool")] == [0o600, 0o664, 0o750]
