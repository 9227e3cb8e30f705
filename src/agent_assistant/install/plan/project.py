"""What one assistant should have in a project, where the team's own files and the other assistants count too."""

import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from agent_assistant.assistants import sharing
from agent_assistant.assistants.dialects.reading import read_item
from agent_assistant.assistants.hub import Hub
from agent_assistant.assistants.repository import Repository
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, Output, Wanted
from agent_assistant.base.errors import Failure
from agent_assistant.content.items import TEXT_KINDS, Item, Note
from agent_assistant.content.read.tree import Tree
from agent_assistant.install.imported import Imported, Original, read_imported
from agent_assistant.install.plan.ignored import exceptions, outside_personal_files, personal_files_in
from agent_assistant.install.plan.model import Goal
from agent_assistant.install.plan.whose import beside_the_teams_programs
from agent_assistant.install.programs.offers import Offer
from agent_assistant.install.state.record import InstallRecord, digest
from agent_assistant.install.state.root import IGNORE_FILE, Root
from agent_assistant.library.pack import Pack

Render = Callable[[list[Item], Target], tuple[list[Wanted], dict[str, Offer]]]


class Project:
    def __init__(self, repository: Repository, record: InstallRecord, packs: list[Pack], render: Render) -> None:
        """`packs` are those in the repository's own folders."""
        self.repository, self.record, self.render = repository, record, render
        self.root = Root(repository.folder, is_project=True)
        self.packs = {pack.name: pack for pack in packs}
        imported = read_imported(packs)
        self.imported, self.is_imported = imported or Imported(), imported is not None

    def goal(self, target: Target, items: list[Item], extras: list[str]) -> Goal:
        originals = {path: one for path, one in self.imported.originals.items() if one.assistant in target.peers}
        hub = Hub(self.repository, items, list(map(target.sibling, target.peers)), is_asked_for=self.is_imported)
        carried = {item.label for item in items if hub.carries(item)}
        retired = {path for path, one in originals.items() if self._is_retired(path, one, carried)}
        self.repository.coming_back = {
            path: text for path, text in self.record.originals.items() if path not in originals
        }
        ours = (self.record.files.keys() - self.repository.coming_back.keys()) | retired
        rules, items = hub.serve(items, target, ours=ours, blocks=self.record.shared)

        mine = {path: one for path, one in originals.items() if path not in retired and self._reads(target, path)}
        copies = [one for item in items if (one := self._copies(item, mine)).outputs]
        copied = {one.label: one.pack for one in copies}
        in_place = [item for item in items if item.label not in copied and self._has_already(target, item, originals)]
        versions = self._former_variants(target, originals)
        items = [self._as_in(versions[item.label], item) if item.label in versions else item for item in items]
        wanted, offers = self._rendered(items, {item.label for item in in_place}, target)
        wanted = [_from(self._variant(versions[one.label]), one) if one.label in versions else one for one in wanted]
        by_label = {item.label: Wanted(item.label, item.kind, []) for item in in_place}
        by_label |= {one.label: one for one in (*wanted, *copies)}
        target.notes[:] = [note for note in target.notes if note.item not in copied]  # nothing is translated
        for one in (one for one in copies if one.kind == "rule" and sharing.providers(target, "rule")):
            target.notes.append(Note("is also read in the copy that another assistant needs", one.label))
        mine = {path: replace(one, pack=copied[one.item]) for path, one in mine.items() if one.item in copied}
        mine |= {path: originals[path] for path in retired if originals[path].assistant == target.name}

        everything = [*rules, *by_label.values()]
        written, unwritten = [one for one in everything if one.outputs], [one for one in everything if not one.outputs]
        if hub.is_used and (lines := list[Output](exceptions(rules, target, self.repository, self.record))):
            written.append(Wanted(f"lines in {IGNORE_FILE}", "", lines))
        return Goal(target, written, extras, offers, mine, frozenset(retired), unwritten)

    def _rendered(self, items: list[Item], in_place: set[str], target: Target) -> tuple[list[Wanted], dict[str, Offer]]:
        items = [item for item in items if item.label not in in_place]
        wanted, offers = self.render(items, target)
        wanted = beside_the_teams_programs(wanted, items, target, self.root, self.record)
        if self.is_imported:
            wanted = list(outside_personal_files(wanted, target, self.repository))
        links, for_skills = self._linked_folders(target), self._shared_skill_folder(target)
        moved = []
        for one in wanted:
            places = links | for_skills if one.kind == "skill" else links
            moved.append(replace(one, outputs=self._moved(one.outputs, places)))
            if offer := offers.get(one.label):
                offers[one.label] = replace(offer, ungranted=self._moved(offer.ungranted, places))
        return moved, offers

    def _is_retired(self, path: str, original: Original, carried: set[str]) -> bool:
        """One that was edited after it was imported holds text that the pack lacks, so it stays."""
        if original.item and original.item not in carried:
            return False
        recorded = self.record.files.get(path) if original.item else None  # only an item's original follows the pack
        is_unchanged = digest(self.root.read(path) or b"") == (recorded.hash if recorded else original.hash)
        return path in self.record.originals or (is_unchanged and not self.root.is_link(path))

    def _reads(self, target: Target, path: str) -> bool:
        return self._is_in(path, [folder for kind in TEXT_KINDS for folder in target.folders(kind)])

    def _is_in(self, path: str, folders: list[str]) -> bool:
        """Also if the file, or the skill's folder, has a link of its name there."""
        unit = path.removesuffix("/SKILL.md")
        real = self.repository.real
        return any(
            path.startswith(f"{real(folder)}/") or real(f"{folder}/{posixpath.basename(unit)}") == unit
            for folder in folders
        )

    def source_of(self, item: Item) -> str:
        """The item's file, if it is in the repository and is no template."""
        pack = self.packs.get(item.pack)
        if not pack or pack.templated:
            return ""
        return self.repository.path_of(Path(pack.tree.locate(item.source)).resolve())

    def _has_already(self, target: Target, item: Item, originals: dict[str, Original]) -> bool:
        if item.label in self.imported.keeps.get(target.name, ()):
            return True
        if item.kind not in TEXT_KINDS or not (source := self.source_of(item)):
            return False
        if item.kind not in ("skill", "rule"):  # another assistant's agents and commands would need translating
            return self._is_in(source, target.folders(item.kind))
        if item.kind == "skill" and self.is_imported and not item.targets and sharing.providers(target, "skill"):
            return True
        places = [source, *(path for path, one in originals.items() if one.item == item.label)]
        return any(self._is_in(path, [*target.folders(item.kind), *sharing.also_read(target)]) for path in places)

    def _copies(self, item: Item, originals: dict[str, Original]) -> Wanted:
        """The item's originals, each as the pack has it now."""
        outputs: list[Output] = []
        for path, original in originals.items():
            if original.item == item.label and (source := self._variant(original) or self.source_of(item)):
                outputs += _as_it_is(self.repository, source, path)
        return Wanted(item.label, item.kind, outputs, pack=item.pack)

    def _variant(self, original: Original) -> str:
        tree = self.packs[original.pack].tree
        return self.repository.path_of(Path(tree.locate(original.variant))) if original.variant in tree.sizes else ""

    def _former_variants(self, target: Target, originals: dict[str, Original]) -> dict[str, Original]:
        """By label, the commands of which it had a version of its own, in a folder that it may no longer load."""
        firsts: dict[str, Original] = {}
        for folder in target.former_folders("command"):
            for path, one in originals.items():
                if one.item.startswith("command ") and self._is_in(path, [folder]):
                    firsts.setdefault(one.item, one)
        return {label: one for label, one in firsts.items() if self._variant(one)}

    def _as_in(self, original: Original, item: Item) -> Item:
        """The item, as this original's variant has it."""
        tree, path = self.packs[original.pack].tree, original.variant
        provenance = {"pack": item.pack, "source": path, "origin": original.assistant}
        try:
            return read_item(item.kind, item.name, path, tree.text(path), **provenance)
        except ValueError as cause:
            raise Failure(f"{tree.locate(path)} cannot be used: {cause}. Mend it, or delete it.") from cause

    def _linked_folders(self, target: Target) -> dict[str, str]:
        """Where each of the assistant's folders really is. Those that are one folder get one file between them."""
        folders = filter(None, map(target.paths.get, TEXT_KINDS))
        return {folder: place for folder in folders if (place := self.repository.real(folder)) != folder}

    def _shared_skill_folder(self, target: Target) -> dict[str, str]:
        """If a peer's link leads its skills to a folder that this assistant reads too, its own go there."""
        led_to = {self._linked_folders(peer).get(peer.paths["skill"]) for peer in map(target.sibling, target.peers)}
        read = map(self.repository.real, target.folders("skill"))
        shared = next((folder for folder in read if folder in led_to), "")
        return {target.paths["skill"]: shared} if shared else {}

    def _moved(self, outputs: list[Output], linked: dict[str, str]) -> list[Output]:
        def move(output: Output) -> Output:
            for folder, place in linked.items():
                if output.path.startswith(f"{folder}/") and output.path not in self.record.files:
                    return replace(output, path=place + output.path.removeprefix(folder))
            return output

        return list(map(move, outputs))


def _from(source: str, one: Wanted) -> Wanted:
    """An edit of its file then goes back to this one."""
    return replace(one, outputs=[replace(file, source=source) for file in one.outputs])


def _as_it_is(repository: Repository, source: str, path: str) -> Iterator[File]:
    file = repository.folder / source
    yield File(path, file.read_bytes(), source=source)
    if path.endswith("/SKILL.md"):
        tree, folder = Tree(file.parent), path.removesuffix("SKILL.md")
        tree.forget(personal_files_in(tree, repository))
        # With a manifest, Claude Code would load the folder as a plugin and run its hooks and servers unasked.
        for name in (name for name in tree.sizes if name != file.name and ".claude-plugin/" not in name.lower()):
            data = Path(tree.locate(name)).read_bytes()
            yield File(folder + name, data, name in tree.executables, posixpath.join(posixpath.dirname(source), name))
