"""What an executor can change that no diff shows: HEAD, the branch, the stash and ignored settings."""

import os
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.base.process import in_background
from agent_assistant.runner.workspace.git import ask_repository
from agent_assistant.runner.workspace.shortcuts import role_in_check
from agent_assistant.runner.workspace.snapshot import Snapshots

BRANCHES, STASH = "refs/heads/", "refs/stash"


class Surroundings(Struct, frozen=True):
    head: str = ""
    branch: str = ""
    stashes: list[str] = []
    ignored: dict[str, str] = {}  # a digest of each ignored file that decides what the check runs


def surroundings(snapshots: Snapshots, check: str | None) -> Surroundings:
    root, git = snapshots.root, snapshots.git
    refs = in_background(lambda: _refs(root) if git.in_repository else Surroundings())
    paths = [path for path in snapshots.ignored_now() if not path.startswith("reports/") and role_in_check(path, check)]
    ignored = {path: _digest(root / path) for path in paths if os.path.isfile(root / path)}
    if git.repository_exclude:
        ignored[".git/info/exclude"] = _digest(git.repository_exclude)
    return replace(refs.result(), ignored=ignored)


def _refs(root: Path) -> Surroundings:
    """One question does for most repositories: those with a commit and no stash. A glob is free to match nothing."""
    answer = ask_repository(root, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--glob=refs/stas[h]", "--")
    head, *names = (answer or "").split("\n")
    if not head:
        names = [ask_repository(root, "symbolic-ref", "--quiet", "HEAD") or "", STASH]
    branch = next((name.removeprefix(BRANCHES) for name in names if name.startswith(BRANCHES)), "")
    stashes = ask_repository(root, "rev-list", "--walk-reflogs", STASH, "--") if STASH in names else None
    return Surroundings(head, branch, (stashes or "").split())


def differences(before: Surroundings, now: Surroundings) -> Iterator[str]:
    if before.branch != now.branch:
        yield f"git: the branch was switched from {before.branch or 'none'} to {now.branch or 'none'}"
    if before.head != now.head:
        yield f"git: HEAD was moved from {before.head[:9] or 'no commit'} to {now.head[:9] or 'no commit'}"
    for stash in now.stashes:
        if stash not in before.stashes:
            yield f"git: work was put into the stash as {stash[:9]}"
    for stash in before.stashes:
        if stash not in now.stashes:
            yield f"git: the stash {stash[:9]} was popped or dropped"
    for path in sorted(before.ignored.keys() | now.ignored.keys()):
        if before.ignored.get(path) != now.ignored.get(path):
            yield f"{path}: changed out of git's sight, and can alter what the check runs"


def _digest(file: Path) -> str:
    try:
        return sha256(file.read_bytes()).hexdigest()[:12]
    except OSError:
        return ""
