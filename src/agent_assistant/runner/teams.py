"""Which teams a task gets, and what their roles are told."""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from agent_assistant.content.items import Team
from agent_assistant.errors import UsageError, unknown
from agent_assistant.runner.roles import instruct, skills_for

GENERAL_TEAM = "fullstack"
ROLES = {"lead": "techlead", "executor": "executor", "reviewer": "reviewer"}


class Stage(Struct, frozen=True, kw_only=True):
    """One triangle. It is logged with its role texts, so that an upgrade does not change a run that is under way."""

    team: str
    phase: str
    goal: str
    deliverable: Literal["change", "document"]
    checked: bool
    roles: dict[str, str]

    @property
    def name(self) -> str:
        return f"the {self.team} team" + (f" (phase: {self.phase})" if self.phase else "")

    def instruct(self, role: str, order: str) -> str:
        return instruct(self.roles[role], order)


class Options(Struct, frozen=True):
    task: str
    stages: list[Stage]
    skills: dict[str, str] = {}


def plan(task: str, team: str | None, workflow: str | None) -> Options:
    from agent_assistant.content.library import load_library

    library = load_library()

    def stage(team_name: str, phase: str = "", goal: str = "", last: bool = True) -> Stage:
        if team_name not in library.teams:
            raise unknown("team", team_name, library.teams)
        deliverable = library.teams[team_name].deliverable
        roles = {role: library.roles[f"{team_name}-team-{suffix}"].method for role, suffix in ROLES.items()}
        # A plan or a diagnosis cannot make the tests pass; the phase that follows it has to.
        return Stage(
            team=team_name,
            phase=phase,
            goal=goal,
            deliverable=deliverable,
            checked=last or deliverable == "change",
            roles=roles,
        )

    if not workflow:
        team = team.lower().removesuffix("-team") if team else match_team(task, library.teams.values())
        return Options(task, [stage(team)], skills_for(task))
    if not (found := library.workflows.get(workflow.lower())):
        raise unknown("workflow", workflow, library.workflows)
    if not (phases := [phase for phase in found.phases if phase.team]):
        raise UsageError(f"No phase of the workflow {found.name!r} names a team. Choose another, or use --team.")
    goals = ["\n- ".join((phase.goal, *phase.exit)) for phase in phases]
    stages = [
        stage(phase.team, phase.name, goal, last=phase is phases[-1]) for phase, goal in zip(phases, goals, strict=True)
    ]
    return Options(task, stages, skills_for(task))


def match_team(task: str, teams: Iterable[Team]) -> str:
    """The team with the most keywords in the task. In a tie, one that changes code comes before one that writes."""

    def rank(team: Team) -> tuple[int, bool, bool]:
        words = (rf"(?<!\w){re.escape(word)}(s|es|d|ed|ing)?(?!\w)" for word in team.keywords)
        hits = sum(bool(re.search(word, task, re.IGNORECASE)) for word in words)
        return hits, team.deliverable == "change", team.name == GENERAL_TEAM

    return max(sorted(teams, key=lambda team: team.name), key=rank).name
