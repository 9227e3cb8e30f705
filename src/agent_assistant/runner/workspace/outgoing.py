"""What is new in a commit, a push or a pull request, as opposed to others' work that comes along with it."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from agent_assistant.runner.workspace.git import EMPTY_TREE, ask_repository, split
from agent_assistant.runner.workspace.target import commit_named
from agent_assistant.runner.workspace.uncommitted import read_repository


class Push(NamedTuple):
    name: str  # as it is known here
    new: str  # zeros for a deletion
    old: str | None  # what the remote has, which may be zeros or a commit that was never fetched


def is_merging(top: Path) -> bool:
    return bool(commit_named(top, "MERGE_HEAD"))


def staged(top: Path) -> list[str]:
    """The files in which the commit will differ from each of its parents."""
    paths = _staged_since(top, commit_named(top, "HEAD") or EMPTY_TREE)
    if is_merging(top):
        paths &= _staged_since(top, "MERGE_HEAD")
    return sorted(paths)


def _staged_since(top: Path, parent: str) -> set[str]:
    options = ("--cached", "--name-only", "-z", "--ignore-submodules=none", "--ita-invisible-in-index")
    return set(split(read_repository(top, "diff-index", *options, parent, "--")))


def ranges(top: Path, pushes: Iterable[Push]) -> list[str]:
    """One for each pushed commit that no remote has yet, unless it changes nothing."""
    found, seen = [], set()
    for push in pushes:
        tip = commit_named(top, push.new)
        if not tip or tip in seen or push.name.startswith("refs/notes/"):
            continue
        seen.add(tip)
        start = _start(top, tip, push.old and commit_named(top, push.old))
        if start and _files_between(top, start, tip):
            # A review remembers by the branch, so that is named where it can be.
            is_branch = push.name.startswith("refs/heads/") or push.name == "HEAD"
            end = push.name if is_branch and commit_named(top, push.name) == tip else tip
            found.append(f"{start}..{end}")
    return found


def _start(top: Path, tip: str, old: str | None) -> str | None:
    """The published commit that the new ones build on. After a merge there are several, and the nearest is taken."""
    published = ["--remotes", old] if old else ["--remotes"]
    commits = read_repository(top, "rev-list", "--boundary", tip, "--not", *published, "--").decode().split()
    if not commits:
        return None
    edge = [commit.removeprefix("-") for commit in commits if commit.startswith("-")]
    if not edge:
        return EMPTY_TREE
    latest = read_repository(top, "merge-base", "--independent", *edge).decode().split()
    return min(latest, key=lambda start: _files_between(top, start, tip))


def _files_between(top: Path, first: str, last: str) -> int:
    return len(split(read_repository(top, "diff-tree", "-r", "--name-only", "-z", first, last, "--")))


def pull_request_range(top: Path, base_branch: str, base: str, head: str) -> str:
    """An event's `base` can be older than what the pull request has merged in. But once the pull request is merged
    itself, the branch would leave nothing to review."""
    branch = commit_named(top, f"refs/remotes/origin/{base_branch}")
    if branch and ask_repository(top, "merge-base", branch, head) not in (None, head):
        return f"{branch}..{head}"
    return f"{base}..{head}"
