"""Run a test command many times, and report how often it fails and in which ways.

{run} in the command becomes the run's number, for use as a seed. PYTHONHASHSEED is set to that number too, unless you
have set it, so that a failure can be replayed. Ctrl-C reports on the runs so far.

  measure_flakiness.py --runs 50 --jobs 4 -- python -m pytest tests/test_cart.py

Exits 0 if every run passed, and 1 otherwise.
"""

import argparse
import ctypes
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

GRACE = 5  # seconds for an interrupted run to tear down its fixtures
# The first pattern that a log matches gives the lines that describe its failure.
FAILURE_LINES = (
    r"^(?:FAILED|ERROR|FAIL:|ERROR:) [^\s(].*",  # pytest, unittest
    r"^\s*(?:--- FAIL:|not ok|●|✖|FAIL) .*|^test .* FAILED$",  # Go, TAP, Jest, Node, Vitest, Cargo
    r"(?i)^.*(?:error|exception|panic|assert|fail).*",
)
CHANGING = r"0x[\da-f]+|[\da-f-]{8,}|\b\d+|(?:/tmp|/var/folders)/\S+"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--runs", type=int, default=30, metavar="N", help="how many runs (30)")
    add("--jobs", type=int, default=1, metavar="N", help="runs at once, which adds load and shares their files (1)")
    add("--timeout", type=float, default=300, metavar="SECONDS", help="a longer run counts as a hang (300)")
    add("command", nargs="+", help="the test command, after --")
    options = parser.parse_args()
    if min(options.runs, options.jobs) < 1:
        parser.error("--runs and --jobs must be at least 1")
    if not shutil.which(options.command[0]):
        parser.error(f"{options.command[0]} is not a program. Give the command as separate words, after --")
    return options


def kind_of(line):
    """The part of a line that is the same in each sighting of its failure. For pytest that is the test's id."""
    if line.startswith(("FAILED ", "ERROR ")) and "::" in line:
        return line.partition(" - ")[0].strip()
    return re.sub(CHANGING, "#", line)


def job_for(process):
    """On Windows, a job object: it holds all that the process starts, as a process group does elsewhere."""
    if os.name != "nt":
        return None
    job = ctypes.windll.kernel32.CreateJobObjectW(None, None)
    ctypes.windll.kernel32.AssignProcessToJobObject(job, int(process._handle))
    return job


class Run:
    def __init__(self, number, command, logs):
        self.number, self.log, self.started = number, logs / f"{number}.log", time.monotonic()
        program, *words = (word.replace("{run}", str(number)) for word in command)
        env = {"PYTHONHASHSEED": str(number), "PYTHONDONTWRITEBYTECODE": "1", **os.environ}
        with self.log.open("wb") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen([shutil.which(program), *words], env=env, start_new_session=True, **streams)
        self.job = job_for(self.process)

    def stop(self):
        """End all that the run started, so that nothing of it disturbs the next."""
        if self.job:
            ctypes.windll.kernel32.TerminateJobObject(self.job, 1)
        else:
            with suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(self.process.pid, signal.SIGINT)
                self.process.wait(GRACE)
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def failures(self):
        """A line for each thing that failed, by its kind."""
        code = self.process.poll()
        if code == 0:
            return {}
        lines = ["timed out"]
        if code is not None:
            output = re.sub(r"\x1b\[[\d;]*m", "", self.log.read_text(encoding="utf-8", errors="replace"))
            found = (re.findall(pattern, output, re.MULTILINE) for pattern in FAILURE_LINES)
            lines = next(filter(None, found), [f"exit code {code}"])
        return {kind_of(line): line.strip()[:200] for line in lines}


def repeat(options, logs):
    """Each finished run with its failures, until all are done or the user interrupts."""
    finished, running = [], []
    with suppress(KeyboardInterrupt):
        while len(finished) < options.runs:
            started = len(finished) + len(running)
            if started < options.runs and len(running) < options.jobs:
                running.append(Run(started + 1, options.command, logs))
            time.sleep(0.005)
            for run in list(running):
                if run.process.poll() is not None or time.monotonic() - run.started > options.timeout:
                    finished.append((run, run.failures()))
                    run.stop()
                    running.remove(run)
    for run in running:
        run.stop()
    return finished


def interval(failures, runs):
    """Wilson's 95% interval, which stays sound when failures are few."""
    z = 1.96
    middle = failures + z * z / 2
    spread = z * math.sqrt(failures * (runs - failures) / runs + z * z / 4)
    return (middle - spread) / (runs + z * z), (middle + spread) / (runs + z * z)


def print_rate(failures, runs):
    low, high = interval(failures, runs)
    print(f"{failures} of {runs} runs failed.")
    if failures == 0:
        print(f"A failure rate of up to {high:.1%} could still go unseen (95% confidence).")
    elif failures < runs:
        needed = math.ceil(math.log(0.05) / math.log(1 - low))
        print(f"The rate is between {low:.1%} and {high:.1%} (95% confidence). A fix needs {needed} clean runs.")


def print_failures(finished):
    """Tests that are simply broken are listed apart, so that they do not hide the flaky ones."""
    seen = defaultdict(list)
    for run, failures in finished:
        for kind, line in failures.items():
            seen[kind].append((run, line))
    commonest = sorted(seen.values(), key=len, reverse=True)
    sometimes = [kind for kind in commonest if len(kind) < len(finished)]
    always = [kind for kind in commonest if len(kind) == len(finished)]
    logs = Path(tempfile.mkdtemp(prefix="flaky-logs-"))
    for heading, kinds, most in (("In some runs", sometimes, 10), ("In every run, so not flaky here", always, 3)):
        if kinds:
            print(f"\n{heading} ({len(kinds)}):")
        for kind in kinds[:most]:
            run, line = kind[0]
            shutil.copy(run.log, logs)
            print(f"  {len(kind)} x, as in run {run.number}: {line}")
    print(f"\nThe output of those runs is in {logs}, as NUMBER.log.")


def main():
    options = parse_arguments()
    sys.stdout.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="flaky-") as logs:
        finished = repeat(options, Path(logs))
        if not finished:
            sys.exit("Interrupted before any run had finished.")
        failed = sum(bool(failures) for _, failures in finished)
        print_rate(failed, len(finished))
        if failed:
            print_failures(finished)
    return int(failed > 0 or len(finished) < options.runs)


if __name__ == "__main__":
    sys.exit(main())
