"""The name that each whole plugin takes, and each item where there are no namespaces. Every change is reported."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from agent_assistant.assistants.render import CALLED_BY_NAME, context_cost
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import Wanted, claim
from agent_assistant.content.items import BUILTIN, Item, slug
from agent_assistant.content.plugins import Plugin
from agent_assistant.library.registry import OVERRIDES


def named(items: list[Item], rank: Callable[[Item], tuple[int, int]], target: Target) -> list[Item]:
    """The one that is installed for each item. Of those with one name, the first in rank keeps it."""
    installed, doubtful = items.copy(), _doubtful(tuple([item.name for item in items]))
    if not doubtful:
        return installed
    ranked_skills = sorted((item for item in items if item.kind == "skill"), key=rank)
    skills = {claim("skill", item.name): item for item in reversed(ranked_skills)}
    firsts: dict[str, tuple[Item, Item]] = {}
    for index in sorted(doubtful, key=lambda index: rank(items[index])):
        item = items[index]
        first, new = firsts.get(item.label, (None, item))
        if first is None or not _stands_for(first, item):
            new = _spellable(_beside_its_skill(_qualified(item, first, target), skills, target), target)
        firsts.setdefault(item.label, (item, new))
        installed[index] = new
    return installed


@cache  # most assistants get the same items
def _doubtful(names: tuple[str, ...]) -> list[int]:
    """The places of those that may have to change: they are like another, or not in Latin letters."""
    claims = [claim("skill", name) for name in names]
    counts = Counter(claims)
    return [index for index, name in enumerate(names) if counts[claims[index]] > 1 or not name.isascii()]


def _stands_for(first: Item, item: Item) -> bool:
    if item.pack == BUILTIN or first.pack == OVERRIDES:
        return True
    is_same = replace(first, pack=item.pack, source=item.source, plugin=item.plugin) == item
    return is_same and "PLUGIN_ROOT" not in item.body


def _qualified(item: Item, first: Item | None, target: Target) -> Item:
    if first is None:
        return item
    owner, other = item.plugin or item.pack, first.plugin or first.pack
    if owner == other:  # two packs hold a plugin of this name
        owner, other = item.pack, first.pack
    name = f"{slug(owner)}{':' if item.kind == 'command' else '-'}{item.name}"
    return _renamed(item, name, f"{other} has one of that name too", target)


def _beside_its_skill(item: Item, skills: dict[str, Item], target: Target) -> Item:
    """Commands and skills share their names, and a command that hands over to a skill is nothing without it."""
    skill = skills.get(claim("skill", item.name)) if item.kind == "command" and item.pack != BUILTIN else None
    if skill and (skill.pack == item.pack or (skill.name in item.body and "skill" in item.body.lower())):
        return _renamed(item, f"{item.name}-command", "a skill has its name", target)
    return item


def _spellable(item: Item, target: Target) -> Item:
    kind = "command" if item.kind == "skill" and item.extra.get("disable-model-invocation") else item.kind
    if item.name.isascii() or kind not in CALLED_BY_NAME or kind in target.spec.any_script:
        return item
    name = slug(item.name, keep=":" if item.kind == "command" else "")
    if any(letter.isalnum() and not letter.isascii() for letter in unicodedata.normalize("NFKD", item.name)):
        name = f"{name or item.kind}-{hashlib.sha256(item.name.encode()).hexdigest()[:6]}"
    return _renamed(item, name, f"{target.spec.title} takes only Latin letters there", target)


def _renamed(item: Item, name: str, reason: str, target: Target) -> Item:
    target.note(item, f"is installed as {name}, because {reason}")
    return replace(item, name=name)


def folder_for(plugin: Plugin, target: Target) -> str:
    """No skill has a dot in its name, so none of ours or of the user's can have this folder."""
    return f"{target.spec.plugins.user}/{slug(plugin.name) or plugin.name.encode().hex()}.plugin"


def listed_item(item: Item, target: Target) -> Wanted | None:
    """An agent, command or skill of a whole plugin. It has no files of its own, but it costs context."""
    if item.kind not in CALLED_BY_NAME:
        return None
    named = replace(item, name=f"{item.plugin}:{item.name}")
    return Wanted(named.label, item.kind, [], "", context_cost(named, target), item.pack, f"plugin {item.plugin}")
