"""A plan: the verdict on each file, the changes that follow from them, and the record as it will then be."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import count
from typing import TYPE_CHECKING, Generic, TypeVar

from msgspec import Struct

from agent_assistant.assistants.wanted import File, Part, Wanted
from agent_assistant.install.plan.table import State
from agent_assistant.install.state.record import InstallRecord, Owned, digest
from agent_assistant.install.state.root import BACKUPS, Root

if TYPE_CHECKING:
    from agent_assistant.assistants.target import Target
    from agent_assistant.install.imported import Original
    from agent_assistant.install.programs.offers import Offer

_digest_once = cache(digest)  # most files are the same in several assistants
AnOutput = TypeVar("AnOutput", File, Part)
Approve = Callable[[str, str], bool]  # given an item and what it runs
Claims = dict[str, tuple[str, tuple[str, ...]]]  # for each real file, the path that it is recorded by, and for whom


class Goal(Struct, frozen=True):
    """What one assistant should end up with."""

    target: "Target"
    wanted: list[Wanted]
    extras: list[str]
    offers: "dict[str, Offer]" = {}  # by label, for the items that need consent
    originals: "dict[str, Original]" = {}  # the team's files that a pack speaks for; see originals.py
    retired: frozenset[str] = frozenset()
    in_place: list[Wanted] = []  # what it reads in the team's own files, or in another assistant's


class Want(Struct, Generic[AnOutput]):
    """One file or part, and who wants it."""

    output: AnOutput
    item: str
    owners: tuple[str, ...]
    pack: str = ""
    offer: "Offer | None" = None
    is_only_ours: bool = False  # nobody else would have written the same
    inherits_adoption: bool = False
    hash: str = ""

    def __post_init__(self) -> None:
        self.hash = _digest_once(self.output.data if isinstance(self.output, File) else self.output.text.encode())

    def entry(self, owners: tuple[str, ...], *, adopted: bool) -> Owned:
        executable = isinstance(self.output, File) and self.output.executable
        item = self.item if self.offer else ""
        pack = self.pack if self.offer or adopted else ""
        return Owned(self.hash, owners, executable, adopted, item, pack)


class Step(Struct, frozen=True):
    """The verdict on one file, or on one part of a shared file."""

    state: State
    path: str
    owners: tuple[str, ...]
    item: str = ""
    detail: str = ""  # why, where the state alone does not say
    backup: str = ""  # set where --force overrode the verdict
    runs: str = ""  # what waits for consent. It may hold a secret.

    @property
    def is_kept(self) -> bool:
        return self.state in ("edited", "theirs", "blocked", "unapproved", "held") and not self.backup


class FileChange(Struct, frozen=True):
    """None stands for no file."""

    path: str
    before: bytes | None
    after: bytes | None
    executable: bool = False
    shared: bool = False
    backup: str = ""  # where a shared file is copied first
    private: bool = False


class Force(Struct, frozen=True):
    """How far --force reaches."""

    names: tuple[str, ...] = ()  # the assistants that it was given for

    def covers(self, owners: Iterable[str]) -> bool:
        return any(owner in self.names for owner in owners)


class Consent(Struct, frozen=True):
    approve: Approve
    is_excluded: Callable[[str], bool] = lambda label: False  # what the user has left out of a pack never stays


class Plan(Struct):
    root: Root
    selected: tuple[str, ...]  # the assistants that this run speaks for; the others' entries stay as they are
    force: Force
    stored: InstallRecord  # as it was read, with the intent of an interrupted run
    before: InstallRecord
    after: InstallRecord
    claims: Callable[[], Claims]  # those of every root
    steps: list[Step] = []
    changes: list[FileChange] = []
    set_aside: dict[str, str] = {}  # path to backup
    put_back: dict[str, str] = {}
    restored: dict[str, bytes] = {}  # the retired originals that come back
    emptied: list[str] = []  # folders that go with their last file, before anything is created
    new_folders: list[str] = []
    held: set[str] = set()  # files and keys of parts that are not wanted, and stay because they were agreed to
    adopted: Claims = {}
    interrupted: bool = False
    needs_upkeep: bool = False  # the record, or a file that goes with it, is due although nothing else changes

    @property
    def backups(self) -> list[str]:
        """Every backup that this run makes or uses up."""
        return [*self.set_aside.values(), *self.put_back.values(), *(one.backup for one in self.changes if one.backup)]

    @property
    def writes(self) -> bool:
        moves_files = self.changes or self.set_aside or self.put_back
        return bool(moves_files or self.adopted or self.interrupted or self.needs_upkeep) or self.after != self.before

    def stays_as_agreed(self, step: Step) -> bool:
        """Whether a change waits for consent while the earlier version goes on working."""
        return step.state == "unapproved" and step.path in self.held

    def other_owners(self, owners: Iterable[str]) -> tuple[str, ...]:
        return tuple(owner for owner in owners if owner not in self.selected)

    def entry_for(self, want: Want[File] | Want[Part], recorded: Owned | None, state: State) -> Owned:
        """What the record says of something once it is as we want it."""
        if recorded is None:
            return want.entry(want.owners, adopted=want.inherits_adoption)
        owners = tuple(sorted({*self.other_owners(recorded.owners), *want.owners}))
        return want.entry(owners, adopted=recorded.adopted and state != "missing")

    def other_claim(self, path: str, real: str) -> str:
        """Why a file that is not recorded by this path is not free to take, if it is not."""
        claim = self.adopted.get(real) or self.claims().get(real)
        if not claim or claim[0] == self.root.locate(path):
            return ""
        return f"through a link, it is also what we installed for {' and '.join(claim[1])}"

    def note_adoption(self, path: str, real: str, owners: tuple[str, ...]) -> None:
        self.adopted[real] = (self.root.locate(path), owners)

    def backup_for(self, path: str, same_as: bytes | None = None) -> str:
        """A name that no earlier backup has, unless that one holds the same bytes."""
        names = (f"{BACKUPS}/{number}/{path.removeprefix('../')}" for number in count(1))
        return next(name for name in names if not self.root.has(name) or (same_as and self.root.read(name) == same_as))
