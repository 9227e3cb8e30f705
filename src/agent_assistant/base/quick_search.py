"""Ways to spare a regular expression most of a large text, which `re` would try at every character."""

import re
import string
from collections.abc import Iterable, Iterator
from functools import cached_property

SHORT = 1000  # characters; less is not worth loading Aho-Corasick for
ENDING = 64  # characters
_IN_A_WORD = f"{string.ascii_letters}{string.digits}_+/-?".encode()  # "?" stands for whatever is not ASCII
_WORDS_AS_W = bytes(ord("w" if byte in _IN_A_WORD else " ") for byte in range(256))


class Finder:
    """Finds any of many words in one pass over a text, by Aho-Corasick."""

    def __init__(self, words: Iterable[str]) -> None:
        from ahocorasick import Automaton  # type: ignore[import-not-found]

        # Only a word's end is searched for. With all of a long one such as AAAA..., the search would be quadratic.
        by_ending: dict[str, list[str]] = {}
        for word in words:
            by_ending.setdefault(word[-ENDING:], []).append(word)
        self._automaton = Automaton()
        for ending, alike in by_ending.items():
            self._automaton.add_word(ending, alike)
        self._automaton.make_automaton()

    def places(self, text: str) -> Iterator[tuple[int, str]]:
        """Each word with its start, also where they overlap."""
        for last, words in self._automaton.iter(text):
            for word in words:
                if text.endswith(word, 0, last + 1):
                    yield last + 1 - len(word), word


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
        position = 0
        for start in sorted(start for start, _ in self._finder.places(text)):
            if start >= position and (found := self.pattern.match(text, start)):
                yield found
                position = found.end()

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self.prefixes)


def long_stretches(text: str, shortest: int) -> Iterator[str]:
    """Pieces of the text that hold each run of so many letters, digits and `_+/-` whole, and little else."""
    marks, wanted = text.encode("ascii", "replace").translate(_WORDS_AS_W) + b" ", b"w" * shortest
    end = 0
    while (start := marks.find(wanted, end)) >= 0:
        end = marks.find(b" ", start)
        yield text[start:end]
