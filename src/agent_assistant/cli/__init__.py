"""The command line. Each command is the `command` of its own module, imported only when it runs."""

import gc
import io
import os
import sys
from importlib import import_module

import click

from agent_assistant import __version__
from agent_assistant.base.errors import Failure, unknown

COMMANDS = (
    *("install", "uninstall", "status", "diff", "doctor", "list", "show", "skills", "pack", "import"),
    *("run", "runs", "ci", "config", "bundle", "journal", "completion"),
)
HIDDEN = ("hook",)


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS + HIDDEN:
            if ctx.resilient_parsing or cmd_name.startswith("-"):
                return None
            raise unknown("command", cmd_name, COMMANDS)
        module = f"{cmd_name}_" if cmd_name in ("import", "list") else cmd_name
        command: click.Command = import_module(f"{__name__}.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a pager or `head` stops reading
        except (Failure, OSError, UnicodeError) as error:
            click.echo(f"Error: {_explain(error)}", err=True)
            ctx.exit(error.exit_code if isinstance(error, Failure) else 1)


def _explain(error: Exception) -> str:
    from agent_assistant.cli.output import escaped
    from agent_assistant.content.screen.logins import hide_logins

    text = str(error)
    if isinstance(error, OSError) and error.filename:
        text = f"{error.filename}: {error.strerror}. Mend that and run the command again."
    if isinstance(error, UnicodeError):
        text = f"An argument, a file or a file's name is not UTF-8 text ({error}). Retype it, or save it as UTF-8."
    return "\n".join(map(escaped, hide_logins(text).splitlines()))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="agent-assistant", message="%(prog)s %(version)s")
def cli() -> None:
    """Install one library of agents, rules, commands and skills into your coding assistants, and run debates
    between them.

    \b
    Examples:
      agent-assistant install codex
      agent-assistant run review --base main --seat claude
      agent-assistant uninstall --all
    """


def _open_closed_streams() -> None:
    """A stream that was closed for us reads as empty and takes anything, so that no command has to ask."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode, encoding="utf-8")  # noqa: SIM115
            os.set_inheritable(stream.fileno(), True)  # it has the closed one's number, which a child expects
            setattr(sys, name, stream)


def _set_encodings() -> None:
    """Windows gives a pipe a code page such as cp1252, but the assistant at its other end speaks UTF-8."""
    is_wrong = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if is_wrong and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a file's name need not be text


def collect_garbage_seldom() -> None:
    gc.set_threshold(200_000)  # we make many small objects and few cycles, so the usual collections find nothing


def main() -> None:
    _open_closed_streams()
    _set_encodings()
    collect_garbage_seldom()
    try:
        cli(prog_name="agent-assistant", color=False if os.environ.get("NO_COLOR") else None)
    finally:
        gc.freeze()  # the last collection, on the way out, would find nothing either
