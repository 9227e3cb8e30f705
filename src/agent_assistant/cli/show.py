from pathlib import Path

import click

from agent_assistant.assistants.known import all_names, default_name, parse_names
from agent_assistant.assistants.render import render
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File
from agent_assistant.base.errors import unknown
from agent_assistant.cli import plans, scope
from agent_assistant.cli.output import echo_json, json_option
from agent_assistant.content.items import BUILTIN, Hook, Item, Server
from agent_assistant.install.service import EXTRAS, Job
from agent_assistant.library.compose import Library


@click.command("show")
@click.argument("name")
@click.option(
    "--for", "assistant", metavar="ASSISTANT", default=default_name(), show_default=True, help="Whose format."
)
@scope.project_option
@json_option
def command(name: str, assistant: str, project: Path | None, as_json: bool) -> None:
    """Print an agent, command, rule, skill or team as it would be installed.

    \b
    Examples:
      agent-assistant show reviewer
      agent-assistant show cook:hard --for codex
      agent-assistant show backend-team-reviewer
    """
    job, target = Job(project), Target((parse_names([assistant]) or all_names())[0], project)
    with scope.fetched(job):
        items = _find(job.library, name)
        if all(item.pack == BUILTIN for item in items):
            mains = [one.outputs[0] for one in render(items, target)]
        else:
            rendering = job.goals.rendering(target, frozenset(EXTRAS))
            target.notes.clear()  # they are about other items
            mains = [main for item in items for main in rendering.main_outputs(item)]
    files = {main.path: main.data.decode() if isinstance(main, File) else f"{main.text}\n" for main in mains}
    if any(item.pack != BUILTIN for item in items):
        files = {path: _hidden(text, items) for path, text in files.items()}
    if as_json:
        echo_json([{"path": path, "text": text} for path, text in files.items()])
        return
    for path, text in files.items():
        click.secho(f"==> {job.root(target.name).show(path)}", dim=True, err=True)
        click.echo(text, nl=False)
    if not files:
        plans.echo_notes(target.notes, indent="")


def _hidden(text: str, items: list[Item]) -> str:
    from agent_assistant.base.secrets import hide_values
    from agent_assistant.content.screen.hide import find_in_text
    from agent_assistant.content.screen.redact import secrets_in

    programs: list[object] = [item.settings for item in items if isinstance(item, Server)]
    programs += [{"command": item.command, **item.extra} for item in items if isinstance(item, Hook)]
    return hide_values(text, [*secrets_in(programs), *find_in_text(text)])


def _find(library: Library, typed: str) -> list[Item]:
    """Any assistant's spelling of the name will do, and a team stands for its three roles."""
    name = typed.lower().lstrip("/$").replace(":", "-")
    items: list[Item] = [*library.installable(frozenset({"teams", "skills", "hooks"}))]
    for spelling in (name, name.removesuffix("-auto")):
        team = spelling.removesuffix("-team") + "-team-"
        exact = [item for item in items if item.name.lower().replace(":", "-") == spelling]
        if found := exact or [role for role in library.roles.values() if role.name.startswith(team)]:
            return list(found)
    raise unknown("item", typed, [*(item.name for item in items), *library.teams])
