"""Taking one turn for real: asking the seat, checking what it did and said, and logging the result."""

import math
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Generic

import msgspec
from msgspec.structs import replace

from agent_assistant.base.text import shortened, some
from agent_assistant.runner.engine.copies import Copies
from agent_assistant.runner.engine.quotes import verify
from agent_assistant.runner.engine.recorder import Recorder, Stop, interrupted
from agent_assistant.runner.engine.relative_commands import anchored
from agent_assistant.runner.engine.replies import Review
from agent_assistant.runner.engine.turn import Turn, instructions, material
from agent_assistant.runner.engine.validation import (
    Invalid,
    R,
    project_path,
    read_reply,
    require_answers,
    require_examined,
    schema_of,
)
from agent_assistant.runner.log.events import Quote, Stopped, TurnEnded, TurnStarted, Waiting
from agent_assistant.runner.log.store import PROMPT_FILE
from agent_assistant.runner.log.timings import usage
from agent_assistant.runner.seats.cmd import Cmd
from agent_assistant.runner.seats.contract import Answer, Request, Seat, SeatFailed, SeatTimedOut


class Taking(Generic[R]):
    def __init__(self, record: Recorder, turn: Turn[R], seat: Seat, step: int, round: int, copies: Copies) -> None:
        self.record, self.turn, self.seat, self.step, self.round = record, turn, seat, step, round
        self.who = f"The {turn.speaker} ({seat})"
        self.settings, self.copies = record.typed, copies
        self.copy = copies.for_seat(seat)  # None unless the run has a fixed target

    def take(self, handed_in: str | None = None) -> TurnEnded:
        """Go on until a reply is accepted. `handed_in` is the reply of a seat that the run was waiting for."""
        while True:
            ended = self._receive(handed_in) if self.seat.WAITS else self._call()
            handed_in = None
            if ended.status == "accepted":
                return ended
            if ended.status == "failed":
                raise interrupted(f"{self.who} {ended.problem}")
            if len(self._refusals()) > 1:
                raise interrupted(f"{self.who} gave no valid reply in two tries: {ended.problem}.")

    def _refusals(self) -> list[TurnEnded]:
        """The invalid replies to this turn since the run was last interrupted."""
        found: list[TurnEnded] = []
        for event in self.record.history.events:
            if isinstance(event, Stopped) and event.outcome == "interrupted":
                found = []
            elif isinstance(event, TurnEnded) and event.step == self.step and event.status == "invalid":
                found.append(event)
        return found

    def _call(self) -> TurnEnded:
        spent, most = usage(self.record.history.turns)["total_tokens"] or 0, self.settings.max_tokens
        if most and spent >= most:
            raise interrupted(f"The run has used {spent:,} tokens, and its limit is {most:,}. Raise --max-tokens.")
        request = self._request()
        started = self._start(request)
        try:
            self.seat.require_same_provider(replace(request, folder=self.record.root))  # a copy may lack its settings
            with self._workplace(request, started.tree) as folder:
                answer = self._seat_in(folder).take_turn(replace(request, folder=folder))
        except SeatFailed as error:
            if isinstance(error, SeatTimedOut) and self._time_left() <= request.timeout:
                return self._end_overdue(started)
            return self._end(
                started, Answer(text=""), failure=f"failed: {shortened(self.record.hider.hide(str(error)))}"
            )
        except KeyboardInterrupt:
            self._end(started, Answer(text=""), failure="was stopped.")  # undo needs to know what it had changed
            raise
        return self._end(started, answer)

    def _seat_in(self, folder: Path) -> Seat:
        """A seat that is started in a copy still answers to the project's own scripts."""
        if self.copy and isinstance(self.seat, Cmd):
            return Cmd(anchored(self.seat.argument, self.record.root, folder))
        return self.seat

    def _receive(self, text: str | None) -> TurnEnded:
        started = self.record.history.last(TurnStarted)
        if text is not None and started and (started.step, started.expects) == (self.step, self.turn.expects.TYPE):
            is_late = time.time() - started.time > self._time_left()
            return self._end_overdue(started) if is_late else self._end(started, Answer(text=text))
        request = self._request()
        self._start(request)
        (self.record.folder / PROMPT_FILE).write_text(request.prompt + "\n", encoding="utf-8", newline="\n")
        waiting = Waiting(
            role=self.turn.speaker,
            seat=str(self.seat),
            expects=request.expects,
            writes=self.turn.writes,
            ids=list(self.turn.ids),
            files=list(self.turn.files),
            schema=request.schema,
            prompt=request.prompt,
        )
        reason = f"The last reply did not count: {problem}." if (problem := self._sent_back()) else ""
        raise Stop(Stopped(step=self.step, outcome="waiting", reason=reason, waiting=waiting))

    def _time_left(self) -> float:
        if self.turn.time_box is None:
            return math.inf
        return max(0, self.turn.time_box - sum(refused.duration_ms for refused in self._refusals()) / 1000)

    def _end_overdue(self, started: TurnStarted) -> TurnEnded:
        return self._end(started, Answer(text=msgspec.json.encode(self.turn.overdue).decode()))

    def _sent_back(self) -> str | None:
        ended = [turn for turn in self.record.history.turns if turn.step == self.step]
        return ended[-1].problem if ended and ended[-1].status != "failed" else None

    def _request(self) -> Request:
        turn, limit = self.turn, self.seat.PROMPT_LIMIT
        with self.record.lock:
            folder = self.copy.make() if self.copy else None
        commands = "; ".join(filter(None, (self.settings.check, *self.settings.allowed))) if turn.writes else ""
        request = Request(
            role=turn.role,
            expects=turn.expects.TYPE,
            round=self.round,
            instructions=self.record.hider.hide(instructions(turn)),
            material=self.record.hider.hide(material(turn, self._sent_back(), folder if self.seat.WAITS else None)),
            schema=schema_of(turn.expects),
            folder=folder or turn.folder or self.record.root,
            may_write=turn.writes,
            check=commands or None,
            timeout=min(self.settings.timeout, self._time_left()),
            hide=self.record.hider.hide,
            fits=self._fits,
        )
        if (size := len(request.prompt.encode())) > limit:
            sizes = turn.files or {heading: len(part.encode()) for heading, part in turn.material.items()}
            largest = [f"{name} ({sizes[name]:,} bytes)" for name in sorted(sizes, key=lambda name: -sizes[name])[:5]]
            raise interrupted(
                f"{self.who} takes {limit:,} bytes at most, and the prompt has {size:,}. Its largest parts are "
                f"{', '.join(largest)}. Make those smaller, or resume with another seat."
            )
        return request

    def _fits(self, text: str) -> bool:
        try:
            read_reply(text, self.turn.expects)
        except Invalid:
            return False
        return True

    def _workplace(self, request: Request, tree: str) -> AbstractContextManager[Path]:
        if self.copy or self.turn.writes or not self.seat.JUDGES_A_COPY:
            return nullcontext(request.folder)
        return self.copies.for_one_turn(tree)

    def _facts(self) -> dict[str, Any]:
        turn = self.turn
        who = {"role": turn.role, "speaker": turn.speaker, "seat": str(self.seat), "writes": turn.writes}
        return who | {"step": self.step, "round": self.round, "expects": turn.expects.TYPE, "tree": self.record.tree()}

    def _start(self, request: Request) -> TurnStarted:
        with self.record.lock:
            size, mark = len(request.prompt.encode()), self.record.mailbox.mark()
            return self.record.add(TurnStarted(**self._facts(), prompt_bytes=size, mailbox=mark))

    def _end(self, started: TurnStarted, answer: Answer, failure: str | None = None) -> TurnEnded:
        duration_ms = round((time.time() - started.time) * 1000)
        with self.record.lock:
            tampering = self.record.tampering(started.mailbox)
            if not self.seat.WAITS:
                self.record.forget_tree()
            # An executor that was sent back or interrupted still made the edits of its earlier tries.
            tries = [event for event in self.record.history.all(TurnStarted) if event.step == self.step]
            if self.turn.writes:  # a judge gets this diff next, and the git that makes it lists the changes too
                self.record.snapshots.patch(tries[0].tree, self.record.tree())
            changed = self.record.changed_since((tries[0] if self.turn.writes else started).tree)
            if self.copy:
                changed = self.copy.changed()
                if changed and self.seat.WAITS:  # any other seat ends the sitting by this, and its copy with it
                    self.copy.discard()
            result = self._judge(answer.text, changed, f"{tampering}." if tampering else failure)
            cost: dict[str, Any] = {"duration_ms": duration_ms, "tokens": answer.tokens, "cost_usd": answer.cost_usd}
            files: dict[str, Any] = {"changed": changed, "claimed": self._claimed(changed, answer, result.get("reply"))}
            return self.record.add(TurnEnded(**self._facts(), **result, **cost, **files, to=self.turn.to))

    def _claimed(self, changed: list[str], answer: Answer, reply: dict[str, Any] | None) -> list[str]:
        """The user may edit while a seat works, so a change is known to be the seat's only if the seat says so."""
        folder = self.turn.folder or self.record.root
        named = [*answer.edited, *(reply or {}).get("files", [])]
        paths = {project_path(str(folder / name), self.record.root) for name in named}
        return [path for path in changed if path in paths]

    def _judge(self, text: str, changed: list[str], failure: str | None) -> dict[str, Any]:
        if failure:
            return {"status": "failed", "problem": failure}
        if changed and not self.turn.writes and self.turn.role != "user":
            if self.seat.WAITS:  # the user may well have made these edits, so the turn is simply asked again
                return {"status": "stale", "problem": f"{some(changed)} changed while the run was waiting"}
            problem = f"was only to judge, but {some(changed)} changed during its turn, so it does not count."
            advice = "It had only a copy." if self.copy else "Keep or revert those changes before you resume."
            return {"status": "failed", "problem": f"{problem} {advice}"}
        try:
            reply, quotes = self._validate(text)
        except Invalid as error:
            return {"status": "invalid", "problem": str(error)}
        return {"status": "accepted", "reply": msgspec.to_builtins(reply), "quotes": quotes}

    def _validate(self, text: str) -> tuple[R, list[Quote | None]]:
        turn, record = self.turn, self.record
        if self.copy:  # a seat may give full paths
            text = text.replace(f"{self.copy.folder.as_posix()}/", "")
        reply = read_reply(text, turn.expects, record.hider.hide_in)
        require_answers(reply, turn.ids)
        if not turn.may_skip:
            require_examined(reply, [record.hider.hide(path) for path in turn.files], record.root)
        if turn.objection and (objection := turn.objection(reply)):
            raise Invalid(objection)
        doubt, quotes = turn.doubt(reply) if turn.doubt else None, []
        if isinstance(reply, Review):
            trees = [record.tree(), turn.base or record.history.started.tree]
            checked = [verify(finding, record.snapshots, record.hider, trees) for finding in reply.findings]
            reply.findings[:], quotes = [finding for finding, _ in checked], [quote for _, quote in checked]
            if wrong := [finding.file for finding, quote in checked if finding.file and not quote]:
                doubt = f"a finding's quote is not in {some(wrong)}; copy it exactly from the file, or drop the finding"
        if doubt and not self._refusals():
            raise Invalid(doubt)
        return reply, quotes
