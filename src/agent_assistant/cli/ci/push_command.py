"""What a push holds besides its first branch. pre-commit reads git's list itself, and passes on only that one."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path

from agent_assistant.runner.workspace.git import ask_repository

EVERY = {"--all": "refs/heads/*", "--branches": "refs/heads/*", "--tags": "refs/tags/*", "--mirror": "refs/*"}
TAKES_A_VALUE = re.compile(r"-[a-np-z46]*o|--(push-option|repo|receive-pack|exec|recurse-submodules)")
MATCHING = ":"  # the refspec for each branch that the remote has too
MOST_LEVELS = 6  # git starts the hook, which starts pre-commit, which starts us; some have a wrapper


def push_arguments() -> list[str] | None:
    """Those of the `git push` that started us. None if they cannot be seen."""
    words = next((words for words in _ancestors() if Path(words[0]).name == "git" and "push" in words), None)
    return words[words.index("push") + 1 :] if words else None


def pushed_names(top: Path, remote: str, url: str, arguments: list[str]) -> list[str]:
    """Git goes by its config only if the command names nothing."""
    names, left_out = [], []
    for refspec in _typed_refspecs(arguments) or _configured_refspecs(top, remote):
        if refspec.startswith("^"):
            left_out.append(refspec.removeprefix("^"))
        else:
            names += _sources(top, url, refspec.removeprefix("+"))
    return [name for name in names if not any(fnmatchcase(name, pattern) for pattern in left_out)]


def _typed_refspecs(arguments: list[str]) -> list[str]:
    words = [word for before, word in pairwise(["", *arguments]) if not TAKES_A_VALUE.fullmatch(before)]
    remote_and_refspecs = [word for word in words if not word.startswith("-")]
    return [*(EVERY[word] for word in words if word in EVERY), *remote_and_refspecs[1:]]


def _configured_refspecs(top: Path, remote: str) -> list[str]:
    """Any other `push.default` pushes one branch, which pre-commit names."""
    if ask_repository(top, "config", "--type=bool", f"remote.{remote}.mirror") == "true":
        return [EVERY["--mirror"]]
    if listed := ask_repository(top, "config", "--get-all", f"remote.{remote}.push"):
        return listed.split("\n")
    return [MATCHING] if ask_repository(top, "config", "push.default") == "matching" else []


def _sources(top: Path, url: str, refspec: str) -> list[str]:
    if refspec == MATCHING:
        return _matching_branches(top, url)
    source = refspec.partition(":")[0]
    if "*" in source:
        return _refs(top, source)
    return [_full_name(top, source)] if source else []


def _matching_branches(top: Path, url: str) -> list[str]:
    """The remote may have a branch that was never fetched, so it is asked. If it does not say, any may be pushed."""
    theirs = ask_repository(top, "ls-remote", "--heads", "--", url)
    ours = _refs(top, "refs/heads/*")
    return ours if theirs is None else sorted(set(ours) & set(theirs.split()))


def _refs(top: Path, pattern: str) -> list[str]:
    """A refspec's star takes in slashes, and that of for-each-ref does not."""
    listed = ask_repository(top, "for-each-ref", "--format=%(refname)") or ""
    return [name for name in listed.split("\n") if fnmatchcase(name, pattern)]


def _full_name(top: Path, name: str) -> str:
    return ask_repository(top, "rev-parse", "--symbolic-full-name", "--verify", "--quiet", name) or name


def _ancestors() -> Iterator[list[str]]:
    """The words of each command, from our parent up."""
    process = os.getppid()
    with suppress(OSError, ValueError):  # Windows has no way to ask, and the first process has no parent
        for _ in range(MOST_LEVELS):
            parent, program, *words = _described(process)
            yield [program, *words]
            process = int(parent)


def _described(process: int) -> list[str]:
    """Its parent's id, and then its words."""
    if os.path.isdir("/proc/self"):
        parent = Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()[1]
        return os.fsdecode(parent + b"\0" + Path(f"/proc/{process}/cmdline").read_bytes()).rstrip("\0").split("\0")
    done = subprocess.run(["/bin/ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", str(process)], capture_output=True)
    return os.fsdecode(done.stdout).split()
