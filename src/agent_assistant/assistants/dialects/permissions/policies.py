"""Files of `[[rule]]` tables, of which the first with the highest priority that matches decides."""

import json
from collections.abc import Iterator
from typing import Any

import tomli
from msgspec.structs import replace

from agent_assistant.assistants.dialects import syntax
from agent_assistant.assistants.dialects.fields import as_list, as_table
from agent_assistant.assistants.dialects.permissions import patterns
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, Output, list_entry
from agent_assistant.base.locations import APP
from agent_assistant.content.items import Decision, Permissions, Permit

IN_ORDER = "in_order"  # in `as_written`: every table of the file, since their order settles a tie
SHELL = "run_shell_command"
READERS = ["read_file", "read_many_files", "grep_search"]
OURS: dict[str, Decision] = {"deny": "deny", "ask_user": "ask", "allow": "allow"}
PLAIN_KEYS = {"toolName", "commandPrefix", "decision", "priority", "denyMessage", "deny_message", "name", "description"}
# A denial outranks all that the user has, and the others outrank nothing. Without `modes` they would beat plan mode.
VERDICTS: dict[str, dict[str, Any]] = {
    "deny": {"decision": "deny", "priority": 999},
    "ask": {"decision": "ask_user", "priority": 1, "modes": ["default", "autoEdit", "yolo"]},
    "allow": {"decision": "allow", "priority": 0, "modes": ["default", "autoEdit"]},
}
# Patterns are matched against a call's arguments as JSON, where a backslash is doubled.
SLASH, LETTER, IN_TEXT = r"[/\\]+", r'[^/\\"]', r'[^"]*'
IN_COMMAND = r"[^\x00&|;]*"


def read(tables: Any) -> Iterator[Permit]:
    ranked = [(table, rule) for table in as_list(tables, "`rule`") for rule in _read_one(as_table(table, "a rule"))]
    ranked.sort(key=lambda pair: -pair[0]["priority"])
    for place, (_, rule) in enumerate(ranked):
        # Elsewhere the strictest rule wins, so an allowance is safe only if the limits above it can go along.
        above = (other for table, other in ranked[:place] if _is_for_the_shell(table))
        is_unsafe = rule.decision == "allow" and any(one.decision != "allow" and one.tool == "other" for one in above)
        yield replace(rule, tool="other") if is_unsafe else rule


def _read_one(table: dict[str, Any]) -> Iterator[Permit]:
    decision = OURS.get(str(table.get("decision")))
    if not decision or not isinstance(table.get("priority"), int):
        raise ValueError("a rule needs allow, ask_user or deny as its `decision`, and a number as its `priority`")
    written, prefixes = _table(table), _words(table.get("commandPrefix"))
    if _is_for_the_shell(table) and table.keys() <= PLAIN_KEYS and prefixes and "*" not in "".join(prefixes):
        for prefix in prefixes:
            yield Permit(decision, "command", patterns.one_line(prefix) + patterns.ANY_ARGUMENTS, written)
    else:
        what = table.get("commandRegex") or table.get("argsPattern") or ", ".join(prefixes)
        yield Permit(decision, "other", f"{', '.join(_words(table.get('toolName')))} {what}".strip(), written)


def _words(value: Any) -> list[str]:
    return list(map(str, value if isinstance(value, list) else [value] if value else []))


def _is_for_the_shell(table: dict[str, Any]) -> bool:
    return "mcpName" not in table and bool({SHELL, "*"} & {*_words(table.get("toolName", SHELL))})


def write(item: Permissions, target: Target) -> list[Output]:
    tables: list[str] = []
    if item.origin == target.name and item.rules:  # until they are agreed to, allowances have no rules
        tables += item.as_written.get(IN_ORDER, ())
    for rule in item.rules:
        if item.origin == target.name and rule.written:
            tables.append(rule.written)
        elif rule.tool == "other":
            patterns.leave_out(rule, target)
        else:
            message = {"denyMessage": f"A pack's permissions {rule}."} if rule.decision == "deny" else {}
            tables += [_table(match | VERDICTS[rule.decision] | message) for match in _matches(rule)]
    if item.rules and not tables:
        return []
    path = f"{target.paths['permission']}/{APP}-{item.name}.toml"
    return [File(path, "\n".join(dict.fromkeys(tables)).encode()), *_named_in_settings(path, target)]


def joined(texts: list[str]) -> str:
    """The rules of several files, as one."""
    return "\n".join(_table(table) for text in texts for table in tomli.loads(text).get("rule", []))


def _table(fields: dict[str, Any]) -> str:
    return "[[rule]]\n" + "".join(f"{syntax.toml_entry(key, value)}\n" for key, value in fields.items())


def _matches(rule: Permit) -> list[dict[str, Any]]:
    if rule.tool == "read":
        in_call = _path_regex(rule.pattern, LETTER, IN_TEXT)
        in_shell = _path_regex(rule.pattern, r"""[^/\\"' ]""", r"""[^"' &|;>]*""")
        printing = rf"""({"|".join(patterns.PRINTERS)})( [^\x00&|;>]*|) (\\"|'|){in_shell}[/\\"' ;|&]"""
        return [
            {"toolName": READERS, "argsPattern": rf'"(file_path|dir_path|include)":(\[[^\]]*|)"{in_call}[/\\"]'},
            {"toolName": SHELL, "commandRegex": printing},
        ]
    prefix = rule.pattern.removesuffix(patterns.ANY_ARGUMENTS)
    if prefix != rule.pattern and "*" not in prefix:
        return [{"toolName": SHELL, "commandPrefix": prefix}]
    as_json = json.dumps(rule.pattern, ensure_ascii=False)[1:-1]
    return [{"toolName": SHELL, "commandRegex": patterns.command_regex(as_json, IN_COMMAND, r'"\x00')}]


def _path_regex(path: str, letter: str, anything: str) -> str:
    """A rule cannot know where the project or the home is, so any folder may be that, except the top of the disk."""
    below_a_folder = f"{anything}{letter}{SLASH}"
    if path.startswith("/"):
        start = ""
    elif path.startswith("~"):
        start, path = rf"(~|\$HOME|\$\{{HOME\}}|(/|\.\.|[A-Za-z]:){anything})", path[1:]
    elif path.startswith(patterns.ANYWHERE):
        start, path = f"({below_a_folder}|)", path.removeprefix(patterns.ANYWHERE)
    else:
        start = rf"((/|\.\.{SLASH}|[A-Za-z]:){below_a_folder}|\.{SLASH}|)"
    return start + patterns.path_regex(path, letter, SLASH, anything)


def _named_in_settings(path: str, target: Target) -> list[Output]:
    """A project's rules are read only if `policyPaths` names them, and that list replaces the user's own folder."""
    file = target.permission_settings
    theirs = [entry for entry in _words(target.config(file).get("policyPaths")) if f"/{APP}-" not in entry]
    users_folder = f"~/{target.spec.root}/{target.spec.permission.user}"
    is_replaced_already = bool(theirs) and users_folder not in theirs
    if target.project:
        wanted = [path] if is_replaced_already else [path, users_folder]
    else:
        wanted = [f"~/{target.spec.root}/{path}"] if is_replaced_already else []
    return [list_entry(file, ("policyPaths",), one) for one in wanted]
