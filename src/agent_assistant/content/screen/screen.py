"""Everything that is read from a pack, other than the built-in one, passes through here."""

import re
from collections.abc import Callable
from functools import cache, cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agent_assistant.content.items import Asset, Hook, Item, Note, Server, Skill
from agent_assistant.content.screen.edit import edit_item
from agent_assistant.content.screen.invisible import visible, visible_file
from agent_assistant.content.screen.plain import is_prose, may_say_more

if TYPE_CHECKING:
    from agent_assistant.content.screen.hiding import Hiding

INVISIBLE = "holds invisible text, which is removed"


class Screen:
    def __init__(self, read: Callable[[str], bytes], *, for_project: bool, hides_text: bool) -> None:
        """`hides_text` is for a pack whose text would be new to the project that it is installed in."""
        self.read, self.for_project, self.hides_text = read, for_project, hides_text

    def item(self, item: Item, text: str, notes: list[Note], *, was_visible: bool) -> Item:
        """`text` is what the item was read from. What is changed is added to `notes`."""
        if may_say_more(item, text):
            whole = edit_item(item, _whole_characters)
            item = edit_item(whole, visible)
            was_visible &= item == whole
            text += f"\n{item.body}"
        if not was_visible:
            notes.append(Note(INVISIBLE, item.label))
        if isinstance(item, Server | Hook):
            return self._hiding.program(item, text, notes)
        if isinstance(item, Skill) and item.assets:
            item = replace(item, assets=tuple(self._asset(asset, item, notes) for asset in item.assets))
        if not self.hides_text and is_prose(item.description):
            return item
        return self._hiding.item(item, text, notes)

    @cached_property
    def _hiding(self) -> "Hiding":
        from agent_assistant.content.screen.hiding import Hiding

        return Hiding(for_project=self.for_project, hides_text=self.hides_text)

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
        return self._hiding.file(path, shown, label, notes) if self.hides_text else shown


def _whole_characters(text: str) -> str:
    """An escape can spell half of an emoji, which no file can hold, or both halves apart."""
    if not re.search("[\ud800-\udfff]", text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
