"""The work in a repository that is not committed yet, as a tree: the index, or what `git add -A` would make of it.

A snapshot cannot stand for that, since its raw bytes differ from every commit wherever git converts line ends,
stores a file through a filter, or has a submodule or a sparse checkout. So the repository's own git builds the tree,
in a copy of its index, with its hooks and filters turned off.
"""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from agent_assistant.base.errors import UsageError
from agent_assistant.base.git import GitCall, environment_with
from agent_assistant.runner.workspace.git import WITHOUT_CACHES, ask_repository, joined, split
from agent_assistant.runner.workspace.own_files import OwnFiles

QUIET = {"core.splitIndex": "false", "core.safecrlf": "false"}


class Pending:
    def __init__(self, top: Path, scratch: Path) -> None:
        self.top = top
        self.objects = scratch / "objects"  # the new ones, which the repository does not get
        self.objects.mkdir()
        # In a hook, this is the index that is being committed.
        paths = read_repository(top, "rev-parse", "--git-path", "index", "--git-path", "objects")
        index, theirs = (top / line for line in os.fsdecode(paths).splitlines())
        if index.exists():
            shutil.copy2(index, scratch / "index")  # git tells by its age which entries it may believe
        self._filters = _filters(top)
        self._env = environment_with(QUIET | _turned_off(self._filters)) | {
            "GIT_INDEX_FILE": str(scratch / "index"),
            "GIT_OBJECT_DIRECTORY": str(self.objects),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{theirs.as_posix()}"',
        }

    def staged(self) -> str:
        return read_repository(self.top, "write-tree", "--missing-ok", env=self._env).decode().strip()

    def all(self, own: OwnFiles) -> tuple[str, dict[str, str]]:
        """The tree, and the edited files that cannot be in it, with the reason."""
        listed = self._git("ls-files", "-z", "--modified", "--others", "--exclude-standard", *WITHOUT_CACHES)
        edited = [path for path in listed if path not in own]
        attributes = self._git("check-attr", "-z", "--stdin", "filter", paths=edited)
        left_out = {path: "a repository of its own" for path in edited if path.endswith("/")} | {
            path: f"git stores it through the filter {name}"
            for path, name in zip(attributes[::3], attributes[2::3], strict=True)
            if name in self._filters
        }
        readable = [path for path in edited if path not in left_out]
        self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", paths=readable)
        return self.staged(), left_out

    def changed(self, old: str, new: str, within: Sequence[str] = ()) -> list[str]:
        """Counting the lines makes a partial clone fetch both versions, which the runner's own git could not."""
        options = ("-r", "-z", "--numstat", "--no-renames", "--ignore-submodules=none")  # whatever .gitmodules says
        counts = self._git("diff-tree", *options, old, new, "--", *within)
        return [line.split("\t", 2)[2] for line in counts]

    def among(self, left_out: dict[str, str], within: Sequence[str]) -> dict[str, str]:
        """Those of the files that were left out which a review of these paths would have had."""
        if not (left_out and within):
            return left_out
        files = set(self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *within))
        return {path: why for path, why in left_out.items() if path in files}

    def check_out(self, tree: str, folder: Path) -> None:
        self._git("read-tree", tree)
        self._git("checkout-index", "--all", f"--prefix={folder.as_posix()}/")

    def _git(self, *args: str, paths: Sequence[str] = ()) -> list[str]:
        return split(read_repository(self.top, *args, stdin=joined(paths), env=self._env))


def _filters(top: Path) -> set[str]:
    keys = ask_repository(top, "config", "-z", "--name-only", "--get-regexp", r"^filter\.") or ""
    return {key.removeprefix("filter.").rpartition(".")[0] for key in keys.split("\0") if key}


def _turned_off(filters: set[str]) -> dict[str, str]:
    return {f"filter.{name}.{key}": "" for name in filters for key in ("clean", "smudge", "process", "required")}


def read_repository(top: Path, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
    done = GitCall(top, env or os.environ).run(*args, stdin=stdin)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise UsageError(f"git cannot read the changes in {top}. Mend what it reports, and try again:\n{said}")
    return done.stdout
