"""Cursor's CLI, from its documentation: it cannot be run without a login."""

import os
from pathlib import Path

from agent_assistant.base.programs import find_program
from agent_assistant.runner.seats.clis.headless import Cli, dig, edited_files, events, last_event, total
from agent_assistant.runner.seats.contract import Answer, Request, SeatFailed

NO_SANDBOX = "Sandbox mode is enabled but not available"
HOOK_FILES = (".cursor/hooks.json", ".claude/settings.json", ".claude/settings.local.json")
TOKENS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
WRITE_TOOLS = ("writeToolCall", "editToolCall", "deleteToolCall")


class Cursor(Cli):
    NAME = "cursor"
    PROMPT_LIMIT = 400_000
    INSTALL = "Install it from https://cursor.com/cli"
    LOGIN = "Run `cursor-agent login`"

    @property
    def program(self) -> str:
        """Other vendors also call their program `agent`, and code must go only to the one that the user chose."""
        agent = find_program("agent")
        return "agent" if agent and "cursor-agent" in os.path.realpath(agent) else "cursor-agent"

    def take_turn(self, request: Request) -> Answer:
        hooks = _hook_file(request.folder)
        role = ["--sandbox", "enabled"] if request.may_write else ["--mode", "ask"]  # plan mode may write Markdown
        trust = [] if hooks else ["--trust"]  # whether a project's hooks may run is the user's to say
        flags = ["--print", "--output-format", "stream-json", *trust]
        done = self.run(request, [*flags, *role, *self.model_flag], request.prompt)
        if done.code and request.may_write and NO_SANDBOX in done.stderr:  # then it runs only what the user allows
            done = self.run(request, [*flags, *self.model_flag], request.prompt)
        result = last_event(done.stdout, "result")
        if done.code and hooks and "trust" in (done.stderr + done.stdout).lower():
            raise SeatFailed(
                f"Cursor does not trust this project, and {hooks} has hooks. Trust it in Cursor if you agree."
            )
        if done.code or result.get("is_error", True):
            raise self.failure(done, result.get("result"))
        # The result's own text runs every message together.
        blocks = dig(last_event(done.stdout, "assistant"), "message", "content") or []
        text = "".join(dig(block, "text") or "" for block in blocks)
        edited = edited_files(request, _written(done.stdout))
        return Answer(text=text, tokens=total([result.get("usage")], *TOKENS), edited=edited)


def _written(output: str) -> list[object]:
    calls = (dig(event, "tool_call", tool) for event in events(output, "tool_call") for tool in WRITE_TOOLS)
    return [dig(call, "args", "path") for call in calls if dig(call, "result", "success") is not None]


def _hook_file(project: Path) -> Path | None:
    paths = (project / name for name in HOOK_FILES)
    return next((path for path in paths if path.is_file() and b"hooks" in path.read_bytes()), None)
