"""Which packs the user, or a project, has added, and where each one's files are."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import msgspec
import tomli
from msgspec import Meta, Struct, field

from agent_assistant.base.errors import Failure
from agent_assistant.base.locations import TEMPLATES, config_folder, data_folder
from agent_assistant.content.items import BUILTIN
from agent_assistant.content.read.tree import read_text
from agent_assistant.content.selection import Selection

if TYPE_CHECKING:
    from agent_assistant.library.pack import Pack

FORMAT = 1
WITH_PLUGINS = 2  # of a lock that pins plugins, which a reader of format 1 would drop
OVERRIDES = "overrides"
PROJECT_FILE = "agent-assistant.toml"

T = TypeVar("T")
PackName = Annotated[str, Meta(pattern=r"\A[\w-]+\Z")]


class Source(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A folder or a git repository. The built-in pack has neither."""

    path: str = ""
    git: str = ""
    ref: str = ""
    folder: str = ""  # the part of the repository that is the pack
    plugin: str = ""
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()

    @property
    def selection(self) -> Selection:
        return Selection(self.only, self.exclude, self.include, self.plugin)


class PackList(Struct, forbid_unknown_fields=True):
    format: int = FORMAT
    assistants: list[str] = []  # a project's; a home keeps these two in each install record
    extras: list[Annotated[str, Meta(pattern="^(teams|skills|hooks)$")]] = field(default_factory=list, name="with")
    packs: dict[PackName, Source] = field(default_factory=lambda: {BUILTIN: Source()})


class Pin(Struct, frozen=True, omit_defaults=True):
    git: str
    commit: Annotated[str, Meta(pattern=r"\A[0-9a-f]{40,64}\Z")]
    ref: str = ""
    folder: str = ""


class Lock(Struct):
    format: int = FORMAT
    packs: dict[str, Pin] = {}
    plugins: dict[str, dict[str, Pin]] = {}  # for each pack, those that it takes from other repositories


class Registry:
    def __init__(self, project: Path | None = None) -> None:
        self.project = project
        self.file = project / PROJECT_FILE if project else config_folder() / "packs.toml"
        self.lock_file = self.file.with_suffix(".lock")
        self.settings, self.lock = _read(self.file, PackList, FORMAT), _read(self.lock_file, Lock, FORMAT, WITH_PLUGINS)
        self.borrowed: dict[Path, Path] = {}  # stand-ins for checkouts, which last only as long as this command

    def add(self, name: str, source: Source) -> None:
        """A project that starts with a pack of its own gets the built-in library only by adding that too."""
        if self.project and not self.file.exists():
            self.settings.packs.pop(BUILTIN, None)
        self.settings.packs[name] = source

    def packs(self) -> "list[Pack]":
        from agent_assistant.library.pack import Pack

        packs = [self.pack(name) for name in self.settings.packs]
        overrides = config_folder() / OVERRIDES
        # A project must give every clone the same files, so one person's overrides stay out of it.
        return [*packs, Pack(OVERRIDES, overrides)] if not self.project and overrides.is_dir() else packs

    def pack(self, name: str) -> "Pack":
        from agent_assistant.library.pack import Pack

        source = self.settings.packs[name]
        plugins = {plugin: self._fetched(name, pin) for plugin, pin in self.plugin_pins(name).items()}
        is_fetched = bool(source.git or plugins)
        return Pack(
            name, self.folder(name), source.selection, self.project, is_fetched=is_fetched, plugin_folders=plugins
        )

    def folder(self, name: str) -> Path:
        source = self.settings.packs[name]
        if (name == BUILTIN) == bool(source.git or source.path):
            raise Failure(f"{self.file}: each pack but {BUILTIN} needs `path` or `git`. Mend [packs.{name}].")
        if name == BUILTIN:
            return TEMPLATES
        if source.git:
            return self._fetched(name, self.pin(name))
        try:
            folder = (self.file.parent / os.path.expanduser(source.path.replace("\\", "/"))).resolve()
        except (ValueError, RuntimeError) as error:
            raise Failure(f"{self.file}: the `path` of [packs.{name}] cannot be used ({error}). Mend it.") from error
        if self.project and not folder.is_relative_to(self.project.resolve()):
            raise Failure(f"{self.file}: the pack {name} is outside the project. Move it in, or give a git URL.")
        return folder

    def pin(self, name: str) -> Pin | None:
        """The commit that the pack is locked to, unless its URL or ref has been changed since."""
        source, pin = self.settings.packs[name], self.lock.packs.get(name)
        return pin if pin and (pin.git, pin.ref, pin.folder) == (source.git, source.ref, source.folder) else None

    def plugin_pins(self, name: str) -> dict[str, Pin]:
        return self.lock.plugins.get(name, {})

    def pins(self, name: str) -> list[Pin]:
        return [pin for pin in (self.pin(name), *self.plugin_pins(name).values()) if pin]

    def forget(self, name: str) -> None:
        for table in (self.settings.packs, self.lock.packs, self.lock.plugins):
            table.pop(name, None)

    def checkouts(self, name: str) -> Path:
        """Each project has its own, so that removing a pack from one takes nothing from another."""
        owner = _digest(os.fsencode(self.project))[:12] if self.project else "user"
        return data_folder() / "packs" / owner / name

    def checkout(self, name: str, pin: Pin) -> Path:
        part = f"-{_digest(pin.folder.encode())[:8]}" if pin.folder else ""
        return self.checkouts(name) / (pin.commit + part)

    def part(self, name: str, pin: Pin) -> Path:
        """For a checkout of no more than the pack's selection needs. Leaving more out needs no other files."""
        source, whole = self.settings.packs[name], self.checkout(name, pin)
        asked = repr((source.plugin, source.only, source.include))
        return whole.with_name(f"{whole.name}-only-{_digest(asked.encode())[:8]}")

    def places(self, name: str, pin: Pin) -> tuple[Path, Path]:
        return self.checkout(name, pin), self.part(name, pin)

    def files(self, name: str, pin: Pin) -> Path | None:
        """Where the files of a pin are now, if they have been fetched."""
        for checkout in self.places(name, pin):
            if checkout in self.borrowed or checkout.is_dir():
                return self.borrowed.get(checkout, checkout)
        return None

    def _fetched(self, name: str, pin: Pin | None) -> Path:
        if folder := pin and self.files(name, pin):
            return folder
        url = pin.git if pin else self.settings.packs[name].git
        install = f"agent-assistant install{' --project' if self.project else ''}"
        raise Failure(f"The pack {name} has not been fetched from {url}. Run `{install}`.")


def _read(file: Path, shape: type[T], *formats: int) -> T:
    try:
        data = tomli.loads(read_text(file)) if file.exists() else {}
        if str(data.pop("format", FORMAT)) not in map(str, formats):
            raise Failure(f"{file} was written by a newer agent-assistant. Upgrade this one.")
        return msgspec.convert(data, shape)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise Failure(f"{file} cannot be read: {error}. Mend it, or restore it from version control.") from error


def find_project() -> Path:
    """The nearest folder with an agent-assistant.toml, else the repository's top, else this folder."""
    here = Path.cwd()
    folders = (folder for folder in (here, *here.parents) if not Path.home().resolve().is_relative_to(folder))
    return next((one for one in folders if (one / PROJECT_FILE).exists() or (one / ".git").exists()), here)


def _digest(data: bytes) -> str:
    from hashlib import sha256  # only a pack from git needs it, and it loads OpenSSL

    return sha256(data).hexdigest()
