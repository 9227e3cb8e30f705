import re
from collections.abc import Container

import click

from agent_assistant.assistants.own import own_skills
from agent_assistant.base.errors import UsageError
from agent_assistant.cli.output import echo_json, echo_table, json_option
from agent_assistant.content.items import BUILTIN, Skill
from agent_assistant.content.matching.ranking import COVERS, MAX_TAKEN, Match, covering, match
from agent_assistant.library.compose import Library, load_library

PUBLIC_SEARCH = "https://skills.sh"
DESCRIPTION_WIDTH = 90


@click.group("skills")
def command() -> None:
    """Find the skills that fit a request.

    \b
    Example:
      agent-assistant skills match "this test only fails in CI"
    """


@command.command("match")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--profile", metavar="DOMAIN:CATEGORY", help="Favour this agent profile's skills in close calls.")
@click.option("--top", metavar="N", type=click.IntRange(min=1), default=5, show_default=True, help="Show N at most.")
@click.option("--read", is_flag=True, help=f"Print the text of the skills that cover it, {MAX_TAKEN} at most.")
@json_option
def match_(words: tuple[str, ...], profile: str | None, top: int, read: bool, as_json: bool) -> None:
    """Rank the built-in skills, those from packs and your own against a request.

    A fitness of 0.8 or more means that the skill covers the request. This works offline and changes nothing.

    \b
    Examples:
      agent-assistant skills match "customers get charged twice"
      agent-assistant skills match "rename a column with no downtime" --profile data:execution --read
      agent-assistant skills match "memory keeps growing" --top 3 --json
    """
    text = " ".join(words)
    if not text.strip():
        raise UsageError('The request is empty. Describe it, as in: skills match "this test only fails in CI".')
    if profile and not re.fullmatch(r"[\w-]+:[\w-]+", profile.strip()):
        raise UsageError(f"{profile!r} is not a profile. Write it as DOMAIN:CATEGORY, such as backend:execution.")
    library = load_library()
    skills = library.skim_skills()
    for own in own_skills():
        if own.name not in skills or own.label in library.added:  # a project replaces nothing
            skills[own.name] = own
    matches = [_in_full(found, library) for found in match(skills.values(), text, profile)[:top]]
    taken = covering(matches)
    if as_json:
        echo_json([_as_data(found, with_body=read and found in taken) for found in matches])
    elif read:
        for found in taken:
            click.echo(_full_text(found))
    else:
        echo_table(map(_row, matches))
    if not taken:
        click.echo(_where_to_look(library, skills, text, profile), err=as_json)


def _in_full(found: Match, library: Library) -> Match:
    is_the_users = not found.skill.pack
    return found if is_the_users else Match(library.in_full(found.skill), found.fitness)


def _row(found: Match) -> tuple[str, ...]:
    about = found.skill.description
    about = about if len(about) <= DESCRIPTION_WIDTH else f"{about[: DESCRIPTION_WIDTH - 3]}..."
    return f"{found.fitness:.2f}", found.skill.name, found.skill.pack or "(yours)", about


def _as_data(found: Match, *, with_body: bool) -> dict[str, object]:
    skill = found.skill
    data = {"name": skill.name, "fitness": found.fitness, "covers": found.covers}
    data |= {"pack": skill.pack or None, "description": skill.description}
    return data | {"body": _body(skill)} if with_body else data


def _body(skill: Skill) -> str:
    if skill.pack == BUILTIN:
        return skill.body
    from agent_assistant.base.secrets import hide_values
    from agent_assistant.content.screen.hide import find_in_text

    return hide_values(skill.body, find_in_text(skill.body))


def _full_text(found: Match) -> str:
    skill = found.skill
    heading = f"Skill {skill.name} (fitness {found.fitness:.2f}): {skill.description}"
    heading = f"{heading}\n{skill.where_its_files_are}".strip()
    return f"{heading}\n\n{_body(skill)}\n"


def _where_to_look(library: Library, known: Container[str], text: str, profile: str | None) -> str:
    lines = [f"No skill covers this request: none has a fitness of {COVERS} or more."]
    left_out = (item for pack in library.packs for item in pack.all_left_out() if isinstance(item, Skill))
    for found in covering(match((skill for skill in left_out if skill.name not in known), text, profile)):
        skill = found.skill
        lines.append(
            f"{skill.name} ({found.fitness:.2f}) would, but is left out of the pack {skill.pack}. To take it in, "
            f"change --only or --exclude with `agent-assistant pack update {skill.pack}`."
        )
    lines.append(f"Public skills can be searched at {PUBLIC_SEARCH} and added with `agent-assistant pack add`.")
    return "\n".join(lines)
