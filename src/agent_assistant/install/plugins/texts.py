"""Finding and changing places in a text. A file stays as bytes until something in it has to change."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from agent_assistant.base.text import edit_text

Content = TypeVar("Content", str, bytes)
Edit = tuple[int, int, str]  # a start and an end, counted in characters, and what goes between them


def spliced(content: Content, edits: tuple[Edit, ...]) -> Content:
    if not edits:
        return content
    if isinstance(content, bytes):
        return edit_text(content, lambda text: spliced(text, edits))
    pieces: list[str] = []
    position = 0
    for start, end, new in edits:
        pieces += [content[position:start], new]
        position = end
    return "".join([*pieces, content[position:]])


def places_of(hint: str, text: str) -> list[int]:
    """For a pattern that starts with a plain character. `re` skips ahead to that, and `find` does so faster still."""
    first = text.find(hint.lstrip("\\")[0])
    return [found.start() for found in re.compile(hint).finditer(text, first)] if first >= 0 else []


def matches_at(starts: Iterable[int], pattern: str, text: str) -> Iterator[re.Match[str]]:
    """What `finditer` would give, if no match can start anywhere else."""
    end = 0
    for start in sorted(starts):
        if start >= end and (found := re.compile(pattern).match(text, start)):
            end = found.end()
            yield found
