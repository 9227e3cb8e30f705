"""For each tool a table of patterns under `permission`, where the last one that matches decides.

So only denials are written: a rule of ours that asks or allows would overrule an earlier one that denies.
"""

import json
from itertools import product

from agent_assistant.assistants.dialects.permissions import patterns
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.assistants.wanted import Output, Part
from agent_assistant.content.items import Permissions, Permit

KEY = "permission"


def write(item: Permissions, target: Target) -> list[Output]:
    if item.allows:
        return []
    file, outputs = _file(target), list[Output]()
    for rule in item.rules:
        if rule.tool == "other":
            patterns.leave_out(rule, target)
        elif rule.decision == "ask":
            patterns.leave_out(rule, target, f"in {target.spec.title} it would overrule a rule that denies")
        elif rule.tool == "command" and patterns.never_matches(rule.pattern, target):
            patterns.leave_out(rule, target, patterns.NEVER_MATCHES)
        else:
            for tool, pattern in _denied(rule):
                address = (KEY, _own_key(tool, target), pattern.replace("{", "?"))  # {file:...} would be filled in
                outputs.append(Part(file, address, json.dumps("deny"), target.spec.config_seed))
    return outputs


def _own_key(tool: str, target: Target) -> str:
    """A pattern for the tool's name. Under the name itself, our table would replace a `"bash": "ask"` of the user's.

    Files are merged in the order in which each key is first seen, so a project's has to differ from the user's.
    """
    return f"{tool}*" if target.project else f"{tool} *"


def _file(target: Target) -> str:
    """Our rules have to be read after the others, and cannot join a `permission` that is a single word."""
    table, usual = target.spec.permission, target.paths["permission"]
    files = (usual, *(table.project_later if target.project else table.user_later))
    values = [target.config(file).get(KEY) for file in files]
    last = max((number for number, value in enumerate(values) if value is not None), default=0)
    if not isinstance(values[last], str):
        return files[last]
    if files[last + 1 :]:
        return files[last + 1]
    raise LeftOut(f'`{KEY}` in {files[last]} is one word. Write it as {{"*": "{values[last]}"}}, and install again')


def _denied(rule: Permit) -> list[tuple[str, str]]:
    if rule.tool == "command":
        return [("bash", rule.pattern)]
    path = rule.pattern.removeprefix(patterns.ANYWHERE).removesuffix("/**")
    denied = [("read", glob) for glob in _read_globs(path)]
    if path.startswith(("~", "/")):  # seen from a project beside it, such a path has lost its first folders
        denied += [("external_directory", f"{glob}/*") for glob in _globs(path)]
    if not patterns.has_wildcard(path):  # a star would also match the text that a command writes
        denied += [("bash", f"cat {path} *"), ("bash", f"cat {path}/*")]
    return denied


def _read_globs(path: str) -> list[str]:
    """A file is named from the top of its repository, or of the disk, so any folder may be the project or the home."""
    starts = ["*/"] if path.startswith("~") else ["", "*/"]
    globs = _globs(path.removeprefix("~").lstrip("/"))
    return list(dict.fromkeys(map("".join, product(starts, globs, ("", "/*")))))


def _globs(path: str) -> list[str]:
    """Its only wildcards are `?` and a `*` that also matches slashes."""
    path = patterns.LETTER_CLASS.sub("?", path)
    return list(dict.fromkeys(path.replace("**/", folders).replace("**", "*") for folders in ("", "*/")))
