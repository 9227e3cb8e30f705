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
from agent_assistant.base.text import edit_text
from agent_assistant.content.read.tree import IGNORED, MAX_BYTES, MAX_FILES, too_big
from agent_assistant.install.programs.needed import needed_files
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


def copy_for(label: str, pack: Path, plugin: Path, commands: str, manifests: Collection[Path]) -> Copy:
    """The copy for a plugin's programs. `manifests` are the files that define them, which they seldom read."""
    named = named_paths(commands)
    top = pack if any(path.startswith("..") for path in named) else plugin
    inside = plugin.relative_to(top)
    starts = {os.path.normpath(inside / path).split(os.sep)[0] for path in named}
    unread = {path.relative_to(top).as_posix() for path in manifests if path.is_relative_to(top)} - {*named}
    paths = [path for path in list_files(top, pack) if path not in unread]
    if "." not in starts:  # a tool that is handed the whole folder may read any of it
        paths = needed_files(top, paths, starts, commands)
    files = [_without_invisible_text(read_file(top, path)) for path in paths]
    return Copy(name_of(label, files), files, inside.as_posix())


def _without_invisible_text(file: File) -> File:
    """A hook may hand its Markdown to the model."""
    if file.data.isascii() or not file.path.endswith(".md"):
        return file
    from agent_assistant.content.screen.invisible import visible

    return File(file.path, edit_text(file.data, visible), file.executable)


def list_files(top: Path, boundary: Path) -> list[str]:
    """Unlike the list of a pack's items, this has the packages that its programs import."""
    paths, size = [], 0
    for path, file in _walk(os.path.realpath(top), "", boundary.resolve(), ()):
        paths.append(path)
        size += file.stat().st_size
        if len(paths) > MAX_FILES or size > MAX_BYTES:
            raise too_big(str(top))
    return paths


def _walk(folder: str, prefix: str, boundary: Path, above: tuple[str, ...]) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """`folder` is a real path, and `above` are those that led to it."""
    if folder in above or not _is_within(folder, boundary):
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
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
    return Path(real).is_relative_to(boundary) and ".git" not in Path(real).relative_to(boundary).parts


def read_file(top: Path, path: str) -> File:
    file = top / path
    if file.parent.name == ".bin" and file.is_symlink():
        # npm's commands find their own files from where they really are, so they are started there.
        script = os.path.relpath(file.resolve(), file.parent.resolve())
        return File(path, os.fsencode(f'#!/bin/sh\nexec "${{0%/*}}"/{shlex.quote(script)} "$@"\n'), executable=True)
    return File(path, file.read_bytes(), executable=bool(file.stat().st_mode & 0o100))
