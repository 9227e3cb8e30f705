"""Comparing two versions of a manifest, a hook or a server, to see that the new one allows nothing more."""

import json
import re
from typing import Any

HOOK_NAMES = ".agent-assistant-hooks.json"  # in a whole plugin. No assistant reads it.
# Each entry of these stands by itself. Any other that goes, such as a hook's `if`, may have been a limit.
COLLECTIONS = ("hooks", "mcpServers", "agents", "commands", "skills")
_NAMES = r"(?P<anchor>\^\()?(?P<names>[\w|-]+)(?(anchor)\)\$)"


def has_fewer_entries(new: bytes, old: bytes) -> bool:
    """Whether the new JSON is the old, less some whole hooks, servers or items."""
    after, before = _table(new), _table(old)
    if after is None or before is None:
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


def fires_no_more(new: str, old: str) -> bool:
    """Whether the new entry is the old one, but for a matcher that is narrower or only spelled differently."""
    after, before = _table(new), _table(old)
    if after is None or before is None:
        return new == old
    now, then = str(after.pop("matcher", "")), str(before.pop("matcher", ""))
    return after == before and (then in (now, "", "*") or _matches_no_more(now, then))


def _matches_no_more(new: str, old: str) -> bool:
    """For plain lists of names. One without anchors may also match a part of a name."""
    now, then = re.fullmatch(_NAMES, new), re.fullmatch(_NAMES, old)
    if not now or not then or (then["anchor"] and not now["anchor"]):
        return False
    return {*now["names"].split("|")} <= {*then["names"].split("|")}


def _table(text: str | bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
