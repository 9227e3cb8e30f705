"""What protocols other than `team` rely on, and the parts that read a seat's or a check's words."""

import json
import signal
import threading
import time
from pathlib import Path

import pytest

from agent_assistant.runner import lifecycle
from agent_assistant.runner.engine import replies
from agent_assistant.runner.engine.check import ran_no_tests
from agent_assistant.runner.engine.replies import Review
from agent_assistant.runner.engine.run import Verdict
from agent_assistant.runner.engine.turn import Turn
from agent_assistant.runner.engine.validation import Invalid, read_reply, schema_of
from agent_assistant.runner.log.events import Settings
from agent_assistant.runner.seats.contract import SeatFailed
from tests.system import command_line

APPROVAL = '{"summary": "Good.", "examined": [], "findings": []}'


@pytest.fixture
def hold(monkeypatch, script):
    def hold(play, *seats):
        monkeypatch.setattr(lifecycle, "protocol_named", lambda name: play)
        settings = Settings(seats={"reviewer": list(seats or ["claude"])}, rounds=1)
        return lifecycle.start(Path.cwd(), "test", "A test", {}, settings, 9, lambda history, event: None)

    return hold


def three_reviews(run):
    said = run.ask_all([Turn("reviewer", Review, f"seat {n}", {}, seat=n, name=f"reviewer {n}") for n in range(3)])
    return Verdict("approved", details={"by": [one.by for one in said]})


def test_parallel_turns_overlap_and_only_the_failed_one_is_repeated(hold, script, command):
    together = threading.Barrier(3, timeout=10)

    def review(request):
        together.wait()
        return SeatFailed("no login") if request.instructions.startswith("seat 1") else APPROVAL

    script.says(REVIEW=review)
    assert hold(three_reviews, "claude", "claude", "claude").stopped.outcome == "interrupted"
    script.says(REVIEW=APPROVAL)
    assert command("runs", "resume")["details"] == {"by": ["reviewer 0", "reviewer 1", "reviewer 2"]}
    assert len(script.requests) == 4


def test_parallel_host_turns_are_asked_one_at_a_time(hold, command):
    assert hold(three_reviews, "host", "claude", "host").stopped.waiting.role == "reviewer 0"
    assert command("runs", "reply", input=APPROVAL, exit=4)["waiting"]["role"] == "reviewer 2"
    assert command("runs", "reply", input=APPROVAL)["outcome"] == "approved"


def test_a_pause_lasts_until_the_resume_and_an_action_is_done_once(hold, command):
    done = []

    def play(run):
        first = run.once("count", int, lambda: done.append(1) or len(done))
        run.pause(Verdict("more-research-needed"))
        return Verdict("approved", details={"first": first})

    assert hold(play).stopped.outcome == "more-research-needed"
    assert (command("runs", "resume")["details"], done) == ({"first": 1}, [1])


@pytest.mark.parametrize("kind", [kind for kind in vars(replies).values() if getattr(kind, "TYPE", None)])
def test_every_schema_is_strict(kind):
    def look(schema):
        if "properties" in schema:
            assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
        return schema

    assert json.loads(json.dumps(schema_of(kind)), object_hook=look)["type"] == "object"


@pytest.mark.parametrize("text", [f'Set {{x}} to {{"a": 1}}.\n```json\n{APPROVAL}\n```', f"{APPROVAL} so {APPROVAL}"])
def test_json_is_found_among_prose(text):
    assert read_reply(text, Review).summary == "Good."


@pytest.mark.parametrize(
    "text",
    [
        APPROVAL[:-1],
        APPROVAL.replace(', "findings": []', ""),
        APPROVAL.replace("Good.", " "),
        APPROVAL.replace("Good.", "\\ud800"),
        APPROVAL + APPROVAL.replace("Good", "Bad"),
        f'{{"summary": "Bad.", "quoted": {APPROVAL}, "findings": [',
        f'The file says {APPROVAL}, but: {{"summary": "It is "bad".", "findings": []}}',
        '{"a":' * 5000,
    ],
    ids=range(8),
)
def test_a_cut_off_incomplete_or_ambiguous_reply_is_invalid(text):
    with pytest.raises(Invalid):
        read_reply(text, Review)


@pytest.mark.parametrize(
    ("output", "none"),
    [
        ("===== no tests ran in 0.01s =====", True),
        ("ss\n2 skipped in 0.01s\n", True),
        ("Ran 0 tests in 0.000s\n\nOK\n", True),
        ("Ran 2 tests in 0.000s\n\nOK (skipped=2)\n", True),
        ("No tests found, exiting with code 0", True),
        ("Tests:       3 skipped, 3 total", True),
        ("# tests 0\n# pass 0\n", True),
        ("?   \tex/a\t[no test files]\n", True),
        ("ok  \tex/a\t0.002s [no tests to run]\n", True),
        ("running 0 tests\ntest result: ok. 0 passed; 0 failed", True),
        ("10 passed, 2 skipped in 0.1s", False),
        ("Ran 3 tests in 0.000s\n\nOK (skipped=2)\n", False),
        ("?   \tex/a\t[no test files]\nok  \tex/b\t0.002s\n", False),
        ("test result: ok. 4 passed; 0 failed\nDoc-tests\nrunning 0 tests", False),
        ("\u2139 tests 2\n\u2139 pass 0\n\u2139 skipped 2\n", True),
        ("0 tests failed", False),
        ("All checks passed!", False),
    ],
)
def test_a_check_that_tested_nothing_is_told_from_one_that_did(output, none):
    assert ran_no_tests(output) is none


def test_ctrl_c_ends_parallel_turns_at_once(hold, home):
    def press_once_all_work():
        while len(list(home.iterdir())) < 3:
            time.sleep(0.02)
        time.sleep(0.2)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=press_once_all_work, daemon=True).start()
    history = hold(three_reviews, *(f"cmd:{command_line('touch', home / n)} && sleep 60" for n in "abc"))
    assert "Ctrl-C" in history.stopped.reason
    assert [turn.problem for turn in history.turns] == ["was stopped."] * 3
