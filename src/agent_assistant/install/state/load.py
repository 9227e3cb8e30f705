"""Reading the record. It may come from another machine or a merge, so none of its paths is taken on trust."""

import re
from functools import cache

import msgspec
from msgspec import Struct

from agent_assistant.base.errors import Failure
from agent_assistant.base.formats import FORMATS, is_element
from agent_assistant.base.formats.block import IMPORT
from agent_assistant.install.state.record import FORMAT, InstallRecord, address_of, key_of, unsafe_paths
from agent_assistant.install.state.root import BACKUPS, RECORD, Root

_CONFLICT = r"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7,}\r?\n(.*?)^>{7}[^\n]*\n?"


class _Version(Struct):
    format: int


def load_record(root: Root) -> InstallRecord:
    record = _load(root, RECORD)
    if root.local_record and root.has(root.local_record):
        record.shared.pop(root.beside, None)
        if local := _load(root, root.local_record).shared.get(root.beside):
            record.shared[root.beside] = local
    return record


def _load(root: Root, path: str) -> InstallRecord:
    data = root.read(path)
    if data is None:
        return InstallRecord(FORMAT)
    try:
        text = data.decode("utf-8-sig")
        if "\n=======" not in text:
            return _decode(text, root)
        from agent_assistant.base.jsonc import blank_trailing_commas
        from agent_assistant.install.state.merge import merge

        ours, theirs = (blank_trailing_commas(re.sub(_CONFLICT, side, text)) for side in (r"\1", r"\2"))
        return merge(_decode(ours, root), _decode(theirs, root), root)
    except (ValueError, msgspec.DecodeError) as error:
        raise Failure(
            f"The install record {root.show(path)} is damaged ({error}), so nothing was changed. Restore it from "
            f"git or a backup, or delete it and run `agent-assistant install{' --project' * root.is_project}`, "
            "which adopts the files that are up to date."
        ) from error


def _decode(text: str, root: Root) -> InstallRecord:
    record = _checked(text, root.beside)
    if record is None:
        raise Failure(f"{root.show(RECORD)} was written by a newer release of agent-assistant. Upgrade this one.")
    return record.copy()


@cache  # a command may ask what is installed, which folders are ours, and then plan
def _checked(text: str, beside: str) -> InstallRecord | None:
    """None if its format is newer than ours."""
    if msgspec.json.decode(text, type=_Version).format > FORMAT:
        return None
    record = msgspec.json.decode(text, type=InstallRecord)
    for version in filter(None, (record, record.intent)):
        _check_paths(version, beside)
        for shared in version.shared.values():
            shared.parts = {_exact(key, part.hash): part for key, part in shared.parts.items()}
    return record


def _exact(key: str, hash: str) -> str:
    """A hook was once recorded by its command alone. The hash of its whole entry was beside that all along."""
    address = address_of(key)
    if not is_element(address) or address[-1].endswith(f"#{hash}"):
        return key
    return key_of((*address[:-1], f"{address[-1]}#{hash}"))


def _check_paths(record: InstallRecord, beside: str) -> None:
    backups = [*record.backups, *(entry.backup for entry in record.displaced.values())]
    shared = [path for path in record.shared if path != beside or not path]
    for path in unsafe_paths([*record.files, *record.folders, *record.displaced, *record.originals, *backups, *shared]):
        raise ValueError(f"{path!r} is not a path inside its folder")
    if not all(backup.startswith(f"{BACKUPS}/") for backup in backups):
        raise ValueError("a backup is outside the backup folder")
    for path, entry in record.shared.items():
        if not path.endswith(tuple(FORMATS)) or not all(_fits(path, address_of(key)) for key in entry.parts):
            raise ValueError(f"{path!r} is not a file that we edit")


def _fits(path: str, address: tuple[str, ...]) -> bool:
    if path.endswith(".md"):
        return not address or (len(address) == 2 and address[0] == IMPORT)
    return bool(address)
