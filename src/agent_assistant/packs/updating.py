"""Moving packs to their newest commits. Each is on its own, so that one dead source does not stop the rest."""

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.base.errors import Failure, UsageError
from agent_assistant.content.selection import Selection
from agent_assistant.install.service import Job
from agent_assistant.library.pack import Pack
from agent_assistant.library.registry import Pin, Registry
from agent_assistant.packs import checkouts, editing, filters
from agent_assistant.packs.changes import Changes, compare
from agent_assistant.packs.checkouts import Announce, Fetcher


class Request(Struct, frozen=True):
    ref: str = ""
    selection: Selection = Selection()
    dry_run: bool = False

    @property
    def refilters(self) -> bool:
        return self.selection != Selection()


class Update(Struct):
    name: str
    before: Pin | None
    after: Pin | None
    moved_plugins: list[str] = []
    error: str = ""
    changes: Changes | None = None  # of a dry run


class Standing(Struct):
    """How one pin compares with its repository."""

    name: str
    plugin: str
    pinned: str
    newest: str = ""
    error: str = ""


def update(job: Job, typed: tuple[str, ...], request: Request, announce: Announce) -> list[Update]:
    """A pack whose filters are being changed keeps its commit."""
    if request.dry_run:
        with Fetcher(job.registry, announce) as fetcher:
            return [_attempt(name, request, fetcher) for name in _names(job, typed)]
    with editing.editing(job), Fetcher(job.registry, announce) as fetcher:
        before = {name: job.registry.pins(name) for name in _names(job, typed)}
        updates = [_attempt(name, request, fetcher) for name in before]
        checkouts.keep(job.registry)
    for name, pins in before.items():
        editing.prune(job, name, pins + job.registry.pins(name))  # the old pins come back if the lock is reverted
    return updates


def standings(job: Job, typed: tuple[str, ...]) -> list[Standing]:
    from agent_assistant.packs import commits, git

    registry, rows = job.registry, []
    for name in _names(job, typed):
        source = registry.settings.packs[name]
        own = registry.pin(name) or Pin(source.git, "", source.ref)
        for plugin, pin in ({"": own} | registry.plugin_pins(name)).items():
            if not pin.git:
                continue
            row = Standing(name, plugin, pin.commit)
            try:
                url = git.url_named_by(source.git, pin.git) if plugin else pin.git
                is_fixed = commits.is_commit(pin.ref) and pin.commit.startswith(pin.ref)
                row.newest = pin.commit if is_fixed else git.refs_of(url, may_prompt=not plugin)[pin.ref or "HEAD"]
            except KeyError:
                row.error = f"{pin.git} has no branch or tag {pin.ref or 'HEAD'}."
            except Failure as cause:
                row.error = str(cause)
            rows.append(row)
    return rows


def _names(job: Job, typed: tuple[str, ...]) -> list[str]:
    return [editing.known(job, name) for name in typed] or list(job.registry.settings.packs)


def _attempt(name: str, request: Request, fetcher: Fetcher) -> Update:
    """A pack that fails stays as it was."""
    registry = fetcher.registry
    source, pin, plugins = registry.settings.packs[name], registry.pin(name), registry.plugin_pins(name)
    if request.ref and not source.git:
        raise UsageError(f"The pack {name} is not a git repository, so it has no refs.")
    try:
        old = _as_pinned(name, fetcher) if request.dry_run else None
        registry.settings.packs[name] = replace(
            filters.combined(source, request.selection), ref=request.ref or source.ref
        )
        failed = _move(name, request, fetcher)
        new = _checked(name, request.selection, registry)  # a commit that cannot be read is not pinned
        changes = compare(old, new) if request.dry_run else None
    except Failure as cause:
        if request.refilters or request.ref:
            raise
        registry.settings.packs[name], registry.lock.plugins[name] = source, plugins
        registry.lock.packs.pop(name, None)
        registry.lock.packs |= {name: pin} if pin else {}
        return Update(name, pin, pin, error=str(cause))
    moved = [plugin for plugin, now in registry.plugin_pins(name).items() if now != plugins.get(plugin)]
    error = f"Could not update the plugin {', '.join(failed)}." if failed else ""
    return Update(name, pin, registry.pin(name), moved, error, changes)


def _move(name: str, request: Request, fetcher: Fetcher) -> list[str]:
    """Returns the plugins that could not be moved."""
    refresh = bool(request.ref) or not request.refilters
    if refresh:
        fetcher.move(name)
    else:
        fetcher.restore(name)
    failed = fetcher.pin_plugins(name, refresh=refresh)
    fetcher.restore(name)
    return failed


def _as_pinned(name: str, fetcher: Fetcher) -> Pack | None:
    """None if its pinned commit can no longer be had or read, which an update is meant to mend."""
    with suppress(Failure):
        fetcher.restore(name)
        return _checked(name, Selection(), fetcher.registry)
    fetcher.announce(f"The pinned version of {name} cannot be read, so all of the newest is shown as new.")
    return None


def _checked(name: str, typed: Selection, registry: Registry) -> Pack:
    pack = editing.among_the_others(name, registry)
    items = filters.read_whole(pack)
    filters.check(pack, items, typed)
    source = registry.settings.packs[name]
    if typed.exclude and not typed.include and source.include:
        registry.settings.packs[name] = replace(
            source, include=filters.giving_way(source.include, typed.exclude, items)
        )
        return editing.among_the_others(name, registry)
    return pack
