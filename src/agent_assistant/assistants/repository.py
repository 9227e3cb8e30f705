"""What a team keeps in its repository. One person's ignored files are no part of it, so every clone plans alike."""

import os
import posixpath
import re
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agent_assistant.content.read.tree import IGNORED

if TYPE_CHECKING:
    from agent_assistant.base.cache.git_list import GitList

APART = ("SKILL.md", "agent-assistant.toml")  # a folder with one of these is a skill, or a project of its own
PERSONAL = ("*.local", "*.local.*", ".env")  # until they are committed, even if nobody has told git to ignore them
LONGEST_LINK, MOST_LINKS = 300, 8


class Repository:
    def __init__(self, folder: Path, user_text: Callable[[str], str], packs: Collection[Path] = ()) -> None:
        """`user_text` gives what a file holds besides our block. `packs` are the folders of the project's packs."""
        self.folder, self.user_text = folder.resolve(), user_text
        self.coming_back: dict[str, str] = {}  # the files of the team's that this run puts back, with their texts
        self._packs = {self.path_of(pack.resolve()) for pack in packs} - {"", "."}
        self._ignored: dict[str, list[str]] = {}

    @property
    def files(self) -> frozenset[str]:
        """All that are committed, or would be. Prefer `has`, after which a new file elsewhere still changes nothing."""
        self._listed.depend_on_all()
        return self._files

    def has(self, path: str) -> bool:
        self._listed.depend_on([path])
        return path in self._files

    @cached_property
    def _listed(self) -> "GitList":
        personal = [f"--exclude={pattern}" for pattern in PERSONAL]
        return self._git(["ls-files", "-z", "--cached", "--others", "--exclude-standard", *personal], names=())

    @cached_property
    def _files(self) -> frozenset[str]:
        if self._listed.paths:  # there are none outside git, or in a folder that a repository above it ignores
            return frozenset(self._listed.paths)
        found = []
        for parent, folders, names in os.walk(self.folder):
            folders[:] = [name for name in folders if name not in IGNORED]
            links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
            found += [self.path_of(Path(parent, name)) for name in (*names, *links)]
        return frozenset(found)

    def ignored(self, paths: Collection[str]) -> list[str]:
        """By the team's rules, not by one person's."""
        question = "\0".join(paths)
        if question not in self._ignored:  # each assistant asks the same
            words = ["-c", f"core.excludesFile={os.devnull}", "check-ignore", "-z", "--stdin"]
            self._ignored[question] = self._git(words, stdin=question).paths
        return self._ignored[question]

    def ignores_by_name(self, paths: Collection[str]) -> bool:
        """Whether git ignores one of these files, but not the folder that it is in."""
        folders = {posixpath.dirname(path) for path in self.ignored(paths)}
        return "" in folders or bool(folders and len(self.ignored(folders)) < len(folders))

    def _git(self, words: list[str], stdin: str = "", names: Collection[str] | None = None) -> "GitList":
        from agent_assistant.base.cache.git_list import GitList  # an install into a home starts no program

        return GitList(str(self.folder), words, stdin, names)

    def path_of(self, file: Path) -> str:
        """Nothing, for a file outside."""
        return file.relative_to(self.folder).as_posix() if file.is_relative_to(self.folder) else ""

    def holds(self, file: Path) -> bool:
        return self.has(self.path_of(file.resolve()))

    def text(self, path: str) -> str:
        """What the team wrote in a file."""
        if path in self.coming_back:
            return self.coming_back[path].strip()
        real = self.real(path)
        is_the_teams = self.has(path) and self.holds(self.folder / real)
        return self.user_text(real) if is_the_teams else ""

    def real(self, path: str) -> str:
        """Where a path leads, also in a checkout without links. One that leaves the team's files stays as it is."""
        file = self.folder / path
        for _ in range(MOST_LINKS):
            file = Path(os.path.realpath(file))
            if not (target := _link_as_text(file)):
                break
            file = file.parent / target
        real = self.path_of(file)
        return real if real and ".git" not in real.lower().split("/") else path

    def folders_with(self, names: Collection[str]) -> list[str]:
        """The top and the packages that have one of these files. Each but the top ends in a slash."""
        self._listed.depend_on(names)
        endings = tuple(f"/{name}" for name in names)
        found = (path for path in self._files if f"/{path}".endswith(endings))
        folders = {path.removesuffix(name) for path in found for name in names if f"/{path}".endswith(f"/{name}")}
        return sorted(filter(self._is_a_package, folders))

    def _is_a_package(self, folder: str) -> bool:
        while folder := folder.rstrip("/"):
            name = posixpath.basename(folder)
            is_apart = any(self.has(f"{folder}/{file}") for file in APART)
            if is_apart or name.startswith(".") or name in IGNORED or folder in self._packs:
                return False
            folder = posixpath.dirname(folder)
        return True


def _link_as_text(file: Path) -> str:
    """Where git cannot make a link, it writes a file that holds just the path of the target."""
    if not os.path.isfile(file) or file.stat().st_size > LONGEST_LINK:
        return ""
    text = file.read_bytes().decode(errors="replace")
    is_a_path = re.fullmatch(r"[\w./-]+", text) and (text.endswith(".md") or os.path.exists(file.parent / text))
    return text if is_a_path else ""
