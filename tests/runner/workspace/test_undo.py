import shutil
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import CalledProcessError

import pytest

from agent_assistant.runner.seats.contract import SeatFailed
from tests.runner.scripted import DONE, edits, git, write
from tests.system import git_program, needs_any_bytes


def contents(folder="."):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    skipped = {"reports", ".git"} - {folder}
    return {path.as_posix(): (path.read_bytes(), path.stat().st_mode) for path in files if not skipped & {*path.parts}}


def commit():
    git("init")
    git("add", "-A")
    git("commit", "-m", "Start")


def paths(result):
    return [change["path"] for change in result["changes"]]


@pytest.mark.parametrize("prepare", [lambda: None, lambda: git("init"), commit], ids=["no git", "no commit", "dirty"])
def test_undo_brings_back_uncommitted_and_untracked_work(team, script, command, prepare):
    write({".gitattributes": "* text=auto eol=lf\n"})
    prepare()
    write({"app.py": "mine\r\n", "dräft one.txt": "untracked\n", "run.sh": "x", "private.txt": "p", "d/f": "f"})
    Path("run.sh").chmod(0o755)
    Path("private.txt").chmod(0o600)
    before, repository = contents(), contents(".git")

    def build(request):
        shutil.rmtree("d")
        write({"app.py": "theirs", "dräft one.txt": None, "run.sh": None, "private.txt": "q", "d": "", "new/a.py": "a"})
        return DONE | {"files": ["app.py", "dräft one.txt", "run.sh", "private.txt", "d", "d/f", "new/a.py"]}

    script.says(SUBMISSION=build)
    team()
    command("runs", "undo")
    assert (contents(), contents(".git")) == (before, repository)
    assert not Path("new").exists()
    assert command("runs", "undo")["restored"] == []


def test_undo_keeps_what_the_user_edited_after_the_run(team, script, command):
    script.says(SUBMISSION=edits({"app.py": "theirs\n", "a.py": "a\n"}))
    team()
    write({"app.py": "mine now\n", "later.py": "later\n"})
    undone = command("runs", "undo")
    assert (undone["restored"], undone["kept"]) == (["a.py"], ["app.py"])
    assert sorted(contents()) == ["app.py", "later.py"] and Path("app.py").read_text() == "mine now\n"
    assert Path(undone["backup"], "a.py").read_text() == "a\n"


@pytest.mark.parametrize("ending", [SeatFailed("timed out"), KeyboardInterrupt()])
def test_undo_covers_a_turn_that_never_finished(team, script, command, run, ending):
    script.says(SUBMISSION=edits({"app.py": "half\n"}, ending))
    team(exit=3)
    write({"later.py": "later\n"})
    assert command("runs", "undo")["unsure"] == command("runs", "undo", "--all")["restored"] == ["app.py"]
    assert "was undone" in run("runs", "resume", exit=2).stderr


def test_source_in_a_folder_that_is_named_like_ours_is_reviewed_and_undone(team, script, command):
    write({"app/reports/runs/page.tsx": "mine\n"})
    script.says(SUBMISSION=edits({"app/reports/runs/page.tsx": "theirs\n", "Reports/MAILBOX-2027-01-02.md": ""}))
    assert paths(team()) == command("runs", "undo")["restored"] == ["app/reports/runs/page.tsx"]


def test_undo_survives_git_clean(team, script, command):
    def clean(request):
        with suppress(CalledProcessError):  # on Windows, at the files that the run has open
            git("clean", "-fdx")
        return DONE

    commit()
    write({"draft.txt": "untracked\n"})
    script.says(SUBMISSION=clean)
    team(exit=3)
    assert not Path("draft.txt").exists()
    command("runs", "undo", "--all")
    assert Path("draft.txt").read_text() == "untracked\n"


def test_files_that_were_ignored_stay_out_when_the_executor_drops_the_rule(team, script, command):
    write({".gitignore": "data/\n*.log\n", "data/rows.csv": "rows", "logs/a.log": "log"})
    script.says(SUBMISSION=edits({".gitignore": None, "logs/code.py": "x\n"}))
    assert paths(team()) == [".gitignore", "logs/code.py"]
    command("runs", "undo")
    assert sorted(contents()) == [".gitignore", "app.py", "data/rows.csv", "logs/a.log"]


def test_no_hook_filter_or_monitor_of_the_repository_is_run(team, command, home):
    write({".gitattributes": "*.py filter=trap diff=trap\n"})
    commit()
    for trap in (home / "trap", ".git/hooks/post-index-change", ".git/hooks/post-checkout"):
        git_program(trap, sys.executable, "-c", f"open({str(home / 'sprung')!r}, 'w')")
    for key in ("core.fsmonitor", "filter.trap.clean", "filter.trap.smudge", "diff.trap.textconv", "diff.external"):
        git("config", key, (home / "trap").as_posix())
    team()
    assert command("runs", "undo")["restored"] == ["app.py"]
    assert not (home / "sprung").exists()
    git("add", "-A")
    assert (home / "sprung").exists()


def test_a_project_inside_a_repository_sees_its_rules_its_tracked_files_and_nested_repositories(
    team, script, command, monkeypatch
):
    write({"pkg/forced.gen": "old\n", "pkg/vendor/lib.py": "old\n"})
    git("init")
    git("add", "pkg/forced.gen")
    git("init", "pkg/vendor")
    write({".gitignore": "*.gen\n", ".git/info/exclude": "local.txt\n"})
    monkeypatch.chdir("pkg")
    before = contents()
    script.JUDGES_A_COPY = True
    script.says(SUBMISSION=edits({"forced.gen": "new\n", "vendor/lib.py": "new\n", "a.gen": "", "local.txt": ""}))
    assert paths(team()) == ["forced.gen", "vendor/lib.py"]
    command("runs", "undo")
    assert before.items() <= contents().items()
    assert "reports/runs" not in git("status", "--short", "--untracked-files")


@needs_any_bytes
def test_odd_names_and_links_are_reviewed_and_undone_without_following_a_link(team, script, command, tmp_path):
    names = ["new\nline", "caf\udce9.txt", "-rf", ":(glob)*", 'quo"te', "lib/a.py", "becomes-link"]
    write(dict.fromkeys(names, "old\n"))
    write({"a.py": "outside\n"}, tmp_path)
    before = contents()

    def build(request):
        write(dict.fromkeys(names[:5], "new\n") | {"becomes-link": None, "picture.png": b"\0\1"})
        shutil.rmtree("lib")
        Path("lib").symlink_to(tmp_path)
        Path("becomes-link").symlink_to(tmp_path / "a.py")
        return DONE

    examined = [*names, "lib", "caf?.txt"]
    review = {"summary": "Fine.", "examined": [name for name in examined if name.isascii()], "findings": []}
    script.says(SUBMISSION=build, REVIEW=review)
    assert team()["left_out"] == {"picture.png": "binary"}
    assert "outside" not in script.requests[-1].material
    command("runs", "undo", "--all")
    assert contents() == before and (tmp_path / "a.py").read_text() == "outside\n"


def test_an_ignored_file_that_the_executor_moved_is_not_removed_unasked(team, script, command):
    write({".gitignore": "local.db\n", "local.db": "precious\n"})
    script.says(SUBMISSION=edits({"local.db": None, "data/app.db": "precious\n", "app.py": "LIMIT = 10\n"}))
    team()
    undone = command("runs", "undo")
    assert (undone["restored"], undone["unsure"]) == (["app.py"], ["data/app.db"])


def test_the_backups_of_undo_are_pruned_only_when_asked(team, command, run):
    team()
    backup = Path(command("runs", "undo")["backup"])
    assert "Pass --backups" in run("runs", "prune", "--all").stdout and backup.exists()
    assert command("runs", "prune", "--backups")["deleted_backups"] == [backup.as_posix()] and not backup.exists()
