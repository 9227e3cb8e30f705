"""A pack made from the user's own set-up in one assistant."""

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from agent_assistant.assistants import imports
from agent_assistant.assistants.own import own_items
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File
from agent_assistant.base.secrets import Secret
from agent_assistant.base.text import encodable
from agent_assistant.content.items import TEXT_KINDS, Item, Note
from agent_assistant.content.read.tree import Tree
from agent_assistant.content.screen import hide
from agent_assistant.content.screen.redact import Redactor
from agent_assistant.install.own_programs import hook_entries, server_entries
from agent_assistant.install.service import Job
from agent_assistant.install.state.root import Root
from agent_assistant.packs.dead_links import dead_links
from agent_assistant.packs.importer import VARIANTS, Import, place_in_pack

OWN_PROGRAMS = ("mcpServers", "mcp_servers", "mcp-servers", "hooks")


class HomeImport(Import):
    def __init__(self, name: str) -> None:
        super().__init__(Root(Target(name).root, beside=Target(name).spec.beside), Redactor(cautious=True))
        installed = Job().written_files()
        self.target = target = Target(name, user_text=self.root.user_text, written_files=lambda: installed)
        # Programs come first, so that their secrets are known if a file repeats them.
        self.add_servers(".mcp.json", self.own(server_entries, target))
        self.add_hooks("hooks/hooks.json", self.own(hook_entries, target), target)
        self._learn_secrets_of_what_is_off()
        for file in self.permissions(target):
            self._add(file.path, file.data)
        self.name_what_stays(target)
        for link in dead_links(target):
            self.notes.append(Note("is a link that leads nowhere", self.root.show(str(link)), skipped=True))
        self.namesakes: dict[str, list[tuple[Item, dict[str, File]]]] = {}  # by label, each with its files
        self._instructions()
        for kind in TEXT_KINDS:
            items = own_items(target, kind, self.ours, self.unreadable)
            in_files = [item for item in items if os.path.realpath(self.root.folder / item.source) not in installed]
            declared, in_files = self.declared(target, kind, in_files, Path.is_file)
            for item, data in declared:
                self._add(place_in_pack(item), data, known=_secrets_of_own_programs(item))
            for item in in_files:
                if self.is_on(item, target):
                    self._item(item)
        if self.files:
            self.say_origins({name: ["*"]})

    def _learn_secrets_of_what_is_off(self) -> None:
        """A file can repeat those too. A redactor of their own, since nobody has to set their variables."""
        redactor = Redactor(cautious=True)
        for entries in (server_entries, hook_entries):
            for entry in entries(self.root, self.target, self.record):
                redactor.settings(entry.name, entry.value)
        self.redactor.secrets += [secret for secret in redactor.secrets if secret not in self.redactor.secrets]

    def _add(self, path: str, data: bytes, executable: bool = False, known: Sequence[Secret] = ()) -> None:
        hidden = hide.hide_in_file(path, data, [*known, *hide.distinctive(self.redactor.secrets)])
        if encodable(path) != path:
            self.notes.append(Note("its name is not UTF-8", path, skipped=True))
        elif hidden is None:
            self.notes.append(Note(hide.LEFT_OUT, path, skipped=True))
        elif self.files.setdefault(path, File(path, hidden, executable)).data != hidden:
            self.notes.append(Note("another file has the same name", path, skipped=True))
        elif hidden != data:
            self.notes.append(Note("held a secret, which is hidden in the pack", path))

    def _item(self, item: Item) -> None:
        files = self._files_of(item)
        earlier = self.namesakes.setdefault(item.label, [])
        if any(files == theirs for _, theirs in earlier):  # a copy or a link
            return
        place = self._free_place(item, [one for one, _ in earlier])
        earlier.append((item, files))
        known = _secrets_of_own_programs(item)
        for name, file in files.items():
            path = f"{posixpath.dirname(place)}/{name}" if name else place
            self._add(path, file.data, file.executable, known)

    def _files_of(self, item: Item) -> dict[str, File]:
        """By their paths in a skill's folder. The file of any other item has none."""
        source = self.root.folder / item.source
        if item.kind != "skill":
            return {"": File("", source.read_bytes())}
        tree = Tree(source.parent, follow_links=True)
        return {path: File(path, tree.data(path), path in tree.executables) for path in tree.sizes}

    def _free_place(self, item: Item, namesakes: list[Item]) -> str:
        """Every rule applies, whatever its name. Of other items, only one can be called by a name."""
        if item.kind == "rule":
            taken = {path.partition(".")[0] for path in self.files}
            while f"rules/{item.name}" in taken:
                item = replace(item, name=f"{item.name}-{self.target.name}")
            return place_in_pack(item)
        if not namesakes:
            return place_in_pack(item)
        place = f"{VARIANTS}/{len(namesakes) + 1}/{place_in_pack(item)}"
        kept = (
            f"differs from {self.root.show(namesakes[0].source)}, which has its name and is the one that is installed"
        )
        self.notes.append(Note(f"{kept}. This one is kept as {place}", self.root.show(item.source)))
        return place

    def _instructions(self) -> None:
        """With the text of the files that they import or the config lists, which other assistants would not follow."""
        for config, place in imports.listed_places(self.target):
            if not os.path.isabs(place) and os.path.isfile(self.root.folder / place):
                reason = f"is not loaded: a relative path in {self.root.show(config)} is looked for in each project"
                self.notes.append(Note(reason, place, skipped=True))
        texts = [self.target.own_rules or "", *imports.listed_texts(self.target)]
        if text := "\n\n".join(filter(None, dict.fromkeys(texts))):
            self._add(f"rules/{self.target.name}-instructions.md", f"{text}\n".encode(errors="replace"))


def _secrets_of_own_programs(item: Item) -> list[Secret]:
    """An agent or a skill can have servers and hooks in its header."""
    redactor = Redactor(cautious=True)
    redactor.settings(item.name, [item.extra.get(key) for key in OWN_PROGRAMS])
    return [*redactor.secrets, *(Secret(value, name) for name, value in redactor.variables.items())]
