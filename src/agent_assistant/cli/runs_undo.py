"""`runs undo` and `runs prune`."""

from functools import partial

import click

from agent_assistant.base.text import printable, shown
from agent_assistant.cli.output import count, echo_json, json_option
from agent_assistant.cli.runs_shared import confirm, project_root, run_argument, yes_option
from agent_assistant.cli.terminal import on_terminal
from agent_assistant.runner.log import store, trust
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.workspace import prune as pruning
from agent_assistant.runner.workspace.undo import Plan, undo_run

dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
UNSURE = "changed while the run was at work, perhaps by you, a check or another run"


@click.command()
@run_argument
@click.option("--all", "everything", is_flag=True, help="Also put back what changed meanwhile and may be yours.")
@dry_run_option
@yes_option
@json_option
def undo(run: str | None, everything: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Put back the files that a run is known to have changed. Your own edits are kept.

    \b
    Examples:
      agent-assistant runs undo --dry-run
      agent-assistant runs undo
    """
    root = project_root()
    folder = store.find(root, run)
    if not (yes or dry_run):
        trust.require_consent_to_undo(Log.read(folder), confirm)
    undo_with = partial(undo_run, root, folder)
    agreed: set[str] = set()
    if on_terminal() and not (everything or dry_run or as_json):
        agreed = _ask_about_unsure(undo_with(lambda path: False, dry_run=True))
    plan = undo_with(lambda path: everything or path in agreed, dry_run=dry_run)
    if as_json:
        files = {"restored": plan.restored, "kept": plan.kept, "unsure": plan.unsure, "committed": plan.committed}
        echo_json({"run": folder.name, **files, "backup": plan.backup, "dry_run": dry_run})
    else:
        click.echo(printable(_describe(plan, folder.name, dry_run)))


def _ask_about_unsure(plan: Plan) -> set[str]:
    if not plan.unsure:
        return set()
    click.echo(printable(_listing(f"These {UNSURE}", plan.unsure, plan)), err=True)
    return set(plan.unsure) if click.confirm("Put them back too?", err=True) else set()


def _describe(plan: Plan, run: str, dry_run: bool) -> str:
    parts = []
    if plan.restored:
        verb = "Would put back" if dry_run else "Put back"
        parts.append(_listing(f"{verb} {count(len(plan.restored), 'file')}", plan.restored, plan))
    if set(plan.restored) & set(plan.committed):
        parts.append("Commits stay as they are, so git shows the undoing of committed work as a new change.")
    if plan.kept:
        parts.append(_listing("Kept, because your own work is in them or in their way", plan.kept, plan))
    if plan.unsure:
        parts.append(_listing(f"Left, because they {UNSURE}", plan.unsure, plan))
        parts.append(f"To put those back too: agent-assistant runs undo {run} --all")
    if plan.backup:
        parts.append(f"The versions that were replaced are in {plan.backup}")
    return "\n".join(parts) or "There is nothing to undo."


def _listing(heading: str, paths: list[str], plan: Plan) -> str:
    committed = set(plan.committed)
    lines = [f"  {shown(path)}{' (committed)' if path in committed else ''}" for path in paths]
    return "\n".join([f"{heading}:", *lines])


@click.command()
@run_argument
@click.option("--all", "unfinished", is_flag=True, help="Also those of runs that could still be resumed.")
@click.option("--backups", is_flag=True, help="Also the versions that `runs undo` has replaced.")
@dry_run_option
@json_option
def prune(run: str | None, unfinished: bool, backups: bool, dry_run: bool, as_json: bool) -> None:
    """Delete the snapshots of RUN, or of every finished run. They can then not be undone; their logs stay.

    \b
    Examples:
      agent-assistant runs prune --dry-run
      agent-assistant runs prune --all
    """
    root = project_root()
    named = [store.find(root, run).name] if run else []
    pruned = pruning.prune(root, named, unfinished, dry_run)
    saved = pruning.prune_backups(root, dry_run or not backups)
    size = sum(pruned.freed.values())
    if as_json:
        runs = {"pruned": list(pruned.freed), "spared": pruned.spared, "bytes": size}
        echo_json(runs | {"deleted_backups": saved if backups else [], "dry_run": dry_run})
        return
    verb = "Would delete" if dry_run else "Deleted"
    click.echo(f"{verb} the snapshots of {count(len(pruned.freed), 'run')} ({size / 1e6:,.1f} MB).")
    if saved and backups:
        click.echo(f"{verb} {count(len(saved), 'backup')} of undo.")
    elif saved:
        click.echo(
            f"Kept {count(len(saved), 'backup')} of undo, which may hold secrets. Pass --backups to delete them."
        )
    if pruned.spared:
        why = "going on now" if unfinished else "not finished (pass --all to prune them too)"
        click.echo(printable("\n  ".join([f"Kept those of runs that are {why}:", *map(shown, pruned.spared)])))
