"""Planning for the files that are wholly ours, and for the user's files that stand in their way."""

from msgspec.structs import replace

from agent_assistant.assistants.wanted import File
from agent_assistant.install.plan import Change, Plan, Step, Want, judge
from agent_assistant.install.record import Displaced, Owned, digest


def plan_file(plan: Plan, path: str, want: Want[File] | None) -> None:
    recorded = plan.before.files.get(path)
    if recorded and not want and (others := plan.other_owners(recorded.owners)):
        plan.after.files[path] = replace(recorded, owners=others)
        return
    data = plan.root.read(path) if recorded or (path not in plan.set_aside and plan.root.has(path)) else None
    wanted = digest(want.output.data) if want else None
    actual = wanted if want and data == want.output.data else None if data is None else digest(data)
    state = judge(actual, recorded, wanted)
    if state == "current" and want and recorded and want.output.executable != recorded.executable:
        state = "outdated"
    if state in ("outdated", "unwanted") and plan.root.is_link(path):
        state = "edited"  # the user has put a link in its place
    owners = want.owners if want else recorded.owners if recorded else ()
    item = want.item if want else ""
    if state == "theirs":
        if not stand_aside(plan, path, item, owners):
            return
    elif state == "edited" and plan.force:
        plan.set_aside[path] = plan.backup_for(path)
        plan.steps.append(Step(state, path, owners, item, backup=plan.set_aside[path]))
    elif state != "gone":
        plan.steps.append(Step(state, path, owners, item))
    if recorded and state == "edited" and not plan.force:
        plan.after.files[path] = recorded
    elif want and wanted:
        plan.after.files[path] = Owned(wanted, plan.all_owners(recorded, owners), want.output.executable)
        if state != "current":
            plan.changes.append(Change(path, data, want.output.data, want.output.executable))
    elif state == "unwanted":
        plan.changes.append(Change(path, data, None))


def stand_aside(plan: Plan, path: str, item: str, owners: tuple[str, ...], *, movable: bool = True) -> bool:
    """Deal with a file of the user's that has an item's path or name. True if the item may now be installed."""
    if path in plan.set_aside:
        return True
    backup = plan.backup_for(path) if plan.force and movable else ""
    plan.steps.append(Step("theirs", path, owners, item, backup=backup))
    if backup:
        plan.set_aside[path] = backup
        plan.after.displaced[path] = Displaced(backup, item, owners)
    return bool(backup)


def plan_displaced(plan: Plan, items: dict[str, set[str]]) -> None:
    """Put back what --force moved away, once the item that took its place is no longer wanted."""
    vacated = {*plan.set_aside, *(change.path for change in plan.changes if change.after is None)}
    for path, moved in plan.before.displaced.items():
        if path in plan.after.displaced or not plan.root.has(moved.backup):
            continue
        owners = tuple(owner for owner in moved.owners if owner not in plan.selected or moved.item in items[owner])
        if owners:
            plan.after.displaced[path] = replace(moved, owners=owners)
        elif path in plan.after.files or (plan.root.has(path) and path not in vacated):
            plan.after.displaced[path] = moved
            detail = f"your earlier file stays at {plan.root.show(moved.backup)} until this one is gone"
            plan.steps.append(Step("blocked", path, moved.owners, moved.item, detail))
        else:
            plan.put_back[path] = moved.backup
