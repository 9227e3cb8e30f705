"""A library for one assistant: its own kind of plugin whole, and everything else taken apart and joined up again."""

from collections.abc import Iterator
from functools import cached_property
from operator import is_not
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agent_assistant.assistants.render import CALLED_BY_NAME, render
from agent_assistant.assistants.sharing import is_meant_for
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import Output, Wanted
from agent_assistant.content.items import BUILTIN, TEXT_KINDS, Agent, Hook, Item, Note, Server
from agent_assistant.content.plugins import Plugin
from agent_assistant.install.plugins.names import folder_for, listed_item, named
from agent_assistant.install.plugins.sources import Source, with_ignore_files
from agent_assistant.install.programs.offers import Offer
from agent_assistant.library.registry import OVERRIDES

if TYPE_CHECKING:
    from agent_assistant.install.plugins.joining import Joining
    from agent_assistant.install.plugins.server_names import ServerNames
    from agent_assistant.install.plugins.whole import WholePlugin


class Rendering:
    """`loose` are the items to render one by one, and `complete` adds the rest to what comes of that."""

    def __init__(self, items: list[Item], sources: dict[str, Source], target: Target) -> None:
        """`sources` are all packs, in the order in which they have the right to a name."""
        self.items = [item.as_seen_by(target.name) for item in items]
        self.sources, self.target = sources, target
        self.whole = self._whole_plugins()
        self.apart = [item for item in self.items if not self._is_in_whole(item)] if self.whole else self.items
        self.installed = named(self.apart, self._rank, target)  # for each of those, the one that is installed for it
        self._has_clashes = any(map(is_not, self.installed, self.apart))
        self.named = self.installed
        if self._has_clashes:  # one may stand for several, and is installed once
            self.named = list({id(new): new for new in self.installed}.values())

    def loose(self) -> list[Item]:
        items = list(map(self._with_all_denials, self.named))
        if not self._keeps_every_name():
            return list(map(self._rewritten, items))
        return [item if self.sources[item.pack].is_plain(item) else self._rewritten(item) for item in items]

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
        if "_joining" in vars(self):  # or else nothing has asked for a file
            self._joining.add_shared_files(wanted, offers)
        self.target.notes.extend(self._notes())

    def main_outputs(self, item: Item) -> list[Output]:
        """The file or entry that makes the assistant load one of the items."""
        if self._is_in_whole(item):
            return self._whole_plugin(item.pack, item.plugin).outputs_for(item)
        seen = item.as_seen_by(self.target.name)
        pairs = zip(self.apart, self.installed, strict=True)
        named = [self._with_all_denials(new) for old, new in pairs if old == seen]
        return [one.outputs[0] for one in render(list(map(self._rewritten, named)), self.target)]

    def _whole_plugin(self, pack: str, name: str) -> "WholePlugin":
        from agent_assistant.install.plugins.whole import WholePlugin

        items = list(filter(self._is_in_whole, self._joining.items_of(pack, name)))
        return WholePlugin(self.whole[pack, name], items, self.overrides, self._joining.shared[pack])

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
        if plugin.origin != self.target.name:
            return None
        holders = {folder_for(whole, self.target): pack for (pack, _), whole in self.whole.items()}
        return holders.get(folder_for(plugin, self.target))

    def _plugins(self) -> list[tuple[str, Plugin]]:
        return [(name, plugin) for name, source in self.sources.items() for plugin in source.pack.plugins.values()]

    def _is_meant(self, item: Item) -> bool:
        return is_meant_for(item, self.target.name)

    def _is_in_whole(self, item: Item) -> bool:
        """A plugin's loader reads no rules and no TOML, and its folder has nothing of the marketplace around it."""
        if (item.pack, item.plugin) not in self.whole or not self._is_meant(item):
            return False
        if isinstance(item, Hook | Server):
            from agent_assistant.install.programs.running import leaves_its_plugin

            return item.label not in self.overrides and not leaves_its_plugin(item)
        return item.kind in CALLED_BY_NAME and not item.source.lower().endswith(".toml")

    @cached_property
    def overrides(self) -> dict[str, Item]:
        return {item.label: item for item in self.items if item.pack == OVERRIDES}

    @cached_property
    def _with_own_servers(self) -> set[str]:
        """The whole plugins that hold servers, whose tools so keep the plugin's name."""
        return {item.plugin for item in self.items if isinstance(item, Server) and self._is_in_whole(item)}

    @cached_property
    def _renamed_servers(self) -> list[Server]:
        odd = [item for item in self.apart if isinstance(item, Server) and item.written_name]
        if not odd or not self.target.paths["server"]:
            return []
        from agent_assistant.assistants.dialects.servers import name_in

        return [server for server in odd if name_in(server, self.target) != server.written_name]

    @cached_property
    def _server_names(self) -> "ServerNames":
        from agent_assistant.install.plugins.server_names import ServerNames

        written = [item.written_name or item.name for item in self.apart if isinstance(item, Server)]
        new = {server.written_name: server.name for server in self._renamed_servers}
        return ServerNames({name: new.get(name, name) for name in written})

    @cached_property
    def _joining(self) -> "Joining":
        from agent_assistant.install.plugins.joining import Joining

        return Joining(self.items, list(zip(self.apart, self.installed, strict=True)), self.sources, self.target)

    def _rank(self, item: Item) -> tuple[int, int]:
        return list(self.sources).index(item.pack), self.sources[item.pack].ranks[item.plugin]

    def _keeps_every_name(self) -> bool:
        """Whether a call that is not typed, and so has no slash, is sure to stay as it is."""
        has_plugins = any(source.pack.contents.plugins for source in self.sources.values())
        if self._has_clashes or has_plugins or self._renamed_servers:
            return False
        return self.target.spec.leaves_unchanged([item.name for item in self.apart if item.pack != BUILTIN])

    def _with_all_denials(self, item: Item) -> Item:
        if not isinstance(item, Agent) or not item.denied:
            return item
        from agent_assistant.assistants.dialects.denials import with_longer_names

        return with_longer_names(item, self.apart, self.target)

    def _rewritten(self, item: Item) -> Item:
        """The built-in items speak of no plugin, and stay byte for byte as they are."""
        if item.pack == BUILTIN:
            return item
        rewriter = self._joining.rewriter(item.pack, item.plugin)
        if item.plugin and item.plugin not in self._with_own_servers:
            item = rewriter.with_plain_tools(item)
        if self._renamed_servers:
            item = self._server_names.item(item)
        return rewriter.item(item) if item.kind in TEXT_KINDS and self._is_meant(item) else item

    def _notes(self) -> Iterator[Note]:
        for server in self._renamed_servers:
            reason = "so a script or a setting of yours that names its tools needs the new name"
            yield Note(f"is {server.written_name!r} in its pack, {reason}", server.label)
        plugins, title = self._plugins(), self.target.spec.title
        present = {plugin.name for _, plugin in plugins}
        for pack, plugin in plugins:
            label = f"plugin {plugin.name}"
            if missing := [name for name in plugin.dependencies if name not in present]:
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
    for skill in [one for one in wanted if one.kind == "skill" and len(one.outputs) > 1]:
        skill.outputs[:] = with_ignore_files(skill.outputs)
        if offer := offers.get(skill.label):
            offers[skill.label] = replace(offer, ungranted=with_ignore_files(offer.ungranted))
