"""Fetching only the plugins and skills that were asked for, where the rest can be shown not to matter.

A part is an ordinary folder, which must install exactly as the whole would. In any doubt, the whole is fetched.
"""

import os
import posixpath
import re
import shutil
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from agent_assistant.base.errors import Failure
from agent_assistant.content.items import TEXT_KINDS, Item
from agent_assistant.content.read.components import LOADERS
from agent_assistant.content.read.layouts import KIND_OF_FILE, SETTINGS, Found
from agent_assistant.content.read.marketplace import MARKETPLACES
from agent_assistant.content.read.tree import Tree, is_ignored
from agent_assistant.content.selection import Selection, matches
from agent_assistant.install.plugins.references import Resolver, references_in
from agent_assistant.install.plugins.sources import Source, inside, is_within, join
from agent_assistant.install.state.root import folders_of
from agent_assistant.library.candidates import candidates
from agent_assistant.library.contents import Contents
from agent_assistant.library.credentials import holds_credentials
from agent_assistant.library.pack import Pack
from agent_assistant.packs import filters
from agent_assistant.packs.commits import LINK, Commit
from agent_assistant.packs.git import PartWriter

# The files that say what a pack holds, by their last name.
DECLARATIONS = {posixpath.basename(file) for file in (*LOADERS, *MARKETPLACES, *KIND_OF_FILE, *SETTINGS)}
_CLIMB = re.compile(r"(?:\.\.[/\\](?<![\w.]\.\..))+(?:\.\.(?![\w.])|[\w.@+%-]*)|\.\.(?<=/\.\.)(?![\w.])")


def writer(name: str, selection: Selection) -> PartWriter | None:
    """None if only the whole pack can tell what the selection takes."""
    return partial(_write, name, selection) if selection.is_definite else None


def _write(name: str, selection: Selection, commit: Commit, destination: Path) -> bool:
    try:
        if _Part(name, selection, commit).write(destination):
            return True
    except Failure:
        pass  # the whole pack will say what is wrong, in its own words
    shutil.rmtree(destination)
    destination.mkdir()
    return False


class _Listing(Tree):
    """The whole pack, but for its links, as a tree whose files are fetched if they are read."""

    def __init__(self, commit: Commit, at_hand: dict[str, bytes]) -> None:
        self._commit, self._at_hand = commit, at_hand
        super().__init__(Path())

    def _walk(self, folder: str, prefix: str, above: tuple[str, ...]) -> None:
        for names in sorted(path.split("/") for path, mode in self._commit.modes.items() if mode != LINK):
            if not any(map(is_ignored, names)):
                path = "/".join(names)
                self.sizes[path] = len(self._at_hand.get(path, b""))

    def data(self, path: str) -> bytes:
        if path not in self._at_hand:
            self._at_hand |= self._commit.read([path])
        return self._at_hand[path]


class _Part:
    def __init__(self, name: str, selection: Selection, commit: Commit) -> None:
        self.name, self.commit, self.asked = name, commit, selection
        self.selection = replace(selection, exclude=())  # so that an exclusion can be undone without fetching
        self.globs = (*(glob.rpartition(":")[2] for glob in selection.sought), selection.plugin)
        self.links = [path for path, mode in commit.modes.items() if mode == LINK]
        self.top_settings = [path for path in commit.files if "/" not in path and path.lower().endswith(".toml")]

    def write(self, destination: Path) -> bool:
        if "pack.toml" in map(str.lower, self.top_settings):  # a template can include any file
            return False
        named = self._named_folders()
        tree = self._listing(named)
        whole = Contents(self.name, tree, self.selection, {}, templated=False)
        chosen = candidates(whole)
        if chosen is None or (units := self._units(whole, chosen)) is None:
            return False
        links = {link: join(posixpath.dirname(link), os.fsdecode(tree.data(link))) for link in self.links}
        aliases = _aliases(links, units, whole)
        if any(self._may_matter(link, links[link], units | named) for link in links.keys() - aliases.values()):
            return False
        self.commit.write([*self._files_in(units), *aliases.values(), *self._declarations(whole)], destination)
        part = Pack(self.name, destination, self.selection, is_fetched=True)
        in_part = [one for one in candidates(part.contents) or () if not _is_in(one.path, aliases)]
        is_read_alike = in_part == chosen and part.contents.remotes == whole.remotes
        return is_read_alike and self._is_enough(part, {*units, *aliases})

    def _is_enough(self, part: Pack, units: set[str]) -> bool:
        items = filters.read_whole(part)
        filters.check(part, items, self.asked)
        if not all(_is_in(item.source, units) or item.source in MARKETPLACES for item in items):
            return False  # a server elsewhere has a name that was asked for
        return _stands_alone(part, items, units, self.commit.files)

    def _listing(self, named: set[str]) -> Tree:
        """Each request takes a while, so all that is likely to be needed comes with one."""
        likely = self._files_in(named)
        texts = [path for path in self.commit.files if path.rpartition("/")[2].lower() in DECLARATIONS]
        texts += [*self.links, *(path for path in likely if path.lower().endswith("/skill.md"))]
        self.commit.fetch([*texts, *likely, *self.top_settings])
        return _Listing(self.commit, self.commit.read(texts))

    def _named_folders(self) -> set[str]:
        """Those with a name that was asked for, each with the plugin around it."""
        named = set()
        for folder in folders_of(self.commit.files):
            if self._is_named(folder):
                plugins = (above for above in folders_of([folder]) if self._manifests(f"{above}/"))
                named.add(max(plugins, key=len, default=folder))
        return named

    def _is_named(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        return matches(self.globs, [path, name, f"skills/{name}", f"plugins/{name}"])

    def _units(self, whole: Contents, chosen: list[Found]) -> set[str] | None:
        """The folders to take, since a plugin is installed with all its files and so is a skill. None for the whole."""
        if any(one.kind in ("team", "workflow") for one in whole.found):
            return None
        if any(one.fault or not (one.plugin or one.kind == "skill") for one in chosen):
            return None
        plugins = {name for name in whole.plugins if self.selection.takes(whole.names_of_plugin(name))}
        plugins |= {one.plugin for one in chosen if one.plugin}
        units = {whole.bases[name].rstrip("/") for name in plugins}
        units |= {posixpath.dirname(one.path) for one in chosen if not one.plugin}
        return None if "" in units else units

    def _declarations(self, whole: Contents) -> Iterator[str]:
        """From outside the units. Any file of programs may hold a name that was asked for, or a secret to hide."""
        yield from self.top_settings
        yield from (file for file in MARKETPLACES if file in self.commit.files)
        yield from self._manifests("")
        for one in whole.found:
            if one.kind not in TEXT_KINDS:
                yield from (one.path, *self._manifests(one.base))

    def _may_matter(self, link: str, target: str, folders: set[str]) -> bool:
        """Whether a link, which the listing does not follow, could change what is found in or about these folders."""
        is_a_declaration = link.lower().endswith((".json", "plugin"))
        is_named = matches(self.globs, folders_of([link])) or self._is_named(link.removesuffix(".md"))
        overlaps = any(is_within(end, one) or is_within(one, end) for end in (link, target) for one in folders)
        return is_a_declaration or is_named or overlaps

    def _manifests(self, base: str) -> list[str]:
        return [base + file for file in LOADERS if base + file in self.commit.files]

    def _files_in(self, folders: Iterable[str]) -> list[str]:
        starts = tuple(f"{folder}/" for folder in folders)
        return [path for path in self.commit.files if path.startswith(starts)]


def _is_in(path: str, folders: Iterable[str]) -> bool:
    return any(is_within(path, folder) for folder in folders)


def _aliases(links: dict[str, str], units: set[str], whole: Contents) -> dict[str, str]:
    """A repository often links its skills into each assistant's folder. Each such second path, with its link."""
    plugins = [base.rstrip("/") for base in whole.bases.values()]
    return {
        join(link, inside(unit, target)): link
        for link, target in links.items()
        for unit in units
        if target and is_within(unit, target) and not _is_in(link, [target, *plugins]) and unit not in plugins
    }


def _stands_alone(part: Pack, items: list[Item], units: set[str], all_files: Iterable[str]) -> bool:
    """Whether no file of the units may lead to one outside them."""
    source = Source(part)
    source.files = dict.fromkeys(all_files, 0)  # so that a path is followed as it would be in the whole
    for unit in units:
        is_a_plugin = f"{unit}/" in part.contents.bases.values()
        for path in (path for path in part.tree.sizes if is_within(path, unit)):
            if is_a_plugin and holds_credentials(path):  # it is copied if any file of the pack names it
                return False
            text = part.tree.data(path).decode(errors="replace")
            starts = [folder for folder in folders_of([path]) if is_within(folder, unit)]
            ends = list(filter(source.has, (join(start, climb) for climb in _climbs(text) for start in starts)))
            if not is_a_plugin:
                ends += _from_the_top(Resolver(source, "", items), text, path, unit)
            if not all(is_within(end, unit) for end in ends):
                return False
    return True


def _from_the_top(resolver: Resolver, text: str, path: str, skill: str) -> Iterator[str]:
    """Without a plugin, the root variable and the place where it is installed both stand for the whole pack."""
    for _, _, reference in references_in(text):
        if reference.form == "root":
            yield ""
        elif (end := resolver.resolve(reference, path, skill)) is not None:
            yield end


def _climbs(text: str) -> set[str]:
    """Each path that goes up, as far as its first name, with and without a full stop that may end the sentence."""
    climbs = {climb.replace("\\", "/") for climb in _CLIMB.findall(text)}
    return climbs | {re.sub(r"(?<=[^./])\.+$", "", climb) for climb in climbs}
