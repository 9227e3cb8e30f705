"""Planning for the copies that programs run from. A copy is there for as long as a config file names it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File
from agent_assistant.install.plan.adoption import adopt_file
from agent_assistant.install.plan.model import Goal, Plan, Step, Want
from agent_assistant.install.state.root import IGNORE_ALL, IGNORE_FILE, PROGRAMS, copy_folder_of

if TYPE_CHECKING:
    from agent_assistant.install.programs.copies import Copy


def plan_copies(plan: Plan, goals: dict[str, Goal]) -> dict[str, Want[File]]:
    """The files that are wanted. The shared files must have been planned."""
    offered: dict[str, tuple[Copy, set[str]]] = {}
    for name, goal in goals.items():
        for copy in filter(None, (offer.copy for offer in goal.offers.values())):
            offered.setdefault(f"{PROGRAMS}/{copy.name}", (copy, set()))[1].add(name)
    _adopt_strays(plan, tuple(goals) or tuple(sorted(plan.before.owners & {*plan.selected})))
    recorded = _recorded_copies(plan)
    if not offered and not recorded:
        return {}
    configs_now = _configs(plan)
    configs = configs_now | {change.path: change.after or b"" for change in plan.changes if change.path in configs_now}
    users = _users({*offered, *recorded}, configs)
    wants: dict[str, Want[File]] = {}
    for folder, user in users.items():
        if folder in offered:
            copy, owners = offered[folder]
            wants |= _wants(plan, folder, copy.files, tuple(sorted(owners)))
        else:
            _hold(plan, folder, recorded[folder], user)
    if goals and not plan.root.is_project:
        _hold_last_versions(plan, recorded, set(users), set(_users(recorded, configs_now)))
    for want in wants.values():
        adopt_file(plan, want)
    return wants


def _wants(plan: Plan, folder: str, files: list[File], owners: tuple[str, ...]) -> dict[str, Want[File]]:
    if not plan.root.is_project:  # a home may be a public repository of dotfiles, and a pack may be private
        files = [File(IGNORE_FILE, IGNORE_ALL), *files]
    placed = (File(f"{folder}/{file.path}", file.data, file.executable) for file in files)
    return {file.path: Want(file, "copy of a pack's files", owners, is_only_ours=True) for file in placed}


def _recorded_copies(plan: Plan) -> dict[str, list[str]]:
    copies: dict[str, list[str]] = {}
    for path in plan.before.files:
        if folder := copy_folder_of(path):
            copies.setdefault(folder, []).append(path)
    return copies


def _configs(plan: Plan) -> dict[str, bytes]:
    """All of each file, because an entry that the user has edited or written counts like ours."""
    project = plan.root.folder if plan.root.is_project else None
    configs = (path for name in plan.selected for path in Target(name, project).config_files)
    paths = sorted({*plan.after.shared, *configs})
    return {path: plan.root.read(path) or b"" for path in paths}


def _users(folders: Iterable[str], configs: dict[str, bytes]) -> dict[str, str]:
    """For each copy that is in use, a config file that names it."""
    return {folder: path for folder in sorted(folders) for path, data in configs.items() if folder.encode() in data}


def _hold_last_versions(plan: Plan, recorded: dict[str, list[str]], in_use: set[str], was_in_use: set[str]) -> None:
    """A session that is open goes on starting the version that it began with, so that stays until the next change."""
    plugins_in_use, plugins_changing = set(map(_plugin, in_use)), set(map(_plugin, was_in_use - in_use))
    intent = plan.stored.intent
    for folder in recorded.keys() - in_use:
        was_leaving = intent is not None and recorded[folder][0] not in intent.files
        is_last = folder in was_in_use or not (_plugin(folder) in plugins_changing or was_leaving)
        if is_last and _plugin(folder) in plugins_in_use:
            plan.held.update(recorded[folder])


def _plugin(folder: str) -> str:
    return folder.rpartition("-")[0]


def _hold(plan: Plan, folder: str, paths: list[str], user: str) -> None:
    owners = plan.before.files[paths[0]].owners
    if not plan.other_owners(owners):
        plan.held.update(paths)
        plan.steps.append(Step("held", folder, owners, detail=f"an entry in {plan.root.show(user)} still runs it"))


def _adopt_strays(plan: Plan, owners: tuple[str, ...]) -> None:
    """A record from another machine does not know the copies here. A copy's name proves that all in it is ours."""
    root = plan.root
    if not owners or not root.is_folder(PROGRAMS):
        return
    from agent_assistant.install.programs.copies import list_files, name_of, read_file

    recorded = _recorded_copies(plan)
    for name in sorted(os.listdir(root.locate(PROGRAMS))):
        folder = f"{PROGRAMS}/{name}"
        if folder in recorded or not root.is_folder(folder):
            continue
        top = Path(root.locate(folder))
        files = [read_file(top, path) for path in list_files(top, top)]
        if name_of(_plugin(name), files) == name:
            for want in _wants(plan, folder, files, owners).values():
                adopt_file(plan, want)
