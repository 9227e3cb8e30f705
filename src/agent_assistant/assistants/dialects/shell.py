"""A hook's fields as shell text, for an assistant that lacks them and for a hook that must be told its root."""

import re
import shlex
from collections.abc import Container
from typing import Any

from agent_assistant.assistants.dialects import powershell, roots
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.content.items import Hook

PROJECT_VARIABLE = r"(?:CLAUDE|GEMINI|CURSOR|COPILOT|QWEN|FACTORY)_PROJECT_DIR"
HIDDEN_SECRET = r"\$\{HOOK_\w+\}"  # what stands for a secret that was taken out
IN_ARGUMENTS = rf"{roots.REFERENCE}|\$\{{{PROJECT_VARIABLE}\}}|{HIDDEN_SECRET}"
IN_SETTINGS = rf"{roots.REFERENCE}|\$\{{\w+\}}|\$[A-Z_]+\b"


def runs_in_one(fields: dict[str, Any]) -> bool:
    """Whether a POSIX shell can run the hook."""
    return "command" in fields and fields.get("shell", "bash") == "bash"


def lowered(fields: dict[str, Any], hook: Hook, target: Target, has: Container[str]) -> dict[str, Any]:
    """`has` are the fields that every assistant which reads the entry understands."""
    place = roots.place_of(hook.folder, target)
    if not runs_in_one(fields):
        return dict(roots.filled_in(fields, place))
    fields, as_given = dict(fields), fields["command"]
    text = roots.as_text([fields.get(key) for key in ("command", "args", "env", "cwd")])
    unset = sorted({*re.findall(PROJECT_VARIABLE, text)} - {*target.spec.hook.variables})
    needs_shell = roots.is_mentioned(text) or unset or re.search(HIDDEN_SECRET, text)
    if needs_shell or any(key in fields and key not in has for key in ("args", "env", "cwd")):
        fields["command"] = _as_one_command(fields)
    command = fields.pop("command")
    if unset:  # every assistant starts a hook in the project
        command = "export " + " ".join(f'{name}="$PWD"' for name in unset) + f"; {command}"
    if roots.is_mentioned(text):
        command = roots.told_to_the_shell(command, place)
    if command != as_given:
        command = powershell.for_this_system(command, hook, target)
    return {"command": command} | dict(roots.filled_in(fields, place))


def installed_script(path: str, target: Target) -> tuple[str, str]:
    """A command that sets `top` to the project's folder or to nothing, and a word that then names this file of ours."""
    if not target.project:
        return "top=", shlex.quote((target.root / path).as_posix())
    # The assistant may have started in a subfolder.
    find = f'top="$PWD"; while [ -n "$top" ] && [ ! -f "$top/{path}" ]; do top=${{top%/*}}; done'
    return find, f'"$top/{path}"'


def _as_one_command(fields: dict[str, Any]) -> str:
    """Takes `args`, `env` and `cwd` out of the fields."""
    command: str = fields["command"]
    if "args" in fields:
        command = " ".join(_word(word, IN_ARGUMENTS) for word in (command, *fields.pop("args")))
    steps = []
    for name, value in fields.pop("env", {}).items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise LeftOut(f"a shell cannot set its variable {name}")
        steps.append(f"export {name}={_word(str(value), IN_SETTINGS)}")
    if (cwd := fields.pop("cwd", ".")) != ".":
        if not roots.is_mentioned(cwd) and roots.is_mentioned(command):
            steps.insert(0, f'{roots.VARIABLE}="$(cd "{roots.PLACEHOLDER}" && pwd)"')
        steps.append(f"cd -- {_word(cwd, IN_SETTINGS)} || exit 1")
    return "; ".join([*steps, command])


def _word(text: str, expanded: str) -> str:
    """One word, in which only what matches `expanded` is more than text."""
    word, position = "", 0
    for found in re.finditer(expanded, text):
        reference = roots.PLACEHOLDER if re.fullmatch(roots.REFERENCE, found[0]) else found[0]
        word += f'{literal(text[position : found.start()])}"{reference}"'
        position = found.end()
    return word + literal(text[position:]) or "''"


def literal(text: str) -> str:
    """Quoted. Some assistants expand $NAME as they load the file, in any quotes. They do not find it in two pieces."""
    return re.sub(r"\$(?=[\w{])", "$''", shlex.quote(text)) if text else ""
