"""Claude Code. Items are already in its dialect."""

import re
from typing import Any

from agent_assistant.assistants import common
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import Output
from agent_assistant.content.items import Agent, Command, Hook, Item, Rule, Server

MODELS = re.compile(r"inherit|haiku|sonnet|opus|fable|claude-[\w.-]+")

skill = common.skill_files


def agent(agent: Agent, target: Target) -> list[Output]:
    name = target.facts.agent_name(agent.name)
    tools = ", ".join(agent.tools) if agent.tools else agent.tools
    if foreign := [tool for tool in agent.tools or () if not (tool[0].isupper() or tool.startswith("mcp__"))]:
        target.note(agent, f"goes without tools that have no name here ({', '.join(foreign)})")
    header = {"name": name, "description": agent.description, "tools": tools, **_keys(agent, target)}
    return [common.markdown(f"{target.places.agents}/{name}.md", header, agent.body)]


def command(command: Command, target: Target) -> list[Output]:
    header = {
        "description": command.description,
        "argument-hint": command.argument_hint or None,
        "allowed-tools": list(command.allowed_tools) or None,
        "disable-model-invocation": True,
        **_keys(command, target),
    }
    path = target.facts.command_name(command.name).replace(":", "/")
    return [common.markdown(f"{target.places.commands}/{path}.md", header, command.body)]


def rule(rule: Rule, target: Target) -> list[Output]:
    if rule.trigger == "request":
        return target.skip(rule, "applies on request, which a rule cannot do here")
    return [common.markdown(f"{target.places.rules}/{rule.name}.md", {"paths": common.globs(rule) or None}, rule.body)]


def server(server: Server, target: Target) -> list[Output]:
    kind = server.settings.get("type", "http") if "url" in server.settings else "stdio"
    return common.server_key(server, target, {"type": kind, **common.transport(server)})


def hook(hook: Hook, target: Target) -> list[Output]:
    return common.hook_entry(hook, target, common.hook_group(hook, target, hook.matcher, hook.timeout))


def _keys(item: Item, target: Target) -> dict[str, Any]:
    keys = target.carried_keys(item)
    if not MODELS.fullmatch(str(keys.get("model") or "inherit")):
        target.note(item, "`model` is not carried over")
        del keys["model"]
    return keys
