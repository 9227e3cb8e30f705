"""What a pack holds: what its manifests declare or, without any, what its layout suggests."""

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from agent_assistant.assistants.origins import maker_of, set_up_folders
from agent_assistant.base import jsonc
from agent_assistant.base.errors import Failure, unknown
from agent_assistant.content.items import Note
from agent_assistant.content.plugins import Plugin
from agent_assistant.content.read.components import KIND_OF_FIELD, LOADERS, Components, as_list, commands_of_extension
from agent_assistant.content.read.layouts import (
    NOT_CONTENT,
    Found,
    all_as_commands,
    guess_items,
    in_dot_folders,
    is_conventional,
)
from agent_assistant.content.read.marketplace import MARKETPLACES, Entry, Remote, read_marketplace
from agent_assistant.content.read.tree import Tree
from agent_assistant.content.selection import Selection, found_names, matches, plugin_names, tidy

MOST_UNASKED = 20  # a marketplace with more plugins in other repositories is a directory to choose from
GENERIC_MANIFEST = "plugin.json"  # many programs have a file of this name
_NESTED_MANIFEST = r"((?:[^./][^/]*/)+)(?:\.(?:\w+-)?plugin/plugin|\.github/plugin/plugin|gemini-extension)\.json"


class Contents:
    def __init__(
        self, name: str, tree: Tree, selection: Selection, fetched: Mapping[str, Path], *, templated: bool
    ) -> None:
        """`fetched` has the folder of each plugin that has been brought from another repository."""
        self.name, self.tree, self.selection, self.templated = name, tree, selection, templated
        self.fetched = fetched
        self.marketplace = read_marketplace(tree)
        self.plugins: dict[str, Plugin] = {}
        self.bases: dict[str, str] = {}  # where each plugin's files are in the tree
        self.listed_as: dict[str, str] = {}  # a marketplace may call a plugin by another name
        self.found: list[Found] = []
        self.notes: list[Note] = []
        self.entries = self._entries()
        if not templated:  # a pack.toml is a manifest too, and asks for our own layout
            for entry in self.entries:
                self._add(entry, fetched.get(entry.name))
        self.found += self._beside_the_plugins()
        self.found += self._permissions()
        self.found += self._asked_for()

    @property
    def undeclared(self) -> list[Found]:
        """What looks like an item, though no manifest declares it."""
        paths, names = {one.path for one in self.found}, {(one.kind, one.name) for one in self.found if one.name}
        others = (one for one in self._guessed if one.path not in paths and (one.kind, one.name) not in names)
        return [one for one in others if not one.guessed]

    @property
    def hidden(self) -> list[Found]:
        """The items that are passed over because they are in a dot folder."""
        known = {one.path for one in (*self.found, *self._guessed)}
        return [one for one in in_dot_folders(self.tree, templated=self.templated) if one.path not in known]

    @property
    def hidden_skills(self) -> list[Found]:
        return [one for one in self.hidden if one.kind == "skill"]

    @property
    def remotes(self) -> dict[str, Remote]:
        """The plugins in other repositories that the selection needs."""
        selection = self.selection
        listed = {entry.name: entry.remote for entry in self.entries if entry.remote and not self.templated}
        local = [names for one in self.found if not self.tree.is_mounted(one.path) for names in found_names(one)]
        known = [*local, *(names for entry in self.entries for names in plugin_names(entry.name, ""))]
        may_hold_it = not selection.only or not all(matches([glob], known) for glob in selection.only)

        def is_needed(name: str) -> bool:
            names = plugin_names(name, "")
            if self.is_asked_for(name):
                return matches(selection.include, names) or not matches(selection.exclude, names)
            return may_hold_it and len(listed) <= MOST_UNASKED and not matches(selection.exclude, names)

        return {name: remote for name, remote in listed.items() if is_needed(name)}

    @property
    def names(self) -> list[str]:
        """All that a glob can match before any file is read."""
        return self.names_of_plugins + [name for one in self.found for name in found_names(one)]

    @cached_property
    def names_of_plugins(self) -> list[str]:
        folders = {entry.name: entry.base or "" for entry in self.entries if entry.name} | self.bases
        return [name for plugin, folder in folders.items() for name in plugin_names(plugin, folder)]

    def names_of_plugin(self, plugin: str) -> list[str]:
        """All that a glob may call it."""
        names = (plugin, self.listed_as.get(plugin, plugin))
        return [one for name in names for one in plugin_names(name, self.bases.get(plugin, ""))]

    def is_asked_for(self, plugin: str) -> bool:
        """Whether the user asked for this plugin, or for an item of it, by name."""
        globs = [glob.partition(":")[0] for glob in self.selection.sought]
        return bool(self.selection.plugin) or matches(globs, plugin_names(plugin, ""))

    def _entries(self) -> list[Entry]:
        entries = self._listed() if self.marketplace else self._unlisted()
        if not (wanted := self.selection.plugin):
            return entries
        chosen = [entry for entry in entries if wanted.lower() in (entry.name.lower(), self._own_name(entry).lower())]
        if not chosen:
            raise unknown("plugin", wanted, {entry.name or self._own_name(entry) for entry in entries})
        return chosen

    def _listed(self) -> list[Entry]:
        assert self.marketplace
        entries = self.marketplace.entries
        if MARKETPLACES[self.marketplace.file] not in self.tree.sizes or any(one.base == "" for one in entries):
            return entries
        # A plugin that is its own marketplace often lists itself by its URL.
        top = self._own_name(Entry("", base=""))
        listing = next((entry for entry in entries if entry.name == top), Entry(top))
        if listing.base is not None or (listing.remote and listing.remote.folder):
            return entries
        others = [entry for entry in entries if entry is not listing]
        return [replace(listing, base="", remote=None, obstacle=""), *others]

    def _unlisted(self) -> list[Entry]:
        if any(file != GENERIC_MANIFEST for file in self._manifests("")):
            return [Entry("", base="")]
        manifests = (re.fullmatch(_NESTED_MANIFEST, path) for path in self.tree.sizes if path.endswith(".json"))
        bases = {found[1] for found in manifests if found}
        nested = [base for base in sorted(bases) if not NOT_CONTENT & {*base.lower().split("/")}]
        nested = [base for base in nested if self._manifests(base) and f"{base}SKILL.md" not in self.tree.sizes]
        tops = [""] if self._is_a_plugins(GENERIC_MANIFEST) else []
        return [Entry(posixpath.basename(base[:-1]), base=base) for base in tops or nested]

    def _is_a_plugins(self, file: str) -> bool:
        try:
            manifest = self._manifest(file)
        except ValueError:
            return False
        return "name" in manifest and bool(Components(self.tree, "", file, manifest, LOADERS[file]).found)

    def _manifests(self, base: str) -> list[str]:
        first = MARKETPLACES[self.marketplace.file] if self.marketplace else ""
        return sorted((file for file in LOADERS if base + file in self.tree.sizes), key=lambda file: file != first)

    def _manifest(self, path: str) -> dict[str, Any]:
        """Empty if there is no such file."""
        try:
            manifest = jsonc.loads(self.tree.text(path)) if path in self.tree.sizes else {}
        except (Failure, RecursionError) as error:
            raise ValueError(str(error)) from error
        if not isinstance(manifest, dict) or not isinstance(manifest.get("name", ""), str):
            raise ValueError("it is not a manifest with a `name` as text")
        return manifest

    def _own_name(self, entry: Entry) -> str:
        files = self._manifests(entry.base) if entry.base is not None else []
        try:
            return str(self._manifest(f"{entry.base}{files[0]}").get("name", "")) if files else ""
        except ValueError:
            return ""

    def _add(self, entry: Entry, fetched: Path | None) -> None:
        base = entry.base
        if entry.remote and fetched:
            base = f"@{quote(entry.name, safe='')}/"
            self.tree.mount(base.rstrip("/"), fetched)
        if base is None or not self.tree.below(base):
            if not entry.remote:
                self._report(entry.name, entry.obstacle or f"its folder {base} is missing, or leaves the pack")
            return
        readings = []
        for file in self._manifests_to_try(replace(entry, base=base)):
            try:
                readings.append(self._read(entry, base, file))
            except (ValueError, Failure) as error:
                self.found.append(Found("skill", base + file, "", base, plugin=entry.name, fault=str(error)))
                return
            if readings[-1][1].found:
                break
        plugin, components = readings[-1] if readings[-1][1].found else readings[0]
        if self.bases.setdefault(plugin.name, base) != base:
            self._report(plugin.name, f"the one in {base} has the name of the one in {self.bases[plugin.name] or './'}")
            return
        self.plugins.setdefault(plugin.name, plugin)
        self.listed_as.setdefault(plugin.name, entry.name or plugin.name)
        self.found += components.found
        if not {"commands", "skills"} & entry.fields.keys() and "commands" not in plugin.manifest:  # or else it chose
            self.found += commands_of_extension(self.tree, base, plugin.name, components.found)
        for fault in (*components.faults, *_lost_limits(plugin)):
            self._report(plugin.name, fault)

    def _manifests_to_try(self, entry: Entry) -> list[str]:
        files = self._manifests(entry.base or "")
        has_its_own = files not in ([], [GENERIC_MANIFEST]) or self._own_name(entry)
        if self.marketplace and not has_its_own:
            return [MARKETPLACES[self.marketplace.file]]  # read as if it were empty, which leaves the entry's fields
        return files

    def _read(self, entry: Entry, base: str, file: str) -> tuple[Plugin, Components]:
        own, loader = self._manifest(base + file), LOADERS[file]
        manifest = _merged(own, entry)
        manifest["name"] = own.get("name") or entry.name or self.name
        for field in ("agents", "commands"):  # an entry's paths add to the usual folder, where a manifest's replace it
            if field in entry.fields and field not in own and self.tree.below(base + field):
                manifest[field] = [f"./{field}", *as_list(manifest[field])]
        if base == "" and "skills" in entry.fields:  # plugins that share the top each take their own skills
            loader = replace(loader, adds=tuple(field for field in loader.adds if field != "skills"))
        written_in = self.marketplace.file if self.marketplace and not own and not entry.remote else base + file
        plugin = Plugin(manifest["name"], self.tree.locate(base).rstrip("/\\"), maker_of(file), manifest)
        components = Components(self.tree, base, written_in, manifest, loader)
        if "agents" in manifest and loader.wants_agent_files:
            manifest["agents"] = [f"./{one.path[len(base) :]}" for one in components.found if one.kind == "agent"]
        return plugin, components

    def _report(self, plugin: str, text: str) -> None:
        if self.selection.takes(self.names_of_plugin(plugin)):
            self.notes.append(Note(text, f"plugin {plugin}", skipped=True))

    @cached_property
    def _guessed(self) -> list[Found]:
        bases = {entry.base for entry in self.entries if entry.base} | {""}
        found = guess_items(self.tree, bases, set_up_folders(), templated=self.templated)
        has_a_layout = self.templated or self.entries or not all(one.guessed for one in found)
        return all_as_commands(self.tree) if self.name == "commands" and not has_a_layout else found

    def _beside_the_plugins(self) -> list[Found]:
        if self.templated and self.selection.plugin:
            return [one for one in self._guessed if one.base == self.entries[0].base]
        if self.templated or not self.entries:
            return self._guessed
        if self.selection.plugin or "" in self.bases.values():
            return []
        # A marketplace speaks for the whole pack, unless its plugins are empty until some build step fills them.
        is_local = (one.kind != "server" and not self.tree.is_mounted(one.path) for one in self.found)
        if self.marketplace and any(is_local):
            return []
        return [one for one in self.undeclared if not one.base and is_conventional(one)]

    def _permissions(self) -> list[Found]:
        """No manifest has a field for these."""
        bases = {*self.bases.values()} if self.selection.plugin else {"", *self.bases.values()}
        if not any(f"{base}permissions.toml" in self.tree.sizes for base in bases):
            return []
        plugins = {base: name for name, base in self.bases.items()}
        ours = (one for one in self.undeclared if one.base in bases and one.path == f"{one.base}permissions.toml")
        return [replace(one, plugin=plugins[one.base]) if one.base else one for one in ours]

    def _asked_for(self) -> list[Found]:
        """A glob that fits nothing that is declared may name something that is not."""
        if not self.selection.sought:
            return []
        declared = self.names
        unmet = [glob for glob in self.selection.sought if not matches([glob], declared)]
        others = self.undeclared if unmet else []
        # A repository's own items, such as those in .claude/, are taken only by their path.
        if paths := [glob for glob in unmet if tidy(glob).startswith(".")]:
            others += [one for one in self.hidden if matches(paths, found_names(one))]
        return [one for one in others if matches(unmet, found_names(one))]


def _lost_limits(plugin: Plugin) -> list[str]:
    """What an extension excludes of its servers' tools goes with those servers."""
    if "excludeTools" not in plugin.manifest:
        return []
    from agent_assistant.assistants.dialects.switches import built_in_tools_off

    built_in = built_in_tools_off(plugin.manifest, plugin.origin)
    return [f"its `excludeTools` entry {tool}; a permissions.toml can deny commands" for tool in built_in]


def _merged(own: dict[str, Any], entry: Entry) -> dict[str, Any]:
    manifest = entry.fields | own
    for field in KIND_OF_FIELD.keys() & entry.fields.keys() & own.keys():
        ours, theirs = own[field], entry.fields[field]
        if not entry.is_strict or ours == theirs:
            manifest[field] = theirs
        elif isinstance(ours, dict) and isinstance(theirs, dict) and field != "hooks":
            manifest[field] = ours | theirs
        else:
            manifest[field] = as_list(ours) + [part for part in as_list(theirs) if part not in as_list(ours)]
    return manifest
