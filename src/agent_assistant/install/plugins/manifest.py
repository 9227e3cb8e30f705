"""The manifest that a whole plugin is installed with."""

import re
from collections.abc import Collection
from typing import Any

from agent_assistant.assistants.dialects.roots import edit_texts
from agent_assistant.content.items import Command, Item
from agent_assistant.content.plugins import Plugin
from agent_assistant.content.read.components import as_list
from agent_assistant.content.screen.invisible import visible
from agent_assistant.install.plugins.sources import join

# These belong to a marketplace's entry, or would keep the plugin from loading. Programs are written elsewhere.
DROPPED = ("source", "strict", "category", "tags", "relevance", "headers", "defaultEnabled", "dependencies", "hooks")
TEXTS = ("displayName", "version", "description", "repository", "license")
BUNDLES = (".mcpb", ".dxt")


def path_in(written: str) -> str:
    """A path of a manifest, from the plugin's top."""
    return join(re.sub(r"^\$\{\w+\}/", "", written.replace("\\", "/")))


def paths_in(plugin: Plugin, *fields: str) -> list[str]:
    parts = (part for field in fields for part in as_list(plugin.manifest.get(field)))
    return [path_in(part) for part in parts if isinstance(part, str)]


def named_commands(plugin: Plugin) -> list[str]:
    """The names of the commands, if the manifest gives them and not their paths."""
    tables = (part for part in as_list(plugin.manifest.get("commands")) if isinstance(part, dict))
    return [name for table in tables for name in table]


def file_of(command: Item) -> str:
    """Where a command that the manifest names is written, so that its grants are in a header like any other's."""
    return f".commands/{command.name.replace(':', '-')}.md"


def installed_manifest(plugin: Plugin, items: list[Item], held: Collection[str]) -> dict[str, Any]:
    """One faulty field or path makes the assistant drop the plugin in silence. `held` are its files and folders."""
    manifest = {key: value for key, value in edit_texts(plugin.manifest, visible).items() if key not in DROPPED}
    manifest = {key: value for key, value in manifest.items() if _is_well_formed(key, value)}
    for field in manifest.keys() & {"agents", "commands", "skills"}:
        manifest[field] = [f"./{path}" for path in paths_in(plugin, field) if path in held]
    if named_commands(plugin):
        commands = (item for item in items if isinstance(item, Command))
        manifest["commands"] = {command.name: {"source": f"./{file_of(command)}"} for command in commands}
    servers = as_list(manifest.pop("mcpServers", None))
    if bundles := [part for part in servers if isinstance(part, str) and part.endswith(BUNDLES)]:
        manifest["mcpServers"] = bundles
    return manifest


def _is_well_formed(key: str, value: Any) -> bool:
    if key == "author":
        return isinstance(value, dict) and bool(value.get("name"))
    if key == "homepage":
        return str(value).startswith(("https://", "http://"))
    if key == "keywords":
        return isinstance(value, list)
    return key not in TEXTS or isinstance(value, str)
