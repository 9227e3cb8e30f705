"""The entries of an item's header, as its readers ask for them."""

from typing import Any

CLOSING = {"(": ")", "{": "}"}


class Header:
    """Hands out entries by name in any letter case. What is left over becomes the item's `extra`."""

    def __init__(self, entries: dict[str, Any]) -> None:
        self._entries = {str(key).lower(): (str(key), value) for key, value in entries.items()}

    @property
    def rest(self) -> dict[str, Any]:
        return dict(self._entries.values())

    def as_written(self, *names: str) -> dict[str, Any]:
        """These entries, which stay to be taken."""
        return dict(self._entries[name] for name in names if name in self._entries)

    def take(self, *names: str) -> Any:
        found = None
        for name in names:
            if name in self._entries:
                _, value = self._entries.pop(name)
                found = value if found is None else found
        return found

    def text(self, *names: str) -> str:
        value = self.take(*names)
        return "" if value is None else " ".join(str(value).split())

    def flag(self, name: str) -> bool | None:
        value = self.take(name)
        return None if value is None else str(value).lower() in ("true", "yes")

    def words(self, *names: str, spaces: bool = False) -> tuple[str, ...] | None:
        """A list, or a string split at the commas that are not inside `Bash(a, b)` or `*.{ts,tsx}`."""
        value = self.take(*names)
        if value is None:
            return None
        if isinstance(value, dict):
            return tuple(str(name) for name, allowed in value.items() if allowed)
        if isinstance(value, list):
            listed = tuple(str(word) for word in value if word)
            if all(map(is_balanced, listed)):
                return listed
            value = ", ".join(listed)  # YAML cuts `[Bash(a, b)]` in two
        text = str(value)
        text = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        return tuple(filter(None, (word.strip(" \"'") for word in _split(text, spaces))))


def is_balanced(word: str) -> bool:
    return word.count("(") == word.count(")") and word.count("{") == word.count("}")


def _split(text: str, spaces: bool) -> list[str]:
    words, start = [], 0
    opening, depth = "", 0
    for position, letter in enumerate(text):
        if depth:
            depth += (letter == opening) - (letter == CLOSING[opening])
        elif letter in CLOSING:
            opening, depth = letter, 1
        elif letter == "," or (spaces and letter.isspace()):
            words.append(text[start:position])
            start = position + 1
    return [*words, text[start:]]
