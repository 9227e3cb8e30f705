"""MCP servers and hooks: the items that run programs."""

import json
from collections.abc import Iterator
from typing import Any

from agent_assistant.content.items import Hook, Server, slug


def read_servers(text: str, **origin: Any) -> Iterator[Server]:
    document = _table(json.loads(text.replace("${env:", "${")), "the file")
    servers = document.get("mcpServers", document.get("servers", document))
    for name, settings in _table(servers, "mcpServers").items():
        settings = common_settings(_table(settings, name))
        runs = settings.get("url") or " ".join(map(str, [settings.get("command", ""), *settings.get("args", [])]))
        if not isinstance(runs, str) or not runs.strip() or not slug(name):
            raise ValueError(f"the server {name!r} needs a name in Latin letters, and a `command` or a `url`")
        yield Server(name=slug(name, keep="_"), description=runs, settings=settings, **origin)


def common_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Spell a server as Claude Code does, whichever assistant it was written for."""
    synonyms = {"httpUrl": "url", "serverUrl": "url", "http_headers": "headers"}
    settings = {synonyms.get(key, key): value for key, value in settings.items() if value not in ({}, [], None)}
    variables = {name: f"${{{name}}}" for name in settings.pop("env_vars", [])}
    headers = {
        header: f"${{{name}}}" for header, name in _table(settings.pop("env_http_headers", {}), "headers").items()
    }
    if name := settings.pop("bearer_token_env_var", None):
        headers["Authorization"] = f"Bearer ${{{name}}}"
    if not isinstance(settings.get("args", []), list):
        raise ValueError("a server's `args` must be a list")
    for key, named in (("env", variables), ("headers", headers)):
        if values := named | _table(settings.get(key, {}), key):
            settings[key] = {
                name: value if isinstance(value, str) else json.dumps(value) for name, value in values.items()
            }
    if settings.get("type") != "sse":
        settings.pop("type", None)
    return settings


def read_hooks(text: str, prefix: str, **origin: Any) -> Iterator[Hook]:
    """Claude Code's nested shape, or the flat one of Cursor and rulesync."""
    for event, groups in _table(_table(json.loads(text), "the file").get("hooks", {}), "hooks").items():
        event = event[:1].upper() + event[1:]
        handlers = [
            (group.get("matcher") or "", _table(handler, event))
            for group in groups
            for handler in _table(group, event).get("hooks", [group])
        ]
        for number, (matcher, handler) in enumerate(handlers, 1):
            command, timeout = str(handler.get("command") or handler.get("bash") or ""), handler.get("timeout")
            yield Hook(
                name=slug(f"{prefix} {event} {number if number > 1 else ''}"),
                description=f"on {event}: {command}",
                event=event,
                command=command,
                matcher=str(matcher),
                timeout=timeout if isinstance(timeout, int) else None,
                **origin,
            )


def _table(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be a JSON object")
    return value
