"""Turn a manifest into the files that may be shown to a model, and the reason for each one that may not."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from agent_assistant.base.errors import UsageError
from agent_assistant.base.text import shown
from agent_assistant.runner.bundle.manifest import Entry, Manifest
from agent_assistant.runner.workspace.ignored import Ignored
from agent_assistant.runner.workspace.own_files import OwnFiles

FILE_LIMIT = 20_000  # counting those that are left out
SIZE_LIMIT = 32 << 20  # bytes of text
SNIFF = 8000  # a NUL within this many bytes makes a file binary, as it does for git
NARROW = "Name fewer paths, or add `excludes` to the manifest."


class Selection:
    """Looks at names, sizes and first bytes only, so that input past a limit is refused before it is read."""

    def __init__(self, project: Path, manifest: Manifest, output: Path | None = None) -> None:
        self.project = project.resolve()
        self.sizes: dict[str, int] = {}  # by path, relative to the project
        self.links: set[str] = set()
        self.notes: dict[str, str] = {}
        self.left_out: dict[str, str] = {}  # a folder's path ends in a slash
        named = (self._inside(self.project / entry.path) for entry in manifest.files if "\0" not in entry.path)
        self._ignored = Ignored(self.project, (path or "" for path in named))
        self._own = OwnFiles(self.project)
        self._is_excluded = _compile(manifest.excludes)
        self._output = output and self._inside(output)
        for entry in manifest.files:
            self._add_entry(entry)
        self._check_size()
        if not self.sizes:
            reasons = "".join(f"\n{line}" for line in left_out_lines(self.left_out)[:10])
            raise UsageError(f"There is nothing to bundle. Name a text file that is not ignored.{reasons}")

    def _add_entry(self, entry: Entry) -> None:
        named = self.project / entry.path
        if not os.path.exists(named):
            raise UsageError(f"{entry.path} does not exist in {self.project}. Correct the path, or remove it.")
        path = self._inside(named)
        if path is None:
            raise UsageError(f"{entry.path} leads outside the project, {self.project}. Copy it in, or remove it.")
        if path == self._output:
            raise UsageError(f"{entry.path} is to be bundled, and would be overwritten. Choose another output file.")
        if entry.note:
            self.notes[path] = entry.note
        if reason := self._barred_on_the_way(path):
            self.left_out[path] = reason
        else:
            self._visit(path)

    def _inside(self, place: Path) -> str | None:
        """The real path within the project ("" for the project itself), or None if it is elsewhere."""
        real = Path(os.path.realpath(place))
        if not real.is_relative_to(self.project):
            return None
        return "".join(f"{part}/" for part in real.relative_to(self.project).parts)[: None if real.is_dir() else -1]

    def _barred_on_the_way(self, path: str) -> str | None:
        steps = [path[: index + 1] for index, character in enumerate(path[:-1]) if character == "/"]
        return next(filter(None, map(self._barred, [*steps, path])), None) if path else None

    def _barred(self, path: str) -> str | None:
        if path.rstrip("/").rpartition("/")[2].lower() in (".git", ".hg", ".svn", ".jj"):
            return "version control data"
        if path in self._own:
            return "written by the runner"
        if path == self._output:
            return "the bundle itself"
        if self._is_excluded(path):
            return "excluded by the manifest"
        return "ignored" if path in self._ignored else None

    def _visit(self, start: str) -> None:
        pending = [start]
        while pending:
            path = pending.pop()
            try:
                if path.endswith("/") or not path:
                    pending += reversed(self._children(path))
                else:
                    self._add_file(path)
            except OSError as error:
                raise UsageError(
                    f"Cannot read {shown(path)}: {error.strerror}. Make it readable, or exclude it."
                ) from error
            if len(self.sizes) + len(self.left_out) > FILE_LIMIT:
                raise UsageError(f"{start or '.'} takes the bundle past its limit of {FILE_LIMIT:,} files. {NARROW}")

    def _children(self, folder: str) -> list[str]:
        allowed = []
        for child in sorted(os.scandir(self.project / folder), key=lambda child: child.name):
            is_folder = child.is_dir(follow_symlinks=False)
            path = folder + child.name + ("/" if is_folder else "")
            reason = self._barred(path)
            # On Windows a junction passes for a plain folder, so folders are resolved too.
            if not reason and (is_folder or child.is_symlink()):
                reason = self._barred_link(path)
            if not reason:
                allowed.append(path)
            elif not (is_folder and reason == "ignored" and _is_empty(child.path)):  # git lists no empty folder
                self.left_out[path] = reason
        return allowed

    def _barred_link(self, path: str) -> str | None:
        target = self._inside(self.project / path)
        if target == path and path.endswith("/"):
            return None
        if target is None:
            return "a link that leaves the project"
        if not os.path.isfile(self.project / target):
            return "a link to a folder, or to nothing"
        reason = self._barred_on_the_way(target)
        return reason and f"a link to a file that is left out ({reason})"

    def _add_file(self, path: str) -> None:
        place = f"{self.project}/{path}"
        status = os.lstat(place)
        if stat.S_ISLNK(status.st_mode):
            self.links.add(path)
            status = os.stat(place)
        if not stat.S_ISREG(status.st_mode):
            self.left_out[path] = "not a regular file"
            return
        with open(place, "rb", buffering=0) as stream:
            if b"\0" in stream.read(SNIFF):
                self.left_out[path] = "binary"
            else:
                self.sizes[path] = status.st_size

    def _check_size(self) -> None:
        total = sum(self.sizes.values())
        if total > SIZE_LIMIT:
            largest = sorted(self.sizes, key=self.sizes.__getitem__, reverse=True)[:3]
            names = ", ".join(f"{shown(path)} ({self.sizes[path]:,} bytes)" for path in largest)
            limit = f"{SIZE_LIMIT >> 20} MiB"
            raise UsageError(f"The files hold {total:,} bytes, over the limit of {limit}. Largest: {names}. {NARROW}")


def left_out_lines(left_out: dict[str, str]) -> list[str]:
    return [f"- {shown(path)}: {reason}" for path, reason in sorted(left_out.items())]


def _compile(excludes: tuple[str, ...]) -> Callable[[str], bool]:
    if not excludes:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        globs = (glob.removeprefix(".") if glob.startswith("./") else glob for glob in excludes)
        return GitIgnoreSpec.from_lines(globs).match_file
    except ValueError as error:
        raise UsageError(f"The manifest's `excludes` are malformed: {error}. Write them as in .gitignore.") from error


def _is_empty(folder: str) -> bool:
    return os.access(folder, os.R_OK) and not os.listdir(folder)
