"""What assistants read besides their own folder, such as .agents. What is there already is not installed again."""

from collections.abc import Callable, Collection

from msgspec.structs import replace

from agent_assistant.assistants.known import all_names, built_in, spec_among, spec_of
from agent_assistant.assistants.sharing import SHARED, SHARED_SKILLS, is_meant_for
from agent_assistant.assistants.spec import Spec
from agent_assistant.assistants.target import Target
from agent_assistant.content.items import Command, Item, Rule, Skill


def keepers_at_home() -> list[str]:
    return [name for name, spec in built_in().items() if spec.root == SHARED]


def affected_at_home(changing: Collection[str], staying: Collection[str]) -> list[str]:
    """The other installed assistants whose files depend on whether these are installed."""
    others = [name for name in all_names() if name in staying and name not in changing]
    keepers = keepers_at_home()
    if {*keepers} & {*changing}:
        return [name for name in others if _reads(spec_of(name), in_project=False)]
    if {*keepers} & {*others} and any(_reads(spec_of(name), in_project=False) for name in changing):
        return [name for name in others if name in keepers]
    return []


def without_commands_of_others(items: list[Item], target: Target, peers: Collection[str]) -> list[Item]:
    """In the shared folder a command is a skill, which each peer that reads it would list beside its own command."""
    in_project = bool(target.project)
    if not _keeps(target.spec, in_project):
        return items
    readers = [spec.title for spec in map(spec_of, peers) if _reads(spec, in_project)]
    if not readers:
        return items
    reason = f"{readers[0]} reads {SHARED_SKILLS} too, and would have it twice; `--with rest` installs it"
    for command in (item for item in items if isinstance(item, Command)):
        target.skip(command, reason)
    return [item for item in items if not isinstance(item, Command)]


def without_what_is_shared(
    items: list[Item], target: Target, peers: Collection[str], items_of: Callable[[str], list[Item]]
) -> list[Item]:
    """Less those that the assistant gets from the shared folder, where a copy of its own would be a second."""
    if not target.project and any(map(_is_imported_text, items)):
        items = _without_what_is_said(items, target)
    if not _reads(target.spec, bool(target.project)):
        return items
    candidates = peers if target.project else [name for name in keepers_at_home() if name in peers]
    for keeper in (
        spec_among(name, target.peers) for name in candidates if _keeps(spec_of(name), bool(target.project))
    ):
        there = {item.label for item in items_of(keeper.name) if is_meant_for(item, keeper.name)}
        repeated = {item.label for item in items if item.label in there and _would_repeat(item, target, keeper)}
        for item in (item for item in items if item.label in repeated):
            target.note(item, f"is not copied, since {target.spec.title} reads the one in {SHARED}")
        items = [item for item in items if item.label not in repeated]
    return items


def _is_imported_text(item: Item) -> bool:
    """Whether it is what `import` made of an assistant's file of instructions."""
    return isinstance(item, Rule) and item.trigger == "always" and item.name == f"{item.origin}-instructions"


def _without_what_is_said(items: list[Item], target: Target) -> list[Item]:
    """People give each assistant much the same instructions, and some assistants read another's."""
    from agent_assistant.assistants.imports import instructions_at_home
    from agent_assistant.base.formats.prose import what_is_new

    # A shared block must be the same text whoever installs it.
    known = instructions_at_home(target.sibling(target.spec.shares_instructions_with or target.name))
    kept = []
    for item in items:
        if not _is_imported_text(item) or not is_meant_for(item, target.name) or item.body == target.own_rules:
            kept.append(item)  # rendering leaves out the last two
            continue
        new = what_is_new(item.body, known)
        known.append(item.body)
        if new == what_is_new(item.body, []):
            kept.append(item)
        elif new:
            target.note(item, f"goes without the paragraphs that {target.spec.title} reads already")
            kept.append(replace(item, body=new))
        else:
            target.skip(item, f"is what {target.spec.title} reads already")
    return kept


def _would_repeat(item: Item, target: Target, keeper: Spec) -> bool:
    spec = target.spec
    if isinstance(item, Skill):  # most show only one of two with the same name
        return spec.skill.lists_copies or spec.skill_name(item.name) != keeper.skill_name(item.name)
    if isinstance(item, Rule) and item.trigger == "always":  # a project's are planned in hub.py
        return not target.project and f"~/{SHARED}/{keeper.instructions.user}" in spec.instructions.user_also
    return False


def _keeps(spec: Spec, in_project: bool) -> bool:
    """Whether it has no other folder for skills."""
    if in_project:
        return spec.skill.project == SHARED_SKILLS and not spec.skill.project_aside
    return spec.root == SHARED


def _reads(spec: Spec, in_project: bool) -> bool:
    if in_project:
        return SHARED_SKILLS in (spec.skill.project, *spec.skill.project_also) and not _keeps(spec, in_project)
    return f"~/{SHARED_SKILLS}" in spec.skill.user_also
