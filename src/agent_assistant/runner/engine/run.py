"""What a protocol can ask for.

A protocol is a plain function of a `Run`. Resuming calls it again from the top, and each request that the log can
answer is answered from there. So a protocol must decide only by what the run gives it, and do anything else that reads
or writes the world inside `Run.once`.
"""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.base.process import stop_all
from agent_assistant.runner.engine.check import end_of, run_check
from agent_assistant.runner.engine.copies import Copies
from agent_assistant.runner.engine.recorder import MISFIT, Recorder, Stop, interrupted
from agent_assistant.runner.engine.replies import UserAnswer
from agent_assistant.runner.engine.take_turn import Taking
from agent_assistant.runner.engine.turn import Said, Turn
from agent_assistant.runner.engine.validation import R
from agent_assistant.runner.log.event_log import E
from agent_assistant.runner.log.events import (
    PASSES,
    Checked,
    CheckStarted,
    Event,
    Kept,
    Noticed,
    Observed,
    Posted,
    Stopped,
    TurnEnded,
    TurnStarted,
)
from agent_assistant.runner.log.store import PROMPT_FILE
from agent_assistant.runner.seats.registry import kind_of, parse_seat
from agent_assistant.runner.workspace.check_copy import check_copy
from agent_assistant.runner.workspace.diff import Diff
from agent_assistant.runner.workspace.shortcuts import shortcuts
from agent_assistant.runner.workspace.surroundings import Surroundings, differences, surroundings

T = TypeVar("T")
MOST_AT_ONCE = 8  # turns; more would only run into a provider's rate limit


class Verdict(Struct, frozen=True):
    outcome: str
    reason: str = ""
    stamp: str | None = None
    details: dict[str, Any] = {}  # the protocol's own results, for the summary and --json
    diff: Diff | None = None  # what was judged, if that is not what the run changed
    left_out: dict[str, str] = {}  # what else the seats were not shown, and why


class Run:
    def __init__(self, record: Recorder, handed_in: str | None = None) -> None:
        self.record, self.history = record, record.history
        self.root, self.folder, self.snapshots = record.root, record.folder, record.snapshots
        self.settings, self.hider = self.history.settings, record.hider
        self.base = self.history.started.tree
        self.round = 1  # the protocol moves this on; turns, checks and findings are logged under it
        self.copies = Copies(record)
        self._handed_in = handed_in
        self._step = 0
        self._past = {(type(event), event.step): event for event in self.history.events if _counts(event)}
        self._settled = max((event.step for event in self.history.events if _settles(event)), default=0)
        self._by_seats: set[str] = set()
        self._by_checks: set[str] = set()
        self._surroundings: dict[int, Surroundings] = {}

    @property
    def seating(self) -> str:
        """Who took the turns that counted, for a stamp."""
        seats: dict[tuple[str, str], str] = {}
        for turn in self.history.turns:
            if turn.status == "accepted" and turn.role != "user":
                seat = " ".join(turn.seat.split())
                is_unenforced = kind_of(seat).REMEMBERS and not turn.writes
                doubt = " (independence not enforced)" if is_unenforced else ""
                seats[turn.speaker, seat] = f"{turn.speaker} {seat}{doubt}"
        return "Seats: " + ", ".join(seats.values())

    def options(self, kind: type[T]) -> T:
        return msgspec.convert(self.history.started.options, kind)

    def ask(self, turn: Turn[R]) -> Said[R]:
        return self.ask_all([turn])[0]

    def ask_all(self, turns: Sequence[Turn[R]]) -> list[Said[R]]:
        """Independent turns, side by side. If one fails, the others still finish and are not paid for again."""
        if any(turn.writes for turn in turns) and not self._before_the_work():
            before = msgspec.to_builtins(surroundings(self.snapshots, self.settings.check))
            self.record.add(Noticed(name="surroundings", value=before))
        takings = [self._taking(turn) for turn in turns]
        ended = {taking.step: past for taking in takings if (past := self._recall(TurnEnded, taking.step))}
        pending = [taking for taking in takings if taking.step not in ended]
        ended |= {turn.step: turn for turn in _side_by_side([taking for taking in pending if not taking.seat.WAITS])}
        for taking in (taking for taking in pending if taking.seat.WAITS):
            handed_in, self._handed_in = self._handed_in, None
            ended[taking.step] = taking.take(handed_in)
        return [self._said(taking.turn, ended[taking.step]) for taking in takings]

    def ask_user(self, asker: str, question: str) -> str:
        turn = Turn("user", UserAnswer, f"The {asker} cannot go on without an answer.", {"Question": question}, asker)
        return self.ask(turn).reply.answer

    def snapshot(self) -> str:
        """The project's tree at this point of the protocol."""
        step = self._next()
        past = self._recall(Observed, step)
        if past and (step <= self._settled or past.tree == self.record.tree()):
            return past.tree
        return self.record.add(Observed(step=step, tree=self.record.tree())).tree

    def diff(self, since: str | None = None, until: str | None = None) -> Diff:
        """What changed between two trees, by default from the run's start until now."""
        by_products = self._by_checks - self._by_seats
        return Diff(self.snapshots, self.hider, since or self.base, until or self.snapshot(), by_products)

    def shortcuts(self, diff: Diff) -> list[str]:
        """How the work may have got round the check, in the diff or out of its sight."""
        return [*self.notice("moves", list[str], self._moves, []), *shortcuts(diff, self.settings.check)]

    def notice(self, name: str, kind: type[T], read: Callable[[], T], otherwise: T) -> T:
        """A reading that takes no step of its own. Once a later turn has built on it, a replay gets the logged value.

        Nothing is logged for the value `otherwise`.
        """
        logged = [event for event in self.history.all(Noticed) if (event.step, event.name) == (self._step, name)]
        value = msgspec.convert(logged[-1].value, kind) if logged else otherwise
        if self._step < self._settled or (fresh := read()) == value:
            return value
        noticed = self.record.add(Noticed(step=self._step, name=name, value=msgspec.to_builtins(fresh)))
        return msgspec.convert(noticed.value, kind)

    def check(self) -> Checked | None:
        """Run the user's check. None if there is none."""
        step, command = self._next(), self.settings.check
        checked = self._recall(Checked, step)
        if step > self._settled and not (checked and (checked.tree, checked.command) == (self.record.tree(), command)):
            checked = self._run_check(step, command) if command else None
        self._by_checks.update(checked.changed if checked else ())
        return checked

    def once(self, name: str, kind: type[T], action: Callable[[], T]) -> T:
        """Read or write the world one time. A replay gets the logged value; a kill can repeat an unfinished action."""
        step = self._next()
        if not (kept := self._recall(Kept, step)):
            before, value = self.record.tree(), msgspec.to_builtins(action())
            self.record.forget_tree()
            changed = self.record.changed_since(before)
            kept = self.record.add(Kept(step=step, name=name, value=value, changed=changed, tree=self.record.tree()))
        return msgspec.convert(kept.value, kind)

    def look(self, name: str, kind: type[T], read: Callable[[], T]) -> T:
        """Like `once`, for a reading of the project. It is taken again if the tree changes before a turn uses it."""
        step = self._next()
        kept = self._recall(Kept, step)
        if not kept or (step > self._settled and kept.tree != self.record.tree()):
            value = msgspec.to_builtins(read())
            kept = self.record.add(Kept(step=step, name=name, value=value, reads_only=True, tree=self.record.tree()))
        return msgspec.convert(kept.value, kind)

    def post(self, type: str, text: str, *, sender: str = "runner", to: str = "all", stamp: str | None = None) -> None:
        self.note(Posted(sender=sender, to=to, type=type, text=text, stamp=stamp))

    def note(self, event: E) -> E:
        """Log something that follows from earlier steps, unless an earlier sitting already has."""
        event = self.record.hidden(replace(event, step=self._step))
        if not any(replace(past, time=0) == event for past in self.history.events if past.step == event.step):
            self.record.add(event)
        return event

    def conclude(self, verdict: Verdict) -> Verdict:
        """Stamp the verdict with who took the turns, and put it in the mailbox."""
        stamp, type = self.seating, "APPROVAL" if verdict.outcome in PASSES else "DECISION"
        self.post(type, f"{verdict.outcome}. {verdict.reason}", stamp=stamp)
        return replace(verdict, stamp=stamp)

    def pause(self, verdict: Verdict) -> None:
        """Stop with this outcome for now, and return when the user resumes."""
        step = self._next()
        if not self._recall(Stopped, step):
            raise Stop(replace(self.stopped(verdict), step=step, final=False))

    def stopped(self, verdict: Verdict) -> Stopped:
        diff = verdict.diff or self.diff(until=self.record.tree())
        return Stopped(
            outcome=verdict.outcome,
            final=True,
            reason=verdict.reason,
            stamp=verdict.stamp,
            details=verdict.details,
            judged=verdict.diff is not None,
            changes=diff.changes,
            left_out=diff.left_out | verdict.left_out,
            diff="".join(patch for path, patch in diff.shown.items() if path not in verdict.left_out),
            shortcuts=self.shortcuts(diff) if any(turn.writes for turn in self.history.turns) else [],
        )

    def _before_the_work(self) -> Surroundings | None:
        logged = (event.value for event in self.history.all(Noticed) if event.name == "surroundings")
        return msgspec.convert(next(logged, None), Surroundings | None)

    def _moves(self) -> list[str]:
        """Only an executor or a check is suspected, so it looks again only after one of them."""
        if not (before := self._before_the_work()):
            return []
        chances = len(self.history.all(Checked)) + sum(turn.writes for turn in self.history.turns)
        if chances not in self._surroundings:
            self._surroundings[chances] = surroundings(self.snapshots, self.settings.check)
        return list(differences(before, self._surroundings[chances]))

    def _next(self) -> int:
        self._step += 1
        return self._step

    def _recall(self, kind: type[E], step: int) -> E | None:
        past = self._past.get((kind, step))
        return past if isinstance(past, kind) else None

    def _taking(self, turn: Turn[R]) -> Taking[R]:
        seat = "human" if turn.expects is UserAnswer else self.record.typed.seats[turn.role][turn.seat]
        return Taking(self.record, turn, parse_seat(seat), self._next(), self.round, self.copies)

    def _said(self, turn: Turn[R], ended: TurnEnded) -> Said[R]:
        if (ended.role, ended.expects) != (turn.role, turn.expects.TYPE):
            raise interrupted(MISFIT.format(f"it has a {ended.expects} where a {turn.expects.TYPE} is due"))
        self._by_seats.update(ended.changed)
        return Said(
            msgspec.convert(ended.reply, turn.expects),
            turn.speaker,
            turn.ids,
            ended.quotes,
            ended.changed,
            ended.claimed,
        )

    def _run_check(self, step: int, command: str) -> Checked:
        record = self.record
        (self.folder / PROMPT_FILE).unlink(missing_ok=True)  # it has been answered, and the check may lint Markdown
        before, mark = record.add(CheckStarted(step=step, command=command, tree=record.tree())), record.mailbox.mark()
        target = self.history.started.target
        with check_copy(self.snapshots, target) if target else nullcontext(self.root) as folder:
            problem, output = run_check(record.typed.check or command, folder, self.settings.timeout)
        duration_ms = round((time.time() - before.time) * 1000)
        record.forget_tree()
        if tampering := record.tampering(mark):
            raise interrupted(f"The check {tampering}.")
        changed = record.changed_since(before.tree)
        result: dict[str, Any] = {"problem": problem, "duration_ms": duration_ms, "changed": changed}
        result["output"] = end_of(self.hider.hide(output))  # in this order, since half of a secret is not known
        return record.add(Checked(step=step, command=command, round=self.round, tree=record.tree(), **result))


def _counts(event: Event) -> bool:
    """Whether a replay may use it."""
    if isinstance(event, TurnEnded):
        return event.status == "accepted"
    return not (isinstance(event, Stopped) and event.waiting)


def _settles(event: Event) -> bool:
    """Whether it builds on the snapshots and checks before it. Later ones are made again if the tree has changed."""
    if isinstance(event, TurnStarted):
        return event.writes
    if isinstance(event, Kept):
        return not event.reads_only
    return isinstance(event, TurnEnded | Stopped) and _counts(event)


def _side_by_side(takings: Sequence[Taking[R]]) -> list[TurnEnded]:
    if len(takings) < 2:
        return [taking.take() for taking in takings]
    with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
        futures = [pool.submit(taking.take) for taking in takings]
        try:
            while wait(futures, timeout=0.05).not_done:
                pass  # on Windows, Ctrl-C cannot break into a wait
        except KeyboardInterrupt:
            running = [future for future in futures if not future.cancel()]
            while wait(running, timeout=0.05).not_done:  # a turn may have been about to start its program
                stop_all()
            raise
    return [future.result() for future in futures]
