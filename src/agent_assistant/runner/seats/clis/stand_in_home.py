"""Gemini CLI and Copilot have no flag that turns off hooks, so they get a home with only the login and settings."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from agent_assistant.base import atomic, jsonc
from agent_assistant.runner.seats.contract import SeatFailed


def read_settings(path: Path, without: Iterable[str] = ()) -> dict[str, Any]:
    """JSON with comments and trailing commas, less some keys."""
    try:
        text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        settings = jsonc.loads(text)
    except (OSError, ValueError) as error:
        raise SeatFailed(f"{path} cannot be read: {error}. Mend that file.") from None
    if not isinstance(settings, dict):
        raise SeatFailed(f"{path} is not a JSON object. Mend that file.")
    return {key: value for key, value in settings.items() if key not in without}


def write_json(path: Path, value: object) -> str:
    path.write_text(json.dumps(value), encoding="utf-8")
    return str(path)


def link_files(source: Path, target: Path, without: Iterable[str]) -> None:
    """Link a folder's own files, so that a login that the CLI refreshes reaches the user's file."""
    target.mkdir(exist_ok=True)
    for path in source.absolute().glob("*"):
        if path.is_file() and path.name not in without and not (target / path.name).exists():
            try:
                (target / path.name).symlink_to(path)
            except OSError:  # Windows allows links only in developer mode
                shutil.copy(path, target)


@contextmanager
def keeping_logins(source: Path, target: Path, names: Iterable[str]) -> Iterator[None]:
    """A CLI that saves a refreshed token by renaming a file replaces our link, so the token is carried back."""
    before = {name: (source / name).read_bytes() for name in names if (source / name).is_file()}
    try:
        yield
    finally:
        for name, old in before.items():
            with suppress(OSError):  # the old token is still there
                new = (target / name).read_bytes()
                if new and new != old and (source / name).read_bytes() == old:  # else the user has logged in anew
                    atomic.write_through((source / name).resolve(), new)
