"""Lists of `Tool(pattern)` under `permissions` in a file of settings."""

import re
from collections.abc import Iterator
from typing import Any

from agent_assistant.assistants.dialects.fields import as_list
from agent_assistant.assistants.dialects.permissions import patterns
from agent_assistant.assistants.dialects.permissions.patterns import ANY_ARGUMENTS
from agent_assistant.assistants.tables import Permissions as Table
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import Output, Part, list_entry
from agent_assistant.content.items import DECISIONS, Decision, Permissions, Permit


def read(lists: dict[str, Any], table: Table) -> Iterator[Permit]:
    for decision in DECISIONS:
        texts = as_list(lists.get(decision) or [], f"`{decision}`")
        for text in texts:
            if not isinstance(text, str):
                raise ValueError(f"`{decision}` must be a list of texts")
            rule = _read_one(decision, text, table)
            yield Permit(decision, "other", text, text) if _would_allow_more(rule, texts, table) else rule


def _would_allow_more(rule: Permit, texts: list[str], table: Table) -> bool:
    """To us a last ` *` also stands for no arguments. Where that takes a rule of its own, the list has to have it."""
    spellings = _spelled(rule, table)
    return rule.decision == "allow" and len(spellings) > 1 and spellings[0] not in texts


def _read_one(decision: Decision, text: str, table: Table) -> Permit:
    found = re.fullmatch(r"(\w+)(?:\((.+)\))?", text.strip())
    if found and text.isprintable():
        tool, pattern = table.aliases.get(found[1], found[1]), (found[2] or "*").strip()
        if tool == table.shell and pattern:
            return Permit(decision, "command", _read_command(pattern, table), text)
        if (tool, decision) == ("Read", "deny") and pattern.strip("*./") and not pattern.startswith("!"):
            return patterns.path_rule(_read_path(pattern, table), text)
    return Permit(decision, "other", text, text)


def _read_command(pattern: str, table: Table) -> str:
    if table.by_first_words and "*" not in pattern:
        return pattern + ANY_ARGUMENTS
    if not table.colon_after_program:
        return re.sub(r" ?:\*\Z", ANY_ARGUMENTS, pattern)
    program, colon, arguments = pattern.partition(":")
    return f"{program} {arguments}" if colon else patterns.with_any_arguments(program)


def _read_path(pattern: str, table: Table) -> str:
    if pattern.startswith(table.absolute):
        return "/" + pattern.removeprefix(table.absolute)
    return f".{pattern}" if pattern.startswith("/") else pattern.removeprefix("./")


def write(item: Permissions, target: Target) -> list[Output]:
    table, outputs = target.spec.permission, list[Output]()
    if item.allows and table.no_allowing and item.origin != target.name:
        return []
    lost = [command for command in (*item.asked, *item.denied) if patterns.never_matches(command, target)]
    for rule in item.rules:
        is_its_own = item.origin == target.name and rule.written
        texts = [rule.written] if is_its_own else _spelled(rule, table)
        is_translated_command = rule.tool == "command" and not is_its_own
        if is_translated_command and patterns.never_matches(rule.pattern, target):
            patterns.leave_out(rule, target, patterns.NEVER_MATCHES)
        elif is_translated_command and any(patterns.may_overlap(rule.pattern, other) for other in lost):
            patterns.leave_out(rule, target, "it would also allow a command whose limit is left out")
        elif not texts or (rule.decision == "ask" and not table.can_ask):
            patterns.leave_out(rule, target)
        elif not table.can_ask and any(patterns.may_overlap(rule.pattern, other) for other in item.asked):
            patterns.leave_out(rule, target, "it would also allow a command that the pack wants asked about")
        else:
            outputs += [_part(rule.decision, text, target) for text in texts]
            if is_translated_command and not table.has_stars and re.search(r"\S\*\Z", rule.pattern):
                patterns.leave_out(rule, target, f"holds only in part, since {target.spec.title} matches whole words")
    return outputs


def _part(decision: str, text: str, target: Target) -> Part:
    table = target.spec.permission
    seed = table.project_seed if target.project else table.user_seed
    return list_entry(target.paths["permission"], ("permissions", decision), text, seed)


def _spelled(rule: Permit, table: Table) -> list[str]:
    if rule.tool == "read":
        return [f"Read({path})" for path in _paths(rule.pattern, table)]
    if rule.tool == "command":
        return [f"{table.shell}({command})" for command in _commands(rule, table)]
    return []


def _paths(path: str, table: Table) -> list[str]:
    if path.startswith("/"):
        path = table.absolute + path[1:]
    return [path] if table.covers_folders or path.endswith("/**") else [path, f"{path}/**"]


def _commands(rule: Permit, table: Table) -> list[str]:
    command = rule.pattern
    if table.by_first_words and rule.decision == "allow" and "*" not in command:
        return []
    if not table.has_stars:
        words = command.removesuffix("*").strip()
        return [words] if words and "*" not in words else []
    if table.by_first_words:  # where the space before the last star is optional anyway
        return [command]
    if not table.colon_after_program:
        return [command] if command.count("*") == 1 else patterns.spellings(command)
    program, _, arguments = command.partition(" ")
    if arguments:
        return [program] if arguments == "*" else [f"{program}:{one}" for one in patterns.spellings(arguments)]
    return [] if rule.decision == "allow" else [program]  # a program's name stands for it with any arguments
