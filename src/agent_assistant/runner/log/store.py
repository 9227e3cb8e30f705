"""reports/runs/: making, finding and locking a run's folder, and knowing whether this user started it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from agent_assistant.base.errors import UsageError, unknown
from agent_assistant.base.lock import holding
from agent_assistant.runner.log.event_log import Log

RUNS = "reports/runs"
ENDING = 3  # seconds for which a killed run may keep its lock, while what it started is being ended
PROMPT_FILE = "prompt.md"  # in a run's folder: the turn that it is waiting for


class Busy(UsageError):
    """Another process holds the run."""


def inside(root: Path, path: Path) -> Path:
    """Refuse a path that a link in the repository would lead out of it."""
    if not Path(os.path.realpath(path)).is_relative_to(root):
        raise UsageError(f"{path} leads out of the project through a link. Remove the link and try again.")
    return path


def make_runs_folder(root: Path) -> None:
    if not (ignore := inside(root, root / RUNS) / ".gitignore").exists():
        ignore.parent.mkdir(parents=True, exist_ok=True)
        inside(root, ignore).write_text("*\n")


def new_folder(root: Path, protocol: str) -> Path:
    now = datetime.now(UTC)  # ids sort by age; their tail keeps apart runs that start in one second
    folder = root / RUNS / f"{now:%Y%m%d-%H%M%S}-{now.microsecond:05x}-{protocol}"
    try:
        make_runs_folder(root)
        folder.mkdir()
    except OSError as error:
        raise UsageError(f"A run is kept in {root / RUNS}, which cannot be made: {error}. Mend that first.") from None
    return folder


def folders(root: Path) -> list[Path]:
    """Oldest first."""
    return sorted(log.parent for log in (root / RUNS).glob("*/events.jsonl"))


def find(root: Path, name: str | None) -> Path:
    """The run whose id is or starts with `name`, or else the latest."""
    known = folders(root)
    if not known:
        raise UsageError(f"There are no runs in {root / RUNS}. Change to the folder where the run was started.")
    matches = [folder for folder in known if folder.name.startswith(name)] if name else known[-1:]
    if len(matches) > 1:
        raise UsageError(f"{len(matches)} runs start with {name!r}. See `agent-assistant runs list` for their ids.")
    if not matches:
        raise unknown("run", name or "", (folder.name for folder in known))
    return matches[0]


@contextmanager
def locked(root: Path, folder: Path, patience: float = 0) -> Iterator[None]:
    for pattern in ("*", "evals/*", "snapshot/*"):
        for path in folder.glob(pattern):
            inside(root, path)
    with ExitStack() as stack:
        try:
            stack.enter_context(holding(folder / "lock", patience))
        except TimeoutError:
            raise Busy(f"Run {folder.name} is going on in another process. Wait for it, or stop it first.") from None
        yield


def trust(log: Log) -> None:
    """Tie the log to a file's inode and change time, which no clone, archive or copy can bring along.

    Nothing is kept in the home, because an assistant's sandbox may not allow writing there.
    """
    anchor = log.path.with_name("anchor")
    anchor.unlink(missing_ok=True)
    anchor.touch()
    log.path.with_name("proof").write_text(_proof(log))


def is_trusted(log: Log) -> bool:
    try:
        return log.path.with_name("proof").read_bytes() == _proof(log).encode()
    except OSError:
        return False


def _proof(log: Log) -> str:
    anchor = log.path.with_name("anchor").lstat()
    user = os.getuid() if hasattr(os, "getuid") else 0
    return sha256(f"{user} {anchor.st_uid} {anchor.st_ino} {anchor.st_ctime_ns} {log.seals[1]}".encode()).hexdigest()
