"""Two runs at once take turns."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent_assistant.locations import APP


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """Lock the home or the project. Locking the folder itself leaves no file behind, even after a kill."""
    if sys.platform == "win32":  # where a folder cannot be locked, and each user has their own temporary folder
        from tempfile import gettempdir

        from filelock import FileLock

        with FileLock(Path(gettempdir(), f"{APP}.lock")):
            yield
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
