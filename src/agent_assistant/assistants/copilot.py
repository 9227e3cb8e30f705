"""GitHub Copilot, in its CLI and in VS Code. Commands are hidden skills."""

from agent_assistant.assistants import claude, common
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import Output
from agent_assistant.content.items import Agent, Command, Hook, Rule, Server

skill = common.skill_files


def agent(agent: Agent, target: Target) -> list[Output]:
    name = target.facts.agent_name(agent.name)
    is_its_own = agent.source.lower().endswith((".agent.md", ".chatmode.md"))  # so names such as `github/*` stand
    header = {"name": name, "description": agent.description, "tools": target.tools(agent, keep_unnamed=is_its_own)}
    return [common.markdown(f"{target.places.agents}/{name}.agent.md", header | target.carried_keys(agent), agent.body)]


def command(command: Command, target: Target) -> list[Output]:
    return [common.command_as_skill(command, target)]


def rule(rule: Rule, target: Target) -> list[Output]:
    if rule.trigger == "request":
        return target.skip(rule, "applies on request, which a rule cannot do here")
    header = {"applyTo": ",".join(common.globs(rule)) or "**", "description": rule.description if rule.paths else None}
    return [common.markdown(f"{target.places.rules}/{rule.name}.instructions.md", header, rule.body)]


def server(server: Server, target: Target) -> list[Output]:
    if target.project:  # it reads Claude Code's file there
        return claude.server(server, target)
    kind = server.settings.get("type", "http") if "url" in server.settings else "local"
    arguments: dict[str, list[str]] = {"args": []} if kind == "local" else {}
    return common.server_key(server, target, {"type": kind, "tools": ["*"], **arguments, **common.transport(server)})


def hook(hook: Hook, target: Target) -> list[Output]:
    """Under Claude Code's names for events, Copilot also uses its names for tools, in the matcher and on stdin."""
    entry = {"type": "command"} | common.hook_handler(hook, target, hook.timeout, "timeoutSec")
    entry |= {"matcher": hook.matcher} if common.filters_tools(hook) else {}
    return common.hook_entry(hook, target, entry, seed='{"version": 1}\n')
