"""The entries for servers that differ from the usual one in more than the names of their keys."""

import re
from collections.abc import Callable
from typing import Any

from agent_assistant.assistants.dialects import roots
from agent_assistant.assistants.dialects.fields import as_list, as_table
from agent_assistant.assistants.quirks import VARIABLE
from agent_assistant.assistants.tables import Servers
from agent_assistant.assistants.target import LeftOut

Fields = dict[str, Any]
SWITCHED_OFF = {"enabled": False}


def read(entry: Any, name: str, table: Servers) -> Fields:
    """An entry of the assistant's own config file, in the usual shape."""
    return SHAPES[table.dialect][0](dict(as_table(entry, name)))


def write(fields: Fields, name: str, table: Servers) -> Fields:
    return SHAPES[table.dialect][1](fields, name)


def _from_command_list(fields: Fields) -> Fields:
    if isinstance(fields.get("command"), list) and fields["command"]:
        fields["command"], *fields["args"] = fields["command"]
    return dict(roots.edit_texts(fields, lambda text: re.sub(r"\$?\{env:(\w+)\}", r"${\1}", text)))


def _to_command_list(fields: Fields, name: str) -> Fields:
    """The program and its arguments are one list, and a variable is {env:NAME}."""
    if "command" in fields:
        fields["command"] = [fields["command"], *fields.pop("args", [])]
    return dict(roots.edit_texts(fields, lambda text: re.sub(VARIABLE, r"{env:\1}", text)))


def _from_extension(fields: Fields) -> Fields:
    if fields.get("type") in ("builtin", "platform", "frontend"):  # parts of the assistant itself
        return dict(SWITCHED_OFF)
    passed = {name: f"${{{name}}}" for name in as_list(fields.pop("env_keys", None) or [], "`env_keys`")}
    given = as_table(fields.pop("envs", None) or {}, "`envs`")
    if "cmd" in fields:
        fields["envs"] = passed | given
    else:  # these only fill in its headers
        fields = roots.edit_texts(fields, lambda text: re.sub(VARIABLE, lambda one: given.get(one[1], one[0]), text))
    if not fields.get("available_tools"):
        fields.pop("available_tools", None)
    return {key: value for key, value in fields.items() if key not in ("name", "bundled") and value != ""}


def _to_extension(fields: Fields, name: str) -> Fields:
    """It passes on a variable, or fills it into a header, only if `env_keys` names it."""
    if fields.get("available_tools") == []:
        raise LeftOut("allows no tool, and an empty list would allow them all")
    given = fields.pop("envs", {})
    passed = [key for key, value in given.items() if value == f"${{{key}}}"]
    plain = {key: value for key, value in given.items() if key not in passed}
    if "${" in str(plain):
        raise LeftOut("needs a variable under another name than its own")
    passed += re.findall(VARIABLE, str([fields.get("headers"), fields.get("uri")]))
    optional = {"envs": plain, "env_keys": list(dict.fromkeys(passed))}
    return fields | {"name": name, "enabled": True} | {key: value for key, value in optional.items() if value}


def _from_url_by_transport(fields: Fields) -> Fields:
    return {"type": "sse"} | fields if "url" in fields and "httpUrl" not in fields else fields


def _to_url_by_transport(fields: Fields, name: str) -> Fields:
    """`url` is for SSE, and `httpUrl` for HTTP."""
    if fields.pop("type", "") != "sse" and "url" in fields:
        fields["httpUrl"] = fields.pop("url")
    return fields


SHAPES: dict[str, tuple[Callable[[Fields], Fields], Callable[[Fields, str], Fields]]] = {
    "usual": (lambda fields: fields, lambda fields, name: fields),
    "command-list": (_from_command_list, _to_command_list),
    "extension": (_from_extension, _to_extension),
    "url-by-transport": (_from_url_by_transport, _to_url_by_transport),
}
