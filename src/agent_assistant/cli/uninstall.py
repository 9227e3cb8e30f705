from pathlib import Path

import click

from agent_assistant.assistants.known import all_names, parse_names
from agent_assistant.base.errors import UsageError
from agent_assistant.cli import plans, scope
from agent_assistant.cli.output import count, echo_json, json_option
from agent_assistant.install.service import Job, Outcome
from agent_assistant.packs import installing


@click.command("uninstall")
@scope.assistants_argument
@click.option("--force", is_flag=True, help="Also remove the files that you edited, after a backup.")
@scope.dry_run_option
@scope.project_option
@json_option
def command(names: list[str], force: bool, dry_run: bool, project: Path | None, as_json: bool) -> None:
    """Take out what install put in, and leave everything of yours.

    \b
    Examples:
      agent-assistant uninstall --all
      agent-assistant uninstall codex --dry-run
    """
    job = Job(project, force=force)
    # Those that stay are planned again, if they may have read the files that go.
    needs_packs = len(names) < len(all_names()) and bool(project or job.shares_home())
    with installing.transaction(job, scope.announce, fetch=needs_packs):
        names = names or _ask(job)
        outcomes = installing.uninstall(job, names, plans.progress, dry_run=dry_run)
    if as_json:
        echo_json({"dry_run": dry_run, "assistants": [entry for one in outcomes for entry in plans.as_data(one)]})
    elif not sum(_report(outcome, dry_run) for outcome in reversed(outcomes)):
        click.echo(f"Nothing is installed{scope.for_names(names)}.")
    raise SystemExit(int(any(outcome.error for outcome in outcomes)))


def _ask(job: Job) -> list[str]:
    if not (installed := job.removable()):
        return []
    if not scope.can_ask():
        raise UsageError(f"Name the assistants ({', '.join(installed)}), or give --all.")
    return parse_names([scope.ask_which("Uninstall from", installed)])


def _report(outcome: Outcome, dry_run: bool) -> bool:
    if outcome.error or not (plan := outcome.plan):
        plans.echo_error(outcome)
        return True
    for name in outcome.concerned():
        steps = outcome.steps(name)
        if not outcome.goals[name]:
            removed = count(plans.tally(steps).total(), "file")
            plans.echo_heading(name, f"{'would remove' if dry_run else 'removed'} {removed} from {plans.place(plan)}")
            plans.echo_steps(plan, steps, dry_run=dry_run)
            if any(step.state == "edited" and step.is_kept for step in steps):
                click.echo("  With --force, what you edited goes too, after a backup.")
        elif changes := plans.changes(steps, dry_run=dry_run):  # one that stays may have read the files that go
            plans.echo_heading(name, f"{changes} in {plans.place(plan)}")
    plans.echo_put_back(plan, dry_run=dry_run)
    return not all(map(outcome.goals.get, outcome.concerned()))
