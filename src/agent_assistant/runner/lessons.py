"""The project's REVIEW.md: findings that a run upheld are kept there as lessons, and later runs are given it."""

import codecs
import re
from pathlib import Path

from agent_assistant.base import atomic
from agent_assistant.base.errors import UsageError
from agent_assistant.base.secret_paths import is_secret
from agent_assistant.base.text import decoded, inline, one_line
from agent_assistant.content.screen.invisible import visible
from agent_assistant.runner.log.history import RUNNER, History, Point
from agent_assistant.runner.workspace.git import repository_top
from agent_assistant.runner.workspace.hiding import Hider

FILE = "REVIEW.md"
HEADING = "## Lessons"
SECTION = re.compile(r"(?ims)^#+ +lessons *\r?$.*?(?=^#+ |\Z)")
FENCED = re.compile(r"(?ms)^(```|~~~).*?^\1")
LESSON_LIMIT = 300  # characters
PROMPT_LIMIT = 20_000  # characters of one file


def project_rules(root: Path) -> dict[str, str]:
    """Material for a prompt, from the project's folder and those above it in its repository.

    Read it before the work starts, so that an executor cannot rewrite the rules that it is held to.
    """
    top = repository_top(root) or root
    files = [folder / FILE for folder in (*reversed(root.parents), root) if folder.is_relative_to(top)]
    rules = {}
    for file in files:
        if file.is_file() and _is_plain_file_of(top, file):
            text = visible(decoded(file.read_bytes()))
            if len(text) > PROMPT_LIMIT:
                text = text[:PROMPT_LIMIT].rpartition("\n")[0] + "\n[The file goes on. Read the rest there.]"
            rules[f"The project's rules and lessons, from {file.relative_to(top).as_posix()}"] = text
    return rules


def upheld(history: History) -> list[Point]:
    return [point for point in history.points if point.raised.by != RUNNER and _was_upheld(point)]


def _was_upheld(point: Point) -> bool:
    """By a ruling, by a concession, or by the executor's mending it."""
    if point.status in ("upheld", "patch", "future", "carried"):
        return True
    if point.status == "open":
        return any(move.action == "open" for move in point.moves)
    responses = [move.action for move in point.moves if move.action in ("fix", "defend")]
    return point.status == "closed" and responses[-1:] == ["fix"]


def draft(point: Point) -> str:
    """A lesson in the finding's own words, for the user to accept or reword."""
    place = f"In {point.raised.file}: " if point.raised.file else ""
    problem = one_line(f"{place}{point.raised.title}")
    whole = one_line(f"{problem} {point.raised.fields.get('action', '')}")
    if len(whole) <= LESSON_LIMIT:
        return whole
    return problem if len(problem) <= LESSON_LIMIT else problem[: LESSON_LIMIT - 4].rsplit(" ", 1)[0] + " ..."


def checked(lesson: str) -> str:
    """As one short line, with nothing in it that the user could not see when they agreed."""
    text = one_line(visible(lesson))
    if not 0 < len(text) <= LESSON_LIMIT:
        raise UsageError(f"A lesson has 1 to {LESSON_LIMIT} characters, and this has {len(text):,}. Reword it.")
    return text


def keep(root: Path, lessons: list[str]) -> list[str]:
    """Add the lessons that the file lacks, and return their lines. The rest of it stays as it is."""
    file = root / FILE
    if not _is_plain_file_of(repository_top(root) or root, file):
        raise UsageError(f"{file} is a link that leads out of the project's documents. Remove the link and try again.")
    data = file.read_bytes() if file.exists() else b""
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8, and try again.") from None
    hider = Hider(root)
    items = [f"- {inline(hider.hide(lesson))}" for lesson in lessons]  # it gets committed: no secret, and no markup
    present = {line.strip() for line in text.splitlines()}
    if new := [item for item in dict.fromkeys(items) if item not in present]:
        atomic.write_through(file, mark + _with_items(text, new).encode())
    return new


def _with_items(text: str, items: list[str]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    section = SECTION.search(FENCED.sub(lambda block: "x" * len(block[0]), text))  # where # starts no heading
    end = section.end() if section else len(text)
    before, after = text[:end].rstrip(), text[end:]
    lines = [before] if before else []
    if not section:
        lines += ["", HEADING] if before else [HEADING]
    if not lines[-1].rpartition("\n")[2].startswith(("- ", "  ")):
        lines.append("")
    return newline.join([*lines, *items, *([""] if after else []), after])


def _is_plain_file_of(top: Path, file: Path) -> bool:
    """A clone can make REVIEW.md a link to any file of the user's."""
    real = file.resolve()
    return real.is_relative_to(top) and real.suffix.lower() == ".md" and not is_secret(real.name)
