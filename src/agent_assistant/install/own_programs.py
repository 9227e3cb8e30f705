"""The servers and hooks in an assistant's config files, whoever put them there."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.assistants import sharing
from agent_assistant.assistants.dialects import hooks, server_shapes, servers
from agent_assistant.assistants.dialects.roots import Plugin, edit_texts
from agent_assistant.assistants.known import spec_of, well_known
from agent_assistant.assistants.target import Target
from agent_assistant.base import jsonc
from agent_assistant.base.errors import Failure
from agent_assistant.base.formats import fingerprint, format_of
from agent_assistant.content.items import Hook, Item, Server
from agent_assistant.content.screen.redact import Redactor
from agent_assistant.install.state.record import InstallRecord, Owned, Shared, address_of, key_of
from agent_assistant.install.state.root import Root

UNSAID = (("type", "stdio"), ("type", "http"))
VS_CODE = "vscode"


class Entry(Struct, frozen=True):
    """One server, or one element of an event's list of hooks."""

    kind: str
    path: str
    name: str  # the server's, or the event's
    text: str  # as JSON
    origin: str
    recorded: Owned | None

    @property
    def is_users(self) -> bool:
        return not self.recorded or self.recorded.adopted

    @property
    def value(self) -> Any:
        return json.loads(self.text)

    @property
    def needs_vs_code(self) -> bool:
        """Whether it has a value that no other program would fill in."""
        pattern = r'\$\{(input:|config:|command:|workspaceFolder|userHome)|"envFile"'
        return self.path == spec_of(self.origin).server.in_vs_code and bool(re.search(pattern, self.text))

    def items(self) -> list[Item]:
        """Raises ValueError if it is faulty."""
        if self.kind == "server":
            fields = server_shapes.read(self.value, self.name, spec_of(self.origin).server)
            return list(servers.read({"mcpServers": {self.name: fields}}, Plugin(), origin=self.origin))
        return list(hooks.read({"hooks": {self.name: [self.value]}}, "", Plugin(), self.origin))


def server_entries(root: Root, target: Target, record: InstallRecord) -> Iterator[Entry]:
    table = target.spec.server
    origin = (target.project and table.project_as) or target.name
    key = target.sibling(origin).spec.server.table
    # What a project imports is then ours to keep up, which it can be only in the file that we write.
    for path in filter(None, [target.paths["server"]] if target.project else target.folders("server")):
        parts = record.shared.get(path, Shared()).parts
        for name, value in _table(root, path, key).items():
            yield Entry("server", path, name, json.dumps(value), origin, parts.get(key_of((key, name))))


def vs_code_entries(root: Root) -> Iterator[Entry]:
    """The servers in the editor's own file, which we never write."""
    for assistant in well_known():
        if path := spec_of(assistant).server.in_vs_code:
            for name, value in _table(root, path, "servers").items():
                yield Entry("server", path, name, json.dumps(value), assistant, None)


def hook_entries(root: Root, target: Target, record: InstallRecord) -> Iterator[Entry]:
    for path in _hook_files(root, target):
        is_one_list = target.spec.hook.dialect == "listed"
        events = hooks.by_event(_value(root, path, "hooks")) if is_one_list else _table(root, path, "hooks")
        if hooks.address_of_events(target) != ("hooks",):
            events = hooks.events_in(jsonc.loads((root.read(path) or b"{}").decode("utf-8-sig", "replace")))
        parts = record.shared.get(path, Shared()).parts
        recorded = {address_of(key)[-1].rpartition("#")[2]: part for key, part in parts.items()}
        for event, entries in events.items():
            for entry in entries if isinstance(entries, list) else ():  # the others are settings
                owned = recorded.get(fingerprint(json.dumps(entry, sort_keys=True)))
                yield Entry("hook", path, event, json.dumps(entry), target.name, owned)


def _hook_files(root: Root, target: Target) -> list[str]:
    own, glob = target.paths["hook"], target.spec.hook.user_also
    if glob and target.project:
        glob = posixpath.join(posixpath.dirname(own), posixpath.basename(glob))
    others = [glob]  # the cache would miss a plain name that is sought as a pattern
    if "*" in glob:
        others = sorted(file.relative_to(root.folder).as_posix() for file in root.folder.glob(glob))
    return [path for path in dict.fromkeys((own, *others)) if path]


def _value(root: Root, path: str, key: str) -> Any:
    try:
        return json.loads(format_of(path).read(root.read(path) or b"", (key,)) or "{}")
    except Failure as cause:
        raise Failure(f"{root.show(path)} {cause}") from cause


def _table(root: Root, path: str, key: str) -> dict[str, Any]:
    table = _value(root, path, key)
    if not isinstance(table, dict):
        raise Failure(f"{root.show(path)}: `{key}` is not a table. Mend it.")
    return table


def is_same_program(one: Item, other: Item) -> bool:
    if isinstance(one, Server) and isinstance(other, Server):
        return (one.name, _said(one)) == (other.name, _said(other))
    if not isinstance(one, Hook) or not isinstance(other, Hook):
        return False
    is_limited_alike = (one.matcher, one.timeout, one.extra) == (other.matcher, other.timeout, other.extra)
    # A description is the event and the command. Each assistant has its own words for the rest.
    return one.description == other.description and (is_limited_alike or one.origin != other.origin)


def stands_for(item: Item, theirs: Item) -> bool:
    """Whether a pack's program is this one of the team's, which may spell out a secret that the pack only names."""
    if is_same_program(item, theirs):
        return True
    if item.kind != theirs.kind or (redacted := _without_secrets(theirs)) == theirs:
        return False
    return is_same_program(_unnumbered(item), _unnumbered(redacted))


def _without_secrets(item: Item) -> Item:
    """As `import` writes it, in all that programs are compared by."""
    redactor = Redactor()
    if isinstance(item, Server):
        return replace(item, settings=redactor.settings(item.name, item.settings))
    event, _, action = item.description.partition(": ")
    description = f"{event}: {redactor.command('hook', action)}"
    return replace(item, description=description, extra=redactor.settings("hook", item.extra))


def _unnumbered(item: Item) -> Item:
    """Without the endings that tell two secrets of one name apart."""
    plain = partial(re.sub, r"(?:_2)+}", "}")
    if isinstance(item, Server):
        return replace(item, settings=edit_texts(item.settings, plain))
    return replace(item, description=plain(item.description), extra=edit_texts(item.extra, plain))


def _said(server: Server) -> dict[str, Any]:
    """Without what goes without saying."""
    settings = server.settings.items()
    return {key: value for key, value in settings if value not in ([], {}) and (key, value) not in UNSAID}


def programs_loaded_by(root: Root, target: Target, record: InstallRecord) -> list[tuple[Entry, Item]]:
    """Also those in another assistant's file that it reads. What cannot be read, the assistant does not load either."""
    others = [name for name in well_known() if spec_of(name).hook.project in sharing.also_read(target)]
    sources = [hook_entries(root, target.sibling(name), record) for name in (target.name, *others)]
    return readable_programs(server_entries(root, target, record), *sources)


def readable_programs(*sources: Iterator[Entry]) -> list[tuple[Entry, Item]]:
    found: list[tuple[Entry, Item]] = []
    for entries in sources:
        with suppress(Failure, ValueError):
            for entry in entries:
                with suppress(ValueError):
                    found += [(entry, item) for item in entry.items()]
    return found
