"""Finding the file at the far end of our output, as with `| tee log`. It grows during a turn, and is nobody's edit."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO

PROCESSES = Path("/proc")
TIMESTAMP = re.compile(r"(?:\b[A-Z][a-z]{2} |[\d\s:.,/+|TZ\[\]-])*")  # what `ts` or a CI puts before each line


def open_outputs(descriptors: Iterable[int]) -> list[os.stat_result]:
    """The files that these lead to: directly, or on Linux through a pipeline, even before a byte has arrived."""
    found: list[os.stat_result] = []
    for descriptor in descriptors:
        with suppress(OSError):
            found.append(os.fstat(descriptor))
    pipes = [status for status in found if stat.S_ISFIFO(status.st_mode)]
    inputs = _inputs() if pipes else {}
    while pipes:
        pipe = pipes.pop()
        for process in [process for process, status in inputs.items() if os.path.samestat(status, pipe)]:
            del inputs[process]
            written = list(_written_by(process))
            pipes += [status for status in written if stat.S_ISFIFO(status.st_mode)]
            found += written
    return [status for status in found if stat.S_ISREG(status.st_mode)]


def _inputs() -> dict[Path, os.stat_result]:
    """The standard input of each other process of ours."""
    inputs = {}
    try:
        names = os.listdir(PROCESSES)
    except OSError:  # only Linux has it, and a sandbox may forbid it
        names = []
    for name in filter(str.isdigit, names):
        with suppress(OSError):
            link = f"{PROCESSES}/{name}/fd/0"
            if name != str(os.getpid()) and os.readlink(link).startswith("pipe:"):
                inputs[PROCESSES / name] = os.stat(link)
    return inputs


def _written_by(process: Path) -> Iterator[os.stat_result]:
    """A link in fd/ is writable if the file is open for writing."""
    with suppress(OSError):
        for link in list((process / "fd").iterdir()):
            with suppress(OSError):
                if link.lstat().st_mode & stat.S_IWUSR:
                    yield link.stat()


class Transcript:
    """What we have printed. It gives a log away on any system, and when the pipeline is outside our container."""

    def __init__(self) -> None:
        self._text = ""

    def add(self, text: str) -> None:
        self._text += text

    def __bool__(self) -> bool:
        return bool(self._text)

    def may_end(self, file: Path) -> bool:
        """A quick look, which spares reading every changed file whole."""
        if file.is_symlink() or not file.is_file():
            return False
        with file.open("rb") as opened:
            opened.seek(max(0, file.stat().st_size - 1000))
            ending = _lines(opened.read().decode(errors="replace"))[-1:]
        return any(copy.endswith(line[-200:]) for copy in ending for line in _lines(self._text))

    def is_echoed_in(self, added: bytes) -> bool:
        """Whether these bytes are our lines from the first on, and nothing else. That one names the run."""
        text = added.decode("utf-16-le" if b"\0" in added else "utf-8", errors="replace")  # as PowerShell's tee writes
        theirs, ours = _lines(text.lstrip("\ufeff")), _lines(self._text)
        if not theirs or len(theirs) > len(ours):
            return False
        pairs = zip(theirs, ours, strict=False)
        return all(copy.endswith(line) and TIMESTAMP.fullmatch(copy.removesuffix(line)) for copy, line in pairs)

    @contextmanager
    def listening(self) -> Iterator[None]:
        with ExitStack() as stack:
            for stream, redirect in ((sys.stdout, redirect_stdout), (sys.stderr, redirect_stderr)):
                if stream and not stream.isatty():
                    tap: Any = _Tap(stream, self)
                    stack.enter_context(redirect(tap))
            yield


def _lines(text: str) -> list[str]:
    """Without what is not ASCII, since a pipe may have changed its encoding."""
    lines = (re.sub(r"[^ -~]|\?", "", line).strip() for line in text.splitlines())
    return [line for line in lines if line]


class _Tap:
    def __init__(self, stream: TextIO, transcript: Transcript) -> None:
        self._stream, self._transcript = stream, transcript

    def write(self, text: str) -> int:
        written = self._stream.write(text)
        self._transcript.add(text)
        return written

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
