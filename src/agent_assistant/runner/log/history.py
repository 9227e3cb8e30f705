"""What a log adds up to. The summary, the timings, the live view and reports all start from here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeVar

from agent_assistant.runner.log.events import (
    Checked,
    Event,
    Moved,
    Raised,
    Resumed,
    Settings,
    Started,
    Stopped,
    TurnEnded,
    TurnEvent,
)

E = TypeVar("E", bound=Event)
RUNNER = "runner"  # as the author of a finding
SECONDED = "also found"  # the move of a reviewer who raises a point that is there already
START_AGAIN = "An earlier release started this review, so it cannot go on. Start it again with `run review`."


@dataclass
class Point:
    """A finding or a critique, with all that was said about it."""

    raised: Raised
    moves: list[Moved] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.raised.id

    @property
    def status(self) -> str:
        return self.moves[-1].status if self.moves else self.raised.status

    @property
    def authors(self) -> list[str]:
        return [self.raised.by, *(move.by for move in self.moves if move.action == SECONDED)]

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.raised.file, self.raised.line) if part)

    @property
    def patch(self) -> str | None:
        """The edit that the defender last proposed."""
        return next((move.patch for move in reversed(self.moves) if move.patch), None)

    @property
    def headline(self) -> str:
        doubt = "(unverified)" if self.raised.unverified else ""
        return " ".join(f"{self.id} {self.raised.severity} {self.place} {doubt} {self.raised.title}".split())


@dataclass
class History:
    events: Sequence[Event]

    def all(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    def last(self, kind: type[E]) -> E | None:
        return next((event for event in reversed(self.events) if isinstance(event, kind)), None)

    @property
    def started(self) -> Started:
        assert isinstance(self.events[0], Started)
        return self.events[0]

    @property
    def is_stranded(self) -> bool:
        """Whether it is an unfinished review of the first release, which fixed no tree to go on with."""
        return self.started.protocol == "review" and not self.started.target and not self.stopped.final

    @property
    def settings(self) -> Settings:
        return (self.last(Resumed) or self.started).settings

    @property
    def stopped(self) -> Stopped:
        """How the run stands. A log that just breaks off belongs to a run that was killed, or is still going."""
        resumed = False
        for event in reversed(self.events):
            if isinstance(event, Stopped) and (event.waiting or not resumed):
                return event  # killed before it took the reply in, a run is still waiting for it
            if isinstance(event, Stopped | TurnEvent):
                break
            resumed = resumed or isinstance(event, Resumed)
        return Stopped(outcome="interrupted", reason="The run was killed, or is still going in another process.")

    @property
    def turns(self) -> list[TurnEnded]:
        return self.all(TurnEnded)

    @property
    def check(self) -> Checked | None:
        """The last one, unless an executor has changed the project since or is still at it."""
        ended = set[int]()
        for event in reversed(self.events):
            if isinstance(event, Checked):
                return event
            if isinstance(event, TurnEnded) and event.writes and not event.changed:
                ended.add(event.step)
            elif isinstance(event, TurnEvent) and event.writes and event.step not in ended:
                return None
        return None

    @property
    def points(self) -> list[Point]:
        points = {raised.id: Point(raised) for raised in self.all(Raised)}
        for move in self.all(Moved):
            points[move.id].moves.append(move)
        return list(points.values())

    @property
    def duration_ms(self) -> int:
        """The time that the run was going or waiting for a reply, without the time that it lay interrupted."""
        seconds = 0.0
        for before, after in pairwise(self.events):
            if isinstance(before, Stopped) and before.final:
                break
            if not isinstance(after, Resumed) or (isinstance(before, Stopped) and before.waiting):
                seconds += after.time - before.time
        return round(seconds * 1000)
