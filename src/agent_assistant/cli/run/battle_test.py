from pathlib import Path

import click

from agent_assistant.base.errors import UsageError, unknown
from agent_assistant.cli.output import count
from agent_assistant.cli.run.shared import Common, common_options, seat_option
from agent_assistant.cli.terminal import on_terminal
from agent_assistant.runner.openspec.change import targets, ticked_tasks
from agent_assistant.runner.openspec.journal import changes_folder, open_changes
from agent_assistant.runner.protocols.battle_test.protocol import ROUNDS
from agent_assistant.runner.protocols.debate.protocol import Options, debate_roles, most_turns

CREATE = "Create one with /opsx:new, and its proposal and design with /opsx:continue."


@click.command("battle-test")
@click.argument("change", required=False)
@click.option("--late", is_flag=True, help="Go ahead although some of the change's tasks are done.")
@seat_option("lead")
@seat_option("adversary")
@seat_option("defender")
@common_options(rounds=ROUNDS)
def command(change: str | None, late: bool, common: Common, **seats: str | None) -> None:
    """Debate the proposal and design of an OpenSpec CHANGE before it is built.

    The outcome is proceed, patch-first or rework, and is written to battle-test.md in the change's folder. No patch is
    applied.

    \b
    Examples:
      agent-assistant run battle-test add-login --seat claude --adversary codex
    """
    if not (changes := changes_folder(Path.cwd().resolve())):
        raise UsageError(f"There is no openspec/changes folder in or above {Path.cwd()}, and so no change. {CREATE}")
    root, folder = changes.parents[1], _choose(changes, change)
    manifest = targets(root, folder)
    if not late and (done := ticked_tasks(folder)):
        warning = f"{folder / 'tasks.md'} has {count(done, 'task')} ticked, so this is a late review."
        if not (on_terminal() and click.confirm(f"{warning} Go on?", err=True)):
            raise UsageError(f"{warning} Pass --late to hold it anyway.")
    common.start(
        "battle-test",
        title=folder.name,
        options=Options(manifest, debate_roles()),
        seats={role: seats[role] for role in ("lead", "adversary", "defender")},
        most_turns=most_turns(common.rounds),
        root=root,
    )


def _choose(changes: Path, given: str | None) -> Path:
    if not (names := [folder.name for folder in open_changes(changes) if folder.name.isprintable()]):
        raise UsageError(f"{changes} has no open change. {CREATE}")
    if not given and not on_terminal():
        raise UsageError(f"Name the change to test: {', '.join(names)}.")
    name = Path(given or click.prompt("Which change?", type=click.Choice(names), err=True)).name  # a path will do
    if name not in names:
        raise UsageError(f"{unknown('open change', name, names)} {CREATE}")
    return changes / name
