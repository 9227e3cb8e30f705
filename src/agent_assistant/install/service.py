"""From what the user asked for to one plan for each root: load, render, plan."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from agent_assistant.assistants import neighbours
from agent_assistant.assistants.known import all_names, parse_names, spec_of, usual_names
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import SHARED_FILES, Wanted
from agent_assistant.base.errors import Failure
from agent_assistant.base.locations import config_folder, data_folder
from agent_assistant.content.items import Item, Note
from agent_assistant.install.plan.model import Approve, Claims, Consent, Force, Goal, Plan, Step
from agent_assistant.install.state.load import load_record
from agent_assistant.install.state.record import InstallRecord
from agent_assistant.install.state.root import Root, explain
from agent_assistant.library.registry import Registry

# `uninstall` needs none of these, and a home no repository.
if TYPE_CHECKING:
    from agent_assistant.assistants.repository import Repository
    from agent_assistant.install.goals import Goals
    from agent_assistant.library.compose import Library

EXTRAS = ("teams", "skills", "hooks", "rest")


class Outcome(Struct):
    """A home has one for each assistant. A project, being one root, has one for all."""

    names: tuple[str, ...]
    goals: dict[str, Goal | None] = {}
    plan: Plan | None = None
    error: str = ""
    plan_again: "Callable[[], Outcome] | None" = None

    def steps(self, name: str) -> list[Step]:
        return [step for step in self.plan.steps if name in step.owners] if self.plan else []

    def steps_to_report(self, name: str) -> list[Step]:
        """Those for what is not as it should be."""
        steps = self.plan.steps if self.plan else []
        return [step for step in steps if step.state != "current" and name in step.owners]

    def concerned(self) -> list[str]:
        """The assistants that there is something to say about."""
        had = self.plan.before.owners if self.plan and not all(map(self.goals.get, self.names)) else ()
        return [name for name in self.names if self.goals.get(name) or name in had]

    def items(self, name: str) -> list[Wanted]:
        """What the assistant gets from us: all that is wanted, less what was kept out."""
        goal, kept = self.goals.get(name), [step for step in self.steps_to_report(name) if step.is_kept]
        kept = [step for step in kept if not (self.plan and self.plan.stays_as_agreed(step))]
        labels = {step.item for step in kept if step.state in ("theirs", "unapproved") or step.runs}
        paths = {step.path for step in kept if step.state == "blocked" and not step.runs}
        wanted = goal.wanted if goal else []
        wanted = [one for one in wanted if one.label not in labels and one.part_of not in labels]
        written = [one for one in wanted if not (one.outputs and one.outputs[0].path in paths)]
        return [*written, *(goal.in_place if goal else ())]

    def notes(self, name: str) -> list[Note]:
        """Without those on how an item is installed that was kept out."""
        if not (goal := self.goals.get(name)):
            return []
        steps = self.steps(name)
        absent = {step.item for step in steps if step.state == "theirs" and step.is_kept}
        absent |= {one.label for one in goal.wanted if one.kind == SHARED_FILES} - {step.item for step in steps}
        return [note for note in goal.target.notes if note.skipped or not note.item or note.item not in absent]

    def kinds(self, name: str) -> list[str]:
        """The kind of each item that the assistant gets."""
        return [one.kind for one in self.items(name) for _ in range(one.holds)]


class Job:
    def __init__(
        self,
        project: Path | None = None,
        *,
        force: bool = False,
        add: tuple[str, ...] = (),
        drop: tuple[str, ...] = (),
        approve: Approve = lambda item, runs: False,
    ) -> None:
        self.project, self.force, self.add, self.drop, self.approve = project, force, add, drop, approve
        self._folder_of = cache(lambda name: spec_of(name).user_root())

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.project)

    @cached_property
    def library(self) -> "Library":
        from agent_assistant.library.compose import Library

        packs = self.registry.packs()
        if self.project:
            from agent_assistant.install.plan.whose import keep_to_the_teams_files

            in_repository = [pack for pack in packs if self.registry.settings.packs[pack.name].path]
            keep_to_the_teams_files(in_repository, self.repository, self.root(""))
        return Library(packs)

    @cached_property
    def goals(self) -> "Goals":
        from agent_assistant.install.goals import Goals

        return Goals(self.library, self.registry, self.repository if self.project else None)

    @cached_property
    def repository(self) -> "Repository":
        from agent_assistant.assistants.repository import Repository

        assert self.project
        packs = [self.project / source.path for source in self.registry.settings.packs.values() if source.path]
        return Repository(self.project, Root(self.project).user_text, packs)

    @property
    def library_notes(self) -> list[Note]:
        return self.library.notes if "library" in vars(self) else []

    def root(self, name: str) -> Root:
        if self.project:
            return Root(self.project, is_project=True)
        return Root(self._folder_of(name), beside=spec_of(name).beside)

    def installed(self) -> list[str]:
        if not self.project:
            return self._recorded(lambda record: record.assistants)
        try:
            return parse_names(self.registry.settings.assistants, usual_names)
        except Failure as cause:
            raise Failure(f"{self.registry.file}: {cause}") from cause

    def removable(self) -> list[str]:
        """Also those that are uninstalled but for an edited file, or that a project no longer lists."""
        return parse_names([*self.installed(), *self._recorded(lambda record: record.owners)])

    def _recorded(self, names_in: Callable[[InstallRecord], Container[str]], among: Sequence[str] = ()) -> list[str]:
        """An assistant whose record cannot be read counts, so that its plan can say what is wrong."""

        def is_recorded(name: str) -> bool:
            try:
                record = load_record(self.root(name))
            except (Failure, OSError):
                return True
            return any(name in names_in(version) for version in (record, record.intent) if version)

        return list(filter(is_recorded, among or all_names()))

    def extras(self, remembered: Sequence[str]) -> list[str]:
        return [extra for extra in EXTRAS if extra in (*remembered, *self.add) and extra not in self.drop]

    def shares_home(self, install: Sequence[str] = ()) -> bool:
        """Whether the folder that many assistants read holds files of ours, or is about to."""
        keepers = neighbours.keepers_at_home()
        return bool({*keepers} & {*install} or self._recorded(lambda record: record.assistants, keepers))

    def outcomes(self, install: list[str], uninstall: list[str], *, with_affected: bool = True) -> Iterator[Outcome]:
        """Each is planned only when asked for, because two assistants can share a root."""
        if self.project:
            # Each assistant's files depend on which others are there, so all are planned together.
            staying = [name for name in all_names() if name in (*self.installed(), *install) and name not in uninstall]
            yield self._outcome(tuple(all_names()), staying, (*install, *uninstall))
            return
        # Last in, first out, so that a parent folder made for one root is empty when its turn comes.
        named, staying, affected = (*install, *reversed(uninstall)), install, []
        if self.shares_home(install):
            staying = [name for name in dict.fromkeys((*self.installed(), *install)) if name not in uninstall]
            affected = neighbours.affected_at_home(named, staying) if with_affected else []
        yield from (self._outcome((name,), staying, named) for name in (*named, *affected))

    def _outcome(self, names: tuple[str, ...], install: list[str], named: tuple[str, ...]) -> Outcome:
        from agent_assistant.install.plan.planner import make_plan

        consent = Consent(self.approve)
        if {*names} & {*install}:
            self.library.installable()  # a faulty pack is everyone's failure, and is said once
            consent = Consent(self.approve, self.library.is_left_out)
        root = self.root(names[0])
        try:
            record = load_record(root)
            goals = {
                name: self._goal(name, root, record, install, named) if name in install else None for name in names
            }
            forced = tuple(name for name in names if name in named and self.force)
            plan = make_plan(
                root,
                record,
                goals,
                force=Force(forced),
                consent=consent,
                claims=cache(self.claims),
                written_files=cache(self.written_files),
                records=self.records,
            )
            return Outcome(names, goals, plan, plan_again=lambda: self._outcome(names, install, named))
        except Failure as error:
            return Outcome(names, error=str(error))
        except OSError as error:
            return Outcome(names, error=explain(error, "read", root))

    def records(self) -> Iterator[tuple[Root, InstallRecord]]:
        """Of each assistant's root, and of our own folders."""
        for root in map(Root, (config_folder(), data_folder())):
            with suppress(Failure, OSError):
                yield root, load_record(root)
        seen = set()
        for name in all_names():
            with suppress(Failure, OSError):  # its own plan reports that
                root = self.root(name)
                if root.folder not in seen:
                    seen.add(root.folder)
                    yield root, load_record(root)

    def claims(self) -> Claims:
        claims: Claims = {}
        for root, record in self.records():
            for path, file in record.files.items():
                claims[root.place_of(path)] = (root.locate(path), file.owners)
            for path, shared in record.shared.items():
                for part in shared.parts.values():
                    claims[root.target_of(path)] = (root.locate(path), part.owners)
        return claims

    def written_files(self) -> set[str]:
        """For any assistant, since they read each other's folders. One that we only adopted is still the user's."""
        files = ((root, path, file) for root, record in self.records() for path, file in record.files.items())
        return {root.place_of(path) for root, path, file in files if not file.adopted}

    def is_in_use(self, folder: Path) -> bool:
        """Whether a config file has the name of this folder, which must be one of a kind."""
        for name in all_names():
            for path in Target(name, self.project).config_files:
                with suppress(OSError):  # then the assistant cannot read it either
                    if folder.name.encode() in (self.root(name).read(path) or b""):
                        return True
        return False

    def _extras_of(self, name: str, record: InstallRecord, named: Sequence[str]) -> list[str]:
        if self.project:
            return self.extras(self.registry.settings.extras)
        remembered = (record.assistants | (record.intent.assistants if record.intent else {})).get(name, [])
        return self.extras(remembered) if name in named else remembered

    def _goal(self, name: str, root: Root, record: InstallRecord, peers: list[str], named: Sequence[str]) -> Goal:
        def items_of(peer: str) -> list[Item]:
            try:
                theirs = record if self.project else load_record(self.root(peer))
            except (Failure, OSError):  # its own plan reports that
                return []
            return self.library.installable(frozenset(self._extras_of(peer, theirs, named)))

        extras = self._extras_of(name, record, named)
        target = Target(
            name, self.project, tuple(peers) if self.project else (), root.user_text, cache(self.written_files)
        )
        if self.project:
            from agent_assistant.install.plan.whose import keep_the_teams_names

            keep_the_teams_names(target, self.goals.folder_packs, self.repository)
        return self.goals.of(target, extras, record, peers, items_of)
