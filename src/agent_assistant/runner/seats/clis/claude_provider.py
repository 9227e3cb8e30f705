"""Where Claude Code would send the code, with the project's settings and without them."""

import os
import re
from pathlib import Path

from agent_assistant.assistants.known import spec_of
from agent_assistant.runner.seats.clis.project_choice import address, refusal, starts
from agent_assistant.runner.seats.clis.stand_in_home import read_settings
from agent_assistant.runner.workspace.git import ask_repository, repository_top

SWITCH = r"CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY|ANTHROPIC_\w+)"
ADDRESS = r"ANTHROPIC_(\w*BASE_URL|FOUNDRY_RESOURCE|VERTEX_PROJECT_ID|UNIX_SOCKET)"
ROUTING = re.compile(f"{SWITCH}|{ADDRESS}")
DEFAULTS = {"ANTHROPIC_BASE_URL": "https://api.anthropic.com"}


def require_same_provider(folder: Path) -> None:
    user_file = spec_of("claude").user_root() / "settings.json"
    for start in starts(folder):
        wanted = {name: (value, file) for file in _settings_files(start) for name, value in _routing(file).items()}
        if not wanted:
            continue
        used = {**os.environ, **_routing(user_file)}
        for name, (value, file) in wanted.items():
            if _meaning(name, value) != _meaning(name, used.get(name, "")):
                advice = "export the variables of its `env` in your shell, and resume. Or use another seat."
                raise refusal(file, f"Claude Code's provider with {name}", advice)


def _settings_files(start: Path) -> list[Path]:
    """Later ones win. The local settings at the top of a repository hold below it, and in its worktrees."""
    places = [start]
    if top := repository_top(start):
        common = ask_repository(top, "rev-parse", "--git-common-dir") or ".git"
        main = (top / common).resolve()
        places += [top, main.parent] if main.name == ".git" else [top]
    return [start / ".claude/settings.json", *(place / ".claude/settings.local.json" for place in places)]


def _routing(file: Path) -> dict[str, str]:
    """A file that does not name a provider may be as broken as it likes."""
    if not file.is_file() or not ROUTING.search(file.read_text(encoding="utf-8", errors="replace").upper()):
        return {}
    env = read_settings(file).get("env")
    variables = env.items() if isinstance(env, dict) else ()
    return {name.upper(): str(value or "") for name, value in variables if ROUTING.fullmatch(name.upper())}


def _meaning(name: str, value: str) -> str | bool:
    if re.fullmatch(SWITCH, name):
        return value.strip().lower() in ("1", "true", "yes", "on")
    return address(value) or DEFAULTS.get(name, "")
