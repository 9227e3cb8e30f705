"""Permissions. A denial is written wherever it can be said, and an allowance only where it allows no more."""

from agent_assistant.assistants.dialects.permissions import guard, lists, policies, prefixes, wildcards
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.assistants.wanted import Output
from agent_assistant.content.items import Permissions

WRITERS = {
    "lists": lists.write,
    "wildcards": wildcards.write,
    "prefixes": prefixes.write,
    "policies": policies.write,
    "guard": guard.write,
}


def write(item: Permissions, target: Target) -> list[Output]:
    table = target.spec.permission
    outputs = WRITERS[table.dialect](item, target)
    if not outputs and item.allows and table.no_allowing:
        raise LeftOut(table.no_allowing)
    if not outputs:
        raise LeftOut(f"{target.spec.title} has no form for any of its rules")
    notes = [table.allowing_note if item.allows else table.note, table.project_note if target.project else ""]
    for note in filter(None, notes):
        target.note(item, note)
    return outputs
