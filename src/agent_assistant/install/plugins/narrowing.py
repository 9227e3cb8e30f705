"""A whole plugin as it was agreed to, less what the user has excluded since. That holds while its change is refused."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from agent_assistant.assistants.dialects.servers import usable_name
from agent_assistant.assistants.render import CALLED_BY_NAME
from agent_assistant.assistants.tables import Plugins
from agent_assistant.base.formats import fingerprint
from agent_assistant.content.items import Hook, Item
from agent_assistant.content.selection import names_of
from agent_assistant.install.plugins import code, manifest
from agent_assistant.install.plugins.sources import Source, inside, join
from agent_assistant.install.programs.entries import HOOK_NAMES


def hook_names(hooks: list[Hook]) -> dict[str, str]:
    """The content of HOOK_NAMES. A hook's entry has no name, and its next version may differ from it in every field."""
    return {_fingerprint(hook.event, code.hook_entry(hook)): hook.name for hook in hooks}


def _fingerprint(event: str, entry: Any) -> str:
    return fingerprint(json.dumps([event, entry], sort_keys=True))


class Narrowing:
    def __init__(self, source: Source, plugin: str, wanted: list[Item], host: Plugins, folder: str) -> None:
        """`wanted` are the items of the pack's new version, and `folder` is where the old one is installed."""
        self.source, self.plugin, self.host, self.folder = source, plugin, host, folder
        self.base = source.base_of(plugin)
        self.wanted = wanted

    @cached_property
    def excluded(self) -> list[Item]:
        return [item for item in self.source.pack.all_left_out() if item.plugin == self.plugin]

    def __call__(self, installed: dict[str, bytes]) -> dict[str, bytes]:
        """The files that stay, each as it then is."""
        files = {inside(path, self.folder): data for path, data in installed.items()}
        gone = self._excluded_files(files)
        edits: dict[str, Callable[[dict[str, Any]], None]] = {
            self.host.hooks: lambda document: self._narrow_hooks(document, json.loads(files.get(HOOK_NAMES, b"{}"))),
            self.host.servers: self._narrow_servers,
            self.host.manifest: lambda document: _narrow_manifest(document, gone),
        }
        for path in edits.keys() & files.keys():
            with suppress(ValueError, KeyError, TypeError, AttributeError):  # the user has made it their own
                document = json.loads(files[path])
                edits[path](document)
                files[path] = files[path] if document == json.loads(files[path]) else code.as_json(document)
        return {f"{self.folder}/{path}": data for path, data in files.items() if path not in gone}

    def _excluded_files(self, files: dict[str, bytes]) -> set[str]:
        """Of a skill only its SKILL.md goes, because a program that stays may use the rest."""
        texts = [item for item in self.excluded if item.kind in CALLED_BY_NAME]
        paths = {inside(item.source, self.base) for item in texts if item.source.lower().endswith(".md")}
        paths |= {manifest.file_of(item) for item in texts if item.kind == "command"}
        programs = (path for path in files if code.is_code(path, self.host))
        return paths | {path for path in programs if self.source.excludes(join(self.base, path))}

    def _narrow_hooks(self, document: dict[str, Any], old_names: dict[str, str]) -> None:
        """Hooks are numbered in their order, so one that has only moved goes by its new name."""
        hooks = [item for item in (*self.excluded, *self.wanted) if isinstance(item, Hook)]
        names = old_names | hook_names(hooks)

        def stays(event: str, entry: Any) -> bool:
            name = names.get(_fingerprint(event, entry))
            return not name or not self._is_excluded("hook", name, self.host.hooks)

        table = {event: [one for one in entries if stays(event, one)] for event, entries in document["hooks"].items()}
        document["hooks"] = {event: entries for event, entries in table.items() if entries}

    def _narrow_servers(self, document: dict[str, Any]) -> None:
        for name in [*document["mcpServers"]]:
            if self._is_excluded("server", usable_name(name), self.host.servers):
                del document["mcpServers"][name]

    def _is_excluded(self, kind: str, name: str, path: str) -> bool:
        """Also for a program that the new version no longer has."""
        pack = self.source.pack
        source = next((item.source for item in (*self.wanted, *self.excluded) if item.label == f"{kind} {name}"), None)
        names = names_of(kind, name, source or join(self.base, path), self.plugin)
        return not pack.selection.takes(names + pack.contents.names_of_plugin(self.plugin))


def _narrow_manifest(document: dict[str, Any], gone: set[str]) -> None:
    """A path that leads nowhere would make the assistant drop the plugin."""
    for field in document.keys() & {"agents", "commands"}:
        listed = document[field]
        if isinstance(listed, dict):
            document[field] = {name: one for name, one in listed.items() if manifest.path_in(one["source"]) not in gone}
        else:
            document[field] = [path for path in listed if manifest.path_in(path) not in gone]
