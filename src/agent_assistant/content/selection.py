"""Which of a pack's items the user wants."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cache

from msgspec import Struct

from agent_assistant.content.items import KINDS, Item
from agent_assistant.content.read.layouts import KIND_OF_ENDING, Found
from agent_assistant.content.read.tree import with_parents

_WILDCARD = r"[*?[]"
_KIND_FOLDERS = {f"{kind}s" for kind in (*KINDS, "team", "workflow")}


class Selection(Struct, frozen=True):
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()  # taken in spite of the two above
    plugin: str = ""  # the one plugin of a marketplace that is read

    @property
    def takes_all(self) -> bool:
        return not self.only and not self.exclude

    @property
    def sought(self) -> tuple[str, ...]:
        """The globs that ask for something."""
        return (*self.only, *self.include)

    @property
    def is_definite(self) -> bool:
        """Whether it takes a part, and says which by plain names and by paths."""
        is_plain = all(is_path(glob) or not re.search(_WILDCARD, glob) for glob in self.sought)
        return is_plain and bool(self.only or self.plugin)

    def takes(self, names: list[str]) -> bool:
        if matches(self.include, names):
            return True
        return (not self.only or matches(self.only, names)) and not matches(self.exclude, names)


def names_of(kind: str, name: str, path: str, plugin: str) -> list[str]:
    """All that a glob may call an item."""
    names = [name, f"{kind}s/{name}", *with_parents(path)]
    if plugin:
        names += [*plugin_names(plugin, ""), f"{plugin}:{name}"]
    if kind == "skill":  # people and Claude Code know it by its folder, whatever its header says
        names += path.split("/")[-2:-1]
    elif kind in ("rule", "command"):  # one that shares its file's name with another has its folders in its own
        file = path.rpartition("/")[2].lower()
        for stem in (file.removesuffix(ending) for ending in KIND_OF_ENDING if file.endswith(ending)):
            names += [stem, f"{kind}s/{stem}"]
    return names


def item_names(item: Item) -> list[str]:
    return names_of(item.kind, item.name, item.source, item.plugin)


def found_names(found: Found) -> list[str]:
    return names_of(found.kind, found.name, found.path, found.plugin)


def plugin_names(name: str, folder: str) -> list[str]:
    return [name, f"plugins/{name}", *with_parents(folder.rstrip("/"))]


def matches(globs: Iterable[str], names: Iterable[str]) -> bool:
    globs = tuple(globs)
    return bool(globs) and any(map(_pattern(globs).match, map(str.lower, names)))


@cache
def _pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(translate(tidy(glob)) for glob in globs))


def is_path(glob: str) -> bool:
    """Whether it can match nothing that a file calls itself, as `plugins/python-*` cannot and `skills/git-*` can."""
    first, slash, _ = tidy(glob).partition("/")
    return bool(slash) and not re.search(_WILDCARD, first) and first not in _KIND_FOLDERS


def tidy(glob: str) -> str:
    return glob.lower().replace("\\", "/").removeprefix("./").rstrip("/")
