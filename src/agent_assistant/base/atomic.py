"""Writing a file so that a reader, or a crash, finds either the old one or the new one."""

import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress

TEMPORARY = ".agent-assistant-tmp"
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def write(
    path: str,
    data: bytes,
    *,
    like: os.stat_result | None,
    executable: bool | None = None,
    private: bool = False,
    sync: bool,
    last_check: Callable[[], object] = lambda: None,
) -> None:
    """The new file gets the mode and owner of `like`. If `private`, others get no rights. `path` must not be a link.

    `last_check` is called when nothing but the rename is left to do. If it raises, the old file stays.
    """
    temporary = path + TEMPORARY
    mode = _mode(stat.S_IMODE(like.st_mode) if like else 0o666, executable, private)
    try:
        _fill(_create(temporary, mode), data, sync)
        if like:
            os.chmod(temporary, mode)  # the umask narrowed it
            if sys.platform != "win32":
                with suppress(OSError):  # not ours to give, or an owner that this container cannot name
                    os.chown(temporary, like.st_uid, like.st_gid)
        last_check()
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def create(path: str, data: bytes, *, executable: bool, private: bool) -> None:
    """A new file in a folder that has a temporary name itself."""
    _fill(os.open(path, _CREATE, _mode(0o666, executable, private)), data, sync=False)


def _mode(mode: int, executable: bool | None, private: bool) -> int:
    if executable is not None:
        mode = mode | (mode & 0o444) >> 2 if executable else mode & ~0o111
    return mode & 0o700 if private else mode


def _fill(descriptor: int, data: bytes, sync: bool) -> None:
    """With fewer system calls than `open` makes, which tells when thousands of small files are written."""
    try:
        while data:
            data = data[os.write(descriptor, data) :]
        if sync:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _create(path: str, mode: int) -> int:
    try:
        return os.open(path, _CREATE, mode)
    except FileExistsError:  # left by a killed run, or a link that must not be followed
        os.unlink(path)
        return os.open(path, _CREATE, mode)


def write_through(path: str | os.PathLike[str], data: bytes, last_check: Callable[[], object] = lambda: None) -> None:
    """Replace a file that cannot be made again, keeping its mode and any link that leads to it."""
    real = os.path.realpath(path)
    write(real, data, like=os.stat(real) if os.path.exists(real) else None, sync=True, last_check=last_check)
