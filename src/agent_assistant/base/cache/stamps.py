"""Telling that a path is as it was without reading it, as git does: by its size, times, mode and inode."""

import os
from os import lstat  # the one that no watch wraps
from stat import S_ISDIR, S_ISLNK

SECOND = 10**9
TICK = SECOND // 20  # longer than a step of any clock that counts fractions of a second
COARSE_TICK = 3 * SECOND
YEAR_2000 = 946_684_800 * SECOND

Stamp = tuple[int, ...]  # first when the path last changed, or TIMELESS
TIMELESS = -1


def stamp(path: str, entry: "os.DirEntry[str] | None" = None) -> Stamp:
    """A path that ends in a slash stands for the names in that folder. Without it, a folder only has to be there.

    `entry` is the path's own, from a walk that will use its `stat` too.
    """
    try:
        info = entry.stat(follow_symlinks=False) if entry else lstat(path)
    except OSError as error:
        return TIMELESS, error.errno or 0
    if S_ISDIR(info.st_mode) and not path.endswith("/"):
        return TIMELESS, info.st_mode, info.st_ino, info.st_dev, info.st_uid, info.st_gid
    own = (info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_mode, info.st_ino, info.st_dev)
    if S_ISLNK(info.st_mode) and not os.path.islink(real := os.path.realpath(path)):
        target = stamp(real)
        return max(own[0], target[0]), *own, *target
    return own


def is_doubtful(found: Stamp, read_at: int) -> bool:
    """Whether the path could change again and keep this stamp: within one tick of its clock, or if it has none."""
    changed = found[0]
    if changed == TIMELESS:
        return False
    tick = TICK if changed % SECOND else COARSE_TICK
    return not YEAR_2000 < changed < read_at - tick
