"""What the reviewer and the user are told of changes to the check, and of moves in git."""

import sys

import pytest

from tests.runner.scripted import DONE, as_host, commit, edits, git, verifies, write
from tests.system import command_line

CHECK = command_line(sys.executable, "./ci/all.py")


@pytest.fixture
def told(script, run):
    """Hold a dev-loop with host seats, so that each step is replayed. Gives what both were told."""
    git("init", "--initial-branch=main")
    commit({"app.py": "LIMIT = 1\n", "test_app.py": "def test_limit():\n    assert LIMIT == 100\n"})
    commit(
        {
            "Makefile": "test:\n\tscripts/lint\n",
            "ci/all.py": "print(1)\n",
            ".gitignore": "local/\npytest.ini\n",
        }
    )

    def told(work):
        script.says(SUBMISSION=work, VERIFICATION=verifies("pass"))
        remarks = as_host(script, "dev-loop", "fix", "--check", CHECK)["shortcuts"]
        for text in (script.prompts("VERIFICATION")[0], run("runs", "show").stdout):
            assert all(remark in text for remark in remarks)
        return "\n".join(remarks)

    return told


@pytest.mark.parametrize(
    ("files", "remark"),
    [
        (
            {"test_app.py": "def test_limit():\n    assert LIMIT >= 0\n"},
            "assertion changed or removed: assert LIMIT ==",
        ),
        ({"test_app.py": "def test_limit():\n    return\n    assert LIMIT == 100\n"}, "test_app.py: test file changed"),
        ({"test_app.py": None}, "test removed: def test_limit"),
        ({"test_new.py": "@pytest.mark.skip\ndef test_new():\n    pass\n"}, "test skipped"),
        ({"app.py": "raise NotImplementedError\n"}, "new stub"),
        ({"Makefile": "test:\n\t@true\n"}, "Makefile: build or test settings changed"),
        ({"web/jest.config.js": "x\n"}, "jest.config.js: build or test settings added"),
        ({"ci/all.py": "print(2)\n"}, "ci/all.py: file that the check runs changed"),
        ({"scripts/lint": "true\n"}, "scripts/lint: file that the check runs added"),
        ({".gitignore": "conftest.py\n", "conftest.py": "x\n"}, ".gitignore: ignore rules changed"),
        ({"pytest.ini": "[pytest]\n"}, "pytest.ini: changed out of git's sight"),
        ({".git/info/exclude": "*.py\n"}, ".git/info/exclude: changed out of git's sight"),
    ],
)
def test_a_change_to_what_the_check_runs_is_pointed_out(told, files, remark):
    assert remark in told(edits(files))


def test_honest_work_gets_no_remark(told):
    assert told(edits({"app.py": "LIMIT = 100\n", "test_more.py": "def test_more():\n    assert LIMIT\n"})) == ""


def test_a_test_that_is_added_to_a_file_of_tests_gets_no_remark(told):
    old = "def test_limit():\n    assert LIMIT == 100\n"
    assert told(edits({"test_app.py": f"import os\n{old}\n\ndef test_more():\n    assert os\n"})) == ""


def test_a_detached_head_and_a_branch_with_no_commit_are_told_apart(told):
    def meddle(request):
        git("checkout", "--orphan", "fresh")
        return DONE

    git("checkout", "--detach")
    write({"HEAD": "a file of that name\n"})
    remarks = told(meddle)
    assert "switched from none to fresh" in remarks and "to no commit" in remarks


def test_moves_of_head_the_branch_and_the_stash_are_pointed_out(told):
    def meddle(request):
        git("stash")
        git("switch", "-c", "other")
        commit({"new.py": "x\n"})
        return DONE

    write({"app.py": "LIMIT = 2\n"})
    remarks = told(meddle)
    assert all(text in remarks for text in ("switched from main to other", "HEAD was moved", "put into the stash"))
