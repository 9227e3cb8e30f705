"""Locks that end with their process. Importing filelock takes as long as a run's turn, so only Windows has it."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from agent_assistant.base.locations import APP

WAITING = f"Waiting for another run of {APP} to finish."
FOREVER = float("inf")
PAUSE = 0.01  # seconds between tries


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """Lock the home or the project, and say so if that means waiting."""
    with ExitStack() as stack:
        try:
            stack.enter_context(_holding_folder(folder, patience=0))
        except TimeoutError:
            print(WAITING, file=sys.stderr)
            stack.enter_context(_holding_folder(folder, FOREVER))
        yield


def appending_to(file: Path) -> AbstractContextManager[object]:
    """On Windows an append is a seek and then a write, so one of two writers can be lost. Elsewhere it is one step."""
    return holding(_stand_in(file)) if sys.platform == "win32" else nullcontext()


def holding(file: Path, patience: float = FOREVER) -> AbstractContextManager[object]:
    """Lock a file that is only for that. Raises TimeoutError if another still holds it after so many seconds."""
    if sys.platform == "win32":
        from filelock import FileLock

        return FileLock(file, timeout=patience)
    file.parent.mkdir(parents=True, exist_ok=True)
    return _flocked(file, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, patience)


def _holding_folder(folder: Path, patience: float) -> AbstractContextManager[object]:
    """Locking the folder itself leaves no file behind, even after a kill. Windows cannot do that."""
    if sys.platform == "win32":
        return holding(_stand_in(folder), patience)
    # A container's user may have a home that does not exist.
    nearest = next(filter(os.path.isdir, (folder, *folder.absolute().parents)))
    return _flocked(nearest, os.O_RDONLY, patience)


def _stand_in(path: Path) -> Path:
    """A file to lock in the path's place. It is in the temporary folder, which on Windows is the user's own."""
    from hashlib import sha256
    from tempfile import gettempdir

    name = sha256(os.fsencode(os.path.normcase(path.resolve()))).hexdigest()[:16]
    return Path(gettempdir(), f"{APP}-{name}.lock")


@contextmanager
def _flocked(path: Path, flags: int, patience: float) -> Iterator[None]:
    deadline = time.monotonic() + patience
    descriptor = os.open(path, flags, 0o666)
    try:
        while not _try_to_lock(descriptor):
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{path} is locked")
            time.sleep(PAUSE)
        yield
    finally:
        os.close(descriptor)


def _try_to_lock(descriptor: int) -> bool:
    if sys.platform != "win32":
        import fcntl

        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False
