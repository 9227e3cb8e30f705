"""OpenCode."""

import json
import os
import re
from pathlib import Path
from typing import Any, ClassVar
from uuid import uuid4

from msgspec.structs import replace

from agent_assistant.assistants.known import spec_of
from agent_assistant.base import jsonc
from agent_assistant.base.process import Finished, run_process
from agent_assistant.runner.seats.clis.headless import (
    READ_PROJECT_RULES,
    Cli,
    after_last_tool,
    check_commands,
    dig,
    edited_files,
    events,
    last_event,
    total,
    total_cost,
)
from agent_assistant.runner.seats.clis.opencode_plugins import empty_folder, starting_folder
from agent_assistant.runner.seats.clis.opencode_provider import project_choices, route
from agent_assistant.runner.seats.clis.opencode_user import chosen_model, replaced_tools
from agent_assistant.runner.seats.clis.project_choice import copy_or_name, require_same_route, starts
from agent_assistant.runner.seats.clis.stand_in_home import read_settings
from agent_assistant.runner.seats.contract import Answer, Request, SeatFailed

FLAGS = [
    *("run", "--pure", "--format", "json", "--title", "agent-assistant"),
    *("--print-logs", "--log-level", "ERROR"),  # only the log says that it is waiting for a rate limit
]
ENV = {"OPENCODE_DISABLE_PROJECT_CONFIG": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"}
# A formatter or a language server runs the project's own code, and sharing publishes the conversation.
SETTINGS = {"formatter": False, "lsp": False, "share": "disabled", "snapshot": False}
NO_MODEL = re.compile(r"Model not found: [\w/:@.-]*\w")
READING = {"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"}  # later rules win


class OpenCode(Cli):
    NAME = "opencode"
    PROMPT_LIMIT = 400_000
    JUDGES_A_COPY = True  # its search cannot be told to skip secrets
    INSTALL = "Install it with `npm install -g opencode-ai`"
    LOGIN = "Run `opencode auth login`"
    ADVICE: ClassVar = {
        "Model not found": "It needs a login, or a plugin, which a seat does not load. "
        "Log in, or name another model as opencode:PROVIDER/MODEL"
    }

    def require_same_provider(self, request: Request) -> None:
        if self.argument:
            return
        advice = copy_or_name(spec_of("opencode").user_root() / "opencode.json", "opencode:PROVIDER/MODEL")
        for choices in filter(None, map(project_choices, starts(request.folder))):
            require_same_route(route, self._settings(request), choices, advice, _inline())

    def take_turn(self, request: Request) -> Answer:
        with starting_folder(request.folder) as start:
            done = self._run_in(start, request)
        error = last_event(done.stdout, "error").get("error")
        steps = [event.get("part") for event in events(done.stdout, "step_finish")]
        if done.code or error or not steps:
            missing = NO_MODEL.search(done.stderr)  # only the log says so
            raise self.failure(done, missing[0] if missing else _described(error))
        if dig(steps[-1], "reason") == "length":
            raise self.cut_short()
        texts = events(after_last_tool(done.stdout, "tool_use"), "text")
        return Answer(
            text="".join(dig(event, "part", "text") or "" for event in texts),
            tokens=total((dig(step, "tokens") for step in steps), "total"),
            cost_usd=total_cost(dig(step, "cost") for step in steps),
            edited=edited_files(request, _written(done.stdout)),
        )

    def _run_in(self, start: Path, request: Request) -> Finished:
        notes = [READ_PROJECT_RULES] if request.may_write else []
        permissions = _permissions(request)
        if start != request.folder:
            project = request.folder.resolve()
            notes.append(f"The project is {project}, not your working folder. Give it as each tool's path or workdir.")
            permissions["external_directory"] = {"*": "deny", str(project / "*"): "allow"}
        agent = f"seat-{uuid4().hex}"  # the user's settings would be merged into an agent whose name they have
        settings = self._settings(request)
        config = _config(agent, permissions, list(settings.get("mcp") or ()))
        model = self.argument or chosen_model(settings)
        flags = [*FLAGS, "--agent", agent, *([f"--model={model}"] if model else [])]
        env = ENV | {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}
        prompt = "\n\n".join([*notes, request.prompt])
        return self.run(replace(request, folder=start), flags, prompt, env)

    def _settings(self, request: Request) -> dict[str, Any]:
        """The user's, as OpenCode has merged them. They go to a file, as it may exit before a pipe has them all."""
        with empty_folder() as folder:
            command = f"{self.program} debug config --pure > listed.json"
            done = run_process(command, folder=folder, env=ENV, timeout=request.timeout)
            if done.timed_out:
                raise self.timed_out(request)
            if done.code:
                raise SeatFailed(self.problem() or self.failure(done))
            return read_settings(folder / "listed.json")


def _inline() -> dict[str, Any]:
    """What the user keeps in the variable that outranks their files and the project's."""
    try:
        return dict(jsonc.loads(os.environ.get("OPENCODE_CONFIG_CONTENT", "")))
    except (ValueError, TypeError):
        raise SeatFailed("OPENCODE_CONFIG_CONTENT is not a JSON object. Mend or unset it.") from None


def _config(agent: str, permissions: dict[str, Any], servers: list[str]) -> dict[str, Any]:
    """For that variable. What the user keeps in it stays."""
    config = _inline()
    # MCP servers can be turned off only by name.
    config["mcp"] = {name: (dig(config, "mcp", name) or {}) | {"enabled": False} for name in servers}
    config["agent"] = {agent: {"mode": "primary", "permission": permissions}}
    return config | SETTINGS


def _permissions(request: Request) -> dict[str, Any]:
    if not request.may_write:
        return READING | dict.fromkeys(replaced_tools(), "deny")
    commands = {f"{command} *": "allow" for command in check_commands(request)}  # this matches it alone too
    edits = {"*": "allow", ".git/*": "deny", "*/.git/*": "deny"}
    return READING | {"edit": edits, "bash": {"*": "deny", **commands}}


def _described(error: object) -> str | None:
    parts = (dig(error, "data", "statusCode"), dig(error, "data", "message") or dig(error, "name"))
    return " ".join(str(part) for part in parts if part) or None


def _written(output: str) -> list[object]:
    paths: list[object] = []
    for call in (event.get("part") for event in events(output, "tool_use")):
        state = dig(call, "state")
        if dig(state, "status") != "completed":
            continue
        if dig(call, "tool") in ("write", "edit"):
            paths.append(dig(state, "input", "filePath"))
        elif dig(call, "tool") == "apply_patch":  # what OpenAI's models get in place of those
            files = dig(state, "metadata", "files") or []
            paths += [dig(file, key) for file in files for key in ("filePath", "movePath")]
    return paths
