"""The part of the screen that hides a pack's secrets. Its patterns are slow to load, and most packs need none."""

from functools import partial

from msgspec.structs import replace

from agent_assistant.base.secrets import hide_values
from agent_assistant.content.items import Hook, Item, Note, Server
from agent_assistant.content.screen import hide
from agent_assistant.content.screen.edit import edit_item
from agent_assistant.content.screen.redact import Redactor

HIDDEN = f"holds a secret, which is hidden; `{hide.HARMLESS}` on its line marks a test value"


class Hiding:
    def __init__(self, *, for_project: bool, hides_text: bool) -> None:
        self.for_project, self.hides_text = for_project, hides_text
        self.redactor = Redactor()

    def item(self, item: Item, text: str, notes: list[Note]) -> Item:
        hidden = item
        if self.hides_text:
            secrets = [*hide.distinctive(self.redactor.secrets), *hide.find_unmarked(text)]
            hidden = edit_item(item, partial(hide.hide_unmarked, secrets=secrets))
        hidden = replace(hidden, description=hide.hide_in_summary(hidden.description))
        if hidden != item:
            notes.append(Note(HIDDEN, item.label))
        return hidden

    def file(self, path: str, data: bytes, label: str, notes: list[Note]) -> bytes | None:
        hidden = hide.hide_in_file(path, data, hide.distinctive(self.redactor.secrets))
        if hidden != data:
            notes.append(Note(hide.LEFT_OUT if hidden is None else HIDDEN, label))
        return hidden

    def program(self, item: Server | Hook, text: str, notes: list[Note]) -> Item:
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
