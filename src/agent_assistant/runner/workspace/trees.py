"""Reading, comparing and writing out the trees that our own git has."""

import os
import re
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import mkdtemp

from agent_assistant.base.text import decoded
from agent_assistant.runner.log.events import Change
from agent_assistant.runner.workspace.git import Git, joined, one_a_line, split
from agent_assistant.runner.workspace.versions import (
    LINK,
    Version,
    Versions,
    changes_in,
    parse_renames,
    parse_versions,
    patches_of,
)

RENAMES = ("--find-renames", "-l5000", "--relative", "--ignore-submodules=none")
PLAINLY = ("-z", "--raw", "--no-renames", "--relative")
LARGEST_REMEMBERED = 1 << 20  # bytes of one reading


class Trees:
    def __init__(self, git: Git) -> None:
        self.git = git
        # A tree never changes, and a run asks the same about it many times.
        self._files: dict[str, list[str]] = {}
        self._versions: dict[tuple[str, str], Versions] = {}
        self._patches: dict[tuple[str, str], dict[str, str]] = {}
        self._contents: dict[tuple[str, str], bytes | None] = {}  # by tree and path

    def versions(self, old: str, new: str) -> Versions:
        if old != new and (old, new) not in self._versions:
            self._versions[old, new] = parse_versions(self._compare(*PLAINLY, old, new))
        return self._versions.get((old, new), {})

    def changes(self, old: str, new: str) -> list[Change]:
        return changes_in(self.versions(old, new))

    def changes_with_renames(self, old: str, new: str, within: Sequence[str]) -> list[Change]:
        return parse_renames(self._compare("-z", "--name-status", *RENAMES, old, new, "--", *within))

    def attributes(self, tree: str, paths: Iterable[str], *names: str) -> dict[tuple[str, str], str]:
        """By path and name, what the .gitattributes files of this tree say."""
        index = self._index_of(tree)
        fields = split(self.git("check-attr", "--cached", "-z", "--stdin", *names, stdin=joined(paths), index=index))
        return dict(zip(zip(fields[::3], fields[1::3], strict=True), fields[2::3], strict=True))

    def patch(self, old: str, new: str) -> dict[str, str]:
        """Each changed file's part of the unified diff, with nothing left out. For a prompt, use `diff.Diff`."""
        if old != new and (old, new) not in self._patches:
            listing, end, patches = self._compare("-U3", *PLAINLY, old, new).partition(b"\0\0")
            self._versions[old, new] = parse_versions(listing + end[:1])
            self._patches[old, new] = patches_of(self._versions[old, new], patches)
        return dict(self._patches.get((old, new), {}))

    def patch_with_renames(self, old: str, new: str, within: Sequence[str], paths: Iterable[str]) -> dict[str, str]:
        """`paths` are those of `changes_with_renames`."""
        return patches_of(paths, self._compare("-U3", *RENAMES, old, new, "--", *within))

    def _compare(self, *args: str) -> bytes:
        return self.git.on_objects("diff-tree", "-r", *args)

    def read(self, tree: str, paths: Iterable[str]) -> dict[str, bytes]:
        """The content of those of the paths that are files in the snapshot."""
        wanted = [(tree, path) for path in paths if not re.search(r"[\0\n\r]|^\.\.?(/|$)", path)]
        fresh = self._fetch([file for file in wanted if file not in self._contents])
        if sum(len(content or b"") for content in fresh.values()) <= LARGEST_REMEMBERED:
            self._contents |= fresh
        contents = ChainMap(fresh, self._contents)
        return {path: content for _, path in wanted if (content := contents[tree, path]) is not None}

    def text(self, tree: str, path: str) -> str:
        """Empty if there is no such file."""
        return decoded(self.read(tree, [path]).get(path, b""))

    def _fetch(self, files: list[tuple[str, str]]) -> dict[tuple[str, str], bytes | None]:
        names = b"".join(os.fsencode(f"{tree}:{self.git.prefix}{path}\n") for tree, path in files)
        output = self.git("cat-file", "--batch", stdin=names) if files else b""
        contents, position = {}, 0
        for file in files:
            start = output.index(b"\n", position) + 1
            header = re.fullmatch(rb"\w+ (\w+) (\d+)\n", output[position:start])
            position = start + int(header[2]) + 1 if header else start
            contents[file] = output[start : position - 1] if header and header[1] == b"blob" else None
        return contents

    def files(self, tree: str) -> list[str]:
        if tree not in self._files:
            self._files[tree] = split(self.git("ls-tree", "-r", "-z", "--name-only", tree))
        return self._files[tree]

    def write(self, tree: str, paths: Iterable[str], copy_in: Path) -> None:
        """Put files of a snapshot into a copy, where a link becomes a plain file that leads nowhere."""
        index = self._index_of(tree)
        self._check_out(index, paths, copy_in, "-c", "core.symlinks=false")

    def write_versions(self, versions: Mapping[str, Version], copy_in: Path) -> Path:
        """Gives the copy's counterpart of the project. Git refuses a path that leads out of it, or into .git."""
        index = self._new_folder() / "index"
        entries = (f"{mode} {blob}\t{self.git.prefix}{path}" for path, (mode, blob) in versions.items())
        self.git("update-index", "-z", "--index-info", stdin=joined(entries), index=index)
        self._check_out(index, versions, copy_in / "files")
        return copy_in / "files" / self.git.prefix

    def _new_folder(self) -> Path:
        return Path(mkdtemp(dir=self.git.scratch))

    def _index_of(self, tree: str) -> Path:
        index = self._new_folder() / "index"
        self.git("read-tree", tree, index=index)
        return index

    def _check_out(self, index: Path, paths: Iterable[str], folder: Path, *config: str) -> None:
        command = ("checkout-index", f"--prefix={folder.as_posix()}/", "--force", "-z", "--stdin")
        self.git(*config, *command, stdin=joined(paths), index=index)

    def merge(self, version: Version, base: Version, other: Version) -> Version | None:
        """`version` with the change from `base` to `other`. None if they conflict, or are not text."""
        sides = (version, base, other)
        if any(side.mode == LINK for side in sides):
            return None
        folder = self.write_versions(dict(zip("abc", sides, strict=True)), self._new_folder())
        done = self.git.run("merge-file", "--stdout", *(str(folder / name) for name in "abc"))
        if done.returncode:
            return None
        blob = self.git("hash-object", "-w", "--stdin", stdin=done.stdout).decode().strip()
        return Version(other.mode if version.mode == base.mode else version.mode, blob)

    def missing(self, objects: Iterable[str]) -> set[str]:
        lines = self.git("cat-file", "--batch-check", stdin=one_a_line(objects)).decode().splitlines()
        return {line.split()[0] for line in lines if line.endswith(" missing")}
