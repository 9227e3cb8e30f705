"""A git of our own over the user's files.

Its git directory is new and empty, so no hook, filter or fsmonitor is configured, and the user's index, HEAD and
stash are out of reach. It can read the repository's objects, and never writes there.
"""

import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from agent_assistant.base.errors import Failure
from agent_assistant.base.git import GitCall, environment_without_config

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
CONFIG = """[index]
version = 4
[core]
repositoryformatversion = 0
compression = 1
fsync = none
quotepath = false
longpaths = true
"""
# Without ignorecase, a file renamed from a.py to A.py would be there twice, and undo would delete it as new.
SYSTEM_CONFIG = {"win32": "filemode = false\nsymlinks = false\nignorecase = true\n", "darwin": "ignorecase = true\n"}
# Bytes are kept as they are, and a repository cannot hide a file from the diff by calling it binary.
ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !diff\n"
CACHES = ("__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".venv/", "node_modules/", ".DS_Store")
WITHOUT_CACHES = tuple(f"--exclude={pattern}" for pattern in CACHES)


def ask_repository(root: Path, *args: str) -> str | None:
    """Put a question to the project's own repository. Only for commands that read no file's content."""
    done = GitCall(root).run(*args)
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def repository_top(folder: Path) -> Path | None:
    """None outside a repository, and where one further up, such as one for dotfiles, ignores this folder."""
    top = next((place for place in (folder, *folder.parents) if _is_top(place)), None)
    return None if top != folder and top and ask_repository(folder, "check-ignore", ".") else top


def _is_top(folder: Path) -> bool:
    return os.path.isfile(folder / ".git") or os.path.isfile(folder / ".git/HEAD")


def joined(paths: Iterable[str]) -> bytes:
    return os.fsencode("\0".join([*paths, ""]))


def one_a_line(objects: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in objects).encode()


def split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


class Git:
    def __init__(self, root: Path, scratch: Path, objects: Path, index: Path) -> None:
        self.root, self.scratch = root.resolve(), scratch
        for name in ("refs", "info"):
            (scratch / name).mkdir()
        (scratch / "HEAD").write_text("ref: refs/heads/none\n")
        (scratch / "config").write_text(CONFIG + SYSTEM_CONFIG.get(sys.platform, ""))
        (scratch / "info/attributes").write_text(ATTRIBUTES)
        self.env = environment_without_config() | {
            "GIT_DIR": str(scratch),
            "GIT_WORK_TREE": str(root),
            "GIT_OBJECT_DIRECTORY": str(objects),
            "GIT_INDEX_FILE": str(index),
            # Or glibc hands zlib's memory back after each file, and storing many takes three times as long.
            "MALLOC_TRIM_THRESHOLD_": str(4 << 20),
        }
        self.prefix = ""  # from the top of the repository to the project
        self._exclude()
        self.in_repository = False
        self.repository_objects: Path | None = None
        self.repository_exclude: Path | None = None  # its own ignore rules, which no diff shows
        self._lenders: list[Path] = []
        if top := repository_top(self.root):
            self._join_repository(top)

    def _join_repository(self, top: Path) -> None:
        """Take over its ignore rules and objects. Of another user's checkout, only the .gitignore files are known."""
        self.env["GIT_WORK_TREE"] = str(top)
        self.prefix = "".join(f"{part}/" for part in self.root.relative_to(top).parts)
        question = "rev-parse --git-path objects --git-path info/exclude --show-object-format"
        if answer := ask_repository(self.root, *question.split()):
            objects, exclude, hashing = answer.split("\n")
            self.in_repository = True
            self.repository_exclude = self.root / exclude
            if hashing == "sha1":
                self.repository_objects = self.root / objects
                self.borrow_from(self.repository_objects)
            self._exclude(ask_repository(self.root, "config", "--path", "core.excludesFile"), exclude)
        elif self.prefix and self.run("check-ignore", ".").stdout:  # so it is not this project's repository after all
            self.env["GIT_WORK_TREE"], self.prefix = str(self.root), ""

    def borrow_from(self, objects: Path) -> None:
        self._lenders.append(objects)

    def _exclude(self, *files: str | None) -> None:
        rules = [path.read_bytes() for name in files if name and (path := self.root / name).is_file()]
        (self.scratch / "info/exclude").write_bytes(b"\n".join(["\n".join(CACHES).encode(), *rules]))

    def tracked_though_ignored(self, *within: str) -> list[str]:
        """No rule applies to a file that the repository tracks, but our own index has not heard of it."""
        question = ("ls-files", "-z", "--cached", "--ignored", "--exclude-standard", *WITHOUT_CACHES, "--", *within)
        listed = self.in_repository and ask_repository(self.root, *question)
        return [path for path in (listed or "").split("\0") if (self.root / path).is_file()]

    def on_objects(self, *args: str, stdin: bytes = b"") -> bytes:
        """For a command that has no use for the index, but would read it: a large one is most of its time."""
        return self(*args, stdin=stdin, index=self.scratch / "no-index")

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        index: Path | None = None,
        borrow: bool = True,
        work_tree: Path | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        """Git writes no object that it can borrow, so what must outlast the lender is written without `borrow`."""
        env = dict(self.env)
        if index:
            env["GIT_INDEX_FILE"] = str(index)
        if work_tree:
            env["GIT_WORK_TREE"] = str(work_tree)
        if borrow and self._lenders:
            env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = os.pathsep.join(f'"{path.as_posix()}"' for path in self._lenders)
        return GitCall(work_tree or self.root, env).run(*args, stdin=stdin)

    def __call__(
        self,
        *args: str,
        stdin: bytes = b"",
        index: Path | None = None,
        borrow: bool = True,
        work_tree: Path | None = None,
    ) -> bytes:
        done = self.run(*args, stdin=stdin, index=index, borrow=borrow, work_tree=work_tree)
        if done.returncode:
            raise Failure(
                f"A snapshot of {self.root} failed: {done.stderr.decode(errors='replace').strip()}\n"
                "If a file cannot be read, mend its permissions or add it to .gitignore, and try again."
            )
        return done.stdout
