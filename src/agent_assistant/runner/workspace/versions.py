"""How two trees differ, read from what git prints."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from agent_assistant.runner.log.events import Change
from agent_assistant.runner.workspace.git import split

LINK, NO_FILE = "120000", "000000"  # modes
STATUSES: dict[str, Literal["added", "deleted"]] = {"A": "added", "D": "deleted"}


class Version(NamedTuple):
    mode: str
    blob: str


Versions = dict[str, tuple[Version | None, Version | None]]  # each file that differs, before and after


def parse_versions(listing: bytes) -> Versions:
    fields, found = split(listing), {}
    for facts, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = facts.removeprefix(":").split()
        found[path] = (_version(old_mode, old_blob), _version(new_mode, new_blob))
    return found


def parse_renames(listing: bytes) -> list[Change]:
    fields, found = iter(split(listing)), []
    for letter, path in zip(fields, fields, strict=True):
        if letter.startswith("R"):
            found.append(Change(next(fields), "renamed", was=path))
        else:
            found.append(Change(path, STATUSES.get(letter, "changed")))
    return found


def changes_in(versions: Versions) -> list[Change]:
    return [Change(path, _status(old, new)) for path, (old, new) in versions.items()]


def _status(old: Version | None, new: Version | None) -> Literal["added", "changed", "deleted"]:
    if old and new:
        return "changed"
    return "deleted" if old else "added"


def patches_of(paths: Iterable[str], diff: bytes) -> dict[str, str]:
    parts: dict[bytes, bytes] = {}
    for part in re.split(rb"(?m)^(?=diff --git )", diff)[1:]:
        header = part.partition(b"\n")[0]  # a file that became a link has two parts under one header
        parts[header] = parts.get(header, b"") + part
    return {path: part.decode(errors="replace") for path, part in zip(paths, parts.values(), strict=True)}


def _version(mode: str, blob: str) -> Version | None:
    return None if mode == NO_FILE else Version(mode, blob)
