"""Hooks for an assistant whose JSON is not Claude Code's, which is what a pack's scripts read and write.

A guard that looks for `Bash` in a call of `shell`, or whose "deny" is not understood, lets everything through. So
relay.sh stands between the two. Where an assistant has no list of hooks at all, dispatch.sh goes through ours.
"""

import posixpath
import re
import sys
from pathlib import Path

from agent_assistant.assistants.dialects import matchers, roots, shell
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.assistants.wanted import File
from agent_assistant.base.locations import APP
from agent_assistant.content.items import Hook

GUARDING_EVENT = "PreToolUse"
NOTE = "runs through a script that gives it Claude Code's JSON, which needs sh and awk and so fails on Windows"
NO_SHELL = "would never run, because it needs a POSIX shell here and Windows has none"
SIGNATURE = f"Installed by {APP}"


def has_no_shell(target: Target) -> bool:
    """Whether our POSIX text cannot run. A project's files are committed, so they are the same on every system."""
    return sys.platform == "win32" and not target.project and bool(target.spec.hook.user_relay)


def is_needed(hook: Hook, target: Target) -> bool:
    table = target.spec.hook
    if not table.user_relay or not hook.command or hook.origin == target.name:
        return False
    if not table.relays_only_calls:
        return True
    return not has_no_shell(target) and (hook.event in matchers.TOOL_EVENTS or _needs_the_top(hook, target))


def _needs_the_top(hook: Hook, target: Target) -> bool:
    """Started in a subfolder, an assistant takes that for the project. The relay finds the real one."""
    text = roots.as_text([hook.command, hook.extra])
    return bool(target.project and (roots.is_mentioned(text) or re.search(shell.PROJECT_VARIABLE, text)))


def around(command: str, event: str, target: Target) -> str:
    """A shell that misses its script ends with status 2, which would refuse every tool."""
    find, script = shell.installed_script(_path(target, ".sh"), target)
    start = f'exec sh "$relay" {event} {shell.literal(command)} "$top"'
    return f'{find}; relay={script}; [ -f "$relay" ] || exit 1; {start}'


def files(event: str, target: Target) -> list[File]:
    """All that a hook on this event, by the assistant's name for it, needs besides its entry."""
    tools = " ".join(f"{name}={work[-1]}" for name, work in matchers.tools_of(target.spec).items())
    forgets_stops = str(int(target.spec.hook.forgets_stops))
    needed = [File(_path(target, ".sh"), _script("relay.sh", FORGETS_STOPS=forgets_stops))]
    takes_our_answers = str(int(target.spec.hook.relays_only_calls))
    needed.append(File(_path(target, ".awk"), _script("relay.awk", TOOLS=tools, TAKES_OUR_ANSWERS=takes_our_answers)))
    if target.spec.hook.dispatchers:
        listing = posixpath.basename(target.paths["hook"])
        # A guard that was agreed to goes on running while a change that moves it to another event waits for consent.
        for one in dict.fromkeys((event, GUARDING_EVENT)):
            script = _script("dispatch.sh", EVENT=one, LIST=listing)
            needed.append(File(_dispatcher(one, target), script, executable=True))
    return needed


def _dispatcher(event: str, target: Target) -> str:
    """A name for the event's script that none of the user's has."""
    folder = posixpath.dirname(target.paths["hook"])
    paths = [f"{folder}/{event}{ending}" for ending in target.spec.hook.dispatchers]
    for path in paths:
        if not target.user_text(path) or SIGNATURE in target.user_text(path):
            return path
    raise LeftOut(f"would never run, because {' and '.join(paths)} are yours, and it needs one of those names")


def _path(target: Target, ending: str) -> str:
    table = target.spec.hook
    return f"{table.project_relay if target.project else table.user_relay}/{APP}-relay{ending}"


def _script(name: str, **values: str) -> bytes:
    text = Path(__file__).with_name(name).read_text("utf-8")
    for key, value in values.items():
        text = text.replace(f"@{key}@", value)
    return text.encode()
