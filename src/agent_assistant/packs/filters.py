"""Changing `--only`, `--exclude` and `--include`, and catching a glob that matches nothing."""

import posixpath
from collections.abc import Iterator

from msgspec.structs import replace

from agent_assistant.base.errors import UsageError
from agent_assistant.content.items import KINDS, Item
from agent_assistant.content.selection import Selection, item_names, matches, tidy
from agent_assistant.install.state.root import folders_of
from agent_assistant.library.pack import Pack
from agent_assistant.library.registry import Source

OPTIONS = ("only", "exclude", "include")


def read_whole(pack: Pack) -> list[Item]:
    """The items that are selected. Afterwards `pack.all_left_out()` has the rest."""
    return [item for kind in (*KINDS, "team", "workflow") for item in pack.items(kind)]


def as_options(source: Source | Selection) -> list[str]:
    return [f"--{option} {glob}" for option in OPTIONS for glob in getattr(source, option)]


def combined(old: Source, new: Selection) -> Source:
    """`--include` and `--exclude` with the same glob undo each other."""
    typed = (*new.include, *new.exclude)
    only = tuple(dict.fromkeys((*old.only, *new.only)))
    exclude = (*_without(old.exclude, typed), *new.exclude)
    # Where another filter might still hide it, undoing its own exclusion is not enough.
    included = new.include if only or exclude else _without(new.include, old.exclude)
    return replace(old, only=only, exclude=exclude, include=(*_without(old.include, typed), *included))


def widened(old: Source | None, new: Source) -> Source:
    """A source that takes what `new` asks for, beside what `old` took."""
    if not old:
        return new
    only = (*old.only, *new.only) if old.only and new.only else ()
    wanted = new.only if old.exclude and not new.exclude else ()  # or an earlier exclusion might hide it
    both = combined(replace(old, only=()), Selection(only, new.exclude, (*new.include, *wanted)))
    return replace(both, ref=new.ref or old.ref)


def giving_way(include: tuple[str, ...], exclude: tuple[str, ...], items: list[Item]) -> tuple[str, ...]:
    """An earlier `--include` would outrank a new `--exclude`, so it is spelled out without those items."""
    globs = []
    for glob in include:
        taken = [item for item in items if matches([glob], item_names(item))]
        staying = [f"{item.kind}s/{item.name}" for item in taken if not matches(exclude, item_names(item))]
        globs += [glob] if len(staying) == len(taken) else staying
    return tuple(globs)


def check(pack: Pack, items: list[Item], typed: Selection) -> None:
    """Only what has just been typed is checked: an older glob may be for an item that the pack has since lost."""
    for option in OPTIONS:
        for glob in getattr(typed, option):
            if not matches([glob], _names(pack, items)):
                raise UsageError(f"--{option} {glob} matches nothing in {pack.name}. {_hint(glob, pack, items)}")


def _hint(glob: str, pack: Pack, items: list[Item]) -> str:
    from difflib import get_close_matches

    hidden = [posixpath.dirname(one.path) for one in pack.contents.hidden_skills if matches([glob], [one.name])]
    close = hidden or get_close_matches(tidy(glob), {*_names(pack, items)}, n=1)
    return f"Did you mean {close[0]!r}?" if close else "`agent-assistant pack show` lists its items."


def _names(pack: Pack, items: list[Item]) -> Iterator[str]:
    """All that a glob may match, with those that take longest to find last."""
    yield from (name for item in items for name in item_names(item))
    yield from pack.contents.names
    if pack.plugins:  # a plugin is installed with all its files
        yield from (*pack.tree.sizes, *folders_of(pack.tree.sizes))
    roles = list(pack.items("role"))
    yield from (name for item in (*roles, *pack.all_left_out()) for name in item_names(item))


def _without(globs: tuple[str, ...], others: tuple[str, ...]) -> list[str]:
    return [glob for glob in globs if tidy(glob) not in map(tidy, others)]
