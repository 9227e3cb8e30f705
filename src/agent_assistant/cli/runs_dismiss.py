"""`runs dismiss`."""

import click

from agent_assistant.base.text import printable
from agent_assistant.cli.output import echo_json, json_option
from agent_assistant.cli.run import shared
from agent_assistant.cli.runs_shared import project_root
from agent_assistant.runner.log import store
from agent_assistant.runner.protocols.review import memory


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--reason", required=True, callback=shared.not_blank, help="Why it is no fault. Reviewers are told.")
@click.option("--run", metavar="RUN", help="The review that raised it, if not the latest.")
@json_option
def dismiss(ids: tuple[str, ...], reason: str, run: str | None, as_json: bool) -> None:
    """Keep a review's finding from coming back for as long as its code stands.

    \b
    Examples:
      agent-assistant runs dismiss F1 --reason "Zero means no limit"
    """
    root = project_root()
    reviews = memory.review_folders(root)
    folder = reviews[-1] if reviews and not run else store.find(root, run)
    points = memory.dismiss(root, folder, [id.upper() for id in ids], reason)
    if as_json:
        echo_json({"run": folder.name, "dismissed": [point.id for point in points]})
    else:
        for point in points:
            click.echo(printable(f"Dismissed {point.headline}"))
