"""Git packs, and their plugins from other repositories, on disk: one folder for each pin."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agent_assistant.base.errors import Failure
from agent_assistant.base.locations import data_folder
from agent_assistant.content.read.marketplace import Remote
from agent_assistant.content.screen.logins import hide_logins
from agent_assistant.library.registry import Pin, Registry

Announce = Callable[[str], object]


class Fetcher(ExitStack):
    """Fetches into temporary folders that last until it is closed, and pins in memory. `keep` makes both last."""

    def __init__(self, registry: Registry, announce: Announce, *, uses_cache: bool = False) -> None:
        super().__init__()
        self.registry, self.announce, self.uses_cache = registry, announce, uses_cache

    def restore(self, name: str) -> None:
        """Get what is pinned and is not on disk. A pack with no pin gets its first."""
        if self.registry.settings.packs[name].git and not self.registry.pin(name):
            self.move(name)
            self.pin_plugins(name, refresh=True)
        for pin in self.registry.pins(name):
            if not self.registry.files(name, pin):
                self._fetch_pinned(name, pin)

    def move(self, name: str) -> None:
        """Pin the pack to the newest commit of its ref."""
        source = self.registry.settings.packs[name]
        if source.git:
            remote = Remote(source.git, source.ref, source.folder)
            self.registry.lock.packs[name] = self._fetch(name, remote, self.registry.pin(name))

    def pin_plugins(self, name: str, *, refresh: bool = False) -> list[str]:
        """Pin the plugins that the pack needs from other repositories, and no others. Returns those that failed."""
        before = self.registry.lock.plugins.pop(name, {})
        contents = self.registry.pack(name).contents
        pins, failed = {}, []
        for plugin, remote in contents.remotes.items():
            old = before.get(plugin)
            try:
                pins[plugin] = self._pin_plugin(name, remote, old, refresh=refresh)
            except Failure as cause:
                if not old and contents.is_asked_for(plugin):
                    raise
                self.announce(
                    hide_logins(f"The plugin {plugin} {'stays as it was' if old else 'is left out'}. {cause}")
                )
                if old:
                    pins[plugin] = old
                    failed.append(plugin)
        self.registry.lock.plugins[name] = pins
        return failed

    def _pin_plugin(self, name: str, remote: Remote, old: Pin | None, *, refresh: bool) -> Pin:
        from agent_assistant.packs import git

        if old and not refresh:
            return old
        url = git.url_named_by(self.registry.settings.packs[name].git, remote.git)
        if self.registry.project and hide_logins(url) != url:
            raise Failure("Its URL holds a credential, which would be committed.")
        if old and (old.git, old.commit, old.folder) == (url, remote.ref, remote.folder):
            return old
        return self._fetch(name, Remote(url, remote.ref, remote.folder), old)

    def _fetch_pinned(self, name: str, pin: Pin) -> None:
        from agent_assistant.packs import cached, commits, git

        if pin is not self.registry.pin(name):  # a lock names no more than the pack itself could
            git.url_named_by(self.registry.settings.packs[name].git, pin.git)
        if self.uses_cache:
            cached.lend(self.registry, name, pin)
            if self.registry.files(name, pin):
                return
        try:
            self._fetch(name, Remote(pin.git, pin.commit, pin.folder))
        except commits.CommitIsGone as cause:
            update = f"agent-assistant pack update {name}{' --project' if self.registry.project else ''}"
            raise Failure(f"{cause} Its history may have been rewritten. `{update}` pins the newest.") from cause

    def _fetch(self, name: str, remote: Remote, old: Pin | None = None) -> Pin:
        from tempfile import TemporaryDirectory

        from agent_assistant.packs import cached, git, parts

        self.announce(f"Fetching {hide_logins(remote.git)}")
        source = self.registry.settings.packs[name]
        folder = Path(self.enter_context(TemporaryDirectory()), name)
        folder.mkdir()
        is_the_pack = (remote.git, remote.folder) == (source.git, source.folder)
        write_part = parts.writer(name, source.selection) if is_the_pack else None
        unless = ""
        if old and (old.git, old.folder) == (remote.git, remote.folder) and self.registry.files(name, old):
            unless = old.commit
        export = git.Export(lambda warning: self.announce(hide_logins(warning)), may_prompt=remote.git == source.git)
        pin = Pin(remote.git, export.run(remote, folder, write_part, unless), remote.ref, remote.folder)
        final = self.registry.part(name, pin) if export.is_part else self.registry.checkout(name, pin)
        # The same commit gives more than before if a submodule has come within reach.
        has_more = export.submodules and cached.count_entries(folder) > cached.count_entries(final)
        if has_more or not self.registry.files(name, pin):
            self.registry.borrowed[final] = folder
            if self.uses_cache and pin.commit == remote.ref and not export.lacks_a_submodule:
                cached.store(self.registry, name, final)
        return pin


@contextmanager
def borrowed(registry: Registry, announce: Announce, *, uses_cache: bool = False) -> Iterator[None]:
    """Every pack can be read inside this. The cache is for a command that writes nothing."""
    with Fetcher(registry, announce, uses_cache=uses_cache) as fetcher:
        for name in registry.settings.packs:
            fetcher.restore(name)
        yield


def keep(registry: Registry) -> None:
    """What was read from a borrowed folder must be read again after this."""
    pinned = {registry.files(name, pin) for name in registry.settings.packs for pin in registry.pins(name)}
    while registry.borrowed:
        final, folder = registry.borrowed.popitem()
        if folder in pinned:
            from agent_assistant.packs import cached, own_folders

            with own_folders.locking_home(registry.project):
                own_folders.make(data_folder())
                _move(folder, final)
            cached.forget(registry, final.parent.name)


def _move(folder: Path, final: Path) -> None:
    partial = final.with_suffix(".partial")  # between file systems, a move is a copy that may be cut short
    shutil.rmtree(partial, ignore_errors=True)
    partial.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(folder, partial)
    shutil.rmtree(final, ignore_errors=True)
    partial.rename(final)


def prune(registry: Registry, name: str, is_needed: Callable[[Path], bool]) -> None:
    from agent_assistant.packs import cached, own_folders

    cached.forget(registry, name)
    folder = registry.checkouts(name)
    for checkout in folder.glob("*"):
        if not is_needed(checkout):
            shutil.rmtree(checkout)
    with own_folders.locking_home(registry.project), suppress(OSError):
        for empty in (folder, folder.parent, folder.parent.parent):
            empty.rmdir()
        own_folders.leave(data_folder())
