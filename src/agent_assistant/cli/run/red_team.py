from functools import partial
from pathlib import Path

import click

from agent_assistant.base.errors import UsageError
from agent_assistant.cli.run.shared import Common, check_option, common_options, not_blank, seat_option
from agent_assistant.runner.bundle.manifest import load_manifest, manifest_of
from agent_assistant.runner.bundle.selection import Selection
from agent_assistant.runner.lessons import project_rules
from agent_assistant.runner.protocols.red_team.personas import BUILT_IN, choose_personas
from agent_assistant.runner.protocols.red_team.protocol import PROMPT, ROUNDS, Options, most_turns
from agent_assistant.runner.protocols.shared.roles import methods, skills_for


@click.command("red-team")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option("--manifest", type=click.Path(path_type=Path), help="What to review, as for `agent-assistant bundle`.")
@click.option("--prompt", default=PROMPT, callback=not_blank, help="What the reviewers are to look into.")
@click.option("--persona", metavar="NAME|FILE", multiple=True, help=f"{', '.join(BUILT_IN)}, or a file. Repeat it.")
@seat_option("reviewer", multiple=True)
@click.option("--executor", metavar="SEAT", help="Who revises between iterations. Without this flag, you do.")
@check_option()
@common_options(rounds=ROUNDS)
def command(
    paths: tuple[str, ...],
    manifest: Path | None,
    prompt: str,
    persona: tuple[str, ...],
    reviewer: tuple[str, ...],
    executor: str | None,
    check: str | None,
    common: Common,
) -> None:
    """Have reviewers attack files or folders, each with a persona and blind to the others, until all approve.

    There is one reviewer for each --reviewer or each --persona, whichever are more.

    \b
    Examples:
      agent-assistant run red-team docs/plan.md --reviewer claude --reviewer codex --reviewer gemini
      agent-assistant run red-team src/auth --seat claude --persona security --persona auditor.md
      agent-assistant run red-team --manifest review.yaml --seat codex --executor claude --check "pytest -q"
    """
    if bool(paths) == bool(manifest):
        raise UsageError("Say what to review, either as one PATH or more or with --manifest FILE.")
    wanted = load_manifest(manifest) if manifest else manifest_of(paths)
    Selection(Path.cwd(), wanted)  # to refuse a wrong path before anything is started
    personas = choose_personas(persona, max(1, len(reviewer)))
    roles = methods(reviewer="reviewer", executor="implementer")
    skills = skills_for(f"{wanted.title}\n{prompt}") if executor else {}
    common.start(
        "red-team",
        title=wanted.title,
        options=Options(wanted, prompt, personas, roles, skills, project_rules(Path.cwd().resolve())),
        seats={"reviewer": reviewer} | ({"executor": (executor,)} if executor else {}),
        most_turns=partial(most_turns, len(personas)),
        check=check,
    )
