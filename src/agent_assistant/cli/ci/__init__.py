import click

from agent_assistant.cli.subcommands import Subcommands

PLACES = {"pre-commit": "ci.hooks:pre_commit", "pre-push": "ci.hooks:pre_push", "action": "ci.action:action"}


@click.group("ci", cls=Subcommands, places=PLACES)
def command() -> None:
    """Review from a git hook.

    \b
    Examples:
      agent-assistant ci pre-commit --seat claude
    """
