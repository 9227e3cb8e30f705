"""Events without their secrets."""

from pathlib import Path

import msgspec

from agent_assistant.runner.log.event_log import E
from agent_assistant.runner.log.history import History
from agent_assistant.runner.workspace.hiding import Hider

# Ids, paths and the protocol's own words, which a replay or an undo needs exactly.
NOT_TEXT = {
    *("event", "run", "protocol", "role", "expects", "status", "outcome", "schema", "mailbox", "tree", "commit"),
    *("base", "head", "stashes", "sha256", "path", "paths", "scope", "files", "changed", "claimed"),
    *("unsent", "builds_on"),
}


def hidden_event(event: E, hider: Hider) -> E:
    return msgspec.convert(hider.hide_in(msgspec.to_builtins(event), but=NOT_TEXT), type(event))


def hidden_history(history: History, root: Path) -> History:
    """For showing a stored log, which may be from a release that hid less, or from before a value was a secret."""
    hider = Hider(root)
    for event in history.events:  # a late event can give away that a word in an early one is a secret
        hidden_event(event, hider)
    return History([hidden_event(event, hider) for event in history.events])
