"""What differs between two versions of a pack, as its source has it."""

import difflib
import posixpath
from pathlib import Path

from msgspec import Struct

from agent_assistant.content.items import Hook, Item, Server, Skill
from agent_assistant.content.read.tree import MAX_TEXT_BYTES
from agent_assistant.library.pack import Pack
from agent_assistant.packs.consents import consents, title
from agent_assistant.packs.filters import read_whole


class Changes(Struct):
    programs: list[str]  # what would need consent, and is new or not as it was
    added: list[str]
    changed: list[str]
    removed: list[str]
    diff: str


class _Version:
    def __init__(self, pack: Pack | None) -> None:
        """Without a pack it is empty."""
        self.items: list[str] = []
        self.consents: dict[str, str] = {}
        self.paths: dict[str, set[str]] = {}  # by title, what each item is made of and each plugin may run
        self.files: dict[str, Path] = {}
        if pack:
            self._load(pack)

    def _load(self, pack: Pack) -> None:
        items = read_whole(pack)
        self.items = list(dict.fromkeys(map(title, items)))
        self.consents = consents(pack, items)
        self.paths = {title(item): _paths(pack, item) for item in items}
        self.paths |= {f"plugin {plugin}": _scripts(pack, plugin) for plugin in pack.plugins}
        of_plugins = {path for plugin in pack.plugins for path in _files(pack, plugin)}
        unwanted = (_paths(pack, item) for item in pack.all_left_out() if not isinstance(item, Hook | Server))
        paths = of_plugins.difference(*unwanted).union(*(self.paths[name] for name in self.items))
        self.files = {path: Path(pack.tree.locate(path)) for path in paths if path in pack.tree.sizes}

    def read(self, path: str) -> bytes | None:
        return self.files[path].read_bytes() if path in self.files else None


def compare(old_pack: Pack | None, new_pack: Pack) -> Changes:
    if old_pack and _identity(old_pack) == _identity(new_pack):
        return Changes([], [], [], [], "")
    old, new = _Version(old_pack), _Version(new_pack)
    moved = (path for path in old.files.keys() | new.files.keys() if old.files.get(path) != new.files.get(path))
    differing = {path for path in moved if old.read(path) != new.read(path)}
    touched = {name for name in old.paths.keys() & new.paths.keys() if differing & (old.paths[name] | new.paths[name])}
    programs = {name: runs for name, runs in new.consents.items() if runs != old.consents.get(name) or name in touched}
    return Changes(
        programs=[f"{name} runs {runs}" for name, runs in programs.items()],
        added=[name for name in new.items if name not in old.paths],
        changed=[name for name in new.items if name in touched],
        removed=[name for name in old.items if name not in new.items],
        diff="".join(_diff(path, old.read(path), new.read(path)) for path in sorted(differing)),
    )


def _identity(pack: Pack) -> object:
    return pack.tree.root, pack.contents.fetched, pack.selection


def _paths(pack: Pack, item: Item) -> set[str]:
    """The files that make an item what it is."""
    if isinstance(item, Skill):
        return {item.source, *(posixpath.join(posixpath.dirname(item.source), asset.path) for asset in item.assets)}
    if isinstance(item, Hook | Server):
        return {item.source, *_scripts(pack, item.plugin)}
    return {item.source}


def _scripts(pack: Pack, plugin: str) -> set[str]:
    """A program may run any file of its plugin that is not prose."""
    return {path for path in _files(pack, plugin) if not path.lower().endswith(".md")}


def _files(pack: Pack, plugin: str) -> list[str]:
    """Without a plugin, those of the whole pack."""
    base = pack.contents.bases.get(plugin, "")
    return [base + path for path in pack.tree.below(base) if base or not pack.tree.is_mounted(path)]


def _diff(path: str, before: bytes | None, after: bytes | None) -> str:
    from agent_assistant.content.screen.hide import hide_in_file

    sides = []
    for data in (before or b"", after or b""):
        shown = None if b"\0" in data or len(data) > MAX_TEXT_BYTES else hide_in_file(path, data)
        if shown is None:
            return f"{path} differs, and cannot be shown\n"
        sides.append([f"{line}\n" for line in shown.decode(errors="replace").splitlines()])
    names = ["/dev/null" if before is None else f"a/{path}", "/dev/null" if after is None else f"b/{path}"]
    return (
        "".join(difflib.unified_diff(sides[0], sides[1], names[0], names[1]))
        or f"{path} differs, but not in what is shown\n"
    )
