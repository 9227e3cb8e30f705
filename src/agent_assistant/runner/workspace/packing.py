"""Storing thousands of files that no repository has. By itself, git would make a file for each, which is slow."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from agent_assistant.base.git import GitCall
from agent_assistant.runner.workspace.git import Git

LARGEST_PACK = 10_000  # files; while one pack is made, the one before it is added to the index
LARGEST_PACKED = 32_000  # bytes; for a larger file, compressing is most of the work
if sys.platform == "win32":
    PLAIN_FILE = os.O_RDONLY | os.O_BINARY
else:
    PLAIN_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def packed(git: Git, paths: list[str]) -> Iterator[list[str]]:
    """The paths in batches, each as soon as its small files are in a pack.

    Adding them to the index still reads each file, and stores whatever is not in the pack or has changed since.
    """
    batches = [paths[start : start + LARGEST_PACK] for start in range(0, len(paths), LARGEST_PACK)]
    with ThreadPoolExecutor(1) as pool:
        yield from pool.map(partial(_pack, git), batches)


def _pack(git: Git, paths: list[str]) -> list[str]:
    GitCall(git.root, git.env).feed("fast-import", "--quiet", "--depth=0", pieces=_commit(str(git.root), paths))
    return paths


def _commit(root: str, paths: list[str]) -> Iterator[bytes]:
    """A commit that nothing will refer to. It brings the trees of most folders into the pack too."""
    yield b"commit refs/packing\ncommitter <> 0 +0000\ndata 0\n"
    for path in paths:
        needs_quotes = "\n" in path or path[0] == '"'
        if not needs_quotes and (content := _small_file(f"{root}/{path}")) is not None:
            yield b"M 644 inline %b\ndata %d\n%b" % (os.fsencode(path), len(content), content)
    yield b"reset refs/packing\n"


def _small_file(file: str) -> bytes | None:
    if sys.platform == "win32" and os.path.islink(file):
        return None
    try:
        descriptor = os.open(file, PLAIN_FILE)
        try:
            content = os.read(descriptor, LARGEST_PACKED + 1)
        finally:
            os.close(descriptor)
    except OSError:  # it is a link, or git will say what is wrong
        return None
    return content if len(content) <= LARGEST_PACKED else None
