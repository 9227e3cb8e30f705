"""Carrying out a plan. The intent is recorded first, so any prefix of these writes can be finished or undone."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path

from msgspec.structs import replace

from agent_assistant.base import atomic
from agent_assistant.base.errors import Failure
from agent_assistant.base.threads import share_out
from agent_assistant.install.new_folders import create_folders, remove_unfinished
from agent_assistant.install.plan.model import FileChange, Plan
from agent_assistant.install.state import record_file
from agent_assistant.install.state.root import (
    BACKUPS,
    IGNORE_ALL,
    IGNORE_FILE,
    RECORD,
    Root,
    copy_folder_of,
    folders_of,
)

BACKUPS_IGNORE_FILE = f"{BACKUPS}/{IGNORE_FILE}"
CACHES = ("__pycache__", "node_modules", ".venv")  # what a program makes in its copy, and can make again


class ChangedMeanwhile(Failure):
    """Someone else saved a shared file after we read it. A new plan takes their change into account."""


def apply(plan: Plan, on_change: Callable[[], object] = lambda: None) -> None:
    root = plan.root
    if plan.interrupted:
        _sweep(plan)
    if plan.changes or plan.set_aside or plan.put_back or plan.needs_upkeep or root.beside in plan.before.shared:
        record_file.write(root, replace(plan.before, intent=replace(plan.after, backups=plan.backups)))
    if plan.needs_upkeep and root.is_folder(BACKUPS):
        _ignore_backups(root)
    for path, backup in plan.set_aside.items():
        _make_backup_folder(root, backup)
        shutil.move(root.locate(path), root.locate(backup))
    _change_files(plan, on_change)
    for path, backup in plan.put_back.items():
        os.makedirs(os.path.dirname(root.locate(path)), exist_ok=True)
        shutil.move(root.locate(backup), root.locate(path))
    _remove_empty_backup_folders(root, list(plan.put_back.values()))
    after = replace(plan.after, folders=_remove_empty_folders(plan))
    record_file.write_local(root, after)
    if after.has_owners:
        record_file.write(root, after)
    else:
        record_file.remove(root, after.made)


def _change_files(plan: Plan, on_change: Callable[[], object]) -> None:
    """In an order in which every hook and server has its files at every instant."""

    def carry_out(changes: list[FileChange]) -> None:
        for change in changes:
            _change(plan, change)
            on_change()

    def remove(changes: list[FileChange]) -> None:
        _remove_files(plan.root, [change.path for change in changes])
        for _ in changes:
            on_change()

    removals = [change for change in plan.changes if change.after is None]
    writes = [change for change in plan.changes if change.after is not None]
    carry_out([change for change in removals if change.shared])
    remove([change for change in removals if not change.shared and not copy_folder_of(change.path)])
    for folder in plan.emptied:
        _remove_if_empty(plan.root, folder)
    created = set()
    for change in create_folders(plan):
        created.add(change.path)
        on_change()
    carry_out([change for change in writes if not change.shared and change.path not in created])
    carry_out([change for change in writes if change.shared])
    remove([change for change in removals if not change.shared and copy_folder_of(change.path)])


def _remove_files(root: Root, paths: list[str]) -> None:
    """Most of a removal is a wait for the disk, so more threads than cores still help."""

    def remove(groups: list[list[str]]) -> None:
        for path in chain.from_iterable(groups):
            os.unlink(root.locate(path))

    # A plugin's files keep their order, so that its manifest goes before the scripts of its hooks.
    by_item = [list(group) for _, group in groupby(paths, key=lambda path: path.split("/", 2)[:2])]
    share_out(remove, by_item, most_threads=4)


def _change(plan: Plan, change: FileChange) -> None:
    root, full = plan.root, plan.root.locate(change.path)
    if change.backup and change.before is not None:
        _check_unchanged(root, change)
        _make_backup_folder(root, change.backup)
        atomic.write(root.locate(change.backup), change.before, like=os.stat(full), sync=True)
    if change.after is None:
        _check_unchanged(root, change)
        os.unlink(full)
    elif change.shared:
        atomic.write_through(full, change.after, last_check=lambda: _check_unchanged(root, change))
    else:
        # Our own files can be made again, and syncing each one would take most of the run.
        like = None if change.before is None or change.path in plan.set_aside else os.stat(full)
        atomic.write(full, change.after, like=like, executable=change.executable, private=change.private, sync=False)


def _check_unchanged(root: Root, change: FileChange) -> None:
    """The assistant rewrites some of these files as it runs, and may do so even while we read one of megabytes."""
    version = _version(root.locate(change.path))
    if root.read(change.path) != change.before or _version(root.locate(change.path)) != version:
        raise ChangedMeanwhile(f"{root.show(change.path)} kept changing while we worked on it. Run the command again.")


def _version(full: str) -> tuple[int, ...]:
    try:
        info = os.stat(full)
    except FileNotFoundError:
        return ()
    return info.st_ino, info.st_size, info.st_mtime_ns


def _make_backup_folder(root: Root, backup: str) -> None:
    Path(root.locate(BACKUPS)).mkdir(mode=0o700, exist_ok=True)
    _ignore_backups(root)
    os.makedirs(os.path.dirname(root.locate(backup)), exist_ok=True)


def _ignore_backups(root: Root) -> None:
    """A backup may be of a file that git ignores for the secrets in it."""
    if root.read(BACKUPS_IGNORE_FILE) != IGNORE_ALL:
        atomic.write(root.locate(BACKUPS_IGNORE_FILE), IGNORE_ALL, like=None, sync=True)


def _remove_empty_folders(plan: Plan) -> list[str]:
    """Returns the folders of ours that remain."""
    in_use = folders_of([*plan.after.files, *plan.after.shared])
    for folder in sorted({*plan.after.folders} - in_use, reverse=True):
        if copy_folder_of(folder):
            _remove_caches(plan.root, folder, in_use)
        _remove_if_empty(plan.root, folder)
    return [folder for folder in plan.after.folders if folder in in_use or os.path.isdir(plan.root.locate(folder))]


def _remove_caches(root: Root, folder: str, in_use: set[str]) -> None:
    for cache in (f"{folder}/{name}" for name in CACHES):
        if copy_folder_of(folder) not in in_use and root.is_folder(cache) and root.is_inside(cache):
            shutil.rmtree(root.locate(cache))


def _remove_empty_backup_folders(root: Root, backups: list[str]) -> None:
    """Only the folders that led to a backup: one that was itself backed up may hold empty folders of the user's."""
    for folder in sorted(folders_of(backups), reverse=True):
        is_ours = folder == BACKUPS and root.is_folder(folder)
        if is_ours and os.listdir(root.locate(folder)) == [IGNORE_FILE]:
            os.unlink(root.locate(BACKUPS_IGNORE_FILE))
        _remove_if_empty(root, folder)


def _remove_if_empty(root: Root, folder: str) -> None:
    full = root.locate(folder)
    if root.is_folder(folder) and not os.listdir(full) and root.is_inside(folder):
        os.rmdir(full)


def _sweep(plan: Plan) -> None:
    """Remove the half-written files of an interrupted run, while the record still says where they can be."""
    root, intent = plan.root, plan.stored.intent
    record_file.remove_stagings(root)
    remove_unfinished(root, intent.folders if intent else ())
    paths = [RECORD, BACKUPS_IGNORE_FILE, *intent.files, *intent.backups] if intent else [RECORD]
    temporaries = [root.locate(path) for path in paths if root.is_inside(path.rpartition("/")[0])]
    shared = [RECORD, root.local_record or RECORD, *plan.stored.shared, *(intent.shared if intent else ())]
    for path in (*temporaries, *map(root.target_of, shared)):
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path + atomic.TEMPORARY)
    _remove_empty_backup_folders(root, intent.backups if intent else [])
