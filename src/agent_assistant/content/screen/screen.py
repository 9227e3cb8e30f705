"""Everything that is read from a pack, other than the built-in one, passes through here."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from agent_assistant.base.secrets import hide_values
from agent_assistant.content.items import Asset, Hook, Item, Note, Server, Skill
from agent_assistant.content.screen import hide
from agent_assistant.content.screen.invisible import visible, visible_file
from agent_assistant.content.screen.plain import may_say_more
from agent_assistant.content.screen.redact import Redactor

INVISIBLE = "holds invisible text, which is removed"
HIDDEN = f"holds a secret, which is hidden; `{hide.HARMLESS}` on its line marks a test value"
NOT_TEXT = ("pack", "source", "origin", "folder", "assets")  # an item's fields that say where its files are


class Screen:
    def __init__(self, read: Callable[[str], bytes], *, for_project: bool, hides_text: bool) -> None:
        """`hides_text` is for a pack whose text would be new to the project that it is installed in."""
        self.read, self.for_project, self.hides_text = read, for_project, hides_text
        self.redactor = Redactor()

    def item(self, item: Item, text: str, notes: list[Note], *, was_visible: bool) -> Item:
        """`text` is what the item was read from. What is changed is added to `notes`."""
        if may_say_more(item, text):
            whole = _edit_item(item, _whole_characters)
            item = _edit_item(whole, visible)
            was_visible &= item == whole
            text += f"\n{item.body}"
        if not was_visible:
            notes.append(Note(INVISIBLE, item.label))
        if isinstance(item, Server | Hook):
            return self._program(item, text, notes)
        if isinstance(item, Skill) and item.assets:
            item = replace(item, assets=tuple(self._asset(asset, item, notes) for asset in item.assets))
        hidden = self._hidden(item, text)
        if hidden != item:
            notes.append(Note(HIDDEN, item.label))
        return hidden

    def _hidden(self, item: Item, text: str) -> Item:
        if self.hides_text:
            secrets = [*hide.distinctive(self.redactor.secrets), *hide.find_unmarked(text)]
            item = _edit_item(item, partial(hide.hide_unmarked, secrets=secrets))
        description = hide.hide_in_summary(item.description)
        return item if description == item.description else replace(item, description=description)

    def _asset(self, asset: Asset, skill: Skill, notes: list[Note]) -> Asset:
        """The file is read, and reported, only by a command that needs its content."""

        def load() -> bytes | None:
            return self.file(asset.path, self.read(asset.origin), f"{skill.label} ({asset.path})", notes)

        return replace(asset, load=cache(load))  # each assistant gets the same file

    def file(self, path: str, data: bytes, label: str, notes: list[Note], *, is_code: bool = False) -> bytes | None:
        """None leaves the file out. Code keeps its invisible characters, which its patterns may need."""
        shown = data if is_code else visible_file(data)
        if shown != data:
            notes.append(Note(INVISIBLE, label))
        if not self.hides_text:
            return shown
        hidden = hide.hide_in_file(path, shown, hide.distinctive(self.redactor.secrets))
        if hidden != shown:
            notes.append(Note(hide.LEFT_OUT if hidden is None else HIDDEN, label))
        return hidden

    def _program(self, item: Server | Hook, text: str, notes: list[Note]) -> Item:
        """In a home the program keeps its secret, since it has to work. Only its description loses it."""
        redactor = self.redactor
        redactor.harmless = hide.marked_lines(text)
        known = len(redactor.secrets)
        clean = redactor.program(item)
        secrets = redactor.secrets[known:]
        description = hide_values(item.description, secrets)
        if not self.for_project:
            return replace(item, description=description)
        for variable in dict.fromkeys(secret.kind for secret in secrets if secret.kind in redactor.variables):
            notes.append(Note(f"holds a secret, so the project gets ${{{variable}}}; set that variable", item.label))
        return replace(clean, description=description)


def _edit_item(item: Item, edit: Callable[[str], str]) -> Item:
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


def _whole_characters(text: str) -> str:
    """An escape can spell half of an emoji, which no file can hold, or both halves apart."""
    if not re.search("[\ud800-\udfff]", text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
