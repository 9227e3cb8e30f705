"""What a battle test needs to know of an OpenSpec change. It is read from the files, so the CLI is not needed."""

import os
import re
from pathlib import Path

from agent_assistant.base.errors import UsageError
from agent_assistant.runner.bundle.manifest import Manifest, manifest_of
from agent_assistant.runner.bundle.selection import Selection

REQUIRED = ("proposal.md", "design.md")
REPORT = "battle-test.md"
TICKED = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]*\[[ \t]*[xX][ \t]*\]", re.MULTILINE)
# In backticks a name may hold spaces. Elsewhere it ends before punctuation, a line number or an anchor.
NAMES = (re.compile(r"`([^`\n]+)`"), re.compile(r"([\w.@~+/\\-]*\w)"))


def targets(root: Path, change: Path) -> Manifest:
    """What is to be reviewed. Refuses a change that is not ready for it."""
    required = [change / name for name in REQUIRED]
    if missing := [file.name for file in required if not _text(file).strip()]:
        raise UsageError(
            f"{change} has no {' and no '.join(missing)}, or only an empty one. "
            "Create what is missing with /opsx:continue, and try again."
        )
    context = [*sorted(change.glob("specs/**/*.md")), root / "openspec/specs/CLAUDE.md", *_named_files(root, change)]
    files = [*required, *(file.resolve() for file in context if _is_file_in(root, file))]
    manifest = manifest_of(dict.fromkeys(file.relative_to(root) for file in files), change.name)
    left_out = Selection(root, manifest).left_out
    for file in required:
        if reason := left_out.get(file.resolve().relative_to(root).as_posix()):  # a bundle goes by where links lead
            raise UsageError(f"{file} cannot be shown to a seat ({reason}). Mend that, and try again.")
    return manifest


def ticked_tasks(change: Path) -> int:
    return len(TICKED.findall(_text(change / "tasks.md")))


def _named_files(root: Path, change: Path) -> list[Path]:
    proposal = _text(change / "proposal.md")
    names = dict.fromkeys(name.replace("\\", "/") for pattern in NAMES for name in pattern.findall(proposal))
    return [folder / name for name in names if re.search(r"[./]|file$", name) for folder in (root, change)]


def _is_file_in(root: Path, file: Path) -> bool:
    return os.path.isfile(file) and file.resolve().is_relative_to(root)


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
