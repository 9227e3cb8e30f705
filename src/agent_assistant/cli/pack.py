import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from agent_assistant.base.locations import shown
from agent_assistant.cli import pack_add, pack_capture, pack_update, scope
from agent_assistant.cli.output import echo_json, echo_table, json_option
from agent_assistant.cli.pack_options import filter_options, filtered, ref_option, say_to_install
from agent_assistant.cli.pack_summary import echo_items, echo_summary, summarise
from agent_assistant.content.items import BUILTIN
from agent_assistant.content.selection import Selection
from agent_assistant.install.service import Job
from agent_assistant.library.compose import Library
from agent_assistant.library.references import dead_references
from agent_assistant.library.registry import Registry, Source
from agent_assistant.packs import editing, filters, folder
from agent_assistant.packs.sources import parse_source, suggested_names


@click.group("pack")
def command() -> None:
    """Add your team's own agents, rules, commands, skills, MCP servers and hooks.

    \b
    Examples:
      agent-assistant pack show obra/superpowers
      agent-assistant pack add obra/superpowers
      agent-assistant pack list
    """


command.add_command(pack_add.command)
command.add_command(pack_capture.command)
command.add_command(pack_update.update)
command.add_command(pack_update.outdated)


@command.command()
@click.argument("source", metavar="SOURCE|NAME")
@ref_option
@filter_options
@scope.project_option
@json_option
def show(source: str, ref: str, project: Path | None, as_json: bool, **globs: Any) -> None:
    """List a pack's plugins and items, what each costs in context, and all that it would run. Nothing is added.

    \b
    Examples:
      agent-assistant pack show obra/superpowers
      agent-assistant pack show builtin --only 'agents/*'
    """
    with _looking(source, ref, project, globs) as library:
        summary = summarise(library, library.packs[0].name, project)
    if as_json:
        echo_json(summary)
    else:
        echo_items(summary)
        echo_summary(summary, in_full=False, whole_programs=True)


@command.command()
@click.argument("name")
@scope.project_option
@json_option
def remove(name: str, project: Path | None, as_json: bool) -> None:
    """Forget a pack. The next install takes its items out.

    \b
    Example:
      agent-assistant pack remove builtin
    """
    name = editing.remove(Job(project), name)
    if as_json:
        echo_json({"removed": name})
    else:
        click.echo(f"Removed {name}.")
        say_to_install(project)


@command.command("list")
@scope.project_option
@json_option
def list_packs(project: Path | None, as_json: bool) -> None:
    """List the packs, with their sources and pinned commits.

    \b
    Example:
      agent-assistant pack list --project
    """
    registry = Registry(project)
    rows = [
        {"name": name, **msgspec.structs.asdict(source), "commit": pin.commit if (pin := registry.pin(name)) else ""}
        for name, source in registry.settings.packs.items()
    ]
    if as_json:
        echo_json(rows)
        return
    echo_table(
        (
            row["name"],
            _place(source),
            f"{row['ref']} {row['commit'][:12]}".strip(),
            " ".join(filters.as_options(source)),
        )
        for row, source in zip(rows, registry.settings.packs.values(), strict=True)
    )


@command.command()
@click.argument("path", metavar="DIR", type=click.Path(path_type=Path))
def new(path: Path) -> None:
    """Start a pack, with an example agent, command, rule and skill.

    \b
    Example:
      agent-assistant pack new team-config
    """
    folder.create(path, folder.example_files())
    click.echo(f"Made {path}. Edit the examples, then run `agent-assistant pack add {path}`.")


@command.command()
@click.argument("source", metavar="[SOURCE|NAME]", default=".")
@ref_option
@scope.project_option
@json_option
def check(source: str, ref: str, project: Path | None, as_json: bool) -> None:
    """List a pack's dead references, and all that each assistant cannot express. Exit 1 on a fault or a clash.

    \b
    Examples:
      agent-assistant pack check team-config
      agent-assistant pack check https://github.com/obra/superpowers
    """
    with _looking(source, ref, project, {}) as library:
        [pack] = library.packs
        summary = summarise(library, pack.name, project)
        dead = list(dead_references(pack, filters.read_whole(pack)))
    summary["notes"] += msgspec.to_builtins(dead)
    if as_json:
        echo_json(summary)
    else:
        echo_summary(summary, in_full=True, whole_programs=True)
    raise SystemExit(int(bool(dead) or any(note["skipped"] for note in summary["notes"])))


@contextmanager
def _looking(typed: str, ref: str, project: Path | None, globs: dict[str, Any]) -> Iterator[Library]:
    job = Job(project)
    packs = job.registry.settings.packs
    is_a_word = re.fullmatch(r"[\w-]+", typed) and typed != BUILTIN
    if typed in packs or (is_a_word and not os.path.isdir(typed)):
        name = editing.known(job, typed)
        source = replace(packs[name], ref=ref or packs[name].ref)
    else:
        job = Job()  # any folder may be looked at, even from a project
        source = parse_source(typed, ref, job.registry)
        name = BUILTIN if typed == BUILTIN else suggested_names(source)[0]
        job.registry.forget(name)
    with editing.looking(job, name, filtered(source, globs), scope.announce) as library:
        if any(globs.values()):
            filters.check(library.packs[0], filters.read_whole(library.packs[0]), Selection(**globs))
        yield library


def _place(source: Source) -> str:
    path = source.path and shown(Path(source.path))
    place = " ".join(filter(None, (source.git or path, source.folder))) or "(built in)"
    return f"{source.plugin}@{place}" if source.plugin else place
