"""Which files a project ignores. The git that takes the snapshots is asked, so that a bundle and a diff agree."""

from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

from agent_assistant.base.process import scratch_folder
from agent_assistant.runner.workspace.git import Git, split

MOST_NAMED = 50  # on one command line


class Ignored:
    """Paths are relative to the project, with forward slashes; a folder's ends in one."""

    def __init__(self, project: Path, likely: Iterable[str]) -> None:
        """`likely` are the paths that will be asked about. A large project is listed whole only if others are."""
        self._project = project
        self._kept: set[str] = set()  # the files that are not ignored, and their folders
        self._unopened: set[str] = set()  # repositories within, which have rules of their own
        tops = {_top_of(path) for path in likely}
        can_be_named = len(tops) <= MOST_NAMED and all(top and top.isascii() for top in tops)
        self._only = tops if can_be_named else set()
        self._list("", *(f":(literal){top}" for top in self._only))

    def __contains__(self, path: str) -> bool:
        """Ask about a folder before its contents."""
        if self._only and _top_of(path) not in self._only:
            self._only = set()
            self._list("")
        if path in self._unopened:
            self._unopened.remove(path)
            self._list(path)
        return normalize("NFC", path.rstrip("/")) not in self._kept

    def _list(self, folder: str, *within: str) -> None:
        with scratch_folder() as scratch:
            git = Git(self._project / folder, scratch, objects=scratch, index=scratch / "index")
            names = split(git("ls-files", "-z", "--others", "--exclude-standard", "--", *within))
            names += git.tracked_though_ignored(*within)
        self._unopened |= {folder + name for name in names if name.endswith("/")}
        for name in names:
            path = normalize("NFC", folder + name.rstrip("/"))  # macOS and git may spell an accent differently
            while path and path not in self._kept:
                self._kept.add(path)
                path = path.rpartition("/")[0]


def _top_of(path: str) -> str:
    return path.partition("/")[0]
