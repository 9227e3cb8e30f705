"""A folder that we install into, as it is on disk. Nothing here writes."""

import os
import stat
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from agent_assistant.base.atomic import TEMPORARY
from agent_assistant.base.errors import Failure
from agent_assistant.base.formats import without_block
from agent_assistant.base.locations import shown
from agent_assistant.base.reading import read_bytes

RECORD = ".agent-assistant.json"
BACKUPS = ".agent-assistant-backups"
PROGRAMS = ".agent-assistant-programs"
IGNORE_FILE, IGNORE_ALL = ".gitignore", b"*\n"


class Root:
    def __init__(self, folder: Path, *, is_project: bool = False, beside: str = "") -> None:
        """`beside` is the one config file that the assistant keeps outside its root."""
        self.folder, self.is_project, self.beside = folder, is_project, beside
        # A root may be shared between machines while that file is not, so what we own in it is recorded beside it too.
        self.local_record = f"../{folder.name}{RECORD}" if beside.startswith("../") else ""
        self._prefix = f"{folder}{os.sep}"
        self._exists: dict[str, bool] = {}
        self._leaving: dict[str, str] = {}

    def locate(self, path: str) -> str:
        """With no `..` left, which would go astray in a root that is a link."""
        if path.startswith(".."):
            return os.path.normpath(self._prefix + path)
        if path.startswith("~") and f"{self.beside}/".startswith(f"{path}/"):  # that file, or a folder on the way to it
            return os.path.normpath(f"{Path.home()}{path[1:]}")
        return self._prefix + path

    def show(self, path: str = "") -> str:
        """The path as the user knows it. That of an item in a folder that assistants share is absolute."""
        if os.path.isabs(path):
            return shown(Path(path))
        if self.is_project:
            return path or "."
        return shown(Path(self.locate(path)))

    def read(self, path: str, likely_size: int = 0) -> bytes | None:
        try:
            return read_bytes(self.locate(path), likely_size)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            if os.path.isdir(self.locate(path)):
                return b"\0 a folder"  # unlike anything that we write
            raise

    def has(self, path: str) -> bool:
        folder = path.rpartition("/")[0]
        found = (path.startswith(("..", "~")) or self.has_folder(folder)) and os.path.lexists(self.locate(path))
        if found and (twin := self._leaving.get(path.casefold())):  # which is the same file where case is ignored
            return not os.path.samestat(os.lstat(self.locate(path)), os.lstat(self.locate(twin)))
        return found

    def overlook(self, paths: Iterable[str]) -> None:
        """These will have been removed before anything is created, so they are in nothing's way."""
        self._leaving = {path.casefold(): path for path in paths if os.path.lexists(self.locate(path))}
        self._exists.clear()

    def has_folder(self, folder: str) -> bool:
        if folder not in self._exists:
            self._exists[folder] = self.has(folder) if folder else os.path.lexists(self.folder)
        return self._exists[folder]

    def is_link(self, path: str) -> bool:
        return os.path.islink(self.locate(path))

    def is_folder(self, path: str) -> bool:
        """A real one, not a link to one."""
        return os.path.isdir(self.locate(path)) and not self.is_link(path)

    def place_of(self, path: str) -> str:
        """One name for a file, whichever linked folders lead to it."""
        folder, name = os.path.split(self.locate(path))
        return os.path.join(os.path.realpath(folder), name)

    def target_of(self, path: str) -> str:
        return os.path.realpath(self.locate(path))

    def user_text(self, path: str) -> str:
        """What the file holds besides our block."""
        text = (self.read(path) or b"").decode("utf-8-sig", "replace")
        return without_block(text).replace("\r\n", "\n")

    def missing_folders(self, path: str) -> list[str]:
        folder = path.rpartition("/")[0]
        return [] if folder in ("", "..") or self.has_folder(folder) else [folder, *self.missing_folders(folder)]

    def nearest_folder(self, path: str) -> str:
        """The folder in which writing this path would first change something."""
        if path.startswith(".."):
            return os.path.dirname(self.locate(path))
        while (path := path.rpartition("/")[0]) and not self.has_folder(path):
            pass
        return self.locate(path) if path else self._nearest_to_root

    @cached_property
    def _nearest_to_root(self) -> str:
        return str(self.lineage[self.missing_levels()])

    def is_inside(self, path: str) -> bool:
        """A link in a home is the user's own choice. A repository's were made by whoever wrote it."""
        if not self.is_project:
            return True
        real, project = Path(os.path.realpath(self.folder / path)), self.folder.resolve()
        return real.is_relative_to(project) and ".git" not in real.relative_to(project).parts

    def check_writable(self, full: str, *, as_folder: bool) -> None:
        try:
            mode = os.stat(full).st_mode
        except OSError as error:
            real = os.path.realpath(full)
            mend = "Create that, or remove the link."
            raise Failure(f"{full} is a link to {real}, which does not exist. {mend}") from error
        if not self.is_inside(full):
            real = os.path.realpath(full)
            raise Failure(f"{full} is a link to {real}, outside the project's files. Replace it with a real one.")
        if as_folder and not stat.S_ISDIR(mode):
            raise Failure(f"{full} is a file where a folder is needed. Move it away.")
        # The mode is asked too, because root passes every access test. Windows marks writable folders read-only.
        has_mode = sys.platform == "win32" or mode & (stat.S_IWUSR | stat.S_IWGRP)
        if not os.access(full, os.W_OK) or not has_mode:
            real = os.path.realpath(full)
            name = full if real == os.path.abspath(full) else f"{full} (a link to {real})"
            raise Failure(f"{name} is read-only. Make it writable, or manage it with the tool that owns it.")

    @cached_property
    def lineage(self) -> list[Path]:
        return [self.folder, *self.folder.parents]

    def staging(self, levels: int) -> Path:
        """Where the root, with the parents that we make for it, is put together and taken apart."""
        top = self.lineage[levels - 1]
        return top.with_name(top.name + TEMPORARY)

    def missing_levels(self) -> int:
        return next(level for level, path in enumerate(self.lineage) if os.path.lexists(path))

    def abandoned_stagings(self) -> list[int]:
        return [level for level in range(1, max(1, self.missing_levels()) + 1) if self.staging(level).is_dir()]


def folders_of(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def copy_folder_of(path: str) -> str:
    """The copy of a pack's files that the path is in, if it is in one."""
    return "/".join(path.split("/")[:2]) if path.startswith(f"{PROGRAMS}/") else ""


def explain(error: OSError, verb: str, root: Root) -> str:
    where = str(error.filename or root.show()).removesuffix(TEMPORARY)
    return f"Could not {verb} {where}: {error.strerror or error}. Mend that, and run the command again."
