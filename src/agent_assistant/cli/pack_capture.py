from pathlib import Path

import click
import msgspec

from agent_assistant.base.errors import Failure
from agent_assistant.base.locations import shown
from agent_assistant.cli import scope
from agent_assistant.cli.output import echo_json, escaped, json_option
from agent_assistant.install.service import Job
from agent_assistant.library.registry import PROJECT_FILE, find_project
from agent_assistant.packs import installing


@click.command("capture")
@click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
@scope.dry_run_option
@scope.project_option
@json_option
def command(path: Path | None, dry_run: bool, project: Path | None, as_json: bool) -> None:
    """Take edits of installed files back into their folder pack, or else into your overrides.

    PATH is an installed file or a folder of them. Without it, every edit is taken.

    \b
    Examples:
      agent-assistant pack capture ~/.claude/agents/reviewer.md
      agent-assistant pack capture --project
    """
    from agent_assistant.packs.capturing import capture

    job = Job(project or _project_of(path))
    with installing.transaction(job, scope.announce):
        results = capture(job, path, dry_run=dry_run)
    if path and not results:
        raise Failure(f"{shown(path)} holds no edit of an installed file. `agent-assistant status` lists those.")
    if as_json:
        echo_json(msgspec.to_builtins(results))
    else:
        for one in results:
            done = f"{'Would take' if dry_run else 'Took'} the edit of {one.path} into {', '.join(one.into)}"
            click.echo(escaped(f"Left {one.path} as it is: {one.obstacle}." if one.obstacle else done))
        if not results:
            click.echo("No installed file has been edited.")
        elif not dry_run and any(one.into for one in results):
            click.echo(f"Run `agent-assistant install{' --project' if job.project else ''}` to bring it to the others.")
    raise SystemExit(int(any(one.obstacle for one in results)))


def _project_of(path: Path | None) -> Path | None:
    """A file of this project needs no --project."""
    project = find_project()
    is_inside = path and path.resolve().is_relative_to(project.resolve())
    return project if is_inside and (project / PROJECT_FILE).exists() else None
