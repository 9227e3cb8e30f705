"""Creating folders. A new one is filled under a temporary name and appears whole, by one rename for all its files."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator

from agent_assistant.base import atomic
from agent_assistant.base.threads import share_out
from agent_assistant.install.plan.model import FileChange, Plan
from agent_assistant.install.state.root import PROGRAMS, Root, folders_of


def create_folders(plan: Plan) -> Iterator[FileChange]:
    """Yields each of the plan's changes that was made along with its folder."""
    top_of: dict[str, str] = {}
    folders, files = defaultdict[str, list[str]](list), defaultdict[str, list[FileChange]](list)
    for folder in plan.new_folders:  # each comes after its parent
        top_of[folder] = top_of.get(folder.rpartition("/")[0], folder)
        folders[top_of[folder]].append(folder)
    for change in plan.changes:
        if change.before is None and not change.shared and (top := top_of.get(change.path.rpartition("/")[0])):
            files[top].append(change)
    for top in folders:
        try:
            _create_whole(plan.root, top, folders[top], files[top])
        except OSError:  # it may be there by now, through a link or letter case. Otherwise its files will say why.
            for folder in folders[top]:
                os.makedirs(plan.root.locate(folder), _mode(plan.root, folder), exist_ok=True)
        else:
            yield from files[top]


def _create_whole(root: Root, top: str, folders: list[str], files: list[FileChange]) -> None:
    staging = root.locate(top) + atomic.TEMPORARY

    def fill(some: list[FileChange]) -> None:
        made = {top}
        for file in some:
            folder = file.path.rpartition("/")[0]
            if folder not in made:
                os.makedirs(staging + folder[len(top) :], exist_ok=True)
                made.add(folder)
            path = staging + file.path[len(top) :]
            atomic.create(path, file.after or b"", executable=file.executable, private=file.private)

    try:
        os.mkdir(staging, _mode(root, top))
        share_out(fill, files, most_threads=2)
        for folder in {*folders} - folders_of(file.path for file in files):  # for files that we share with the user
            os.makedirs(staging + folder[len(top) :], exist_ok=True)
        os.rename(staging, root.locate(top))
    except BaseException:  # also Ctrl-C, after which an assistant would load half a skill
        shutil.rmtree(staging, ignore_errors=True)
        raise


def _mode(root: Root, folder: str) -> int:
    return 0o700 if folder == PROGRAMS and not root.is_project else 0o777  # a pack's files may be private


def remove_unfinished(root: Root, folders: Iterable[str]) -> None:
    """What an interrupted run left of these folders."""
    for staging in (folder + atomic.TEMPORARY for folder in folders):
        if root.is_folder(staging) and root.is_inside(staging):
            shutil.rmtree(root.locate(staging))
