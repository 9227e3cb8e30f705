"""Editing our parts of a file that belongs to the user. Each format is pure functions on bytes."""

import re
from collections.abc import Collection, Iterator
from importlib import import_module
from typing import Any, Protocol, cast

Address = tuple[str, ...]
# An address is a key path. Its last segment can be ELEMENT + text, for the first element of a list that holds that
# string, or one made by `element`.
ELEMENT = "[]"
BLOCK: Address = ()  # of our one block in a Markdown file
START, END = "<!-- AGENT-ASSISTANT-START -->", "<!-- AGENT-ASSISTANT-END -->"
FORMATS = {".md": "block", ".json": "json", ".jsonc": "json", ".toml": "toml", ".yaml": "yaml", ".gitignore": "lines"}


class Format(Protocol):
    """`undo` is the format's own note, one for each file, of what it takes to give the same bytes back.

    Each call parses the whole file, so many parts are handled by the calls that take them all at once.
    """

    def read_all(self, data: bytes, addresses: Collection[Address]) -> dict[Address, str | None]: ...
    def write_all(self, data: bytes, values: dict[Address, str], undo: str) -> tuple[bytes, str]: ...
    def erase_all(self, data: bytes, addresses: Collection[Address], undo: str) -> tuple[bytes, str]: ...

    def read(self, data: bytes, address: Address) -> str | None:
        return self.read_all(data, [address])[address]

    def write(self, data: bytes, address: Address, value: str, undo: str) -> tuple[bytes, str]:
        return self.write_all(data, {address: value}, undo)

    def erase(self, data: bytes, address: Address, undo: str) -> tuple[bytes, str]:
        return self.erase_all(data, [address], undo)


def without_block(text: str) -> str:
    """What the user wrote in a file where we may keep a block."""
    return re.sub(f"(?s){START}.*{END}", "", text).strip()


def element(landmark: str, text: str) -> str:
    """The segment for the element of a list that is exactly this canonical JSON. `landmark` is one of its strings."""
    return f"{ELEMENT}{landmark}#{fingerprint(text)}"


def fingerprint(text: str) -> str:
    from hashlib import sha256

    return sha256(text.encode()).hexdigest()[:32]


def landmark_of(segment: str) -> str:
    return re.sub(r"#[0-9a-f]{32}\Z", "", segment.removeprefix(ELEMENT))


def is_element(address: Address) -> bool:
    return bool(address) and address[-1].startswith(ELEMENT)


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)


def format_of(path: str) -> Format:
    return cast(Format, import_module(f"{__name__}.{FORMATS[path[path.rfind('.') :]]}").editor)
