"""Saving the list of packs and its lock file. The user's comments stay."""

from pathlib import Path
from typing import Any

import msgspec

from agent_assistant import atomic
from agent_assistant.content.registry import FORMAT, Lock, Registry, Settings
from agent_assistant.errors import Failure

LOCK_HEADER = "# Written by agent-assistant. `agent-assistant pack update` moves these pins.\n"


def save(registry: Registry) -> None:
    stored = Registry(registry.project)
    pins = {name: pin for name in registry.settings.packs if (pin := registry.pin(name))}
    if pins != stored.lock.packs:
        _write(registry, registry.lock_file, LOCK_HEADER + _edited("", {}, Lock(FORMAT, pins)) if pins else None)
    if registry.settings != stored.settings:
        text = registry.file.read_bytes().decode("utf-8-sig") if registry.file.exists() else ""
        before = _plain(stored.settings) if text else {}
        # A file that we wrote, and that says no more than the defaults, is not the user's settings.
        is_disposable = registry.settings == Settings() and text == _edited("", {}, stored.settings)
        _write(registry, registry.file, None if is_disposable else _edited(text, before, registry.settings))


def _plain(value: Settings | Lock) -> dict[str, Any]:
    data: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(value))
    return {key: entry for key, entry in data.items() if entry != []}


def _edited(text: str, before: dict[str, Any], value: Settings | Lock) -> str:
    import tomlkit

    document, after = tomlkit.parse(text), _plain(value)
    if "packs" not in document:
        before = before | {"packs": None}  # the defaults were only implied
    _update(document, before, after)
    text = tomlkit.dumps(document).rstrip("\n") + "\n"
    return text if "packs" in tomlkit.parse(text) else f"{text}\n[packs]\n"


def _update(table: Any, before: dict[str, Any], after: dict[str, Any]) -> None:
    for key in before.keys() - after.keys():
        table.pop(key, None)
    for key, value in after.items():
        if isinstance(before.get(key), dict):
            _update(table[key], before[key], value)
        elif value != before.get(key):
            table[key] = value


def _write(registry: Registry, file: Path, text: str | None) -> None:
    if registry.project and file.is_symlink() and not file.resolve().is_relative_to(registry.project.resolve()):
        raise Failure(f"{file} is a link that leaves the project. Replace it with a real file.")
    if text is None and not file.is_symlink():
        file.unlink(missing_ok=True)
    else:
        file.parent.mkdir(parents=True, exist_ok=True)
        atomic.write_through(file, (text or "").encode())
