"""What the `pack` commands share."""

from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from agent_assistant.cli.scope import Function
from agent_assistant.library.registry import Source

GLOB_HELP = "GLOB matches an item's name, its kind and name (skills/git-*), its plugin, or a path in the pack."
FILTERS = {
    "--only": f"Take only these. {GLOB_HELP}",
    "--exclude": "Leave these out.",
    "--include": "Take these too: excluded, undeclared or in another repository.",
}
ref_option = click.option("--ref", default="", help="A branch, tag or commit of a git pack.")


def filter_options(function: Function) -> Function:
    for name, text in reversed(FILTERS.items()):
        function = click.option(name, metavar="GLOB", multiple=True, help=text)(function)
    return function


def filtered(source: Source, globs: dict[str, Any]) -> Source:
    return replace(source, **{option: (*getattr(source, option), *typed) for option, typed in globs.items()})


def say_to_install(project: Path | None) -> None:
    click.echo(f"Run `agent-assistant install{' --project' if project else ''}` to apply it.")
