"""`runs learn`."""

import click

from agent_assistant.base.errors import UsageError
from agent_assistant.base.text import printable
from agent_assistant.cli.output import count, echo_json, json_option
from agent_assistant.cli.runs_shared import project_root, run_argument
from agent_assistant.cli.terminal import on_terminal
from agent_assistant.runner import lessons
from agent_assistant.runner.log import store, trust
from agent_assistant.runner.log.event_log import Log


@click.command()
@run_argument
@click.option(
    "--keep", metavar="ID[=LESSON]", multiple=True, help="Keep this finding, or these words for it. Repeat it."
)
@json_option
def learn(run: str | None, keep: tuple[str, ...], as_json: bool) -> None:
    """Keep findings that a run upheld as lessons in REVIEW.md, which later executors and reviewers are given.

    Without --keep, a terminal asks about each finding. Elsewhere they are only listed.

    \b
    Examples:
      agent-assistant runs learn
      agent-assistant runs learn --keep F1 --keep "F2=Amounts are whole cents, never floats."
    """
    root = project_root()
    log = Log.read(store.find(root, run))
    history = log.history
    if warning := trust.warning_for(log):
        raise UsageError(f"{warning} No lesson is taken from it.")
    if history.stopped.outcome in ("waiting", "interrupted"):
        raise UsageError(f"Run {history.started.run} has no verdict yet. Finish it first: `runs show` says how.")
    drafts = {point.id: lessons.draft(point) for point in lessons.upheld(history)}
    is_asking = not keep and not as_json and on_terminal()
    chosen = _ask(drafts) if is_asking else [_named(choice, drafts) for choice in keep]
    added = lessons.keep(root, chosen) if chosen else []
    if as_json:
        echo_json({"run": history.started.run, "upheld": drafts, "file": lessons.FILE, "added": added})
    elif not drafts:
        click.echo("This run upheld no finding.")
    elif keep or is_asking:
        click.echo(printable("\n".join([f"Added {count(len(added), 'lesson')} to {lessons.FILE}.", *added])))
    else:
        click.echo("\n".join(f"{id}: {draft}" for id, draft in drafts.items()))
        click.echo("Nothing was written. For each that the user agrees to keep, pass --keep ID or --keep 'ID=LESSON'.")


def _named(choice: str, drafts: dict[str, str]) -> str:
    id, is_reworded, words = choice.partition("=")
    if not (draft := drafts.get(id.strip().upper())):
        raise UsageError(f"{id!r} is not a finding that this run upheld. It upheld {', '.join(drafts) or 'none'}.")
    return lessons.checked(words if is_reworded else draft)


def _ask(drafts: dict[str, str]) -> list[str]:
    chosen = []
    for id, draft in drafts.items():
        if click.confirm(f"{id}: {draft}\nKeep it as a lesson?", err=True):
            question = "The lesson, as a rule for later work (Enter for the words above)"
            chosen.append(click.prompt(question, draft, show_default=False, value_proc=_checked, err=True))
    return chosen


def _checked(lesson: str) -> str:
    """Click asks again after its own kind of error."""
    try:
        return lessons.checked(lesson)
    except UsageError as error:
        raise click.UsageError(str(error)) from None
