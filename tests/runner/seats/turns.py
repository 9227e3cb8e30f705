"""One turn of a seat, outside any run."""

from pathlib import Path

from msgspec.structs import replace

from agent_assistant.runner.seats.contract import Request
from agent_assistant.runner.seats.registry import parse_seat

REQUEST = Request(
    role="reviewer", expects="REVIEW", round=2, instructions="Review.", material="@a.py naïve",
    schema={"type": "object"}, folder=Path(), may_write=False, check=None, timeout=30,
)  # fmt: skip


def take_turn(text, **changes):
    seat, request = parse_seat(text), replace(REQUEST, **changes)
    seat.require_same_provider(request)
    return seat.take_turn(request)
