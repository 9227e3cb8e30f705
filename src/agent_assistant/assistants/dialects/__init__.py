"""The forms in which assistants keep items. Each kind's module reads them into our words and writes them back."""

from functools import cache
from importlib import import_module
from types import ModuleType

from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.assistants.wanted import Output
from agent_assistant.content.items import Item, Rule


def write(item: Item, target: Target) -> list[Output]:
    """Pure, but for the notes that it leaves on the target. Raises LeftOut."""
    kind, spec = item.kind, target.spec
    is_a_skill_here = kind == "command" and spec.command.dialect == "skill"
    if isinstance(item, Rule) and not _can_hold(item, target):
        raise LeftOut(f"is not always on, and {spec.title} has no other kind of rule")
    if not target.paths["skill" if is_a_skill_here else kind]:
        raise LeftOut(spec.kind(kind).absent or f"{spec.title} has no {kind}s here")
    outputs: list[Output] = _module_for(kind).write(item, target)
    if kind == "rule" and spec.rule.listed_in:
        outputs += import_module(f"{__name__}.register").entries_for_rules(target)
    plugin = spec.plugin
    if plugin and not target.project and outputs[0].path.startswith(f"{plugin.folder}/"):
        outputs += target.plugin_files
    return outputs


def _can_hold(rule: Rule, target: Target) -> bool:
    keeps_its_scope = rule.trigger == "always" or target.spec.rule.has_scopes or rule.origin == target.name
    return bool(target.paths["rule"]) and keeps_its_scope


@cache
def _module_for(kind: str) -> ModuleType:
    """Imported only once a library has an item of that kind."""
    return import_module(f"{__name__}.{kind}s")
