"""A CLI takes its seat without the project's settings, and those may be what keeps the code at one provider.

Following them is no way out: a cloned project could send the user's login to its own server. So the seat stops.
"""

import io
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from agent_assistant.base.text import decoded, shown
from agent_assistant.runner.seats.clis.stand_in_home import read_settings
from agent_assistant.runner.seats.contract import SeatFailed

Settings = dict[str, Any]
Route = dict[str, object]  # where the code goes, by words for the user, such as "model" and "server"

ABOUT_ROUTES = re.compile(r"(?i)model|provider|auth|default_agent|base_url|google_|code_assist")


def starts(project: Path) -> Iterable[Path]:
    """Where the user would have started the CLI. A review moves to the repository's top."""
    return dict.fromkeys((project.resolve(), Path.cwd().resolve()))


def read_choices(file: Path) -> Settings:
    """Settings, or a .env file's variables as `env`. One that chooses nothing may be as broken as it likes."""
    try:
        text = decoded(file.read_bytes()) if file.is_file() else ""
    except OSError:  # nor can the CLI read it
        return {}
    if not ABOUT_ROUTES.search(text):
        return {}
    if file.name != ".env":
        return read_settings(file)
    from dotenv import dotenv_values

    return {"env": dotenv_values(stream=io.StringIO(text), interpolate=False)}


def read_each(*files: Path) -> dict[Path, Settings]:
    return {file: read_choices(file) for file in files}


def nearest_env(start: Path, own_folder: str) -> Path:
    """The one .env file that Gemini CLI or Qwen Code loads, if it is in or above `start`."""
    files = (place / ".env" for folder in (start, *start.parents) for place in (folder / own_folder, folder))
    return next(filter(Path.is_file, files), start / ".env")


def merged(*layers: Settings) -> Settings:
    """Later ones win."""
    result: Settings = {}
    for layer in layers:
        for key, value in layer.items():
            are_groups = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if are_groups else value
    return result


def address(value: object) -> str:
    return str(value or "").strip().rstrip("/")


def require_same_route(
    route: Callable[[Settings], Route],
    own: Settings,
    project: dict[Path, Settings],
    advice: str,
    inline: Settings | None = None,
) -> None:
    """Compare the seat's route with the one by hand, where the project's files outrank the user's `own`.

    The shell's variables, as `env`, outrank both. So do `inline` settings.
    """
    above = merged(inline or {}, {"env": dict(os.environ)})
    seated = by_hand = route(merged(own, above))
    choosers: dict[str, Path] = {}
    for file, settings in project.items():
        own = merged(own, settings)
        before, by_hand = by_hand, route(merged(own, above))
        choosers |= {part: file for part in by_hand if by_hand[part] != before[part]}
    for part in seated:
        if by_hand[part] != seated[part]:
            raise refusal(choosers[part], f"another {part} than your own settings do", advice)


def refusal(file: Path, choice: str, advice: str) -> SeatFailed:
    """It quotes no value: an address may hold a password."""
    return SeatFailed(
        f"{shown(str(file))} chooses {choice}. A seat does not load a project's settings, so the code would have gone "
        f"elsewhere, and nothing was sent. If you trust that file, {advice}"
    )


def copy_or_name(user_file: Path, seat: str) -> str:
    """The advice for a seat that can name its model."""
    return f"copy that choice to {user_file}, and resume. Or name a model of your own providers in the seat, as {seat}."
