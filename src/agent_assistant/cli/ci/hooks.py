"""The git hooks. Each works out what is new, and leaves the rest to `run review`."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from agent_assistant.base.errors import UsageError
from agent_assistant.cli.ci.push_command import push_arguments, pushed_names
from agent_assistant.runner.workspace import outgoing
from agent_assistant.runner.workspace.outgoing import Push
from agent_assistant.runner.workspace.target import repository_of

PASSING_ON = {"ignore_unknown_options": True}
review_options = click.argument("options", nargs=-1, type=click.UNPROCESSED, metavar="[REVIEW OPTIONS]...")


@click.command("pre-commit", context_settings=PASSING_ON)
@review_options
def pre_commit(options: tuple[str, ...]) -> None:
    """Review what is being committed, with the options of `run review`. Of a merge, only the files that it resolves.

    \b
    Examples:
      agent-assistant ci pre-commit --fail-on blocker --seat claude
    """
    top = repository_of(Path.cwd().resolve())
    targets = []
    if span := _range_asked_of_pre_commit():
        targets.append(["--range", span])
    elif paths := outgoing.staged(top):
        resolved = [str(top / path) for path in paths] if outgoing.is_merging(top) else []
        targets.append(["--staged", *resolved])
    _review_each(targets, options)


@click.command("pre-push", context_settings=PASSING_ON)
@review_options
def pre_push(options: tuple[str, ...]) -> None:
    """Review the pushed commits that no remote has yet, with the options of `run review`. Git lists them on stdin.

    \b
    Examples:
      agent-assistant ci pre-push --seat claude < /dev/null
    """
    top = repository_of(Path.cwd().resolve())
    spans = [span] if (span := _range_asked_of_pre_commit()) else outgoing.ranges(top, _pushes(top))
    _review_each([["--range", span] for span in spans], options)


def _range_asked_of_pre_commit() -> str | None:
    """That of `pre-commit run --from-ref A --to-ref B`. In a push, the remote is named as well."""
    first, last = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    return f"{first}..{last}" if first and last and "PRE_COMMIT_REMOTE_NAME" not in os.environ else None


def _pushes(top: Path) -> list[Push]:
    if "PRE_COMMIT" in os.environ:
        return _pushes_under_pre_commit(top)
    if sys.stdin.isatty():
        return [Push("HEAD", "HEAD", None)]
    lines = os.fsdecode(sys.stdin.buffer.read()).split("\n")
    return [_push(line) for line in lines if line.strip()]


def _pushes_under_pre_commit(top: Path) -> list[Push]:
    """It names no commits when a whole history is new, and no remote when it is run by hand."""
    name, remote = os.environ.get("PRE_COMMIT_LOCAL_BRANCH", "HEAD"), os.environ.get("PRE_COMMIT_REMOTE_NAME")
    first = Push(name, os.environ.get("PRE_COMMIT_TO_REF", name), os.environ.get("PRE_COMMIT_FROM_REF"))
    if not remote:
        return [first]
    arguments = push_arguments()
    if arguments is None:
        click.echo(f"pre-commit tells only of {name}. Other branches that you named are not reviewed.", err=True)
    names = pushed_names(top, remote, os.environ.get("PRE_COMMIT_REMOTE_URL", remote), arguments or [])
    return [first, *(Push(other, other, None) for other in names)]


def _push(line: str) -> Push:
    try:
        name, new, _, old = line.rsplit(maxsplit=3)  # a name such as HEAD@{1 hour ago} has spaces
    except ValueError:
        raise UsageError(f"{line!r} is not a line that git gives to a pre-push hook. Pass on its stdin.") from None
    return Push(name, new, old)


def _review_each(targets: list[list[str]], options: Iterable[str]) -> None:
    """With no target no seat is needed, so the hook also passes for someone who has none."""
    if not targets:
        click.echo("There is nothing new to review.")
        return
    from agent_assistant.cli.run import review

    _leave_hook_environment()
    for target in targets:
        arguments = [*target, "--allow-empty", *options]
        if code := review.command.main(arguments, "agent-assistant run review", standalone_mode=False):
            raise click.exceptions.Exit(code)


def _leave_hook_environment() -> None:
    """pre-commit puts our own virtualenv first on PATH, where `--check "python -m pytest"` would find no pytest."""
    ours = Path(sys.prefix)
    if "PRE_COMMIT" in os.environ and ours.name.startswith("py_env-"):
        folders = os.environ["PATH"].split(os.pathsep)
        os.environ["PATH"] = os.pathsep.join(folder for folder in folders if Path(folder).parent != ours)
        os.environ.pop("VIRTUAL_ENV", None)
