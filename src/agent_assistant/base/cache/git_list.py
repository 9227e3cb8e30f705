"""Paths that git lists. What it read for them cannot be watched, so a repeated answer asks git again."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from agent_assistant.base.cache import watch
from agent_assistant.base.git import GitCall, environment_for_another_repository
from agent_assistant.base.programs import find_program


class GitList:
    def __init__(self, folder: str, words: list[str], stdin: str = "", names: Iterable[str] | None = None) -> None:
        """Only the paths whose last part is in `names` matter to the caller. With None, all do."""
        self.folder, self.words, self.stdin = folder, words, stdin
        self.names = None if names is None else set(names)
        with watch.paused():
            self.paths = self._ask()
        if watch.current:
            watch.current.git_lists.append(self)

    def _ask(self) -> list[str]:
        if not find_program("git"):
            return []
        git = GitCall(Path(self.folder), environment_for_another_repository())
        done = git.run(*self.words, stdin=os.fsencode(self.stdin))
        return [] if done.returncode else os.fsdecode(done.stdout).split("\0")[:-1]

    def depend_on(self, names: Iterable[str]) -> None:
        if self.names is not None:
            self.names.update(path.rpartition("/")[2] for path in names)

    def depend_on_all(self) -> None:
        self.names = None

    def question(self) -> list[Any]:
        return [self.folder, self.words, self.stdin, None if self.names is None else sorted(self.names)]

    def answer(self) -> tuple[bool, list[str]]:
        """Sorted, because git lists a file in another place once it is staged."""
        paths = self.paths
        if self.names is not None:
            paths = [path for path in paths if path.rpartition("/")[2] in self.names]
        return bool(self.paths), sorted(paths)
