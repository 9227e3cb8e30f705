"""The servers, hooks and permissions in a repository's config files, each taken into the pack once."""

from functools import partial

from agent_assistant.assistants.target import Target
from agent_assistant.content.items import Item, Note
from agent_assistant.install.own_programs import (
    VS_CODE,
    Entry,
    hook_entries,
    server_entries,
    stands_for,
    vs_code_entries,
)
from agent_assistant.library.pack import Pack
from agent_assistant.packs.importer import RepositoryImport


class GatheredPrograms:
    def __init__(self, into: RepositoryImport) -> None:
        self.into = into
        self.known: list[Item] = []
        self.permission_texts: list[str] = []  # in the project's other packs

    def count_as_gathered(self, pack: Pack) -> None:
        self.known += [*pack.items("server"), *pack.items("hook")]
        self.permission_texts += [pack.tree.text(item.source) for item in pack.items("permission")]

    def gather(self, target: Target) -> None:
        """The first assistant's go in the usual files, and each other's in files of its name."""
        adds = partial(self._adds, name=target.name, title=target.spec.title)
        servers = list(filter(adds, self.into.own(server_entries, target)))
        hooks = list(filter(adds, self.into.own(hook_entries, target)))
        files = self.into.files
        for_servers = f"{target.name}.mcp.json" if "mcp.json" in files else "mcp.json"  # .mcp.json may be ignored
        for_hooks = f"hooks/{target.name}.hooks.json" if "hooks/hooks.json" in files else "hooks/hooks.json"
        self.into.add_servers(for_servers, servers)
        self.into.add_hooks(for_hooks, hooks, target)
        permissions = {
            file.path: file for file in self.into.permissions(target) if file.data.decode() not in self.permission_texts
        }
        files |= permissions
        for place in (for_servers, for_hooks, *permissions):
            if place in files:
                self.into.origins.setdefault(target.name, []).append(place)

    def gather_from_vs_code(self) -> None:
        servers = []
        for entry in vs_code_entries(self.into.root):
            if entry.needs_vs_code:
                stays = f"has a value that only VS Code fills in, so it stays in {entry.path}"
                self.into.notes.append(Note(stays, f"server {entry.name}", skipped=True))
            elif self._adds(entry, VS_CODE, "VS Code"):
                servers.append(entry)
        self.into.add_servers(f"{VS_CODE}.mcp.json", servers)

    def _adds(self, entry: Entry, name: str, title: str) -> bool:
        """Whether the entry is the team's, and has a program that none before it had."""
        if self.into.repository.real(entry.path) not in self.into.repository.files:
            self.into.is_new(entry.path)
            return False
        try:
            new = [item for item in entry.items() if not any(stands_for(one, item) for one in self.known)]
        except ValueError as cause:
            self.into.unreadable(entry.path, cause)
            return False
        for item in new:
            if item.kind == "server" and item.label in (one.label for one in self.known):
                self.into.imported.keeps.setdefault(name, []).append(item.label)
                kept = f"differs in {entry.path}, and both are kept: {title} keeps its own"
                self.into.notes.append(Note(kept, item.label))
                return False
        self.known += new
        return bool(new)
