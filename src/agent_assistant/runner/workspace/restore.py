"""Putting versions of files in place: all of them, or none."""

import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from agent_assistant.base.errors import Failure
from agent_assistant.base.secret_paths import is_secret
from agent_assistant.base.text import some
from agent_assistant.runner.workspace.snapshot import Snapshots
from agent_assistant.runner.workspace.versions import Version

Targets = Mapping[str, Version | None]  # None removes the file


def blocked(root: Path, targets: Targets) -> list[str]:
    """Those with files in their way that stay: inside a folder of that name, or where one of their folders must be."""
    leaving = {root / path for path, version in targets.items() if version is None}
    wanted = [path for path, version in targets.items() if version]
    return [path for path in wanted if any(file not in leaving for file in _in_the_way(root, path))]


def _in_the_way(root: Path, path: str) -> Iterator[Path]:
    for parent in reversed(Path(path).parents[:-1]):
        if _is_file(root / parent):
            yield root / parent
            return  # what lies behind a link is not ours to look at
    if not _is_file(root / path):
        yield from filter(_is_file, (root / path).rglob("*"))


def _is_file(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and not path.is_dir())


@contextmanager
def restoring(snapshots: Snapshots, targets: Targets, run_folder: Path) -> Iterator[str | None]:
    """Gives the folder that holds the replaced versions. If anything fails, in the block too, they are moved back."""
    root = snapshots.root
    versions = {path: version for path, version in targets.items() if version}
    removed = [path for path in targets if path not in versions]
    _require(versions, snapshots)
    with TemporaryDirectory(dir=snapshots.store, ignore_cleanup_errors=True) as staging, ExitStack() as rollback:
        staged = snapshots.write_versions(versions, Path(staging))
        for path in versions:
            _keep_private(staged / path, root / path, is_secret(path))
        backup = Path(mkdtemp(prefix=f"before-undo-{run_folder.name}-", dir=run_folder.parent / ".snapshots"))
        rollback.callback(_remove_if_empty, backup)
        for path in removed:
            _move(root / path, backup / path, rollback)
        for number, path in enumerate(versions):
            if _is_file(root / path):
                _move(root / path, backup / path, rollback)
            elif (root / path).exists():  # only empty folders are left in it
                _move(root / path, Path(mkdtemp(dir=staging), str(number)), rollback)
            _move(staged / path, root / path, rollback)
        _remove_if_empty(backup)
        yield backup.relative_to(root).as_posix() if backup.exists() else None
        rollback.pop_all()
    for path in removed:
        with suppress(OSError):  # stops at the first folder that is not empty
            for parent in Path(path).parents[:-1]:
                (root / parent).rmdir()


def _require(versions: Mapping[str, Version], snapshots: Snapshots) -> None:
    missing = snapshots.missing(version.blob for version in versions.values())
    if lost := [path for path, version in versions.items() if version.blob in missing]:
        raise Failure(f"The snapshot no longer holds {some(lost)}, so nothing was undone. Take those from a backup.")


def _keep_private(staged: Path, present: Path, secret: bool) -> None:
    """A snapshot knows only whether a file is executable, so the other permissions are those that it has now."""
    if staged.is_symlink():
        return
    mode = stat.S_IMODE(staged.stat().st_mode)
    if present.is_file() and not present.is_symlink():
        status = present.stat()
        plain = stat.S_IMODE(status.st_mode) & 0o666
        if bool(status.st_mode & 0o100) == bool(mode & 0o100):
            mode = status.st_mode & 0o777
        else:
            mode = plain | (plain & 0o444) >> 2 if mode & 0o100 else plain
        if hasattr(os, "chown"):
            with suppress(OSError):  # it matters when root undoes a run in a container
                os.chown(staged, status.st_uid, status.st_gid)
    elif secret:
        mode &= 0o700
    staged.chmod(mode)


def _move(source: Path, target: Path, rollback: ExitStack) -> None:
    for parent in reversed(target.parents):
        if not parent.is_dir():
            parent.mkdir()
            rollback.callback(_remove_if_empty, parent)
    try:
        shutil.move(source, target)
    except OSError:
        if os.path.lexists(source) and _is_file(target):  # a refused rename is tried again as a copy
            target.unlink()
        raise
    rollback.callback(shutil.move, target, source)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
