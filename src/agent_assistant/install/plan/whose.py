"""Telling the team's own servers, hooks and items from ours, where both are in one file or folder."""

import json
import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from agent_assistant.assistants.known import spec_of
from agent_assistant.assistants.repository import Repository
from agent_assistant.assistants.sharing import SHARED_SKILLS
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import Part, Wanted
from agent_assistant.content.items import BUILTIN, Item
from agent_assistant.install.imported import read_imported
from agent_assistant.install.plan.ignored import personal_files_in
from agent_assistant.install.state.load import load_record
from agent_assistant.install.state.record import InstallRecord
from agent_assistant.install.state.recover import settle
from agent_assistant.install.state.root import Root
from agent_assistant.library.pack import Pack


def beside_the_teams_programs(
    wanted: list[Wanted], items: list[Item], target: Target, root: Root, record: InstallRecord
) -> list[Wanted]:
    """A server or hook that the team has already is neither added again nor respelled."""
    programs = {item.label: item for item in items if item.kind in ("server", "hook") and item.pack != BUILTIN}
    if not programs:
        return wanted
    from agent_assistant.install.own_programs import programs_loaded_by, stands_for

    present = programs_loaded_by(root, target, record)

    def beside(one: Wanted, item: Item) -> Wanted:
        same = [entry for entry, other in present if stands_for(item, other)]
        parts = [part for part in one.outputs if isinstance(part, Part)]
        texts = [json.dumps(entry.value, sort_keys=True) for entry in same if entry.path == one.outputs[0].path]
        if one.kind == "server" and texts and all(entry.is_users for entry in same):
            return replace(one, outputs=[replace(parts[0], text=texts[0])])
        can_follow_the_pack = all(entry.recorded for entry in same) or all(part.text in texts for part in parts)
        return one if can_follow_the_pack else replace(one, outputs=[])

    return [beside(one, programs[one.label]) if one.label in programs else one for one in wanted]


def without_the_users_hooks(items: list[Item], target: Target, record: InstallRecord) -> list[Item]:
    """A hook that goes back to its assistant would fire twice, if the user still has it in another of its files."""
    from agent_assistant.install.own_programs import hook_entries, readable_programs, stands_for

    entries = hook_entries(Root(target.root), target, record)
    present = readable_programs(entry for entry in entries if entry.path != target.paths["hook"])
    kept = []
    for item in items:
        is_going_back = item.kind == "hook" and item.origin == target.name
        if same := [entry for entry, other in present if is_going_back and stands_for(item, other)]:
            target.skip(item, f"you have it in {same[0].path} already")
        else:
            kept.append(item)
    return kept


def keep_the_teams_names(target: Target, packs: list[Pack], repository: Repository) -> None:
    """An item is renamed for a peer's sake only so that all give it one name. A file of the team's has settled that."""
    imported = read_imported(packs)
    labels = {original.item for original in imported.originals.values()} if imported else set()
    shared = os.path.realpath(repository.folder / SHARED_SKILLS)  # `resolve` would fail on a circle of links
    for pack in packs:
        renamed = (one for one in pack.items("skill") if one.name in target.spec.peers_commands)
        labels.update(one.label for one in renamed if _is_in(pack.tree.locate(one.source), shared))
    agents = {label.removeprefix("agent ") for label in labels} - spec_of(target.name).builtin_agents
    skills = {label.removeprefix("skill ") for label in labels}
    spec = target.spec
    target.spec = replace(
        spec, builtin_agents=spec.builtin_agents - agents, peers_commands=spec.peers_commands - skills
    )


def _is_in(file: str, folder: str) -> bool:
    return Path(file).resolve().is_relative_to(folder)


def keep_to_the_teams_files(packs: list[Pack], repository: Repository, root: Root) -> None:
    """Have the packs in a repository's own folders pass over what we wrote there, and what is one person's."""
    record = cache(lambda: settle(load_record(root), root))
    for pack in packs:
        pack.is_output = partial(_is_our_output, pack, repository, record)
        pack.forget(personal_files_in(pack.tree, repository), "git ignores it, so other clones lack it")


def _is_our_output(pack: Pack, repository: Repository, load: Callable[[], InstallRecord], item: Item) -> bool:
    """Whether we wrote what a pack has read as this item. A pack can be an assistant's folder, or the whole project."""
    record, path = load(), repository.path_of(Path(pack.tree.locate(item.source)).resolve())
    if entry := record.files.get(path):
        return not entry.adopted
    ours = [key for key, part in record.shared[path].parts.items() if not part.adopted] if path in record.shared else []
    landmark = json.dumps(getattr(item, "command", "") or item.name)[1:-1]
    return any(landmark in key if item.kind == "hook" else key.endswith(f'"{landmark}"]') for key in ours)
