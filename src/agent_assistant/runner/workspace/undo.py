"""Deciding what undo takes back: what is known to be the run's, and the rest only if the user agrees."""

import os
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agent_assistant.base.errors import Failure
from agent_assistant.runner.log import store
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.log.events import TurnEnded, TurnStarted, Undone
from agent_assistant.runner.log.history import History
from agent_assistant.runner.workspace.edits import Edit, edits_by_file, may_have_changed_files, trees
from agent_assistant.runner.workspace.git import CACHES, ask_repository
from agent_assistant.runner.workspace.prune import trim
from agent_assistant.runner.workspace.restore import blocked, restoring
from agent_assistant.runner.workspace.snapshot import Snapshots, open_snapshots
from agent_assistant.runner.workspace.versions import Version

Agreement = Callable[[str], bool]  # whether the user wants this file put back, though its change may be theirs


@dataclass
class Plan:
    now: str
    targets: dict[str, Version | None] = field(default_factory=dict)  # None removes the file
    kept: list[str] = field(default_factory=list)  # the user's later work is in them, or in their way
    unsure: list[str] = field(default_factory=list)
    committed: list[str] = field(default_factory=list)  # of the targets and the unsure, as they are now
    backup: str | None = None

    @property
    def restored(self) -> list[str]:
        return sorted(self.targets)


class Entangled(Exception):
    """The run's edit cannot be taken out of a file without the user's."""


def undo_run(root: Path, folder: Path, agreed: Agreement, dry_run: bool = False) -> Plan:
    with store.locked(root, folder, patience=store.ENDING), open_snapshots(root, folder) as snapshots:
        log = Log.read(folder)
        history = log.history
        plan = _plan(history, snapshots, agreed)
        if dry_run:
            return plan
        log.mend()
        with restoring(snapshots, plan.targets, folder) as backup:
            plan.backup = backup
            tree = snapshots.take() if plan.targets else plan.now
            log.append(Undone(restored=plan.restored, kept=plan.kept, unsure=plan.unsure, backup=backup, tree=tree))
        trim(history, snapshots)
        return plan


def _plan(history: History, snapshots: Snapshots, agreed: Agreement) -> Plan:
    logged = trees(history)
    if not may_have_changed_files(history):
        return Plan(logged[-1])
    if snapshots.missing(logged):
        raise Failure(f"The snapshots of run {history.started.run} were pruned or deleted, so it cannot be undone.")
    plan = Plan(snapshots.glance(logged[-1]))
    contested = _claimed_by_other_runs(history, snapshots.root)
    # No snapshot has an ignored file, so one that was moved looks new, and removing it would put nothing back.
    may_be_moved_here = any(not os.path.lexists(snapshots.root / path) for path in _ignored_at_the_start(snapshots))
    for path, edits in sorted(edits_by_file(history, snapshots, plan.now).items()):
        if edits[-1].new == edits[0].old:
            continue
        is_known = path not in contested and all(edit.author != "unknown" for edit in edits)
        if edits[0].old is None and may_be_moved_here:
            is_known = False
        try:
            target = _without_the_run(edits, snapshots)
        except Entangled:
            plan.kept.append(path)
            continue
        if target == edits[-1].new:
            continue
        if is_known or agreed(path):
            plan.targets[path] = target
        else:
            plan.unsure.append(path)
    for path in blocked(snapshots.root, plan.targets):
        del plan.targets[path]
        plan.kept.append(path)
    plan.committed = _committed([*plan.restored, *plan.unsure], snapshots, plan.now, history.started.time)
    return plan


def _ignored_at_the_start(snapshots: Snapshots) -> list[str]:
    return [path for path in snapshots.ignored if not path.endswith(CACHES)]


def _without_the_run(edits: list[Edit], snapshots: Snapshots) -> Version | None:
    """Take the run's edits out, last first. Those that the user made in between stay in."""
    version = edits[-1].new
    undoable = [edit for edit in edits if edit.author != "user"]
    if version != undoable[-1].new:
        raise Entangled  # they have built on the run's work
    for edit in reversed(undoable):
        if version == edit.new:
            version = edit.old
        elif version != edit.old:
            version = _merged(version, edit, snapshots)
    return version


def _merged(version: Version | None, edit: Edit, snapshots: Snapshots) -> Version:
    if version and edit.old and edit.new and (merged := snapshots.merge(version, base=edit.new, other=edit.old)):
        return merged
    raise Entangled


def _claimed_by_other_runs(history: History, root: Path) -> Container[str]:
    """The files that another run's turn changed too, at the same time as one of ours."""
    others: list[tuple[float, TurnEnded]] = []
    for folder in store.folders(root):
        with suppress(Failure, OSError):
            if folder.name != history.started.run:
                others += _claiming_turns(Log.read(folder).history)
    shared: set[str] = set()
    for start, ours in _claiming_turns(history):
        for other_start, other in others:
            if max(start, other_start) <= min(ours.time, other.time):
                shared.update(set(ours.claimed) & set(other.claimed))
    return shared


def _claiming_turns(history: History) -> list[tuple[float, TurnEnded]]:
    """Each with the time of its start. Its duration does not give that, since it leaves out the closing snapshot."""
    starts, turns = {}, []
    for event in history.events:
        if isinstance(event, TurnStarted):
            starts[event.step] = event.time
        elif isinstance(event, TurnEnded) and event.claimed:
            turns.append((starts.get(event.step, event.time), event))
    return turns


def _committed(paths: list[str], snapshots: Snapshots, now: str, since: float) -> list[str]:
    head = ask_repository(snapshots.root, "rev-parse", "--verify", "--quiet", "HEAD^{tree}")
    if not paths or not head or snapshots.missing([head]):
        return []
    names = ("--format=", "--name-only", "--no-renames", "--no-show-signature", "--relative", "--root", "-z")
    in_commits = ask_repository(snapshots.root, "log", f"--max-age={int(since)}", *names) or ""
    unchanged_since = set(in_commits.split("\0")) - snapshots.versions(head, now).keys()
    return [path for path in paths if path in unchanged_since]
