"""What a review is about, fixed before it starts: a base and a tree. Only the repository's own git knows these."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from agent_assistant.base.errors import UsageError
from agent_assistant.runner.log.events import Target
from agent_assistant.runner.workspace.git import EMPTY_TREE, ask_repository, repository_top, split
from agent_assistant.runner.workspace.own_files import OwnFiles
from agent_assistant.runner.workspace.uncommitted import Pending, read_repository

DEEPEN = "Run `git fetch --unshallow`; in GitHub Actions, give actions/checkout `fetch-depth: 0`."


def repository_of(folder: Path) -> Path:
    if not (top := repository_top(folder)):
        raise UsageError(
            f"{folder} is not in a git repository, so there is no diff to review. "
            "To review files as they are, use `agent-assistant run red-team PATH`."
        )
    if read_repository(top, "rev-parse", "--show-object-format").strip() == b"sha256":
        raise UsageError(f"{top} uses SHA-256 objects, which a review cannot read. Use `run red-team PATH` instead.")
    return top


def of_work(work: Pending, base: str | None, staged: bool) -> Target:
    """The index or the working tree, since HEAD or since the merge base with `base`."""
    top, head = work.top, commit_named(work.top, "HEAD")
    start = _start_of_branch(top, base) if base else head or EMPTY_TREE
    tree, left_out = (work.staged(), {}) if staged else work.all(OwnFiles(top))
    is_committed = head and tree == _tree(top, head)
    return Target(
        kind="staged" if staged else "branch" if base else "uncommitted",
        base=start,
        tree=tree,
        commit=head if is_committed else None,
        head=head,
        branch=_branch(top, "HEAD"),
        left_out=left_out,
    )


def of_commit(top: Path, name: str) -> Target:
    """One commit, against its first parent."""
    commit = _required(top, name)
    # A shallow clone hides the parents of its oldest commit, which would make all of the project look new.
    header = read_repository(top, "cat-file", "commit", commit).partition(b"\n\n")[0]
    parent = commit_named(top, f"{commit}^")
    if b"\nparent " in header and not parent:
        raise UsageError(f"{top} is a shallow clone, too short to hold the parent of {name}. {DEEPEN}")
    tree, branch = _tree(top, commit), _branch(top, name)
    return Target(kind="commit", base=parent or EMPTY_TREE, tree=tree, commit=commit, head=commit, branch=branch)


def of_range(top: Path, text: str) -> Target:
    """What the commits of A..B did. As in `git log`, what A has gained since they parted is no part of that."""
    first, dots, last = text.replace("...", "..").partition("..")
    if not dots:
        raise UsageError(f"{text!r} is not a range. Write it as A..B, or pass --commit for one commit.")
    first, last = first or "HEAD", last or "HEAD"
    commit, base = _required(top, last), _merge_base(top, first, last)
    tree, branch = _tree(top, commit), _branch(top, last)
    return Target(kind="range", base=base, tree=tree, commit=commit, head=commit, branch=branch)


def pathspecs(top: Path, typed: Sequence[str]) -> list[str]:
    """Paths as typed in the current folder, from the top of the repository."""
    found = []
    for path in typed:
        absolute = Path(os.path.abspath(path))
        absolute = absolute.parent.resolve() / absolute.name
        if not absolute.is_relative_to(top):
            raise UsageError(f"{path} is outside the repository {top}. Give paths inside it.")
        name = absolute.relative_to(top).as_posix()
        is_literal = os.path.lexists(absolute) and re.search(r"^:|[*?[]", name)  # as with app/[id].tsx
        found.append(f":(literal){name}" if is_literal else name)
    return found


def fetch_missing(work: Pending, target: Target) -> None:
    """A partial clone has only the files of HEAD, and a judge's copy needs those of the target."""
    head = commit_named(work.top, "HEAD")
    if head and ask_repository(work.top, "config", "--get-regexp", r"^remote\..*\.promisor$"):
        work.changed(head, target.tree)


def commit_messages(top: Path, target: Target) -> list[str]:
    """Oldest first."""
    if not target.head:
        return []
    before = [] if target.base == EMPTY_TREE else [f"^{target.base}"]
    options = ("-z", "--reverse", "--no-show-signature", "--encoding=UTF-8", "--format=%B")
    output = read_repository(top, "log", *options, target.head, *before, "--")
    return [message.strip() for message in split(output.decode(errors="replace").encode()) if message.strip()]


def _start_of_branch(top: Path, base: str) -> str:
    """A local base is often behind its upstream, and others' merged work would then count as part of the change."""
    start = _merge_base(top, base, "HEAD")
    if _branch(top, base) != base:
        return start
    upstream = commit_named(top, f"{base}@{{upstream}}") or commit_named(top, f"refs/remotes/origin/{base}")
    later = upstream and ask_repository(top, "merge-base", "HEAD", upstream)
    # An upstream that has HEAD as well would leave nothing to review.
    if later and later != commit_named(top, "HEAD") and ask_repository(top, "merge-base", start, later) == start:
        return later
    return start


def _merge_base(top: Path, base: str, tip: str) -> str:
    if _resolve(top, base) == EMPTY_TREE:  # git's own name for the time before the first commit
        return EMPTY_TREE
    other, end = _required(top, base), commit_named(top, tip)
    if shared := end and ask_repository(top, "merge-base", end, other):
        return shared
    if _is_shallow(top):
        raise UsageError(f"{top} is a shallow clone, too short to hold the merge base of {tip} and {base}. {DEEPEN}")
    raise UsageError(f"{tip} and {base} have no commit in common, so there is no merge base. Choose another base.")


def _required(top: Path, name: str) -> str:
    may_be_branch = not re.search(r"^HEAD$|[~^:\s]|\.\.|@\{", name)
    commit = commit_named(top, name)
    if not commit and may_be_branch:  # CI has no local branches
        commit = commit_named(top, f"origin/{name}")
    if commit:
        return commit
    branch = name.removeprefix("origin/")
    advice = f", or fetch it with `git fetch origin {branch}:refs/remotes/origin/{branch}`" if may_be_branch else ""
    if ".." in name:
        advice = ", or pass it to --range"
    shallow = f" This is a shallow clone, so the history is needed too. {DEEPEN}" if _is_shallow(top) else ""
    raise UsageError(f"{top} has no branch or commit named {name!r}. Check the name{advice}.{shallow}")


def commit_named(top: Path, name: str) -> str | None:
    found = _resolve(top, name)  # in two steps, since a name such as `:/fix` would swallow a suffix
    return found and _resolve(top, f"{found}^{{commit}}")


def _tree(top: Path, commit: str) -> str:
    """The one that a push sends, whatever `git replace` shows in its place."""
    return read_repository(top, "--no-replace-objects", "rev-parse", f"{commit}^{{tree}}").decode().strip()


def _branch(top: Path, name: str) -> str | None:
    """None for a commit that no branch names."""
    full = _resolve(top, name, "--symbolic-full-name") or ""
    return full.removeprefix("refs/heads/") if full.startswith("refs/") else None


def _resolve(top: Path, name: str, *options: str) -> str | None:
    return ask_repository(top, "rev-parse", *options, "--verify", "--quiet", "--end-of-options", name)


def _is_shallow(top: Path) -> bool:
    return ask_repository(top, "rev-parse", "--is-shallow-repository") == "true"
