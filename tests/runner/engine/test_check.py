from pathlib import Path

import pytest

from agent_assistant.runner.engine.check import run_check
from tests.system import WINDOWS, needs_sh, python


@needs_sh
@pytest.mark.parametrize(
    "command",
    [
        "false | cat",
        "true | false",
        "(cd . && false 2>&1 | cat) && true",
        "false | cat; echo done",
        "false | cat\necho done",
        "! (echo FAILED; false) | cat",
        "false | cat; exit 0",
        "bash -c 'false | cat'",
        'output="$(false | cat)" && echo "$output"',
        "echo 'FAILED (failures=1)'; echo done",
        "sh -c '(echo 1 failed, 2 passed in 0.1s; false) | cat'",
    ],
)
def test_a_check_fails_if_any_part_of_a_pipe_did(command):
    assert run_check(command, Path.cwd(), 10)[0]


@needs_sh
@pytest.mark.parametrize(
    "command",
    [
        "echo 1 passed | cat | cat",
        "false || true",
        "echo 'a|b'; false; true",
        "! echo a | (cat; false)",
        "echo 1 failed in 2s || true; echo 1 passed in 1s",
        "grep() { return 1; }; ! grep TODO a | grep -v fine",
        "grep() { read -r _; }; while echo a; do :; done | grep -q a",
    ],
)
def test_a_check_whose_pipes_hold_passes(command):
    assert run_check(command, Path.cwd(), 10)[0] is None


@pytest.mark.skipif(not WINDOWS, reason="only Windows has cmd.exe")
def test_cmd_exe_is_given_no_pipe():
    assert "take the pipe out" in run_check("touch ran | cat", Path.cwd(), 60)[0]
    assert not Path("ran").exists()
    assert run_check("false || " + python("print('a|b')"), Path.cwd(), 60) == (None, "a|b\n")
