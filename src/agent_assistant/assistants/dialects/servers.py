"""MCP servers: one table for each, in a config file."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from agent_assistant.assistants.dialects import anchoring, roots, server_shapes, switches, variables
from agent_assistant.assistants.dialects.fields import as_list, as_table, from_theirs, to_theirs
from agent_assistant.assistants.known import default_name, spec_of, well_known
from agent_assistant.assistants.quirks import Draft, apply_quirks, from_named_variables
from agent_assistant.assistants.target import LeftOut, Target, table_in
from agent_assistant.assistants.wanted import Output, Part
from agent_assistant.content.items import Server

TRANSPORT = ("command", "args", "env", "url")  # every assistant has these
LIMITS = ("enabled_tools", "disabled_tools", "oauth.scopes")
OTHER_NAMES = {"httpUrl": "url", "serverUrl": "url", "disabledTools": "disabled_tools", "enabledTools": "enabled_tools"}
LOCAL_FIELDS = ("command", "args", "env", "cwd")
REMOTE_FIELDS = ("url", "headers", "headersHelper", "oauth", "auth", "oauth_resource")
SIGN_IN_TABLES = ("oauth", "auth")
SHORTEST_TIMEOUT_MS = 1000


def read(document: Any, plugin: roots.Plugin, **provenance: Any) -> Iterator[Server]:
    """Those that are switched off are passed over."""
    document = as_table(document, "the file")
    document.pop("$schema", None)
    servers = next((document[key] for key in ("mcpServers", "mcp_servers", "servers") if key in document), document)
    origin = provenance.pop("origin", "") or next(iter(plugin.makers), "")
    for name, fields in as_table(servers, "mcpServers").items():
        if as_table(fields, name).pop("disabled", False) or not fields.pop("enabled", True):
            continue
        barred = switches.tools_off(name, document, origin) if origin else []
        if switches.is_server_off(name, document) or "*" in barred:
            continue
        settings = _in_our_words(fields, origin)
        if barred:
            settings["disabled_tools"] = list(dict.fromkeys([*settings.get("disabled_tools", []), *barred]))
        program = settings.get("url") or settings.get("command")
        usable = usable_name(name)
        if not isinstance(program, str) or not program.strip() or not usable:
            raise ValueError(f"the server {name!r} needs a name in Latin letters, and a `command` or a `url` as text")
        strays: dict[str, Any] = {}
        if "url" not in settings:
            settings, strays = anchoring.anchored(settings, plugin, in_shell=False)
        description = " ".join([program, *settings.get("args", [])])
        yield Server(
            name=usable,
            description=description,
            settings=settings,
            folder=plugin.folder,
            origin=origin,
            written_name="" if usable == name else name,
            as_written=strays,
            **provenance,
        )


def usable_name(name: str) -> str:
    """One that every assistant accepts. The case stays, since its tools' names hold it."""
    return re.sub(r"\W+", "-", name, flags=re.ASCII).strip("-")


def name_in(server: Server, target: Target) -> str:
    """As written where the user's own guards may know it so: in its own assistant's home, and where they have it."""
    is_at_home = (server.origin or default_name()) == target.name and not target.project
    if not server.written_name or is_at_home:
        return server.written_name or server.name
    target = _owner_of_the_file(target)
    tables = (table_in(target.config(path), target.spec.server.table) for path in target.folders("server"))
    return server.written_name if any(server.written_name in table for table in tables) else server.name


def _in_our_words(fields: dict[str, Any], origin: str) -> dict[str, Any]:
    """People copy fields from one assistant's docs into another's file, so after its own map every other is tried."""
    fields = roots.edit_texts(fields, lambda text: text.replace("${env:", "${"))
    if isinstance(fields.get("transport"), dict):  # Cline keeps the way to reach a server in a table of its own
        fields |= fields.pop("transport")
    fields = _flat({OTHER_NAMES.get(key, key): value for key, value in fields.items() if value is not None})
    tools = fields.pop("tools", None)
    if isinstance(tools, list) and all(isinstance(tool, str) for tool in tools):
        fields |= {} if "*" in tools else {"enabled_tools": tools}
        tools = None
    has_a_unit = origin and "timeout" in spec_of(origin).server.units
    if not has_a_unit and isinstance(fields.get("timeout"), int) and fields["timeout"] < SHORTEST_TIMEOUT_MS:
        fields["timeout"] *= 1000  # several editors count it in seconds
    for name in dict.fromkeys(filter(None, (origin, *well_known()))):
        fields = from_theirs(fields, spec_of(name).server)
    fields |= {"tools": tools} if tools else {}  # with another meaning in each assistant
    _check_shapes(fields)
    from_named_variables(fields)
    if origin and "bare-variables" in spec_of(origin).server.quirks:
        fields = roots.edit_texts(fields, lambda text: re.sub(r"\$([A-Z_][A-Z0-9_]*)\b", r"${\1}", text))
    transport = str(fields.pop("type", "")).lower()
    if transport in ("stdio", "local") and "command" in fields:
        fields.pop("url", None)  # left from another way to reach it
    return _nested(fields) | ({"type": transport} if transport in ("sse", "ws") else {})


def _check_shapes(fields: dict[str, Any]) -> None:
    def text(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    for key in ("args", "env", "headers", "disabled_tools"):
        if fields.get(key) in ({}, []):
            del fields[key]
    if isinstance(fields.get("oauth.scopes"), str):
        fields["oauth.scopes"] = fields["oauth.scopes"].split()
    for key in {"args", *LIMITS} & fields.keys():
        fields[key] = list(map(text, as_list(fields[key], f"a server's `{key}`")))
    for key in {"env", "headers"} & fields.keys():
        fields[key] = {name: text(value) for name, value in as_table(fields[key], key).items()}
    if not isinstance(fields.get("cwd", ""), str):
        raise ValueError("a server's `cwd` must be text")


def write(server: Server, target: Target) -> list[Output]:
    path, name = target.paths["server"], name_in(server, target)
    target = _owner_of_the_file(target)
    table = target.spec.server
    if other := _defined_elsewhere(name, target):
        raise LeftOut(f"would change the server of that name in {other}")
    anchoring.refuse_stray(server, target)
    server = replace(server, settings=_of_one_transport(server, target))
    settings = _flat(_with_root(server, target))
    transport = settings.pop("type", "http" if "url" in settings else "stdio")
    if transport not in table.types:
        raise LeftOut(f"uses {transport.upper()}, which {target.spec.title} does not")
    if "cwd" not in (*table.keeps, *table.keys):
        settings = _started_in_its_folder(settings)
    settings = variables.expandable(settings, server, target)
    if "enabled_tools" in settings:  # one list says it all, also where there is no second
        denied = settings.get("disabled_tools", [])
        if "disabled_tools" not in (*table.keeps, *table.keys) and settings.pop("disabled_tools", None):
            settings["enabled_tools"] = [tool for tool in settings["enabled_tools"] if tool not in denied]
    fields = {table.keys.get("type", "type"): table.types[transport]} if table.types[transport] else {}
    fields |= table.defaults | {table.keys.get(key, key): settings.pop(key) for key in TRANSPORT if key in settings}
    fields |= _nested(to_theirs(settings, server, target, LIMITS))
    if variables.needs_vs_code(fields, server, target):
        target.note(server, "refers to a variable that only VS Code fills in; use an environment variable")
    draft = apply_quirks("server", Draft(server, target, fields))
    text = json.dumps(server_shapes.write(draft.fields, name, table), sort_keys=True)
    return [Part(path, (table.table, name), text, target.spec.config_seed)]


def _owner_of_the_file(target: Target) -> Target:
    """In a project, some assistants read another's file of servers."""
    if not target.project or not target.spec.server.project_as:
        return target
    owner = target.sibling(target.spec.server.project_as)
    owner.notes = target.notes
    return owner


def _defined_elsewhere(name: str, target: Target) -> str:
    """The user's file that has a server of this name, if the assistant would merge ours with it."""
    others = (path for path in target.folders("server") if path != target.paths["server"])
    return next((path for path in others if name in table_in(target.config(path), target.spec.server.table)), "")


def _of_one_transport(server: Server, target: Target) -> dict[str, Any]:
    """Most pass over the other transport's fields, but for one of them Codex refuses its whole config."""
    if server.origin == target.name and not target.spec.server.refuses_mixed_transports:
        return server.settings
    unused = LOCAL_FIELDS if "url" in server.settings else REMOTE_FIELDS
    for key in filter(server.settings.__contains__, unused):
        target.note(server, f"`{key}` is not carried over, since it is for another kind of server")
    return {key: value for key, value in server.settings.items() if key not in unused}


def _with_root(server: Server, target: Target) -> dict[str, Any]:
    settings = variables.with_plain_folders(server, target)
    if not roots.is_mentioned(roots.as_text(settings)):
        return settings
    place = roots.place_of(server.folder, target)
    cwd = roots.filled_in(settings.pop("cwd", ""), place)
    if cwd and not posixpath.isabs(place) and not posixpath.isabs(cwd):
        place = posixpath.relpath(f"/{place}", f"/{cwd}")  # its other paths are followed from there
    return dict(roots.filled_in(settings, place)) | ({"cwd": cwd} if cwd else {})


def _started_in_its_folder(settings: dict[str, Any]) -> dict[str, Any]:
    """Started anywhere else, `node server.js` would run the project's file of that name."""
    cwd = settings.pop("cwd", ".")
    if cwd in (".", "${workspaceFolder}") or "command" not in settings:
        return settings
    words = [cwd, settings["command"], *settings.get("args", [])]
    return settings | {"command": "sh", "args": ["-c", 'cd -- "$0" && exec "$@"', *words]}


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    """Each assistant has other parts of `oauth`, so a key map names them one by one."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if key in SIGN_IN_TABLES and isinstance(value, dict):
            flat |= {f"{key}.{part}": setting for part, setting in value.items()}
        else:
            flat[key] = value
    return flat


def _nested(fields: dict[str, Any]) -> dict[str, Any]:
    rest = {}
    tables: dict[str, dict[str, Any]] = {}
    for key, value in fields.items():
        table, _, part = key.partition(".")
        if table in SIGN_IN_TABLES and part:
            tables.setdefault(table, {})[part] = value
        else:
            rest[key] = value
    return rest | tables
