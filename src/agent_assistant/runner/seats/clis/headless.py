"""What the assistants' command lines have in common."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, ClassVar

from agent_assistant.base.errors import UsageError
from agent_assistant.base.process import Finished, run_process
from agent_assistant.base.programs import find_program
from agent_assistant.base.text import shortened
from agent_assistant.runner.seats.contract import Request, Seat, SeatFailed, SeatTimedOut

GO_AHEAD = "Take your turn as described above."  # after a prompt that arrived as an earlier conversation
# For an executor whose CLI, started without the project's hooks, leaves out the project's instructions too.
READ_PROJECT_RULES = "Before you edit, read the project's AGENTS.md, CLAUDE.md, GEMINI.md or QWEN.md if it has one."

MODEL_NAME = re.compile(r"\w[\w.:/@+=,()\[\] -]*")  # it goes on a command line, and must not pass for a flag
TRAILING_REDIRECTS = re.compile(r"(\s+\d?>+\s*[\w&./-]+)+$")
RATE_LIMITED = re.compile(r"(?i)\b429\b|too many requests|rate.?limit|usage limit|hit your [\w -]*limit|quota")
NOT_LOGGED_IN = re.compile(
    r"(?i)\b401\b|unauthori[sz]ed|authenticat|auth (method|type)|logged in|\b(log|sign) ?in\b|api.?key|refresh token"
)


class Cli(Seat):
    """An assistant's command line, with the user's own login. The argument is a model."""

    STATE = "found; its login is not checked"
    INSTALL: ClassVar[str]  # how to get it
    LOGIN: ClassVar[str]  # how to log in
    ADVICE: ClassVar[Mapping[str, str]] = {}  # for its own errors, by a text that each holds

    def check_argument(self) -> None:
        if self.argument and not MODEL_NAME.fullmatch(self.argument):
            advice = f"Write {self.NAME}:MODEL, or just {self.NAME!r}."
            raise UsageError(f"{self.argument!r} is not the name of a model. {advice}")

    @property
    def program(self) -> str:
        return self.NAME

    @property
    def model_flag(self) -> list[str]:
        return ["--model", self.argument] if self.argument else []

    def problem(self) -> str | None:
        return None if find_program(self.program) else f"`{self.program}` is not on PATH. {self.INSTALL}."

    def run(
        self,
        request: Request,
        arguments: list[str],
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        give_up_on: bytes | None = None,
    ) -> Finished:
        command, limit = [self.program, *arguments], request.timeout
        try:
            done = run_process(
                command, folder=request.folder, stdin=stdin, env=env, timeout=limit, give_up_on=give_up_on
            )
        except OSError as error:
            raise SeatFailed(self.problem() or f"{self.program} could not be started: {error}.") from None
        if done.timed_out:
            raise self.timed_out(request, done.stderr)
        return done

    def timed_out(self, request: Request, stderr: str = "") -> SeatTimedOut:
        advice = "Raise --timeout."
        if RATE_LIMITED.search(stderr.strip().rpartition("\n")[2]):
            advice = "It was waiting for a rate limit to lift. Resume later, or use another seat."
        return SeatTimedOut(f"{self.program} timed out after {request.timeout:g} s. {advice}")

    def cut_short(self) -> SeatFailed:
        return SeatFailed(f"{self.program}'s reply was cut at the model's output limit. Resume, or use another model.")

    def login_advice(self) -> str:
        return self.LOGIN

    def failure(self, done: Finished, reported: object = None) -> SeatFailed:
        """`reported` is the error in the CLI's structured output, where it gave one."""
        plain = re.sub(r"(?m)^\{.*", "", done.stdout).strip()  # events repeat the prompt, which is not the cause
        said = " ".join(str(reported or done.stderr.strip() or plain or "no message").split())
        for text, advice in self.ADVICE.items():
            if text in said:
                return SeatFailed(f"{self.program} gave no answer ({said}). {advice}.")
        if RATE_LIMITED.search(shortened(said)):
            return SeatFailed(f"{self.program} hit a rate limit ({said}). Wait for it to lift, or use another seat.")
        if NOT_LOGGED_IN.search(shortened(said)):
            advice = self.login_advice()
            return SeatFailed(f"{self.program} is not logged in, or its login was refused ({said}). {advice}.")
        hint = "Check that it is up to date and works by itself"
        return SeatFailed(f"{self.program} gave no answer and exited with code {done.code} ({said}). {hint}.")


def last_event(output: str, kind: str, key: str = "type") -> dict[str, Any]:
    return next(reversed(events(output, kind, key)), {})


def events(output: str, kind: str, key: str = "type") -> list[dict[str, Any]]:
    """The JSON lines of one kind. Wrappers and updaters print other lines among them."""
    found = []
    for line in output.split("\n"):  # splitlines() would also split at U+2028 inside a string
        with suppress(ValueError):
            found.append(json.loads(line))
    return [event for event in found if dig(event, key) == kind]


def dig(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def after_last_tool(output: str, kind: str) -> str:
    """The events after the last tool's result, which is of this kind. What was said before it is not the answer."""
    return output.rpartition(f'"type":"{kind}"')[2]


def whole_reply(request: Request, messages: list[str]) -> str:
    """After the output limit a CLI asks for another message, in which the model goes on or starts again."""
    endings = ("".join(messages[start:]) for start in range(len(messages)))
    return next(filter(request.fits, endings), "".join(messages))


def edited_files(request: Request, paths: Iterable[object]) -> list[str]:
    """A tool that writes through a link changes the file behind it."""
    names = (path for path in paths if isinstance(path, str) and "\0" not in path)
    return sorted({os.path.realpath(request.folder / name) for name in names})


def total(usages: Iterable[object], *fields: str) -> int | None:
    """A CLI that could not count reports 0, which means unknown."""
    numbers = (dig(usage, field) for usage in usages for field in fields)
    return sum(number for number in numbers if isinstance(number, int)) or None


def total_cost(costs: Iterable[object]) -> float | None:
    return sum(cost for cost in costs if isinstance(cost, int | float)) or None


def check_commands(request: Request) -> list[str]:
    """The CLIs permit each command of `a && b | c` on its own, so the check is taken apart."""
    parts = re.findall(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^;&|\n])+""", request.check or "")
    return [TRAILING_REDIRECTS.sub("", part.strip()) for part in parts if part.strip()]


def program_of(command: str) -> str:
    with suppress(ValueError):
        words = shlex.split(command, posix=sys.platform != "win32")  # there, a backslash is part of a path
        return next((word.strip('"') for word in words if not re.match(r"\w+=", word)), command)
    return command
