"""A group whose commands are imported only when they are needed, so that each pays only for its own start-up."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

from agent_assistant.base.errors import unknown


class Subcommands(click.Group):
    def __init__(self, *args: Any, places: Mapping[str, str], noun: str = "command", **options: Any) -> None:
        """`places` has MODULE:NAME for each command, from this package on."""
        super().__init__(*args, **options)
        self.places, self.noun = places, noun

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.places)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.places:
            if ctx.resilient_parsing or cmd_name.startswith("-"):
                return None
            raise unknown(self.noun, cmd_name, self.list_commands(ctx))
        module, _, name = self.places[cmd_name].partition(":")
        found: click.Command = getattr(import_module(f"{__package__}.{module}"), name)
        return found
