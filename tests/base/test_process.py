import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from agent_assistant.base import process
from agent_assistant.base.git import require_git
from agent_assistant.base.process import run_process, stop_all
from agent_assistant.base.programs import find_program
from tests.system import command_line, program, python

# The child holds a connection to the test, and its parent is gone before it says so.
FAMILY = """import os, socket, subprocess, sys, time
port, role = sys.argv[1:]
def start(role):
    return subprocess.Popen([sys.executable, "-S", __file__, port, role], start_new_session=True)
if role == "child":
    connection = socket.create_connection(("127.0.0.1", int(port)))
    open("connected", "w").close()
    time.sleep(600)
elif role == "parent":
    start("child")
    while not os.path.exists("connected"):
        time.sleep(0.02)
    time.sleep(1 if sys.platform == "darwin" else 0)  # where the guard must have seen it
else:
    start("parent").wait()
    open("ready", "w").close()
    print("ready", flush=True)
    while not os.path.exists("go"):
        time.sleep(0.02)
"""


def run(command, timeout=30, **options):
    return run_process(command, folder=Path.cwd(), timeout=timeout, **options)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def orphaning():
    """A command that leaves an orphan, and ends once there is a file `go`. The orphan must end within the test."""
    Path("family.py").write_text(FAMILY)
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield command_line(sys.executable, "-S", "family.py", server.getsockname()[1], "program")
        server.settimeout(30)
        with server.accept()[0] as connection, suppress(ConnectionError):
            connection.settimeout(30)
            assert connection.recv(1) == b""


def test_a_large_input_comes_back_whole_with_the_exit_code_and_added_environment():
    text = "naïve ✓\n" * 200_000
    report = python("print(os.environ['HOME'], os.environ['EXTRA'], file=sys.stderr); sys.exit(3)")
    done = run(f"cat && {report}", stdin=text, env={"EXTRA": "added"})
    assert (done.code, done.stdout, done.stderr, done.timed_out) == (3, text, f"{Path.home()} added\n", False)


def test_a_program_may_ignore_its_input_and_print_any_bytes():
    command = python(r"os.write(1, b'\357\273\277a\r\n\377'); os.write(2, b'b')")
    assert run(command, stdin="x" * 10**6, merge_output=True).stdout == "a\n\ufffdb"


def test_only_the_end_of_endless_output_is_kept(monkeypatch):
    monkeypatch.setattr(process, "OUTPUT_LIMIT", 100_000)
    output = run([sys.executable, "-c", "print('x' * 1_000_000, 'end')"]).stdout
    assert len(output) <= 100_000
    assert output.endswith("x end\n")


def test_what_a_finished_program_left_running_is_ended(orphaning):
    Path("go").touch()
    assert run(orphaning).code == 0


def test_a_time_out_ends_all_that_the_program_started(orphaning, monkeypatch):
    monkeypatch.setattr(process, "wait_for", lambda *_: eventually(Path("ready").exists))
    assert run(orphaning).timed_out


def test_giving_up_ends_all_that_the_program_started(orphaning):
    done = run(orphaning, give_up_on=b"ready")
    assert done.code and not done.timed_out


def test_a_killed_runner_leaves_no_program_and_no_scratch_folder(orphaning):
    code = f"""from agent_assistant.base.process import *
with scratch_folder() as folder:
    (folder / "read-only").touch(0o444)
    Path("scratch").write_text(str(folder))
    run_process({orphaning!r}, folder=".", timeout=600)"""
    with subprocess.Popen([sys.executable, "-c", code]) as runner:
        eventually(Path("ready").exists)
        runner.kill()
    eventually(lambda: not os.path.exists(Path("scratch").read_text()))


def test_stop_all_interrupts_other_threads_but_not_later_programs(orphaning):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, orphaning)
        eventually(Path("ready").exists)
        stop_all()
        assert isinstance(running.exception(), KeyboardInterrupt)
    assert run("true").code == 0


def test_the_end_of_one_program_spares_another_that_runs_beside_it(orphaning):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, orphaning)
        eventually(Path("ready").exists)
        run("true")
        Path("go").touch()
        assert running.result().code == 0


def test_a_program_in_the_project_is_never_taken_for_an_assistant_or_for_git(monkeypatch):
    git = require_git()
    program("claude", "")
    program("git", "")
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", os.environ["PATH"]]))
    assert (find_program("claude"), require_git()) == (None, git)
    with pytest.raises(FileNotFoundError):
        run(["claude"])


def test_a_batch_file_is_not_given_text_that_cmd_would_run():
    with pytest.raises(OSError, match="batch file"):
        run(["npm/claude.CMD", "--model", "x & calc"])
