"""Pi."""

import json
from fnmatch import fnmatch
from pathlib import Path
from typing import ClassVar

from agent_assistant.assistants.known import spec_of
from agent_assistant.runner.seats.clis.headless import Cli, check_commands, dig, edited_files, events, total, total_cost
from agent_assistant.runner.seats.clis.project_choice import (
    Route,
    Settings,
    copy_or_name,
    read_choices,
    read_each,
    require_same_route,
    starts,
)
from agent_assistant.runner.seats.clis.stand_in_home import read_settings
from agent_assistant.runner.seats.contract import Answer, Request

FLAGS = [
    *("--print", "--mode", "json", "--no-session"),
    *("--no-approve", "--no-extensions", "--no-mcp", "--no-skills", "--no-prompt-templates"),
    *("--extension", str(Path(__file__).with_name("pi_guard.mjs"))),
]
JUDGE = ["--tools", "read,grep,find,ls", "--no-context-files"]
EXECUTOR = ["--tools", "read,grep,find,ls,edit,write,bash"]


class Pi(Cli):
    NAME = "pi"
    PROMPT_LIMIT = 400_000
    JUDGES_A_COPY = True  # its search cannot be told to skip secrets
    INSTALL = "Install it with `npm install -g @earendil-works/pi-coding-agent`"
    LOGIN = "Run `pi auth login PROVIDER`"
    ADVICE: ClassVar = {
        "is not available to a seat": "It needs a login, or an extension, which a seat does not load. "
        "Log in, or name another model as pi:PROVIDER/MODEL"
    }

    def require_same_provider(self, request: Request) -> None:
        if self.argument:
            return
        own = spec_of("pi").user_root() / "settings.json"
        advice = copy_or_name(own, "pi:PROVIDER/MODEL")
        for start in starts(request.folder):
            require_same_route(_route, read_choices(own), read_each(start / ".pi/settings.json"), advice)

    def take_turn(self, request: Request) -> Answer:
        role = EXECUTOR if request.may_write else JUDGE
        commands = [request.check, *check_commands(request)] if request.check else []
        env = {"AGENT_ASSISTANT_COMMANDS": json.dumps(commands), "AGENT_ASSISTANT_PROVIDER": self._provider()}
        done = self.run(request, [*FLAGS, *role, *self.model_flag], request.prompt, env)
        messages = (event.get("message") for event in events(done.stdout, "message_end"))
        said = [message for message in messages if dig(message, "role") == "assistant"]
        last = said[-1] if said else None
        if dig(last, "stopReason") == "length":
            raise self.cut_short()
        if done.code or dig(last, "stopReason") != "stop":  # it exits with 0 after an error too
            raise self.failure(done, dig(last, "errorMessage"))
        return Answer(
            text="".join(dig(block, "text") or "" for block in dig(last, "content") or []),
            tokens=total((dig(message, "usage") for message in said), "totalTokens"),
            cost_usd=total_cost(dig(message, "usage", "cost", "total") for message in said),
            edited=edited_files(request, _written(done.stdout)),
        )

    def _provider(self) -> str:
        """The one that the user's settings choose. Pi refuses a --model that it lacks, but would replace this."""
        if self.argument:
            return ""
        return str(read_settings(spec_of("pi").user_root() / "settings.json").get("defaultProvider") or "")


def _route(settings: Settings) -> Route:
    """Pi starts with the default model, unless there is a list of models that leaves it out."""
    provider, model, listed = (settings.get(key) for key in ("defaultProvider", "defaultModel", "enabledModels"))
    patterns = list(map(str, listed)) if isinstance(listed, list) else []
    has_default = any(fnmatch(name, pattern) for pattern in patterns for name in (f"{provider}/{model}", str(model)))
    return {"provider": provider, "model": model, "list of models": [] if has_default else patterns}


def _written(output: str) -> list[object]:
    succeeded = {end.get("toolCallId") for end in events(output, "tool_execution_end") if not end.get("isError")}
    calls = (call for call in events(output, "tool_execution_start") if call.get("toolCallId") in succeeded)
    return [dig(call, "args", "path") for call in calls if call.get("toolName") in ("write", "edit")]
