"""The one list of seats, and how the user names them: `claude:opus`, `cmd:./review.sh`, `host`, ..."""

from collections import UserDict
from importlib import import_module
from typing import Any

from agent_assistant.assistants.known import name_of
from agent_assistant.base.errors import unknown
from agent_assistant.runner.seats.contract import Seat


class Seats(UserDict[str, Any]):
    """Each kind by its name. One that is given by its place is imported when it is asked for, as a run has few."""

    def __getitem__(self, name: str) -> type[Seat]:
        if isinstance(place := self.data[name], str):
            module, _, attribute = place.partition(":")
            self.data[name] = getattr(import_module(f"{__package__}.{module}"), attribute)
        kind: type[Seat] = self.data[name]
        return kind


SEATS = Seats(
    claude="clis.claude:Claude",
    codex="clis.codex:Codex",
    gemini="clis.gemini:Gemini",
    copilot="clis.copilot:Copilot",
    cursor="clis.cursor:Cursor",
    agy="clis.agy:Agy",
    opencode="clis.opencode:OpenCode",
    qwen="clis.qwen:Qwen",
    pi="clis.pi:Pi",
    api="api.seat:Api",
    llama="api.seat:Llama",
    cmd="cmd:Cmd",
    host="waiting:Host",
    human="waiting:Human",
)


def parse_seat(text: str) -> Seat:
    name, _, argument = (part.strip() for part in text.partition(":"))
    kind: type[Seat] = SEATS.get(name.lower()) or _by_another_name(name)
    seat = kind(argument)
    seat.check_argument()
    return seat


def _by_another_name(name: str) -> type[Seat]:
    kinds: list[type[Seat]] = list(SEATS.values())
    for kind in kinds:
        if name.lower() in kind.OTHER_NAMES or _assistant(name.lower()) == _assistant(kind.NAME):
            return kind
    raise unknown("seat", name, SEATS)


def kind_of(logged: str) -> type[Seat]:
    """The kind of a seat that a log names. One that this version does not know has the defaults."""
    kind: type[Seat] = SEATS.get(logged.partition(":")[0], Seat)
    return kind


def usable() -> dict[str, str | None]:
    """For each seat that needs something on this machine, its problem or None. Starts and writes nothing."""
    return {name: kind().problem() for name, kind in SEATS.items() if kind.STATE}


def states() -> dict[str, str]:
    """The same in words. Only a turn shows whether a login works, so no seat is promised to."""
    return {name: problem or SEATS[name].STATE for name, problem in usable().items()}


def _assistant(name: str) -> str:
    return name_of(name) or name
