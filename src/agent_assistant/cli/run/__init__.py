"""`run PROTOCOL`. Each protocol's command is the `command` of its own module here."""

import click

from agent_assistant.cli.subcommands import Subcommands
from agent_assistant.runner.protocols import PROTOCOLS, module_name

PLACES = {protocol: f"run.{module_name(protocol)}:command" for protocol in PROTOCOLS}


@click.group("run", cls=Subcommands, places=PLACES, noun="protocol")
def command() -> None:
    """Hold a debate between assistants, with the protocol kept by code.

    A SEAT is claude, codex, gemini, copilot, cursor, agy, opencode, qwen, pi or llama, each with an optional :MODEL;
    api:MODEL; cmd:COMMAND for any program; host for the assistant that you are typing in; or human.

    Exits 0 on a pass, 1 on any other verdict, 2 if nothing was started, 3 if interrupted and 4 while it waits for a
    reply.

    \b
    Examples:
      agent-assistant run review --base main --seat claude
      agent-assistant run team "add rate limiting" --executor codex --seat claude --check "pytest -q"
    """
