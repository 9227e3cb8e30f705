import click

from agent_assistant.cli.subcommands import Subcommands

PLACES = {
    "list": "runs_list:list_runs",
    "show": "runs_show:show",
    "report": "runs_show:report",
    "resume": "runs_resume:resume",
    "reply": "runs_resume:reply",
    "undo": "runs_undo:undo",
    "prune": "runs_undo:prune",
    "dismiss": "runs_dismiss:dismiss",
    "learn": "runs_learn:learn",
}


@click.group("runs", cls=Subcommands, places=PLACES)
def command() -> None:
    """Look at, carry on or undo the runs in this folder. RUN is an id or its start, and defaults to the latest.

    \b
    Examples:
      agent-assistant runs list
      agent-assistant runs resume --reviewer gemini
      agent-assistant runs undo
    """
