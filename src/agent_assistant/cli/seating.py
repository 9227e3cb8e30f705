"""Seating a run's roles, with questions on a terminal for those that have no seat yet."""

from collections.abc import Mapping, Sequence

import click

from agent_assistant.base.errors import UsageError
from agent_assistant.cli.terminal import on_terminal
from agent_assistant.runner.seats import assign
from agent_assistant.runner.seats.config import set_value
from agent_assistant.runner.seats.contract import Seat
from agent_assistant.runner.seats.registry import SEATS, parse_seat, usable
from agent_assistant.runner.seats.waiting import Human


def choose_seats(
    named: Mapping[str, Sequence[str]], default: str | None = None, fallback: str | None = None
) -> dict[str, list[str]]:
    """`named` holds each role's own flags, `default` is --seat and `fallback` is --fallback-seat."""
    seats = {role: assign.chosen_seats(role, flags, default, fallback) for role, flags in named.items()}
    if missing := [role for role in seats if not seats[role]]:
        _ask_for(missing, seats)
    return {role: [_ready(role, seat, fallback) for seat in seats[role]] for role in seats}


def _ready(role: str, wanted: Seat, fallback: str | None) -> str:
    seat = assign.ready(role, wanted, fallback)
    if seat != wanted:
        click.echo(f"{wanted} cannot run inside Codex's sandbox, so {seat} is the {role}.", err=True)
    return str(seat)


def _ask_for(roles: Sequence[str], seats: dict[str, list[Seat]]) -> None:
    if not on_terminal():
        raise UsageError(
            f"No seat is chosen for the {', '.join(roles)}. Pass {' '.join(f'--{role} SEAT' for role in roles)}, or "
            "--seat SEAT for all of them, or save one with `agent-assistant config set seats.default SEAT`. "
            "A SEAT is like claude, codex:MODEL, cmd:COMMAND or human."
        )
    click.echo("Your code is sent to the vendors that you choose here.", err=True)
    for role in roles:
        judged = seats.get("executor", []) if role == "reviewer" else []
        seats[role] = [_ask(role, judged)]
    if click.confirm("Remember these seats?", default=True, err=True):
        from agent_assistant.packs import own_folders

        with own_folders.editing_config():
            for role in roles:
                set_value(role, str(seats[role][0]))


def _ask(role: str, judged: Sequence[Seat]) -> Seat:
    """`judged` are the seats whose work this role reviews."""
    able = [name for name, problem in usable().items() if not problem and assign.can_sit(role, SEATS[name]())]
    others = [name for name in able if name not in {seat.NAME for seat in judged}]
    if judged and others:
        click.echo(f"A reviewer from another vendor than the executor's is recommended: {others[0]}.", err=True)
    names = [*able, Human.NAME]
    choices = click.Choice(names, case_sensitive=False)
    name = click.prompt(f"Who is the {role}?", (others or names)[0], type=choices, err=True)
    if SEATS[name].WAITS:
        return parse_seat(name)
    model = click.prompt("Which model? (Enter for its default)", "", show_default=False, err=True)
    return parse_seat(f"{name}:{model}")
