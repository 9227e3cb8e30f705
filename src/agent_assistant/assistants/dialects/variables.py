"""Variables in a server's settings, for an assistant that fills in only some, or that acts on other text too."""

import re
from itertools import pairwise
from typing import Any

from agent_assistant.assistants.dialects import roots
from agent_assistant.assistants.known import spec_of
from agent_assistant.assistants.quirks import not_expanded
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.base.formats import strings_in
from agent_assistant.content.items import Server

WITH_A_DEFAULT = r"\$\{(\w+):-[^{}]*\}"
PROJECT = "${CLAUDE_PROJECT_DIR}"
WORKSPACE = "${workspaceFolder}"
BARE = r"\$[A-Za-z_]\w*"


def expandable(settings: dict[str, Any], server: Server, target: Target) -> dict[str, Any]:
    """The settings with only such variables as the assistant fills in. Raises LeftOut if they need another."""
    table, title = target.spec.server, target.spec.title
    is_its_own = server.origin == target.name
    if table.active_text and not is_its_own:
        for text in filter(re.compile(table.active_text).search, strings_in(settings)):
            raise LeftOut(f"{title} would not take {text[:6]}... for plain text")
    expands_more = _expands_bare(target.name) and server.origin and not _expands_bare(server.origin)
    if expands_more and _has_plain_text_like(BARE, server.settings):
        raise LeftOut(f"has a `$NAME` as plain text, which {title} would fill in from the environment")
    if not table.expands_defaults and not is_its_own and re.search(WITH_A_DEFAULT, str(settings)):
        target.note(server, f"{title} gives a variable no default, so each has to be set")
        settings = roots.edit_texts(settings, lambda text: re.sub(WITH_A_DEFAULT, r"${\1}", text))
    expands = table.expands
    if target.project and table.expands_in_project is not None:
        expands = table.expands_in_project
    if expands is None:
        return settings
    if "env" not in expands:
        settings = _without_inherited(settings)
    is_for_its_shell = is_its_own and str(settings.get("command")).endswith("sh")
    for key in settings.keys() - {*expands, *(["args"] if is_for_its_shell else [])}:
        if "${" in str(settings[key]):
            raise not_expanded(target)
    return settings


def with_plain_folders(server: Server, target: Target) -> dict[str, Any]:
    """Its settings without the names for the project and the home that only a plugin or an editor would fill in."""
    settings = dict(server.settings)
    names = {PROJECT: ""}
    if server.origin != target.name and not _knows_editors_folders(target):
        names |= {WORKSPACE: "", "${userHome}": "${HOME}"}

    def plain(value: Any, project: str) -> Any:
        pattern = "|".join(map(re.escape, names))
        return roots.edit_texts(value, lambda text: re.sub(pattern, lambda found: names[found[0]] or project, text))

    cwd = plain(settings.pop("cwd", ""), ".")
    # A server starts in the project. From any other folder, `.` would be that folder.
    project = "." if cwd in ("", ".", "./", WORKSPACE) else "${PWD}"
    return dict(plain(settings, project)) | ({"cwd": cwd} if cwd else {})


def needs_vs_code(fields: dict[str, Any], server: Server, target: Target) -> bool:
    pattern = r"\$\{input:" if _knows_editors_folders(target) else r"\$\{(input:|workspaceFolder)"
    return server.origin != target.name and bool(re.search(pattern, str(fields)))


def _knows_editors_folders(target: Target) -> bool:
    return "env-prefix" in target.spec.server.quirks


def has_literal_reference(entry: dict[str, Any], assistant: str) -> bool:
    """Whether an entry of its own config has a ${NAME} that it leaves as it is."""
    return "named-variables" in spec_of(assistant).server.quirks and _has_plain_text_like(r"\$\{\w", entry)


def _expands_bare(assistant: str) -> bool:
    return "bare-variables" in spec_of(assistant).server.quirks


def _has_plain_text_like(variable: str, settings: dict[str, Any]) -> bool:
    """Whether some text looks like a variable, other than where the author can only have meant one."""
    args = settings.get("args", [])
    is_shell = str(settings.get("command")).endswith("sh")
    scripts = [word for option, word in pairwise(args) if is_shell and re.fullmatch(r"-[a-z]*c", str(option))]
    meant = [script for script in scripts if not re.search(r"'[^']*\$[^']*'|\\\$", str(script))]
    meant += [value for name, value in settings.get("env", {}).items() if value in (f"${name}", f"${{{name}}}")]
    return any(re.search(variable, text) for text in strings_in(settings) if text not in meant)


def _without_inherited(settings: dict[str, Any]) -> dict[str, Any]:
    """A server gets the assistant's own environment, so `NAME = "${NAME}"` goes without saying."""
    rest = {key: value for key, value in settings.items() if key != "env"}
    env = {name: value for name, value in settings.get("env", {}).items() if value != f"${{{name}}}"}
    return rest | {"env": env} if env else rest
