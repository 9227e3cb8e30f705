"""Rank skills against a request. A fitness depends on that request and that skill alone."""

import math
import re
from collections.abc import Iterable

from msgspec import Struct

from agent_assistant.content.items import Skill
from agent_assistant.content.matching.evidence import Evidence, summary
from agent_assistant.content.matching.terms import Passage, passages, terms, weight

COVERS = 0.8
MAX_TAKEN = 3  # each one costs the model context
SHORTLIST = 40  # the bodies of 1,000 skills would take too long to read
PROFILE_BONUS = 0.1

# The evidence needed to cover a request, and how it rises.
NEEDED = 1.5
NEEDED_FOR_UNEXPLAINED = 0.9
NEEDED_FOR_PASSAGES = 0.9  # each passage of a long request is one more chance of luck


class Match(Struct, frozen=True):
    skill: Skill
    fitness: float  # from 0 to 1, in hundredths

    @property
    def covers(self) -> bool:
        return self.fitness >= COVERS


def match(skills: Iterable[Skill], text: str, profile: str | None = None) -> list[Match]:
    """The skills nearest to the text, best first. `profile` is an agent's, like backend:execution."""
    request, asked = list(passages(text)), set(terms(text))
    likely = _shortlist(skills, asked)
    scored = [(_favour(_fitness(Evidence(skill, asked), request), skill, profile), skill) for skill in likely]
    scored.sort(key=lambda entry: (-entry[0], entry[1].name))
    # Rounded down, so that what is shown as 0.80 has reached it.
    return [Match(skill, math.floor(fitness * 100) / 100) for fitness, skill in scored if fitness >= 0.01]


def covering(matches: list[Match]) -> list[Match]:
    """The best few that are worth giving to a model."""
    return [found for found in matches if found.covers][:MAX_TAKEN]


def _shortlist(skills: Iterable[Skill], asked: set[str]) -> list[Skill]:
    def rank(skill: Skill) -> tuple[float, str]:
        shared = asked.intersection(terms(summary(skill)))
        in_name = shared and shared.intersection(terms(skill.name))  # these count twice
        return -math.fsum(map(weight, (*shared, *in_name))), skill.name

    return sorted(skills, key=rank)[:SHORTLIST]


def _fitness(evidence: Evidence, request: list[Passage]) -> float:
    least = NEEDED + NEEDED_FOR_PASSAGES * math.log(len(request))

    def fit(passage: Passage) -> float:
        needed = least + NEEDED_FOR_UNEXPLAINED * math.log1p(evidence.unexplained(passage))
        fitness = 1 - math.pow(1 - COVERS, evidence.found(passage) / needed)
        return min(fitness, _just_short(fitness)) if evidence.shares_only_topics(passage) else fitness

    return max(map(fit, request))


def _just_short(fitness: float) -> float:
    """Under the threshold, with the order kept."""
    return COVERS - 0.01 - (1 - fitness) / 4


def _favour(fitness: float, skill: Skill, profile: str | None) -> float:
    """A profile settles close calls. It never carries a skill over the threshold: who asks is no proof of a fit."""
    if not profile:
        return fitness
    profile = profile.strip().casefold()
    declared = " ".join(skill.metadata.get(key, "") for key in ("profiles", "domain"))
    listed = re.findall(r"[\w:-]+", declared.casefold())
    same_domain = any(entry.partition(":")[0] == profile.partition(":")[0] for entry in listed)
    room = (1.0 if fitness >= COVERS else COVERS) - fitness
    return fitness + PROFILE_BONUS * ((profile in listed) + same_domain) * fitness * room
