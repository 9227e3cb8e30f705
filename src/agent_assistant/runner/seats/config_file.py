"""The user's config.toml, as values by dotted key. No file in a project is ever read as one."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomli
from msgspec import Struct

from agent_assistant.base import atomic, locations
from agent_assistant.base.errors import Failure, UsageError
from agent_assistant.base.lock import taking_turns
from agent_assistant.base.text import encodable

FORMAT = 1
SAYS_NOTHING = rb"format = \d+\s*(\[\w+\]\s*)*"  # a file that we began, without its settings


class Option(Struct, frozen=True):
    """One key of the file."""

    key: str
    tidy: Callable[[str], str]  # gives the value as it is stored, or raises UsageError

    def checked(self, value: object) -> str:
        if not isinstance(value, str):
            raise UsageError(f"{self.key} must be text. Put it in quotes.")
        if encodable(value) != value:
            raise UsageError(f"The value for {self.key} is not UTF-8 text. Type it in a terminal that is set to UTF-8.")
        return self.tidy(value.strip())

    def value(self) -> str | None:
        values = stored()
        return self.checked(values[self.key]) if self.key in values else None


def config_path() -> Path:
    return locations.config_folder() / "config.toml"


def stored() -> dict[str, Any]:
    return {key: value for key, value in _parse(_read()).items() if key != "format"}


def store(key: str, value: str | None) -> None:
    """None removes the key. Comments stay."""
    from agent_assistant.base.formats.toml import editor

    path, address = config_path().resolve(), tuple(key.split("."))  # a link into the user's dotfiles stays a link
    with taking_turns(Path.home()):
        data = _read()
        _parse(data)  # refuses the file of a later version
        try:
            if value is None:
                edited, _ = editor.erase_all(data, [address], undo="")
            else:
                edited, _ = editor.write_all(data, {address: json.dumps(value)}, undo="")
        except Failure as error:
            raise UsageError(f"{path} {error}. Edit it by hand.") from None
        if re.fullmatch(SAYS_NOTHING, edited) and not config_path().is_symlink():
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            atomic.write_through(path, edited)


def _read() -> bytes:
    try:
        return config_path().read_bytes()
    except FileNotFoundError:
        return f"format = {FORMAT}\n".encode()


def _parse(data: bytes) -> dict[str, Any]:
    try:
        tables = tomli.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError(f"{config_path()} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{config_path()} is not valid TOML: {error}. Mend that line.") from None
    if tables.get("format", FORMAT) != FORMAT:
        raise UsageError(f"{config_path()} has format {tables['format']!r}, not {FORMAT}. Upgrade agent-assistant.")
    return _flat(tables)


def _flat(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in table.items():
        flat |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat
