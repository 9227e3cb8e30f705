"""From a library to what each assistant should end up with. Only a job that installs something imports this."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agent_assistant.assistants import neighbours
from agent_assistant.assistants.target import Target
from agent_assistant.content.items import BUILTIN, Item
from agent_assistant.install.plan.model import Goal
from agent_assistant.install.programs.offers import Programs
from agent_assistant.install.state.record import InstallRecord
from agent_assistant.library.compose import Library
from agent_assistant.library.pack import Pack
from agent_assistant.library.registry import Registry

if TYPE_CHECKING:
    from agent_assistant.assistants.repository import Repository
    from agent_assistant.install.plugins.render import Rendering
    from agent_assistant.install.plugins.sources import Source


class Goals:
    def __init__(self, library: Library, registry: Registry, repository: "Repository | None") -> None:
        """A home has no repository."""
        self.library, self.registry, self.repository = library, registry, repository

    @property
    def folder_packs(self) -> list[Pack]:
        sources = self.registry.settings.packs
        return [pack for pack in self.library.packs if pack.name in sources and sources[pack.name].path]

    @cached_property
    def programs(self) -> Programs:
        # A folder pack in a project is committed with the entries that start it. Whoever can change its scripts can
        # change those entries, and would change a copy too.
        packs = self.registry.settings.packs
        in_repository = [name for name in packs if packs[name].path and not self.registry.plugin_pins(name)]
        return Programs(self.library, uncopied=in_repository if self.repository else ())

    def rendering(self, target: Target, extras: frozenset[str], items: list[Item] | None = None) -> "Rendering":
        """Of these items, or else of all that can be installed."""
        from agent_assistant.install.plugins.render import Rendering

        if items is None:
            items = self.library.installable(extras)
        return Rendering([*items, *self.library.outranked(extras)], self._sources, target)

    @cached_property
    def _sources(self) -> "dict[str, Source]":
        from agent_assistant.install.plugins.sources import Source

        return {pack.name: Source(pack) for pack in self.library.packs}

    def of(
        self,
        target: Target,
        extras: list[str],
        record: InstallRecord,
        peers: list[str],
        items_of: Callable[[str], list[Item]],
    ) -> Goal:
        """`peers` are all who are or will be installed, and `items_of` gives what one of them gets."""
        items = neighbours.without_what_is_shared(self.library.installable(frozenset(extras)), target, peers, items_of)
        if "rest" not in extras:
            items = neighbours.without_commands_of_others(items, target, peers)
        goal = self._with_plugins(items, target, extras, record)
        if target.spec.context.fitted and "rest" not in extras:
            from agent_assistant.assistants.budget import fitted

            return replace(goal, wanted=fitted(goal.wanted, target, items, self.library.installable()))
        return goal

    def _with_plugins(self, items: list[Item], target: Target, extras: list[str], record: InstallRecord) -> Goal:
        if all(pack.name == BUILTIN or not (pack.found or pack.plugins) for pack in self.library.packs):
            return self._rendered(items, target, extras, record)
        rendering = self.rendering(target, frozenset(extras), items)
        goal = self._rendered(rendering.loose(), target, extras, record)
        rendering.complete(goal.wanted, goal.offers)
        return goal

    def _rendered(self, items: list[Item], target: Target, extras: list[str], record: InstallRecord) -> Goal:
        if self.repository:
            from agent_assistant.install.plan.project import Project

            return Project(self.repository, record, self.folder_packs, self.programs).goal(target, items, extras)
        if target.spec.hook.user_also and any(item.kind == "hook" and item.origin for item in items):
            from agent_assistant.install.plan.whose import without_the_users_hooks

            items = without_the_users_hooks(items, target, record)
        wanted, offers = self.programs.render(items, target)
        return Goal(target, wanted, extras, offers)
