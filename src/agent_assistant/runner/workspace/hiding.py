"""Keeping a project's secrets out of all that we send, store or print."""

import os
import re
from collections import deque
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_assistant.base.secret_files import private_values, secrets_in_environment, secrets_in_file
from agent_assistant.base.secret_paths import ENV_FILE, is_env_file
from agent_assistant.base.secrets import Secret, hide_values, occurrences
from agent_assistant.base.text import decoded

MOST_ENTRIES = 200_000  # looked at in the search for .env files, nearest first
NOT_THE_PROJECTS = {".git", "node_modules", ".venv", "venv", "__pycache__", "target", "vendor", ".cache", ".snapshots"}
LARGEST_ENV_FILE = 1 << 20  # bytes


class Hider:
    """It remembers each secret that it meets, so one that is known by its context is also hidden without it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.known: dict[str, Secret] = {}  # by value
        self._learnt: set[tuple[str, int]] = set()
        self._names: set[str] = {root.name}  # of the project's files and folders
        self._folders = {root, *_up_to_repository(root)}  # those that have had a .env file, or may get one
        self._survey()
        self._learn(secrets_in_environment(os.environ))
        self.read_env_files()

    def read_env_files(self) -> None:
        """Call this again after something has had the chance to change them."""
        for folder in self._folders:
            for entry in _entries(folder):
                with suppress(OSError):  # then nothing that we start can read it either
                    if is_env_file(entry.name) and entry.is_file() and entry.stat().st_size <= LARGEST_ENV_FILE:
                        self.learn_file(entry.name, decoded(Path(entry.path).read_bytes()))

    def learn_file(self, path: str, text: str) -> None:
        if (file := (path, hash(text))) not in self._learnt:  # most texts come again in each turn
            self._learn(secrets_in_file(path, text, self._names))
            self._learnt.add(file)

    def hide(self, text: str) -> str:
        self.learn_file("", text)
        return self.hide_known(text)

    def hide_known(self, text: str) -> str:
        return hide_values(text, list(self.known.values()))  # a copy, since parallel turns add to it

    def hide_file(self, path: str, text: str) -> str:
        self.learn_file(path, text)
        return hide_values(text, self.secrets_of(path, text))

    def secrets_of(self, path: str, text: str) -> list[Secret]:
        """What to hide in a file that has been learnt."""
        known = [secret for _, _, secret in occurrences(text, list(self.known.values()))]
        return [*private_values(path, text), *known]

    def hide_in(self, data: Any, but: Container[str] = ()) -> Any:
        """Every text in JSON data, except under the keys in `but`."""
        if isinstance(data, dict):
            return {key: value if key in but else self.hide_in(value, but) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.hide_in(value, but) for value in data]
        return self.hide(data) if isinstance(data, str) else data

    def _learn(self, secrets: Iterable[Secret]) -> None:
        for secret in secrets:
            self.known.setdefault(secret.value, secret)

    def _survey(self) -> None:
        folders, seen = deque([str(self.root)]), 0
        env_name = re.compile(ENV_FILE)
        while folders and seen < MOST_ENTRIES:
            folder = folders.popleft()
            entries = _entries(folder)
            names = [entry.name for entry in entries]
            seen += len(names)
            self._names.update(names)
            if any(map(env_name.fullmatch, names)):
                self._folders.add(Path(folder))
            inner = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
            folders += [entry.path for entry in inner if entry.name not in NOT_THE_PROJECTS]


def _up_to_repository(root: Path) -> list[Path]:
    """A package of a monorepo is often run with the .env at the top."""
    lineage = [root, *root.parents]
    top = next((level for level, folder in enumerate(lineage) if os.path.exists(folder / ".git")), 0)
    return lineage[: top + 1]


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []
