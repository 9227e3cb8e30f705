"""Taking into the record what is already exactly as we would write it, so that a lost or merged record heals."""

import os
from typing import TYPE_CHECKING

from agent_assistant.assistants.wanted import File, Output, Wanted
from agent_assistant.base.formats import START
from agent_assistant.content.items import BUILTIN
from agent_assistant.install.plan.model import Plan, Want
from agent_assistant.install.state.record import digest
from agent_assistant.install.state.root import folders_of

if TYPE_CHECKING:
    from agent_assistant.install.programs.offers import Offer


def can_adopt(plan: Plan, output: Output) -> bool:
    """A link is the user's, whatever it leads to. So is a file that we reach by two paths, under the second."""
    root, path = plan.root, output.path
    if not isinstance(output, File) or path in plan.before.files or path in plan.set_aside or not root.has(path):
        return False
    if root.is_link(path) or not os.path.isfile(root.locate(path)) or not root.is_inside(path):
        return False
    return digest(root.read(path) or b"") == digest(output.data) and not plan.other_claim(path, root.place_of(path))


def adopt_file(plan: Plan, want: Want[File]) -> None:
    path = want.output.path
    if not can_adopt(plan, want.output):
        return
    plan.before.files[path] = want.entry(want.owners, adopted=not want.is_only_ours)
    plan.note_adoption(path, plan.root.place_of(path), want.owners)
    if want.is_only_ours:
        plan.before.folders += folders_of([path])


def adopt_item(plan: Plan, one: Wanted, offer: "Offer | None", owner: str) -> None:
    """Grants that are on disk already were put there by someone who agreed to them."""
    outputs = one.outputs
    if offer and not can_adopt(plan, outputs[0]):
        outputs, offer = offer.ungranted, None
    for output in outputs:
        if isinstance(output, File) and output.path not in plan.before.files and plan.root.has(output.path):
            is_only_ours = one.pack == BUILTIN or (not one.pack and START.encode() in output.data)
            adopt_file(plan, Want(output, one.label, (owner,), one.pack, offer, is_only_ours))


def give_back(plan: Plan, wanted: list[Wanted]) -> None:
    """Forget each adopted item whose place another pack now wants, so that it is not written over."""
    files = plan.before.files
    for one in wanted:
        main = files.get(one.outputs[0].path) if one.outputs else None
        if main and main.is_users_to(one.pack):
            plan.needs_upkeep = True
            for path in (output.path for output in one.outputs):
                if path in files and files[path].adopted:
                    del files[path]
