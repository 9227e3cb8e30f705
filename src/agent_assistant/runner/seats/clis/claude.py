"""Claude Code."""

import os
import re

from agent_assistant.base.process import scratch_folder
from agent_assistant.base.secret_paths import SECRET_PATH_GLOBS
from agent_assistant.runner.seats.clis.claude_provider import require_same_provider
from agent_assistant.runner.seats.clis.headless import (
    READ_PROJECT_RULES,
    Cli,
    check_commands,
    edited_files,
    last_event,
    total,
    whole_reply,
)
from agent_assistant.runner.seats.clis.messages import last_texts, written
from agent_assistant.runner.seats.clis.stand_in_home import write_json
from agent_assistant.runner.seats.contract import Answer, Request

FLAGS = [
    *("--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
    *("--safe-mode", "--strict-mcp-config"),  # no hooks, MCP servers, skills or commands
    *("--setting-sources", "user"),  # a project's settings can name a key helper to run, or another server
]
# Only leaving a tool out holds against a user's allow rules; no permission mode does.
JUDGE = ["--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"]
EXECUTOR = ["--tools", "Read,Grep,Glob,Edit,Write,Bash", "--permission-mode", "acceptEdits"]
ENV = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_MAX_RETRIES": "3"}
TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class Claude(Cli):
    NAME = "claude"
    PROMPT_LIMIT = 600_000
    INSTALL = "Install it with `npm install -g @anthropic-ai/claude-code`"
    LOGIN = "Run `claude auth login`"

    def require_same_provider(self, request: Request) -> None:
        require_same_provider(request.folder)

    def take_turn(self, request: Request) -> Answer:
        role = [*EXECUTOR, "--append-system-prompt", READ_PROJECT_RULES] if request.may_write else JUDGE
        with scratch_folder() as scratch:
            settings = write_json(scratch / "settings.json", {"permissions": _permissions(request), "env": ENV})
            done = self.run(request, [*FLAGS, *role, *self.model_flag, "--settings", settings], request.prompt, ENV)
        result = last_event(done.stdout, "result")
        if done.code or result.get("is_error", True):
            raise self.failure(done, result.get("result") or result.get("errors"))
        return Answer(
            text=whole_reply(request, last_texts(done.stdout) or [result.get("result") or ""]),
            tokens=total([result.get("usage")], *TOKENS),
            cost_usd=result.get("total_cost_usd") or None,
            edited=edited_files(request, written(done.stdout, ("Edit", "Write"))),
        )

    def login_advice(self) -> str:
        if os.environ.get("CLAUDECODE"):
            return f"Claude Code keeps CLAUDE_CODE_OAUTH_TOKEN from its shell. {self.LOGIN}, or resume in a terminal"
        return self.LOGIN


def _permissions(request: Request) -> dict[str, list[str]]:
    if not request.may_write:
        return {"deny": [f"Read({glob})" for glob in SECRET_PATH_GLOBS]}
    commands = [re.sub(r"[\\()]", r"\\\g<0>", command) for command in check_commands(request)]
    return {"allow": [f"Bash({command}{more})" for command in commands for more in ("", " *")]}
