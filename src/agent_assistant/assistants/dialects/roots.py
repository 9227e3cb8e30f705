"""How a program finds its plugin's files.

An assistant tells a plugin's programs where the plugin is, or starts them there. Outside a plugin nobody does, and
`${ROOT:-.}/guard.sh` or `./guard.sh` would be a file of whichever project is open. So reading turns every such path
into one that starts with a root variable, and writing says where that is.
"""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from agent_assistant.assistants.target import Target

VARIABLE = "CLAUDE_PLUGIN_ROOT"
PLACEHOLDER = f"${{{VARIABLE}}}"
# No assistant fills this form in, or refuses it, before the shell sees it.
FOR_THE_SHELL = f"${{{VARIABLE}-}}"

NAMES = r"(?<!\w)(?:(?:CLAUDE|CODEX|COPILOT|CURSOR|DROID|QWEN)_)?PLUGIN_ROOT\b"
_DEFAULT = r"(?::?[-?=](?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)?"
_BRACED = rf"\$\{{(?:env:)?(?P<name>{NAMES}){_DEFAULT}\}}"
REFERENCE = rf"{_BRACED}|\$\{{{NAMES}%/\}}|\$(?:env:)?{NAMES}|%{NAMES}%"

_QUOTED_OR_NOT = r"""(?s)'[^']*'|"(?:\\.|[^"\\])*"|(?:\\.|[^'"\\])+"""


class Plugin(Struct, frozen=True):
    """Where a file of hooks or servers was found."""

    folder: str = ""
    makers: tuple[str, ...] = ()  # the assistants that it has a manifest for
    inner: str = ""  # a folder such as .cursor that the file is in, where its paths may start too

    def locate(self, path: str) -> str:
        """A relative path from the root variable, if the plugin has such a file or folder."""
        path = path.replace("\\", "/")
        if not self.folder or not path or posixpath.isabs(path):
            return ""
        inside = posixpath.normpath(path)
        if inside.startswith(".."):
            return ""
        for candidate in (inside, posixpath.join(self.inner, inside)):
            if os.path.exists(os.path.join(self.folder, candidate)):
                return f"{PLACEHOLDER}/{candidate}".removesuffix("/.")
        return ""

    def script(self, path: str) -> str:
        found = self.locate(path)
        return found if found and os.path.isfile(found.replace(PLACEHOLDER, self.folder)) else ""


def is_mentioned(text: str) -> bool:
    """A script may read the variable from its environment in any way, so its bare name counts."""
    if "PLUGIN_ROOT" not in text:
        return False
    return not all(is_own_variable(name, text) for name in _names_in(text))


@cache  # each assistant gets the same commands
def _names_in(text: str) -> list[str]:
    return re.findall(NAMES, text)


def is_own_variable(reference: str, text: str) -> bool:
    """Whether the text sets the variable itself. One that is set from the assistant's does not count."""
    name = next(iter(_names_in(reference)), VARIABLE)
    return name != VARIABLE and bool(re.search(rf"(?<![\w{{]){name}=(?!\S*\b{name}\b)", text))


def edit_texts(value: Any, edit: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: edit_texts(entry, edit) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(edit_texts(entry, edit) for entry in value)
    return edit(value) if isinstance(value, str) else value


def place_of(folder: str, target: Target) -> str:
    """A project's files are committed, so a folder inside it is named from its top."""
    path = Path(folder)
    if target.project and path.is_relative_to(target.project.resolve()):
        path = path.relative_to(target.project.resolve())
    return path.as_posix()


def filled_in(value: Any, place: str) -> Any:
    """For text that no shell of ours reads."""
    return edit_texts(value, lambda text: re.sub(REFERENCE, lambda _: place, text))


def told_to_the_shell(command: str, place: str) -> str:
    """The command, after one that sets each root variable that it asks for."""
    start = "" if os.path.isabs(place) else '"${CLAUDE_PROJECT_DIR:-.}"/'  # a session may have moved to a subfolder
    names = dict.fromkeys([VARIABLE, *_names_in(command)])
    settings = " ".join(f"{name}={start}{shlex.quote(place)}" for name in names)
    return f"export {settings}; {_left_to_the_shell(command)}"


@cache
def _left_to_the_shell(command: str) -> str:
    """An assistant fills a plugin's placeholder in even in single quotes, and some fill in a default as they load."""

    def in_word(word: re.Match[str]) -> str:
        form = """'"${%s-}"'""" if word[0].startswith("'") else "${%s-}"
        return re.sub(_BRACED, lambda found: form % found["name"], word[0])

    # A default can hold quotes of its own, so it goes before the words are told apart.
    plain = re.sub(_BRACED, r"${\g<name>}", command)
    return re.sub(_QUOTED_OR_NOT, in_word, plain)


def as_text(value: Any) -> str:
    """All of a program's settings as one text, in which quotes and paths read as they would in a shell."""
    return json.dumps(value, ensure_ascii=False).replace('\\"', '"').replace("\\\\", "/")
