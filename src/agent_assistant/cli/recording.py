"""Running a command so that its answer can be repeated."""

import io
import os
import sys
import time
from importlib import import_module
from typing import Any

from agent_assistant import cli
from agent_assistant.base.cache import answers
from agent_assistant.base.cache.watch import watching


class _Copying(io.FileIO):
    """A standard stream that keeps what goes through it."""

    def __init__(self, number: int) -> None:
        super().__init__(number, "w", closefd=False)
        self.copy = bytearray()
        self.has_failed = False

    def write(self, data: Any, /) -> int:
        try:
            written = super().write(data)
        except OSError:
            self.has_failed = True
            raise
        self.copy += data[: written or 0]
        return written


def run_and_remember(words: list[str]) -> None:
    started = time.time_ns()
    import_module(f"{cli.__name__}.{words[0]}")  # first, since shutil asks on import what `os.stat` can do
    output, errors = _copied("stdout"), _copied("stderr")
    with watching() as watch:
        try:
            cli.main()
        except SystemExit as end:
            exit_code = end.code if isinstance(end.code, int) else 1
            if output.has_failed or errors.has_failed:  # a closed pipe or a full disk has cut the answer short
                os._exit(exit_code)
            sys.stdout.flush()
            sys.stderr.flush()
            watch.note_code(started)
            watch.stop()
            # A question, a wait, a fetch and a failure all go to stderr, and none of them is to be repeated.
            if watch.is_wanted and watch.is_repeatable and not errors.copy:
                answers.remember(words, watch, answers.Answer(bytes(output.copy), exit_code))
            os._exit(exit_code)  # all is closed, and freeing every item and file would take a twentieth of the run


def _copied(name: str) -> _Copying:
    stream = getattr(sys, name)
    raw = _Copying(stream.fileno())
    setattr(sys, name, io.TextIOWrapper(io.BufferedWriter(raw), stream.encoding, stream.errors, line_buffering=True))
    return raw
