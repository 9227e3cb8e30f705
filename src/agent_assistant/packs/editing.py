"""Adding and removing a pack, and looking at one first. The list of packs is saved only if all of it worked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.base.errors import Failure, unknown
from agent_assistant.base.lock import taking_turns
from agent_assistant.content.items import BUILTIN
from agent_assistant.install.service import Job
from agent_assistant.library.compose import Library
from agent_assistant.library.contents import Contents
from agent_assistant.library.pack import Pack
from agent_assistant.library.registry import Pin, Registry, Source
from agent_assistant.packs import checkouts, filters, registry_file
from agent_assistant.packs.checkouts import Announce, Fetcher
from agent_assistant.packs.sources import choose_name

Choose = Callable[[Contents], tuple[str, ...]]  # gives the globs to take, or none for all


class Added(Struct):
    name: str
    dropped_options: list[str] = []  # of the same source as it was added before
    dropped_items: list[str] = []
    is_without_builtin: bool = False


@contextmanager
def adding(
    job: Job, source: Source, asked_name: str, announce: Announce, choose: Choose | None, *, to_install: bool = False
) -> Iterator[Added]:
    """Gives the pack while its files can be looked at. If that raises, it is not added.

    One that is added `to_install` at once brings nothing that was not asked for, and takes nothing away.
    """
    registry = job.registry
    with editing(job), Fetcher(registry, announce) as fetcher:
        added = Added(choose_name(registry, source, asked_name))
        name = added.name
        if to_install and not registry.file.exists() and not job.installed():
            registry.forget(BUILTIN)
            added.is_without_builtin = name != BUILTIN
        old = registry.settings.packs.get(name)
        had = _labels(name, registry) if old and old != source else set()
        kept = old if to_install else None
        _fetch_as(name, filters.widened(kept, source), fetcher)
        if choose and (only := choose(registry.pack(name).contents)):
            registry.settings.packs[name] = filters.widened(kept, replace(source, only=only))
        fetcher.pin_plugins(name)
        for each in registry.settings.packs:
            fetcher.restore(each)
        [pack] = [pack for pack in job.library.packs if pack.name == name]
        items = filters.read_whole(pack) if had or filters.as_options(source) else []
        filters.check(pack, items, source.selection)
        if old and not to_install:
            options = _options(registry.settings.packs[name])
            added.dropped_options = [option for option in _options(old) if option not in options]
        added.dropped_items = sorted(had - {item.label for item in items})
        yield added
        checkouts.keep(registry)


@contextmanager
def looking(job: Job, name: str, source: Source, announce: Announce) -> Iterator[Library]:
    """A library of this one pack, which need not have been added. Nothing is kept."""
    with Fetcher(job.registry, announce) as fetcher:
        if job.registry.settings.packs.get(name) == source:
            fetcher.restore(name)
        else:
            _fetch_as(name, source, fetcher)
            fetcher.pin_plugins(name)
        yield Library([job.registry.pack(name)])


def remove(job: Job, typed: str) -> str:
    """Returns the pack's name."""
    with taking_turns(job.project or Path.home()):
        if job.project and typed == BUILTIN and BUILTIN not in job.registry.settings.packs:
            return BUILTIN  # a project that began with a pack of its own never had it
        name = known(job, typed)
        job.registry.forget(name)
        registry_file.save(job.registry)
        if not job.installed():
            registry_file.remove_if_spent(job.registry)
        prune(job, name, [])
    return name


def known(job: Job, typed: str) -> str:
    for name in job.registry.settings.packs:
        if name.lower() == typed.lower():
            return name
    raise unknown("pack", typed, job.registry.settings.packs)


@contextmanager
def editing(job: Job) -> Iterator[None]:
    with taking_turns(job.project or Path.home()):
        yield
        registry_file.save(job.registry)


def prune(job: Job, name: str, spare: list[Pin]) -> None:
    """A hook or server that an older release installed runs in a checkout, until `install` gives it a copy."""
    needed = tuple(job.registry.checkout(name, pin).name for pin in spare)  # a part's name starts with the whole's
    checkouts.prune(job.registry, name, lambda checkout: checkout.name.startswith(needed) or job.is_in_use(checkout))


def among_the_others(name: str, registry: Registry) -> Pack:
    """Its teams, workflows and templates may name other packs' agents. A pack that is missing is not its concern."""
    packs = [registry.pack(name)]
    if packs[0].templated or any(found.kind in ("team", "workflow") for found in packs[0].found):
        for other in registry.settings.packs.keys() - {name}:
            with suppress(Failure):
                packs.append(registry.pack(other))
    Library(packs)  # tells each pack where to find an agent
    return packs[0]


def _fetch_as(name: str, source: Source, fetcher: Fetcher) -> None:
    registry = fetcher.registry
    registry.add(name, source)
    if source.git and not registry.pin(name):
        registry.lock.plugins.pop(name, None)
        fetcher.move(name)
    fetcher.restore(name)


def _labels(name: str, registry: Registry) -> set[str]:
    """Of the items that a pack gives now. There are none if it is not fetched, or cannot be read."""
    with suppress(Failure):
        return {item.label for item in filters.read_whole(among_the_others(name, registry))}
    return set()


def _options(source: Source) -> list[str]:
    return [f"--ref {source.ref}"] * bool(source.ref) + filters.as_options(source)
