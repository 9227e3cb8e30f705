"""Which folders are ours to remove once they are empty.

Assistants share some, such as ~/.config. Whichever is uninstalled last has to remove it, so each that uses a folder
which we made for another counts that as its own too.
"""

from collections.abc import Callable, Iterable
from itertools import takewhile
from pathlib import Path

from agent_assistant.install.plan.model import Plan
from agent_assistant.install.state.record import InstallRecord
from agent_assistant.install.state.root import Root, folders_of

Records = Callable[[], Iterable[tuple[Root, InstallRecord]]]  # those of every root


def plan_folders(plan: Plan, records: Records) -> None:
    root, before, after = plan.root, plan.before, plan.after
    created = [change.path for change in plan.changes if change.before is None]
    plan.new_folders = sorted({folder for path in created for folder in root.missing_folders(path)})
    after.folders = sorted({*before.folders, *plan.new_folders})
    after.made = before.made or (root.missing_levels() if before.has_owners or after.has_owners else 0)
    if root.is_project:
        return
    if after.has_owners and not before.has_owners:
        after.made = levels_to_own(root, records, before.made)
    if root.beside.startswith("~") and root.beside in created:
        ours = _made_by_us(records)
        on_the_way = (folder for folder in folders_of([root.beside]) if Path(root.locate(folder)) in ours)
        after.folders = sorted({*after.folders, *on_the_way})


def levels_to_own(root: Root, records: Records, made: int = 0) -> int:
    """How many folders are ours, from the root upwards. Without `made`, they begin with those that are missing."""
    made = made or root.missing_levels()
    if root.lineage[made] == Path.home():
        return made
    ours = _made_by_us(records)
    return made + len(list(takewhile(ours.__contains__, root.lineage[made:])))


def _made_by_us(records: Records) -> set[Path]:
    made: set[Path] = set()
    for root, record in records():
        made.update(root.lineage[: record.made])
        made.update(Path(root.locate(folder)) for folder in record.folders if folder.startswith("~"))
    return made
