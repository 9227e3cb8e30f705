"""The command line. Each command is the `command` of its own module, imported only when it runs."""

import gc
import io
import os
import sys

import click

from agent_assistant import __version__
from agent_assistant.base.errors import Failure
from agent_assistant.cli.subcommands import Subcommands

# Listed here with what each is for, so that `--help` imports none of them.
COMMANDS = {
    "install": "Install or upgrade the library in your assistants.",
    "uninstall": "Take out what install put in, and leave everything of yours.",
    "status": "Show what is installed, edited, outdated or missing.",
    "diff": "Show what install would change.",
    "doctor": "Check what each assistant will load, and what that costs.",
    "list": "List the assistants, or the items in the library.",
    "show": "Print an item as it would be installed.",
    "skills": "Find the skills that fit a request.",
    "pack": "Add your team's own library, or a public plugin or skill.",
    "import": "Make a pack from what you or a repository have already.",
    "run": "Hold a review or a debate between assistants.",
    "runs": "Look at, carry on or undo the runs in this folder.",
    "ci": "Review from a git hook.",
    "config": "Show or change who takes each seat in a run.",
    "bundle": "Join the files that a manifest names into one text.",
    "journal": "Keep the journal of an OpenSpec change.",
    "completion": "Print the script that turns on tab completion.",
}
MODULES = {name: name for name in (*COMMANDS, "hook")} | {"import": "import_", "list": "list_"}
PLACES = {name: f"{module}:command" for name, module in MODULES.items()}


class Program(Subcommands):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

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


@click.group(
    cls=Program, places=PLACES, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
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


def main() -> None:
    _open_closed_streams()
    _set_encodings()
    try:
        cli(prog_name="agent-assistant", color=False if os.environ.get("NO_COLOR") else None)
    finally:
        gc.freeze()  # the last collection, on the way out, would find nothing either
