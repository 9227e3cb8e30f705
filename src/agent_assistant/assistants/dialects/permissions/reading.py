"""Permissions from a file: a pack's own permissions.toml, or any assistant's form of them."""

from collections.abc import Iterator
from typing import Any

import tomli
from msgspec.structs import replace

from agent_assistant.assistants.dialects.fields import as_table
from agent_assistant.assistants.dialects.permissions import lists, patterns, policies, prefixes
from agent_assistant.assistants.known import built_in, name_of, spec_of
from agent_assistant.base import jsonc
from agent_assistant.base.errors import unknown
from agent_assistant.content.items import DECISIONS, Decision, Permissions, Permit, slug

KEYS = {"deny": ("read", "commands"), "ask": ("commands",), "allow": ("commands",)}


def read(name: str, path: str, text: str, origin: str = "", **provenance: Any) -> Iterator[Permissions]:
    """What limits and what allows are two items, so that the first never waits for consent to the second."""
    author, found = _rules(path.lower(), text, origin)
    rules = list(dict.fromkeys(found))
    allowing = [rule for rule in rules if rule.decision == "allow"]
    limiting = [rule for rule in rules if rule.decision != "allow"]
    as_written = {}
    if author and spec_of(author).permission.dialect == "policies":
        as_written[policies.IN_ORDER] = [rule.written for rule in rules]
        # With a priority of its own, even a rule that asks can outrank one of the user's that denies.
        asking = [rule for rule in limiting if rule.decision == "ask"]
        allowing += asking
        limiting = [rule for rule in limiting if rule not in asking]
        limiting += [replace(rule, written="") for rule in asking if rule.tool == "command"]
    asked = tuple(rule.pattern for rule in rules if (rule.decision, rule.tool) == ("ask", "command"))
    denied = tuple(rule.pattern for rule in rules if (rule.decision, rule.tool) == ("deny", "command"))
    shared: dict[str, Any] = provenance | {"origin": author, "templated": False}
    if limiting:
        yield Permissions(name=slug(name), description=_summary(limiting), rules=tuple(limiting), **shared)
    if allowing:
        shared |= {"rules": tuple(allowing), "allows": True, "asked": asked, "denied": denied, "as_written": as_written}
        yield Permissions(name=slug(f"{name} allowed"), description=_summary(allowing), **shared)


def _summary(rules: list[Permit]) -> str:
    return "; ".join(map(str, rules))


def _rules(path: str, text: str, origin: str) -> tuple[str, Iterator[Permit]]:
    """The assistant that the file was written for, if any, and its rules."""
    if path.endswith(".rules"):
        return _speaker("prefixes", origin), prefixes.read(text)
    document = tomli.loads(text) if path.endswith(".toml") else jsonc.loads(text)
    listed = document.get("permissions", document) if isinstance(document, dict) else None
    if not isinstance(listed, dict):  # some other program's file
        return "", iter(())
    if document.keys() & {"rule", "safety_checker"}:
        return _speaker("policies", origin), policies.read(document.get("rule", []))
    if "permission" in document:
        return "", _by_pattern(as_table(document["permission"], "`permission`"))
    if not path.endswith(".toml") and any(isinstance(listed.get(decision), list) for decision in DECISIONS):
        author = _speaker("lists", origin)
        return author, lists.read(listed, spec_of(author).permission)
    is_ours = path.endswith(".toml") or listed.keys() & KEYS.keys()
    return "", _ours(listed) if is_ours else iter(())


def _speaker(dialect: str, origin: str) -> str:
    tables = ((name, spec_of(name).permission) for name in filter(None, (name_of(origin), *built_in())))
    return next(name for name, table in tables if table.dialect == dialect and (table.user or table.project))


def _ours(document: dict[str, Any]) -> Iterator[Permit]:
    """A key that is misspelt is an error, since to pass over it would leave something unguarded."""
    tables = {key.lower(): value for key, value in document.items()}
    for key in sorted(tables.keys() - KEYS.keys()):
        raise unknown("table", key, KEYS)
    for decision in DECISIONS:
        if not isinstance(tables.get(decision, {}), dict):
            raise ValueError(f"`{decision}` must be a table, as in [{decision}] with `commands = [...]` below it")
        for key, value in tables.get(decision, {}).items():
            if key.lower() not in KEYS[decision]:
                raise unknown(f"[{decision}] key", key, KEYS[decision])
            for text in value if isinstance(value, list) else [value]:
                yield _our_rule(decision, key.lower(), patterns.one_line(text))


def _our_rule(decision: Decision, key: str, text: str) -> Permit:
    if text.startswith(("Bash(", "Read(")):
        raise ValueError(f"write {text[5:-1]!r} without {text[:5]}...)")
    if key == "read":
        return patterns.path_rule(text)
    return Permit(decision, "command", patterns.with_any_arguments(" ".join(text.split())))


def _by_pattern(tools: dict[str, Any]) -> Iterator[Permit]:
    """rulesync's form. Its `*` is what holds where nothing else does, which no list of rules can say."""
    for tool, decisions in tools.items():
        for pattern, decision in as_table(decisions, f"`{tool}`").items():
            if decision not in DECISIONS:
                raise unknown("decision", str(decision), DECISIONS)
            if tool == "bash" and pattern != "*":
                yield Permit(decision, "command", patterns.one_line(pattern).replace(":*", patterns.ANY_ARGUMENTS))
            elif (tool, decision) == ("read", "deny") and pattern != "*":
                yield patterns.path_rule(pattern)
            else:
                yield Permit(decision, "other", f"{tool} {pattern}")
