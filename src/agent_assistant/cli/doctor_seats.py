"""`doctor --seats`."""

from typing import NoReturn

import click

from agent_assistant.cli.output import echo_json

option = click.option(
    "--seats", is_flag=True, help="Only send each seat one tiny turn, to test its login. This uses a few tokens."
)


def report(as_json: bool) -> NoReturn:
    """Exits with 1 if a seat gave no answer, or if there is none."""
    from agent_assistant.runner.seats.probe import seats_to_try, try_seat

    results = []
    for seat in seats_to_try():
        problem = try_seat(seat)
        results.append({"seat": str(seat), "answered": not problem, "problem": problem})
        if not as_json:
            click.echo(f"{click.style(str(seat), bold=True)}: {problem or 'answered'}")
    if as_json:
        echo_json({"seats": results})
    elif not results:
        click.echo("There is no seat to try. `doctor` says what each one needs.")
    raise SystemExit(0 if results and all(result["answered"] for result in results) else 1)
