from pathlib import Path

import click

from agent_assistant.base.errors import UsageError
from agent_assistant.base.text import one_line
from agent_assistant.cli.run.shared import Common, common_options, seat_option
from agent_assistant.runner.bundle.manifest import manifest_of
from agent_assistant.runner.bundle.selection import Selection
from agent_assistant.runner.protocols.debate.protocol import ROUNDS, Options, debate_roles, most_turns


@click.command("debate")
@click.argument("file", type=click.Path(dir_okay=False))
@click.option("--lens", metavar="NAME", multiple=True, help="An angle to research first, like cost. Repeat it.")
@seat_option("lead")
@seat_option("adversary")
@seat_option("defender")
@common_options(rounds=ROUNDS)
def command(file: str, lens: tuple[str, ...], common: Common, **seats: str | None) -> None:
    """An adversary attacks the document FILE, a defender answers, and a lead sums up. Nobody edits.

    The outcome is proceed, patch-first or rework. Each lens takes one turn in the adversary's seat.

    \b
    Examples:
      agent-assistant run debate docs/rfc.md --seat claude --adversary codex
      agent-assistant run debate plan.md --lens cost --lens operations --seat gemini
    """
    lenses = list(dict.fromkeys(map(one_line, lens)))
    if not all(lenses):
        raise UsageError("A --lens is empty. Name an angle, like cost, operations or security.")
    manifest = manifest_of([file])
    if not any(Selection(Path.cwd(), manifest).sizes.values()):
        raise UsageError(f"{file} is empty, so there is nothing to debate. Write the document first.")
    common.start(
        "debate",
        title=manifest.title,
        options=Options(manifest, debate_roles(), lenses),
        seats={role: seats[role] for role in ("lead", "adversary", "defender")},
        most_turns=most_turns(common.rounds, len(lenses)),
    )
