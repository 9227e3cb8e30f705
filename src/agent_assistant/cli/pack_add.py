"""`pack add`, and installing the pack in the same run."""

from pathlib import Path
from typing import Any

import click

from agent_assistant.assistants.known import parse_names
from agent_assistant.base.errors import UsageError
from agent_assistant.cli import pack_choice, scope
from agent_assistant.cli.output import echo_json, escaped, json_option
from agent_assistant.cli.pack_options import filter_options, filtered, ref_option, say_to_install
from agent_assistant.cli.pack_summary import echo_summary, summarise
from agent_assistant.content.items import BUILTIN
from agent_assistant.content.selection import Selection
from agent_assistant.install.service import Job
from agent_assistant.packs import editing
from agent_assistant.packs.sources import parse_source


@click.command("add")
@click.argument("source")
@click.argument("assistants", metavar="[ASSISTANT]...", nargs=-1)
@click.option("--name", default="", help="What to call it. The default is the last part of SOURCE.")
@ref_option
@filter_options
@click.option("--install", is_flag=True, help="Then install into the assistants that are named, or those found here.")
@click.option("--allow-programs", is_flag=True, help="With --install, agree to what your packs would run.")
@scope.project_option
@json_option
def command(
    source: str,
    assistants: tuple[str, ...],
    name: str,
    ref: str,
    install: bool,
    allow_programs: bool,
    project: Path | None,
    as_json: bool,
    **globs: Any,
) -> None:
    """Register a pack. Adding it again replaces its options, or with --install adds to them.

    SOURCE is a folder, OWNER/REPO[@REF], a git URL, a browser's URL of a folder or a SKILL.md, PLUGIN@MARKETPLACE,
    or `builtin`.

    \b
    Examples:
      agent-assistant pack add anthropics/skills --only pdf --install claude codex
      agent-assistant pack add ./team-config --project
      agent-assistant pack add wshobson/agents --only 'plugins/python-*'
      agent-assistant pack add python-development@wshobson/agents
      agent-assistant pack add builtin --exclude 'commands/deploy*'
    """
    if not install and (assistants or allow_programs):
        extra = assistants[0] if assistants else "--allow-programs"
        raise UsageError(f"{extra} is understood only with --install. A filter takes one glob, in quotes.")
    if install and as_json:
        raise UsageError("--json reports one step. Run `pack add --json` and then `install --json`.")
    parse_names(list(assistants))  # a mistyped one adds nothing
    job = Job(project)
    new = filtered(parse_source(source, ref, job.registry), globs)
    offers_a_choice = scope.can_ask() and not as_json and source != BUILTIN and new.selection == Selection()
    choose = pack_choice.choose if offers_a_choice else None
    with editing.adding(job, new, name, scope.announce, choose, to_install=install) as added:
        summary = summarise(job.library, added.name, project, with_costs=not install)
    dropped = {"options": added.dropped_options, "items": added.dropped_items}
    if as_json:
        echo_json(summary | {"dropped": dropped})
        return
    echo_summary(summary, in_full=False)
    for what, names in dropped.items():
        if names:
            click.echo(escaped(f"  Adding it again drops these {what}: {', '.join(names)}"))
    if added.is_without_builtin and not project:
        click.echo("  The built-in library does not come with it. `agent-assistant pack add builtin` adds that.")
    if install:
        _install(assistants, project, allow_programs)
    else:
        say_to_install(project)


def _install(assistants: tuple[str, ...], project: Path | None, allow_programs: bool) -> None:
    from agent_assistant.cli import install

    flags = ["--project"] * bool(project) + ["--allow-programs"] * allow_programs
    with install.command.make_context("install", [*flags, "--", *assistants], click.get_current_context()) as context:
        install.command.invoke(context)
