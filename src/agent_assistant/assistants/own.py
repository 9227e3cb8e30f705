"""The user's own agents, commands, skills and rules, in an assistant's folders."""

import json
import os
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from agent_assistant.assistants.known import all_names, spec_of
from agent_assistant.assistants.sharing import HUB, SHARED_SKILLS
from agent_assistant.assistants.target import Target
from agent_assistant.base.atomic import TEMPORARY
from agent_assistant.base.errors import Failure
from agent_assistant.content.items import TEXT_KINDS, Item, Skill
from agent_assistant.content.read.layouts import KIND_OF_ENDING, is_paperwork
from agent_assistant.content.read.tree import read_text

if TYPE_CHECKING:
    from agent_assistant.assistants.repository import Repository

MAX_DEPTH = 4
OnFault = Callable[[str, Exception], None] | None


def own_items(target: Target, kind: str, ours: Container[str] = (), unreadable: OnFault = None) -> Iterator[Item]:
    """Each item's `source` is relative to the root, or absolute if it lies outside. `ours` are passed over."""
    return items_in(target.folders(kind), target, kind, ours, unreadable)


def items_in(
    folders: Iterable[str], target: Target, kind: str, ours: Container[str], unreadable: OnFault
) -> Iterator[Item]:
    for folder in folders:
        if folder.startswith("~/"):
            folder = (target.spec.home() / folder[2:]).as_posix()
        for path in _skill_files(target.root, folder, ours) if kind == "skill" else _files(target.root, folder, ours):
            if is_paperwork(path.rpartition("/")[2], kind):
                continue
            if path.endswith(".yaml") and getattr(target.spec, kind).extension != ".yaml":
                continue
            try:
                yield _read(target, kind, name_in_folder(kind, path[len(folder) + 1 :]), path)
            except (OSError, ValueError, Failure) as cause:  # the assistant does not load it either
                if unreadable:
                    unreadable(path, cause)


def _read(target: Target, kind: str, name: str, path: str) -> Item:
    from agent_assistant.assistants.dialects.reading import read_item

    if (ending := _only_ending(target, kind)) and not path.endswith(ending):
        raise ValueError(f"{target.spec.title} loads only the {ending} files of that folder")
    text = read_text(os.path.join(target.root, path))
    return read_item(kind, name, path, text, source=path, origin=target.name)


def _only_ending(target: Target, kind: str) -> str:
    """Nothing, where it may load several: an assistant with commands in Markdown can have older ones in TOML."""
    if kind == "agent" and target.spec.agent.extension != ".yaml":
        return "." + target.spec.agent.extension.rpartition(".")[2]
    return ".toml" if kind == "command" and target.spec.command.extension == ".toml" else ""


def own_plugins(target: Target, ours: Container[str]) -> Iterator[tuple[str, str]]:
    """The name and the folder of each plugin that the user keeps where we install whole ones."""
    host = target.spec.plugins
    if target.project or not host.user:
        return
    for name in _names(target.root, host.user):
        folder = f"{host.user}/{name}"
        if f"{folder}/{host.manifest}" in ours:
            continue
        with suppress(OSError, ValueError, KeyError, TypeError, Failure):  # the assistant loads no plugin from it
            yield str(json.loads(read_text(target.root / folder / host.manifest))["name"]), folder


def instruction_files(target: Target) -> list[str]:
    """Where, in any folder of a project, a team keeps always-on text for this assistant and not in AGENTS.md."""
    table = target.spec.instructions
    names = (*reversed(target.spec.project.unless), table.project, *table.project_also)
    return [name for name in names if name and name != HUB]


def assistants_in(repository: "Repository") -> list[str]:
    """Those that a repository has files for. AGENTS.md, which many read, counts for the first that is named for it."""
    found: dict[str, str] = {}
    tops = {"/".join(path.split("/")[:depth]) for path in repository.files for depth in (1, 2)}
    for name in all_names():
        target = Target(name, repository.folder)
        folders = (folder for kind in TEXT_KINDS for folder in (*target.folders(kind), *target.former_folders(kind)))
        places = {*target.paths.values(), *folders, target.block_file, *instruction_files(target)} - {SHARED_SKILLS}
        for place in places & tops:
            found.setdefault(place, name)
    return list(dict.fromkeys(found.values()))


def name_in_folder(kind: str, path: str) -> str:
    if kind == "skill":
        return path.split("/")[-2]
    ending = next((ending for ending in KIND_OF_ENDING if path.endswith(ending)), os.path.splitext(path)[1])
    parts = path.removesuffix(ending).split("/")
    return parts[-1] if kind == "agent" else ":".join(parts)


def _names(root: Path, folder: str) -> list[str]:
    """But for hidden ones, and for what an interrupted run left unfinished."""
    try:
        names = sorted(os.listdir(os.path.join(root, folder)))
    except OSError:
        return []
    return [name for name in names if not name.startswith(".") and not name.endswith(TEMPORARY)]


def _files(root: Path, folder: str, ours: Container[str], depth: int = MAX_DEPTH) -> Iterator[str]:
    for name in _names(root, folder):
        path = f"{folder}/{name}"
        if path in ours:
            continue
        if name.endswith((".md", ".mdc", ".toml", ".yaml")) and os.path.isfile(os.path.join(root, path)):
            yield path
        elif depth:
            yield from _files(root, path, ours, depth - 1)


def _skill_files(root: Path, folder: str, ours: Container[str], depth: int = MAX_DEPTH) -> Iterator[str]:
    for name in _names(root, folder):
        path = f"{folder}/{name}/SKILL.md"
        if path in ours:
            continue
        if os.path.isfile(os.path.join(root, path)):
            yield path
        elif depth:
            yield from _skill_files(root, f"{folder}/{name}", ours, depth - 1)


def own_skills() -> list[Skill]:
    """The skills in every assistant's home, one of each name. Hidden ones are commands, not skills."""
    skills: dict[str, Skill] = {}
    for name in (name for name in all_names() if spec_of(name).user_root().is_dir()):
        for skill in own_items(Target(name), "skill"):
            if isinstance(skill, Skill) and not skill.extra.get("disable-model-invocation"):
                skills.setdefault(skill.name, skill)
    return list(skills.values())
