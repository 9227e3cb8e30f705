"""Text as the terms and phrases by which a request and a skill are compared."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby, pairwise
from operator import itemgetter

from msgspec import Struct
from Stemmer import Stemmer  # type: ignore[import-not-found]

from agent_assistant.content.matching import vocabulary

Pair = tuple[str, str]

PASSAGE_TERMS = 24

# Splitting is quicker than a pattern, which then need only see each distinct word once.
_PUNCTUATION = dict.fromkeys('!"$%&()*,-./:;<=>?@[\\]^_`{|}~\u2013\u2014\u2026', " ") | {"\u2019": "'"}
_SPACES = str.maketrans({chr(code): chr(code) for code in range(128)} | _PUNCTUATION)  # one that is not listed is slow
_WORD = re.compile(r"\w[\w']*(?:\+\+|#)?")
_NEGATIONS = {"cannot", "cant", "dont", "doesnt", "wont", "isnt"}
_BRITISH = re.compile(r"is(?<=\w{3}[lmnrt]is)(?=(?:e|es|ed|er|ing|ation)$)")  # optimise, but not raise
_CLAUSE_END = re.compile(r"[,;!?\n]|[.:]\s")

_stem: Callable[[str], str] = Stemmer("english", 0).stemWord
_SKIPPED = frozenset(vocabulary.SKIPPED.split())
_SYNONYMS = {_stem(word): _stem(group.split()[0]) for group in vocabulary.SYNONYMS.split(",") for word in group.split()}


@cache
def _term(token: str) -> str:
    """One spelling for all the forms of a word, or nothing for a word that is skipped."""
    if token.isdigit():
        return token
    word = token
    if not token.isalnum():
        word = found[0] if (found := _WORD.search(token)) else ""
    if word in _NEGATIONS or word[1:].endswith("n't"):
        return "not"
    word = word.partition("'")[0]
    if word in _SKIPPED:
        return ""
    stem = _stem(_BRITISH.sub("iz", word) if "is" in word else word)
    return _SYNONYMS.get(stem, stem)


def terms(text: str) -> list[str]:
    return list(filter(None, map(_term, text.casefold().translate(_SPACES).split())))


def clauses(text: str) -> list[list[str]]:
    """The terms of each clause, or of each entry in a list of keywords."""
    return [clause for part in _CLAUSE_END.split(text) if (clause := terms(part))]


_WEIGHTS = {
    term: weight
    for words, weight in ((vocabulary.EVERYDAY, 0.3), (vocabulary.TOPICS, 0.55), (vocabulary.GRAMMAR, 0.0))
    for term in terms(words)
}


@cache
def weight(term: str) -> float:
    """From 0 for grammar to 1 for a word that is particular to its subject."""
    return _WEIGHTS.get(term, 0.3 if len(term) == 1 or term.isdigit() else 1.0)


def _pairs(clause: list[str], reach: int) -> Iterator[Pair]:
    """Neighbours as they stand, and meaningful words within `reach` of each other in either order."""
    yield from (pair for pair in pairwise(clause) if bool(weight(pair[0])) != bool(weight(pair[1])))
    meaningful = list(filter(weight, clause))
    for at, first in enumerate(meaningful):
        for second in meaningful[at + 1 : at + 1 + reach]:
            if first != second:
                yield min(first, second), max(first, second)


class Passage(Struct, frozen=True):
    terms: set[str]
    pairs: set[Pair]

    @classmethod
    def of(cls, parts: list[list[str]], reach: int) -> "Passage":
        meaningful = {term for part in parts for term in part if weight(term)}
        return cls(meaningful, {pair for part in parts for pair in _pairs(part, reach)})


def passages(text: str) -> Iterator[Passage]:
    """Overlapping stretches of a request. Over a whole page, stray words would add up to a match for any skill."""
    words = [(number, term) for number, clause in enumerate(clauses(text)) for term in clause]
    meaningful = [at for at, (_, term) in enumerate(words) if weight(term)]
    half = PASSAGE_TERMS // 2
    cuts = [0, *meaningful[half::half], len(words)]
    for start, end in zip(cuts, cuts[2:] or cuts[1:], strict=False):
        parts = [[term for _, term in part] for _, part in groupby(words[start:end], key=itemgetter(0))]
        yield Passage.of(parts, reach=2)
