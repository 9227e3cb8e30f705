"""The guards in an assistant's set-up that `import` cannot take. It names them, so that nobody counts on them."""

from collections.abc import Callable, Iterator
from functools import reduce
from pathlib import Path
from typing import Any

from agent_assistant.assistants.target import Target, parsed_config, table_in


def passed_over(target: Target, users_text: Callable[[Path], str]) -> Iterator[tuple[Path, str]]:
    """Each file, with a key if only that is meant. `users_text` gives a file without what we wrote in it."""
    table = target.spec.not_imported
    for place in table.project if target.project else table.user:
        glob, _, keys = place.partition("#")
        start = Path.home() if glob.startswith("~/") else target.root
        for file in sorted(filter(Path.is_file, start.glob(glob.removeprefix("~/")))):
            text = users_text(file)
            if keys:
                config = parsed_config(file.name, text)
                yield from ((file, key) for key in keys.split() if _is_set(config, key))
            elif text:
                yield file, ""


def _is_set(config: dict[str, Any], key: str) -> bool:
    """A dot may be part of the key's name."""
    *tables, name = key.split(".")
    return bool(config.get(key) or reduce(table_in, tables, config).get(name))
