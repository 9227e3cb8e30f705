"""Choosing a team, from the words of the task and the kind of project."""

import re
from collections.abc import Iterable
from pathlib import Path

from agent_assistant.content.items import BUILTIN, Team
from agent_assistant.runner.protocols.team.project_kinds import SIGNS, is_new, kinds_of

GENERAL = "general"
PLATFORMS = ("game", "mobile", "fullstack", "frontend", "backend")  # in a tie, the earlier
NOT_BUILDERS = ("debug", "design", "qa")  # a feature's description has their words too: error, layout, tests


def choose_team(task: str, teams: Iterable[Team], root: Path) -> str:
    """For a task that may be any kind of work."""
    return _best(task, list(teams), root, least=1)


def choose_builders(task: str, teams: Iterable[Team], root: Path) -> str:
    """For a phase that is known to build something. One keyword is then too often an accident of wording."""
    builders = [team for team in teams if team.deliverable == "change" and team.name not in NOT_BUILDERS]
    return _best(task, builders, root, least=2)


def _best(task: str, teams: list[Team], root: Path, least: int) -> str:
    """The team with the most keywords in the task, among those that suit the project."""
    hits = {team.name: _keywords_in(task, team) for team in teams}
    if hits.get("frontend") and hits.get("backend") and "fullstack" in hits:
        hits["fullstack"] += hits["frontend"] + hits["backend"]
    kinds, has_code = kinds_of(root), not is_new(root)

    def suits(team: Team) -> bool:
        if team.name in PLATFORMS and team.name in kinds:
            return True
        if team.name in (*PLATFORMS, *SIGNS) and team.name not in kinds and has_code:
            return False
        return hits[team.name] >= (least if team.pack == BUILTIN else 1)  # a user's keywords are their own terms

    def rank(team: Team) -> tuple[int, bool, int, str]:
        """In a tie: a team that changes code before one that writes, and a kind of work before a platform."""
        place = PLATFORMS.index(team.name) if team.name in PLATFORMS else -1
        return -hits[team.name], team.deliverable != "change", place, team.name

    suitable = sorted(filter(suits, teams), key=rank)
    return suitable[0].name if suitable else GENERAL


def _keywords_in(task: str, team: Team) -> int:
    """A word counts once, though both `test` and `tests` may be keywords."""
    present = (keyword for keyword in team.keywords if keyword.casefold() in task.casefold())  # compiling is slow
    words = (rf"(?<!\w){re.escape(keyword)}(s|es|d|ed|ing)?(?!\w)" for keyword in present)
    return len({found.start() for word in words if (found := re.search(word, task, re.IGNORECASE))})
