"""A library, rendered for one assistant."""

from msgspec.structs import replace

from agent_assistant.assistants import dialects, sharing
from agent_assistant.assistants.always_on import always_on
from agent_assistant.assistants.spec import Spec
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.assistants.wanted import Part, Wanted, claim
from agent_assistant.content.items import BUILTIN, Agent, Command, Hook, Item, Rule, Skill

CALLED_BY_NAME = {"agent": Spec.agent_name, "command": Spec.command_name, "skill": Spec.skill_name}


def render(items: list[Item], target: Target) -> list[Wanted]:
    always, of_packs, built_in = list[Rule](), list[Item](), list[Item]()
    for item in items:
        if _is_meant_for(item, target):
            item = item.as_seen_by(target.name)
            if isinstance(item, Rule) and item.trigger == "always":
                always.append(item)
            else:
                (built_in if item.pack == BUILTIN else of_packs).append(item)
    wanted = list(always_on(always, target, _render_item))
    taken: dict[str, Item] = {}
    declared = {kind: _declared_texts(kind, target) for kind in {item.kind for item in items}}
    for item in of_packs + built_in:  # a pack's item goes before a built-in one that would take the same name
        name = installed_name(item, target)
        claimed = claim(item.kind, name) if item.kind in CALLED_BY_NAME else ""
        if first := taken.get(claimed or item.label):
            choose = f"`agent-assistant pack update {first.pack} --exclude {first.source}` frees it"
            target.skip(item, f"{first.label} from {first.pack} has its name here; {choose}")
        elif config := declared[item.kind].get(name):
            target.skip(item, f"would change the {item.kind} of that name in {config}")
        elif one := _render_item(item, target, claimed):
            taken[claimed or item.label] = item
            if name != item.name and item.pack != BUILTIN and claim(item.kind, item.name) != claimed:
                target.note(item, f"is installed as {name}, because its own name is taken by a built-in")
                if item.origin == target.name:
                    one = replace(one, own_claim=claim(item.kind, item.name))
            wanted.append(one)
    return wanted


def _is_meant_for(item: Item, target: Target) -> bool:
    if not sharing.is_meant_for(item, target.name):
        target.skip(item, "its `targets` name other assistants")
        return False
    if isinstance(item, Rule) and item.trigger == "always" and item.body == target.own_rules:
        target.skip(item, f"is what your {target.own_instructions} says already")
        return False
    return True


def _declared_texts(kind: str, target: Target) -> dict[str, str]:
    """By name, the config file whose text ours would replace. An entry with only settings is meant for ours."""
    key = getattr(target.spec.kind(kind), "declared_text", "")
    entries = target.declared(kind) if key else {}
    return {name: config for name, (config, entry) in entries.items() if key in entry}


def _render_item(item: Item, target: Target, claimed: str = "") -> Wanted | None:
    item = target.fill(item)
    if target.peers and _comes_from_a_peer(item, target):
        return None
    notes_before = len(target.notes)
    try:
        outputs = dialects.write(item, target)
    except LeftOut as reason:
        del target.notes[notes_before:]  # they are about an item that is not there
        target.skip(item, str(reason))
        return None
    return Wanted(item.label, item.kind, outputs, claimed, context_cost(item, target), item.pack)


def _comes_from_a_peer(item: Item, target: Target) -> bool:
    is_shareable = isinstance(item, Hook) or (isinstance(item, Rule) and item.paths)
    return bool(is_shareable) and any(_serves_others(item, peer) for peer in sharing.providers(target, item.kind))


def _serves_others(item: Item, peer: Target) -> bool:
    """Whether the peer has the item, and has not kept it for itself."""
    one = _render_item(item, peer) if _is_meant_for(item, peer) else None
    if one is None:
        return False
    main, marker = one.outputs[0], peer.spec.hook.marker
    return not (marker and isinstance(main, Part) and marker in main.text)


def installed_name(item: Item, target: Target) -> str:
    return CALLED_BY_NAME[item.kind](target.spec, item.name) if item.kind in CALLED_BY_NAME else item.name


def context_cost(item: Item, target: Target) -> int:
    context, name, description = target.spec.context, len(item.name), len(item.description.encode())
    if isinstance(item, Agent):
        return context.agent + context.agent_names * name + description
    if isinstance(item, Skill):
        is_hidden = item.extra.get("disable-model-invocation") and target.spec.hides_skills
        return 0 if is_hidden else context.skill + name + (description if context.skill_descriptions else name)
    if isinstance(item, Command):
        is_listed = context.fitted == "command" or item.is_for_the_model_in(target.name)
        return context.skill + name + description if is_listed else 0
    if isinstance(item, Rule) and item.trigger == "always":
        return context.rule + len(item.body.encode())
    return context.scoped_rule + name + description if isinstance(item, Rule) and context.scoped_rule else 0
