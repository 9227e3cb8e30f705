"""Changing every text of an item."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from agent_assistant.content.items import Item

NOT_TEXT = ("pack", "source", "origin", "folder", "assets")  # an item's fields that say where its files are


def edit_item(item: Item, edit: Callable[[str], str]) -> Item:
    texts = {name: value for name, value in asdict(item).items() if name not in NOT_TEXT}
    return replace(item, **_edit_strings(texts, edit))


def _edit_strings(value: Any, edit: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return edit(value)
    if isinstance(value, dict):
        return {_edit_strings(key, edit): _edit_strings(entry, edit) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_edit_strings(entry, edit) for entry in value)
    if isinstance(value, Struct):
        return replace(value, **_edit_strings(asdict(value), edit))
    return value
