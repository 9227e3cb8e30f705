"""Printing a run's result: as text, as JSON, or with --format for another tool."""

import io
import sys
from contextlib import redirect_stderr
from typing import TextIO

import click

from agent_assistant.base.errors import UsageError
from agent_assistant.cli.output import echo_json
from agent_assistant.runner.log.events import exit_code
from agent_assistant.runner.log.history import History
from agent_assistant.runner.report import summary

OUTCOME_COLOURS = {0: "green", 1: "red"}  # by exit code, so that the verdict stands out from the progress above it
FORMATS = ("markdown", "sarif", "github")


class DefusedStream(io.TextIOBase):
    """Progress and errors quote seats and name files, and GitHub reads commands from stderr too."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        from agent_assistant.runner.report.annotations import defused

        self.stream.write(defused(text))
        self.stream.flush()
        return len(text)


def _chosen(ctx: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    if name == "github":
        ctx.find_root().with_resource(redirect_stderr(DefusedStream(sys.stderr)))
    return name


format_option = click.option(
    "--format",
    "format_name",
    type=click.Choice(FORMATS, case_sensitive=False),
    callback=_chosen,
    help="Print the result for a comment, for code scanning, or as GitHub's annotations.",
)


def require_one_format(as_json: bool, format_name: str | None) -> None:
    if as_json and format_name:
        raise UsageError("--json and --format each say what is printed. Pass one.")


def _formatted(history: History, name: str) -> str:
    from agent_assistant.runner.report.annotations import as_annotations
    from agent_assistant.runner.report.markdown import as_markdown
    from agent_assistant.runner.report.sarif import as_sarif

    return {"markdown": as_markdown, "sarif": as_sarif, "github": as_annotations}[name](history)


def echo_result(history: History, as_json: bool, format_name: str | None) -> None:
    if as_json:
        echo_json(summary.as_data(history))
    elif format_name:
        if not history.stopped.final:  # no format says how to carry on
            click.echo(summary.as_text(history), err=True)
        click.echo(_formatted(history, format_name).encode(errors="replace"))  # UTF-8, whatever the console has
    else:
        has_tick = "✓".encode(sys.stdout.encoding or "utf-8", errors="ignore")  # a "?" would read as doubt
        outcome, _, rest = summary.as_text(history).replace("✓", "✓" if has_tick else "OK").partition("\n")
        click.secho(outcome, bold=True, fg=OUTCOME_COLOURS.get(exit_code(history.stopped.outcome), "yellow"))
        click.echo(rest)
