from pathlib import Path

import click
import msgspec

from agent_assistant.assistants.facts import facts_of
from agent_assistant.cli import plans, scope
from agent_assistant.cli.output import echo_json, json_option, printable
from agent_assistant.install.job import Job, Outcome

FAILS_CHECK = ("edited", "outdated", "unwanted", "missing", "blocked", "unapproved")
WORDS = {"unwanted": "obsolete", "theirs": "yours", "unapproved": "not agreed to"}


@click.command("status")
@scope.assistants_argument
@click.option("--check", is_flag=True, help="Exit 1 if anything is edited, outdated or missing.")
@scope.project_option
@json_option
def command(names: list[str], check: bool, project: Path | None, as_json: bool) -> None:
    """Show what is installed, edited, outdated or missing.

    \b
    Examples:
      agent-assistant status
      agent-assistant status --check --project    # in CI
    """
    job = Job(project)
    outcomes = scope.survey(job, names)
    if as_json:
        assistants = [entry for outcome in outcomes for entry in plans.as_data(outcome)]
        echo_json({"assistants": assistants, "notes": msgspec.to_builtins(job.library_notes)})
    elif not sum(map(_report, outcomes)):
        click.echo(f"Nothing is installed. Run `agent-assistant install{' --project' if project else ''}`.")
    is_off = any(map(_is_off, outcomes)) or bool(project and not job.installed())
    raise SystemExit(int(any(outcome.error for outcome in outcomes) or (check and is_off)))


def _is_off(outcome: Outcome) -> bool:
    return not outcome.plan or any(step.state in FAILS_CHECK for step in outcome.plan.steps)


def _report(outcome: Outcome) -> bool:
    if outcome.error or not (plan := outcome.plan):
        plans.echo_error(outcome)
        return True
    for name in plans.concerned(outcome):
        goal, steps = outcome.goals[name], plans.steps_of(outcome, name)
        off = [step for step in steps if step.state != "current"]
        holds = plans.holdings(one.kind for one in goal.wanted) if goal else "uninstalled, but for what you edited"
        click.echo(f"{click.style(facts_of(name).title, bold=True)}: {holds}{'' if off else '; up to date'}")
        for step in off:
            detail = f": {step.detail}" if step.detail else ""
            click.echo(printable(f"  {WORDS.get(step.state, step.state):9} {plan.root.show(step.path)}{detail}"))
        if goal and plans.tally(off):
            click.echo(f"  Run `agent-assistant install {'--project' if plan.root.is_project else name}`.")
    return bool(plans.concerned(outcome))
