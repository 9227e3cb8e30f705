"""Reading a file with fewer system calls than `open` makes, which tells when thousands of small ones are read."""

import os

_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_PIECE = 65536


def read_bytes(path: str | os.PathLike[str], likely_size: int = 0) -> bytes:
    """A file that has the likely size is read in one call."""
    descriptor = os.open(path, _READ)
    try:
        data = os.read(descriptor, likely_size + 1 if likely_size else _PIECE)
        if len(data) == likely_size:
            return data
        return b"".join([data, *iter(lambda: os.read(descriptor, _PIECE), b"")])
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        os.close(descriptor)
