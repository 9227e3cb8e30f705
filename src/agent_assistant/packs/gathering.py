"""A pack made from all that a repository has for any assistant.

AGENTS.md and the skills in a folder that assistants share are standards of their own, so those stay where they are.
"""

import fnmatch
import posixpath
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from agent_assistant.assistants import imports
from agent_assistant.assistants.dialects.rules import covers, folders_of
from agent_assistant.assistants.hub import imported_into
from agent_assistant.assistants.known import all_names
from agent_assistant.assistants.own import instruction_files, items_in, own_items
from agent_assistant.assistants.render import installed_name
from agent_assistant.assistants.repository import Repository
from agent_assistant.assistants.sharing import HUB, SHARED_SKILLS
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, claim
from agent_assistant.base.formats.prose import what_is_new
from agent_assistant.content.items import TEXT_KINDS, Agent, Item, Note, Rule, slug
from agent_assistant.content.read import frontmatter
from agent_assistant.content.read.tree import Tree, read_text
from agent_assistant.install.imported import IMPORTED, Imported, Original
from agent_assistant.install.state.record import digest
from agent_assistant.library.pack import Pack
from agent_assistant.packs.gathered_programs import GatheredPrograms
from agent_assistant.packs.importer import VARIANTS, RepositoryImport, place_in_pack


class Gathering(RepositoryImport):
    def __init__(self, repository: Repository, gathered: Imported | None = None) -> None:
        """`gathered` is what an earlier import took."""
        super().__init__(repository, gathered)
        self.is_first = not gathered
        self.targets = [Target(name, repository.folder, user_text=repository.text) for name in all_names()]
        self.items: dict[str, Item] = {}  # by the name that each takes
        self.texts: dict[str, list[str]] = {}  # all the instructions of each folder so far
        self.programs = GatheredPrograms(self)
        self.rule_names: set[str] = set()  # in the project's other packs
        self.in_place: list[str] = []  # the AGENTS.md files
        self.shared_skills = ""  # their folder, if there are any

    def count_as_gathered(self, packs: list[Pack]) -> None:
        """What the project's packs have is not taken again, and nothing new hides behind one of their names."""
        for pack in packs:
            self.programs.count_as_gathered(pack)
            for item in (item for kind in TEXT_KINDS for item in pack.items(kind)):
                source = self.repository.path_of(Path(pack.tree.locate(item.source)).resolve())
                self.seen.add(source)
                if isinstance(item, Rule):
                    self._count_rule(item)
                elif source:
                    self.items.setdefault(claim(item.kind, item.name), replace(item, source=source))

    def _count_rule(self, rule: Rule) -> None:
        self.rule_names.add(rule.name)
        if rule.targets:  # not everyone gets its text
            return
        self.items[rule.label] = rule
        folders = [""] if rule.trigger == "always" else [one for one in folders_of(rule) if covers(rule, one)]
        for folder in folders:
            self.texts.setdefault(folder, []).append(rule.body)

    def gather(self) -> None:
        self._instructions()
        self._shared_skills()
        for target in self.targets:
            self.programs.gather(target)
            self.name_what_stays(target)
            for kind in ("skill", "agent", "command", "rule"):
                in_files = list(own_items(target, kind, self.ours, self.unreadable))
                declared, in_files = self.declared(target, kind, in_files, self.repository.holds)
                for item, data in declared:
                    self._gather_declared(item, data, target)
                for item in in_files:
                    self._gather_item(item, target)
                for folder in target.former_folders(kind):
                    self._gather_former(folder, kind, target)
        self.programs.gather_from_vs_code()
        self._note_what_packages_keep()
        self._note_what_configs_list()
        if self.files or self.imported.originals or self.shared_skills or (self.in_place and self.is_first):
            self.files[IMPORTED] = File(IMPORTED, self.imported.encode())
            self.say_origins(self.origins)

    def _original(self, path: str, target: Target, item: str = "", variant: str = "") -> None:
        self.imported.originals[path] = Original(target.name, digest(self.root.read(path) or b""), item, variant)

    def _instructions(self) -> None:
        names = {name: target for target in reversed(self.targets) for name in instruction_files(target)}
        for folder in self.repository.folders_with([HUB, *names]):
            if self.repository.text(folder + HUB) and self.is_new(folder + HUB):
                self.in_place.append(folder + HUB)
                self.texts.setdefault(folder, []).extend(self._texts_of(folder + HUB))
            for name, target in sorted(names.items(), key=lambda pair: self.targets.index(pair[1])):
                if self.repository.text(folder + name) and self.is_new(folder + name):
                    self._instruction_file(folder, self.repository.real(folder + name), target)

    def _texts_of(self, path: str) -> list[str]:
        """What a file says, and each file that it imports."""
        file, text = self.repository.folder / path, self.repository.text(path)
        return [imports.standing_alone(file, text), *imported_into(file, text, self.repository)]

    def _instruction_file(self, folder: str, path: str, target: Target) -> None:
        file = self.repository.folder / path
        try:
            read_text(file)
        except ValueError as cause:
            self.unreadable(path, cause)
            return
        if self._imports_a_personal_file(file, self.repository.text(path)):
            self.notes.append(Note("imports a file that is not the repository's, so it stays", path, skipped=True))
            return
        known = self.texts.setdefault(folder, [])
        above = [text for other, texts in self.texts.items() if folder.startswith(other) for text in texts]
        new = "\n\n".join(filter(None, (what_is_new(text, above) for text in self._texts_of(path))))
        self._original(path, target)
        if not new:
            self.notes.append(Note("adds nothing to the other instructions", path))
            return
        name = folder + Path(path).stem
        if name.isupper() and not folder:  # where letter case does not count, claude.md would be a CLAUDE.md again
            name += "-instructions"
        place = self._free_place(f"rules/{slug(name)}.md", target)
        header: dict[str, object] = {"paths": [f"{folder}**"]} if folder else {}
        if new.startswith("---"):  # which would be taken for the rule's own header
            header["description"] = f"From {path}"
        self.files[place] = File(place, frontmatter.dump(header, new).encode())
        if known:
            self.notes.append(Note(f"differs from the other instructions, and both are kept: it adds {place}", path))
        else:
            self.notes.append(Note("from now on, edit its text in the pack's rules/", path))
        known.append(new)

    def _imports_a_personal_file(self, file: Path, text: str) -> bool:
        """Also one that only a teammate has."""
        if not all(map(self.repository.holds, imports.imported_by(file, text).values())):
            return True
        named = [other for other in imports.named_by(file, text).values() if other.suffix in imports.PROSE]
        paths = list(map(self.repository.path_of, named))
        return not all(paths) or bool(paths and self.repository.ignored(paths))

    def _free_place(self, place: str, target: Target) -> str:
        """Another name, if a rule has this one."""
        folder, name = posixpath.split(place)
        stem, dot, ending = name.partition(".")
        taken = {posixpath.basename(path).partition(".")[0] for path in self.files if path.startswith("rules/")}
        while stem in taken or slug(stem) in self.rule_names:
            stem += f"-{target.name}"
        return f"{folder}/{stem}{dot}{ending}"

    def _shared_skills(self) -> None:
        folder = self.repository.real(SHARED_SKILLS)
        for target in self.targets:
            for skill in own_items(target, "skill", self.ours) if SHARED_SKILLS in target.folders("skill") else ():
                real = self.repository.real(skill.source)
                if real.startswith(f"{folder}/") and self.is_new(real):
                    self.shared_skills = folder
                    self.items.setdefault(claim("skill", skill.name), replace(skill, source=real))

    def _gather_item(self, item: Item, target: Target, *, is_former: bool = False) -> None:
        is_loaded = item.kind != "rule" or item.source.endswith(target.spec.rule.extension)
        if not is_loaded or not self.is_new(item.source) or not self.is_on(item, target):
            return
        item = replace(item, source=self.repository.real(item.source))
        if isinstance(item, Rule):
            self._rule(item, target)
            return
        first = self.items.setdefault(claim(item.kind, item.name), item)
        # A workflow is no other version of a skill. Only within one pack do both get a name, though.
        if is_former and first.kind != item.kind and first.source in self.imported.originals:
            first = self.items.setdefault(f"former {item.label}", item)
        if first is item:
            self._copy(item, place_in_pack(item), target)
            self._original(item.source, target, item.label)
        elif first.source and self._contents(first) == self._contents(item):
            self._original(item.source, target, first.label)
        elif item.kind != "skill" and _meaning(first) == _meaning(item) and _comes_back_the_same(item, target):
            self._original(item.source, target, first.label if is_former else "")  # without one, it is retired
        else:
            variant = f"{VARIANTS}/{item.source.lstrip('.')}"
            self._copy(item, variant, target)
            self._original(item.source, target, first.label, variant)
            kept = f"{target.spec.title} keeps its own, and the others get that one"
            self.notes.append(
                Note(f"differs from {first.source or first.label}, and both are kept: {kept}", item.source)
            )

    def _gather_former(self, folder: str, kind: str, target: Target) -> None:
        before = len(self.imported.originals)
        for item in items_in([folder], target, kind, self.ours, self.unreadable):
            self._gather_item(item, target, is_former=True)
        if len(self.imported.originals) > before:
            moved = f"from now on, edit its {kind}s in the pack, which gives {target.spec.title} their newer form"
            self.notes.append(Note(moved, folder))

    def _gather_declared(self, item: Item, data: bytes, target: Target) -> None:
        """The config stays as it is, so its assistant needs no file for the item."""
        self.imported.keeps.setdefault(target.name, []).append(item.label)
        if claim(item.kind, item.name) not in self.items:
            place = place_in_pack(item)
            self.items[claim(item.kind, item.name)] = replace(item, source="")
            self.files[place] = File(place, data)
            self.origins.setdefault(target.name, []).append(place)

    def _rule(self, rule: Rule, target: Target) -> None:
        is_said = rule.trigger == "always" and not what_is_new(rule.body, self.texts.get("", []))
        rules = [other for other in self.items.values() if isinstance(other, Rule)]
        if is_said or _meaning(rule) in map(_meaning, rules):
            self._original(rule.source, target)
            return
        place = self._free_place(place_in_pack(rule), target)
        if place != place_in_pack(rule):
            self.notes.append(Note(f"differs from the rule of its name, and both are kept: it is {place}", rule.source))
        label = f"rule {posixpath.basename(place).partition('.')[0]}"
        self.items[label] = rule
        self._copy(rule, place, target)
        self._original(rule.source, target, label)

    def _contents(self, item: Item) -> dict[str, str]:
        return {name: digest(file.data) for name, file in self._files(item).items()}

    def _files(self, item: Item) -> dict[str, File]:
        """By their paths in a skill's folder. The item's own file has none."""
        file = self.repository.folder / item.source
        files = {"": File("", file.read_bytes())}
        if item.kind == "skill":
            tree = Tree(file.parent, follow_links=True)
            for name in (name for name in tree.sizes if name != file.name):
                if self.repository.holds(other := Path(tree.locate(name))):
                    files[name] = File(name, other.read_bytes(), name in tree.executables)
        return files

    def _copy(self, item: Item, place: str, target: Target) -> None:
        """Byte for byte: whatever it holds is in the repository already."""
        for name, file in self._files(item).items():
            path = f"{posixpath.dirname(place)}/{name}" if name else place
            self.files[path] = replace(file, path=path)
        self.origins.setdefault(target.name, []).append(place)

    def _note_what_configs_list(self) -> None:
        """The config stays as it is, so its assistant would read such a file twice if it were a rule as well."""
        for target in self.targets:
            for config, place in imports.listed_places(target):
                reason = f"is in the instructions of {config}, and stays with {target.spec.title}"
                listed = _matching(self.repository.files, place.removeprefix("./"))
                self.notes += [Note(reason, path, skipped=True) for path in sorted({*listed} - self.seen)]
                self.seen.update(listed)

    def _note_what_packages_keep(self) -> None:
        places = {target.paths[kind] for target in self.targets for kind in target.paths if target.paths[kind]}
        hidden = [path for path in self.repository.files if "/." in path and path not in self.seen]
        for place in sorted(place for place in places if place.startswith(".")):
            found = {path.partition(f"/{place}")[0] for path in hidden if f"/{place}/" in f"{path}/"}
            for folder in sorted(found):
                self.notes.append(Note("a package's own, which stays as it is", f"{folder}/{place}", skipped=True))


def _matching(paths: Iterable[str], pattern: str) -> list[str]:
    """Only `**` stands for folders."""
    found = fnmatch.filter(paths, pattern.replace("**/", "*"))
    return [path for path in found if "**" in pattern or path.count("/") == pattern.count("/")]


def _comes_back_the_same(item: Item, target: Target) -> bool:
    """Made from another assistant's copy, it could lose a field, gain a tool, or get another name."""
    is_limited = isinstance(item, Agent) and item.allowed is not None
    return not is_limited and not item.extra and installed_name(item, target) == item.name


def _meaning(item: Item) -> Item:
    """Without what depends on where it was found."""
    item = replace(item, source="", origin="", pack="", as_written={})
    return replace(item, name="", description="") if item.kind == "rule" else item
