"""What every import does. Files are copied as they are, since packs are read in every dialect."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from agent_assistant.assistants.declared import declared_items
from agent_assistant.assistants.dialects import variables
from agent_assistant.assistants.dialects.permissions.own import own_permissions
from agent_assistant.assistants.dialects.roots import Plugin
from agent_assistant.assistants.origins import WRITTEN_FOR
from agent_assistant.assistants.passed_over import passed_over
from agent_assistant.assistants.repository import Repository
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File
from agent_assistant.base.errors import Failure
from agent_assistant.base.formats import format_of
from agent_assistant.content.items import Item, Note, Server
from agent_assistant.content.screen.redact import Redactor
from agent_assistant.install.imported import Imported
from agent_assistant.install.own_programs import Entry
from agent_assistant.install.state.load import load_record
from agent_assistant.install.state.record import InstallRecord, Shared, address_of
from agent_assistant.install.state.recover import settle
from agent_assistant.install.state.root import Root
from agent_assistant.packs.switched_on import is_switched_off, switched_on

VARIANTS = ".variants"  # a pack's hidden folders hold no items
SHELL_KEYS = ("command", "bash")


class Import:
    """The files of a new pack, and what there is to say about them."""

    def __init__(self, root: Root, redactor: Redactor) -> None:
        self.root, self.redactor = root, redactor
        self.record = settle(load_record(root), root)
        self.ours = {path for path, file in self.record.files.items() if not file.adopted}
        self.files: dict[str, File] = {}
        self.notes: list[Note] = []
        self.staying: list[str] = []  # the guards that a pack has no form for

    def unreadable(self, path: str, cause: Exception) -> None:
        self.notes.append(Note(f"cannot be read: {cause}", self.root.show(path), skipped=True))

    def say_origins(self, globs: dict[str, list[str]]) -> None:
        if text := "".join(f"{name} = {json.dumps(paths, ensure_ascii=False)}\n" for name, paths in globs.items()):
            self.files[WRITTEN_FOR] = File(WRITTEN_FOR, text.encode())

    def own(self, entries: Callable[[Root, Target, InstallRecord], Iterable[Entry]], target: Target) -> Iterator[Entry]:
        """Those that are the user's, and switched on."""
        return switched_on(entries(self.root, target, self.record), self.root, target, self.notes)

    def is_on(self, item: Item, target: Target) -> bool:
        """One that is off is reported."""
        is_off = is_switched_off(item, self.root, target)
        if is_off:
            self.notes.append(Note("is switched off", self.root.show(item.source), skipped=True))
        return not is_off

    def add_servers(self, place: str, entries: Iterable[Entry]) -> None:
        """In our words, where a variable can stand in for any secret."""
        found = {}
        for entry, items in self._readable(entries):
            if items and variables.has_literal_reference(entry.value, entry.origin):
                reason = "has a `${NAME}` as plain text, which in a pack would be filled in from the environment"
                self.notes.append(Note(reason, f"server {entry.name}", skipped=True))
                continue
            for server in (item for item in items if isinstance(item, Server)):
                found[entry.name] = self.redactor.settings(entry.name, server.settings)
        self._add_json(place, "mcpServers", found)

    def add_hooks(self, place: str, entries: Iterable[Entry], target: Target) -> None:
        """As they are written."""
        found: dict[str, list[Any]] = {}
        for entry, _ in self._readable(entries):
            value = entry.value
            for handler in value.get("hooks", [value]):
                self._make_portable(handler, target)
            found.setdefault(entry.name, []).append(value)
        self._add_json(place, "hooks", found)

    def permissions(self, target: Target) -> Iterator[File]:
        return own_permissions(target, self._without_ours, self.unreadable)

    def name_what_stays(self, target: Target) -> None:
        recorded = {Path(self.root.locate(path)): path for path in (*self.record.files, *self.record.shared)}

        def users_text(file: Path) -> str:
            try:
                if file in recorded:
                    return self._without_ours(recorded[file])
                return file.read_text("utf-8-sig", "replace")
            except (OSError, Failure) as cause:
                self.unreadable(os.path.relpath(file, self.root.folder), cause)
                return ""

        for file, key in passed_over(target, users_text):
            shown = self.root.show(Path(os.path.relpath(file, self.root.folder)).as_posix())
            reason = f"is not imported, so whatever it guards or allows stays with {target.spec.title} here"
            self.staying.append(f"`{key}` in {shown}" if key else shown)
            self.notes.append(Note(reason, self.staying[-1], skipped=True))

    def _without_ours(self, path: str) -> str:
        data = b"" if path in self.ours else self.root.read(path) or b""
        shared = self.record.shared.get(path, Shared())
        if data and (parts := [address_of(key) for key, part in shared.parts.items() if not part.adopted]):
            data = format_of(path).erase_all(data, parts, shared.undo)[0]
        text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").strip()
        return "" if text == (shared.seed or "").strip() else text

    def declared(
        self, target: Target, kind: str, in_files: list[Item], may_read: Callable[[Path], bool]
    ) -> tuple[list[tuple[Item, bytes]], list[Item]]:
        """The items that config files declare, each as a file, and those `in_files` that they leave as they are."""
        if not getattr(target.spec, kind).declared_text:
            return [], in_files
        found = list(declared_items(target, kind, in_files, may_read))
        for one in (one for one in found if one.reason):
            self.notes.append(Note(one.reason, f"{kind} {one.name} in {self.root.show(one.config)}", skipped=True))
        files = [(one.item, one.text.encode(errors="replace")) for one in found if one.item]
        return files, [item for item in in_files if item.name not in (one.name for one in found)]

    def _readable(self, entries: Iterable[Entry]) -> Iterator[tuple[Entry, list[Item]]]:
        """A faulty entry is reported, and costs no other."""
        for entry in entries:
            try:
                yield entry, entry.items()
            except ValueError as cause:
                self.unreadable(entry.path, cause)

    def _make_portable(self, handler: dict[str, Any], target: Target) -> None:
        """Without its secrets, and saying where it starts if that is not the project."""
        for key, value in handler.items():
            if key in SHELL_KEYS and isinstance(value, str):
                handler[key] = self.redactor.command("hook", value)
            else:
                handler[key] = self.redactor.settings("hook", {key: value})[key]
        words = re.split(r"""[\s"';&|]+""", str(handler.get("command", "")))
        starts_in_root = target.spec.hook.starts_in_root and not target.project
        if starts_in_root and any(map(Plugin(str(self.root.folder)).script, words)):
            handler.setdefault("cwd", f"${{HOME}}/{target.spec.root}")

    def _add_json(self, path: str, key: str, table: dict[str, Any]) -> None:
        if table:
            text = json.dumps({key: table}, indent=2, ensure_ascii=False)
            self.files[path] = File(path, f"{text}\n".encode(errors="backslashreplace"))


class RepositoryImport(Import):
    """From a repository, where only what the team commits counts."""

    def __init__(self, repository: Repository, gathered: Imported | None) -> None:
        super().__init__(Root(repository.folder, is_project=True), Redactor())
        self.repository, self.imported = repository, Imported()
        self.seen = {*self.ours, *(gathered.originals if gathered else ())}  # real paths, so that a link counts once
        self.origins: dict[str, list[str]] = {}

    def is_new(self, path: str) -> bool:
        """Whether the team commits this file, and it has not been met under another name."""
        real = self.repository.real(path)
        if real in self.seen:
            return False
        self.seen.add(real)
        if real not in self.repository.files:
            self.notes.append(Note("git ignores it, or it is outside the repository", path, skipped=True))
        return real in self.repository.files


def place_in_pack(item: Item) -> str:
    """Its ending says which dialect it is in."""
    if item.kind == "skill":
        return f"skills/{item.name}/SKILL.md"
    ending = re.sub(r"(?s).*?((?:\.agent|\.instructions)?\.\w+)$", r"\1", item.source).replace(".yaml", ".md")
    return f"{item.kind}s/{item.name.replace(':', '/')}{ending}"
