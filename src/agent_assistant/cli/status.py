from pathlib import Path

import click
import msgspec

from agent_assistant.base.errors import UsageError
from agent_assistant.cli import plans, scope
from agent_assistant.cli.output import echo_json, escaped, json_option
from agent_assistant.install import gate
from agent_assistant.install.plan.model import Plan, Step
from agent_assistant.install.service import Job, Outcome
from agent_assistant.packs.installing import survey

WORDS = {"unwanted": "obsolete", "theirs": "yours", "left": "yours", "unapproved": "skipped", "held": "kept"}


@click.command("status")
@scope.assistants_argument
@click.option(
    "--check", is_flag=True, help="Exit 1 if anything is edited, outdated, missing or, in a project, shadowed."
)
@click.option("--strict", is_flag=True, help="In a project, also exit 1 if there is an item that no pack manages.")
@scope.project_option
@json_option
def command(names: list[str], check: bool, strict: bool, project: Path | None, as_json: bool) -> None:
    """Show what is installed, edited, outdated or missing.

    \b
    Examples:
      agent-assistant status
      agent-assistant status --check --project    # in CI
    """
    if strict and not project:
        raise UsageError("--strict is for a project. Give --project too.")
    job = Job(project)
    outcomes = survey(job, names, scope.announce)
    problems = gate.problems(job, outcomes)
    unmanaged = gate.unmanaged_items(job, outcomes) if strict else []
    problems += [f"No pack manages {path}. Move it into one, or delete it." for path in unmanaged]
    if as_json:
        assistants = [entry for outcome in outcomes for entry in plans.as_data(outcome)]
        echo_json({"assistants": assistants, "problems": problems, "notes": msgspec.to_builtins(job.library_notes)})
    else:
        if not sum(_report(job, outcome) for outcome in outcomes):
            install = " ".join(["agent-assistant install", *names, *["--project"] * bool(project)])
            click.echo(f"Nothing is installed{scope.for_names(names)}. Run `{install}`.")
        for problem in dict.fromkeys(problems):
            click.echo(escaped(problem))
    failed = any(outcome.error for outcome in outcomes)
    raise SystemExit(int(failed or bool(unmanaged) or ((check or strict) and not gate.passes(job, outcomes))))


def _report(job: Job, outcome: Outcome) -> bool:
    if outcome.error or not (plan := outcome.plan):
        plans.echo_error(outcome)
        return True
    for name in outcome.concerned():
        goal, off = outcome.goals[name], outcome.steps_to_report(name)
        holds = plans.holdings(outcome.kinds(name)) if goal else "not installed, but some is left"
        plans.echo_heading(name, f"{holds}; up to date" if goal and not off and not plan.interrupted else holds)
        # An item can have many entries in one file.
        for line in dict.fromkeys(_line(job, outcome, plan, step) for step in off):
            click.echo(escaped(line))
        target = f"{name} --project" if plan.root.is_project else name
        mend = f"agent-assistant {'install' if goal else 'uninstall'} {target}"
        if (
            plans.tally(off)
            or any(step.state in ("unapproved", "ungranted", "left") for step in off)
            or not (goal or off)
        ):
            click.echo(f"  Run `{mend}`.")
        if plan.root.is_project and any(step.state == "theirs" for step in off):
            click.echo("  Delete yours to get the pack's, or exclude the item with `agent-assistant pack update`.")
        if any(step.state == "edited" for step in off):
            click.echo(f"  Your edits are kept. `{mend} --force` moves them to a backup.")
            if goal:
                where = " --project" if job.project else ""
                click.echo(f"  `agent-assistant pack capture{where}` takes them into their source.")
    return bool(outcome.concerned())


def _line(job: Job, outcome: Outcome, plan: Plan, step: Step) -> str:
    detail = plans.detail(step) or (f"in place of our {step.item}" if step.state == "theirs" else "")
    if step.state == "edited" and (made_from := _made_from(job, outcome, step)):
        detail = f"{detail}, {made_from}" if detail else made_from
    line = f"  {WORDS.get(step.state, step.state):9} {plan.root.show(step.path)}"
    return f"{line}: {detail}" if detail else line


def _made_from(job: Job, outcome: Outcome, step: Step) -> str:
    from agent_assistant.install.edits import edit_of

    edit = edit_of(job, outcome, step)
    return f"made from {', '.join(source.shown for source in edit.sources)}" if edit and edit.sources else ""
