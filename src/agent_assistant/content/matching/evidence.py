"""What one skill offers for the terms and phrases of a request."""

from collections import Counter
from math import fsum

from agent_assistant.content.items import Skill
from agent_assistant.content.matching.terms import Pair, Passage, clauses, terms, weight

IN_NAME = 1.3
IN_SUMMARY = 1.0  # the description counts as much as the keywords, which most skills do not have
IN_BODY = 0.6  # at most, for a term that the body keeps coming back to
USUAL_BODY_TERMS = 400
PAIR_WITH_GRAMMAR = 0.4
SIGNS_NEEDED = 1.0


def summary(skill: Skill) -> str:
    return "\n".join((skill.name, skill.description, *(skill.metadata.get(key, "") for key in ("keywords", "topics"))))


class Evidence:
    def __init__(self, skill: Skill, asked: set[str]) -> None:
        """`asked` holds every term of the request."""
        self._summary = _passage(summary(skill), asked)
        self._topics = _passage(skill.metadata.get("topics", ""), asked)
        self._name = terms(skill.name)
        self._body = Counter(terms(skill.body))
        self._chance_mentions = max(1.0, self._body.total() / USUAL_BODY_TERMS)  # a long body mentions everything

    def found(self, request: Passage) -> float:
        return self._total(request.terms, request.pairs)

    def unexplained(self, request: Passage) -> float:
        return fsum(max(0.0, weight(term) - self._for_term(term)) for term in request.terms)

    def shares_only_topics(self, request: Passage) -> bool:
        """A request to write a SQL query is in the field of a skill for slow ones, with no sign of that problem."""
        signs = (request.terms & self._summary.terms) - self._topics.terms
        return bool(self._topics.terms) and self._total(signs, request.pairs - self._topics.pairs) < SIGNS_NEEDED

    def _total(self, words: set[str], phrases: set[Pair]) -> float:
        return fsum([*map(self._for_term, words), *map(_for_pair, phrases & self._summary.pairs)])

    def _for_term(self, term: str) -> float:
        in_summary = IN_NAME if term in self._name else IN_SUMMARY if term in self._summary.terms else 0.0
        mentions = self._body[term]
        return weight(term) * (in_summary + IN_BODY * mentions / (mentions + self._chance_mentions))


def _passage(text: str, asked: set[str]) -> Passage:
    """Pairs take long to make, so they come only from the clauses that share two terms with the request."""
    words = set(terms(text))
    parts = clauses(text) if len(words & asked) > 1 else []
    pairs = Passage.of([part for part in parts if len(asked.intersection(part)) > 1], reach=1).pairs
    return Passage(set(filter(weight, words)), pairs)


def _for_pair(pair: Pair) -> float:
    """Two everyday words say more together than apart, so a pair is worth more than their mean."""
    first, second = map(weight, pair)
    return (1 + first + second) / 3 if first and second else PAIR_WITH_GRAMMAR
