"""The contract between the engine and whatever takes a turn."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from agent_assistant.base.secrets import hide_secrets
from agent_assistant.runner.seats.config_file import Option


class Request(Struct, frozen=True, kw_only=True):
    role: str  # the seat's part in the debate: lead, executor, reviewer, ...
    expects: str  # the reply type: REVIEW, SUBMISSION, ...
    round: int
    instructions: str  # our own text: the role, and how to reply
    material: str  # the task, diffs and earlier replies: text that no CLI may expand
    schema: dict[str, Any]
    folder: Path
    may_write: bool
    check: str | None  # the one command that a writing seat may run
    timeout: float
    hide: Callable[[str], str] = hide_secrets  # for what a seat reads for its model
    fits: Callable[[str], bool] = bool  # whether a text is a reply of the schema

    @property
    def prompt(self) -> str:
        return f"{self.instructions}\n\n{self.material}"


class Answer(Struct, frozen=True, kw_only=True):
    """What is unknown is None, never 0."""

    text: str
    tokens: int | None = None
    cost_usd: float | None = None
    edited: list[str] = []  # the files that the seat's own tools wrote, absolute or relative to its folder


class SeatFailed(Exception):
    """The turn gave no answer. The message names the cause and the next step."""


class SeatTimedOut(SeatFailed):
    pass


@dataclass(frozen=True)
class Seat:
    """Whoever takes a role's turns. A subclass says all that the rest of the program knows of its kind."""

    argument: str = ""  # what follows the colon in SEAT: a model or a command

    NAME: ClassVar[str]
    OTHER_NAMES: ClassVar[tuple[str, ...]] = ()  # besides the aliases in its assistant's spec
    OPTIONS: ClassVar[tuple[Option, ...]] = ()  # its own keys in the user's config
    PROMPT_LIMIT: ClassVar[int]  # bytes
    STATE: ClassVar[str] = ""  # what `doctor` says if it finds no problem; empty if there is nothing to look for
    CAN_WRITE: ClassVar[bool] = True  # whether it can be an executor
    JUDGES_A_COPY: ClassVar[bool] = False  # a judge's folder is a copy of the tree, with secrets hidden
    REWRITES: ClassVar[tuple[str, ...]] = ()  # files that its program changes unasked, so a review's copy lacks them
    NEEDS_NETWORK: ClassVar[bool] = True
    WAITS: ClassVar[bool] = False  # the run stops for it, and its reply comes through `runs reply`
    IS_A_PERSON: ClassVar[bool] = False
    REMEMBERS: ClassVar[bool] = False  # it may have seen other roles' turns, so its independence is not enforced

    def check_argument(self) -> None:
        """Raises UsageError for an argument that this kind does not take."""

    def __str__(self) -> str:
        return f"{self.NAME}:{self.argument}" if self.argument else self.NAME

    def problem(self) -> str | None:
        """Why the seat cannot be used on this machine, found without starting, writing or sending anything."""
        return None

    def require_same_provider(self, request: Request) -> None:
        """Raises SeatFailed if the project in `request.folder` has chosen a provider that the turn would not go to."""

    def take_turn(self, request: Request) -> Answer:
        """Raises SeatFailed if there is no answer. A seat that waits is never asked."""
        raise NotImplementedError
