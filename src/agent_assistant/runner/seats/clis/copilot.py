"""GitHub Copilot CLI."""

import os
from collections import defaultdict
from pathlib import Path

from agent_assistant.assistants.known import spec_of
from agent_assistant.base.process import scratch_folder
from agent_assistant.base.secret_paths import SECRET_GLOBS, SECRET_PATH_GLOBS
from agent_assistant.runner.seats.clis.headless import (
    Cli,
    after_last_tool,
    check_commands,
    dig,
    edited_files,
    events,
    last_event,
    program_of,
    total,
    whole_reply,
)
from agent_assistant.runner.seats.clis.project_choice import (
    Route,
    Settings,
    copy_or_name,
    merged,
    read_choices,
    read_each,
    require_same_route,
)
from agent_assistant.runner.seats.clis.stand_in_home import link_files, read_settings, write_json
from agent_assistant.runner.seats.contract import Answer, Request
from agent_assistant.runner.workspace.git import repository_top

FLAGS = ["--output-format=json", "--no-ask-user", "--no-auto-update", "--disable-builtin-mcps", "--disallow-temp-dir"]
JUDGE = [
    *("--available-tools=view,grep,glob", "--deny-tool=write", "--deny-tool=shell", "--no-custom-instructions"),
    *(f"--deny-tool=read({glob})" for glob in SECRET_PATH_GLOBS),
]
GRANTS = ("trustedFolders", "trusted_folders", "hooks", "installedPlugins", "installed_plugins", "enabledPlugins")
GRANT_FILES = ("mcp-config.json", "lsp-config.json", "permissions-config.json")
GRANT_VARIABLES = (
    "COPILOT_ALLOW_ALL",
    *(f"GITHUB_COPILOT_PROMPT_MODE_{what}" for what in ("REPO_HOOKS", "WORKSPACE_MCP", "EXTENSIONS")),
)
# No setting bounds its retries, which last over a minute, so we stop it at its third refusal in a row.
THIRD_REFUSAL = rb'"statusCode":429,[^\n]{0,600}"retryAttempt":2,'


class Copilot(Cli):
    NAME = "copilot"
    PROMPT_LIMIT = 400_000
    INSTALL = "Install it with `npm install -g @github/copilot`"
    LOGIN = "Run `copilot login`"

    def require_same_provider(self, request: Request) -> None:
        """A project can choose no server, but the model says whose servers GitHub passes the code to."""
        if self.argument or os.environ.get("COPILOT_MODEL"):
            return
        user, top = spec_of("copilot").user_root(), repository_top(request.folder.resolve()) or request.folder
        own = merged(read_choices(user / "config.json"), read_choices(user / "settings.json"))
        choices = read_each(top / ".github/copilot/settings.json", top / ".github/copilot/settings.local.json")
        advice = copy_or_name(user / "settings.json", "copilot:MODEL")
        require_same_route(_route, own, choices, advice)

    def take_turn(self, request: Request) -> Answer:
        role = _executor_flags(request) if request.may_write else JUDGE
        with scratch_folder() as scratch:
            env = _stand_in_home(scratch) | ({} if request.may_write else _search_without_secrets(scratch))
            flags = [*FLAGS, *role, *self.model_flag, f"--usage-output-file={scratch / 'usage.json'}"]
            done = self.run(request, flags, request.prompt, env, THIRD_REFUSAL)
            reported = dig(last_event(done.stdout, "session.error"), "data", "message")
            if str(reported).startswith("No response was returned"):
                return Answer(text="")
            if done.code or last_event(done.stdout, "result").get("exitCode") != 0:
                status = dig(last_event(done.stdout, "model.call_failure"), "data", "statusCode")
                raise self.failure(done, reported or (status and f"HTTP {status}"))
            models = read_settings(scratch / "usage.json").get("modelMetrics", {})
        tokens = total((dig(model, "usage") for model in models.values()), "inputTokens", "outputTokens")
        text = whole_reply(request, _last_messages(done.stdout))
        return Answer(text=text, tokens=tokens, edited=edited_files(request, _written(done.stdout)))


def _route(settings: Settings) -> Route:
    return {"model": settings.get("model")}


def _last_messages(output: str) -> list[str]:
    """One that was cut at the output limit shows only in its deltas."""
    ending = after_last_tool(output, "tool.execution_complete")
    messages: dict[str, str] = defaultdict(str)
    for delta in events(ending, "assistant.message_delta"):
        messages[dig(delta, "data", "messageId")] += dig(delta, "data", "deltaContent") or ""
    for whole in events(ending, "assistant.message"):
        messages[dig(whole, "data", "messageId")] = dig(whole, "data", "content") or ""
    return list(messages.values())


def _written(output: str) -> list[object]:
    calls = (event.get("data") for event in events(output, "tool.execution_complete"))
    return [dig(edit, "path") for call in calls if dig(call, "success") for edit in dig(call, "fileEdits") or []]


def _executor_flags(request: Request) -> list[str]:
    """Copilot permits a program as a whole, not one use of it."""
    shell = [f"--allow-tool=shell({program_of(command)}:*)" for command in check_commands(request)]
    return ["--allow-tool=write", *(shell or ["--deny-tool=shell"])]


def _stand_in_home(scratch: Path) -> dict[str, str]:
    user, home = spec_of("copilot").user_root(), scratch / "home"
    home.mkdir()
    for name in ("config.json", "settings.json"):
        write_json(home / name, read_settings(user / name, without=GRANTS))
    link_files(user, home, without=(*GRANT_FILES, *(path.name for path in user.glob("*.db*"))))
    return dict.fromkeys(GRANT_VARIABLES, "false") | {"COPILOT_HOME": str(home)}


def _search_without_secrets(scratch: Path) -> dict[str, str]:
    """Its search ignores `--deny-tool=read`, but is ripgrep, where --iglob outranks the model's own --glob."""
    options = scratch / "ripgreprc"
    options.write_text("".join(f"--iglob=!{glob}\n" for glob in SECRET_GLOBS), encoding="utf-8")
    return {"RIPGREP_CONFIG_PATH": str(options), "USE_TGREP": "false"}
