"""The permissions that a user or a repository has already, as files for a pack."""

import json
from collections.abc import Callable, Iterator

import tomli

from agent_assistant.assistants.dialects import syntax
from agent_assistant.assistants.dialects.fields import as_table
from agent_assistant.assistants.dialects.permissions import policies, prefixes, reading
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File
from agent_assistant.base import jsonc
from agent_assistant.base.errors import Failure
from agent_assistant.content.items import DECISIONS

# For each dialect that has a folder of files: their ending, and what makes one text of several.
FOLDERS: dict[str, tuple[str, Callable[[list[str]], str]]] = {
    "prefixes": (".rules", "\n\n".join),
    "policies": (".toml", policies.joined),
}
NO_ALLOWANCES = ". It may hold a limit, so no allowance is taken from its folder"


def own_permissions(
    target: Target, users_text: Callable[[str], str], unreadable: Callable[[str, Exception], None]
) -> Iterator[File]:
    """Each is in the assistant's own form, so that it goes back whole. `users_text` leaves out what we wrote."""

    def rules_in(path: str, name: str, extract: Callable[[str], str] = str, result: str = "") -> str | None:
        """None if it cannot be read, and then the user is told the `result`."""
        try:
            whole = users_text(path)
            text = extract(whole) if whole else ""
            return text if text and list(reading.read(name, name, text, target.name)) else ""
        except (OSError, ValueError, TypeError, Failure) as cause:
            unreadable(path, Failure(f"{cause}{result}"))
            return None

    place, dialect = target.paths["permission"], target.spec.permission.dialect
    found = {}
    if place and dialect == "lists":
        name = f"{target.name}.permissions.json"
        found[name] = rules_in(place, name, _lists)
    if place and dialect in FOLDERS:
        # They become one file, because an allowance is carried elsewhere only with the limits in its own.
        ending, join = FOLDERS[dialect]
        name = f"{target.name}.permissions{ending}"
        files = sorted((target.root / place).glob(f"*{ending}"))
        each = [rules_in(f"{place}/{file.name}", name, result=NO_ALLOWANCES) for file in files]
        texts = list(filter(None, each))
        if None in each:
            texts = _limits(name, join(texts), target)
        found[name] = texts[0] if len(texts) == 1 else join(texts)
    if place and dialect == "prefixes":
        name = f"{target.name}-paths.permissions.toml"
        found[name] = rules_in(target.permission_settings, name, _profile)
    return (File(name, f"{text}\n".encode()) for name, text in found.items() if text)


def _limits(name: str, text: str, target: Target) -> list[str]:
    """Each rule that asks or denies, as it is written."""
    rules = (rule for item in reading.read(name, name, text, target.name) for rule in item.rules)
    return list(dict.fromkeys(rule.written for rule in rules if rule.decision != "allow" and rule.written))


def _lists(text: str) -> str:
    listed = as_table(as_table(jsonc.loads(text), "the file").get("permissions") or {}, "`permissions`")
    lists = {decision: listed[decision] for decision in DECISIONS if listed.get(decision)}
    return json.dumps({"permissions": lists}, indent=2, ensure_ascii=False)


def _profile(text: str) -> str:
    paths = prefixes.denied_paths(tomli.loads(text))
    return f"[deny]\n{syntax.toml_entry('read', paths)}" if paths else ""
