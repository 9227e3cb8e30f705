"""What a push holds besides its first branch. pre-commit reads git's list itself, and passes on only that one."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agent_assistant.runner.workspace.git import ask_repository

EVERY = {"--all": "refs/heads", "--branches": "refs/heads", "--tags": "refs/tags", "--mirror": "refs"}
MOST_LEVELS = 6  # git starts the hook, which starts pre-commit, which starts us; some have a wrapper


def pushed_names(top: Path, remote: str) -> list[str] | None:
    """By the words of the `git push` that started us. None if those cannot be seen.

    A word that names no commit, such as an option's value, is among them, and is passed over later.
    """
    words = next((words for words in _ancestors() if Path(words[0]).name == "git" and "push" in words), None)
    if not words:
        return None
    words = words[words.index("push") + 1 :]
    if remote in words:
        words.remove(remote)
    sources = [word.removeprefix("+").partition(":")[0] for word in words if not word.startswith("-")]
    patterns = [EVERY[word] for word in words if word in EVERY]
    patterns += [source.removesuffix("/*") for source in sources if "*" in source]  # as a prefix, it takes in a/b too
    matches = patterns and ask_repository(top, "for-each-ref", "--format=%(refname)", *patterns)
    return [*(matches or "").split(), *(_full_name(top, source) for source in sources if source and "*" not in source)]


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
        return os.fsdecode(parent + b"\0" + Path(f"/proc/{process}/cmdline").read_bytes()).split("\0")
    done = subprocess.run(["/bin/ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", str(process)], capture_output=True)
    return os.fsdecode(done.stdout).split()
