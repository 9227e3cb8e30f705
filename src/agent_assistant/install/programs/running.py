"""The terms on which a hook or a server is offered: what it runs, and from which copy of its pack's files."""

import json
import os
import posixpath
from collections.abc import Container
from pathlib import Path

from msgspec.structs import replace

from agent_assistant.assistants.dialects import roots
from agent_assistant.assistants.target import Target
from agent_assistant.content.items import Hook, Server, slug
from agent_assistant.install.programs.copies import Copy, copy_for, named_paths
from agent_assistant.install.programs.offers import Offer, outputs_of
from agent_assistant.install.state.root import PROGRAMS
from agent_assistant.library.compose import Library


class Running:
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

    def offered(self, item: Hook | Server, target: Target) -> tuple[Hook | Server, Offer]:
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
