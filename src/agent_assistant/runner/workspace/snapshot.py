"""Snapshots of the project: git trees in a store of our own. Ignored files are in none of them."""

import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from itertools import pairwise
from pathlib import Path, PurePosixPath

from agent_assistant.base.process import scratch_folder
from agent_assistant.runner.log.events import Change
from agent_assistant.runner.workspace.git import Git, joined, one_a_line, split
from agent_assistant.runner.workspace.object_store import ObjectStore
from agent_assistant.runner.workspace.own_files import OUTPUTS, OwnFiles
from agent_assistant.runner.workspace.own_output import Transcript
from agent_assistant.runner.workspace.packing import packed
from agent_assistant.runner.workspace.trees import PLAINLY, Trees
from agent_assistant.runner.workspace.versions import (
    Version,
    changes_in,
    parse_versions,
)

UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
IGNORED = (*UNTRACKED, "--ignored", "--directory")
DOCUMENTS = ("ls-files", "-z", "--others", "--exclude=**/reports/runs/", "--", "reports/*.md")
EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
SMALL_INDEX = 100_000  # bytes, which is about 1,000 files
MANY_FILES = 1_000


@contextmanager
def open_snapshots(
    root: Path, run_folder: Path, documents: bool = False, descriptors: Iterable[int] = OUTPUTS
) -> Iterator["Snapshots"]:
    """With `documents`, the Markdown files under reports/ are taken in even if they are ignored."""
    with scratch_folder() as scratch:
        snapshots = Snapshots(root, run_folder.name, scratch, documents, descriptors)
        try:
            with snapshots.transcript.listening():
                yield snapshots
        finally:
            snapshots.objects.remove_if_empty()


class Snapshots(Trees):
    def __init__(self, root: Path, run: str, scratch: Path, documents: bool, descriptors: Iterable[int]) -> None:
        self.root, self.documents = root, documents
        self.objects = ObjectStore(root, run)
        self.store, self.folder = self.objects.folder, self.objects.notes
        self.objects.make()
        self._index = self.objects.index
        self._index.with_suffix(".lock").unlink(missing_ok=True)  # left by a kill; the run's own lock is held
        super().__init__(Git(root, scratch, self.objects.objects, self._index))
        if self.objects.shared_index.exists():
            self.git.borrow_from(self.objects.shared_objects)
        self._latest: str | None = None
        self._is_taken = False  # until then, the index may be ahead of the latest tree that the log knows
        self._borrows = True  # whether a file that the repository has stored is left to it
        self._adding: tuple[str, ...] = ("--add",)
        self.ignored = self._recall("ignored")  # when the run started
        self._ignored_listing: bytes | None = None
        self.own = OwnFiles(root, descriptors, self._recall("redirected"))
        self.transcript = Transcript()

    def _recall(self, name: str) -> set[str]:
        return set(split((self.folder / name).read_bytes())) if (self.folder / name).exists() else set()

    def stand_alone(self) -> None:
        """Depend on nothing that git may prune: a staged version, or a commit that is amended or dropped later."""
        self._borrows = False
        if self.git.repository_objects and not self._index.exists():
            self.objects.pin(self.git.repository_objects)

    def carry_on_from(self, tree: str) -> None:
        if not self.missing([tree]):
            self._latest = tree
        if not self._index.exists():  # the store was trimmed, and a replay may read files before it takes a snapshot
            self.take()

    def glance(self, after: str) -> str:
        """A snapshot that tells what has changed since the tree `after`, and copies no file. So do all later ones."""
        self._index = self.git.scratch / "index"
        self.git.env["GIT_INDEX_FILE"] = str(self._index)
        self._adding, self._latest = ("--add", "--info-only"), after
        return self.take()

    def first(self) -> str:
        """Take the snapshot that the run starts from, and note what is ignored now.

        That stays out for the whole run. Otherwise an edit of .gitignore would make the user's ignored files look
        new, which would show them to the judges and have undo delete them.
        """
        paths = self._enter_repositories(self._untracked())
        with ThreadPoolExecutor(1) as pool:
            tracked = pool.submit(self.git.tracked_though_ignored)
            self._add(paths)
        self._add([path for path in tracked.result() if path not in self.own])
        self._note_redirected()
        with self._listing_ignored():
            tree = self._write_tree()
        paths = sorted(self.ignored_now())
        # A folder that is listed along with its files is not itself ignored: it only has nothing else in it yet.
        self.ignored = {a for a, b in pairwise([*paths, ""]) if not (a.endswith("/") and b.startswith(a))}
        (self.folder / "ignored").write_bytes(joined(self.ignored))
        return tree

    def ignored_now(self) -> list[str]:
        """At the latest snapshot, or since. A folder's path ends in a slash."""
        return split(self.git(*IGNORED) if self._ignored_listing is None else self._ignored_listing)

    @contextmanager
    def _listing_ignored(self) -> Iterator[None]:
        """Git walks the project while another git writes the index. The block must not change which files that has."""
        with ThreadPoolExecutor(1) as pool:
            listing = pool.submit(self.git, *IGNORED)
            yield
        self._ignored_listing = listing.result()

    def adopt(self, tree: str, objects: Path) -> str:
        """Start from a tree that the repository's own git has made, in place of a snapshot."""
        shutil.copytree(objects, self.objects.objects, dirs_exist_ok=True)
        self.git("read-tree", "--empty")  # an index tells that the store has yet to be trimmed
        return tree

    def take(self) -> str:
        self.objects.make()  # a seat may have cleaned away our folders
        self._ignored_listing = None
        has_index = self._index.exists()
        if self._latest and not has_index:
            self.git("read-tree", self._latest)
        if self.ignored and not (self.folder / "ignored").exists():
            (self.folder / "ignored").write_bytes(joined(self.ignored))
        # In an index that was made anew every file counts as touched, and so is stored again.
        is_small = has_index and self._index.stat().st_size <= SMALL_INDEX
        touched, untracked = self._look_once() if is_small else self._look_side_by_side()
        changes = [change for change in touched if change.path not in self.own]
        self._update([change.path for change in changes if change.status == "deleted"], "--force-remove")
        new = self._enter_repositories(untracked)
        paths = [*(change.path for change in changes if change.status != "deleted"), *new]
        self.own.redirected.update(filter(self._is_our_log, paths))
        self._note_redirected()
        if self._is_taken and self._latest and not (changes or new):
            return self._latest
        # A run with an executor asks next what is ignored. New files could bring more of that into sight.
        lists_meanwhile = not self._borrows and not new and not is_small
        with self._listing_ignored() if lists_meanwhile else nullcontext():
            self._add([path for path in paths if path not in self.own.redirected])
            return self._write_tree()

    def _write_tree(self) -> str:
        command = ("-c", "core.compression=0", "write-tree", "--missing-ok")  # a tree is mostly hashes
        self._latest = self.git(*command, borrow=self._borrows).decode().strip()
        self._is_taken = True
        return self._latest

    def _note_redirected(self) -> None:
        if self.own.redirected:
            (self.folder / "redirected").write_bytes(joined(self.own.redirected))

    def _is_our_log(self, path: str) -> bool:
        """Whether all that has happened to it since the last snapshot is that our own output was added."""
        if not (self.transcript and self._latest):
            return False
        with suppress(OSError):
            if self.transcript.may_end(self.root / path):
                now, before = (self.root / path).read_bytes(), self.read(self._latest, [path]).get(path, b"")
                return now.startswith(before) and self.transcript.is_echoed_in(now[len(before) :])
        return False

    def _look_side_by_side(self) -> tuple[list[Change], list[str]]:
        """The files of the index that may have changed, and the new ones."""
        with ThreadPoolExecutor(1) as pool:
            listing = pool.submit(self._untracked)
            return self._touched(), listing.result()

    def _look_once(self) -> tuple[list[Change], list[str]]:
        """The same, where starting git takes most of the time. One question does, unless a file has gone."""
        listed = split(self.git(*UNTRACKED, "--modified", "-t"))
        new = self._wanted([line[2:] for line in listed if line.startswith("?")])
        modified = [line[2:] for line in listed if not line.startswith("?")]
        if all(_is_plain_file(self.git.root / path) for path in modified):
            return [Change(path, "changed") for path in modified], new
        return self._touched(), new

    def _touched(self) -> list[Change]:
        return changes_in(parse_versions(self.git("diff-files", *PLAINLY)))

    def _untracked(self) -> list[str]:
        return self._wanted(split(self.git(*UNTRACKED)))

    def _wanted(self, paths: list[str]) -> list[str]:
        paths = [path for path in paths if not self._was_ignored(path)] if self.ignored else paths
        documents = split(self.git(*DOCUMENTS)) if self.documents else []
        return [path for path in paths + documents if path not in self.own]

    def _was_ignored(self, path: str) -> bool:
        return path in self.ignored or any(f"{parent}/" in self.ignored for parent in PurePosixPath(path).parents)

    def _enter_repositories(self, paths: list[str]) -> list[str]:
        """Git lists a nested repository as one entry, unless the index already has a file inside it."""
        placeholders: list[str] = []
        while nested := [f"{path}.agent-assistant" for path in paths if path.endswith("/")]:
            entries = joined(f"100644 {EMPTY_BLOB}\t{self.git.prefix}{path}" for path in nested)
            self.git("update-index", "-z", "--index-info", stdin=entries)
            paths = [path for path in self._untracked() if f"{path}.agent-assistant" not in nested]
            placeholders += nested
        self._update(placeholders, "--force-remove")
        return paths

    def _add(self, paths: list[str]) -> None:
        is_stored_here = not self.git.repository_objects and "--info-only" not in self._adding
        for batch in packed(self.git, paths) if is_stored_here and len(paths) >= MANY_FILES else [paths]:
            self._update(batch, *self._adding)

    def _update(self, paths: list[str], *action: str) -> None:
        if paths:
            command = ("update-index", *action, "--remove", "--replace", "-z", "--stdin")
            self.git(*command, stdin=joined(paths), borrow=self._borrows)

    def keep_only(self, trees: Iterable[str], versions: Iterable[Version]) -> None:
        """Of the trees, only the files' names stay. What was borrowed is copied."""
        listing = ("rev-list", "--objects", "--no-object-names", "--filter=blob:none", "--stdin")
        blobs = {version.blob for version in versions}
        wanted = self.git.on_objects(*listing, stdin=one_a_line(set(trees))) + one_a_line(blobs - self.missing(blobs))
        place = str(self.objects.objects / "pack/pack")
        pack = self.git.on_objects("pack-objects", "--quiet", "--window=0", place, stdin=wanted)
        self.objects.keep_only(pack.decode().strip())


def _is_plain_file(path: Path) -> bool:
    """With no link on the way to it."""
    return os.path.isfile(path) and os.path.realpath(path) == str(path)
