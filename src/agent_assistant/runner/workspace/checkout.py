"""A copy of the tree under review, so that judges and the check see that tree whatever the user does meanwhile."""

import os
import shutil
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from agent_assistant.base.errors import Failure
from agent_assistant.runner.log.events import Target
from agent_assistant.runner.workspace.git import ATTRIBUTES, ask_repository, joined, split
from agent_assistant.runner.workspace.snapshot import Snapshots

Edits = Mapping[str, bytes | None]  # None stands for no file
REFS = ("refs/heads", "refs/remotes", "refs/tags")


class Checkout(Struct, frozen=True):
    snapshots: Snapshots
    target: Target
    place: Path  # it holds the copy, and what we know of it
    edits: Callable[[], Edits] = dict
    has_links: bool = False  # otherwise a link is a plain file, so that nothing in the copy leads to the user's files
    has_history: bool = True  # which holds every secret that was ever committed

    @property
    def folder(self) -> Path:
        return self.place / "tree" / self.snapshots.root.name  # tools take a project's name from its folder

    @property
    def _index(self) -> Path:
        return self.place / "index"

    @property
    def _ready(self) -> Path:
        return self.place / "ready"

    def make(self) -> Path:
        """Only the first call writes anything."""
        if self._ready.exists() and self.folder.is_dir():
            return self.folder
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._index.unlink(missing_ok=True)
        with ThreadPoolExecutor(1) as pool:
            files = pool.submit(self._check_out)
            edits = self.edits()  # in a large project, each takes seconds
        files.result()
        self._apply(edits)
        if self.has_history:
            self._make_repository()
        self._ready.touch()
        return self.folder

    def changed(self) -> list[str]:
        """What has been written to since it was made."""
        if not self.folder.is_dir():
            return []
        return sorted(set(split(self._git("ls-files", "-z", "--modified", "--others", "--exclude-standard"))))

    def discard(self) -> None:
        """Have it made anew when it is next needed."""
        self._ready.unlink(missing_ok=True)

    def _check_out(self) -> None:
        self._git("read-tree", self.target.tree)
        command = ("-c", "checkout.workers=0", "checkout-index", "--all", "--force", "--index")
        try:
            self._git(*command)
        except Failure:  # a sparse, partial clone has never fetched what lies outside its cone
            entries = [entry.split(maxsplit=3) for entry in split(self._git("ls-files", "-z", "--stage"))]
            missing = self.snapshots.missing(blob for _, blob, _, _ in entries)
            absent = (path for _, blob, _, path in entries if blob in missing)
            self._git("update-index", "--force-remove", "-z", "--stdin", stdin=joined(absent))
            self._git(*command)

    def _apply(self, edits: Edits) -> None:
        done = []
        for path, content in edits.items():
            file = self.folder / path
            with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):  # the change has put another there
                if content is None:
                    file.unlink(missing_ok=True)
                else:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(content)
                done.append(path)
        if done:
            self._git("update-index", "--add", "--remove", "--info-only", "-z", "--stdin", stdin=joined(done))

    def _make_repository(self) -> None:
        """So that `git log` and `git diff` work in it. It only borrows objects, and our own git never reads it."""
        git, theirs = self.folder / ".git", self.snapshots.git.repository_objects
        for name in ("refs", "info", "objects/info"):
            (git / name).mkdir(parents=True)
        lenders = filter(None, (self.snapshots.objects.objects, theirs))
        (git / "objects/info/alternates").write_bytes(b"".join(os.fsencode(path) + b"\n" for path in lenders))
        (git / "HEAD").write_text(f"{self.target.head or 'ref: refs/heads/none'}\n")
        refs = ask_repository(self.snapshots.root, "for-each-ref", "--format=%(objectname) %(refname)", *REFS)
        (git / "packed-refs").write_bytes(os.fsencode(f"{refs}\n" if refs else ""))
        (git / "info/attributes").write_text(ATTRIBUTES)
        shutil.copy2(self._index, git / "index")
        if theirs and theirs.with_name("shallow").is_file():
            shutil.copy(theirs.with_name("shallow"), git)

    def _git(self, *args: str, stdin: bytes = b"") -> bytes:
        links = () if self.has_links else ("-c", "core.symlinks=false")
        return self.snapshots.git(*links, *args, stdin=stdin, index=self._index, work_tree=self.folder)
