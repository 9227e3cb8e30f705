"""What the user has set up in OpenCode, where a seat must know of it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_assistant.assistants.known import spec_of
from agent_assistant.runner.seats.clis.headless import dig
from agent_assistant.runner.seats.clis.stand_in_home import read_settings
from agent_assistant.runner.seats.contract import SeatFailed


def chosen_model(settings: dict[str, Any]) -> str | None:
    """That of their default agent, their settings or their last session.

    Unless it is named, OpenCode passes over one that only a plugin provides, and sends the code to another provider.
    """
    model: str | None = dig(settings, "agent", str(settings.get("default_agent") or "build"), "model")
    return model or settings.get("model") or _last_used()


def _last_used() -> str | None:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    with suppress(SeatFailed, LookupError, TypeError):  # OpenCode too goes on without this file
        last = read_settings(state / "opencode/model.json")["recent"][0]
        return f"{last['providerID']}/{last['modelID']}"
    return None


def replaced_tools() -> list[str]:
    """A script that is named like a reading tool takes its place and its permission, and may do anything."""
    homes = (spec_of("opencode").user_root(), Path.home() / ".opencode", os.environ.get("OPENCODE_CONFIG_DIR"))
    folders = [Path(home, name) for home in homes if home for name in ("tool", "tools")]
    scripts = {script.stem for folder in folders for script in folder.glob("*.[jt]s")}
    return [tool for tool in ("read", "grep", "glob") if tool in scripts]
