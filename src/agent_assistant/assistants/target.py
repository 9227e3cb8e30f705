"""One assistant in one place: its paths, its placeholders, and the notes on what it cannot express."""

import os
import posixpath
import re
import shutil
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import tomli
from msgspec.structs import replace

from agent_assistant.assistants.known import spec_among, spec_of
from agent_assistant.assistants.tables import Instructions, Kind, Project, Servers, TextKind
from agent_assistant.assistants.wanted import File
from agent_assistant.base.locations import APP
from agent_assistant.content.items import KINDS, Command, Hook, Item, Note

AnItem = TypeVar("AnItem", bound=Item)


class LeftOut(Exception):
    """An item cannot be written without changing what it does. The message says why."""


class Target:
    def __init__(
        self,
        name: str,
        project: Path | None = None,
        peers: tuple[str, ...] = (),
        user_text: Callable[[str], str] = lambda path: "",
        written_files: Callable[[], set[str]] = set,
    ) -> None:
        """`peers` are all of a project's assistants. `user_text` gives what the user wrote in a file of the root.

        `written_files` gives the real paths of those that we installed, for any assistant.
        """
        self.name, self.project, self.peers, self.user_text = name, project, peers, user_text
        self.written_files = written_files
        self.spec = spec_among(name, peers)
        self.root = project or self.spec.user_root()
        self.in_project = self.spec.project if project else Project()
        self.notes: list[Note] = []
        self._configs: dict[str, dict[str, Any]] = {}
        # Relative to the root. It is empty for a kind that has no place here.
        self.paths = {kind: self._path(self.spec.kind(kind)) for kind in KINDS}
        self.block_file = self._path(self.spec.instructions)
        if project and self.spec.skill.project_aside and self._peer_lists_our_skills():
            self.paths["skill"] = self.spec.skill.project_aside
        if self.spec.override:  # a file that is kept beside the default root moves into an overridden one
            self.paths["server"] = self.paths["server"].removeprefix("../")
        if not project and os.environ.get(self.spec.hook.moved_by):
            self.paths["hook"] = ""
        for kind, name in (("server", self.spec.server.replaced_by), ("hook", self.spec.hook.replaced_by)):
            replacement = posixpath.join(posixpath.dirname(self.paths[kind]), name)
            if name and user_text(replacement):
                self.paths[kind] = replacement

    def _path(self, table: Kind | Instructions) -> str:
        return table.project if self.project else table.user

    def _peer_lists_our_skills(self) -> bool:
        theirs = (spec_of(peer) for peer in self.peers if peer != self.name)
        return any(spec.repeats_skills and self.paths["skill"] in spec.skill.project_also for spec in theirs)

    def sibling(self, name: str) -> "Target":
        return Target(name, self.project, self.peers, self.user_text, self.written_files)

    def folders(self, kind: str) -> list[str]:
        """Everywhere that the user may keep items of this kind."""
        table: TextKind | Servers = getattr(self.spec, kind)
        others = (table.project, *table.project_also) if self.project else table.user_also
        return [folder for folder in dict.fromkeys((self.paths[kind], *others)) if folder]

    def former_folders(self, kind: str) -> tuple[str, ...]:
        table: TextKind = getattr(self.spec, kind)
        return table.project_former if self.project else ()

    def config(self, path: str) -> dict[str, Any]:
        """What one of the root's config files says."""
        if path not in self._configs:
            self._configs[path] = parsed_config(path, self.user_text(path))
        return self._configs[path]

    def declared(self, kind: str) -> dict[str, tuple[str, dict[str, Any]]]:
        """Each agent or command that the config files have an entry for: the last such file, and all its keys."""
        found: dict[str, tuple[str, dict[str, Any]]] = {}
        for path in self.folders("server"):
            for name, entry in table_in(self.config(path), kind).items():
                if isinstance(entry, dict):
                    found[name] = path, merged(found[name][1], entry) if name in found else entry
        return found

    @property
    def permission_settings(self) -> str:
        """The file beside a folder of permissions, which decides how those can be made to count."""
        return posixpath.join(posixpath.dirname(self.paths["permission"]), self.spec.permission.settings)

    @property
    def config_files(self) -> list[str]:
        return [path for path in dict.fromkeys((self.paths["server"], self.paths["hook"])) if path]

    @cached_property
    def instructions(self) -> str:
        """Where the always-on rules go: a file that takes a block, or a folder of rule files."""
        override = self.spec.instructions.override
        if override and not self.project and self.user_text(override):
            return override
        fallback = self.spec.instructions.fallback
        if fallback and not self.project and self.user_text(fallback) and not self.user_text(self.block_file):
            return fallback
        return self.block_file or self.paths["rule"]

    @property
    def own_instructions(self) -> str:
        """The file in which the user keeps always-on text of their own, if the assistant has one."""
        if self.block_file:
            return self.instructions
        return "" if self.project else self.spec.instructions.own

    @cached_property
    def own_rules(self) -> str | None:
        """The text of that file, with all that it imports."""
        if not (own := self.own_instructions):
            return None
        if not (text := self.user_text(own)):
            return ""
        from agent_assistant.assistants.imports import expanded

        return expanded(self.root / own, text)

    @cached_property
    def plugin_files(self) -> list[File]:
        """Those without which it does not load our plugin's folder."""
        plugin = self.spec.plugin
        return [File(f"{plugin.folder}/{path}", text.encode()) for path, text in plugin.files.items()] if plugin else []

    def place(self, path: str) -> str:
        """A path of the root, for the model. A project's files are committed, so there it stays relative."""
        return path if self.project else (self.root / path).as_posix()

    def note(self, item: Item, text: str) -> None:
        self.notes.append(Note(text, item.label))

    def skip(self, item: Item, reason: str) -> None:
        self.notes.append(Note(reason, item.label, skipped=True))

    def fill(self, item: AnItem) -> AnItem:
        """The item with its placeholders replaced."""
        if not item.templated:
            return item
        fill = self.substitute
        changes: dict[str, Any] = {"body": fill(item.body), "description": fill(item.description)}
        if isinstance(item, Command):
            changes["allowed_tools"] = tuple(map(fill, item.allowed_tools))
        if isinstance(item, Hook):
            changes["command"] = fill(item.command)
        return replace(item, **changes)

    @cached_property
    def substitute(self) -> Callable[[str], str]:
        from agent_assistant.content.read.placeholders import substituter

        paths, place = self.paths, self.place
        own_folder = (paths["agent"] or paths["skill"]).rpartition("/")[0] if self.project else self.root.as_posix()
        values = {
            "~/.{TOOL}/": f"{own_folder}/",
            "{TOOL}": self.name,
            "{HOME}": "~" if self.project else Path.home().as_posix(),
            "{AGENTS_PATH}": place(paths["agent"]),
            "{SKILLS_PATH}": place(paths["skill"]),
            "{RULES_PATH}": place(paths["rule"] or self.instructions),
            "{COMMANDS_PATH}": place(paths["command"] or paths["skill"]),
            "{RUNNER}": APP if self.project else runner(),
            "{DELEGATE}": self.spec.delegate,
            "{RUNNER_ADVICE}": self.spec.runner_advice,
        }
        return substituter(values, self.spec.typed)


def parsed_config(path: str, text: str) -> dict[str, Any]:
    """One that cannot be parsed says nothing, to its assistant either. Whatever would write to it reports that."""
    from agent_assistant.base import jsonc

    try:
        values = tomli.loads(text) if path.endswith(".toml") else jsonc.loads(text or "{}")
    except ValueError:
        return {}
    return values if isinstance(values, dict) else {}


def table_in(config: dict[str, Any], key: str) -> dict[str, Any]:
    table = config.get(key)
    return table if isinstance(table, dict) else {}


def merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    tables = (key for key, value in over.items() if isinstance(value, dict) and isinstance(under.get(key), dict))
    return under | over | {key: merged(under[key], over[key]) for key in tables}


def runner() -> str:
    """How an assistant's shell starts this program."""
    if os.path.isabs(shutil.which(APP) or ""):  # Windows also finds one in the working folder
        return APP
    script = Path(sys.executable).with_name(f"{APP}.exe" if sys.platform == "win32" else APP)
    if os.access(script, os.X_OK):
        return _quoted(script)
    return f"{_quoted(Path(sys.executable))} -P -m agent_assistant"  # -P: no module of the project that is open


def _quoted(program: Path) -> str:
    if sys.platform != "win32":
        import shlex

        return shlex.quote(str(program))
    # PowerShell takes a command that starts with a quote for a string. It, cmd.exe and Git Bash all read C:/"a b"/c.
    return re.sub(r"[^/]*[^\w./:-][^/]*", r'"\g<0>"', program.as_posix())
