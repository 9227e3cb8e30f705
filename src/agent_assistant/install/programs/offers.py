"""Rendering a library so that each item that runs programs comes with the terms on which it is offered."""

import json
import os
import posixpath
from collections.abc import Callable, Container
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.assistants.dialects import roots
from agent_assistant.assistants.render import render
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, Output, Wanted
from agent_assistant.content.items import BUILTIN, TEXT_KINDS, Agent, Hook, Item, Permissions, Server, slug
from agent_assistant.install.programs import grants
from agent_assistant.install.programs.copies import Copy, copy_for, named_paths
from agent_assistant.install.state.root import PROGRAMS
from agent_assistant.library.compose import Library


class Offer(Struct, frozen=True):
    """What the user is asked to agree to for one item."""

    runs: str  # in words that are the same for every assistant, so that one answer serves them all
    pack: str
    copy: Copy | None = None
    in_place: list[Output] = []  # an entry that starts the same files in the pack itself
    ungranted: list[Output] = []  # what an agent, command or skill is without its grants
    obstacle: str = ""  # why it cannot be installed, whatever the answer
    scripts: list[File] = []  # the shared files that a grant may run
    takes_over: list[str] = []  # the labels of a whole plugin's programs, which once were entries in config files
    narrow: Callable[[dict[str, bytes]], dict[str, bytes]] | None = (
        None  # takes the excluded out of an installed plugin
    )
    is_guarded: bool = False  # an agent that could do more without its hooks, so it comes with them or not at all
    is_for_tools_only: bool = False  # a grant that starts no program, which the first release installed unasked

    @property
    def is_for_files(self) -> bool:
        """Whether it is asked about as a whole, and not entry by entry in a config file."""
        return bool(self.ungranted) or self.is_guarded


class Programs:
    """One library's programs. Each plugin's files are read once, for all of its programs and every assistant."""

    def __init__(self, library: Library, uncopied: Container[str]) -> None:
        """The programs of the `uncopied` packs run where they are."""
        self.trees = {pack.name: pack.tree for pack in library.packs}
        self.plugins: dict[str, list[Hook | Server]] = {}
        programs: list[Hook | Server] = [*library.hooks.values(), *library.servers.values()]
        programs += [item for item in library.outranked(frozenset()) if isinstance(item, Hook | Server)]
        for program in programs:
            if program.pack not in uncopied and _uses_its_files(program):
                self.plugins.setdefault(program.folder, []).append(program)
        self.copies: dict[str, Copy] = {}
        self.secrets: dict[str, str] = {}  # for each copy that has been searched, why it cannot go into a project

    def render(self, items: list[Item], target: Target) -> tuple[list[Wanted], dict[str, Offer]]:
        """All that is wanted if every offer is taken, and the offers by label."""
        prepared, offers = [], {}
        for item in items:
            if item.kind in TEXT_KINDS and not item.sections and not grants.may_have_any(item):
                prepared.append(item)
                continue
            item, offer = self._offered(item.as_seen_by(target.name), target)  # a section can hold grants too
            prepared.append(item)
            if offer:
                offers[item.label] = offer
        wanted = render(prepared, target)
        # An assistant that has no form for a grant gets the same files either way.
        asked = [one.label for one in wanted if one.label in offers and one.outputs != offers[one.label].ungranted]
        return wanted, {label: offers[label] for label in asked}

    def _offered(self, item: Item, target: Target) -> tuple[Item, Offer | None]:
        if item.pack == BUILTIN:  # our own hook is installed only by `--with hooks`, which is the consent
            return item, None
        if isinstance(item, Hook | Server):
            return self._program(item, target)
        if isinstance(item, Permissions) and item.allows:
            return item, _allowance(item, target)
        return item, _granted(item, target)

    def _program(self, item: Hook | Server, target: Target) -> tuple[Item, Offer]:
        runs = describe(item)
        if item.folder not in self.plugins or not _uses_its_files(item):
            return item, Offer(runs, item.pack)
        copy = self._copy(item)
        runs += f", from a copy of the files in {item.folder} ({len(copy.files):,} in all)"
        if target.project and copy.name not in self.secrets:
            self.secrets[copy.name] = _secret_in(copy)
        obstacle = _uncopied_file(item, copy) or self.secrets.get(copy.name, "")
        root = target.project.resolve() if target.project else target.root
        moved = replace(item, folder=str(root / PROGRAMS / copy.name / copy.plugin))
        return moved, Offer(runs, item.pack, copy, in_place=outputs_of(item, target), obstacle=obstacle)

    def _copy(self, item: Hook | Server) -> Copy:
        if item.folder not in self.copies:
            tree, plugin, programs = self.trees[item.pack], Path(item.folder), self.plugins[item.folder]
            pack = Path(tree.root_of(item.source))  # a plugin from another repository has its own
            commands = "\n".join(map(_commands, programs))
            manifests = {Path(tree.locate(program.source)) for program in programs}
            manifests |= {plugin / ".mcp.json", plugin / "mcp.json"}
            label = slug(item.pack if plugin == pack else plugin.name) or "plugin"
            self.copies[item.folder] = copy_for(label, pack, plugin, commands, manifests, tree.kept)
        return self.copies[item.folder]


def _granted(item: Item, target: Target) -> Offer | None:
    found = grants.grants_of(item) if grants.may_have_any(item) else {}
    if not found:
        return None
    ungranted = outputs_of(grants.without(item, {*found}), target)
    if isinstance(item, Agent) and item.is_guarded and ungranted != outputs_of(item, target):
        return Offer(grants.describe(item), item.pack, is_guarded=True)
    is_for_tools_only = grants.is_for_tools_only(found)
    return Offer(grants.describe(item), item.pack, ungranted=ungranted, is_for_tools_only=is_for_tools_only)


def _allowance(item: Permissions, target: Target) -> Offer:
    """Entries in a list wait for consent one by one. A file of rules is installed empty until then."""
    return Offer(grants.allowed_by(item), item.pack, ungranted=outputs_of(replace(item, rules=()), target))


def outputs_of(item: Item, target: Target) -> list[Output]:
    """A second rendering of an item, whose notes nobody needs."""
    return [output for one in render([item], target.sibling(target.name)) for output in one.outputs]


def describe(item: Hook | Server) -> str:
    """A secret that only its place gives away, such as a flag's value, is hidden here, while that place is known."""
    from agent_assistant.base.secrets import Secret, hide_values
    from agent_assistant.content.screen.redact import Redactor

    redactor = Redactor()
    redactor.program(item)
    if isinstance(item, Server):
        text = _json(item.settings)
    else:
        event = f"{item.event} ({item.matcher})" if item.matcher else item.event
        fields = item.extra | ({"timeout": item.timeout} if item.timeout else {})
        options = f" with {_json(fields)}" if fields else ""
        text = f"on {event}: {_json(item.command)}{options}"
    return hide_values(text, [Secret(_json(secret.value)[1:-1], secret.kind) for secret in redactor.secrets])


def hidden_json(value: object) -> str:
    from agent_assistant.base.secrets import hide_values
    from agent_assistant.content.screen.redact import secrets_in

    return hide_values(_json(value), secrets_in(value))


def leaves_its_plugin(item: Hook | Server) -> bool:
    return any(path.startswith("..") for path in named_paths(_commands(item)))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _commands(item: Hook | Server) -> str:
    return roots.as_text(item.settings if isinstance(item, Server) else [item.command, item.extra])


def _uses_its_files(item: Hook | Server) -> bool:
    return roots.is_mentioned(_commands(item))


def _uncopied_file(item: Hook | Server, copy: Copy) -> str:
    for path in named_paths(_commands(item)):
        inside = posixpath.normpath(f"{copy.plugin}/{path}")
        if os.path.isfile(os.path.join(item.folder, path)) and all(file.path != inside for file in copy.files):
            return f"it needs {path}, but a virtual environment or a link that leaves the pack cannot be copied"
    return ""


def _secret_in(copy: Copy) -> str:
    from agent_assistant.content.screen.hide import hide_in_file

    for file in copy.files:
        if hide_in_file(file.path, file.data) != file.data:
            return f"its pack's {file.path} holds a secret, which would be committed"
    return ""
