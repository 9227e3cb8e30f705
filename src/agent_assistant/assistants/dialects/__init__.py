"""The forms in which assistants keep items. Each kind's module reads them into our words and writes them back."""

from functools import cache
from importlib import import_module
from types import ModuleType

from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.assistants.wanted import File, Output
from agent_assistant.content.items import Item


def write(item: Item, target: Target) -> list[Output]:
    """Pure, but for the notes that it leaves on the target. Raises LeftOut."""
    is_a_skill_here = item.kind == "command" and target.spec.command.dialect == "skill"
    if not target.paths["skill" if is_a_skill_here else item.kind]:
        if item.kind == "rule":
            raise LeftOut(f"is not always on, and {target.spec.title} has no other kind of rule")
        raise LeftOut(target.spec.kind(item.kind).absent or f"{target.spec.title} has no {item.kind}s here")
    if item.kind in ("agent", "command") and getattr(target.spec, item.kind).declared_text:
        _refuse_if_declared(item, target)
    outputs: list[Output] = _module_for(item.kind).write(item, target)
    if item.kind == "rule" and target.spec.rule.listed_in:
        outputs += import_module(f"{__name__}.register").entries_for_rules(target)
    plugin = target.spec.plugin
    if plugin and not target.project and outputs[0].path.startswith(f"{plugin.folder}/"):
        outputs += [File(f"{plugin.folder}/{path}", text.encode()) for path, text in plugin.files.items()]
    return outputs


@cache
def _module_for(kind: str) -> ModuleType:
    """Imported only once a library has an item of that kind."""
    return import_module(f"{__name__}.{kind}s")


def _refuse_if_declared(item: Item, target: Target) -> None:
    """The text of a file would replace that of the user's entry. One with only settings is meant for ours."""
    name = target.spec.agent_name(item.name) if item.kind == "agent" else target.spec.command_name(item.name)
    config, entry = target.declared(item.kind).get(name, ("", {}))
    if getattr(target.spec, item.kind).declared_text in entry:
        raise LeftOut(f"would change the {item.kind} of that name in {config}")
