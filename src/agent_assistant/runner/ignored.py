"""Which files a project ignores: git's own answer in a repository, and what the .gitignore files say elsewhere."""

import posixpath
import shutil
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from pathspec import GitIgnoreSpec

from agent_assistant.runner.git import CACHES, ask_repository

Patterns = list[tuple[str, GitIgnoreSpec]]  # each with the full path of its folder, the innermost first
Listing = set[str]  # the files that git does not ignore, and their folders


class Ignored:
    """Paths are relative to the project, with forward slashes; a folder's ends in one."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._rules: dict[str, Patterns | Listing] = {}

    def __contains__(self, path: str) -> bool:
        """Ask about a folder before its contents: what an ignored folder holds is not judged again."""
        rules = self._rules_in(_folder_of(path))
        if isinstance(rules, set):
            return normalize("NFC", path.rstrip("/")) not in rules
        return _matches(rules, _prefix(self._project) + path)

    def _rules_in(self, folder: str) -> Patterns | Listing:
        if folder not in self._rules:
            self._rules[folder] = self._load(folder)
        return self._rules[folder]

    def _load(self, folder: str) -> Patterns | Listing:
        place = self._project / folder
        is_top = not folder or (place / ".git").exists()  # a submodule has rules of its own
        if is_top and (listing := _ask_git(place, folder)) is not None:
            return listing
        if not folder:
            return [*_patterns_in(place), *_patterns_above(place), (_prefix(place), GitIgnoreSpec.from_lines(CACHES))]
        outer = self._rules_in(_folder_of(folder))
        return outer if isinstance(outer, set) else _patterns_in(place) + outer


def _folder_of(path: str) -> str:
    return path[: path.rstrip("/").rfind("/") + 1]


def _prefix(place: Path) -> str:
    return place.as_posix().rstrip("/") + "/"


def _matches(patterns: Patterns, full_path: str) -> bool:
    verdicts = (spec.check_file(full_path.removeprefix(folder)).include for folder, spec in patterns)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _patterns_in(place: Path) -> Patterns:
    files = (place / ".gitignore", place / ".git/info/exclude")
    return [(_prefix(place), _read_patterns(file)) for file in files if file.is_file()]


def _patterns_above(project: Path) -> Patterns:
    """For a project below the top of a repository that git cannot be asked about, as with another user's checkout."""
    top = next((folder for folder in (project, *project.parents) if (folder / ".git").exists()), project)
    patterns = [each for folder in project.parents if folder.is_relative_to(top) for each in _patterns_in(folder)]
    return [] if _matches(patterns, _prefix(project)) else patterns


def _read_patterns(file: Path) -> GitIgnoreSpec:
    spec = GitIgnoreSpec([])
    for line in file.read_text(encoding="utf-8-sig", errors="surrogateescape").split("\n"):
        with suppress(ValueError):  # git also passes over a malformed pattern
            spec += GitIgnoreSpec.from_lines([line])
    return spec


def _ask_git(place: Path, prefix: str) -> Listing | None:
    """None without git or a repository, or where a repository further up, such as one for dotfiles, ignores us."""
    if not shutil.which("git") or (not (place / ".git").exists() and ask_repository(place, "check-ignore", ".")):
        return None
    caches = [f"--exclude={pattern}" for pattern in CACHES]
    output = ask_repository(place, "ls-files", "-z", "--cached", "--others", "--exclude-standard", *caches)
    if output is None:
        return None
    listing: Listing = set()
    for name in filter(None, output.split("\0")):
        path = normalize("NFC", prefix + name.rstrip("/"))  # macOS and git may spell an accent differently
        while path and path not in listing:
            listing.add(path)
            path = posixpath.dirname(path)
    return listing
