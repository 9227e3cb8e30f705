"""Where a run's snapshots are kept. Each run has a store of its own, so none can disturb another."""

import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agent_assistant.base.errors import UsageError
from agent_assistant.runner.log.store import RUNS, inside, make_runs_folder

SNAPSHOTS = f"{RUNS}/.snapshots"
# `git clean -fdx` spares what looks like a repository, and undo is needed most after just that command.
DISGUISE_FOLDERS = ("objects", "refs")
DISGUISE_FILES = {"HEAD": "ref: refs/heads/none\n", ".git": "gitdir: .\n"}


class ObjectStore:
    def __init__(self, root: Path, run: str) -> None:
        self.root = root
        self.folder = root / SNAPSHOTS / run
        self.objects = self.folder / "objects"
        self.index = self.folder / "index"
        self.typed_settings = self.folder / "settings.json"
        self.notes = root / RUNS / run / "snapshot"  # names of files, and no content
        self.pruned = self.notes / "pruned"
        # The first release kept all runs' objects together, and only the index with the run.
        self.shared_objects = root / SNAPSHOTS / "objects"
        self.shared_index = self.notes / "index"

    def refuse_links(self) -> None:
        """We delete in these folders, and a cloned project may have brought one that leads to its .git."""
        deepest = (self.shared_objects, self.objects / "pack", self.notes)
        for path in deepest:
            inside(self.root, path)
        for path in (self.folder.parent, self.folder, self.objects, self.index, self.notes.parent, *deepest):
            if path.is_symlink():
                raise UsageError(f"{path} is a link, and snapshots are never kept behind one. Remove the link.")

    def make(self) -> None:
        top = self.folder.parent
        self.refuse_links()
        make_runs_folder(self.root)
        top.mkdir(mode=0o700, exist_ok=True)
        top.chmod(0o700)  # it holds copies of private files, and an archive or a cache may have opened it up
        for folder in (*(top / name for name in DISGUISE_FOLDERS), self.notes, self.objects / "pack"):
            if not folder.is_dir():
                inside(self.root, folder).mkdir(parents=True, exist_ok=True)
        for name, text in DISGUISE_FILES.items():
            if not os.path.lexists(top / name):
                (top / name).write_text(text)

    def pin(self, repository_objects: Path) -> None:
        """Hard-link the repository's objects, which takes no space and outlasts any `git gc`.

        Where that cannot be done, git finds the objects missing, and stores a copy of each file instead.
        """
        if sys.platform == "win32":  # to delete our link, we would have to make the repository's file writable
            return
        with suppress(OSError):
            for folder in (repository_objects / "pack", *repository_objects.glob("[0-9a-f][0-9a-f]")):
                (self.objects / folder.name).mkdir(exist_ok=True)
                for name in os.listdir(folder):
                    if name.endswith((".pack", ".idx")) or (folder.name != "pack" and len(name) == 38):
                        with suppress(FileExistsError, FileNotFoundError):  # a gc may be going on
                            os.link(f"{folder}/{name}", f"{self.objects}/{folder.name}/{name}")

    @property
    def is_whole(self) -> bool:
        """Whether it still has all of the project, and not only what undo needs."""
        return self.index.exists() or self.shared_index.exists()

    def keep_only(self, pack: str) -> None:
        for path in _files(self.objects):
            if not path.name.startswith(f"pack-{pack}."):
                _unlink(path)
        for folder in self.objects.glob("[0-9a-f][0-9a-f]"):
            shutil.rmtree(folder, ignore_errors=True)
        self.index.unlink(missing_ok=True)
        self.typed_settings.unlink(missing_ok=True)
        self._leave_shared()

    def remove(self) -> None:
        self.refuse_links()
        _remove(self.folder)
        self._leave_shared()

    def remove_if_empty(self) -> None:
        with suppress(OSError):
            if not any(_files(self.folder)):
                _remove(self.folder)

    def _leave_shared(self) -> None:
        if not self.shared_index.exists():
            return
        self.shared_index.unlink()
        if not any((self.root / RUNS).glob("*/snapshot/index")):
            _remove(self.shared_objects)
            self.shared_objects.mkdir(parents=True, exist_ok=True)

    def size(self) -> int:
        """The bytes that removing it would free. A link to an object that the repository still has frees none."""
        size = 0
        for path in _files(self.folder):
            with suppress(OSError):  # its run may be going on
                status = path.lstat()
                size += status.st_size if status.st_nlink == 1 else 0
        return size


def all_stores(root: Path) -> list[ObjectStore]:
    """Oldest first, those whose run has been deleted included."""
    names = {path.name for path in (root / SNAPSHOTS).glob("[0-9]*")}
    names |= {index.parents[1].name for index in (root / RUNS).glob("[0-9]*/snapshot/index")}
    return [ObjectStore(root, name) for name in sorted(names)]


def _files(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder):
        yield from (Path(parent, name) for name in names)


def _unlink(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except PermissionError:  # git's objects are read-only, and Windows does not delete such a file
        path.chmod(stat.S_IREAD | stat.S_IWRITE)
        path.unlink()


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for path in _files(folder):
        _unlink(path)
    shutil.rmtree(folder, ignore_errors=True)
