"""What earlier reviews in this copy of the project have read and found. Their logs are all the memory there is."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from agent_assistant.base.errors import Failure, UsageError, unknown
from agent_assistant.runner.engine.quotes import locate, verify
from agent_assistant.runner.engine.replies import Finding
from agent_assistant.runner.log import store
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.log.events import Moved, Target
from agent_assistant.runner.log.history import RUNNER, SECONDED, History, Point
from agent_assistant.runner.protocols.review.alike import Placed
from agent_assistant.runner.workspace.diff import TargetDiff
from agent_assistant.runner.workspace.hiding import Hider
from agent_assistant.runner.workspace.hunks import by_file, hunks_of

RECENT = 100  # reviews that are looked at, besides those with a dismissal
HAS_DISMISSAL = "dismissed"  # an empty file in a run's folder


class Remembered(Placed, frozen=True):
    origin: str  # RUN/ID
    by: str
    status: str  # carried, dismissed, future or noted
    remarks: list[tuple[str, str, str]]  # who, what and why: the other wordings, and the reason for a dismissal
    is_settled: bool  # it was raised or upheld on this very tree, so nothing can have mended it


def target_of(history: History) -> Target:
    assert history.started.target
    return history.started.target


def review_folders(root: Path) -> list[Path]:
    return [folder for folder in store.folders(root) if folder.name.endswith("-review")]


def earlier_reviews(root: Path, this_run: str) -> list[History]:
    """Oldest first. A log that came with a clone could say that anything was read, or dismiss anything."""
    folders = [folder for folder in review_folders(root) if folder.name != this_run]
    recent, found = set(folders[-RECENT:]), []
    for folder in folders:
        if folder in recent or (folder / HAS_DISMISSAL).exists():
            with suppress(Failure, OSError):
                log = Log.read(folder)
                if store.is_trusted(log) and log.history.started.target:
                    found.append(log.history)
    return found


def since_fresh(reviews: list[History], target: Target) -> list[History]:
    """Without those of this branch that a later --fresh has set aside."""
    kept: list[History] = []
    for review in reviews:
        if review.started.options.get("fresh") and target_of(review).branch == target.branch:
            kept = [other for other in kept if target_of(other).branch != target.branch]
        kept.append(review)
    return kept


def remembered(reviews: list[History], last: History | None, diff: TargetDiff) -> list[Remembered]:
    """The findings that bear on this change. `last` is the review that it builds on, if any."""
    latest: dict[str, Earlier] = {}
    dismissals: dict[str, Earlier] = {}  # these hold on every branch
    # The code that `last` read is not read again, so its findings hold even if a review of other code closed them.
    for review in (*reviews, *filter(None, [last])):
        for point in review.points:
            earlier = Earlier(review, point, diff, is_built_on=review is last)
            if point.status == "dismissed":
                dismissals[earlier.origin] = earlier
            if point.raised.by != RUNNER and target_of(review).branch == diff.target.branch:
                latest[earlier.origin] = earlier
    found = {origin: old.recalled("dismissed") for origin, old in dismissals.items() if old.is_near and old.code_stands}
    for origin, old in latest.items():
        if origin not in found and (status := old.status_now()):
            found[origin] = old.recalled(status)
    return list(found.values())


class Earlier:
    """A finding of an earlier review, held against the change as it is now."""

    def __init__(self, review: History, point: Point, diff: TargetDiff, is_built_on: bool) -> None:
        self.review, self.point, self.diff, self.is_built_on = review, point, diff, is_built_on
        self.origin = point.raised.origin or f"{review.started.run}/{point.id}"
        self.then, self.now = target_of(review), diff.target

    @property
    def is_same_work(self) -> bool:
        """A branch stays the same work when it is rebased."""
        then, now = self.then, self.now
        is_rebased = then.kind == now.kind and now.kind in ("branch", "range") and now.branch is not None
        return then.branch == now.branch and (then.base == now.base or is_rebased)

    @property
    def is_near(self) -> bool:
        if self.is_same_work and self.now.paths in ([], self.then.paths):
            return True
        return any(self.point.raised.file in (change.path, change.old_path) for change in self.diff.changes)

    @cached_property
    def placed(self) -> Placed:
        finding, diff = msgspec.convert(self.point.raised.fields, Finding), self.diff
        file = next((change.path for change in diff.changes if change.old_path == finding.file), finding.file)
        return Placed(*verify(replace(finding, file=file), diff.snapshots, diff.hider, [diff.new, diff.old]))

    @property
    def code_stands(self) -> bool:
        """Whether the quoted lines, and those around them, are as they were."""
        was, quote = self.point.raised.quote, self.placed.quote
        if not was:
            return self.is_same_work
        if not quote or quote.excerpt != was.excerpt:
            return False
        diff, file, text = self.diff, self.placed.finding.file or "", self.placed.finding.quote or ""
        if locate(text, diff.hidden_text(diff.new, file), quote.line):
            return True
        # Only the base has these lines. That is no change if they were removed then too, and in the same way.
        then = by_file(self.review.stopped.diff).get(self.point.raised.file or "", "")
        return _edits_at(text, then) == _edits_at(text, diff.shown.get(file, ""))

    def status_now(self) -> str | None:
        """None for one that is settled, or no part of this change."""
        status, severity = self.point.status, self.point.raised.severity
        if status in ("closed", "withdrawn") or not self.is_near:
            return None
        if severity == "note" or (status, severity) == ("future", "warning"):  # a new reading would find them again
            return status if self.is_built_on and status != "dismissed" and self.code_stands else None
        file, quote = self.placed.finding.file, self.placed.quote
        is_in_change = self.is_same_work or (quote and self.diff.touches(file, quote.line, quote.last_line))
        return "carried" if is_in_change else None

    def recalled(self, status: str) -> Remembered:
        moves = [move for move in self.point.moves if move.action in (SECONDED, status)]
        return Remembered(
            finding=self.placed.finding,
            quote=self.placed.quote,
            origin=self.origin,
            by=self.point.raised.by,
            status=status,
            remarks=[(move.by, move.action, move.text) for move in moves],
            is_settled=self.review.stopped.final and self.then.tree == self.now.tree,
        )


def _edits_at(quote: str, patch: str) -> list[tuple[list[str], list[str]]]:
    """What is removed and added by the hunks that take away a line of the quote."""
    edits = [(hunk.texts("del"), hunk.texts("add")) for hunk in hunks_of(patch)]
    lines = quote.splitlines()
    return [(removed, added) for removed, added in edits if any(locate(line, "\n".join(removed), 1) for line in lines)]


def dismiss(root: Path, folder: Path, ids: list[str], reason: str) -> list[Point]:
    """Add the user's word to a finished review's log. Its verdict stays, and the next review leaves these out."""
    with store.locked(root, folder):
        log = Log.read(folder)
        history = log.history
        if not (history.started.target and store.is_trusted(log)):
            raise UsageError(
                f"Run {folder.name} is not a review that later ones remember. Start one with `run review`."
            )
        if not history.stopped.final:
            raise UsageError(f"Run {folder.name} has not finished. Carry on with it, and then dismiss the finding.")
        points = {point.id: point for point in history.points}
        for id in ids:
            if id not in points:
                raise unknown("finding", id, points)
            if points[id].raised.by == RUNNER:
                raise UsageError(f"{id} is a secret, which cannot be dismissed. {points[id].raised.fields['action']}")
        log.mend()
        (folder / HAS_DISMISSAL).touch()
        reason = Hider(root).hide(reason)
        for id in ids:
            log.append(Moved(id=id, by="user", round=1, action="dismissed", text=reason, status="dismissed"))
        return [points[id] for id in ids]
