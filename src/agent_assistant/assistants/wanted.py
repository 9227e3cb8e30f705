"""What an assistant should have on disk. Paths are relative to the root, with forward slashes."""

import json
from functools import cache

from msgspec import Struct

from agent_assistant.base.formats import element

SHARED_FOLDER = "agent-assistant-files"
SHARED_FILES = "files"  # the kind of what comes along with a pack's items


class File(Struct, frozen=True):
    """A whole file of ours."""

    path: str
    data: bytes
    executable: bool = False
    source: str = ""  # the project's file that it is a copy of


class Part(Struct, frozen=True):
    """Our part of a file that the user shares with us: a block of Markdown, or a key's value as JSON."""

    path: str
    address: tuple[str, ...]
    text: str
    seed: str = ""  # what the file starts from, if we have to create it


Output = File | Part


class Wanted(Struct, frozen=True):
    """One item, rendered. Its first output is the one that makes the assistant load it.

    An item of a whole plugin has no outputs, because the plugin has them all.
    """

    label: str
    kind: str
    outputs: list[Output]
    claim: str = ""  # the name that it takes, which one of the user's own items may have already
    context_bytes: int = 0
    pack: str = ""
    part_of: str = ""  # the label of its whole plugin
    holds: int = 1  # the number of items, since rules may share one block
    own_claim: str = ""  # the name that it had in this very assistant, where we give it another


def list_entry(path: str, key: tuple[str, ...], text: str, seed: str = "") -> Part:
    """One text in a config file's list."""
    value = json.dumps(text)
    return Part(path, (*key, element(text, value)), value, seed)


@cache  # each assistant asks the same
def claim(kind: str, name: str) -> str:
    """Commands and skills are called in the same way, so they share their names."""
    return f"{kind if kind in ('agent', 'plugin') else 'command'} {name.replace(':', '-').replace('_', '-').lower()}"
