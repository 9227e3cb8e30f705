"""Where a review's check runs: in a copy of the judged tree, with what the project has installed but not committed."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path, PurePosixPath

from agent_assistant.base.process import scratch_folder
from agent_assistant.runner.log.events import Target
from agent_assistant.runner.workspace.checkout import Checkout
from agent_assistant.runner.workspace.git import WITHOUT_CACHES, ask_repository, split
from agent_assistant.runner.workspace.own_files import RECORDS, OwnFiles
from agent_assistant.runner.workspace.snapshot import Snapshots
from agent_assistant.runner.workspace.uncommitted import Pending

# These were built from the working tree. The check would test that build, or overwrite it with another tree's.
BUILT = {
    *("build", "_build", "dist", "target", "out", "obj", "coverage", "htmlcov", ".next", ".nuxt", ".turbo", ".gradle"),
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox"),
}
LARGEST_COPIED = 20_000_000  # bytes; a larger file is linked
PYTHON_PROJECTS = ("pyproject.toml", "setup.py", "setup.cfg")
PYTHON_SOURCES = ("src", "lib", "python")


@contextmanager
def check_copy(snapshots: Snapshots, target: Target) -> Iterator[Path]:
    with scratch_folder() as scratch:
        root, copy = snapshots.root, Checkout(snapshots, target, scratch.resolve(), has_links=True).make()
        ignored = _listed(root, "--others", "--ignored", "--exclude-standard", "--directory", *WITHOUT_CACHES)
        for path in map(PurePosixPath, (path for path in ignored if path != "reports/" and not RECORDS.search(path))):
            if not BUILT.intersection(path.parts):
                _lend(root / path, copy / path, copy)
        _fill_in(root, copy, snapshots, target)
        with environment(_python_settings(copy, snapshots.files(target.tree))):
            yield copy


@contextmanager
def environment(changes: Mapping[str, str | None]) -> Iterator[None]:
    """For all that is started inside the block. None takes a variable away."""
    before = dict(os.environ)
    for name, value in changes.items():
        os.environ.pop(name, None)
        if value is not None:
            os.environ[name] = value
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _listed(root: Path, *args: str) -> list[str]:
    return (ask_repository(root, "ls-files", "-z", *args) or "").split("\0")[:-1]


def _lend(source: Path, place: Path, copy: Path) -> None:
    if os.path.lexists(place) or not place.parent.resolve().is_relative_to(copy):
        return
    place.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):  # then the check says what it misses
        if source.name == "node_modules":
            _mirror(source, place)
        elif source.is_file() and source.stat().st_size <= LARGEST_COPIED:
            shutil.copy2(source, place)
        else:
            place.symlink_to(source, source.is_dir())


def _mirror(source: Path, place: Path) -> None:
    """A workspace's own packages are relative links in node_modules, and must lead into the copy."""
    place.mkdir()
    for entry in source.iterdir():
        if entry.is_symlink():
            (place / entry.name).symlink_to(entry.readlink(), entry.is_dir())
        elif entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            _mirror(entry, place / entry.name)
        elif entry.name != ".cache":
            (place / entry.name).symlink_to(entry, entry.is_dir())


def _fill_in(root: Path, copy: Path, snapshots: Snapshots, target: Target) -> None:
    """A tree has only pointers to submodules and LFS files."""
    large = set(_listed(root, "--", ":(attr:filter=lfs)"))
    for entry in split(snapshots.git("ls-tree", "-r", "-z", target.tree)):
        _, kind, name, path = entry.split(maxsplit=3)
        if kind == "commit":
            _fill_in_submodule(root / path, name, copy / path, copy)
        elif path in large and _points_to(copy / path, root / path):
            (copy / path).unlink()
            _lend(root / path, copy / path, copy)


def _points_to(pointer: Path, file: Path) -> bool:
    """An LFS pointer holds the digest of its file, which the user may have edited since."""
    with suppress(OSError), file.open("rb") as content:
        return file_digest(content, "sha256").hexdigest().encode() in pointer.read_bytes()
    return False


def _fill_in_submodule(source: Path, commit: str, place: Path, copy: Path) -> None:
    """The user's own is lent, with what was built in it, only if its files are those of the commit."""
    if not ((source / ".git").exists() and place.is_dir()):
        return
    if tree := ask_repository(source, "rev-parse", "--verify", "--quiet", f"{commit}^{{tree}}"):
        with scratch_folder() as scratch:
            work = Pending(source, scratch)
            if work.all(OwnFiles(source))[0] == tree:
                place.rmdir()
                _lend(source, place, copy)
            if not place.is_symlink():  # also where no link can be made
                place.mkdir(exist_ok=True)
                work.check_out(tree, place)


def _python_settings(copy: Path, files: list[str]) -> dict[str, str]:
    """An editable install leads to the working tree, so the copy's packages are put before it."""
    projects = {(copy / path).parent for path in files if path.rpartition("/")[2] in PYTHON_PROJECTS}
    paths: list[str] = []
    for project in sorted(projects):
        sources = [project / name for name in PYTHON_SOURCES if (project / name).is_dir()]
        paths += map(str, [*(folder for folder in sources if not (folder / "__init__.py").exists()), project])
    settings = {"PYTHONPATH": os.pathsep.join(filter(None, [*paths, os.environ.get("PYTHONPATH")]))} if paths else {}
    if (copy / ".venv").is_symlink():
        settings["UV_NO_SYNC"] = "1"  # or `uv run` would point the user's environment at the copy
    return settings
