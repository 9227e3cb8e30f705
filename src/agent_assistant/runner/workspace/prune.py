"""Snapshots hold copies of private files, so they keep only what undo or resuming needs, and not for ever."""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from agent_assistant.base.errors import Failure
from agent_assistant.runner.log import store
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.log.events import Undone
from agent_assistant.runner.log.history import History
from agent_assistant.runner.workspace.edits import edits_by_file, may_have_changed_files, needed_versions, trees
from agent_assistant.runner.workspace.object_store import SNAPSHOTS, ObjectStore, all_stores
from agent_assistant.runner.workspace.snapshot import Snapshots, open_snapshots

SIZE_LIMIT = 500_000_000  # bytes, for all of a project's runs
ABANDONED_AFTER = 14 * 24 * 3600  # seconds; more than the longest --timeout


class Pruned(Struct):
    freed: dict[str, int]  # bytes, by run
    spared: list[str]  # unfinished, or going on now


def trim(history: History, snapshots: Snapshots) -> None:
    """Of a run that cannot go on, keep the names of the files and the versions that undo would put back."""
    with suppress(Failure, OSError):  # this must not fail a run or an undo that is done; the next run tries again
        logged = trees(history)
        if not may_have_changed_files(history):
            snapshots.objects.remove()
        else:  # if a tree is missing, git fails before anything is removed
            files = edits_by_file(history, snapshots, logged[-1])
            snapshots.keep_only(logged, {version for edits in files.values() for version in needed_versions(edits)})


def tidy(root: Path) -> None:
    """Trim what a kill or an earlier release left whole, and prune the oldest runs that are past the size limit."""
    for objects in all_stores(root):
        with suppress(Failure, OSError):
            if objects.is_whole and (history := _finished(objects)):
                folder = objects.notes.parent
                with store.locked(root, folder), open_snapshots(root, folder) as snapshots:
                    trim(history, snapshots)
    sizes = {objects: objects.size() for objects in all_stores(root)}
    if sum(sizes.values()) <= SIZE_LIMIT:
        return
    # Runs that may yet go on are left out of the count, or one of them could cost all others their undo.
    done = [objects for objects in sizes if _finished(objects) or _is_abandoned(objects)]
    total = sum(sizes[objects] for objects in done)
    for objects in done[:-1]:  # the latest can be undone whatever its size
        if total > SIZE_LIMIT:
            with suppress(Failure, OSError):
                _prune(objects)
                total -= sizes[objects]


def prune(root: Path, runs: Iterable[str] = (), unfinished: bool = False, dry_run: bool = False) -> Pruned:
    """Remove the snapshots of these runs, or else of all that have finished. Logs and reports stay."""
    named, pruned = set(runs), Pruned({}, [])
    for objects in all_stores(root):
        run, size = objects.folder.name, objects.size()
        if named and run not in named:
            continue
        if not (unfinished or _finished(objects)):
            pruned.spared.append(run)
            continue
        try:
            _prune(objects, dry_run)
            pruned.freed[run] = size
        except store.Busy:
            pruned.spared.append(run)
    return pruned


def prune_backups(root: Path, dry_run: bool = False) -> list[str]:
    """Remove what `runs undo` has saved. That may be the only copy of someone's work, so it is never done unasked."""
    backups = sorted(store.inside(root, root / SNAPSHOTS).glob("before-undo-*"))
    for backup in () if dry_run else backups:
        shutil.rmtree(backup)
    return [backup.relative_to(root).as_posix() for backup in backups]


def _prune(objects: ObjectStore, dry_run: bool = False) -> None:
    objects.refuse_links()
    if objects.notes.parent.is_dir():
        with store.locked(objects.root, objects.notes.parent):
            if not dry_run:
                objects.notes.mkdir(exist_ok=True)
                objects.pruned.touch()
                objects.remove()
    elif not dry_run:
        objects.remove()


def _finished(objects: ObjectStore) -> History | None:
    try:
        history = Log.read(objects.notes.parent).history
    except (Failure, OSError):
        return None  # it may be just starting, or its seat has deleted the log, which will be put back
    return history if history.stopped.final or history.last(Undone) else None


def _is_abandoned(objects: ObjectStore) -> bool:
    with suppress(OSError):
        paths = (objects.folder, objects.notes.parent / "events.jsonl")
        return all(time.time() - path.stat().st_mtime > ABANDONED_AFTER for path in paths if path.exists())
    return False
