"""Qwen Code."""

import json
import os
import re
import sys
from contextlib import suppress
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from uuid import uuid4

from agent_assistant.base import atomic
from agent_assistant.base.process import scratch_folder
from agent_assistant.runner.seats.clis.headless import (
    GO_AHEAD,
    READ_PROJECT_RULES,
    Cli,
    check_commands,
    dig,
    edited_files,
    last_event,
    total,
    whole_reply,
)
from agent_assistant.runner.seats.clis.messages import last_texts, written
from agent_assistant.runner.seats.clis.qwen_provider import require_same_provider
from agent_assistant.runner.seats.clis.stand_in_home import read_settings, write_json
from agent_assistant.runner.seats.contract import Answer, Request, SeatFailed

FLAGS = [
    "--safe-mode",  # no hooks, extensions, skills, MCP servers or allow rules
    *("--approval-mode=default", "--output-format=stream-json"),
    "--input-format=stream-json",  # with text, it has no shell unless every command is allowed
]
ENV = {"QWEN_SANDBOX": "false", "QWEN_CODE_NO_RELAUNCH": "true"}  # a container would not have our settings
WRITE_TOOLS = ("write_file", "edit")
# What is not allowed needs an approval, which nobody can give. These need none, or reach beyond the turn.
NEVER = (
    *("agent", "skill", "tool_call", "tool_search", "web_fetch", "monitor", "send_message", "ask_user_question"),
    *("enter_worktree", "exit_worktree", "enter_plan_mode", "exit_plan_mode", "cron_create", "cron_delete"),
    *("loop_wakeup", "manage_memory", "record_artifact", "report_findings", "notebook_edit", "Edit(**/.git/**)"),
)
SETTINGS = ".qwen/settings.json"  # it brings a project's up to its own version, even where it does not trust them
VERSION = re.compile(rb'"\$version"\s*:\s*(\d+)')
ADMIN_FOLDERS = {"darwin": "/Library/Application Support/QwenCode", "win32": "C:/ProgramData/qwen-code"}


class Qwen(Cli):
    NAME = "qwen"
    PROMPT_LIMIT = 400_000
    JUDGES_A_COPY = True  # its search cannot be told to skip secrets
    REWRITES = (SETTINGS,)
    INSTALL = "Install it with `npm install -g @qwen-code/qwen-code`"
    LOGIN = "Run `qwen`, and then /auth"

    def require_same_provider(self, request: Request) -> None:
        if not self.argument:
            require_same_provider(request.folder)

    def take_turn(self, request: Request) -> Answer:
        message = {"type": "user", "message": {"role": "user", "content": GO_AHEAD}}
        settings = request.folder / SETTINGS
        before = settings.read_bytes() if settings.is_file() else None
        with scratch_folder() as scratch:
            env = ENV | _distrust(request.folder, scratch) | {"QWEN_RUNTIME_DIR": str(scratch)}
            flags = [*FLAGS, *_role(request), *self.model_flag, f"--resume={_save_session(request, scratch)}"]
            done = self.run(request, flags, json.dumps(message) + "\n", env)
        edited = edited_files(request, written(done.stdout, WRITE_TOOLS))
        if before and os.path.realpath(settings) not in edited:
            _undo_upgrade(settings, before)
        result = last_event(done.stdout, "result")
        said = str(result.get("result") or "")
        if done.code or result.get("is_error", True) or said.startswith("[API Error"):  # a success to older versions
            raise self.failure(done, dig(result, "error", "message") or said)
        if result.get("terminal_reason") == "max_tokens":
            raise self.cut_short()
        if result.get("terminal_reason") == "model_refusal":  # a success too, with all that came before the filter
            raise SeatFailed("qwen's reply was stopped by its provider's content filter. Use another model or seat.")
        return Answer(
            text=whole_reply(request, last_texts(done.stdout)),
            tokens=total([result.get("usage")], "total_tokens"),
            edited=edited,
        )


def _undo_upgrade(settings: Path, before: bytes) -> None:
    """It is no part of an executor's work. A change that leaves the version as it was is somebody's edit."""
    with suppress(OSError):
        if VERSION.findall(settings.read_bytes()) != VERSION.findall(before):
            atomic.write_through(settings.resolve(), before)


def _role(request: Request) -> list[str]:
    if not request.may_write:
        return [f"--exclude-tools={','.join((*NEVER, *WRITE_TOOLS, 'run_shell_command'))}"]
    allowed = ["Edit(./**)", *(f"Bash({_plain_start(command)} *)" for command in check_commands(request))]
    tools = [f"--exclude-tools={','.join(NEVER)}", *(f"--allowed-tools={rule}" for rule in allowed)]
    return [*tools, f"--append-system-prompt={READ_PROJECT_RULES}"]


def _plain_start(command: str) -> str:
    """A rule is matched without the variables in front, and cannot hold an argument with a quote or a comma."""
    program, *arguments = re.sub(r"""^(\w+=('[^']*'|"[^"]*"|\S*)\s+)+""", "", command).split()
    return " ".join([program, *takewhile(lambda word: not re.search(r"""["',()]""", word), arguments)])


def _save_session(request: Request, runtime: Path) -> str:
    """The prompt as a conversation to resume, and its id. On stdin, an @word is a file to include."""
    session, project = str(uuid4()), str(request.folder.resolve())
    shared = {"sessionId": session, "cwd": project, "timestamp": datetime.now(UTC).isoformat(), "version": "0"}
    prompt = {"role": "user", "parts": [{"text": request.prompt}]}
    record = shared | {"uuid": str(uuid4()), "parentUuid": None, "type": "user", "message": prompt}
    chats = runtime / "projects" / re.sub("[^a-zA-Z0-9]", "-", os.path.normcase(project)) / "chats"
    chats.mkdir(parents=True)
    write_json(chats / f"{session}.jsonl", record)
    return session


def _distrust(project: Path, scratch: Path) -> dict[str, str]:
    """Safe mode still takes the model's address from a trusted project's settings and .env.

    Only the administrator's settings outrank the user's, so those are copied with one change.
    """
    folder = Path(ADMIN_FOLDERS.get(sys.platform, "/etc/qwen-code"))
    file = Path(os.environ.get("QWEN_CODE_SYSTEM_SETTINGS_PATH") or folder / "settings.json")
    defaults = os.environ.get("QWEN_CODE_SYSTEM_DEFAULTS_PATH") or file.with_name("system-defaults.json")
    settings = read_settings(file)
    settings["security"] = dict(settings.get("security") or {}) | {"folderTrust": {"enabled": True}}
    return {
        "QWEN_CODE_SYSTEM_SETTINGS_PATH": write_json(scratch / "settings.json", settings),
        "QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(defaults),
        "QWEN_CODE_TRUSTED_FOLDERS_PATH": write_json(scratch / "trust.json", {str(project.resolve()): "DO_NOT_TRUST"}),
    }
