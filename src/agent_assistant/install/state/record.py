"""What we own in a root. The record lives in that root, so it travels with dotfiles."""

import hashlib
import json
import re

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.base.errors import Failure
from agent_assistant.install.state.root import Root

FORMAT = 1
_UNSAFE = ("//", "/./", "/../", "/.git/", "\\", "\0")


class Owned(Struct, frozen=True, omit_defaults=True):
    hash: str
    owners: tuple[str, ...]
    executable: bool = False
    adopted: bool = False  # it was there before we recorded it and may be the user's, so we never remove it
    item: str = ""  # set for what the user agreed to run
    pack: str = ""  # set for that, and for what was adopted

    def is_users_to(self, pack: str) -> bool:
        """What was adopted follows the pack that it matched. To any other, it is the user's own."""
        return self.adopted and self.pack != pack


class Shared(Struct, omit_defaults=True):
    """Our parts of one of the user's files, by address."""

    parts: dict[str, Owned] = {}
    seed: str | None = None  # what we created the file with; None if it was there
    undo: str = ""
    replaced: str | None = None  # someone else's block, which --force took the place of


class Displaced(Struct, frozen=True):
    """A file of the user's that --force moved out of an item's way."""

    backup: str
    item: str
    owners: tuple[str, ...]


class InstallRecord(Struct, omit_defaults=True):
    format: int
    assistants: dict[str, list[str]] = {}  # each with its --with choices
    files: dict[str, Owned] = {}
    shared: dict[str, Shared] = {}
    displaced: dict[str, Displaced] = {}
    originals: dict[str, str] = {}  # the text of each of a team's files that a pack has taken the place of
    folders: list[str] = []
    made: int = 0  # 1 if we made the root, 2 if its parent too, and so on
    backups: list[str] = []  # in an intent only: those that the run makes or uses up
    in_conflict: bool = False  # it was put together from the two sides of a merge
    intent: "InstallRecord | None" = None  # written before any change: what the record will be when the run ends

    @property
    def owners(self) -> set[str]:
        parts = (part for shared in self.shared.values() for part in shared.parts.values())
        entries: list[Owned | Displaced] = [*self.files.values(), *parts, *self.displaced.values()]
        return set(self.assistants).union(*{entry.owners for entry in entries})

    @property
    def has_owners(self) -> bool:
        return bool(self.assistants or self.owners)  # which spares a look at every file

    def copy(self) -> "InstallRecord":
        """One whose tables can be changed without changing this one's."""
        return replace(
            self,
            assistants=dict(self.assistants),
            files=dict(self.files),
            shared={path: replace(shared, parts=dict(shared.parts)) for path, shared in self.shared.items()},
            displaced=dict(self.displaced),
            originals=dict(self.originals),
            folders=list(self.folders),
            intent=self.intent and self.intent.copy(),
        )

    def agreed_files(self, item: str, owner: str) -> dict[str, str]:
        """The hash of each file of an item whose grants the user agreed to."""
        return {path: file.hash for path, file in self.files.items() if file.item == item and owner in file.owners}

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self, order="deterministic"), indent=1) + b"\n"


def digest(data: bytes) -> str:
    """Git may convert line ends on the way to another machine, and that is no edit."""
    text = data.replace(b"\r\n", b"\n") if b"\r" in data and b"\0" not in data else data
    return hashlib.sha256(text).hexdigest()[:32]


def address_of(key: str) -> tuple[str, ...]:
    return msgspec.json.decode(key, type=tuple[str, ...])


def key_of(address: tuple[str, ...]) -> str:
    return json.dumps(address)


def refuse_unrecordable(record: InstallRecord, root: Root) -> None:
    """A record with such a path would be taken for damaged by the next run."""
    for path in unsafe_paths([*record.files, *record.displaced]):
        raise Failure(f"{root.show(path)!a} is not a name that every system can hold. Rename or exclude that file.")


def unsafe_paths(paths: list[str]) -> list[str]:
    """Those that could leave the root, or are not text. Nearly always there are none, so all are tried at once."""

    def is_unsafe(path: str) -> bool:
        text = f"/{path.lower()}/"
        is_text = text.isascii() or not re.search("[\udc80-\udcff]", text)
        has_a_drive = ":" in text and bool(re.search("/[a-z]:", text))
        return any(piece in text for piece in _UNSAFE) or not is_text or has_a_drive

    return list(filter(is_unsafe, paths)) if is_unsafe("/".join(paths)) else []
