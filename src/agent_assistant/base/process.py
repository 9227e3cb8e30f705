"""Run a program away from the terminal, and leave nothing of it running."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, TypeVar

from msgspec import Struct

from agent_assistant.base.programs import find_program

T = TypeVar("T")

OUTPUT_LIMIT = 32 << 20  # bytes kept of each stream; a program that prints without end loses the start
BATCH_SPECIALS = set('"%^&|<>!\r\n')

# A guard ends the program's tree, and a sweeper removes a folder, once a pipe closes: however we end, SIGKILL included.
# Windows has windows_job and windows_sweeper for that.
if sys.platform == "win32":
    DETACHED: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    DETACHED: dict[str, Any] = {"start_new_session": True}
    GUARD = [sys.executable, "-I", "-S", str(Path(__file__).with_name("guard.py"))]
    SWEEPER = ["/bin/sh", "-c", 'PATH=/usr/bin:/bin:$PATH; read -r _; [ -e "$0" ] && sleep 2 && rm -rf -- "$0"']

_stops = 0  # how often stop_all has been called
_sweepers: ContextVar[tuple[int, ...]] = ContextVar("sweepers", default=())  # the pipes of this thread's sweepers


class Finished(Struct, frozen=True):
    code: int
    stdout: str
    stderr: str
    timed_out: bool


def run_process(
    command: list[str] | str,
    *,
    folder: Path,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    timeout: float,
    merge_output: bool = False,
    give_up_on: bytes | None = None,
) -> Finished:
    """A string is run by the shell, and `env` adds to our environment. Raises OSError if nothing could be started.

    The program is also ended as soon as its output matches the pattern `give_up_on`.
    """
    if sys.platform == "win32" and not isinstance(command, str):
        # npm's shim calls `node` by name, and cmd.exe would look for that in the project under review first.
        env = {"NoDefaultCurrentDirectoryInExePath": "1", **(env or {})}
    command = command if isinstance(command, str) else _resolve(command)
    options: dict[str, Any] = {
        "cwd": folder,
        "env": {**os.environ, "PWD": os.path.abspath(folder), **(env or {})},
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT if merge_output else subprocess.PIPE,
        **DETACHED,
    }
    with _guarded(command, options) as (process, end):
        stdout, stderr = (_Tail(pipe, give_up_on, end) for pipe in (process.stdout, process.stderr))
        in_background(lambda: _feed(process.stdin, stdin))
        timed_out = not wait_for(in_background(process.wait), timeout)
    return Finished(process.wait(), stdout.text(), stderr.text(), timed_out)


@contextmanager
def _guarded(
    command: list[str] | str, options: dict[str, Any]
) -> Iterator[tuple[subprocess.Popen[bytes], Callable[[], None]]]:
    """Start a program. Calling the function that comes with it, or leaving the block, ends all that it has started."""
    if sys.platform == "win32":
        from agent_assistant.base.windows_job import Job

        with closing(Job()) as job:
            yield job.start(command, **options), job.close
    else:
        program = ["/bin/sh", "-c", command] if isinstance(command, str) else command
        reading, writing = os.pipe()
        pipes = (reading, *_sweepers.get())  # a program that is still ending could make a swept folder again
        with open(reading, "rb"), open(writing, "wb", buffering=0) as lifeline:
            process = subprocess.Popen([*GUARD, ",".join(map(str, pipes)), *program], pass_fds=pipes, **options)
            try:
                yield process, lifeline.close
            finally:
                lifeline.close()
                process.wait()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder, which is removed even if we are killed."""
    folder = tempfile.TemporaryDirectory(prefix="agent-assistant-", ignore_cleanup_errors=True)
    with _swept(folder.name), folder:
        yield Path(folder.name)


@contextmanager
def _swept(folder: str) -> Iterator[None]:
    if sys.platform == "win32":
        from agent_assistant.base.windows_sweeper import sweep_later

        sweep_later(folder)
        yield
    else:
        quiet = subprocess.DEVNULL
        command = [*SWEEPER, folder]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, **DETACHED) as sweeper:
            assert sweeper.stdin
            earlier = _sweepers.set((*_sweepers.get(), sweeper.stdin.fileno()))
            try:
                yield
            finally:
                _sweepers.reset(earlier)


def stop_all() -> None:
    """Pass Ctrl-C on to other threads: each that is waiting ends its program and raises KeyboardInterrupt."""
    global _stops
    _stops += 1


def in_background(work: Callable[[], T]) -> Future[T]:
    """Unlike a thread pool's, this thread never holds up the exit."""
    future: Future[T] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    return future


def wait_for(future: Future[Any], timeout: float) -> bool:
    """Whether the work ended in time. It waits in slices to notice `stop_all`, and Ctrl-C on Windows."""
    stops, deadline = _stops, time.monotonic() + timeout
    while not future.done() and time.monotonic() < deadline:
        wait([future], timeout=0.05)
        if _stops != stops:
            raise KeyboardInterrupt
    return future.done()


def _resolve(command: list[str]) -> list[str]:
    name, *arguments = command
    program = name if os.path.dirname(name) else find_program(name)
    if program is None:
        raise FileNotFoundError(f"{name} is not on PATH")
    # npm's Windows shims are batch files, and cmd.exe reads their arguments as commands.
    if program.lower().endswith((".cmd", ".bat")) and (unsafe := BATCH_SPECIALS & set("".join(arguments))):
        raise OSError(f"{program} is a batch file, which cannot safely be given {''.join(sorted(unsafe))!r}")
    return [program, *arguments]


def _feed(pipe: IO[bytes] | None, text: str) -> None:
    assert pipe
    with suppress(OSError), pipe:  # a program need not read its input
        pipe.write(text.encode(errors="replace"))


class _Tail:
    """The end of a stream, read while the program runs."""

    def __init__(self, pipe: IO[bytes] | None, pattern: bytes | None, on_match: Callable[[], None]) -> None:
        self.pattern, self.on_match = pattern, on_match
        self.chunks: deque[bytes] = deque()
        self.reading = in_background(lambda: self._read(pipe))

    def _read(self, pipe: IO[bytes] | None) -> None:
        if pipe is None:
            return
        size = 0
        with pipe:
            while chunk := os.read(pipe.fileno(), 1 << 16):
                recent = self.chunks[-1][-1000:] + chunk if self.chunks else chunk
                self.chunks.append(chunk)
                if self.pattern and re.search(self.pattern, recent):
                    self.on_match()
                size += len(chunk)
                while size > OUTPUT_LIMIT:
                    size -= len(self.chunks.popleft())

    def text(self) -> str:
        wait([self.reading], timeout=1)  # a process that could not be ended may hold the pipe open
        return b"".join(self.chunks.copy()).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
