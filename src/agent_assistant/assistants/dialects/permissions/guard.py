"""Our own hook, for an assistant that has no file of rules. It is guard.awk, and the rules are its arguments."""

import json
import shlex
from pathlib import Path

from agent_assistant.assistants.dialects import hooks, relay, shell
from agent_assistant.assistants.dialects.permissions import patterns
from agent_assistant.assistants.known import default_name
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.assistants.wanted import File, Output
from agent_assistant.base.locations import APP
from agent_assistant.content.items import Hook, Permissions, Permit

EVENT = "PreToolUse"
NOT_CHECKED = f"{APP}: denied paths and commands are not checked here, because the guard needs awk and its script"


def write(item: Permissions, target: Target) -> list[Output]:
    if item.allows:
        return []
    if not target.paths["hook"]:
        raise LeftOut(target.spec.hook.absent)
    if relay.has_no_shell(target):
        raise LeftOut(relay.NO_SHELL)
    rules = []
    for rule in item.rules:
        if rule.tool == "other" or (rule.decision == "ask" and not target.spec.permission.can_ask):
            patterns.leave_out(rule, target)
        else:
            rules.append(rule)
    return outputs(rules, item, target)


def outputs(rules: list[Permit], item: Permissions, target: Target) -> list[Output]:
    if not rules:
        return []
    table = target.spec.permission
    script = f"{target.paths['permission']}/{APP}-guard.awk"
    warning = shlex.quote(json.dumps({table.warning_key: NOT_CHECKED}))
    hook = Hook(
        name=item.name,
        description="",
        event=EVENT,
        matcher=table.guarded_tools,
        command=_command(rules, script, warning, target),
        extra={table.windows_key: f"echo {warning}"} if table.windows_key else {},
        origin=default_name() if target.spec.hook.user_relay else target.name,  # it reads Claude Code's JSON
        as_written={"event": EVENT, "group": [], "is_guessed": False},
    )
    source = Path(__file__).with_suffix(".awk").read_bytes()
    return [*hooks.write(hook, target.sibling(target.name)), File(script, source)]


def _command(rules: list[Permit], script: str, warning: str, target: Target) -> str:
    """It never fails, because a hook that fails would stop every tool."""
    find, file = shell.installed_script(script, target)
    if target.spec.hook.user_relay and not target.project:  # where a call's `cwd` is that of its one command
        find = 'top="$PWD"'
    arguments = shlex.join(word for rule in rules for word in (_kind(rule), _regex(rule), str(rule)))
    return f'{find}; LC_ALL=C awk -f {file} "$top" {arguments} || echo {warning}'


def _kind(rule: Permit) -> str:
    is_line = rule.tool == "command" and patterns.is_whole_line(rule.pattern)
    return f"{rule.decision}-{'line' if is_line else rule.tool}"


def _regex(rule: Permit) -> str:
    """The guard spells each path from the project (`./a`), from the home (`~/a`) and from the top of the disk."""
    if rule.tool == "command":
        return "^" + patterns.command_regex(rule.pattern, ".*", "$").replace("( |$)", "( .*)?$")
    path = rule.pattern if rule.pattern.startswith(("/", "~")) else f"./{rule.pattern}"
    return "^" + patterns.path_regex(path).replace("(.*/|)", "(.*/)?") + "(/.*)?$"
