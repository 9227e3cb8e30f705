"""The findings and critiques of a run: their numbers, their status and their history."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import to_builtins

from agent_assistant.base.text import outline
from agent_assistant.runner.engine.replies import Critiques, Finding, Plea, Response, Review, Ruling
from agent_assistant.runner.engine.run import Run
from agent_assistant.runner.engine.turn import Said
from agent_assistant.runner.engine.validation import R
from agent_assistant.runner.log.events import Moved, Quote, Raised
from agent_assistant.runner.log.history import RUNNER, Point
from agent_assistant.runner.workspace.added_secrets import HARMLESS_FILE, AddedSecret
from agent_assistant.runner.workspace.diff import Diff

REMOVE_THE_SECRET = (
    "Read it from the environment or an ignored file, and replace it if it was shared. If it is made up, put "
    f"`pragma: allowlist secret` in a comment on its line, or list the file in {HARMLESS_FILE}."
)


class Ledger:
    """A point is `open` or `noted` when raised. After that its status is whatever the protocol calls it."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.points: dict[str, Point] = {}

    def having(self, *statuses: str) -> list[Point]:
        return [point for point in self.points.values() if point.status in statuses]

    @property
    def open(self) -> list[Point]:
        return self.having("open")

    def open_by(self, author: str) -> list[Point]:
        return [point for point in self.open if author in point.authors]

    def add_findings(self, said: Said[Review], just_changed: Diff | None = None) -> list[Point]:
        """With `just_changed`, a warning about any other lines is only noted, so that reviews come to an end."""
        added = []
        for finding, quote in zip(said.reply.findings, said.quotes, strict=True):
            last_line = quote.last_line if quote else None
            in_scope = not just_changed or just_changed.touches(finding.file, finding.line, last_line)
            holds_up = finding.severity == "blocker" or (finding.severity == "warning" and in_scope)
            added.append(self.add_finding(said.by, finding, quote, "open" if holds_up else "noted"))
        return added

    def add_finding(
        self, by: str, finding: Finding, quote: Quote | None, status: str, origin: str | None = None
    ) -> Point:
        place = {"file": finding.file, "line": finding.line, "quote": quote}
        facts = {"title": finding.problem, "unverified": bool(finding.file and not quote and not origin), **place}
        return self._add("F", by, finding, status=status, origin=origin, **facts)

    def add_critiques(self, said: Said[Critiques]) -> list[Point]:
        return [self._add("C", said.by, item, status="open", title=item.title) for item in said.reply.critiques]

    def add_secrets(self, added: list[AddedSecret]) -> None:
        """The runner's own findings. No seat can close one: it ends when the secret is gone from the change."""
        findings = {(secret.path, _adds(secret)): secret for secret in added}
        for point in self.points.values():
            if point.raised.by == RUNNER and point.status != "closed":
                is_still_there = findings.pop((point.raised.file or "", point.raised.title), None)
                if not is_still_there:
                    self.move(point.id, RUNNER, "closed", "The change no longer adds it.", "closed")
        for (path, title), secret in findings.items():
            severity: Literal["blocker", "note"] = "blocker" if secret.is_certain else "note"
            finding = Finding(severity, "security", path, secret.line, None, title, REMOVE_THE_SECRET)
            status = "secret" if secret.is_certain else "noted"
            self._add("S", RUNNER, finding, status=status, title=title, file=path, line=secret.line)

    @property
    def secrets(self) -> list[Point]:
        return self.having("secret")

    def _add(self, letter: str, by: str, item: Any, **facts: Any) -> Point:
        id = f"{letter}{1 + sum(known.startswith(letter) for known in self.points)}"
        raised = Raised(id=id, by=by, round=self.run.round, severity=item.severity, fields=to_builtins(item), **facts)
        self.points[id] = Point(self.run.note(raised))
        return self.points[id]

    def apply(self, said: Said[R], statuses: dict[str, str] | None = None) -> None:
        """Add a reply's rulings or responses to the points that it was asked about, and to no others.

        `statuses` gives the status that each word leads to, like {"closed": "overruled"}. Without an entry, a ruling
        sets its own word and a response changes nothing.
        """
        for answer in (answer for answer in said.reply.answers if answer.id in said.ids):
            status, patch = self.points[answer.id].status, None
            match answer:
                case Ruling(status=word, reason=text):
                    action: str = word
                    status = word
                case Response():
                    action, text = answer.action, answer.evidence
                case Plea():
                    action, patch = answer.verdict, answer.patch
                    text = answer.evidence + (f"\n\nPatch: {patch}" if patch else "")
            self.move(answer.id, said.by, action, text, (statuses or {}).get(action, status), patch)

    def move(self, id: str, by: str, action: str, text: str, status: str, patch: str | None = None) -> None:
        moved = Moved(id=id, by=by, round=self.run.round, action=action, text=text, status=status, patch=patch)
        self.points[id].moves.append(self.run.note(moved))


def _adds(secret: AddedSecret) -> str:
    return f"The change adds {'a secret' if secret.is_certain else 'what may be a secret'} ({secret.kind})."


def ids(points: Iterable[Point]) -> list[str]:
    return [point.id for point in points]


def describe(points: Iterable[Point]) -> str:
    """Points with their histories, for a prompt."""
    return outline([_described(point) for point in points])


def _described(point: Point) -> dict[str, Any]:
    doubt = "the runner did not find this quote in the file" if point.raised.unverified else None
    history = [f"{move.by}, round {move.round}, {move.action}: {move.text}" for move in point.moves]
    return {"id": point.id, **point.raised.fields, "unverified": doubt, "status": point.status, "history": history}
