"""Files of `prefix_rule(...)` for commands, and a sandbox's profile for paths."""

import ast
import json
import re
import shlex
from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any

from agent_assistant.assistants.dialects.permissions import guard, patterns
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, Output, Part
from agent_assistant.base.formats.keyed import lookup
from agent_assistant.base.locations import APP
from agent_assistant.content.items import Decision, Permissions, Permit

THEIRS = {"deny": "forbidden", "ask": "prompt", "allow": "allow"}
OURS: dict[str, Decision] = {"forbidden": "deny", "prompt": "ask", "allow": "allow"}
IN_PROJECT = ":workspace_roots"
MOST_CHOICES = 1000
SCAN_DEPTH = 128  # deeper than any project. Without a limit, each start warns of every `**`.


def read(text: str) -> Iterator[Permit]:
    """The language is Starlark, whose calls and constants are Python's. Nothing is run."""
    try:
        statements = ast.parse(text).body
    except SyntaxError as error:
        raise ValueError(f"line {error.lineno}: {error.msg}") from error
    names: dict[str, Any] = {}
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                names[name] = _value(value, names)
            case ast.Expr(value=ast.Call(func=ast.Name(id="prefix_rule"), args=args, keywords=keywords)):
                nodes = dict(zip(("pattern", "decision"), args, strict=False)) | {k.arg: k.value for k in keywords}
                yield from _read_rule({str(key): _value(node, names) for key, node in nodes.items()})
            case ast.Expr(value=ast.Constant() | ast.Call(func=ast.Name(id="host_executable"))):
                pass
            case _:  # it may hold a denial, without which the others would allow too much
                raise ValueError(f"line {statement.lineno} is neither a prefix_rule nor a constant")


def _value(node: ast.expr, names: dict[str, Any]) -> Any:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.List(elts=elements):
            return [_value(element, names) for element in elements]
        case ast.Name(id=name) if name in names:
            return names[name]
    raise ValueError(f"line {node.lineno} has a value that would have to be computed")


def _read_rule(fields: dict[str, Any]) -> Iterator[Permit]:
    decision = OURS.get(str(fields.get("decision", "allow")))
    if not decision or not fields.get("pattern") or not isinstance(fields["pattern"], list):
        raise ValueError("a prefix_rule needs a list as its `pattern`, and allow, prompt or forbidden as `decision`")
    choices = [word if isinstance(word, list) else [word] for word in fields["pattern"]]
    if prod(map(len, choices)) > MOST_CHOICES:
        raise ValueError(f"a prefix_rule stands for more than {MOST_CHOICES:,} commands")
    written = _call(fields["pattern"], decision, str(fields.get("justification", "")))
    for words in product(*choices):
        command = shlex.join(words)
        if "*" in command or not command.isprintable():  # its star is no wildcard
            yield Permit(decision, "other", command, written)
        else:
            yield Permit(decision, "command", command + patterns.ANY_ARGUMENTS, written)


def denied_paths(config: dict[str, Any]) -> list[str]:
    """The paths that the chosen profile denies, as a pack's own file has them."""
    filesystem = lookup(config, ("permissions", str(config.get("default_permissions")), "filesystem"))
    if not isinstance(filesystem, dict):
        return []
    access: dict[str, Any] = {}
    for top, value in filesystem.items():
        folder = "." if top in (IN_PROJECT, ":project_roots") else top
        access |= {f"{folder}/{path}": one for path, one in value.items()} if isinstance(value, dict) else {top: value}
    denied = [path for path, one in access.items() if one in ("deny", "none") and path.strip("./") and path[0] != ":"]
    return [re.sub(r"^\./(?=\*\*/)", "", path) for path in denied]


def write(item: Permissions, target: Target) -> list[Output]:
    table = target.spec.permission
    if item.allows and item.origin != target.name:
        return []
    paths = [rule for rule in item.rules if rule.tool == "read"]
    in_profile = _in_profile(paths, target)
    if paths:
        target.note(item, table.enforced if in_profile else table.unenforced)
    unenforced = [] if in_profile else paths
    calls = list(map(_printer_call, unenforced))
    calls += [_command_call(rule, item, target) for rule in item.rules if rule.tool != "read"]
    # No prefix is matched against a line that has a `~`, a `$` or a `*`, so the guard looks at denied commands too.
    commands = [rule for rule in item.rules if _is_denied_command(rule) and item.origin != target.name]
    outputs = [*in_profile, *guard.outputs([*unenforced, *commands], item, target)]
    if item.rules and not any(calls):
        return outputs
    text = "".join(f"{call}\n" for call in dict.fromkeys(calls) if call)
    return [File(f"{target.paths['permission']}/{APP}-{item.name}.rules", text.encode()), *outputs]


def _is_denied_command(rule: Permit) -> bool:
    return (rule.decision, rule.tool) == ("deny", "command")


def _command_call(rule: Permit, item: Permissions, target: Target) -> str:
    if item.origin == target.name and rule.written:
        return rule.written
    words = _first_words(rule)
    if not words and not _is_denied_command(rule):
        patterns.leave_out(rule, target)
    if words and not rule.pattern.endswith("*"):
        target.note(item, f"{target.spec.title} matches a command by its first words, whatever follows them")
    return _call(words, rule.decision) if words else ""


def _first_words(rule: Permit) -> list[str]:
    """Empty, if a prefix cannot stand for the rule."""
    start = rule.pattern.removesuffix("*")
    if rule.tool != "command" or "*" in start or patterns.is_whole_line(start):
        return []
    try:
        return shlex.split(start)
    except ValueError:
        return []


def _printer_call(rule: Permit) -> str:
    """The plainest way to read a file is refused even before the user has trusted the guard."""
    path = rule.pattern.removeprefix(patterns.ANYWHERE)
    if patterns.has_wildcard(path) or path.startswith("~"):
        return ""
    names = [path] if path.startswith("/") else [path, f"./{path}"]
    return _call([patterns.PRINTERS, names], "deny", f"{path} may not be read")


def _call(pattern: list[Any], decision: Decision, justification: str = "") -> str:
    fields = {"pattern": pattern, "decision": THEIRS[decision], "justification": justification.strip()}
    arguments = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in fields.items() if value)
    return f"prefix_rule({', '.join(arguments)})"


def _in_profile(rules: list[Permit], target: Target) -> list[Output]:
    """Only a profile that is chosen already takes them. To choose one would replace someone's stricter sandbox."""
    file = target.permission_settings
    config = target.config(file)
    profile = str(config.get("default_permissions"))
    if not rules or "sandbox_mode" in config or not isinstance(lookup(config, ("permissions", profile)), dict):
        return []
    table = ("permissions", profile, "filesystem")
    parts: list[Output] = []
    for rule in rules:
        inner = () if rule.pattern.startswith(("/", "~")) else (IN_PROJECT,)
        parts += [Part(file, (*table, *inner, glob), '"deny"') for glob in _globs(rule.pattern)]
    depth = lookup(config, (*table, "glob_scan_max_depth"))
    if depth == SCAN_DEPTH or not isinstance(depth, int):
        parts.append(Part(file, (*table, "glob_scan_max_depth"), str(SCAN_DEPTH)))
    return parts


def _globs(path: str) -> list[str]:
    """A glob finds only files. A plain path in the project is made one, or the sandbox would create it."""
    if path.startswith(("/", "~")) and not patterns.has_wildcard(path):
        return [path]
    if path.endswith("/**"):
        return [path]
    file = path if patterns.has_wildcard(path) else f"{path[:-1]}[{path[-1]}]"
    return [file, f"{path}/**"]
