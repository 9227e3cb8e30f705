"""Rules. The dialects differ in how a header says when the rule applies."""

import re
from collections.abc import Callable
from itertools import product
from math import prod
from typing import Any

from agent_assistant.assistants.dialects import syntax
from agent_assistant.assistants.dialects.header import Header
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.assistants.wanted import File, Output
from agent_assistant.content.items import Rule
from agent_assistant.content.read.frontmatter import quote

MAX_GLOBS = 200


def read(header: Header, path: str, shared: dict[str, Any]) -> Rule:
    written = shared.pop("as_written", {}) | header.as_written("trigger", "inclusion")
    scope = _scope(header, path)
    return Rule(**shared, **scope, as_written=written | header.rest if shared.get("origin") else {})


def _scope(header: Header, path: str) -> dict[str, Any]:
    paths = header.words("paths", "globs", "applyto", "filematchpattern") or ()
    inclusion = header.text("inclusion")
    always, trigger, is_root = header.flag("alwaysapply"), header.text("trigger"), header.flag("root")
    everywhere = ("**", "**/*", "*") if path.endswith(".instructions.md") else ("**",)  # as Copilot reads them
    is_everywhere = len(paths) == 1 and paths[0] in everywhere
    # `root` marks rulesync's main rule, whatever its globs say.
    if always or is_root or trigger == "always_on" or inclusion == "always" or is_everywhere:
        return {"trigger": "always"}
    if paths:
        return {"trigger": "paths", "paths": tuple(re.sub(r"\\(?=[\w*])", "/", glob) for glob in paths)}
    # Cursor applies a rule only on request unless it is told otherwise.
    on_request = always is not None or trigger or inclusion or path.endswith(".mdc")
    return {"trigger": "request" if on_request else "always"}


def folders_of(rule: Rule) -> list[str]:
    """The folders that a scoped rule keeps to, each ending in a slash. None, if a glob can match anywhere."""
    starts = [re.match(r"(?:[^*?\[{/]+/)+", glob) for glob in _from_the_top(rule)]
    folders = sorted({start[0] for start in starts if start})
    if not all(starts) or any(part in (".", "..", ".git") for folder in folders for part in folder.lower().split("/")):
        return []
    return [folder for folder in folders if not any(folder.startswith(other) for other in {*folders} - {folder})]


def covers(rule: Rule, folder: str) -> bool:
    """Whether the rule is for every file of the folder."""
    return not rule.paths or bool({folder, f"{folder}**", f"{folder}**/*"} & {*_from_the_top(rule)})


def _from_the_top(rule: Rule) -> list[str]:
    return [glob.removeprefix("./").lstrip("/") for path in rule.paths for glob in _without_braces(path)]


def write(rule: Rule, target: Target) -> list[Output]:
    table, limit = target.spec.rule, target.spec.context.rule_limit
    header = HEADERS[table.dialect](rule, target)
    if rule.origin == target.name:
        header |= {"description": rule.description} | rule.as_written
    if 0 < limit < len(rule.body.encode()):
        target.note(rule, f"{target.spec.title} reads only its first {limit:,} bytes")
    data = syntax.dump("lines" if table.dialect == "mdc" else "markdown", "rule", header, rule.body)
    return [File(f"{target.paths['rule']}/{rule.name}{table.extension}", data)]


def _paths(rule: Rule, target: Target) -> dict[str, Any]:
    return {"paths": _globs(rule) or None}


def _apply_to(rule: Rule, target: Target) -> dict[str, Any]:
    return {"applyTo": ",".join(_globs(rule)) or "**", "description": rule.description if rule.paths else None}


def _trigger(rule: Rule, target: Target) -> dict[str, Any]:
    triggers = {"always": "always_on", "paths": "glob", "request": "model_decision"}
    return {"trigger": triggers[rule.trigger], "description": rule.description, "globs": ",".join(rule.paths) or None}


def _inclusion(rule: Rule, target: Target) -> dict[str, Any]:
    if rule.trigger == "request":
        return {"inclusion": "auto", "name": rule.name, "description": rule.description}
    return {"inclusion": "fileMatch" if rule.paths else "always", "fileMatchPattern": [*rule.paths] or None}


def _mdc(rule: Rule, target: Target) -> dict[str, Any]:
    globs = ",".join(glob for path in rule.paths for glob in _without_braces(path))
    if globs and target.spec.plugin and not target.project:
        globs = quote(globs)  # a plugin's headers are read as YAML, where a bare * starts an alias
    return {"description": rule.description, "globs": globs, "alwaysApply": rule.trigger == "always"}


HEADERS: dict[str, Callable[[Rule, Target], dict[str, Any]]] = {
    "paths": _paths,
    "apply-to": _apply_to,
    "trigger": _trigger,
    "mdc": _mdc,
    "inclusion": _inclusion,
}


def _globs(rule: Rule) -> list[str]:
    """A lone glob for any file is taken to mean always on, but a pair that means the same is not."""
    if rule.trigger == "request":
        raise LeftOut("applies on request, which a rule cannot do here")
    if rule.paths and {*rule.paths} <= {"*", "**/*", "**/**", "/**"}:
        return ["**/*", "**/.*"]
    return [*rule.paths]


def _without_braces(glob: str) -> list[str]:
    """Globs are separated by commas here, so `*.{ts,tsx}` has to be written out."""
    choices = [list(map(str.strip, part.split(","))) for part in re.split(r"\{([^{}]*)\}", glob)]
    return list(map("".join, product(*choices))) if prod(map(len, choices)) <= MAX_GLOBS else [glob]
