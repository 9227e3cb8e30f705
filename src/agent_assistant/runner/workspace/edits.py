"""Who changed each file between one snapshot of a run and the next, as far as the log can tell."""

from collections import defaultdict
from typing import Literal

from msgspec import Struct

from agent_assistant.runner.log.events import (
    Checked,
    CheckStarted,
    Kept,
    Observed,
    Resumed,
    TurnEnded,
    TurnStarted,
    Undone,
)
from agent_assistant.runner.log.history import History
from agent_assistant.runner.workspace.snapshot import Snapshots
from agent_assistant.runner.workspace.versions import Version

Author = Literal["run", "unknown", "user"]


class Span(Struct, frozen=True):
    """The time between two snapshots that differ."""

    old: str
    new: str
    known: set[str]  # the files that a seat claimed, or that the runner wrote
    at_work: bool  # whether the run may have changed others

    def author(self, path: str) -> Author:
        if path in self.known:
            return "run"
        return "unknown" if self.at_work else "user"


class Edit(Struct, frozen=True):
    """A version is None where there is no file."""

    old: Version | None
    new: Version | None
    author: Author


def trees(history: History) -> list[str]:
    return [tree for event in history.events if (tree := getattr(event, "tree", None))]


def may_have_changed_files(history: History) -> bool:
    return any(span.known or span.at_work for span in spans(history, now="any other tree"))


def spans(history: History, now: str) -> list[Span]:
    claims: defaultdict[int, set[str]] = defaultdict(set)  # by step, since a retry answers for the tries before it
    for turn in history.turns:
        claims[turn.step].update(turn.claimed)
    only_judged = history.stopped.final and not any(turn.writes for turn in history.turns)
    found, tree = [], history.started.tree
    going_on: dict[int, bool] = {}  # the turns and checks that have begun, and whether each may write
    unwatched = False  # after a kill, nobody knows when the run stopped working and the user began
    for position, event in enumerate((*history.events, Observed(tree=now))):
        if isinstance(event, Resumed) and not History(history.events[:position]).stopped.waiting:
            unwatched = True
        if not (seen := getattr(event, "tree", None)):
            continue
        known = {path for step in going_on for path in claims[step] if not unwatched}
        if isinstance(event, Kept):
            known.update(event.changed)
        at_work = any(going_on.values()) or (isinstance(event, TurnEnded) and event.status == "failed")
        if seen != tree:
            found.append(Span(tree, seen, known, at_work and not only_judged))
        if unwatched or isinstance(event, Undone):
            going_on.clear()
        tree, unwatched = seen, False
        if isinstance(event, TurnStarted | CheckStarted):
            going_on[event.step] = isinstance(event, CheckStarted) or event.writes
        elif isinstance(event, TurnEnded | Checked):
            going_on.pop(event.step, None)
    return found


def edits_by_file(history: History, snapshots: Snapshots, now: str) -> dict[str, list[Edit]]:
    """For each file that the run may have changed and no undo has put back, its edits from that change on."""
    done = {path for undone in history.all(Undone) for path in undone.restored}
    files: dict[str, list[Edit]] = {}
    for span in spans(history, now):
        for path, (old, new) in snapshots.versions(span.old, span.new).items():
            edit = Edit(old, new, span.author(path))
            if path not in done and (path in files or edit.author != "user"):
                files.setdefault(path, []).append(edit)
    return files


def needed_versions(edits: list[Edit]) -> set[Version]:
    """What undo may put back or merge. The run's last version is never among them: it is in the project."""
    undoable = [edit for edit in edits if edit.author != "user"]
    versions = [edit.old for edit in undoable] + [edit.new for edit in undoable[:-1]]
    return {version for version in versions if version}
