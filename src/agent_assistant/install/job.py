"""From what the user asked for to one plan for each root: load, render, plan."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from agent_assistant.assistants.facts import NAMES, parse_names
from agent_assistant.assistants.render import render
from agent_assistant.assistants.target import Target
from agent_assistant.content.items import Note
from agent_assistant.content.library import Library
from agent_assistant.content.registry import Registry
from agent_assistant.errors import Failure
from agent_assistant.install.plan import Plan
from agent_assistant.install.plan_parts import Approve
from agent_assistant.install.planner import Goal, make_plan
from agent_assistant.install.record import Record, load_record
from agent_assistant.install.root import Root

EXTRAS = ("teams", "skills", "hooks")


class Outcome(Struct):
    """A home has one for each assistant. A project, being one root, has one for all."""

    names: tuple[str, ...]
    goals: dict[str, Goal | None] = {}
    plan: Plan | None = None
    error: str = ""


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

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.project)

    @cached_property
    def library(self) -> Library:
        return Library(self.registry.packs())

    @property
    def library_notes(self) -> list[Note]:
        return self.library.notes if "library" in vars(self) else []

    def root(self, name: str) -> Root:
        if self.project:
            return Root(self.project, is_project=True)
        target = Target(name)
        return Root(target.root, beside=target.places.servers)

    def record(self, name: str) -> Record:
        return load_record(self.root(name))

    def installed(self) -> list[str]:
        """An assistant whose record cannot be read counts, so that its plan can say what is wrong."""
        if self.project:
            return parse_names(self.registry.settings.assistants)
        return [name for name in NAMES if self._is_installed(name)]

    def _is_installed(self, name: str) -> bool:
        try:
            record = self.record(name)
        except (Failure, OSError):
            return True
        return name in record.assistants or bool(record.intent and name in record.intent.assistants)

    def extras(self, remembered: Sequence[str]) -> list[str]:
        return [extra for extra in EXTRAS if extra in (*remembered, *self.add) and extra not in self.drop]

    def outcomes(self, install: list[str], uninstall: list[str]) -> Iterator[Outcome]:
        """Each is planned only when asked for, because two assistants can share a root."""
        if self.project:
            # Each assistant's files depend on which others are there, so all are planned together.
            staying = [name for name in NAMES if name in (*self.installed(), *install) and name not in uninstall]
            yield self._outcome(NAMES, staying)
        else:
            # Last in, first out, so that a parent folder made for one root is empty when its turn comes.
            yield from (self._outcome((name,), install) for name in [*install, *reversed(uninstall)])

    def _outcome(self, names: tuple[str, ...], install: list[str]) -> Outcome:
        if {*names} & {*install}:
            self.library.installable()  # a faulty pack is everyone's failure, and is said once
        root = self.root(names[0])
        try:
            record = load_record(root)
            goals = {name: self._goal(name, root, record, install) if name in install else None for name in names}
            return Outcome(names, goals, make_plan(root, record, goals, force=self.force, approve=self.approve))
        except (Failure, OSError) as error:
            return Outcome(names, error=str(error))

    def _goal(self, name: str, root: Root, record: Record, peers: list[str]) -> Goal:
        remembered = (record.assistants | (record.intent.assistants if record.intent else {})).get(name, [])
        extras = self.extras(self.registry.settings.extras if self.project else remembered)
        target = Target(name, self.project, tuple(peers) if self.project else (), root.user_text)
        return Goal(target, render(self.library.installable(frozenset(extras)), target), extras)
