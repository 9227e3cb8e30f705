"""Comparing two versions of a plugin's manifest, hooks or servers."""

import json
from typing import Any

HOOK_NAMES = ".agent-assistant-hooks.json"  # in a whole plugin. No assistant reads it.
# Each entry of these stands by itself. Any other that goes, such as a hook's `if`, may have been a limit.
COLLECTIONS = ("hooks", "mcpServers", "agents", "commands", "skills")


def has_fewer_entries(new: bytes, old: bytes) -> bool:
    """Whether the new JSON is the old, less some whole hooks, servers or items."""
    try:
        after, before = json.loads(new), json.loads(old)
    except (ValueError, RecursionError):
        return False
    if not isinstance(after, dict) or not isinstance(before, dict):
        return False
    if after.keys() not in (before.keys(), before.keys() - {"hooks"}):  # the key goes with the last hook
        return False
    changed = [key for key in after if after[key] != before[key]]
    return all(key in COLLECTIONS and _is_among(after[key], before[key]) for key in changed)


def _is_among(after: Any, before: Any) -> bool:
    if isinstance(after, list) and isinstance(before, list):
        return all(entry in before for entry in after)
    if not isinstance(after, dict) or not isinstance(before, dict) or not after.keys() <= before.keys():
        return False
    return all(
        entry == before[name] or (isinstance(entry, list) and _is_among(entry, before[name]))
        for name, entry in after.items()
    )
