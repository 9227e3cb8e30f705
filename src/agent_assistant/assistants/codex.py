"""Codex. It has no custom slash commands, so commands are skills, typed with `$`."""

import re
from typing import Any

from agent_assistant.assistants import common
from agent_assistant.assistants.facts import facts_among, facts_of
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, Output
from agent_assistant.content.items import Agent, Command, Hook, Rule, Server, Skill

HIDDEN = b"policy:\n  allow_implicit_invocation: false\n"


def agent(agent: Agent, target: Target) -> list[Output]:
    name = target.facts.agent_name(agent.name)
    if agent.tools is not None:
        target.note(agent, "Codex does not enforce limits on a subagent's tools")
    entries = {
        "name": name,
        "description": agent.description,
        "sandbox_mode": "read-only" if agent.read_only else None,
        **target.carried_keys(agent),
    }
    path = f"{target.places.agents}/{name}.toml"
    return [common.toml(path, entries, "developer_instructions", agent.body or agent.description)]


# Cursor reads Codex's skills too, and merges them with its own where the folders have the same name.
def command(command: Command, target: Target) -> list[Output]:
    file = common.command_as_skill(command, target, facts_of("cursor").command_name(command.name))
    return [file, _hide(file)]


def skill(skill: Skill, target: Target) -> list[Output]:
    files = common.skill_files(skill, target, facts_among("cursor", target.peers).skill_name(skill.name))
    hide = _hide(files[0])
    if skill.extra.get("disable-model-invocation") and all(file.path != hide.path for file in files):
        files.append(hide)
    return files


def _hide(skill_file: Output) -> File:
    return File(skill_file.path.removesuffix("SKILL.md") + "agents/openai.yaml", HIDDEN)


def rule(rule: Rule, target: Target) -> list[Output]:
    return target.skip(rule, "is not always on, and Codex has no other kind of rule")


def server(server: Server, target: Target) -> list[Output]:
    """Codex expands no ${NAME}; it has keys that name variables instead."""
    if server.settings.get("type") == "sse":
        return target.skip(server, "uses SSE, which Codex does not")
    settings: dict[str, Any] = common.transport(server)
    for name, value in settings.pop("env", {}).items():
        if value == f"${{{name}}}":
            settings.setdefault("env_vars", []).append(name)
        else:
            settings.setdefault("env", {})[name] = value
    for name, value in settings.pop("headers", {}).items():
        if name.lower() == "authorization" and (token := re.fullmatch(r"Bearer \$\{(\w+)\}", value)):
            settings["bearer_token_env_var"] = token[1]
        elif variable := common.VARIABLE.fullmatch(value):
            settings.setdefault("env_http_headers", {})[name] = variable[1]
        else:
            settings.setdefault("http_headers", {})[name] = value
    if "${" in str(settings):
        return target.skip(server, "needs a variable expanded where Codex expands none")
    return common.server_key(server, target, settings, "mcp_servers")


def hook(hook: Hook, target: Target) -> list[Output]:
    target.note(hook, "runs only after you trust it in Codex's /hooks")
    if "$CLAUDE_PROJECT_DIR" in hook.command or "${CLAUDE_PROJECT_DIR}" in hook.command:
        target.note(hook, "refers to CLAUDE_PROJECT_DIR, which Codex is not documented to set")
    return common.hook_entry(hook, target, common.hook_group(hook, target, hook.matcher, hook.timeout))
