"""In a project, assistants read each other's files. Plan so that each sees an item once, where that can be done."""

from agent_assistant.assistants.known import name_of, spec_of
from agent_assistant.assistants.target import Target
from agent_assistant.content.items import Item, Rule

HUB = "AGENTS.md"  # the file of instructions that most assistants read; see hub.py
SHARED = ".agents"  # the folder that most read; see neighbours.py
SHARED_SKILLS = f"{SHARED}/skills"


def is_meant_for(item: Item, assistant: str) -> bool:
    return not item.targets or assistant in map(name_of, item.targets)


def also_read(target: Target) -> tuple[str, ...]:
    """Other assistants' places. One that anybody's stray file would hide is not counted on."""
    return tuple(place for place in target.in_project.also_reads if place != HUB or not target.in_project.unless)


def reads_hub(target: Target) -> bool:
    return HUB in (target.block_file, *also_read(target))


def is_served_by_hub(target: Target) -> bool:
    """Whether it reads a folder's AGENTS.md, or can be given a copy or an import of it."""
    return reads_hub(target) or bool(target.in_project.unless or target.spec.instructions.imports)


def instruction_sources(target: Target, rule: Rule) -> dict[str, list[str]]:
    """For each assistant of the project that an always-on rule is meant for, the places from which it gets it."""
    names = dict.fromkeys((*target.peers, target.name))
    peers = [target if name == target.name else target.sibling(name) for name in names if is_meant_for(rule, name)]
    # Those that read only their own file come first, so that the others can make do with it.
    peers.sort(key=lambda peer: len(also_read(peer)))
    written: list[str] = []
    for peer in peers:
        if peer.instructions and not {*also_read(peer), peer.instructions} & {*written}:
            written.append(peer.instructions)
    return {peer.name: [place for place in written if place in (*also_read(peer), peer.instructions)] for peer in peers}


def providers(target: Target, kind: str) -> list[Target]:
    """The peers whose items of this kind the assistant loads anyway."""
    return [target.sibling(peer) for peer in target.peers if spec_of(peer).kind(kind).project in also_read(target)]


def other_readers(target: Target, kind: str) -> list[Target]:
    """The peers that load this assistant's items of this kind."""
    return [peer for peer in map(target.sibling, target.peers) if target.paths[kind] in also_read(peer)]
