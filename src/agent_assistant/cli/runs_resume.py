"""`runs resume` and `runs reply`."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import click
from msgspec.structs import replace

from agent_assistant.base.errors import UsageError
from agent_assistant.cli.output import count, json_option
from agent_assistant.cli.run import shared
from agent_assistant.cli.runs_shared import confirm, project_root, run_argument, warn_if_foreign, yes_option
from agent_assistant.cli.seating import choose_seats
from agent_assistant.runner import lifecycle
from agent_assistant.runner.engine.replies import UserAnswer
from agent_assistant.runner.log import store, trust
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.log.events import Settings
from agent_assistant.runner.seats.config import ROLES

REPLY_LIMIT = 4 << 20  # bytes


def settings_options(function: shared.Function) -> shared.Function:
    seats = (shared.seat_option(role, multiple=True) for role in ROLES)
    limits = (shared.check_option(), shared.timeout_option(None), shared.max_tokens_option)
    for option in reversed((*seats, shared.default_seat_option, *limits, yes_option, json_option)):
        function = option(function)
    return function


@click.command()
@run_argument
@settings_options
def resume(run: str | None, as_json: bool, **flags: Any) -> None:
    """Carry on with a run. No finished turn is repeated, and the options replace those that it had.

    \b
    Examples:
      agent-assistant runs resume
      agent-assistant runs resume --reviewer gemini --timeout 1800
    """
    _carry_on(store.find(project_root(), run), None, as_json, flags)


@click.command()
@run_argument
@click.option("--file", type=click.File("rb"), default="-", help="Read the reply from this file, not from stdin.")
@settings_options
def reply(run: str | None, file: BinaryIO, as_json: bool, **flags: Any) -> None:
    """Take the reply that a run is waiting for, and carry on.

    \b
    Examples:
      agent-assistant runs reply --file review.json
      echo "Use PostgreSQL" | agent-assistant runs reply
    """
    _carry_on(store.find(project_root(), run), file, as_json, flags)


def _carry_on(folder: Path, file: BinaryIO | None, as_json: bool, flags: dict[str, Any]) -> None:
    log = Log.read(folder)
    history = log.history
    stopped = history.stopped
    if stopped.final:
        warn_if_foreign(log)
    settings = history.settings if stopped.final else _settle(log, **flags)  # asks before the live view starts
    reply, inputs = _read_reply(file) if file else None, []
    # A seat's reply is no part of the work, but the user's answer may well be one of the project's documents.
    if file and stopped.waiting and stopped.waiting.expects != UserAnswer.TYPE:
        with suppress(OSError):
            inputs = [file.fileno()]
    root = project_root()
    shared.conduct(partial(lifecycle.resume, root, folder, settings, reply=reply, inputs=inputs), as_json, root)


def _read_reply(file: BinaryIO) -> str:
    if file.isatty():
        click.echo("Paste the reply, then press Ctrl-D (on Windows, Ctrl-Z and Enter).", err=True)
    if len(data := file.read(REPLY_LIMIT + 1)) > REPLY_LIMIT:
        raise UsageError(f"The reply is over {REPLY_LIMIT:,} bytes. Send only the JSON object.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError("The reply is not UTF-8 text. Save it as UTF-8, and send it again.") from None


def _settle(
    log: Log, yes: bool, seat: str | None, check: str | None, timeout: float | None, max_tokens: int | None,
    **roles: Sequence[str],
) -> Settings:  # fmt: skip
    before = log.history.settings
    named: dict[str, Sequence[str]] = {role: [seat] * len(old) for role, old in before.seats.items()} if seat else {}
    named |= {role: seats for role, seats in roles.items() if seats}
    for role, seats in named.items():
        if len(seats) != (seated := len(before.seats.get(role, ()))):
            raise UsageError(f"This run has {count(seated, f'{role} seat')}, so pass --{role} just that often.")
    if not yes:
        trust.require_consent_to_resume(log, [*named, *(["check"] if check else [])], confirm)
    return replace(
        before,
        seats=before.seats | choose_seats(named),
        check=check or before.check,
        timeout=timeout or before.timeout,
        max_tokens=max_tokens or before.max_tokens,
    )
