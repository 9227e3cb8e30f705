"""Planning for the files that are wholly ours, and for the user's files that stand in their way."""

import os
import stat
import sys
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from agent_assistant.assistants.wanted import File
from agent_assistant.content.items import BUILTIN
from agent_assistant.install.plan.model import FileChange, Plan, Step, Want
from agent_assistant.install.plan.table import State, judge
from agent_assistant.install.state.record import Displaced, Owned, digest
from agent_assistant.install.state.root import folders_of
from agent_assistant.library.credentials import holds_credentials


def plan_wanted_file(plan: Plan, want: Want[File]) -> None:
    path, recorded = want.output.path, plan.before.files.get(want.output.path)
    is_there = recorded or (path not in plan.set_aside and plan.root.has(path))
    data = plan.root.read(path, len(want.output.data)) if is_there else None
    if recorded and data == want.output.data and _is_as_recorded(plan, want, recorded):  # as nearly all are
        plan.steps.append(Step("current", path, want.owners, want.item))
        plan.after.files[path] = recorded
        return
    step = _verdict(plan, path, data, want, recorded)
    if step.state == "theirs":
        if not stand_aside(plan, path, want.item, want.owners):
            return
    else:
        plan.steps.append(step)
    if recorded and step.is_kept:
        plan.after.files[path] = recorded
        return
    entry = plan.entry_for(want, recorded, step.state)
    if recorded and sys.platform == "win32":  # which has no such bit, and must not drop it for the other clones
        entry = replace(entry, executable=recorded.executable)
    plan.after.files[path] = entry
    if step.state != "current":
        plan.changes.append(FileChange(path, data, want.output.data, entry.executable, private=_is_private(plan, want)))


def _is_as_recorded(plan: Plan, want: Want[File], recorded: Owned) -> bool:
    return recorded == want.entry(want.owners, adopted=False) and not _has_wrong_mode(plan, want, recorded)


def plan_unwanted_file(plan: Plan, path: str) -> None:
    recorded = plan.before.files[path]
    if path in plan.held:
        plan.after.files[path] = recorded
        return
    if others := plan.other_owners(recorded.owners):
        plan.after.files[path] = replace(recorded, owners=others)
        return
    data = plan.root.read(path)
    step = _verdict(plan, path, data, None, recorded)
    if step.state != "gone":
        plan.steps.append(step)
    if step.is_kept:
        plan.after.files[path] = recorded
    elif step.state == "unwanted":
        plan.changes.append(FileChange(path, data, None))


def _verdict(plan: Plan, path: str, data: bytes | None, want: Want[File] | None, recorded: Owned | None) -> Step:
    """The table's verdict, with what is peculiar to a whole file. An edited one is set aside here, if by --force."""
    state: State = judge(want.hash if want else None, None if data is None else digest(data), recorded)
    owners = want.owners if want else recorded.owners if recorded else ()
    detail = ""
    if state == "edited" and not data:  # what a power cut leaves of a file that we did not sync
        state = "outdated" if want else "unwanted"
    if state == "current" and want and recorded and _has_wrong_mode(plan, want, recorded):
        state = "outdated"
    if state in ("outdated", "unwanted") and plan.root.is_link(path):
        state, detail = "edited", "you put a link in its place"
    step = Step(state, path, owners, want.item if want else "", detail)
    if state == "edited" and plan.force.covers(owners):
        plan.set_aside[path] = plan.backup_for(path)
        return replace(step, backup=plan.set_aside[path])
    return step


def _is_private(plan: Plan, want: Want[File]) -> bool:
    return not plan.root.is_project and want.pack != BUILTIN and holds_credentials(want.output.path)


def _has_wrong_mode(plan: Plan, want: Want[File], recorded: Owned) -> bool:
    file, is_private = want.output, _is_private(plan, want)
    if sys.platform == "win32" or not (file.executable or recorded.executable or is_private):
        return False
    mode = os.stat(plan.root.locate(file.path)).st_mode
    is_exposed = is_private and bool(mode & 0o077)
    is_wrong = is_exposed or bool(mode & stat.S_IXUSR) != file.executable
    return is_wrong and _keeps_modes(plan.root.folder)


@cache
def _keeps_modes(folder: Path) -> bool:
    """FAT, network shares and Windows drives in WSL give every file one mode, which no install can change."""
    import tempfile

    try:
        with tempfile.TemporaryFile(dir=folder) as file:  # it has no name, and asks to be private
            return stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
    except OSError:
        return True


def make_way(plan: Plan, dropped: list[str]) -> None:
    """Between versions a file can become a folder, a folder a file, or a name change only in letter case."""
    root = plan.root
    staying = {*plan.after.files, *(step.path for step in plan.steps if step.state == "left")}
    # A dangling link of the user's counts as a file of ours that has gone, but it stays.
    leaving = {path for path in dropped if path not in staying and not root.is_link(path)}
    for folder in sorted(folders_of(leaving) & {*plan.before.folders}, reverse=True):
        if root.is_folder(folder) and all(f"{folder}/{name}" in leaving for name in os.listdir(root.locate(folder))):
            plan.emptied.append(folder)
            leaving.add(folder)
    root.overlook(leaving)


def stand_aside(plan: Plan, path: str, item: str, owners: tuple[str, ...], *, movable: bool = True) -> bool:
    """Deal with a file of the user's that has an item's path or name. True if the item may now be installed."""
    if path in plan.set_aside:
        return True
    forced = movable and plan.force.covers(owners)
    objection = plan.other_claim(path, plan.root.place_of(path)) if forced else ""
    backup = plan.backup_for(path) if forced and not objection else ""
    plan.steps.append(Step("theirs", path, owners, item, objection, backup))
    if backup:
        plan.set_aside[path] = backup
        plan.after.displaced[path] = Displaced(backup, item, owners)
    return bool(backup)


def plan_displaced(plan: Plan, items: dict[str, set[str]]) -> None:
    """Put back what --force moved away, once the item that took its place is no longer wanted."""
    vacated = {*plan.set_aside, *(change.path for change in plan.changes if change.after is None)}
    for path, moved in plan.before.displaced.items():
        if path in plan.after.displaced or not plan.root.has(moved.backup):
            continue
        owners = tuple(owner for owner in moved.owners if owner not in plan.selected or moved.item in items[owner])
        if owners:
            plan.after.displaced[path] = replace(moved, owners=owners)
        elif path in plan.after.files or (plan.root.has(path) and path not in vacated):
            plan.after.displaced[path] = moved
            detail = f"your earlier file stays at {plan.root.show(moved.backup)} until this one is gone"
            plan.steps.append(Step("blocked", path, moved.owners, moved.item, detail))
        else:
            plan.put_back[path] = moved.backup
