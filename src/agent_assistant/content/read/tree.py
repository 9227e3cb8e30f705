"""The files of a pack. Nothing is read from outside its folder, or past the limits."""

import os
from bisect import bisect_left
from collections.abc import Container
from pathlib import Path
from typing import Any

import tomli

from agent_assistant.base.atomic import TEMPORARY
from agent_assistant.base.cache.watch import scan
from agent_assistant.base.errors import Failure
from agent_assistant.base.reading import read_bytes

MAX_FILES = 50_000
MAX_BYTES = 500_000_000
MAX_TEXT_BYTES = 2_000_000
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1"
LFS_POINTER_SIZES = range(120, 160)
IGNORED = frozenset({".git", "node_modules", "__pycache__", ".venv", ".DS_Store", "Thumbs.db", "desktop.ini"})


class Tree:
    def __init__(self, root: Path, *, follow_links: bool = False) -> None:
        """`follow_links` is for the user's own folders, whose links they made themselves."""
        self.root = str(root)
        self._start = os.path.join(self.root, "")
        self.sizes: dict[str, int] = {}
        self.executables: set[str] = set()
        self.escapes: list[str] = []  # links that leave the pack
        self.links: dict[str, str] = {}  # the others, and where each leads
        self._mounts: dict[str, str] = {}
        self._sorted: list[str] = []
        self._kept: dict[str, bytes] = {}
        self._follow_links = follow_links
        self._bytes = self._entries = 0
        self._real_root = os.path.realpath(root)
        self._walk(self.root, "", (self._real_root,))

    def _walk(self, folder: str, prefix: str, above: tuple[str, ...]) -> None:
        for entry in scan(folder):
            if is_ignored(entry.name):
                continue
            path, real = prefix + entry.name, f"{above[-1]}{os.sep}{entry.name}"
            if entry.is_symlink():
                real = os.path.realpath(entry.path)
                if not self._follow_links and not self._holds(real):
                    self.escapes.append(path)
                    continue
                if real in above or not os.path.exists(real):
                    continue
                self.links[path] = real.removeprefix(self._real_root + os.sep).replace(os.sep, "/")
            self._entries += 1
            if entry.is_file():
                self._add(path, entry.stat())
            if self._entries > MAX_FILES or self._bytes > MAX_BYTES:
                raise too_big(self.root)
            if entry.is_dir():
                self._walk(entry.path, f"{path}/", (*above, real))

    def _add(self, path: str, facts: os.stat_result) -> None:
        self.sizes[path] = facts.st_size
        self._bytes += facts.st_size
        if facts.st_mode & 0o100:
            self.executables.add(path)

    def _holds(self, real: str) -> bool:
        path = Path(real)
        return path.is_relative_to(self._real_root) and ".git" not in path.relative_to(self._real_root).parts

    def locate(self, path: str) -> str:
        top, _, rest = path.partition("/")
        return os.path.join(self._mounts[top], rest) if top in self._mounts else self._start + path

    def mount(self, top: str, folder: Path) -> None:
        """Show another folder's files as if they were in this one's subfolder `top`."""
        other = Tree(folder)
        self.sizes = {path: size for path, size in self.sizes.items() if not path.startswith(f"{top}/")}
        self.sizes |= {f"{top}/{path}": size for path, size in other.sizes.items()}
        self.executables |= {f"{top}/{path}" for path in other.executables}
        self.escapes += [f"{top}/{path}" for path in other.escapes]
        self._mounts[top], self._sorted = other.root, []

    def forget(self, paths: Container[str]) -> None:
        self.sizes = {path: size for path, size in self.sizes.items() if path not in paths}
        self._sorted = []

    def is_mounted(self, path: str) -> bool:
        return path.partition("/")[0] in self._mounts

    def root_of(self, path: str) -> str:
        """The folder that a file really lies in: this one, or one that is mounted."""
        return self._mounts.get(path.partition("/")[0], self.root)

    def below(self, folder: str) -> list[str]:
        """The files and escaping links at any depth in a folder, relative to it."""
        self._sorted = self._sorted or sorted([*self.sizes, *self.escapes])
        prefix = f"{folder.rstrip('/')}/" if folder else ""
        first, last = (bisect_left(self._sorted, edge) for edge in (prefix, f"{prefix}\U0010ffff"))
        return [path[len(prefix) :] for path in self._sorted[first:last]]

    def is_lfs_pointer(self, path: str) -> bool:
        return self.sizes.get(path, 0) in LFS_POINTER_SIZES and self.data(path).startswith(LFS_POINTER)

    def data(self, path: str) -> bytes:
        return read_bytes(self.locate(path), self.sizes[path])

    def kept(self, place: str) -> bytes:
        """The file at an absolute path, read once for a skill, its whole plugin and the copy that programs run from."""
        if place not in self._kept:
            self._kept[place] = read_bytes(place, self.sizes.get(place.removeprefix(self._start), 0))
        return self._kept[place]

    def text(self, path: str) -> str:
        if self.sizes[path] > MAX_TEXT_BYTES:
            raise Failure(f"it is over the limit of {MAX_TEXT_BYTES // 10**6} MB for one item")
        return _decoded(self.data(path))

    def toml(self, path: str) -> dict[str, Any]:
        return tomli.loads(self.text(path))


def is_ignored(name: str) -> bool:
    return name in IGNORED or name.startswith("._") or name.endswith(TEMPORARY)


def with_parents(path: str) -> list[str]:
    """The path, and then each folder around it."""
    paths = []
    while path:
        paths.append(path)
        path = path.rpartition("/")[0]
    return paths


def too_big(source: str) -> Failure:
    limits = f"{MAX_FILES:,} files and {MAX_BYTES // 10**6} MB"
    return Failure(f"{source} is over the limit for a pack ({limits}). Add a smaller folder from inside it.")


def read_text(path: str | Path) -> str:
    return _decoded(read_bytes(path))


def _decoded(data: bytes) -> str:
    try:
        text = data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise ValueError("it is not UTF-8 text; save it as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
