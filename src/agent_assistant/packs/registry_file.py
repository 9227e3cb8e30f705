"""Saving the list of packs and its lock file. Only the keys that change are touched, so the user's comments stay."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from agent_assistant.base import atomic
from agent_assistant.base.errors import Failure
from agent_assistant.base.formats import format_of
from agent_assistant.content.items import BUILTIN
from agent_assistant.library.registry import FORMAT, WITH_PLUGINS, Lock, PackList, Pin, Registry

LOCK_HEADER = b"# Written by agent-assistant. `agent-assistant pack update` moves these pins.\n"
ON_TRIAL = b"# Begun by `pack add --install`. This file goes when it lists no pack and nothing is installed.\n"


def save(registry: Registry) -> None:
    stored = Registry(registry.project)
    for file in (registry.file, registry.lock_file) if registry.project else ():
        if os.path.lexists(leftover := f"{file}{atomic.TEMPORARY}"):  # of a killed run
            with suppress(OSError):
                os.unlink(leftover)
    pins = {name: pin for name in registry.settings.packs if (pin := registry.pin(name))}
    plugins = {name: pinned for name in registry.settings.packs if (pinned := registry.plugin_pins(name))}
    if (pins, plugins) != (stored.lock.packs, stored.lock.plugins):
        _write(registry, registry.lock_file, _lock(pins, plugins) if pins or plugins else None)
    if registry.settings != stored.settings:
        data = _settings(registry.file, stored.settings, registry.settings)
        _write(registry, registry.file, ON_TRIAL + data if data and _is_on_trial(registry) else data)


def remove_if_spent(registry: Registry) -> None:
    """Once nothing is installed. Until then, an empty list keeps the built-in library out."""
    if not registry.settings.packs and registry.file.exists():
        data = registry.file.read_bytes()
        if data.startswith(ON_TRIAL) and data.count(b"#") == 1:  # or the user has written in it
            _write(registry, registry.file, None)


def _is_on_trial(registry: Registry) -> bool:
    """Whether the user's list lacks the built-in library though they never removed that."""
    if registry.project or BUILTIN in registry.settings.packs:
        return False
    return registry.file.read_bytes().startswith(ON_TRIAL) if registry.file.exists() else bool(registry.settings.packs)


def _lock(pins: dict[str, Pin], plugins: dict[str, dict[str, Pin]]) -> bytes:
    lock = _plain(Lock(WITH_PLUGINS if plugins else FORMAT, pins, plugins))
    return LOCK_HEADER + _edited(b"", (), {}, {key: value for key, value in lock.items() if value})


def _settings(file: Path, old: PackList, new: PackList) -> bytes | None:
    data = file.read_bytes().removeprefix(ON_TRIAL) if file.exists() else b""
    before, after = _plain(old) if data else {}, _plain(new)
    try:
        if old.packs != new.packs and format_of(".toml").read(data, ("packs",)) is None:
            before.pop("packs", None)  # the default was only implied
        data = _edited(data, (), before, after)
    except Failure as cause:
        raise Failure(f"{file} {cause}. Make the change by hand.") from cause
    # A file that we began, and that says no more than the defaults, is not the user's settings.
    return None if new == PackList() and data.startswith(b"format = ") and b"#" not in data else data


def _plain(value: PackList | Lock) -> dict[str, Any]:
    data: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(value))
    return {key: entry for key, entry in data.items() if entry != []}


def _edited(data: bytes, table: tuple[str, ...], before: dict[str, Any], after: dict[str, Any]) -> bytes:
    toml = format_of(".toml")
    for key in before.keys() - after.keys():
        data = toml.erase(data, (*table, key), "")[0]
    for key, value in after.items():
        if value and isinstance(value, dict) and (key in before or not table):  # each pack gets its own heading
            data = _edited(data, (*table, key), before.get(key, {}), value)
        elif value != before.get(key):
            data = toml.write(data, (*table, key), json.dumps(value), "")[0]
    return data


def _write(registry: Registry, file: Path, data: bytes | None) -> None:
    from agent_assistant.packs import own_folders

    if registry.project and file.is_symlink() and not file.resolve().is_relative_to(registry.project.resolve()):
        raise Failure(f"{file} is a link that leaves the project. Replace it with a real file.")
    if data is None and not file.is_symlink():
        file.unlink(missing_ok=True)
        if not registry.project:
            own_folders.leave(file.parent)
    else:
        if not registry.project:
            own_folders.make(file.parent)
        atomic.write_through(file, data or b"")
