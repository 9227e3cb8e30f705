"""`runs list`."""

from pathlib import Path
from typing import Any

import click

from agent_assistant.base.errors import Failure
from agent_assistant.base.text import printable
from agent_assistant.cli.output import echo_json, echo_table, json_option
from agent_assistant.cli.runs_shared import project_root
from agent_assistant.runner.log import store
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.workspace.hiding import Hider


@click.command("list")
@json_option
def list_runs(as_json: bool) -> None:
    """List the runs, oldest first.

    \b
    Examples:
      agent-assistant runs list --json
    """
    root = project_root()
    hider = Hider(root)
    rows = [_row(folder, hider) for folder in store.folders(root)]
    if as_json:
        echo_json(rows)
    elif rows:
        echo_table([printable(" ".join(row[key].split()))[:70] for key in ("run", "outcome", "title")] for row in rows)
    else:
        click.echo("There are no runs in this folder. Start one with `agent-assistant run`.")


def _row(folder: Path, hider: Hider) -> dict[str, Any]:
    try:
        history = Log.read(folder).history
    except (Failure, OSError):
        return {"run": folder.name, "outcome": "unreadable", "protocol": None, "title": "`runs show` says why"}
    started = history.started
    return {
        "run": folder.name,
        "outcome": history.stopped.outcome,
        "protocol": started.protocol,
        "title": hider.hide(started.title),
    }
