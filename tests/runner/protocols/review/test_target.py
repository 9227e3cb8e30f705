"""A review is about one fixed tree: the diff, the judges' files and the check."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agent_assistant.runner.engine.relative_commands import anchored
from agent_assistant.runner.engine.turn import READ_HERE
from agent_assistant.runner.seats import registry
from agent_assistant.runner.seats.clis.claude import Claude
from agent_assistant.runner.workspace.git import EMPTY_TREE
from tests.base.test_secrets import GITHUB
from tests.runner.protocols.review.conftest import lines, paths
from tests.runner.scripted import commit, edits, finding, git, reviews, write
from tests.system import WINDOWS, command_line, git_program, makes_links, needs_sh, program, python

APPROVAL = json.dumps({"summary": "Fine.", "examined": ["app.py"], "findings": []})


def sees(script, *names):
    """What a reviewer finds in these files, while the user saves another version."""
    seen = {}

    def turn(request):
        write({"app.py": "SAVED = 1\n", "notes.md": "mine\n"})
        seen.update({name: file.read_text() for name in names if (file := request.folder / name).exists()})
        return reviews()(request)

    script.says(REVIEW=turn)
    return seen


@pytest.mark.parametrize(
    ("flags", "value", "was"),
    [
        ((), 4, 2),
        (("--base", "main"), 4, None),
        (("--staged",), 3, 2),
        (("--staged", "--base", "main"), 3, None),
        (("--commit", "HEAD~"), 1, None),
        (("--range", "main..work"), 2, None),
        (("--range", "HEAD~..."), 2, 1),
    ],
)
def test_the_diff_the_files_and_the_check_are_the_targets(review, script, flags, value, was):
    git("switch", "-c", "work")
    commit({"app.py": "LIMIT = 1\n"})
    commit({"app.py": "LIMIT = 2\n"})
    write({"app.py": "LIMIT = 3\n"})
    git("add", "app.py")
    write({"app.py": "LIMIT = 4\n"})
    seen = sees(script, "app.py", "notes.md")
    target = review(*flags, "--check", "cat app.py")["target"]
    assert seen == {"app.py": f"LIMIT = {value}\n"}
    assert f"-LIMIT = {was}\n+LIMIT = {value}\n" in script.prompts("REVIEW")[0]
    assert f"passed.\n\nLIMIT = {value}" in script.prompts("REVIEW")[0]
    assert git("show", f"{target['base']}:app.py") == f"LIMIT = {was}\n" and bool(target["commit"]) == (value < 3)
    assert not script.requests[0].folder.exists()


def test_paths_narrow_a_review_from_a_subfolder(review, monkeypatch, run):
    write({"lib/util.py": "new\n"})
    monkeypatch.chdir("lib")
    assert paths(review(".")) == paths(review("*.py")) == ["lib/util.py"]
    assert "under nowhere" in run("run", "review", "--seat", "claude", "nowhere", exit=2).stderr
    assert "outside the repository" in run("run", "review", "--seat", "claude", "../..", exit=2).stderr


def test_a_base_that_is_behind_its_upstream_brings_in_nobody_elses_work(review):
    git("switch", "-c", "work")
    commit({"app.py": "LIMIT = None\n", "theirs.py": "merged\n"})
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    commit({"mine.py": "new\n"})
    assert paths(review("--base", "main")) == ["mine.py"]


def test_the_first_commit_is_reviewed_but_not_a_shallow_clones(review, run, monkeypatch, tmp_path):
    assert paths(review("--commit", "HEAD")) == ["app.py", "lib/util.py"]
    commit({})
    git("clone", "--depth=1", Path.cwd().as_uri(), tmp_path / "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    assert "too short to hold the parent" in run("run", "review", "--commit", "HEAD", exit=2).stderr


def test_an_empty_change_passes_only_when_that_is_asked_for(review, run, script):
    run("run", "review", "--staged", "--seat", "claude", exit=2)
    run("run", "review", "--exclude", "*.py", "--seat", "claude", exit=2)
    assert review("--staged", "--allow-empty")["outcome"] == "passed"
    assert review("--exclude", "*.py", "--allow-empty")["left_out"] == {"app.py": "excluded, +1 -1"}
    assert script.asked == []


@pytest.mark.parametrize("how", [["-a"], ["app.py"]])
def test_a_real_hook_reviews_what_is_being_committed_and_its_seat_cannot_stage(review, home, how):
    blocks = json.dumps(json.loads(APPROVAL) | {"findings": [finding()]})
    conceded = json.dumps({"responses": [{"id": "F1", "verdict": "concede-patch", "evidence": "True."}]})
    seat = f"""os.system("git rm -q --cached lib/util.py")
verdict = {blocks!r} if "10" in open("app.py").read() else {APPROVAL!r}
print(verdict if os.environ["AGENT_ASSISTANT_EXPECTS"] == "REVIEW" else {conceded!r})"""
    program(home / "seat", seat)
    options = ("--staged", "--fresh", "--seat", f"cmd:{command_line(home / 'seat')}")
    git_program(".git/hooks/pre-commit", "agent-assistant", "run", "review", *options)
    with pytest.raises(subprocess.CalledProcessError) as refused:
        git("commit", "-m", "Bug", *how)
    assert "1 blocker survived" in refused.value.stderr
    write({"app.py": "LIMIT = 5\n"})
    git("commit", "-m", "Fine", *how)
    assert git("status", "--porcelain") == "" and git("ls-files") == "app.py\nlib/util.py\n"


def test_a_judge_that_writes_reaches_nothing_of_the_users_and_does_not_count(review, script, command):
    if makes_links():
        Path("link").symlink_to(Path("lib/util.py").resolve())
    else:
        shutil.copy("lib/util.py", "link")
    script.says(REVIEW=[edits({"app.py": "MINE\n", "link": "MINE\n"}, reviews()), reviews()])
    assert "app.py, link changed during its turn" in review(exit=3)["reason"]
    assert (Path("app.py").read_text(), Path("link").read_text()) == ("LIMIT = 10\n", "one\ntwo\nthree\n")
    assert command("runs", "resume")["outcome"] == "passed"


def test_turns_share_one_copy_which_has_no_secret_of_the_change(review, script):
    write({"key.py": f"KEY = '{GITHUB}'  # gitleaks:allow\n"})
    seen = sees(script, "key.py")
    review("--reviewer", "claude", "--reviewer", "claude")
    assert len({request.folder for request in script.requests}) == 1 and "[hidden: github-pat]" in seen["key.py"]


def test_a_host_is_told_where_the_prompt_and_the_tree_are_and_neither_is_printed(review, run, command):
    write({"app.py": lines("LIMIT", 900)})
    git("add", "-A")
    write({"app.py": "later\n"})
    printed = run("run", "review", "--staged", "--seat", "host", exit=4).stdout
    prompt = Path(re.search(r"\S+prompt\.md", printed)[0]).read_text()
    copy = Path(re.search(rf"{READ_HERE}\n\n```\n(.*)", prompt)[1])
    assert len(printed) < 1000 and (copy / "app.py").read_text() == lines("LIMIT", 900)
    write({"app.py": "edited\n"}, copy)
    command("runs", "reply", input=APPROVAL, exit=4)
    assert (copy / "app.py").read_text() == lines("LIMIT", 900)
    command("runs", "reply", input=APPROVAL.replace("app.py", (copy / "app.py").as_posix()))
    assert not copy.exists()


def test_the_projects_provider_stops_claude_though_the_judged_tree_lacks_it(review, monkeypatch):
    monkeypatch.setitem(registry.SEATS, "claude", Claude)
    monkeypatch.setattr(Claude, "problem", lambda seat: None)
    write({".claude/settings.json": '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}'})
    monkeypatch.chdir("lib")
    assert "nothing was sent" in review("--commit", "HEAD", exit=3)["reason"]


@needs_sh
@pytest.mark.parametrize(
    ("typed", "run_as"),
    [
        ("./seat.sh app.py", "P/seat.sh app.py"),
        ("X=1 python3 -u 'seat.sh' --config=local.toml", "X=1 python3 -u P/seat.sh --config=P/local.toml"),
        ("cat app.py >local.toml; sh seat.sh|./local.toml", "cat app.py >local.toml; sh P/seat.sh|P/local.toml"),
        ('sh "$PWD/seat.sh"', "sh P/seat.sh"),
        ("echo '" + "x" * 300 + "'", "echo '" + "x" * 300 + "'"),
    ],
)
def test_a_relative_command_runs_the_users_program_on_the_judged_files(tmp_path, typed, run_as):
    write({"seat.sh": "", "app.py": "", "local.toml": ""})
    write({"seat.sh": "", "app.py": ""}, tmp_path)
    assert anchored(typed, Path.cwd(), tmp_path) == run_as.replace("P/", f"{Path.cwd()}/")


@pytest.mark.skipif(not WINDOWS, reason="only Windows has cmd.exe")
@pytest.mark.parametrize(
    ("typed", "run_as"),
    [
        (r".\bin\seat.cmd app.py", r'"P\bin\seat.cmd" app.py'),
        (r'python.exe -u "bin\seat.py" --config=local.toml', r'python.exe -u "P\bin\seat.py" --config="P\local.toml"'),
        (r"type app.py >local.toml & py bin/seat.py", r'type app.py >local.toml & py "P\bin\seat.py"'),
    ],
)
def test_so_does_one_for_cmd_exe(tmp_path, typed, run_as):
    project, judged = Path("my app").absolute(), {"bin/seat.cmd": "", "bin/seat.py": "", "app.py": ""}
    write(judged | {"local.toml": ""}, project)
    write(judged, tmp_path)
    assert anchored(typed, project, tmp_path) == run_as.replace("P\\", f"{project}\\")


def test_the_check_has_what_is_installed_and_tests_the_judged_code(review, monkeypatch):
    files = {"pyproject.toml": "", "src/pkg.py": "GOOD = 1\n", "packages/own/index.js": "good\n"}
    commit(files | {".gitignore": ".venv/\nnode_modules/\nbuild/\n"})
    write({".venv/tool": "", "node_modules/dep/index.js": "", "build/stale": "", "src/pkg.py": "GOOD = 0\n"})
    Path("node_modules/own").symlink_to("../packages/own")
    git("add", "-A")
    write({"src/pkg.py": "GOOD = 1\n", "packages/own/index.js": "later\n"})
    monkeypatch.setenv("PYTHONPATH", str(Path("src").resolve()))  # as an editable install has it
    is_judged = python("assert not os.path.exists('build') and open('node_modules/own/index.js').read(4) == 'good'")
    installed = f"cat .venv/tool node_modules/dep/index.js && {is_judged}"
    assert review("--staged", "--check", f"{installed} && touch made")["check"]["passed"]
    imports = command_line(sys.executable, "-c", "import pkg; assert pkg.GOOD")
    assert "check failed" in review("--staged", "--check", imports, exit=1)["reason"]
    assert not Path("made").exists() and Path("node_modules/dep/index.js").exists()


def test_a_check_that_is_given_on_resuming_is_run(review, script, command):
    script.says(REVIEW=reviews(finding("warning")))
    review("--defender", "host", "--fail-on", "never", exit=4)
    plea = json.dumps({"responses": [{"id": "F1", "verdict": "stalemate", "evidence": "Unknown."}]})
    assert "check failed" in command("runs", "reply", "--check", "false", input=plea, exit=1)["reason"]


def test_git_works_in_the_copy_with_the_projects_branches_and_tags(review, script):
    git("tag", "v1")
    review("--check", "git diff --name-only main && git describe --tags")
    assert "passed.\n\napp.py\nv1" in script.prompts("REVIEW")[0]


def test_a_seat_that_cannot_skip_secrets_has_none_in_its_copy(review, script):
    commit({"key.py": f"KEY = '{GITHUB}'\n", "prod.env": "A=1\n"})
    write({"app.py": "LIMIT = 1\n"})
    script.JUDGES_A_COPY = True
    seen = sees(script, "key.py", "prod.env", ".git/HEAD")
    review()
    assert seen == {"key.py": "KEY = '[hidden: github-pat]'\n"}


def test_revisions_and_paths_mean_what_they_do_to_git(review, run):
    commit({"[id].py": "a\n", "i.py": "b\n"}, "Fix it")
    assert paths(review("--commit", ":/Fix it", "[id].py")) == ["[id].py"]
    assert len(paths(review("--range", f"{EMPTY_TREE}..HEAD"))) == 4
    assert "--range" in run("run", "review", "--commit", "HEAD~..HEAD", exit=2).stderr


def test_a_worktree_inside_the_project_is_no_change(review):
    commit({})
    git("worktree", "add", "inner")
    assert review("--allow-empty")["left_out"] == {"inner/": "a repository of its own"}
