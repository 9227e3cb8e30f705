import shutil
import textwrap
from pathlib import Path
from typing import Any

import click

from agent_assistant.assistants.known import all_names, spec_of, usual_names
from agent_assistant.base.errors import Failure
from agent_assistant.base.locations import APP
from agent_assistant.cli import doctor_seats, plans, scope
from agent_assistant.cli.output import echo_json, echo_table, escaped, json_option
from agent_assistant.install import doctor
from agent_assistant.install.service import Job, Outcome
from agent_assistant.packs.installing import survey
from agent_assistant.runner.seats import registry


@click.command("doctor")
@scope.assistants_argument
@scope.project_option
@doctor_seats.option
@json_option
def command(names: list[str], project: Path | None, seats: bool, as_json: bool) -> None:
    """Check what each assistant will load, its cost in context, and the seats.

    \b
    Examples:
      agent-assistant doctor
      agent-assistant doctor codex --json
      agent-assistant doctor --seats
    """
    if seats:
        doctor_seats.report(as_json)
    job = Job(project)
    try:
        outcomes = survey(job, names, scope.announce)
    except Failure as cause:  # the library cannot be loaded, which says nothing of the rest
        installed = tuple(job.installed())
        outcomes = [Outcome(installed, error=str(cause)), Outcome(tuple({*all_names()} - {*installed}))]
    found = {name: _examine(outcome, name) for outcome in outcomes for name in outcome.names}
    reports = [found[name] for name in names or all_names()]
    if as_json:
        usable = [
            {"seat": seat, "found": not problem, "problem": problem} for seat, problem in registry.usable().items()
        ]
        echo_json({"assistants": reports, "seats": usable})
    else:
        absent = [] if names else [report for report in reports if _is_absent(report)]
        for report in (report for report in reports if report not in absent):
            _echo(report, project)
        if absent:
            click.echo(textwrap.fill(f"Also not found: {', '.join(report['assistant'] for report in absent)}", 100))
        click.secho("\nSeats for debates", bold=True)
        echo_table((f"  {seat}", state) for seat, state in registry.states().items())
        if not shutil.which(APP):
            click.echo(f"\n{APP} is not on PATH, so commands call it by its full path. `pipx ensurepath` adds it.")
    raise SystemExit(int(any(outcome.error for outcome in outcomes)))


def _examine(outcome: Outcome, name: str) -> dict[str, Any]:
    goal, plan = outcome.goals.get(name), outcome.plan
    return {
        "assistant": name,
        "found": spec_of(name).is_on_machine(),
        "installed": bool(goal),
        "context_bytes": doctor.context_bytes(goal.target, outcome.items(name)) if goal else None,
        "error": outcome.error or None,
        "warnings": list(doctor.warnings(plan, name, goal)) if plan else [],
    }


def _is_absent(report: dict[str, Any]) -> bool:
    """Whether it is one of the rarer assistants, and there is nothing to say of it."""
    has_news = any(report[key] for key in ("found", "installed", "error", "warnings"))
    return report["assistant"] not in usual_names() and not has_news


def _echo(report: dict[str, Any], project: Path | None) -> None:
    name, size = report["assistant"], report["context_bytes"]
    if report["error"]:
        state = report["error"]
    elif report["installed"]:
        cost = "its cost in context is not known" if size is None else f"adds about {size:,} bytes to every request"
        state = f"installed; {cost}"
    else:
        install = f"{APP} install {name}{' --project' if project else ''}"
        state = f"not installed; run `{install}`" if report["found"] else "not found on this machine"
    plans.echo_heading(name, state)
    for warning in report["warnings"]:
        click.echo(f"  {click.style('warning', fg='yellow')}: {escaped(warning)}")
