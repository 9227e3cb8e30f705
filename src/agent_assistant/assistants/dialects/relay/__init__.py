"""Hooks for an assistant whose JSON is not Claude Code's, which is what a pack's scripts read and write.

A guard that looks for `Bash` in a call of `shell`, or whose "deny" is not understood, lets everything through. So
relay.sh stands between the two. Where an assistant has no list of hooks at all, dispatch.sh goes through ours.
"""

import posixpath
import shlex
import sys
from pathlib import Path

from agent_assistant.assistants.dialects import matchers, shell
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File
from agent_assistant.base.locations import APP
from agent_assistant.content.items import Hook

GUARDING_EVENT = "PreToolUse"
NOTE = "runs through a script that gives it Claude Code's JSON, which needs sh and awk"


def is_needed(hook: Hook, target: Target) -> bool:
    table = target.spec.hook
    has_no_shell = sys.platform == "win32" and not target.project  # a project's files are the same on every system
    if table.relays_only_calls and (has_no_shell or hook.event not in matchers.TOOL_EVENTS):
        return False
    return bool(table.user_relay and hook.command) and hook.origin != target.name


def around(command: str, event: str, target: Target) -> str:
    """A shell that misses its script ends with status 2, which would refuse every tool."""
    find, script = shell.installed_script(_path(target, ".sh"), target)
    return f'{find}; relay={script}; [ -f "$relay" ] || exit 1; exec sh "$relay" {event} {shlex.quote(command)}'


def files(event: str, target: Target) -> list[File]:
    """All that a hook on this event, by the assistant's name for it, needs besides its entry."""
    tools = " ".join(f"{name}={work[-1]}" for name, work in matchers.tools_of(target.spec).items())
    needed = [File(_path(target, ".sh"), _script("relay.sh"))]
    takes_our_answers = str(int(target.spec.hook.relays_only_calls))
    needed.append(File(_path(target, ".awk"), _script("relay.awk", TOOLS=tools, TAKES_OUR_ANSWERS=takes_our_answers)))
    if ending := target.spec.hook.dispatcher:
        folder, listing = posixpath.split(target.paths["hook"])
        # A guard that was agreed to goes on running while a change that moves it to another event waits for consent.
        for one in dict.fromkeys((event, GUARDING_EVENT)):
            script = _script("dispatch.sh", EVENT=one, LIST=listing)
            needed.append(File(f"{folder}/{one}{ending}", script, executable=True))
    return needed


def _path(target: Target, ending: str) -> str:
    table = target.spec.hook
    return f"{table.project_relay if target.project else table.user_relay}/{APP}-relay{ending}"


def _script(name: str, **values: str) -> bytes:
    text = Path(__file__).with_name(name).read_text("utf-8")
    for key, value in values.items():
        text = text.replace(f"@{key}@", value)
    return text.encode()
