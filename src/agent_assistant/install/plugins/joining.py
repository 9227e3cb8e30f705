"""Joining up again what was taken apart: each item's calls and paths, and the files that those lead to."""

import posixpath
from collections.abc import Iterator

from msgspec.structs import replace

from agent_assistant.assistants.dialects import skills
from agent_assistant.assistants.sharing import is_meant_for
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import SHARED_FILES, File, Wanted
from agent_assistant.content.items import Item, Note, Skill
from agent_assistant.install.plugins.calls import Calls, by_call
from agent_assistant.install.plugins.references import Resolver
from agent_assistant.install.plugins.rewrite import Rewriter
from agent_assistant.install.plugins.shared import SharedFiles, reading_right
from agent_assistant.install.plugins.sources import Source, is_text, with_ignore_files
from agent_assistant.install.programs.offers import Offer


class Joining:
    """For one assistant."""

    def __init__(
        self, items: list[Item], pairs: list[tuple[Item, Item]], sources: dict[str, Source], target: Target
    ) -> None:
        """Each pair is one of the items that is in no whole plugin, and the one that is installed for it."""
        self.sources, self.target = sources, target
        self.shared = {name: SharedFiles(source, target) for name, source in sources.items()}
        self._called = by_call(pairs)
        self._rewriters: dict[tuple[str, str], Rewriter] = {}
        self._items_of: dict[tuple[str, str], list[Item]] = {}
        for item in items:
            self._items_of.setdefault((item.pack, item.plugin), []).append(item)
        for item, new in pairs:
            if not isinstance(new, Skill) or (new.pack, new.source) != (item.pack, item.source):
                continue
            if is_meant_for(item, target.name):
                self.shared[item.pack].add_skill(item, skills.folder_of(new, target))

    def items_of(self, pack: str, plugin: str) -> list[Item]:
        return self._items_of.get((pack, plugin), [])

    def rewriter(self, pack: str, plugin: str) -> Rewriter:
        if (pack, plugin) not in self._rewriters:
            resolver = Resolver(self.sources[pack], plugin, self.items_of(pack, plugin))
            calls = Calls(self._called, pack, plugin, self.target)
            self._rewriters[pack, plugin] = Rewriter(self.shared[pack], plugin, resolver, calls)
        return self._rewriters[pack, plugin]

    def add_shared_files(self, wanted: list[Wanted], offers: dict[str, Offer]) -> None:
        for files in filter(None, map(self._shared_files, self.shared.values())):
            offers |= dict(self._relying_on(files, wanted, offers))
            wanted.append(files)

    def _shared_files(self, shared: SharedFiles) -> Wanted | None:
        """Each file that comes along may refer to more."""
        pack, files, done = shared.source.pack.name, list[File](), set[str]()
        while due := sorted(shared.brought.keys() - done):
            done.update(due)
            for file in filter(None, map(shared.source.read, due)):
                files.append(self.rewriter(pack, shared.brought[file.path]).shared_file(file))
        if not files:
            return None
        label = f"shared files of {pack}"
        if (note := self.target.spec.files.note) and not self.target.project:
            self.target.notes.append(Note(note, label))
        placed = files if self.target.project else with_ignore_files(files)
        outputs = [*placed, *reading_right(posixpath.dirname(shared.folder), self.target)]
        return Wanted(label, SHARED_FILES, outputs, pack=pack)

    def _relying_on(self, files: Wanted, wanted: list[Wanted], offers: dict[str, Offer]) -> Iterator[tuple[str, Offer]]:
        """A grant lets an item run the shared scripts, so it is given for those as they are."""
        folder = self.shared[files.pack].folder
        scripts = [file for file in files.outputs if isinstance(file, File) and not is_text(file.path)]
        name = "/".join(folder.split("/")[-2:]).encode()
        for one in wanted:
            offer = offers.get(one.label)
            texts = (file.data for file in one.outputs if isinstance(file, File))
            if offer and offer.is_for_files and any(name in text for text in texts):
                yield one.label, replace(offer, scripts=scripts)
