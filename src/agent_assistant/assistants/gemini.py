"""Gemini CLI. It rejects unknown keys and tools in an agent, and expands several kinds of text."""

import re

from msgspec.structs import replace

from agent_assistant.assistants import common
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import Output
from agent_assistant.content.items import Agent, Command, Hook, Rule, Server

skill = common.skill_files


def agent(agent: Agent, target: Target) -> list[Output]:
    name = target.facts.agent_name(agent.name)
    header = {"name": name, "description": agent.description, "tools": target.tools(agent)}
    body, respelled = re.subn(r"\$\{(\w+)\}", _inert_variable, agent.body)
    if respelled:
        target.note(agent, "`${NAME}` would stop it, so it is written `${NAME:-}` or `${ name }`")
    return [common.markdown(f"{target.places.agents}/{name}.md", header | target.carried_keys(agent), body)]


def _inert_variable(found: re.Match[str]) -> str:
    """The same meaning in a shell (capitals, digits) or in JavaScript and Terraform (the rest)."""
    name = found[1]
    return f"${{{name}:-}}" if name == name.upper() else f"${{ {name} }}"


def command(command: Command, target: Target) -> list[Output]:
    body = command.body
    if not command.source.lower().endswith(".toml") or command.templated:  # else it is Gemini's own, and means these
        # There is no escape for `@{`, `!{` or `{{args}}`, but an empty `!{}` expands to nothing and breaks them up.
        body = re.sub(r"[@!](?=\{|\$ARGUMENTS)|\{(?=\{args\}\})", r"\g<0>!{}", body)
    path = target.facts.command_name(command.name).replace(":", "/")
    prompt = common.command_body(replace(command, body=body), target)
    return [
        common.toml(f"{target.places.commands}/{path}.toml", {"description": command.description}, "prompt", prompt)
    ]


def rule(rule: Rule, target: Target) -> list[Output]:
    return target.skip(rule, "is not always on, and Gemini CLI has no other kind of rule")


def protect_instructions(text: str) -> str:
    """Outside backticks, any @word is taken for an import and replaced by an error. Code is found as Gemini does."""
    code_or_mention = r"(?s)(`{1,16}).*?\1|(?<!\S)(@[A-Za-z./](?:[\w./@-]*[\w/])?)"
    return (
        re.sub(code_or_mention, lambda found: f"`{found[2]}`" if found[2] else found[0], text) if "@" in text else text
    )


def server(server: Server, target: Target) -> list[Output]:
    settings = common.transport(server)
    if "url" in settings:
        settings["type"] = server.settings.get("type", "http")
    return common.server_key(server, target, settings)


def hook(hook: Hook, target: Target) -> list[Output]:
    tools = target.facts.tools
    matcher = re.sub(r"\w+", lambda word: "|".join(tools.get(word[0], (word[0],))), hook.matcher)
    if "ToolUse" in hook.event:
        target.note(hook, "gets Gemini CLI's own JSON on stdin")
    elif "|" in matcher:
        matcher = ""  # other events take one exact word, not a pattern
    return common.hook_entry(
        hook, target, common.hook_group(hook, target, matcher, hook.timeout and hook.timeout * 1000)
    )
