"""A pack made from the user's own set-up in one assistant."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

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
from agent_assistant.install.plan.model import is_claimed
from agent_assistant.install.service import Job
from agent_assistant.install.state.root import Root
from agent_assistant.packs.importer import Import, place_in_pack

OWN_PROGRAMS = ("mcpServers", "mcp_servers", "mcp-servers", "hooks")


class HomeImport(Import):
    def __init__(self, name: str) -> None:
        super().__init__(Root(Target(name).root, beside=Target(name).spec.beside), Redactor(cautious=True))
        self.target = target = Target(name, user_text=self.root.user_text)
        # Programs come first, so that their secrets are known if a file repeats them.
        self.add_servers(".mcp.json", self.own(server_entries, target))
        self.add_hooks("hooks/hooks.json", self.own(hook_entries, target), target)
        for file in self.permissions(target):
            self._add(file.path, file.data)
        self.name_what_stays(target)
        claims = cache(Job().claims)
        for kind in TEXT_KINDS:
            items = own_items(target, kind, self.ours, self.unreadable)
            in_files = [item for item in items if not is_claimed(item.source, claims)]
            declared, in_files = self.declared(target, kind, in_files, Path.is_file)
            for item, data in declared:
                self._add(place_in_pack(item), data, known=_secrets_of_own_programs(item))
            for item in in_files:
                self._item(item)
        self._instructions()
        if self.files:
            self.say_origins({name: ["*"]})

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
        source, known = self.root.folder / item.source, _secrets_of_own_programs(item)
        if item.kind == "skill":
            tree = Tree(source.parent, follow_links=True)
            for path in tree.sizes:
                data = Path(tree.locate(path)).read_bytes()
                self._add(f"skills/{item.name}/{path}", data, path in tree.executables, known)
        else:
            self._add(place_in_pack(item), source.read_bytes(), known=known)

    def _instructions(self) -> None:
        """With the text of the files that they import, which other assistants would not follow."""
        path = self.target.own_instructions
        if path and (text := self.root.user_text(path)):
            text = imports.expanded(self.root.folder / path, text)
            self._add(f"rules/{self.target.name}-instructions.md", f"{text}\n".encode(errors="replace"))


def _secrets_of_own_programs(item: Item) -> list[Secret]:
    """An agent or a skill can have servers and hooks in its header."""
    redactor = Redactor(cautious=True)
    redactor.settings(item.name, [item.extra.get(key) for key in OWN_PROGRAMS])
    return [*redactor.secrets, *(Secret(value, name) for name, value in redactor.variables.items())]
