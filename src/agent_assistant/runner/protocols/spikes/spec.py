"""A spike's spec: Markdown that states a question, pass criteria and a time box, under headings or after labels."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from agent_assistant.base.errors import UsageError
from agent_assistant.runner.protocols.shared.user_texts import distinct, read_typed

MOST_SPIKES = 16
LONGEST = 7 * 24 * 3600
EXAMPLE = (
    "Question: Can SQLite take our writes?\nPass criteria: 500 inserts a second for a minute\nTime box: 30 minutes"
)
LABELS = {
    "question": r"question",
    "pass criteria": r"(?:(?:pass|success|acceptance)[ _-]*)?criteri(?:a|on)",
    "time box": r"time[ _-]*(?:box|limit)",
}
DRESSING = r"[ *_]*"  # bold or italics
LABEL = re.compile(
    rf"[ #>*_+-]*(?:\d+[.)])?{DRESSING}({'|'.join(LABELS.values())}){DRESSING}(?::{DRESSING}(.*)|#*)", re.I
)
UNITS = {"s|secs?|seconds?": 1, "m|mins?|minutes?": 60, "h|hrs?|hours?": 3600, "d|days?": 24 * 3600}
AMOUNT = rf"(\d+(?:\.\d+)?) ?({'|'.join(UNITS)})(?![a-z])"
DURATION = re.compile(
    rf"(?:[+-] )?[ *_`\"']*((?:{AMOUNT}(?:,| and)? ?)+)(?:max(?:imum)?|at most)?[ *_`\"'.]*(?:\(.*\)\.?)?"
)


class Spike(Struct, frozen=True):
    name: str  # also that of its folder
    text: str
    question: str
    criteria: str
    time_box: str  # as written
    seconds: float


def load_spikes(files: Sequence[Path]) -> list[Spike]:
    if len(files) > MOST_SPIKES:
        raise UsageError(f"{len(files)} spikes are over the limit of {MOST_SPIKES} at once. Split them into runs.")
    names = distinct([re.sub(r"\W+", "-", file.stem).strip("-")[:60] or "spike" for file in files])
    return [_load(file, name) for file, name in zip(files, names, strict=True)]


def _load(file: Path, name: str) -> Spike:
    text = read_typed(file, "spike spec")
    parts = _parts(text)
    if missing := [label for label in LABELS if not parts.get(label)]:
        raise UsageError(f"{file} states no {' and no '.join(missing)}. Use headings, or lines like these:\n{EXAMPLE}")
    written = [lines.partition("\n")[0] for lines in parts["time box"]]
    boxes = {_seconds(file, box) for box in written}
    if len(boxes) > 1:
        raise UsageError(f"{file} states {len(boxes)} different time boxes. Give each spike a file of its own.")
    return Spike(name, text, "\n".join(parts["question"]), "\n".join(parts["pass criteria"]), written[0], boxes.pop())


def _parts(text: str) -> dict[str, list[str]]:
    """What follows each label, up to the next label, heading or rule."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in (" ".join(line.split()) for line in text.split("\n")):
        if found := LABEL.fullmatch(line):
            label = next(label for label, pattern in LABELS.items() if re.fullmatch(pattern, found[1], re.I))
            sections.append((label, [found[2] or ""]))
        elif not re.match(r"#+ |[-=]{3,}$", line):
            sections[-1][1].append(line)
        elif line.startswith("#") or any(sections[-1][1]):  # a rule straight after a label only underlines it
            sections.append(("", []))
    parts: dict[str, list[str]] = {}
    for label, lines in sections:
        if any(lines):
            parts.setdefault(label, []).append("\n".join(lines).strip())
    return parts


def _seconds(file: Path, written: str) -> float:
    found = DURATION.fullmatch(written.lower())
    amounts = re.findall(AMOUNT, found[1]) if found else []
    seconds = sum(float(n) * size for n, unit in amounts for names, size in UNITS.items() if re.fullmatch(names, unit))
    if not 0 < seconds <= LONGEST:
        raise UsageError(f"{file} has the time box {written!r}. Write one length up to 7 days, like 45 min or 1h 30m.")
    return seconds
