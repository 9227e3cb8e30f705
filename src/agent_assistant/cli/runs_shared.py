"""What the `runs` commands have in common."""

from pathlib import Path

import click

from agent_assistant.cli.terminal import on_terminal
from agent_assistant.runner.log import store, trust
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.openspec.journal import changes_folder
from agent_assistant.runner.workspace.git import repository_top

run_argument = click.argument("run", required=False)
yes_option = click.option("--yes", is_flag=True, help="Accept the log of a run that you did not start here.")


def project_root() -> Path:
    """Where `runs` looks: here, or failing that where a review or a battle test that was started here keeps its run."""
    here = Path.cwd().resolve()
    if store.folders(here):
        return here
    changes = changes_folder(here)
    others = (changes and changes.parents[1], repository_top(here))
    return next((root for root in others if root and store.folders(root)), here)


def confirm(warning: str) -> bool:
    return on_terminal() and click.confirm(f"{warning}\nGo on?", err=True)


def warn_if_foreign(log: Log) -> None:
    if warning := trust.warning_for(log):
        click.echo(warning, err=True)
