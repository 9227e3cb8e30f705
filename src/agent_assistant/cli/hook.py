import json
import sys
from contextlib import suppress
from pathlib import Path

import click

from agent_assistant.assistants.target import runner
from agent_assistant.base.errors import Failure
from agent_assistant.runner.log import store
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.log.events import Undone
from agent_assistant.runner.openspec import journal


# Any arguments are taken, because a usage error exits 2, and an assistant reads that as "do not compact".
@click.command(hidden=True, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, metavar="pre-compact")
def command(arguments: tuple[str, ...]) -> None:
    """Run by an assistant before it compacts its context. Always exits 0.

    Journals context.compacted for the OpenSpec change that is being worked on, if it has a journal, and prints a
    reminder of any run that is waiting.

    \b
    Example:
      agent-assistant hook pre-compact < /dev/null
    """
    if arguments[:1] != ("pre-compact",):
        click.echo("The only hook is pre-compact. Run `agent-assistant install` to bring hooks up to date.", err=True)
        return
    told = _told_folder()
    for step in (_journal_compaction, _remind_of_waiting_runs):
        try:
            step(told or Path.cwd())
        except Exception as error:  # nothing that goes wrong here is worth stopping the user's session for
            click.echo(f"agent-assistant: {error}", err=True)


def _told_folder() -> Path | None:
    """Where the assistant says that it works; some start a hook in their own folder."""
    with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError, OSError):
        if not sys.stdin.isatty():
            told = json.loads(sys.stdin.buffer.read())
            return Path(told.get("cwd") or told["workspace_roots"][0])
    return None


def _journal_compaction(folder: Path) -> None:
    if change := journal.current_change(folder):
        journal.append_if_kept(change, "context.compacted")


def _remind_of_waiting_runs(folder: Path) -> None:
    for run in store.folders(folder):
        with suppress(Failure):  # one damaged log does not hide the others
            log = Log.read(run)
            history = log.history
            waiting = history.stopped.waiting
            # A log that came with a cloned repository gets no word into the model's context.
            if waiting and not history.last(Undone) and store.is_trusted(log):
                click.echo(
                    f"Keep this in the summary: run {run.name} is waiting for the {waiting.role}'s {waiting.expects}. "
                    f"`{runner()} runs show {run.name}` prints its prompt again, "
                    f"and `{runner()} runs reply {run.name} --file FILE` takes the reply."
                )
