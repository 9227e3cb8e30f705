"""Which files a project ignores. The git that takes the snapshots is asked, so that a bundle and a diff agree."""

from pathlib import Path
from unicodedata import normalize

from agent_assistant.base.process import scratch_folder
from agent_assistant.runner.workspace.git import Git, split


class Ignored:
    """Paths are relative to the project, with forward slashes; a folder's ends in one."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._kept: set[str] = set()  # the files that are not ignored, and their folders
        self._unopened: set[str] = set()  # repositories within, which have rules of their own
        self._list("")

    def __contains__(self, path: str) -> bool:
        """Ask about a folder before its contents."""
        if path in self._unopened:
            self._unopened.remove(path)
            self._list(path)
        return normalize("NFC", path.rstrip("/")) not in self._kept

    def _list(self, folder: str) -> None:
        with scratch_folder() as scratch:
            git = Git(self._project / folder, scratch, objects=scratch, index=scratch / "index")
            names = split(git("ls-files", "-z", "--others", "--exclude-standard")) + git.tracked_though_ignored()
        self._unopened |= {folder + name for name in names if name.endswith("/")}
        for name in names:
            path = normalize("NFC", folder + name.rstrip("/"))  # macOS and git may spell an accent differently
            while path and path not in self._kept:
                self._kept.add(path)
                path = path.rpartition("/")[0]
