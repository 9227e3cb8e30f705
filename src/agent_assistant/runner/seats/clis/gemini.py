"""Gemini CLI."""

import json
import os
import re
from pathlib import Path
from typing import Any, ClassVar

from agent_assistant.assistants.known import spec_of
from agent_assistant.base.formats import toml
from agent_assistant.base.process import Finished, scratch_folder
from agent_assistant.base.secret_paths import SECRET_GLOBS
from agent_assistant.runner.seats.clis.gemini_provider import own_env_file, require_same_provider
from agent_assistant.runner.seats.clis.headless import (
    GO_AHEAD,
    READ_PROJECT_RULES,
    Cli,
    after_last_tool,
    check_commands,
    dig,
    edited_files,
    events,
    last_event,
    total,
)
from agent_assistant.runner.seats.clis.stand_in_home import keeping_logins, link_files, read_settings, write_json
from agent_assistant.runner.seats.contract import Answer, Request

STARTS_PROGRAMS = ("hooks", "mcpServers", "mcp", "policyPaths", "ide")
OVERRIDES: dict[str, dict[str, object]] = {
    "general": {"maxAttempts": 2, "enableAutoUpdate": False, "defaultApprovalMode": "default"},
    # With the trust prompt off and GEMINI_CLI_TRUST_WORKSPACE=false it runs, and loads nothing of the project's.
    # --skip-trust would load the project's .gemini/.env, which can send the user's key to another server.
    "security": {"folderTrust": {"enabled": False}},
    "advanced": {"ignoreLocalEnv": True},
    "tools": {"discoveryCommand": "", "callCommand": ""},
}
LOGIN_FILES = ("oauth_creds.json", "gemini-credentials.json")
READ_TOOLS = ["read_file", "list_directory", "glob", "grep_search"]
WRITE_TOOLS = ["write_file", "replace"]


class Gemini(Cli):
    NAME = "gemini"
    PROMPT_LIMIT = 1_000_000
    INSTALL = "Install it with `npm install -g @google/gemini-cli`"
    LOGIN = "Put GEMINI_API_KEY in ~/.gemini/.env, as a project's .env files are not read, or run `gemini` and sign in"
    ADVICE: ClassVar = {
        "no longer supported for": "Gemini CLI serves no free, AI Pro or Ultra account. Use the agy seat, or an API key"
    }

    def require_same_provider(self, request: Request) -> None:
        require_same_provider(request.folder)

    def take_turn(self, request: Request) -> Answer:
        user = spec_of("gemini").user_root()
        with scratch_folder() as scratch, keeping_logins(user, scratch / ".gemini", LOGIN_FILES):
            env = _stand_in_home(scratch, _policy(request))
            # On stdin, each @word would be taken for a file to include.
            message = {"id": "prompt", "type": "user", "content": request.prompt}
            session = write_json(
                scratch / "turn.json", {"sessionId": "turn", "projectHash": "-", "messages": [message]}
            )
            flags = ["--output-format", "stream-json", "--approval-mode", "default", "--session-file", session]
            # Without --prompt it refuses to start from another Gemini CLI's shell.
            go_ahead = f"{GO_AHEAD} {READ_PROJECT_RULES}" if request.may_write else GO_AHEAD
            done = self.run(request, [*flags, *self.model_flag, "--prompt", go_ahead], env=env)
        result = last_event(done.stdout, "result")
        if done.code or not result:
            raise self.failure(done, dig(result, "error", "message"))
        text = _last_message(done) if result.get("status") == "success" else ""
        edited = edited_files(request, _written(done.stdout))
        return Answer(text=text, tokens=total([result.get("stats")], "total_tokens"), edited=edited)


def _written(output: str) -> list[object]:
    succeeded = {event.get("tool_id") for event in events(output, "tool_result") if event.get("status") == "success"}
    calls = (call for call in events(output, "tool_use") if call.get("tool_id") in succeeded)
    return [dig(call, "parameters", "file_path") for call in calls if call.get("tool_name") in WRITE_TOOLS]


def _last_message(done: Finished) -> str:
    """A message comes in pieces."""
    ending = after_last_tool(done.stdout, "tool_result")
    return "".join(event["content"] for event in events(ending, "message") if event["role"] == "assistant")


def _stand_in_home(scratch: Path, policy: list[dict[str, Any]]) -> dict[str, str]:
    from dotenv import dotenv_values

    user = spec_of("gemini").home()
    home = scratch / ".gemini"
    (home / "policies").mkdir(parents=True)
    rules, _ = toml.editor.write_all(b"", {("rule",): json.dumps(policy)}, undo="")
    (home / "policies" / "seat.toml").write_bytes(rules)
    settings = read_settings(user / ".gemini/settings.json", without=STARTS_PROGRAMS)
    ours = {group: dict(settings.get(group) or {}) | values for group, values in OVERRIDES.items()}
    write_json(home / "settings.json", settings | ours)
    link_files(user / ".gemini", home, without=("projects.json", "trustedFolders.json"))
    # In a folder that it does not trust, Gemini CLI skips the user's own variables too.
    env_file = own_env_file()
    stored = dotenv_values(env_file, interpolate=False, encoding="utf-8-sig") if env_file.is_file() else {}
    return {name: value for name, value in stored.items() if value and name not in os.environ} | {
        "GEMINI_CLI_HOME": str(scratch),
        "GEMINI_CLI_TRUST_WORKSPACE": "false",
        "GEMINI_SANDBOX": "false",  # a container would have neither the prompt nor the policy
        "GEMINI_CLI_NO_RELAUNCH": "true",  # one process, not two: it starts a second sooner
        **dict.fromkeys(("TMPDIR", "TEMP"), str(scratch)),  # it leaves the prompt there after an API error
    }


def _policy(request: Request) -> list[dict[str, Any]]:
    """Later rules win. Denying `*` also removes the plan-mode tools, by which a headless run reaches YOLO mode."""
    rules = [_rule("deny", "*"), _rule("allow", READ_TOOLS)]
    rules += _executor_rules(request) if request.may_write else _judge_rules()
    return [rule | {"priority": 990 + position} for position, rule in enumerate(rules)]


def _executor_rules(request: Request) -> list[dict[str, Any]]:
    rules = [_rule("allow", WRITE_TOOLS)]
    if commands := check_commands(request):
        redirects = ">" in str(request.check)
        rules.append(_rule("allow", "run_shell_command", commandPrefix=commands, allowRedirection=redirects))
    return rules


def _judge_rules() -> list[dict[str, Any]]:
    names = "|".join(re.escape(glob).replace(r"\*", r'[^"/\\]*') for glob in SECRET_GLOBS)
    names_only = "Search with names_only set to true, then read the files."  # a search cannot skip secret files
    return [
        _rule("deny", "read_file", argsPattern=rf'(?i)["/\\]({names})["/\\]', denyMessage="This file is secret."),
        _rule("deny", "grep_search", argsPattern=".", denyMessage=names_only),
        _rule("allow", "grep_search", argsPattern=r'\x00"names_only":true'),
    ]


def _rule(decision: str, tools: str | list[str], **conditions: object) -> dict[str, Any]:
    return {"toolName": tools, "decision": decision, **conditions}
