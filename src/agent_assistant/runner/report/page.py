"""Filling in the templates. They decide how things look, and what they are given stays text."""

import re
from base64 import b64encode
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from agent_assistant.base.text import CONTROLS, printable
from agent_assistant.runner.log.events import PASSES, Checked, TurnEnded, Undone
from agent_assistant.runner.log.history import History, Point
from agent_assistant.runner.protocols import TAKE_A_CHECK
from agent_assistant.runner.report import summary
from agent_assistant.runner.report.patches import MOST_FILES, has_diff, patches
from agent_assistant.runner.report.timeline import spans
from agent_assistant.runner.seats.registry import kind_of

TEMPLATES = Path(__file__).with_name("templates")
# A status that nothing here knows counts as open, so that no objection is hidden.
SETTLED = {"closed", *summary.HEADINGS} - {*summary.STANDING}
SEVERITIES = ("blocker", "major", "warning")
TONES = {
    **dict.fromkeys((*PASSES, "closed", "withdrawn", "defended"), "good"),
    **dict.fromkeys(("blocker", "failed", "rejected", "rework", "no-go"), "bad"),
    **dict.fromkeys(("note", "noted", "watch", "overruled", "replaced", "dismissed"), "plain"),
}
INLINE_CODE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def render(history: History) -> str:
    style = (TEMPLATES / "style.css").read_text(encoding="utf-8")
    points, timeline = sorted(history.points, key=_urgency), spans(history)
    page = _environment().get_template("page.html")
    return page.render(
        style=Markup(style),
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
        history=history,
        stopped=history.stopped,
        facts=summary.as_data(history),
        undone=history.last(Undone),
        speakers=_speakers(history),
        points=points,
        still_open=[point for point in points if _is_open(point)],
        patches=patches(history),
        takes_a_check=history.started.protocol in TAKE_A_CHECK,
        was_checked=bool(history.last(Checked)),
        has_diff=has_diff(history),
        most_files=MOST_FILES,
        spans=timeline,
        unfinished=sum(span.status == "unfinished" and not span.is_check for span in timeline),
    )


def _is_open(point: Point) -> bool:
    return point.status not in SETTLED


def _urgency(point: Point) -> tuple[bool, bool, int]:
    severity = point.raised.severity
    rank = SEVERITIES.index(severity) if severity in SEVERITIES else len(SEVERITIES)
    return not _is_open(point), point.status == "noted", rank


def _speakers(history: History) -> list[dict[str, Any]]:
    """Who took the turns that counted, with their last word, and then the roles that have had no such turn."""
    turns: dict[tuple[str, str], list[TurnEnded]] = {}
    counted = [turn for turn in history.turns if turn.status == "accepted" and turn.role != "user"]
    for turn in counted:
        turns.setdefault((turn.speaker, turn.seat), []).append(turn)
    for role, seats in history.settings.seats.items():
        heard = {turn.seat for turn in counted if turn.role == role}
        turns |= {(role, seat): [] for seat in seats if seat not in heard}
    return [
        {
            "name": name,
            "seat": seat,
            "last_turn": own[-1] if own else None,
            "unenforced": kind_of(seat).REMEMBERS and any(not turn.writes for turn in own),
            "said": next((turn.reply for turn in reversed(own) if turn.reply and turn.reply.get("summary")), {}),
        }
        for (name, seat), own in turns.items()
    ]


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "tone": lambda word: TONES.get(word, "warn"),
        "status": lambda status: (summary.HEADINGS.get(status) or status).lower(),
        "words": lambda name: re.sub("[-_]", " ", name).capitalize(),
        "number": "{:,}".format,
        "date": lambda time: f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC",
        "duration": _duration,
        "split_at_code": INLINE_CODE.split,
        "printable": printable,
    }
    return environment


def _visible(value: object) -> object:
    """A character that could reorder or hide the text around it is spelled out, since a reviewer should see it."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return re.sub(CONTROLS, lambda found: ascii(found[0])[1:-1], value.replace("\r\n", "\n"))
    return value


def _duration(milliseconds: int) -> str:
    if milliseconds < 1000:
        return f"{milliseconds or '<1'} ms"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes:,} min {seconds} s" if minutes else f"{milliseconds / 1000:.1f} s"
