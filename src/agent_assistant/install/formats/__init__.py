"""Editing our part of a file that belongs to the user. Each format is three pure functions on bytes."""

from importlib import import_module
from typing import Protocol, cast

FORMATS = {".md": "block", ".json": "json", ".toml": "toml"}


class Format(Protocol):
    """`undo` is the format's own note, one for each file, of what it takes to give the same bytes back."""

    def read(self, data: bytes, address: tuple[str, ...]) -> str | None: ...
    def write(self, data: bytes, address: tuple[str, ...], value: str, undo: str) -> tuple[bytes, str]: ...
    def erase(self, data: bytes, address: tuple[str, ...], undo: str) -> tuple[bytes, str]: ...


def format_of(path: str) -> Format:
    return cast(Format, import_module(f"{__name__}.{FORMATS[path[path.rfind('.') :]]}"))
