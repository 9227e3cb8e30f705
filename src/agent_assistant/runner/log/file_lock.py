"""A lock that ends with its process. Importing filelock takes as long as a turn, so only Windows has it."""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PAUSE = 0.01  # seconds between tries


@contextmanager
def holding(file: Path, patience: float = math.inf) -> Iterator[None]:
    """Raises TimeoutError if another still holds it after so many seconds."""
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(file, timeout=patience):
            yield
    else:
        import fcntl

        file.parent.mkdir(parents=True, exist_ok=True)
        deadline = time.monotonic() + patience
        with open(os.open(file, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666), "rb", buffering=0) as lock:
            while True:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() >= deadline:
                        raise TimeoutError(f"{file} is locked") from None
                    time.sleep(PAUSE)
            yield
