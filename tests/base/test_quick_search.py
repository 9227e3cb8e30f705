"""The quick searches find what a plain regular expression does."""

import random
import re

from hypothesis import given
from hypothesis import strategies as st

from agent_assistant.base.quick_search import ENDING, SHORT, Finder, PrefixedPattern, long_stretches

PIECES = ("ab", "aba", "b-", "ba", "a", "1", "_", "+/", " ", "\r\n", "?", "é", "٣", "😀", "\udcff")


def texts():
    pick = random.Random(0)
    return ("".join(pick.choices(PIECES, k=SHORT)) for _ in range(50))


def test_a_prefixed_pattern_matches_where_the_plain_one_does():
    for edge in ("", r"\b"):
        quick = PrefixedPattern(["aba", "b", "b-"], r"\w{2,5}", edge)
        for text in texts():
            plain = [found.span() for found in re.finditer(rf"{edge}(?:aba|b|b-)\w{{2,5}}", text)]
            assert plain and [found.span() for found in quick.finditer(text)] == plain


def test_the_stretches_hold_each_long_word_whole():
    word = re.compile(r"[\w+/-]{8,}")
    for text in texts():
        assert word.findall(" ".join(long_stretches(text, 8))) == word.findall(text) != []


LETTERS = st.sampled_from(["a", "b", "\0", "é", "😀", "a" * ENDING])


@given(st.lists(st.lists(LETTERS, min_size=1, max_size=3).map("".join), min_size=1, unique=True), st.lists(LETTERS))
def test_a_finder_has_every_place_of_every_word(words, pieces):
    text = "".join(pieces)
    expected = [(start, word) for start in range(len(text)) for word in words if text.startswith(word, start)]
    assert sorted(Finder(words).places(text)) == sorted(expected)
