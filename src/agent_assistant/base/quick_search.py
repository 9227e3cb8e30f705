"""Ways to spare a regular expression most of a large text, which `re` would try at every character."""

import re
import string
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from agent_assistant.base.text import encodable

if TYPE_CHECKING:
    from ahocorasick_rs import AhoCorasick

SHORT = 1000  # characters; less is not worth loading Aho-Corasick for
_IN_A_WORD = f"{string.ascii_letters}{string.digits}_+/-?".encode()  # "?" stands for whatever is not ASCII
_WORDS_AS_W = bytes(ord("w" if byte in _IN_A_WORD else " ") for byte in range(256))


class PrefixedPattern:
    """A verbose pattern that starts with one of some texts, and is tried only where one stands.

    `edge` is what must hold in front of it, and takes no character.
    """

    def __init__(self, prefixes: Iterable[str], rest: str, edge: str = "") -> None:
        self.prefixes = list(prefixes)
        self.pattern = re.compile(f"{edge}(?:{'|'.join(map(re.escape, self.prefixes))}){rest}", re.VERBOSE)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        if len(text) < SHORT:
            yield from self.pattern.finditer(text)
            return
        places = self._finder.find_matches_as_indexes(encodable(text), overlapping=True)
        position = 0
        for start in sorted(start for _, start, _ in places):
            if start >= position and (found := self.pattern.match(text, start)):
                yield found
                position = found.end()

    @cached_property
    def _finder(self) -> "AhoCorasick":
        from ahocorasick_rs import AhoCorasick

        return AhoCorasick(self.prefixes)


def long_stretches(text: str, shortest: int) -> Iterator[str]:
    """Pieces of the text that hold each run of so many letters, digits and `_+/-` whole, and little else."""
    marks, wanted = text.encode("ascii", "replace").translate(_WORDS_AS_W) + b" ", b"w" * shortest
    end = 0
    while (start := marks.find(wanted, end)) >= 0:
        end = marks.find(b" ", start)
        yield text[start:end]
