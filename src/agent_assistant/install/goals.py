"""From a library to what each assistant should end up with. Only a job that installs something imports this."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agent_assistant.assistants import neighbours
from agent_assistant.assistants.render import render
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import Wanted
from agent_assistant.content.items import BUILTIN, TEXT_KINDS, Hook, Item, Server
from agent_assistant.install.plan.model import Goal
from agent_assistant.install.programs import grants
from agent_assistant.install.programs.offers import Offer, offer_of_grants
from agent_assistant.install.state.record import InstallRecord
from agent_assistant.library.compose import Library
from agent_assistant.library.pack import Pack
from agent_assistant.library.registry import Registry

if TYPE_CHECKING:
    from agent_assistant.assistants.repository import Repository
    from agent_assistant.install.plugins.render import Rendering
    from agent_assistant.install.plugins.sources import Source
    from agent_assistant.install.programs.running import Running


class Goals:
    def __init__(self, library: Library, registry: Registry, repository: "Repository | None") -> None:
        """A home has no repository."""
        self.library, self.registry, self.repository = library, registry, repository

    @property
    def folder_packs(self) -> list[Pack]:
        sources = self.registry.settings.packs
        return [pack for pack in self.library.packs if pack.name in sources and sources[pack.name].path]

    def render(self, items: list[Item], target: Target) -> tuple[list[Wanted], dict[str, Offer]]:
        """All that is wanted if every offer is taken, and the offers by label."""
        prepared, offers = [], {}
        for item in items:
            if item.kind not in TEXT_KINDS or item.sections or grants.may_have_any(item):
                item, offer = self._offered(item.as_seen_by(target.name), target)  # a section can hold grants too
                if offer:
                    offers[item.label] = offer
            prepared.append(item)
        wanted = render(prepared, target)
        # An assistant that has no form for a grant gets the same files either way.
        asked = [one.label for one in wanted if one.label in offers and one.outputs != offers[one.label].ungranted]
        return wanted, {label: offers[label] for label in asked}

    def _offered(self, item: Item, target: Target) -> tuple[Item, Offer | None]:
        if item.pack == BUILTIN:  # our own hook is installed only by `--with hooks`, which is the consent
            return item, None
        if isinstance(item, Hook | Server):
            return self._running.offered(item, target)
        return item, offer_of_grants(item, target)

    @cached_property
    def _running(self) -> "Running":
        from agent_assistant.install.programs.running import Running

        # A folder pack in a project is committed with the entries that start it. Whoever can change its scripts can
        # change those entries, and would change a copy too.
        packs = self.registry.settings.packs
        in_repository = [name for name in packs if packs[name].path and not self.registry.plugin_pins(name)]
        return Running(self.library, uncopied=in_repository if self.repository else ())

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

            return Project(self.repository, record, self.folder_packs, self.render).goal(target, items, extras)
        if target.spec.hook.user_also and any(item.kind == "hook" and item.origin for item in items):
            from agent_assistant.install.plan.whose import without_the_users_hooks

            items = without_the_users_hooks(items, target, record)
        wanted, offers = self.render(items, target)
        return Goal(target, wanted, extras, offers)
