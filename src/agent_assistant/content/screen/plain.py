"""Quick looks that let most items pass, so that a plain install loads none of the patterns."""

import re

from agent_assistant.content.items import Hook, Item, Server, Skill

_ALPHANUMERIC_AS_W = bytes(ord("w" if bytes([byte]).isalnum() else " ") for byte in range(256))


def is_prose(line: str) -> bool:
    """Whether a short text has nothing that a secret needs."""
    if "=" in line or "@" in line or (":" in line and re.search(r": ?\S{0,40}\d", line)):
        return False
    words = line.encode("ascii", "replace").translate(_ALPHANUMERIC_AS_W)
    return b"w" * 12 not in words or not (b"w" * 20 in words or re.search(r"\d", line))


def may_say_more(item: Item, text: str) -> bool:
    """An escape in a header, or a template that a team or workflow names, can give what `text` does not show."""
    has_escapes = "\\" in text and ("\\u" in text or "\\U" in text)
    return has_escapes or (item.templated and item.source.lower().endswith(".toml"))


def is_plain(item: Item, text: str) -> bool:
    if isinstance(item, (Server, Hook)) or (isinstance(item, Skill) and item.assets):
        return False
    return is_prose(item.description) and not may_say_more(item, text)
