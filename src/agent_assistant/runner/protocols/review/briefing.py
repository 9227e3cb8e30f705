"""What a review's seats are given besides the diff. Each piece has a limit, so that no prompt passes 200 KB."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from agent_assistant.base.text import shortened, shown
from agent_assistant.runner.engine.findings import describe
from agent_assistant.runner.log.history import Point
from agent_assistant.runner.workspace.diff import Diff
from agent_assistant.runner.workspace.hunks import SIGNS

PROMPT_SIZE = 200_000  # bytes
LIST_SIZE = 4_000
POINTS_SIZE = 60_000  # of the findings in one turn, with their code
AROUND = 20  # lines on each side of a finding
CODE_SIZE = 5_000  # for one finding
LINE_SHOWN = 300


def size_of(material: Mapping[str, str]) -> int:
    return sum(
        len(f"## {heading}\n\n```\n{text}\n```\n\n".encode(errors="replace")) for heading, text in material.items()
    )


def _clipped(text: str, size: int) -> str:
    """To about this many bytes, in any script."""
    return shortened(text, size * len(text) // max(1, len(text.encode(errors="replace"))))


def listing(lines: list[str], room: int = LIST_SIZE) -> str:
    """As many as fit, and how many did not."""
    for number, line in enumerate(lines):
        room -= len(line.encode(errors="replace")) + 1
        if room < 0:
            return "\n".join([*lines[:number], f"and {len(lines) - number:,} more"])
    return "\n".join(lines)


def messages(texts: list[str]) -> str:
    """Whole if they fit, and otherwise their subjects."""
    whole = "\n\n".join(texts)
    if len(texts) < 2 or len(whole) <= LIST_SIZE:
        return _clipped(whole, LIST_SIZE)
    return listing([text.partition("\n")[0] for text in texts])


def whole_change(diff: Diff, room: int = LIST_SIZE) -> str:
    """Each file. If they are too many, their folders, as deep as there is room for."""
    lines = [f"{change.status[0].upper()} {shown(change.path)}" for change in diff.changes]
    for depth in range(4, 0, -1):
        if len("\n".join(lines)) > room:
            folders = Counter("/".join(PurePosixPath(change.path).parts[:-1][:depth]) for change in diff.changes)
            lines = [f"{shown(folder or '.')}/: {number} changed" for folder, number in folders.items()]
    return listing(lines, room)


def batches(points: Iterable[Point]) -> list[list[Point]]:
    found: list[list[Point]] = []
    free = 0
    for point in points:
        size = len(describe([point]).encode(errors="replace")) + CODE_SIZE
        if size > free:
            found.append([])
            free = POINTS_SIZE
        found[-1].append(point)
        free -= size
    return found


def code_around(points: Iterable[Point], diff: Diff) -> dict[str, str]:
    blocks = {_code(point, diff): None for point in points if point.raised.file}
    return {"The code around them, with + and - for what the change adds and removes": "\n\n".join(blocks)}


def _code(point: Point, diff: Diff) -> str:
    path, quote = point.raised.file or "", point.raised.quote
    text = diff.hidden_text(diff.new, path)
    changed = [line for hunk in diff.hunks(path) for line in hunk.lines if line.kind in ("add", "del")]
    added = {line.new for line in changed if line.kind == "add"}
    removed = [line for line in changed if line.kind == "del"]
    rows = [(line.new, "del", line.text) for line in removed]
    rows += [(at, "add" if at in added else "same", line) for at, line in enumerate(text.split("\n"), 1)]
    rows.sort(key=lambda row: row[0])
    centre = next((index for index, row in enumerate(rows) if row[0] >= (point.raised.line or 1)), 0)
    if quote:  # a quote of removed code has the base's numbers
        quoted = quote.excerpt.split("\n")[quote.line - quote.excerpt_line]
        for line in removed:
            if line.old == quote.line and line.text.rstrip()[:LINE_SHOWN] == quoted:
                centre = rows.index((line.new, "del", line.text))
    length = quote.last_line - quote.line if quote else 0
    near = rows[max(0, centre - AROUND) : centre + length + AROUND + 1]
    lines = (f"{'' if kind == 'del' else at:>5} {SIGNS[kind]}{line.rstrip()[:LINE_SHOWN]}" for at, kind, line in near)
    return f"==> {shown(path)}\n" + _clipped("\n".join(lines), CODE_SIZE)
