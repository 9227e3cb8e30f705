"""Codex."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import tomli

from agent_assistant.assistants.known import spec_of
from agent_assistant.base.secret_paths import SECRET_PATH_GLOBS
from agent_assistant.runner.seats.clis.headless import Cli, dig, edited_files, events, last_event, total
from agent_assistant.runner.seats.contract import Answer, Request

FLAGS = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules"]  # an allow rule skips the sandbox
FEATURES_OFF = [f"--disable={name}" for name in ("hooks", "plugins", "apps", "unbounded_connection_retries")]
SETTINGS = [
    *("approval_policy='never'", "notify=[]", "agents.enabled=false"),
    *("skills.include_instructions=false", "skills.bundled.enabled=false"),
]


class Codex(Cli):
    NAME = "codex"
    PROMPT_LIMIT = 800_000
    INSTALL = "Install it with `npm install -g @openai/codex`"
    LOGIN = "Run `codex login`"

    def take_turn(self, request: Request) -> Answer:
        settings = [*SETTINGS, *_sandbox(request), *_windows_sandbox()]
        settings += [self._mcp_servers_off(request), _mentioned_skills_off(request)]
        overrides = [f"--config={setting}" for setting in settings]
        done = self.run(request, [*FLAGS, *FEATURES_OFF, *overrides, *self.model_flag, "-"], request.prompt)
        completed = last_event(done.stdout, "turn.completed")
        if done.code or not completed:
            raise self.failure(done, dig(last_event(done.stdout, "turn.failed"), "error", "message"))
        items = [event["item"] for event in events(done.stdout, "item.completed")]
        text = next((item["text"] for item in reversed(items) if item["type"] == "agent_message"), "")
        patches = [item for item in items if item["type"] == "file_change" and item.get("status") == "completed"]
        edited = edited_files(
            request, (dig(change, "path") for patch in patches for change in patch.get("changes", []))
        )
        return Answer(text=text, tokens=total([completed.get("usage")], "input_tokens", "output_tokens"), edited=edited)

    def _mcp_servers_off(self, request: Request) -> str:
        """MCP servers run outside the sandbox, and can be turned off only by name."""
        listed = self.run(request, ["mcp", "list", "--json", *FEATURES_OFF])
        try:
            names = [server["name"] for server in json.loads(listed.stdout)]
        except (ValueError, KeyError, TypeError):
            raise self.failure(listed) from None
        return "mcp_servers={" + ",".join(f"{_quoted(name)}={{enabled=false}}" for name in names) + "}"


def _sandbox(request: Request) -> list[str]:
    # The profile is named for executors too, since a default profile of the user's would outrank the mode.
    if request.may_write:
        return ["sandbox_mode='workspace-write'", "default_permissions=':workspace'"]
    if sys.platform == "win32":  # the default sandbox on Windows cannot deny a read
        return ["sandbox_mode='read-only'", "default_permissions=':read-only'"]
    denied = ",".join(f"'{glob}'='deny'" for glob in SECRET_PATH_GLOBS)
    files = f"{{':root'='read',glob_scan_max_depth=20,':workspace_roots'={{{denied}}}}}"
    profile = "agent-assistant-judge"
    return ["sandbox_mode='read-only'", f"default_permissions='{profile}'", f"permissions.{profile}.filesystem={files}"]


def _windows_sandbox() -> list[str]:
    """With none chosen, Codex on Windows lets an executor write nothing. This one needs no setup."""
    if sys.platform != "win32":
        return []
    with suppress(OSError, ValueError):
        config = tomli.loads((spec_of("codex").user_root() / "config.toml").read_text(encoding="utf-8-sig"))
        if dig(config, "windows", "sandbox") or dig(config, "features", "elevated_windows_sandbox"):
            return []
    return ["windows.sandbox='unelevated'"]


def _mentioned_skills_off(request: Request) -> str:
    """`$name` anywhere in a prompt, a diff's `$review` included, would pull in the skill of that name."""
    prompt, off = request.prompt, []
    for path in _skill_files(request.folder) if "$" in prompt else ():
        named = re.search(r"""^name:\s*["']?([\w:-]+)""", path.read_text(encoding="utf-8", errors="replace"), re.M)
        if f"${named[1] if named else path.parent.name}" in prompt or f"{path.parent.name}/{path.name}" in prompt:
            off.append(f"{{path={_quoted(str(path))},enabled=false}}")
    return f"skills.config=[{','.join(off)}]"


def _skill_files(project: Path) -> Iterator[Path]:
    project = project.absolute()
    homes = [spec_of("codex").user_root(), Path("/etc/codex")]
    homes += [base / name for base in (Path.home(), project, *project.parents) for name in (".agents", ".codex")]
    seen = set()
    for home in homes:
        for folder, subfolders, names in os.walk(home / "skills", followlinks=True):
            if (real := Path(folder).resolve()) in seen:
                subfolders.clear()
            elif "SKILL.md" in names and os.access(real / "SKILL.md", os.R_OK):
                yield real / "SKILL.md"
            seen.add(real)


def _quoted(text: str) -> str:
    """As a TOML string; single quotes where they will do, since those pass through npm's Windows shim."""
    return f"'{text}'" if "'" not in text and text.isprintable() else json.dumps(text, ensure_ascii=False)
