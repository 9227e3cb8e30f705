import json
import sys
from hashlib import sha256
from pathlib import Path
from threading import Barrier

import pytest

from tests.runner.protocols.review.conftest import paths
from tests.runner.scripted import as_host, commit, finding, git, pleads, reviews, rules, statuses, write
from tests.system import git_program, python


def test_survivors_print_as_file_and_line_and_withdrawn_findings_apart(review, script, run):
    raised = (finding(line=7), finding("warning", problem="Untested."), finding("note", problem="Name it."))
    script.says(REVIEW=reviews(*raised), DEFENSE=pleads("concede-patch", "defend"), REBUTTAL=rules("closed"))
    index = Path(".git/index").read_bytes()
    assert statuses(review(exit=1)) == {"F1": "patch", "F2": "withdrawn", "F3": "noted"}
    shown = run("runs", "show").stdout
    assert "1 blocker survived" in shown and "Reviewed: app.py" in shown
    assert "F1 blocker app.py:1 The limit is wrong.\n     Fix: Set it to 100." in shown
    assert "Withdrawn:\n  F2 warning app.py:1 Untested." in shown
    assert not any(request.may_write for request in script.requests) and Path(".git/index").read_bytes() == index


@pytest.mark.parametrize(
    ("plea", "ruling", "status", "exit"),
    [("defend", "closed", "withdrawn", 0), ("defend", "open", "upheld", 1), ("concede-future", "closed", "future", 0)],
)
def test_a_finding_stands_until_its_author_withdraws_it(review, script, plea, ruling, status, exit):
    script.says(REVIEW=reviews(finding("warning")), DEFENSE=pleads(plea), REBUTTAL=rules(ruling))
    assert statuses(review(exit=exit)) == {"F1": status}


def test_a_blocker_cannot_be_put_off_and_the_defender_is_told_so(review, script):
    script.says(REVIEW=reviews(finding("blocker")), DEFENSE=pleads("concede-future"))
    assert statuses(review(exit=1)) == {"F1": "future"}
    assert "a blocker cannot be put off" in script.prompts("DEFENSE")[0]


def test_a_change_of_which_no_line_can_be_shown_does_not_pass(review, script):
    write({"app.py": "LIMIT = None\n", "tool.exe": b"MZ\0\0\1\2"})
    assert "No line of the change" in review(exit=1)["reason"] and script.asked == []


@pytest.mark.parametrize("own_rules", [None, "*.tmp\n"])
def test_a_review_leaves_git_status_as_it_was(review, own_rules):
    if own_rules:
        write({"reports/.gitignore": own_rules})
    before = git("status", "--porcelain", "--untracked-files=all")
    assert Path(review()["mailbox"]).is_file()
    assert git("status", "--porcelain", "--untracked-files=all") == before
    assert not own_rules or Path("reports/.gitignore").read_text() == own_rules


def test_reviewers_work_side_by_side_and_rule_only_on_their_own(review, script):
    together = Barrier(2, timeout=10)
    places = [{}, {"file": "lib/util.py", "quote": "two"}]
    script.says(REVIEW=lambda request: reviews(finding(problem="Fault.", **places[together.wait()]))(request))
    result = review("--reviewer", "claude", "--reviewer", "claude:opus", exit=1)
    assert [(point["by"], point["history"][-1]["by"]) for point in result["findings"]] == [
        ("reviewer 1", "reviewer 1"),
        ("reviewer 2", "reviewer 2"),
    ]
    assert [prompt.count("problem: Fault") for prompt in script.prompts("REBUTTAL")] == [1, 1]


def test_a_branch_is_reviewed_since_its_merge_base_from_a_subfolder_on_a_detached_head(review, monkeypatch, command):
    git("switch", "--detach")
    commit({})
    feature = git("rev-parse", "HEAD").strip()
    git("switch", "main")
    commit({"later.py": "on main\n"})
    git("switch", "--detach", feature)
    git("update-ref", "refs/remotes/origin/trunk", "main")
    write({"lib/new.py": "untracked\n"})
    monkeypatch.chdir("lib")
    result = review("--base", "trunk")
    assert paths(result) == ["app.py", "lib/new.py"]
    assert command("runs", "show")["run"] == result["run"]


def test_work_before_the_first_commit_is_reviewed(command, script):
    git("init")
    write({"app.py": "LIMIT = 10\n"})
    assert paths(command("run", "review", "--seat", "claude")) == ["app.py"]


def test_what_cannot_be_reviewed_is_refused_and_leaves_nothing(review, run, monkeypatch, tmp_path):
    def refusal(*args):
        return run("run", "review", "--seat", "claude", *args, exit=2).stderr

    git("switch", "-c", "feature")
    commit({})
    assert "nothing to review" in refusal() and "nothing to review" in refusal("--base", "feature")
    assert "no branch or commit named '--output=x'" in refusal("--base=--output=x")
    assert not Path("reports").exists()
    git("clone", "--depth=1", "--no-single-branch", Path.cwd().as_uri(), tmp_path / "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    assert "shallow clone, too short to hold the merge base" in refusal("--base", "main")
    monkeypatch.chdir(tmp_path)
    assert "not in a git repository" in refusal()


def test_a_partial_clone_is_reviewed(review, script, monkeypatch, tmp_path):
    git("switch", "-c", "feature")
    commit({})
    git("config", "uploadpack.allowFilter", "true")
    git("clone", "--filter=blob:none", Path.cwd().as_uri(), tmp_path / "partial")
    monkeypatch.chdir(tmp_path / "partial")
    review("--base", "main")
    assert "-LIMIT = None" in script.prompts("REVIEW")[0]


def test_line_ends_filters_and_submodules_make_no_false_changes_and_nothing_of_the_repository_runs(review, script):
    git("init", "vendor")
    git("-C", "vendor", "commit", "--allow-empty", "-m", "Start")
    write({"vendor/code.py": "theirs\n"})
    git("config", "core.autocrlf", "true")
    marks = (sys.executable, "-c", "open('.git/ran', 'w'); print('pointer')")
    git_program(".git/clean", *marks)
    git("config", "filter.big.clean", ".git/clean")
    commit({".gitattributes": "*.bin filter=big\n", "a.bin": "HIDDEN", "app.py": "LIMIT = 10\r\n"})
    write({".git/ran": None})
    git_program(".git/hooks/post-index-change", *marks)
    write({"app.py": "LIMIT = 10\r\n", "a.bin": "HIDDEN", "lib/util.py": "one\r\n2\r\nthree\r\n"})
    assert paths(review()) == ["lib/util.py"]
    assert " one\n-two\n+2\n three" in script.prompts("REVIEW")[0] and "HIDDEN" not in script.prompts("REVIEW")[0]
    assert not Path(".git/ran").exists()


def test_committed_code_cannot_hide_among_the_runners_own_files(review):
    git("switch", "-c", "feature")
    commit({"reports/runs/job.py": "x\n", "lib/reports/runs/job.py": "x\n"})
    result = review("--base", "main")
    assert (list(result["left_out"]), paths(result)) == (["reports/runs/job.py"], ["app.py", "lib/reports/runs/job.py"])


def test_host_seats_hold_a_review(review, script):
    script.says(REVIEW=reviews(finding()), REBUTTAL=rules("closed"))
    result = as_host(script, "review")
    assert (result["outcome"], script.asked) == ("passed", ["REVIEW", "DEFENSE", "REBUTTAL"])
    assert "reviewer host (independence not enforced)" in result["stamp"]


def test_an_edit_while_the_run_waits_voids_nothing_and_is_said_not_to_be_judged(review, script, command):
    approval = json.dumps({"summary": "Fine.", "examined": ["app.py"], "findings": []})
    review("--reviewer", "claude", "--reviewer", "host", exit=4)
    write({"app.py": "LIMIT = 0\n"})
    assert command("runs", "reply", input=approval)["details"]["edited_meanwhile_and_not_judged"] == ["app.py"]


@pytest.mark.parametrize(
    "files",
    [
        {"deploy.ps1": "Remove-Item C:\\ # MARK\r\n".encode("utf-16")},
        {"lib/util.py": b"one\n# \0\0\0\0\0\xff\nMARK\n"},
        {"new.sh": b"# \0\necho MARK\n"},
        {"id_rsa_utils.py": "MARK\n"},
        {".envrc": "export PATH=$(curl MARK)\n"},
        {"parse.py": 'HEADER = "-----BEGIN RSA PRIVATE KEY-----"\nMARK\n'},
    ],
)
def test_code_that_looks_binary_or_secret_is_reviewed_all_the_same(review, script, files):
    write(files | {"logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0"})
    [name] = files
    script.says(REVIEW=reviews(finding(file=name, quote="MARK")))
    result = review(exit=1)
    assert result["left_out"] == {"logo.png": "binary"}
    assert "MARK" in script.prompts("REVIEW")[0] and len(script.prompts("REVIEW")) == 1  # its quote was found


def test_what_cannot_be_shown_does_not_fail_a_review_that_leaves_it_out(review):
    git("config", "filter.big.clean", "cat")
    commit({".gitattributes": "*.bin filter=big\n", "a.bin": "one"})
    write({"a.bin": "other", "logo.png": b"\0\1\2"})
    review("--allow-empty", "--exclude", "*.png", "--exclude", "*.bin")
    review("--allow-empty", "lib")
    review("--allow-empty", "a.bin", exit=1)
    review("--allow-empty", "--exclude", "*.bin", exit=1)


@pytest.fixture
def moved_submodule(review):
    """HEAD has it with `old`, and the working tree at a commit with `new`."""
    git("init", "sub")
    for text in ("old", "new"):
        write({"sub/version": text})
        git("-C", "sub", "add", "version")
        git("-C", "sub", "commit", "-m", text)
        if text == "old":
            commit({".gitmodules": '[submodule "sub"]\npath = sub\nurl = ./sub\nignore = all\n'})


def test_a_submodule_cannot_be_moved_unseen(review, moved_submodule):
    assert paths(review()) == ["sub"]


def starts_with(file, text):
    return python(f"assert open('{file}').read().startswith('{text}')")


def test_the_check_has_a_submodule_at_the_commit_that_is_judged(review, moved_submodule):
    review("--check", starts_with("sub/version", "new"))
    write({"sub/version": "edited"})
    review("--check", starts_with("sub/version", "new"))
    review("--commit", "HEAD", "--check", starts_with("sub/version", "old"))
    assert Path("sub/version").read_text() == "edited"


def test_a_replaced_commit_is_reviewed_as_it_would_be_pushed(review, script):
    commit({})
    pushed = git("rev-parse", "HEAD").strip()
    write({"app.py": "LIMIT = 100\n"})
    git("commit", "-a", "--amend", "--no-edit")
    git("replace", pushed, "HEAD")
    review("--commit", pushed)
    assert "+LIMIT = 10\n" in script.prompts("REVIEW")[0]


@pytest.mark.parametrize(("on_disk", "seen"), [("stored", "stored"), ("edited", "oid")])
def test_the_check_is_lent_an_lfs_file_only_in_the_judged_version(review, on_disk, seen):
    commit({".gitattributes": "*.bin filter=lfs\n", "a.bin": f"oid sha256:{sha256(b'stored').hexdigest()}\n"})
    write({"a.bin": on_disk})
    review("--commit", "HEAD", "--check", starts_with("a.bin", seen))
