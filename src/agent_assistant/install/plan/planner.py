"""The plan for one root. To uninstall is to plan towards nothing."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agent_assistant.assistants.own import own_items, own_plugins
from agent_assistant.assistants.wanted import SHARED_FILES, SHARED_FOLDER, File, Output, Part, Wanted, claim
from agent_assistant.base.atomic import TEMPORARY
from agent_assistant.content.items import BUILTIN
from agent_assistant.install.plan import npm_package
from agent_assistant.install.plan.adoption import adopt_item, can_adopt, give_back
from agent_assistant.install.plan.copies import plan_copies
from agent_assistant.install.plan.files import (
    make_way,
    plan_displaced,
    plan_unwanted_file,
    plan_wanted_file,
    stand_aside,
)
from agent_assistant.install.plan.folders import Records, plan_folders
from agent_assistant.install.plan.model import Claims, Consent, Force, Goal, Plan, Want
from agent_assistant.install.plan.originals import choose_what_to_restore, plan_restoring, take_over
from agent_assistant.install.plan.parts import plan_shared_file
from agent_assistant.install.state.record import FORMAT, InstallRecord, key_of
from agent_assistant.install.state.record_file import local_part
from agent_assistant.install.state.recover import settle
from agent_assistant.install.state.root import BACKUPS, IGNORE_FILE, RECORD, Root, copy_folder_of

if TYPE_CHECKING:
    from agent_assistant.install.programs.offers import Offer


def make_plan(
    root: Root,
    stored: InstallRecord,
    goals: dict[str, Goal | None],
    *,
    force: Force,
    consent: Consent,
    claims: Callable[[], Claims] = dict,
    written_files: Callable[[], set[str]] = set,
    records: Records = list,
) -> Plan:
    """An assistant whose goal is None is uninstalled."""
    staying = {name: goal for name, goal in goals.items() if goal}
    plan = _begin(root, stored, goals, force, claims)
    for goal in staying.values():
        take_over(plan, goal)
    choose_what_to_restore(plan, staying.values())
    wants = _Wants()
    labels: dict[str, set[str]] = {name: set() for name in goals}
    for name, goal in staying.items():
        wanted = [*goal.wanted, *npm_package.take_over(plan, goal.target)]
        give_back(plan, wanted)
        labels[name] = {one.label for one in wanted}
        unopposed = list(_unopposed(plan, goal, wanted, written_files))
        for one in _without_unused_files(unopposed, wanted):
            wants.add_as_agreed(plan, one, goal, consent)
    for path in sorted({*wants.parts, *plan.before.shared}):
        plan_shared_file(plan, path, wants.parts.get(path, {}), consent)
    _plan_files(plan, wants.files | plan_copies(plan, staying))
    plan_restoring(plan)
    plan_displaced(plan, labels)
    plan_folders(plan, records)
    _finish(plan)
    return plan


def _begin(
    root: Root, stored: InstallRecord, goals: dict[str, Goal | None], force: Force, claims: Callable[[], Claims]
) -> Plan:
    before = settle(stored, root).copy()  # adoption adds to it
    assistants = {name: extras for name, extras in before.assistants.items() if name not in goals}
    assistants |= {name: goal.extras for name, goal in goals.items() if goal}
    plan = Plan(root, tuple(goals), force, stored, before, InstallRecord(FORMAT, assistants), claims)
    plan.interrupted = bool(stored.intent or root.has(RECORD + TEMPORARY) or root.abandoned_stagings())
    return plan


def _unopposed(plan: Plan, goal: Goal, wanted: list[Wanted], written_files: Callable[[], set[str]]) -> Iterator[Wanted]:
    """Where the user has an item of the same name, in a file of any name, theirs stays the one that loads.

    One that is the same as ours is no rival, and is adopted.
    """
    rivals: dict[str, list[str]] = {}
    for kind in ("agent", "command", "skill"):
        for item in own_items(goal.target, kind, plan.before.files):
            is_ours_for_another = os.path.isabs(item.source) and os.path.realpath(item.source) in written_files()
            if not is_ours_for_another and not _is_ours_by_a_link(plan, item.source):
                rivals.setdefault(claim(kind, item.name), []).append(item.source)
    if plugins := [one for one in wanted if one.kind == "plugin"]:
        ours = {*plan.before.files, *(one.outputs[0].path for one in plugins)}  # one in our folder is met below
        for name, folder in own_plugins(goal.target, ours):
            rivals.setdefault(claim("plugin", name), []).append(folder)
    for one in wanted:
        paths = rivals.get(one.claim) or rivals.get(_claim_before_renaming(one), [])
        main = one.outputs[0] if one.outputs else None
        if isinstance(main, File) and main.path not in plan.before.files and plan.root.has(main.path):
            offer = goal.offers.get(one.label)
            paths = [path for path in paths if plan.root.place_of(path) != plan.root.place_of(main.path)]
            is_same = any(can_adopt(plan, version) for version in (main, *(offer.ungranted[:1] if offer else ())))
            # A dangling link is nobody's file, and is refused later.
            if not is_same and os.path.exists(plan.root.locate(main.path)):
                paths.insert(0, main.path)
        if not paths or _all_stand_aside(plan, paths, one.label, goal.target.name):
            yield one


def _claim_before_renaming(one: Wanted) -> str:
    """The model chooses among skills and agents, and would be offered the user's and ours as two."""
    if one.claim and one.kind in ("skill", "agent") and one.pack != BUILTIN:
        return claim(one.kind, one.label.partition(" ")[2])
    return one.own_claim


def _without_unused_files(unopposed: list[Wanted], wanted: list[Wanted]) -> list[Wanted]:
    """A pack's shared files, and the right to read them, do not come along with items that were all kept out."""
    if len(unopposed) == len(wanted):
        return unopposed
    outputs = [
        output for one in unopposed if one.kind != SHARED_FILES and one.pack != BUILTIN for output in one.outputs
    ]

    def is_referred_to(pack: str) -> bool:
        folder = f"{SHARED_FOLDER}/{pack}"
        return any(folder.encode() in one.data if isinstance(one, File) else folder in one.text for one in outputs)

    return [one for one in unopposed if one.kind != SHARED_FILES or is_referred_to(one.pack)]


def _all_stand_aside(plan: Plan, paths: list[str], item: str, owner: str) -> bool:
    movable = not any(map(os.path.isabs, paths))
    return all(stand_aside(plan, path, item, (owner,), movable=movable) for path in paths)


def _is_ours_by_a_link(plan: Plan, path: str) -> bool:
    if not plan.root.is_project or not plan.root.is_inside(path):
        return False
    return Path(plan.root.target_of(path)).relative_to(plan.root.folder.resolve()).as_posix() in plan.before.files


class _Wants:
    """Every file and part that is wanted, each once, with all who want it."""

    def __init__(self) -> None:
        self.files: dict[str, Want[File]] = {}
        self.parts: dict[str, dict[str, Want[Part]]] = {}

    def add_as_agreed(self, plan: Plan, one: Wanted, goal: Goal, consent: Consent) -> None:
        """Hooks and servers are asked about later, when their config file has been read."""
        owner, offer = goal.target.name, goal.offers.get(one.label)
        if one.kind == SHARED_FILES and any(output.path in plan.held for output in one.outputs):
            one = replace(one, outputs=[part for part in one.outputs if isinstance(part, Part)])  # they stay as agreed
        adopt_item(plan, one, offer, owner)
        outputs, is_agreed = one.outputs, True
        if offer and offer.is_for_files:
            from agent_assistant.install.plan.consent import choose_version

            outputs, is_agreed = choose_version(plan, one, offer, owner, consent)
        for output in outputs:
            self._add(output, one, offer if is_agreed else None, owner)

    def _add(self, output: Output, one: Wanted, offer: "Offer | None", owner: str) -> None:
        want: Want[File] | Want[Part]
        if isinstance(output, File):
            want = self.files.setdefault(output.path, Want(output, one.label, (owner,), one.pack, offer))
        else:
            is_only_ours = (
                one.pack == BUILTIN or output.path.endswith((".md", ".gitignore")) or bool(offer and offer.copy)
            )
            in_file = self.parts.setdefault(output.path, {})
            if one.kind in ("plugin", SHARED_FILES):  # the right to read a folder of ours, which runs nothing
                offer, is_only_ours = None, True
            new = Want(output, one.label, (owner,), one.pack, offer, is_only_ours)
            want = in_file.setdefault(key_of(output.address), new)
        if owner not in want.owners:
            want.owners = tuple(sorted((*want.owners, owner)))


def _plan_files(plan: Plan, wants: dict[str, Want[File]]) -> None:
    dropped = [path for path in plan.before.files if path not in wants and path not in plan.restored]
    for path in dropped:
        plan_unwanted_file(plan, path)
    if dropped and wants:
        make_way(plan, [path for path in dropped if not copy_folder_of(path)])  # a copy goes last
    for want in wants.values():
        plan_wanted_file(plan, want)


def _finish(plan: Plan) -> None:
    root, after = plan.root, plan.after
    if after.has_owners:
        lacks_ignore_file = root.is_folder(BACKUPS) and not root.has(f"{BACKUPS}/{IGNORE_FILE}")
        lacks_local_record = root.local_record and local_part(root, after) and not root.has(root.local_record)
        plan.needs_upkeep |= bool(lacks_ignore_file or lacks_local_record)
    if plan.writes:
        from agent_assistant.install.plan.preflight import refuse_what_would_fail

        refuse_what_would_fail(plan)
