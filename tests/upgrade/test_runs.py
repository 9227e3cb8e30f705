"""Runs that the first release began: they open, are answered, finish and can be undone."""

import json
import sys
from pathlib import Path

import pytest

from tests.files import commit, git, snapshot, write
from tests.runner.scripted import finding
from tests.runner.workspace.test_prune import stored
from tests.system import command_line, python

SEAT = f"cmd:{command_line(sys.executable, '-S', Path(__file__).with_name('seat.py'))}"
CHECK = python("sys.exit(open('app.py').read() != 'LIMIT = 10' + chr(10))")
APPROVAL = {"summary": "Fine.", "examined": ["app.py", "new.py"], "findings": []}


def work():
    files = {path: entry for path, entry in snapshot(Path()).items() if path.split("/")[0] not in (".git", "reports")}
    return files, git(Path(), "diff", "--cached")


@pytest.fixture
def before():
    """Work that is committed, staged, changed since, and untracked."""
    commit(Path(), {"app.py": "LIMIT = None\n", "notes.md": "One\n", ".gitignore": "ask-first\n"})
    git(write(Path(), {"notes.md": "Two\n"}), "add", "notes.md")
    write(Path(), {"app.py": "LIMIT = None  # mine\n", "draft.txt": "Untracked\n"})
    return work()


@pytest.fixture
def start(released, before):
    def start(*seats, exit):
        args = ("run", "team", "add a limit", "--team", "backend", "--check", CHECK, "--seat", SEAT, *seats)
        return json.loads(released(*args, "--json", exit=exit))

    return start


@pytest.fixture
def runs(run):
    return lambda *args, **options: json.loads(run("runs", *args, "--json", **options).stdout)


def log_of(result):
    return Path("reports/runs", result["run"], "events.jsonl").read_bytes()


def undo(runs, before, *run):
    assert runs("undo", "--all", *run)["restored"]
    assert work() == before


def test_a_run_that_waits_for_the_host_is_answered_and_finished(start, runs, before):
    waiting = start("--reviewer", "host", exit=4)
    log = log_of(waiting)
    assert runs("show")["waiting"]["expects"] == "REVIEW" and log_of(waiting) == log

    again = runs("reply", input=json.dumps(APPROVAL | {"findings": [finding("note")]}))
    assert again["outcome"] == "clean-pass" and len(again["findings"]) == 1
    assert log_of(waiting).startswith(log) and log_of(waiting).count(b"Add the limit") == log.count(b"Add the limit")
    undo(runs, before)


def test_a_run_that_waits_for_the_host_to_build_takes_in_the_work(start, runs, before):
    start("--executor", "host", exit=4)
    write(Path(), {"app.py": "LIMIT = 10\n", "new.py": "import app\n"})
    assert runs("reply", input=json.dumps({"status": "done", "summary": "Added it."}))["outcome"] == "clean-pass"
    undo(runs, before)


def test_a_run_that_waits_for_the_user_is_answered_and_finished(start, runs, before):
    Path("ask-first").touch()
    start(exit=4)
    assert "Which limit?" in runs("show")["waiting"]["prompt"]
    assert runs("reply", input="Ten")["outcome"] == "clean-pass"
    undo(runs, before)


def test_a_finished_run_is_shown_reported_and_undone(start, runs, run, before):
    finished = start(exit=0)
    log = log_of(finished)
    assert [one["outcome"] for one in runs("list")] == [finished["outcome"]] == ["clean-pass"]
    assert "did not start" not in run("runs", "show").stderr
    assert "LIMIT = 10" in Path(runs("report")["report"]).read_text("utf-8")
    assert log_of(finished) == log
    undo(runs, before)


def test_a_waiting_run_outlasts_the_pruning_of_another_and_then_keeps_only_what_undo_needs(start, runs, run, before):
    waiting = start("--reviewer", "host", exit=4)["run"]
    another = json.loads(run("run", "team", "x", "--seat", "host", "--json", exit=4).stdout)["run"]
    run("runs", "prune", "--all", another)
    assert "Untracked\n" in stored()
    runs("reply", waiting, input=json.dumps(APPROVAL))
    assert stored() == {"LIMIT = None  # mine\n"}
    undo(runs, before, waiting)
