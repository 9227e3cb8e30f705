"""The options that say which assistants, and whether in the home or in a project."""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

import click

from agent_assistant.assistants.known import ALL, all_names, likely_names, parse_names, spec_of
from agent_assistant.base.errors import UsageError
from agent_assistant.cli.output import escaped
from agent_assistant.install.service import Job
from agent_assistant.library.registry import find_project

Function = TypeVar("Function", bound=Callable[..., Any])


def _project(ctx: click.Context, param: click.Parameter, asked: bool) -> Path | None:
    project = find_project() if asked else None
    if project and _is_the_users_own(project.resolve()):
        raise UsageError(f"{project} is not a project. Change to a repository, or leave out --project.")
    return project


def _is_the_users_own(folder: Path) -> bool:
    """An assistant's root is often a git repository, but the record in it is the home's."""
    roots = [os.path.realpath(spec_of(name).user_root()) for name in all_names()]
    return Path.home().resolve().is_relative_to(folder) or str(folder) in roots


project_option = click.option(
    "--project", is_flag=True, callback=_project, help="Work on this repository instead of your home."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would be done, and write nothing.")


def assistants_argument(function: Function) -> Function:
    return _with_assistants(function, "Every assistant.", parse_names)


def words_argument(function: Function) -> Function:
    """The assistants as they were typed, for `to_install`."""
    return _with_assistants(function, "The first six, and any other that is on this machine or installed.", list)


def to_install(words: list[str], job: Job) -> list[str]:
    """Here "all" makes no folder for one of the rarer assistants that the user does not have."""
    return parse_names(words, lambda: [*likely_names(), *job.installed()])


def _with_assistants(function: Function, meaning_of_all: str, parse: Callable[[list[str]], list[str]]) -> Function:
    argument = click.argument(
        "names",
        metavar="[ASSISTANT]...",
        nargs=-1,
        callback=lambda ctx, param, words: parse([*words, ALL] if ctx.params.pop("every", False) else [*words]),
        shell_complete=lambda ctx, param, start: [name for name in all_names() if name.startswith(start.lower())],
    )
    every = click.option("--all", "every", is_flag=True, is_eager=True, help=meaning_of_all)
    return argument(every(function))


def can_ask() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))  # a closed one is None


def ask_which(question: str, offered: list[str]) -> str:
    """Names in place of those offered. The question looks like one for a yes or a no, so those are understood."""
    default = " ".join(offered)
    answer: str = click.prompt(question, default=default, err=True)
    if answer.strip().lower() in ("n", "no"):
        raise click.Abort
    return default if answer.strip().lower() in ("y", "yes") else answer


def for_names(names: list[str]) -> str:
    """What narrows "Nothing is installed" to the assistants that were asked about."""
    return f" for {' or '.join(names)}" if 0 < len(names) < len(all_names()) else ""


def announce(text: str) -> None:
    click.echo(escaped(text), err=True)


def fetched(job: Job) -> AbstractContextManager[None]:
    """For a command that only reads. It uses the cache only if there is an uninstall to take that away."""
    uses_cache = job.registry.lock_file.exists() and bool(job.installed())
    from agent_assistant.packs import checkouts

    return checkouts.borrowed(job.registry, announce, uses_cache=uses_cache)
