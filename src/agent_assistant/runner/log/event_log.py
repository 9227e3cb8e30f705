"""events.jsonl. Each line ends with a seal over all that came before it, so that an edit shows."""

import json
import os
import time
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from agent_assistant.base.errors import Failure
from agent_assistant.runner.log.events import FORMAT, AnyEvent, Event, Moved, Raised, Started, TurnEnded
from agent_assistant.runner.log.history import History

E = TypeVar("E", bound=Event)
SEAL = b', "seal": "'
DECODER = msgspec.json.Decoder(AnyEvent)


class DamagedLog(Failure):
    exit_code = 3


class Header(msgspec.Struct):
    format: int


class Log:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "events.jsonl"
        self.events: list[Event] = []
        self.history = History(self.events)
        self.seals = [""]
        self._content = b""  # the whole lines; a kill can leave half of one after them

    @classmethod
    def read(cls, folder: Path) -> "Log":
        log = cls(folder)
        content = log.path.read_bytes()
        log._content = content[: content.rfind(b"\n") + 1]
        try:
            for line in log._content.splitlines():
                log._take(line)
            if not log.events or not isinstance(log.events[0], Started):
                raise ValueError("no start")
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise DamagedLog(
                f"{log.path} was altered or damaged at line {len(log.events) + 1}, so the run cannot go on. "
                "Remove that line and those after it to resume from there, or start a new run."
            ) from None
        return log

    def _take(self, line: bytes) -> None:
        if not self.events and (found := msgspec.json.decode(line, type=Header).format) > FORMAT:
            raise Failure(f"{self.path} has format {found}, from a newer release. Upgrade agent-assistant to read it.")
        if line != self._sealed(line.rpartition(SEAL)[0]):
            raise ValueError("broken seal")
        event = DECODER.decode(line)
        if isinstance(event, Moved) and not any(isinstance(e, Raised) and e.id == event.id for e in self.events):
            raise ValueError("no such finding")
        self.events.append(event)

    def _sealed(self, body: bytes) -> bytes:
        self.seals.append(sha256(self.seals[-1].encode() + body).hexdigest()[:16])
        return body + SEAL + self.seals[-1].encode() + b'"}'

    def append(self, event: E) -> E:
        event = replace(event, time=round(time.time(), 3))
        body = json.dumps(msgspec.to_builtins(event), ensure_ascii=False).encode(errors="replace")
        line = self._sealed(body.removesuffix(b"}")) + b"\n"
        with self.path.open("ab") as file:
            file.write(line)
            if isinstance(event, TurnEnded):  # the only kind that costs money to make again
                file.flush()
                os.fsync(file.fileno())
        self._content += line
        self.events.append(event)
        return event

    def mend(self) -> bool:
        """Make the file hold what we know again, and say whether it had to be changed."""
        if self.path.is_file() and self.path.read_bytes() == self._content:
            return False
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        draft.write_bytes(self._content)
        draft.replace(self.path)
        return True
