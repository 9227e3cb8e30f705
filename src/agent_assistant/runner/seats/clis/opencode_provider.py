"""Where OpenCode would send the code, with the project's settings and without them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from agent_assistant.runner.seats.clis.headless import dig
from agent_assistant.runner.seats.clis.opencode_plugins import CONFIGS, searched_folders
from agent_assistant.runner.seats.clis.opencode_user import chosen_model
from agent_assistant.runner.seats.clis.project_choice import Route, Settings, address, read_choices

AGENTS_MODEL = re.compile(r"""---\s*\n(?:(?!---).*\n)*?model:[ \t]*["']?([^\s"']+)""")
PLACES = ("baseURL", "endpoint", "enterpriseUrl", "resourceName", "region", "project", "location")


def project_choices(start: Path) -> dict[Path, Settings]:
    """By file, for those that may choose anything. Later ones win."""
    return {file: settings for file, settings in _settings_files(start) if settings}


def _settings_files(start: Path) -> Iterator[tuple[Path, Settings]]:
    folders = searched_folders(start)
    own_folders = [folder / ".opencode" for folder in folders]
    for file in (folder / name for folder in (*reversed(folders), *own_folders) for name in CONFIGS):
        yield file, read_choices(file)
    for file in (file for folder in own_folders for file in sorted(folder.glob("agent*/*.md")) if file.is_file()):
        if model := AGENTS_MODEL.match(file.read_text(encoding="utf-8-sig", errors="replace")):
            yield file, {"agent": {file.stem: {"model": model[1]}}}


def route(settings: Settings) -> Route:
    model = _expanded(chosen_model(settings))
    enabled, disabled = _names(settings.get("enabled_providers")), _names(settings.get("disabled_providers"))
    listed = settings["provider"] if isinstance(settings.get("provider"), dict) else {}
    if not model:  # OpenCode then takes any that is configured and allowed
        servers = {name: _server(provider) for name, provider in listed.items()}
        return {"model": "", "provider": (enabled, disabled), "server": servers}
    name = model.partition("/")[0]
    is_left_out = name in disabled or (bool(enabled) and name not in enabled)
    return {"model": model, "provider": is_left_out, "server": _server(listed.get(name))}


def _names(listed: object) -> set[str]:
    return set(map(str, listed)) if isinstance(listed, list) else set()


def _server(provider: object) -> list[str]:
    places = (dig(provider, "api"), *(dig(provider, "options", key) for key in PLACES))
    return [address(_expanded(place)) for place in places]


def _expanded(value: object) -> str:
    return re.sub(r"\{env:(\w+)\}", lambda name: os.environ.get(name[1], ""), str(value or ""))
