"""`runs show` and `runs report`."""

from pathlib import Path

import click

from agent_assistant.base import atomic
from agent_assistant.base.errors import UsageError
from agent_assistant.base.text import printable
from agent_assistant.cli.formats import echo_result, format_option, require_one_format
from agent_assistant.cli.output import echo_json, json_option
from agent_assistant.cli.runs_shared import project_root, run_argument, warn_if_foreign
from agent_assistant.runner.engine.hidden import hidden_history
from agent_assistant.runner.log import store
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.log.history import History


@click.command()
@run_argument
@format_option
@json_option
def show(run: str | None, format_name: str | None, as_json: bool) -> None:
    """Say how a run stands, and print the prompt that it is waiting on.

    \b
    Examples:
      agent-assistant runs show
      agent-assistant runs show --format markdown
    """
    require_one_format(as_json, format_name)
    root = project_root()
    echo_result(_to_show(root, store.find(root, run)), as_json, format_name)


def _to_show(root: Path, folder: Path) -> History:
    log = Log.read(folder)
    warn_if_foreign(log)
    return hidden_history(log.history, root)


@click.command()
@run_argument
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Where to write the page.")
@json_option
def report(run: str | None, output: Path | None, as_json: bool) -> None:
    """Write a run as one HTML page that works offline, and print where it is.

    \b
    Examples:
      agent-assistant runs report
      agent-assistant runs report -o review.html
    """
    from agent_assistant.runner.report.page import render

    root = project_root()
    folder = store.find(root, run)
    if output and output.suffix.lower() not in (".html", ".htm"):  # a slip must not overwrite a log or a source file
        raise UsageError(f"{output} would not open as a page. Give --output a name that ends in .html.")
    history = _to_show(root, folder)
    path = output.resolve() if output else store.inside(root, folder) / "report.html"
    path.parent.mkdir(parents=True, exist_ok=True)
    atomic.write(str(path), render(history).encode(), like=path.stat() if path.is_file() else None, sync=False)
    if as_json:
        echo_json({"run": folder.name, "outcome": history.stopped.outcome, "report": path})
    else:
        click.echo(printable(str(path)))
