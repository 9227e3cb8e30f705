"""The options that every protocol takes, and the way that every sitting ends."""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import partial, wraps
from pathlib import Path
from typing import Any, NoReturn

import click

from agent_assistant.cli.formats import echo_result
from agent_assistant.cli.output import json_option
from agent_assistant.cli.run.interview import interview
from agent_assistant.cli.run.progress import progress
from agent_assistant.cli.seating import choose_seats
from agent_assistant.cli.terminal import on_terminal
from agent_assistant.runner import lifecycle
from agent_assistant.runner.engine.hidden import hidden_history
from agent_assistant.runner.engine.recorder import Listener
from agent_assistant.runner.log.events import FORMAT, Settings, exit_code
from agent_assistant.runner.log.history import History
from agent_assistant.runner.log.store import RUNS, folders
from agent_assistant.runner.report import summary
from agent_assistant.runner.seats.registry import kind_of

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]
SECONDS = click.FloatRange(0, 7 * 24 * 3600, min_open=True)


def not_blank(ctx: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.strip():  # an unset shell variable must not make a check that always passes
        raise click.BadParameter("it is empty.")
    return value


task_argument = click.argument("task", callback=not_blank)
default_seat_option = click.option("--seat", metavar="SEAT", help="The seat for every role that is not named.")
max_tokens_option = click.option(
    "--max-tokens", type=click.IntRange(1), metavar="N", help="Start no turn once the seats have reported this many."
)


def seat_option(role: str, *, multiple: bool = False) -> Decorator:
    text = f"Who is the {role}." + (" Repeat it for several." if multiple else "")
    return click.option(f"--{role}", metavar="SEAT", multiple=multiple, help=text)


def check_option(*, required: bool = False) -> Decorator:
    text = "A command, such as the tests, that must succeed for any pass."
    return click.option("--check", metavar="CMD", required=required, callback=not_blank, help=text)


def timeout_option(default: float | None) -> Decorator:
    text = "The time for each turn and each check."
    return click.option("--timeout", type=SECONDS, default=default, show_default=True, metavar="SECONDS", help=text)


@dataclass(frozen=True)
class Common:
    seat: str | None
    fallback_seat: str | None
    rounds: int
    timeout: float
    max_tokens: int | None
    as_json: bool

    def start(
        self,
        protocol: str,
        *,
        title: str,
        options: object,
        seats: Mapping[str, str | Sequence[str] | None],
        most_turns: int | Callable[[Settings], int],
        root: Path | None = None,
        fixed: lifecycle.Fixed | None = None,
        format_name: str | None = None,
        **more: Any,
    ) -> NoReturn:
        """Seat each role in `seats` (its flag's value, if any), run until the protocol stops, report and exit.

        `root` is the project if that is not the current folder, and `more` holds further settings.
        """
        here = Path.cwd().resolve()
        root = root or here
        named = {role: [flag] if isinstance(flag, str) else flag or [] for role, flag in seats.items()}
        settings = Settings(
            seats=choose_seats(named, self.seat, self.fallback_seat),
            rounds=self.rounds,
            timeout=self.timeout,
            max_tokens=self.max_tokens,
            **more,
        )
        most = most_turns(settings) if callable(most_turns) else most_turns
        if root != here:
            advice = " Give `runs` commands there, as this folder has runs of its own." if folders(here) else ""
            click.echo(f"The project is {root}, and paths are relative to it.{advice}", err=True)
        sit = partial(lifecycle.start, root, protocol, title, options, settings, most, fixed=fixed)
        conduct(sit, self.as_json, root, format_name)


def common_options(*, rounds: int) -> Decorator:
    """Add the shared options to a command, which receives them as one argument: `common`."""
    fallback = "The seat for roles that your config leaves out, and for seats that cannot run in this sandbox."
    options = (
        default_seat_option,
        click.option("--fallback-seat", metavar="SEAT", help=fallback),
        click.option("--rounds", type=click.IntRange(1, 100), default=rounds, show_default=True, help="At most."),
        timeout_option(900),
        max_tokens_option,
        json_option,
    )

    def decorate(function: Function) -> Function:
        @wraps(function)
        def gather(**values: Any) -> None:
            common = Common(**{field.name: values.pop(field.name) for field in fields(Common)})
            function(common=common, **values)

        command: Function = gather
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def conduct(sit: Callable[[Listener], History], as_json: bool, root: Path, format_name: str | None = None) -> NoReturn:
    """Hold a sitting, and further ones for as long as a human at the terminal answers. Then report and exit."""
    while True:
        with _signals_as_ctrl_c(), progress() as listener:
            history = sit(listener)
        waiting = history.stopped.waiting
        if not (waiting and kind_of(waiting.seat).IS_A_PERSON and on_terminal()):
            break
        click.echo(summary.as_text(history), err=True)
        try:
            reply = interview(waiting)
        except click.Abort:
            reply = None
        if reply is None:
            break
        sit = partial(lifecycle.resume, root, root / RUNS / history.started.run, history.settings, reply=reply)
    if history.started.format < FORMAT:  # its first events were stored with their secrets
        history = hidden_history(history, root)
    echo_result(history, as_json, format_name)
    raise click.exceptions.Exit(exit_code(history.stopped.outcome))


@contextmanager
def _signals_as_ctrl_c() -> Iterator[None]:
    """An assistant's shell tool sends TERM when it times out, and the run should then say how to carry on."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
