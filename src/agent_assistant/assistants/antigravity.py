"""Antigravity. Its always-on rules are the block that it shares with Gemini CLI."""

from agent_assistant.assistants import common
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import Output
from agent_assistant.content.items import Agent, Command, Hook, Rule, Server

skill = common.skill_files


def agent(agent: Agent, target: Target) -> list[Output]:
    name = target.facts.agent_name(agent.name)
    tools = target.tools(agent)
    if tools is None:  # an agent with no list has been seen to get no tools that write
        tools = [tool for names in target.facts.tools.values() for tool in names]
    header = {"name": name, "description": agent.description, "tools": tools, **target.carried_keys(agent)}
    return [common.markdown(f"{target.places.agents}/{name}.md", header, agent.body)]


def command(command: Command, target: Target) -> list[Output]:
    return [common.command_as_skill(command, target)]


def rule(rule: Rule, target: Target) -> list[Output]:
    if len(rule.body.encode()) > target.facts.context.rule_limit:
        target.note(rule, f"Antigravity reads only its first {target.facts.context.rule_limit:,} bytes")
    header = {
        "trigger": "glob" if rule.paths else "model_decision",
        "description": rule.description,
        "globs": ",".join(rule.paths) or None,
    }
    return [common.markdown(f"{target.places.rules}/{rule.name}.md", header, rule.body)]


def server(server: Server, target: Target) -> list[Output]:
    if server.settings.get("type") == "sse":
        return target.skip(server, "uses SSE, which Antigravity does not")
    if "${" in str(server.settings):
        target.note(server, "refers to a variable, which Antigravity is not documented to expand")
    return common.server_key(server, target, common.transport(server))


def hook(hook: Hook, target: Target) -> list[Output]:
    if common.filters_tools(hook):
        return target.skip(hook, "matches tools by Claude Code's names")
    group = common.hook_group(hook, target, "*", hook.timeout)
    return common.hook_entry(hook, target, group if "ToolUse" in hook.event else group["hooks"][0], "agent-assistant")
