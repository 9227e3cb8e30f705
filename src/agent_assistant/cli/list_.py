from pathlib import Path

import click

from agent_assistant.assistants.known import all_names, spec_of
from agent_assistant.base.errors import unknown
from agent_assistant.cli import scope
from agent_assistant.cli.output import echo_json, echo_table, escaped, json_option
from agent_assistant.install.service import Job

KINDS = ("assistants", "agents", "teams", "commands", "rules", "skills", "workflows", "servers", "hooks", "permissions")


@click.command("list")
@click.argument(
    "kind", default="assistants", shell_complete=lambda ctx, param, start: [k for k in KINDS if k.startswith(start)]
)
@scope.project_option
@json_option
def command(kind: str, project: Path | None, as_json: bool) -> None:
    """List the assistants, or one kind of item in the library.

    KIND is assistants, agents, teams, commands, rules, skills, workflows, servers, hooks or permissions.

    \b
    Examples:
      agent-assistant list
      agent-assistant list commands
    """
    plural = f"{kind.lower().removesuffix('s')}s"
    if plural not in KINDS:
        raise unknown("kind", kind, KINDS)
    job = Job(project)
    rows = _assistants(job) if plural == "assistants" else _items(job, plural)
    if as_json:
        echo_json(rows)
    elif rows:
        echo_table([escaped(_short(cell)) for cell in row.values()] for row in rows)
    else:
        click.echo(f"Your packs hold no {plural}.", err=True)


def _short(cell: str) -> str:
    return cell if len(cell) <= 100 else f"{cell[:97]}..."


def _assistants(job: Job) -> list[dict[str, str]]:
    installed = job.installed()
    return [
        {
            "name": name,
            "title": spec_of(name).title,
            "state": "installed" if name in installed else "found" if spec_of(name).is_on_machine() else "not found",
            "root": job.root(name).show(),
        }
        for name in all_names()
    ]


def _items(job: Job, kind: str) -> list[dict[str, str]]:
    with scope.fetched(job):
        items = getattr(job.library, kind).values()
        return [{"name": item.name, "pack": item.pack, "description": item.description} for item in items]
