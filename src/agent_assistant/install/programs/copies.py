"""The copy of a plugin's files that its installed programs run from.

A copy's folder is named for all that it holds. So an entry in a config file can only ever start the files that were
agreed to, and a new version is written beside the old one, never over it.
"""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from agent_assistant.assistants.dialects import roots
from agent_assistant.assistants.wanted import File
from agent_assistant.base.cache.watch import scan
from agent_assistant.base.reading import read_bytes
from agent_assistant.content.read.tree import IGNORED, MAX_BYTES, MAX_FILES, too_big
from agent_assistant.content.screen.invisible import visible_file
from agent_assistant.install.programs.needed import Read, needed_files
from agent_assistant.install.state.record import digest
from agent_assistant.install.state.root import IGNORE_FILE

NEVER_COPIED = (IGNORED - {"node_modules"}) | {IGNORE_FILE, ".gitattributes"}
_NAMED_PATH = rf"""(?:{roots.REFERENCE})["']?(?P<path>/[^\s"';&|)$*`]*)?"""


class Copy(Struct, frozen=True):
    name: str
    files: list[File]  # relative to the copy
    plugin: str = ""  # where the plugin is in the copy, if that is not its top


def name_of(label: str, files: Iterable[File]) -> str:
    listing = sorted((file.path, digest(file.data)) for file in files)
    return f"{label}-{digest(ascii(listing).encode())}"


def named_paths(command: str) -> list[str]:
    """Each path that follows the plugin's root. The root itself is "."."""
    paths = (found["path"] or "" for found in re.finditer(_NAMED_PATH, command))
    return [os.path.normpath(f"./{path}").replace(os.sep, "/") for path in paths]


def copy_for(label: str, pack: Path, plugin: Path, commands: str, manifests: Collection[Path], read: Read) -> Copy:
    """The copy for a plugin's programs. `manifests` are the files that define them, which they seldom read."""
    named = named_paths(commands)
    top = pack if any(path.startswith("..") for path in named) else plugin
    inside = plugin.relative_to(top)
    starts = {os.path.normpath(inside / path).split(os.sep)[0] for path in named}
    unread = {path.relative_to(top).as_posix() for path in manifests if path.is_relative_to(top)} - {*named}
    sizes = {path: size for path, size in list_files(top, pack).items() if path not in unread}
    paths = list(sizes)
    if "." not in starts:  # a tool that is handed the whole folder may read any of it
        paths = needed_files(top, sizes, starts, commands, read)
    files = [_without_invisible_text(read_file(top, path, read)) for path in paths]
    return Copy(name_of(label, files), files, inside.as_posix())


def _without_invisible_text(file: File) -> File:
    """A hook may hand its Markdown to the model."""
    if not file.path.endswith(".md"):
        return file
    return File(file.path, visible_file(file.data), file.executable)


def list_files(top: Path, boundary: Path) -> dict[str, int]:
    """With their sizes. Unlike the list of a pack's items, this has the packages that its programs import."""
    real, edge = os.path.realpath(top), boundary.resolve()
    sizes: dict[str, int] = {}
    total = 0
    for path, file in _walk(real, "", edge, ()) if _is_within(real, edge) else ():
        sizes[path] = file.stat().st_size
        total += sizes[path]
        if len(sizes) > MAX_FILES or total > MAX_BYTES:
            raise too_big(str(top))
    return sizes


def _walk(folder: str, prefix: str, boundary: Path, above: tuple[str, ...]) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """`folder` is a real path within the boundary, and `above` are those that led to it."""
    if folder in above:
        return
    for entry in scan(folder):
        if entry.name in NEVER_COPIED or entry.name.startswith("._"):
            continue
        real = os.path.realpath(entry) if entry.is_symlink() else entry.path
        if entry.is_symlink() and not (_is_within(real, boundary) and os.path.exists(real)):
            continue
        if entry.is_dir():
            yield from _walk(real, f"{prefix}{entry.name}/", boundary, (*above, folder))
        elif entry.is_file():
            yield prefix + entry.name, entry


def _is_within(real: str, boundary: Path) -> bool:
    try:
        return ".git" not in Path(real).relative_to(boundary).parts
    except ValueError:
        return False


def read_file(top: Path | str, path: str, read: Read = read_bytes) -> File:
    place = os.path.join(top, path) if path else os.fspath(top)
    if ".bin" in place and (link := Path(place)).parent.name == ".bin" and link.is_symlink():
        # npm's commands find their own files from where they really are, so they are started there.
        script = os.path.relpath(link.resolve(), link.parent.resolve())
        return File(path, os.fsencode(f'#!/bin/sh\nexec "${{0%/*}}"/{shlex.quote(script)} "$@"\n'), executable=True)
    return File(path, read(place), executable=bool(os.stat(place).st_mode & 0o100))
