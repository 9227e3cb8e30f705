"""One tiny turn for each seat, which finds a dead login before a run does. Nothing of the project is sent."""

import os
from contextlib import suppress

from agent_assistant.base.errors import UsageError
from agent_assistant.base.process import scratch_folder
from agent_assistant.base.secret_files import secrets_in_environment
from agent_assistant.base.secrets import hide_secrets
from agent_assistant.base.text import one_line, shortened
from agent_assistant.runner.seats.config import configured_seats
from agent_assistant.runner.seats.contract import Request, Seat, SeatFailed
from agent_assistant.runner.seats.registry import parse_seat, usable
from agent_assistant.runner.seats.sandbox import nested_clis_blocked

TIMEOUT = 120  # seconds; a local server may have to load its model
SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}


def seats_to_try() -> list[Seat]:
    """Those of the user's config, with their models, and each other kind that is on this machine."""
    if nested_clis_blocked():
        raise UsageError("No seat can be tried inside Codex's sandbox. Run this outside it.")
    configured = dict.fromkeys(map(parse_seat, configured_seats().values()))
    seats = [seat for seat in configured if seat.STATE]
    for name, problem in usable().items():
        if not problem and all(name != seat.NAME for seat in seats):
            with suppress(UsageError):  # it needs a model, which only the config can name
                seats.append(parse_seat(name))
    return seats


def try_seat(seat: Seat) -> str | None:
    """Why it gave no answer, or None if it did."""
    with scratch_folder() as empty:
        request = Request(
            role="reviewer",
            expects="PROBE",
            round=1,
            instructions='This only tests the connection. Use no tool, and reply with {"ok": true}.',
            material="",
            schema=SCHEMA,
            folder=empty,
            may_write=False,
            check=None,
            timeout=TIMEOUT,
        )
        try:
            seat.require_same_provider(request)
            answer = seat.take_turn(request)
        except SeatFailed as error:
            return shortened(one_line(hide_secrets(str(error), secrets_in_environment(os.environ))))
    return None if answer.text.strip() else "Its reply was empty."
