"""A library for one assistant: its own kind of plugin whole, and everything else taken apart and joined up again."""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agent_assistant.assistants.dialects import skills
from agent_assistant.assistants.render import CALLED_BY_NAME, render
from agent_assistant.assistants.sharing import is_meant_for
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import SHARED_FILES, File, Output, Wanted
from agent_assistant.content.items import BUILTIN, Hook, Item, Note, Server, Skill
from agent_assistant.content.plugins import Plugin
from agent_assistant.install.plugins import manifest
from agent_assistant.install.plugins.calls import Calls, with_plain_tools
from agent_assistant.install.plugins.names import folder_for, listed_item, named
from agent_assistant.install.plugins.references import Resolver
from agent_assistant.install.plugins.rewrite import Rewriter, may_change
from agent_assistant.install.plugins.shared import SharedFiles, reading_right
from agent_assistant.install.plugins.sources import Source, is_text, with_ignore_files
from agent_assistant.install.programs.offers import Offer, leaves_its_plugin
from agent_assistant.library.registry import OVERRIDES

if TYPE_CHECKING:
    from agent_assistant.install.plugins.whole import WholePlugin


class Rendering:
    """`loose` are the items to render one by one, and `complete` adds the rest to what comes of that."""

    def __init__(self, items: list[Item], sources: dict[str, Source], target: Target) -> None:
        """`sources` are all packs, in the order in which they have the right to a name."""
        self.items = [item.as_seen_by(target.name) for item in items]
        self.sources, self.target = sources, target
        self.shared = {name: SharedFiles(source, target) for name, source in sources.items()}
        self.rewriters: dict[tuple[str, str], Rewriter] = {}
        self.calls: dict[str, Calls] = {}  # by pack
        self.whole = self._whole_plugins()
        for item, new in self.pairs:
            if isinstance(new, Skill) and (new.pack, new.source) == (item.pack, item.source) and self._is_meant(item):
                self.shared[item.pack].add_skill(item, skills.folder_of(new, target))
        self.named = list({id(new): new for _, new in self.pairs}.values())

    def loose(self) -> list[Item]:
        return list(map(self._rewritten, self.named))

    def preview(self) -> list[Wanted]:
        """What would be installed under which name, without the work of placing every file."""
        self.target.notes.extend(self._notes())
        listed = (listed_item(item, self.target) for item in self.items if self._is_in_whole(item))
        return [*render(self.named, self.target), *filter(None, listed)]

    def complete(self, wanted: list[Wanted], offers: dict[str, Offer]) -> None:
        if not self.target.project:
            _ignore_credentials_of_skills(wanted, offers)
        for whole in (self._whole_plugin(*key) for key in self.whole):
            wanted += [whole.wanted(), *filter(None, (listed_item(item, self.target) for item in whole.items))]
            offers |= {whole.label: offer} if (offer := whole.offer()) else {}
        for files in filter(None, map(self._shared_files, self.shared.values())):
            offers |= dict(self._relying_on(files, wanted, offers))
            wanted.append(files)
        self.target.notes.extend(self._notes())

    def main_outputs(self, item: Item) -> list[Output]:
        """The file or entry that makes the assistant load one of the items."""
        if self._is_in_whole(item):
            return self._whole_plugin(item.pack, item.plugin).outputs_for(item)
        seen = item.as_seen_by(self.target.name)
        named = [new for old, new in self.pairs if old == seen]
        return [one.outputs[0] for one in render(list(map(self._rewritten, named)), self.target)]

    def _whole_plugin(self, pack: str, name: str) -> "WholePlugin":
        from agent_assistant.install.plugins.whole import WholePlugin

        items = list(filter(self._is_in_whole, self._items_of(pack, name)))
        return WholePlugin(self.whole[pack, name], items, self.overrides, self.shared[pack])

    def _whole_plugins(self) -> dict[tuple[str, str], Plugin]:
        if self.target.project or not self.target.spec.plugins.user:
            return {}
        by_folder: dict[str, tuple[str, Plugin]] = {}
        for pack, plugin in self._plugins():
            if plugin.origin == self.target.name:
                by_folder.setdefault(folder_for(plugin, self.target), (pack, plugin))
        return {(pack, plugin.name): plugin for pack, plugin in by_folder.values()}

    def _holder_of_its_folder(self, plugin: Plugin) -> str | None:
        """The pack whose whole plugin is where this one would have been."""
        holders = {folder_for(whole, self.target): pack for (pack, _), whole in self.whole.items()}
        return holders.get(folder_for(plugin, self.target)) if plugin.origin == self.target.name else None

    def _plugins(self) -> list[tuple[str, Plugin]]:
        return [(name, plugin) for name, source in self.sources.items() for plugin in source.pack.plugins.values()]

    def _items_of(self, pack: str, plugin: str) -> list[Item]:
        return [item for item in self.items if item.plugin == plugin and item.pack == pack]

    def _is_meant(self, item: Item) -> bool:
        return is_meant_for(item, self.target.name)

    def _is_in_whole(self, item: Item) -> bool:
        """A plugin's loader reads no rules, and its folder has nothing of the marketplace around it."""
        if (item.pack, item.plugin) not in self.whole or not self._is_meant(item):
            return False
        if isinstance(item, Hook | Server):
            return item.label not in self.overrides and not leaves_its_plugin(item)
        return item.kind in CALLED_BY_NAME

    @cached_property
    def overrides(self) -> dict[str, Item]:
        return {item.label: item for item in self.items if item.pack == OVERRIDES}

    @cached_property
    def _with_own_servers(self) -> set[str]:
        """The whole plugins that hold servers, whose tools so keep the plugin's name."""
        return {item.plugin for item in self.items if isinstance(item, Server) and self._is_in_whole(item)}

    @cached_property
    def pairs(self) -> list[tuple[Item, Item]]:
        """Each item that is in no whole plugin, with the one that is installed for it."""
        loose = [item for item in self.items if not self._is_in_whole(item)]
        installed = {id(item): new for item, new in named(sorted(loose, key=self._rank), self.target)}
        return [(item, installed[id(item)]) for item in loose]

    def _rank(self, item: Item) -> tuple[int, int]:
        plugins = list(self.sources[item.pack].pack.contents.plugins)
        return list(self.sources).index(item.pack), plugins.index(item.plugin) if item.plugin else -1

    def _rewritten(self, item: Item) -> Item:
        """The built-in items speak of no plugin, and stay byte for byte as they are."""
        if item.plugin not in self._with_own_servers:
            item = with_plain_tools(item)
        if item.pack == BUILTIN or item.kind not in (*CALLED_BY_NAME, "rule") or not self._is_meant(item):
            return item
        return self._rewriter(item.pack, item.plugin).item(item) if may_change(item) else item

    def _rewriter(self, pack: str, plugin: str) -> Rewriter:
        if (pack, plugin) not in self.rewriters:
            resolver = Resolver(self.sources[pack], plugin, self._items_of(pack, plugin))
            if pack not in self.calls:
                self.calls[pack] = Calls(self.pairs, pack, self.target)
            calls = Calls((pair for pair in self.pairs if pair[0].plugin == plugin), pack, self.target)
            calls.fall_back_on(self.calls[pack])  # a name means the caller's own plugin's item first
            self.rewriters[pack, plugin] = Rewriter(self.shared[pack], plugin, resolver, calls)
        return self.rewriters[pack, plugin]

    def _shared_files(self, shared: SharedFiles) -> Wanted | None:
        """Each file that comes along may refer to more."""
        pack, files, done = shared.source.pack.name, list[File](), set[str]()
        while due := sorted(shared.brought.keys() - done):
            done.update(due)
            for file in filter(None, map(shared.source.read, due)):
                files.append(self._rewriter(pack, shared.brought[file.path]).shared_file(file))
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

    def _notes(self) -> Iterator[Note]:
        plugins, title = self._plugins(), self.target.spec.title
        present = {plugin.name for _, plugin in plugins}
        for pack, plugin in plugins:
            label = f"plugin {plugin.name}"
            if missing := [name for name in manifest.dependencies(plugin) if name not in present]:
                yield Note(f"depends on {', '.join(missing)}, which no pack of yours holds", label)
            if (pack, plugin.name) in self.whole:
                continue
            if self.target.project and self.target.spec.plugins.user and plugin.origin == self.target.name:
                reason = f"{title} loads a project's plugin only from the top folder of a trusted project"
                yield Note(f"is installed as separate items, because {reason}", label)
            if holder := self._holder_of_its_folder(plugin):
                yield Note(
                    f"of {pack} is installed as separate items, because {holder} has one of that name too", label
                )
            if lost := self.sources[pack].only_for_whole(plugin):
                yield Note(f"goes without what only a whole plugin can have ({', '.join(lost)})", label)


def _ignore_credentials_of_skills(wanted: list[Wanted], offers: dict[str, Offer]) -> None:
    for skill in (one for one in wanted if one.kind == "skill"):
        skill.outputs[:] = with_ignore_files(skill.outputs)
        if offer := offers.get(skill.label):
            offers[skill.label] = replace(offer, ungranted=with_ignore_files(offer.ungranted))
