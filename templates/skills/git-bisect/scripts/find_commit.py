"""Find the commit that introduced a fault. Run it inside the repository.

The search happens in a temporary clone, so your branch, index and uncommitted work are not touched.
Both commands run in a shell at the top of that clone, on a clean checkout with no ignored files.

  find_commit.py --good v2.0 --copy tests/test_new.py --check "python -m pytest tests/test_new.py" --symptom KeyError

Exits 0 with one confirmed commit, and 1 otherwise.
"""

import argparse
import ctypes
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

GOOD, BAD, UNTESTABLE = "good", "bad", "untestable"
CONFIRMATIONS = 3


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--good", required=True, metavar="REV", help="a commit without the fault")
    add("--bad", default="HEAD", metavar="REV", help="a later commit with it (default: HEAD)")
    add("--check", required=True, metavar="COMMAND", help="exits 0 without the fault, or 125 if it cannot tell")
    add("--symptom", required=True, metavar="TEXT", help="what the fault prints; other failures are skipped")
    add("--setup", metavar="COMMAND", help="builds each commit; one that it fails on is skipped")
    add("--copy", action="append", default=[], metavar="FILE", help="copy this file of yours into each checkout")
    add("--runs", type=int, default=1, metavar="N", help="passes that make a commit good, if the fault is intermittent")
    add("--timeout", type=float, default=300, metavar="SECONDS", help="then a command fails with 'timed out' (300)")
    add("--first-parent", action="store_true", help="find the merge, without entering merged branches")
    return parser.parse_args()


def git(*words, folder="."):
    done = subprocess.run(["git", *words], cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        sys.exit(f"git {' '.join(words)} failed. {done.stderr.strip()}")
    return done.stdout.rstrip()


def job_for(process):
    """On Windows, a job object: it holds all that the process starts, as a process group does elsewhere."""
    if os.name != "nt":
        return None
    job = ctypes.windll.kernel32.CreateJobObjectW(None, None)
    ctypes.windll.kernel32.AssignProcessToJobObject(job, int(process._handle))
    return job


def run(command, folder, timeout):
    """The exit code and output of a shell command. Whatever it started ends with it."""
    with tempfile.TemporaryFile() as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = subprocess.Popen(command, shell=True, cwd=folder, start_new_session=True, **streams)
        job, ending = job_for(process), ""
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired:
            ending = "\ntimed out"
        finally:
            if job:
                ctypes.windll.kernel32.TerminateJobObject(job, 1)
            else:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        log.seek(0)
        output = log.read().decode(errors="replace")
    return process.returncode, re.sub(r"\x1b\[[\d;]*m", "", output) + ending


class Clone:
    """A throwaway copy of the repository, in which commits are tested."""

    def __init__(self, top, folder, options):
        self.folder, self.options = folder, options
        self.output = ""  # of the last command
        self.copies = {}
        for name in options.copy:
            path = Path(name).resolve()
            if not path.is_file() or not path.is_relative_to(top):
                sys.exit(f"--copy needs a file inside the repository, which {name} is not.")
            self.copies[folder / path.relative_to(top)] = path
        git("clone", "--shared", "--no-checkout", "--config", f"core.hooksPath={os.devnull}", str(top), str(folder))
        git("remote", "set-url", "--push", "origin", os.devnull, folder=folder)

    def test(self, commit):
        self._check_out(commit)
        verdict = self._judge()
        print(f"{verdict:10} {title(commit)}", file=sys.stderr)
        return verdict

    def _check_out(self, commit):
        git("checkout", "--force", "--detach", commit, folder=self.folder)
        git("clean", "-ffdx", folder=self.folder)
        for target, source in self.copies.items():
            if not target.parent.resolve().is_relative_to(self.folder):
                sys.exit(f"In {commit[:10]}, a link leads {target.parent} out of the clone. Nothing was copied.")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            shutil.copy(source, target)

    def _judge(self):
        options = self.options
        if options.setup:
            code, self.output = run(options.setup, self.folder, options.timeout)
            if code:
                return UNTESTABLE
        for _ in range(max(1, options.runs)):
            code, self.output = run(options.check, self.folder, options.timeout)
            if code == 0:
                continue
            if code in (125, 126, 127) or options.symptom not in self.output:  # 126 and 127: it could not start
                return UNTESTABLE
            return BAD
        return GOOD


def title(commit):
    return git("log", "-1", "--no-show-signature", "--format=%h %as %s", commit, "--")


def check_end(clone, commit, expected):
    verdict = clone.test(commit)
    if verdict == expected:
        return
    advice = {
        GOOD: "The check misses the fault, runs an installed copy of the code, or the fault is in uncommitted work.",
        BAD: "Go further back. If that fails too, the check runs an installed copy, or the cause is outside git.",
        UNTESTABLE: "The setup failed, or the check failed without showing the symptom.",
    }
    tail = "\n".join(clone.output.splitlines()[-15:])
    sys.exit(f"The {expected} end, {commit[:10]}, tested as {verdict}. {advice[verdict]}\nIts output ended:\n{tail}")


def search(clone, good, bad):
    """The earliest commit seen to be bad, and the untestable ones before it that could be at fault instead."""
    walk = ["--first-parent"] if clone.options.first_parent else []
    goods, skipped, verdict = [good], set(), GOOD
    while True:
        best_first = git("rev-list", "--bisect-all", *walk, bad, "--not", *goods, "--").splitlines()
        suspects = [line.split()[0] for line in best_first if not line.startswith(bad)]
        untested = [commit for commit in suspects if commit not in skipped]
        if not untested:
            return bad, suspects
        commit = untested[0]
        if verdict == UNTESTABLE:  # its neighbours are likely to be broken too
            commit = untested[len(untested) // 2]
        verdict = clone.test(commit)
        if verdict == GOOD:
            goods.append(commit)
        elif verdict == BAD:
            bad = commit
        else:
            skipped.add(commit)


def confirmed(clone, culprit, parents):
    """An intermittent fault leads the search to a wrong commit, and seldom gives the same verdicts many times."""
    for _ in range(CONFIRMATIONS):
        if clone.test(culprit) != BAD or any(clone.test(parent) == BAD for parent in parents):
            return False
    return True


def report(clone, culprit, others):
    if others:
        print(f"No single commit. The fault is in {title(culprit)},")
        print(f"or in one of {len(others)} untestable commits before it. Get them to build, or try --first-parent.")
        for commit in others[:20]:
            print(" ", title(commit))
        return 1
    parents = git("rev-parse", f"{culprit}^@").split()
    if not confirmed(clone, culprit, parents[:1] if clone.options.first_parent else parents):
        print(f"Not confirmed: the search led to {title(culprit)}, but it or a parent then gave another verdict.")
        print("The fault may be intermittent. Raise --runs.")
        return 1
    print(f"First bad commit: {title(culprit)}")
    print(f"In {CONFIRMATIONS} more tests of each, it showed the symptom and what came before it did not.")
    if len(parents) > 1 and clone.options.first_parent:
        print("It is a merge. Search without --first-parent to look inside the merged branch.")
    elif len(parents) > 1:
        print("It is a merge: the fault comes from combining its parents.")
    print(git("diff", "--no-color", "--stat", "--stat-count=15", parents[0], culprit, "--"))
    return 0


def main():
    options = parse_arguments()
    sys.stdout.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for name in git("rev-parse", "--local-env-vars").split():  # these would aim the clone's git at the original
        os.environ.pop(name, None)
    top = Path(git("rev-parse", "--show-toplevel")).resolve()
    bad = git("rev-parse", "--verify", f"{options.bad}^{{commit}}")
    good = git("merge-base", options.good, bad)  # a release tag is often on a side branch
    if good == bad:
        sys.exit("--good must be older than --bad. To find a fix, make the check fail on the fixed code.")
    with tempfile.TemporaryDirectory(prefix="bisect-") as scratch:
        clone = Clone(top, Path(scratch).resolve() / top.name, options)
        check_end(clone, bad, BAD)
        check_end(clone, good, GOOD)
        return report(clone, *search(clone, good, bad))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Interrupted. To go on, give the last good and bad commits above as the ends.")
