"""Storing thousands of files that no repository has. By itself, git would make a file for each, which is slow."""

import os
import stat
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from agent_assistant.runner.workspace.git import Git

LARGEST_PACK = 5_000  # files, which are held in memory
LARGEST_PACKED = 32_000  # bytes; for a larger file, compressing is most of the work


def packed(git: Git, paths: list[str]) -> Iterator[list[str]]:
    """The paths in batches, each as soon as its small files are in a pack.

    Adding them to the index still reads each file, and stores whatever is not in the pack or has changed since.
    """
    batches = [paths[start : start + LARGEST_PACK] for start in range(0, len(paths), LARGEST_PACK)]
    with ThreadPoolExecutor(2) as pool:  # one reads while the other waits for git
        yield from pool.map(partial(_pack, git), batches)


def _pack(git: Git, paths: list[str]) -> list[str]:
    blobs = []
    for path in paths:
        with suppress(OSError):  # git will say so
            file = f"{git.root}/{path}"
            status = os.lstat(file)
            if stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_PACKED:
                with open(file, "rb", buffering=0) as opened:
                    content = opened.read(status.st_size)
                blobs.append(b"blob\ndata %d\n%b" % (len(content), content))
    # It may fail, as when two batches with the same content end at once and want the same name for their packs.
    git.run("fast-import", "--quiet", "--depth=0", stdin=b"".join(blobs), borrow=False)
    return paths
