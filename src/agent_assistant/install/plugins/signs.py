"""Quick looks at an item, which spare most of the search for calls and paths."""

from typing import Any

from agent_assistant.content.items import Command, Item, Skill

NAME_TOOLS = ("body", "matcher", "tools", "denied", "allowed_tools", "extra", "as_written")  # an item's fields


def has_signs(text: str) -> bool:
    """Every path, variable, link and typed command has one."""
    return "/" in text or "$" in text or "%" in text or "]" in text


def is_plain(item: Item) -> bool:
    """Whether it is nothing but prose, in which only the name of another item might have to change."""
    if item.extra or (isinstance(item, Command) and item.allowed_tools) or (isinstance(item, Skill) and item.assets):
        return False
    return not has_signs(item.body) and not has_signs(item.description)


def prefix_of_tools(item: Item) -> str:
    """A plugin's server puts the plugin's name into those of its tools."""
    return f"mcp__plugin_{item.plugin}_"


def fields_with_tools(item: Item) -> dict[str, Any]:
    return {name: value for name in NAME_TOOLS if (value := getattr(item, name, None))}


def names_own_tools(item: Item) -> bool:
    prefix = prefix_of_tools(item)
    return any(prefix in str(value) for value in fields_with_tools(item).values())
