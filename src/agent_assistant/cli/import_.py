from pathlib import Path

import click
import msgspec

from agent_assistant.assistants.known import parse_names, spec_of
from agent_assistant.base.errors import Failure, UsageError
from agent_assistant.cli import plans, scope
from agent_assistant.cli.output import count, echo_json, json_option
from agent_assistant.content.items import Item
from agent_assistant.content.selection import Selection
from agent_assistant.install.service import Job
from agent_assistant.library.compose import Library
from agent_assistant.library.pack import Pack
from agent_assistant.packs import folder
from agent_assistant.packs.adopting import ONLY_SKILLS, adopt
from agent_assistant.packs.home_import import HomeImport
from agent_assistant.packs.importer import Import


@click.command("import")
@click.argument("words", metavar="[ASSISTANT] DIR", nargs=-1)
@scope.project_option
@json_option
def command(words: tuple[str, ...], project: Path | None, as_json: bool) -> None:
    """Make a pack from your own set-up in one assistant, or from all that a repository has.

    What agent-assistant installed is left out. Secrets in servers and hooks become references to environment
    variables, and elsewhere in your own set-up they are hidden.

    \b
    Examples:
      agent-assistant import claude my-setup
      agent-assistant import --project ai
    """
    if len(words) != (1 if project else 2):
        raise UsageError("Give an assistant and a new folder, or --project and a new folder.")
    path = Path(words[-1])
    if project:
        _from_project(project, path, as_json)
    else:
        _from_home(words[0], path, as_json)


def _from_home(assistant: str, path: Path, as_json: bool) -> None:
    names = parse_names([assistant])
    if len(names) != 1:
        raise UsageError("Name one assistant to import from.")
    found = HomeImport(names[0])
    if not found.files:
        plans.echo_notes(found.notes, most=None)
        raise Failure(f"There is nothing of your own to import in {found.root.show()}.")
    folder.create(path, found.files.values())
    items = _items_in(path)
    if as_json:
        _echo_data(found, path, items)
        return
    click.echo(f"Imported {plans.holdings(item.kind for item in items)} from {spec_of(names[0]).title} into {path}")
    _echo_notes(found)
    click.echo(f"Read it before you share it. Run `agent-assistant pack add {path}` to use it.")


def _from_project(project: Path, path: Path, as_json: bool) -> None:
    found = adopt(Job(project), path)
    items = _items_in(path)
    skills = _items_in(project / found.shared_skills, ONLY_SKILLS) if found.shared_skills else []
    if as_json:
        _echo_data(found, path, [*items, *skills])
        return
    held = f", with {plans.holdings(item.kind for item in items)}" if items else ""
    click.echo(f"Made the pack {path}{held}, and added it to this project.")
    if found.in_place:
        click.echo(f"  Left in place, for you to go on editing: {count(len(found.in_place), 'AGENTS.md file')}")
    if skills:
        click.echo(f"  Left in place, and added as a pack: {count(len(skills), 'skill')} in {found.shared_skills}")
    _echo_notes(found)
    click.echo("Run `agent-assistant install --project` to bring it to every assistant.")


def _items_in(path: Path, only: tuple[str, ...] = ()) -> list[Item]:
    return Library([Pack("imported", path, Selection(only))]).installable()


def _echo_notes(found: Import) -> None:
    plans.echo_notes(found.notes, most=None)
    if variables := found.redactor.variables:
        click.echo(f"  Set these variables, whose values were not copied: {', '.join(variables)}")


def _echo_data(found: Import, path: Path, items: list[Item]) -> None:
    listed = [{"kind": item.kind, "name": item.name} for item in items]
    variables, notes = list(found.redactor.variables), msgspec.to_builtins(found.notes)
    echo_json({"pack": path, "items": listed, "variables": variables, "notes": notes})
