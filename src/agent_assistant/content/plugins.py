"""A plugin: a folder whose manifest says what an assistant loads from it."""

from typing import Any

from msgspec import Struct

from agent_assistant.content.read.components import as_list


class Plugin(Struct, frozen=True):
    name: str  # the namespace that its maker's loader gives it
    folder: str  # absolute, and outside the pack's own folder if it comes from another repository
    origin: str  # the assistant whose manifest declared it
    manifest: dict[str, Any]  # with its marketplace entry's fields merged in

    @property
    def dependencies(self) -> list[str]:
        listed = self.manifest.get("dependencies")
        names = (entry.get("name") if isinstance(entry, dict) else entry for entry in as_list(listed))
        return [str(name).partition("@")[0] for name in names]
