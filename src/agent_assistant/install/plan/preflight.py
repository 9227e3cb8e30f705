"""Refusing a plan that can be seen to fail, before anything is written."""

import os

from agent_assistant.base.errors import Failure
from agent_assistant.install.plan.model import Plan
from agent_assistant.install.state.record import refuse_unrecordable
from agent_assistant.install.state.root import RECORD


def refuse_what_would_fail(plan: Plan) -> None:
    root = plan.root
    refuse_unrecordable(plan.after, root)
    paths = [RECORD, *plan.set_aside, *plan.put_back, *plan.backups, *(change.path for change in plan.changes)]
    one_in_each_folder = {path.rpartition("/")[0]: path for path in paths}.values()
    folders = set(map(root.nearest_folder, one_in_each_folder))
    # What is removed is in a folder that exists, even if that one is about to go too.
    folders |= {os.path.dirname(root.locate(change.path)) for change in plan.changes if change.after is None}
    for change in plan.changes:
        if (change.shared or change.before is None) and change.path not in plan.set_aside and root.has(change.path):
            root.check_writable(root.locate(change.path), as_folder=False)
            folders.add(os.path.dirname(root.target_of(change.path)))
    if root.has(RECORD):
        root.check_writable(root.locate(RECORD), as_folder=False)
    for folder in sorted(folders):
        root.check_writable(folder, as_folder=True)
    _refuse_aliased_files(plan)


def _refuse_aliased_files(plan: Plan) -> None:
    """Through a linked folder, or on a disk that ignores letter case, two of our paths can be one file."""
    real_folders: dict[str, str] = {}
    seen: dict[str, str] = {}
    for change in plan.changes:
        if change.before is None and not change.shared:
            folder = plan.root.nearest_folder(change.path)
            real = real_folders.get(folder) or real_folders.setdefault(folder, os.path.realpath(folder))
            first = seen.setdefault((real + plan.root.locate(change.path)[len(folder) :]).casefold(), change.path)
            if first != change.path:
                names = f"{plan.root.show(first)} and {plan.root.show(change.path)}"
                raise Failure(f"{names} can be one file, through a link or letter case. Unlink or rename one of them.")
