"""Every way in which a whole plugin runs code, and the plugin without them.

The files that an assistant reads for its programs are written afresh from what we read and show. So nothing runs
that the user was not told of, however two parsers may differ.
"""

import json
import re
from typing import Any

from msgspec.structs import replace

from agent_assistant.assistants.dialects import roots, servers
from agent_assistant.assistants.known import spec_of
from agent_assistant.assistants.tables import Plugins
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.assistants.wanted import Part
from agent_assistant.base import jsonc
from agent_assistant.base.errors import Failure
from agent_assistant.content.items import Hook, Server, Skill
from agent_assistant.content.plugins import Plugin
from agent_assistant.content.read import frontmatter
from agent_assistant.content.screen.invisible import visible
from agent_assistant.install.plugins.manifest import installed_manifest
from agent_assistant.install.plugins.sources import Source, inside, is_text, is_within, join
from agent_assistant.install.programs import grants
from agent_assistant.install.programs.running import hidden_json

_MAY_GRANT = re.compile(r"(?i)allowed|hooks|mcp.?servers|permission|\\[ux\r\n]")  # an escape can spell any key


def other_programs(source: Source, plugin: Plugin) -> list[str]:
    """All that a whole plugin runs besides its hooks, servers and grants, in words for the user."""
    host, base = spec_of(plugin.origin).plugins, source.base_of(plugin.name)
    if not host.user:
        return []
    fields = installed_manifest(plugin, [], ())
    runs = [f"its `{key}`: {hidden_json(value)}" for key, value in fields.items() if key not in host.inert]
    runs += [f"its hooks' `{key}`: {hidden_json(value)}" for key, value in beside_the_hooks(source, plugin).items()]
    for path in source.below(base):
        if is_code(inside(path, base), host):
            settings = _json_in(source, path) if path.endswith(".json") else None
            runs.append(inside(path, base) + (f": {hidden_json(settings)}" if settings else ""))
    return runs


def is_code(path: str, host: Plugins) -> bool:
    """For a path from the plugin's top."""
    return not is_text(path) and any(is_within(path.lower(), place) for place in host.programs)


def beside_the_hooks(source: Source, plugin: Plugin) -> dict[str, Any]:
    """What else the file of hooks holds, such as modules."""
    host = spec_of(plugin.origin).plugins
    document = _json_in(source, join(source.base_of(plugin.name), host.hooks))
    if not isinstance(document, dict):
        return {}
    events = () if "hooks" in document else [key for key in document if key[:1].isupper()]
    return {key: value for key, value in document.items() if key not in ("hooks", *events, *host.inert)}


def _json_in(source: Source, path: str) -> Any:
    file = source.read(path) if path in source.files and not source.excludes(path) else None
    try:
        return jsonc.loads(file.data.decode("utf-8-sig")) if file else None
    except (ValueError, RecursionError):
        return None


def hooks_table(hooks: list[Hook]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for hook in hooks:
        table.setdefault(hook.event, []).append(hook_entry(hook))
    return table


def hook_entry(hook: Hook) -> dict[str, Any]:
    fields = {"type": "command", "command": hook.command or None, "timeout": hook.timeout, **hook.extra}
    handler = {key: value for key, value in fields.items() if value is not None}
    matching = {"matcher": hook.matcher} if hook.matcher else {}
    return matching | {"hooks": [handler]}


def servers_table(listed: list[Server], target: Target) -> dict[str, Any]:
    table = {}
    for server in listed:
        try:
            [part] = servers.write(replace(server, folder=roots.PLACEHOLDER), target)
        except LeftOut as reason:
            target.skip(server, str(reason))
            continue
        assert isinstance(part, Part)
        table[part.address[-1]] = json.loads(part.text)
    return table


def may_grant(data: bytes) -> bool:
    """Whether the file starts with something like a header, in which something reads like a grant."""
    end = data.find(b"\n---", data.find(b"---"))
    start = data[: end + 1 or None].decode(errors="surrogateescape").removeprefix("\ufeff")
    return start.lstrip().startswith("---") and bool(_MAY_GRANT.search(start))


def with_and_without_grants(text: str) -> tuple[str, str, str]:
    """An agent, command or skill as it is, as it is without consent, and what the difference allows."""
    try:
        entries, body = frontmatter.parse(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    except Failure:
        entries, body = {}, text
    once_each = {str(key).lower(): (str(key), value) for key, value in entries.items()}
    header = roots.edit_texts(dict(once_each.values()), visible)
    body = body if header else f"<!-- -->\n{body}"  # what we did not read as a header must not become one
    item = Skill(name="", description="", body=body, extra=header)
    whole = frontmatter.dump(header, body)
    if not (granted := grants.grants_of(item)):
        return whole, whole, ""
    without = grants.without(item, {*granted}).extra or {"description": ""}
    return whole, frontmatter.dump(without, body), grants.describe(item)


def as_json(value: Any) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode(errors="replace")
