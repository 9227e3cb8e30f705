"""Files in the project that the runner's own streams go to, as is usual in CI."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from agent_assistant.runner.workspace.own_output import Transcript
from tests.runner.scripted import commit, git, reviews, write
from tests.system import command_line, needs_sh, program

APPROVAL = json.dumps({"summary": "Good.", "examined": ["app.py"], "findings": []})


@contextmanager
def redirected(descriptor, name):
    original = os.dup(descriptor)
    with open(name, "wb") as file:
        os.dup2(file.fileno(), descriptor)
    try:
        yield
    finally:
        os.dup2(original, descriptor)
        os.close(original)


@pytest.fixture(autouse=True)
def project(script):
    def review(request):
        os.write(2, b"PROGRESS\n")
        return reviews()(request) | {"summary": "I read app.py."}

    git("init")
    commit({"app.py": "LIMIT = None\n", "log.txt": "an earlier run's\n"})
    script.says(REVIEW=review)


@pytest.mark.parametrize("protocol", [("review",), ("team", "x"), ("red-team", ".")], ids=lambda words: words[0])
def test_they_are_in_no_prompt_and_no_comparison(command, script, protocol):
    write({"app.py": "LIMIT = 1\n"})
    with redirected(1, "result.json"), redirected(2, "log.txt"):
        os.write(2, b"PROGRESS\n")
        result = command("run", *protocol, "--seat", "claude")
    assert {change["path"] for change in result["changes"]} <= {"app.py"}
    assert "PROGRESS" not in script.prompts("REVIEW")[0]


def test_they_are_nothing_to_review(run):
    with redirected(1, "result.json"):
        assert "nothing to review" in run("run", "review", "--seat", "claude", exit=2).stderr


@pytest.mark.parametrize("protocol", [("review",), ("team", "x")], ids=lambda words: words[0])
def test_those_of_an_earlier_call_and_the_file_with_the_reply_are_no_change(command, protocol):
    write({"app.py": "LIMIT = 1\n"})
    with redirected(1, "waiting.json"):
        command("run", *protocol, "--seat", "claude", "--reviewer", "host", exit=4)
    write({"waiting.json": "{}", "reply.json": APPROVAL})
    with redirected(1, "log.txt"):
        assert command("runs", "reply", "--file", "reply.json")["changes"] == [{"path": "app.py", "status": "changed"}]
    command("runs", "undo")
    assert Path("waiting.json").exists() and Path("reply.json").exists()


STAMP = 'while IFS= read -r line; do echo "Jan 04 10:00:01 $line"; done'
PIPELINES = ["| tee log.txt", "2>&1 | tee new.log", "2>&1 | tee -a log.txt", "2>&1 | cat > new.log"]
PIPELINES += [f"2>&1 | {STAMP} | tee new.log"]


def review_through(pipeline, home, judge="", proc=True):
    """Review with a judge that waits until the line about its own turn has reached the log."""
    log = pipeline.split()[-1]
    wait = f"until grep -q 'is asked' {Path(log).resolve()}; do sleep 0.02; done" if pipeline.startswith("2>") else ""
    reply = json.loads(APPROVAL) | {"summary": "I read app.py.", "examined": ["app.py", log]}
    seat = [
        f"LOG={Path(log).resolve()}",
        "cat >> ~/prompts",
        "echo >> ~/turns",
        wait,
        judge,
        f"echo '{json.dumps(reply)}'",
    ]
    start = ["from agent_assistant.cli import main", "from agent_assistant.runner.workspace import own_output"]
    start += ["main()"] if proc else ["own_output.PROCESSES /= 'none'", "main()"]
    write({"seat.sh": "\n".join(seat), "start.py": "\n".join(start)}, home)
    write({"app.py": "LIMIT = 1\n"})
    command = f"{sys.executable} ~/start.py run review --seat 'cmd:sh ~/seat.sh' {pipeline}; exit ${{PIPESTATUS[0]}}"
    env = os.environ | {"PATH": f"{os.environ['PATH']}:{os.defpath}"}
    return subprocess.run(["bash", "-c", command], capture_output=True, env=env, timeout=120).returncode


@pytest.mark.skipif(sys.platform != "linux", reason="follows pipes through /proc")
@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_log_at_the_end_of_a_pipeline_is_not_reviewed_and_stops_nothing(home, pipeline):
    assert review_through(pipeline, home) == 0
    assert (home / "turns").read_text() == "\n"
    assert pipeline.split()[-1] not in (home / "prompts").read_text()


@needs_sh
@pytest.mark.parametrize("pipeline", PIPELINES)
def test_without_proc_a_log_is_known_by_our_own_lines(home, pipeline):
    assert review_through(pipeline, home, proc=False) == 0


@needs_sh
@pytest.mark.parametrize("proc", [True, False])
@pytest.mark.parametrize("edit", ["echo x >> app.py", "cat $LOG > app.py", "(echo x; cat $LOG) >> app.py"])
def test_a_judge_that_edits_is_caught_beside_a_log(home, edit, proc):
    assert review_through("2>&1 | tee new.log", home, judge=edit, proc=proc) == 3


@pytest.mark.parametrize(("judge", "exit"), [("", 0), ("open('app.py', 'ab').write(log.read_bytes())", 3)])
def test_a_log_is_known_whoever_writes_it(home, judge, exit):
    """Here the test does the work of `tee`, so no shell is needed."""
    seat = f"""import pathlib, time
log = pathlib.Path({str(Path("new.log").absolute())!r})
while b"is asked" not in log.read_bytes():
    time.sleep(0.02)
{judge}
print({json.dumps(json.loads(APPROVAL) | {"summary": "I read app.py.", "examined": ["app.py", "new.log"]})!r})"""
    program(home / "seat", seat)
    write({"app.py": "LIMIT = 1\n"})
    command = ["agent-assistant", "run", "review", "--seat", f"cmd:{command_line(home / 'seat')}"]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with open("new.log", "wb", buffering=0) as log, subprocess.Popen(command, **streams) as runner:
        for line in runner.stdout:
            log.write(line)
    assert runner.returncode == exit, Path("new.log").read_text("utf-8")


@pytest.mark.parametrize(
    ("added", "is_ours"),
    [
        (b"Run 1.\nRound 1 \xe2\x9c\x93\n", True),
        (b"[2027-01-04T10:00:01.5Z] Run 1.\r\n\r\n", True),
        ("\ufeffRun 1.\r\nRound 1 ?\r\n".encode("utf-16-le"), True),
        (b"Round 1\n", False),
        (b"evil() # Run 1.\n", False),
        (b"Run 1.\nRound 1\nmore\n", False),
        (b"\n", False),
    ],
)
def test_our_lines_are_told_from_other_text(added, is_ours):
    transcript = Transcript()
    transcript.add("Run 1.\nRound 1 ✓\n")
    assert transcript.is_echoed_in(added) == is_ours
