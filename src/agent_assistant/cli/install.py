from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import click
import msgspec

from agent_assistant.assistants.known import all_names, spec_of
from agent_assistant.assistants.own import assistants_in, name_in_folder
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, Wanted
from agent_assistant.base.errors import UsageError
from agent_assistant.cli import plans, scope
from agent_assistant.cli.output import count, echo_json, escaped, json_option
from agent_assistant.content.items import BUILTIN
from agent_assistant.install.plan import npm_package
from agent_assistant.install.plan.model import Goal, Plan
from agent_assistant.install.service import EXTRAS, Job, Outcome
from agent_assistant.install.state.root import RECORD
from agent_assistant.packs import installing

EXTRA = click.Choice(EXTRAS, case_sensitive=False)


@click.command("install")
@scope.words_argument
@click.option("--with", "add", type=EXTRA, multiple=True, help="Also install these, now and in later upgrades.")
@click.option("--without", "drop", type=EXTRA, multiple=True, help="Stop installing these.")
@click.option("--force", is_flag=True, help="Replace the files of yours that would be kept, after a backup.")
@click.option("--allow-programs", is_flag=True, help="Agree to the MCP servers, hooks and tool grants of your packs.")
@scope.dry_run_option
@scope.project_option
@json_option
def command(
    names: list[str], project: Path | None, allow_programs: bool, dry_run: bool, as_json: bool, **choices: Any
) -> None:
    """Install or upgrade the library in your assistants.

    ASSISTANT is claude, codex, gemini, antigravity, copilot, cursor, or another that `list` shows. With none,
    those on this machine are offered.

    \b
    Examples:
      agent-assistant install codex
      agent-assistant install --all --with skills
      agent-assistant install claude copilot --project
    """

    def approve(item: str, runs: str) -> bool:
        if allow_programs or (scope.can_ask() and not dry_run):
            click.echo(escaped(f"The {item} would run {plans.without_secrets(runs)}"), err=True)
            return allow_programs or click.confirm("Install it?", err=True)
        return False

    job = Job(project, approve=cache(approve), **choices)
    entries, failed = [], False
    with installing.transaction(job, scope.announce):
        for outcome in installing.install(
            job, scope.to_install(names, job) or _offer(job), plans.progress, dry_run=dry_run
        ):
            if as_json:
                entries += plans.as_data(outcome)
            else:
                _report(job, outcome, dry_run)
            failed |= bool(outcome.error)
    if as_json:
        echo_json({"dry_run": dry_run, "assistants": entries, "notes": msgspec.to_builtins(job.library_notes)})
    else:
        plans.echo_notes(job.library_notes, indent="")
    raise SystemExit(int(failed))


def _offer(job: Job) -> list[str]:
    installed = job.installed()
    if job.project and installed:
        return installed
    known = [*installed, *(assistants_in(job.repository) if job.project else ())]
    found = [name for name in all_names() if name in known or spec_of(name).is_on_machine()]
    if not found:
        raise UsageError(f"No assistant was found on this machine. Name one of: {', '.join(all_names())}.")
    if not scope.can_ask():
        return found
    return scope.to_install([scope.ask_which("Install into", found)], job)


def _report(job: Job, outcome: Outcome, dry_run: bool) -> None:
    if outcome.error or not (plan := outcome.plan):
        plans.echo_error(outcome)
        return
    for name in outcome.concerned():
        goal, steps = outcome.goals[name], outcome.steps_to_report(name)
        changes, is_new = plans.changes(steps, dry_run=dry_run), name not in plan.before.assistants
        if adopted := sum(name in owners for _, owners in plan.adopted.values()):
            adoption = f"{count(adopted, 'file')} {'to adopt' if dry_run else 'adopted'}"
            changes = f"{changes}, {adoption}" if changes else adoption
        if goal and is_new and not dry_run:
            changes = ("has " if goal.in_place else "installed ") + plans.holdings(outcome.kinds(name))
        plans.echo_heading(name, f"{changes or 'nothing to change'} in {plans.place(plan)}")
        plans.echo_steps(plan, steps, dry_run=dry_run)
        if not job.force and npm_package.traces(plan, name):
            click.echo("  note: the npm package of the same name is here too; --force takes over, with backups")
        if goal and (changes or is_new):
            plans.echo_notes(outcome.notes(name))
        if goal and is_new and not dry_run:
            _say_what_next(goal, outcome.items(name))
    plans.echo_put_back(plan, dry_run=dry_run)
    if job.project and not plan.before.assistants and not dry_run:
        settings = ", ".join(file.name for file in (job.registry.file, job.registry.lock_file) if file.exists())
        click.echo(f"Commit {settings} and {RECORD} together with the installed files.")
    if job.project and not dry_run:
        _warn_of_ignored_files(job, plan)


def _warn_of_ignored_files(job: Job, plan: Plan) -> None:
    created = [change.path for change in plan.changes if change.before is None]  # the rest were warned of before
    if created and (ignored := job.repository.ignored(created)):
        more = f" and {len(ignored) - 1} more" if len(ignored) > 1 else ""
        click.echo(
            escaped(f"Git ignores {ignored[0]}{more}, which other clones need. Add them with `git add --force`.")
        )


def _say_what_next(goal: Goal, installed: list[Wanted]) -> None:
    in_place = {one.label for one in goal.in_place}
    commands = [one for one in installed if one.kind == "command" and one.label not in in_place]
    if advice := goal.target.in_project.advice:
        click.echo(f"  {advice}")
    if any((one.pack, one.label) == (BUILTIN, "command cook") for one in commands):
        click.echo(f"  In a new session, type: {goal.target.spec.typed('cook')} add a --verbose flag")
    elif typed := next(filter(None, (_typed(one, goal.target) for one in commands)), ""):
        click.echo(escaped(f"  In a new session, type: {typed}"))


def _typed(command: Wanted, target: Target) -> str:
    """A file of the team's keeps its name, whatever we would call it. Nothing, where that name is not certain."""
    main = command.outputs[0] if command.outputs else None
    if not isinstance(main, File) or not main.source:
        return target.spec.typed(command.label.partition(" ")[2])
    path = PurePosixPath(main.path)
    if path.name == "SKILL.md":
        return target.spec.prefix + path.parent.name
    for folder in filter(path.is_relative_to, target.folders("command")):
        name = name_in_folder("command", path.relative_to(folder).as_posix())
        if ":" not in name or target.spec.separator == ":":
            return target.spec.prefix + name
    return ""
