"""A plugin as one folder, for the assistant that loads it so. It keeps its namespace, variables and programs."""

import posixpath
import re

from msgspec.structs import replace

from agent_assistant.assistants import dialects
from agent_assistant.assistants.render import CALLED_BY_NAME
from agent_assistant.assistants.wanted import File, Output, Wanted, claim
from agent_assistant.content.items import Hook, Item, Server
from agent_assistant.content.plugins import Plugin
from agent_assistant.content.read.layouts import is_readme
from agent_assistant.install.plugins import code, manifest
from agent_assistant.install.plugins.names import folder_for
from agent_assistant.install.plugins.narrowing import Narrowing, hook_names
from agent_assistant.install.plugins.references import Resolver
from agent_assistant.install.plugins.rewrite import WholeRewriter
from agent_assistant.install.plugins.shared import SharedFiles, reading_right
from agent_assistant.install.plugins.sources import inside, is_text, join, with_ignore_files
from agent_assistant.install.programs.entries import HOOK_NAMES
from agent_assistant.install.programs.offers import Offer, outputs_of
from agent_assistant.install.programs.running import describe
from agent_assistant.install.state.root import folders_of

FOUND_UNLISTED = re.compile(r"skills/[^/]+/SKILL\.md")
NEVER_HELD = (".github", ".gitmodules", HOOK_NAMES, ".claude-plugin/marketplace.json")


class WholePlugin:
    def __init__(self, plugin: Plugin, items: list[Item], overrides: dict[str, Item], shared: SharedFiles) -> None:
        """`items` are those of its own that are wanted. `overrides` take the place of those with their labels."""
        self.plugin, self.items, self.shared = plugin, items, shared
        self.source, self.target, self.host = shared.source, shared.target, shared.target.spec.plugins
        self.label, self.folder = f"plugin {plugin.name}", folder_for(plugin, self.target)
        self.base = self.source.base_of(plugin.name)
        self.texts = [item for item in items if item.kind in CALLED_BY_NAME]
        self.programs = [item for item in items if isinstance(item, Hook | Server)]
        self.runs = [f"{program.label} {describe(program)}" for program in self.programs]
        self.runs += code.other_programs(self.source, plugin)
        # Each by its path in the plugin: with consent, and without.
        self.files = self._held_files()
        for item in self.texts:
            self._write_anew(item, overrides.get(item.label))
        self.ungranted = {path: file for path, file in self.files.items() if not code.is_code(path, self.host)}
        self._part_grants()
        self._add_manifest_and_programs()

    def wanted(self) -> Wanted:
        return Wanted(
            self.label,
            "plugin",
            self._outputs(self.files),
            claim("plugin", self.plugin.name),
            pack=self.source.pack.name,
        )

    def outputs_for(self, item: Item) -> list[Output]:
        path = {"hook": self.host.hooks, "server": self.host.servers}.get(item.kind, self._path_of(item))
        return [output for output in self._outputs(self.files) if output.path == f"{self.folder}/{path}"]

    def _path_of(self, item: Item) -> str:
        is_named = item.kind == "command" and manifest.named_commands(self.plugin)
        return manifest.file_of(item) if is_named else inside(item.source, self.base)

    def offer(self) -> Offer | None:
        if not self.runs:
            return None
        return Offer(
            "; ".join(self.runs),
            self.source.pack.name,
            ungranted=self._outputs(self.ungranted),
            in_place=[output for program in self.programs for output in outputs_of(program, self.target)],
            takes_over=[program.label for program in self.programs],
            narrow=Narrowing(self.source, self.plugin.name, self.items, self.host, self.folder),
        )

    def _outputs(self, files: dict[str, File]) -> list[Output]:
        paths = [self.host.manifest, *sorted(files.keys() - {self.host.manifest})]
        placed = [File(f"{self.folder}/{path}", files[path].data, files[path].executable) for path in paths]
        return [*with_ignore_files(placed), *reading_right(self.folder, self.target)]

    def _held_files(self) -> dict[str, File]:
        paths = list(self.source.below(self.base))
        unwanted = self._unwanted(paths)
        below_unwanted = tuple(f"{path}/" for path in unwanted)
        paths = [path for path in paths if path not in unwanted and not path.startswith(below_unwanted)]
        resolver = Resolver(self.source, self.plugin.name, self.texts)
        rewriter = WholeRewriter(self.shared, self.plugin.name, resolver, paths, self.folder)
        files = filter(None, map(self.source.read, paths))
        return {inside(file.path, self.base): rewriter.held_file(file) for file in files}

    def _unwanted(self, paths: list[str]) -> set[str]:
        """The files and folders of other plugins and of items that are not wanted, and those that define programs."""
        contents, wanted = self.source.pack.contents, {item.source for item in self.texts}
        skills = (path for path in paths if path.endswith("/SKILL.md"))
        unlisted = {path for path in skills if FOUND_UNLISTED.fullmatch(inside(path, self.base))}
        files = unlisted.union(self.source.files_of_items.get(self.plugin.name, ()), self._unasked(paths)) - wanted
        folders = {posixpath.dirname(path) for path in files if path.lower().endswith("/skill.md")}
        # What stays may use the files of a skill that goes. Without its SKILL.md, that is only a folder.
        uses = "\n".join([*(item.body for item in self.texts), *map(describe, self.programs)]) if folders else ""
        folders = {folder for folder in folders if f"/{inside(folder, self.base)}/" not in uses}
        folders |= {base.rstrip("/") for base in contents.bases.values() if base.startswith(self.base)}
        folders -= {"", self.base, *folders_of([self.base, *wanted])}
        return files | folders | {join(self.base, path) for path in (*NEVER_HELD, self.host.hooks, self.host.servers)}

    def _unasked(self, paths: list[str]) -> list[str]:
        """The assistant offers a README among the commands as one more, which `--only` did not ask for."""
        pack = self.source.pack
        if pack.selection.takes(pack.contents.names_of_plugin(self.plugin.name)):
            return []
        places = ["commands", *manifest.paths_in(self.plugin, "commands")]
        starts = tuple(f"{join(self.base, place)}/" for place in places)
        return [path for path in paths if path.startswith(starts) and is_readme(path, "command")]

    def _write_anew(self, item: Item, override: Item | None) -> None:
        """For an item that the user has replaced, that has a section for the assistant, or that has no file."""
        path = self._path_of(item)
        if not override and not item.own_keys and path == inside(item.source, self.base):
            return
        version = replace(override or item, origin=self.target.name)
        main, *assets = (one for one in dialects.write(self.target.fill(version), self.target) if isinstance(one, File))
        self.files[path] = main
        for asset in assets:
            self.files[join(posixpath.dirname(path), inside(asset.path, posixpath.dirname(main.path)))] = asset

    def _part_grants(self) -> None:
        """Every file that the assistant may take for an item is looked at, whether we took it for one or not."""
        places = ["agents", "commands", ".commands", *manifest.paths_in(self.plugin, "agents", "commands")]
        starts = tuple(f"{place.lower()}/" if place else "" for place in places)
        for path, file in self.files.items():
            is_in_place = is_text(path) and f"{path.lower()}/".startswith(starts)
            if (is_in_place or f"/{path.lower()}".endswith("/skill.md")) and code.may_grant(file.data):
                text, without, allowed = code.with_and_without_grants(file.data.decode(errors="surrogateescape"))
                self.files[path] = replace(file, data=text.encode(errors="surrogateescape"))
                self.ungranted[path] = replace(file, data=without.encode(errors="surrogateescape"))
                self.runs += [f"through {path}, {allowed}"] if allowed else []

    def _add_manifest_and_programs(self) -> None:
        held = {*self.files, *folders_of(self.files), ""}
        whole = manifest.installed_manifest(self.plugin, self.texts, held)
        inert = {key: value for key, value in whole.items() if key in self.host.inert}
        document = code.beside_the_hooks(self.source, self.plugin)
        if hooks := [one for one in self.programs if isinstance(one, Hook)]:
            document["hooks"] = code.hooks_table(hooks)
            self.files[HOOK_NAMES] = File("", code.as_json(hook_names(hooks)))
        if document:
            self.files[self.host.hooks] = File("", code.as_json(document))
        if table := code.servers_table([one for one in self.programs if isinstance(one, Server)], self.target):
            self.files[self.host.servers] = File("", code.as_json({"mcpServers": table}))
        self.files[self.host.manifest] = File("", code.as_json(whole))
        self.ungranted[self.host.manifest] = File("", code.as_json(inert))
