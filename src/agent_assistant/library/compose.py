"""All packs as one library. Each kind is loaded when it is first asked for."""

from collections.abc import Container, Sequence
from contextlib import suppress
from functools import cached_property
from typing import cast

from msgspec.structs import replace

from agent_assistant.base.errors import Failure
from agent_assistant.base.locations import TEMPLATES
from agent_assistant.content.items import (
    BUILTIN,
    KINDS,
    Agent,
    Command,
    Hook,
    Item,
    Note,
    Permissions,
    Rule,
    Server,
    Skill,
    Team,
    Workflow,
    slug,
)
from agent_assistant.library.pack import Pack
from agent_assistant.library.registry import OVERRIDES, Registry, find_project

# Their scripts do the most for a model. Each costs context in every request, and Gemini CLI's budget holds two.
DEFAULT_SKILLS = ("flaky-test-hunt", "git-bisect")


class Library:
    def __init__(self, packs: list[Pack], additions: Sequence[Pack] = ()) -> None:
        """`additions` can add items but replace none."""
        # The user's overrides come first and the built-in pack last, because the first of a name is the one used.
        self.packs = sorted(packs, key=lambda pack: {OVERRIDES: 0, BUILTIN: 2}.get(pack.name, 1))
        self.packs += additions
        self.added: set[str] = set()  # the labels of the items that a project brought, among the kinds loaded so far
        self._project_packs = [pack for pack in additions if pack.name != BUILTIN]
        self._notes: list[Note] = []
        self._outranked: list[Item] = []
        self._composing_agents = False
        for pack in self.packs:
            pack.find_agent = self._find_agent

    @cached_property
    def agents(self) -> dict[str, Agent]:
        self._composing_agents = True
        try:
            return cast(dict[str, Agent], self._merge("agent"))
        finally:
            self._composing_agents = False

    @cached_property
    def roles(self) -> dict[str, Agent]:
        """The three roles of each team. An agent with a role's name replaces that role."""
        roles = cast(dict[str, Agent], self._merge("role"))
        replacing = (agent for agent in self.agents.values() if agent.name in roles and agent.label not in self.added)
        return roles | {agent.name: agent for agent in replacing}

    @cached_property
    def commands(self) -> dict[str, Command]:
        return cast(dict[str, Command], self._merge("command"))

    @cached_property
    def rules(self) -> dict[str, Rule]:
        return cast(dict[str, Rule], self._merge("rule"))

    @cached_property
    def skills(self) -> dict[str, Skill]:
        return cast(dict[str, Skill], self._merge("skill"))

    @cached_property
    def teams(self) -> dict[str, Team]:
        return cast(dict[str, Team], self._merge("team"))

    @cached_property
    def workflows(self) -> dict[str, Workflow]:
        return cast(dict[str, Workflow], self._merge("workflow"))

    @cached_property
    def servers(self) -> dict[str, Server]:
        """A plugin that two packs hold, such as a fork and its upstream, starts each of its servers once."""
        servers = self._merge("server")
        outranked = [item for item in self._outranked if isinstance(item, Server)]
        repeats = self._repeats([*servers.values(), *outranked], "name", "settings")
        self._outranked = [item for item in self._outranked if item not in repeats]
        return cast(dict[str, Server], {name: server for name, server in servers.items() if server not in repeats})

    @cached_property
    def hooks(self) -> dict[str, Hook]:
        """And it fires each of its hooks once."""
        hooks = self._merge("hook")
        repeats = self._repeats([*hooks.values()], "event", "matcher", "command", "extra")
        return cast(dict[str, Hook], {name: hook for name, hook in hooks.items() if hook not in repeats})

    def _repeats(self, programs: list[Item], *fields: str) -> list[Item]:
        """Those that the same plugin has in an earlier pack, alike in these fields."""
        order = [pack.name for pack in self.packs]
        firsts: dict[str, Item] = {}
        repeats = []
        for item in sorted(programs, key=lambda item: order.index(item.pack)):
            first = firsts.setdefault(repr([getattr(item, field) for field in ("plugin", *fields)]), item)
            if item.plugin and first.pack != item.pack:
                self._notes.append(Note(f"is left to {first.pack}, whose plugin {item.plugin} has it too", item.label))
                repeats.append(item)
        return repeats

    @cached_property
    def permissions(self) -> dict[str, Permissions]:
        return cast(dict[str, Permissions], self._merge("permission"))

    def is_left_out(self, label: str) -> bool:
        """Whether the user's filters keep out an item of a kind that has been loaded."""
        return label in self._left_out_labels

    @cached_property
    def _left_out_labels(self) -> set[str]:
        return {item.label for pack in self.packs for item in pack.all_left_out()}

    def skim_skills(self) -> dict[str, Skill]:
        """For a search among thousands. Only what has been read `in_full` may be shown."""
        return cast(dict[str, Skill], self._merge("skill", skim=True))

    def in_full(self, skill: Skill) -> Skill:
        pack = next(pack for pack in self.packs if pack.name == skill.pack and skill.source in pack.tree.sizes)
        return cast(Skill, pack.in_full(skill))

    @property
    def notes(self) -> list[Note]:
        """What was noticed in the kinds loaded so far."""
        return list(dict.fromkeys([*self._notes, *(note for pack in self.packs for note in pack.notes)]))

    def installable(self, extras: frozenset[str] = frozenset(), kinds: Container[str] = KINDS) -> list[Item]:
        """What `install` puts in. Most built-in skills, built-in hooks and all team roles wait for `--with`."""
        items: list[Item] = []
        for kind in ("rule", "agent", "command"):
            items += getattr(self, f"{kind}s").values() if kind in kinds else ()
        if "agent" in kinds and "teams" in extras:
            items += [role for name, role in self.roles.items() if name not in self.agents]
        if "skill" in kinds:
            items += [skill for skill in self.skills.values() if _is_default(skill) or "skills" in extras]
        if "hook" in kinds:
            items += [hook for hook in self.hooks.values() if hook.pack != BUILTIN or "hooks" in extras]
        return [*items, *self.servers.values(), *self.permissions.values()]

    def outranked(self, extras: frozenset[str], kinds: Container[str] = KINDS) -> list[Item]:
        """What lost its name to a plugin's item, or is a plugin's and lost it. A namespace has room for both."""
        self.installable(kinds=kinds)
        lost = [item for item in self._outranked if item.kind != "hook" or item.pack != BUILTIN]
        return [item for item in lost if not isinstance(item, Skill) or _is_default(item) or "skills" in extras]

    def _merge(self, kind: str, *, skim: bool = False) -> dict[str, Item]:
        """By name, but by `plugin:name` where an earlier plugin of the same pack has the name."""
        items: dict[str, Item] = {}
        for holder, item in ((pack, item) for pack in self.packs for item in pack.items(kind, skim=skim)):
            first = items.setdefault(item.name, item)
            if _is_of_another_plugin(first, item):
                first = items.setdefault(f"{item.plugin}:{item.name}", item)
            if first is item and kind != "role" and holder in self._project_packs:
                self.added.add(item.label)
            is_in_a_namespace = bool(first.plugin or item.plugin)
            if first is not item and is_in_a_namespace:
                self._outranked.append(item)
            if first is item or replace(first, pack=item.pack, source=item.source, plugin=item.plugin) == item:
                continue
            if item.pack == BUILTIN or first.pack == OVERRIDES != item.pack:
                self._notes.append(Note(f"from {first.pack}, replaces the one from {item.pack}", item.label))
            elif not is_in_a_namespace:
                choose = f"`agent-assistant pack update {first.pack} --exclude {first.source}` chooses the second"
                clash = f"is in both {first.pack}/{first.source}, which is used, and {item.pack}/{item.source}"
                self._notes.append(Note(f"{clash}; {choose}", item.label, skipped=True))
        return dict(sorted(items.items()))

    def _find_agent(self, name: str) -> Agent:
        """A team or command may build on a built-in agent that is itself left out of the install."""
        if self._composing_agents:
            raise Failure("an agent cannot be composed from another agent; share a partial instead")
        agent = self.agents.get(name.lower()) or self.agents.get(slug(name))
        if not agent or agent.label in self.added:
            agent = self._builtin_agents.get(slug(name), agent)
        if not agent:
            raise Failure(f"it names the agent {name}, which no pack holds")
        return agent

    @cached_property
    def _builtin_agents(self) -> dict[str, Agent]:
        return Library([Pack(BUILTIN, TEMPLATES)]).agents


def _is_default(skill: Skill) -> bool:
    return skill.pack != BUILTIN or skill.name in DEFAULT_SKILLS


def _is_of_another_plugin(first: Item, item: Item) -> bool:
    """Each plugin is a namespace, so both are kept. A file that two plugins share is one item."""
    are_siblings = first.pack == item.pack and first.plugin != item.plugin and bool(item.plugin)
    return are_siblings and replace(first, plugin=item.plugin) != item


def load_library(*, whole_builtin: bool = False) -> Library:
    """The user's packs, and what the project in this folder adds to them.

    A project replaces nothing here, so that a change under review cannot rewrite its own judges. `whole_builtin` is
    for the runner, which needs its roles even if the user has left them out of their assistants.
    """
    project, additions = Registry(find_project()), [Pack(BUILTIN, TEMPLATES)] if whole_builtin else []
    for name in project.settings.packs:
        with suppress(Failure):  # not fetched yet, which `status --project` reports
            additions += [project.pack(name)] if name != BUILTIN else []
    return Library(Registry().packs(), additions)
