"""Teams and workflows. Each is a TOML file, from which templates make a team's roles and a workflow's commands."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec
import tomli
from msgspec.structs import replace

from agent_assistant.assistants.dialects.reading import read_item
from agent_assistant.base.errors import unknown
from agent_assistant.content.items import Item, Team, Workflow

if TYPE_CHECKING:
    from agent_assistant.library.pack import Pack

ROLES = {"techlead": "lead", "executor": "executor", "reviewer": "reviewer"}
TEAM_DEFAULTS = {
    **dict.fromkeys(("splitting", "building"), ""),
    **dict.fromkeys(("standards", "checklist"), ()),
    "deliverable": "change",
    "folder": "reports/",
    "lens": "correctness and the plan",
}
TEAM_KEYS = {*TEAM_DEFAULTS, *ROLES.values(), "name", "description", "subject", "domain", "keywords"}
LISTS = {*ROLES.values(), "keywords", "standards", "checklist", "limits", "answer", "exit", "phases"}


def items_from_data(pack: "Pack", kind: str, name: str, text: str, provenance: dict[str, Any]) -> Iterator[Item]:
    data = _tidy(tomli.loads(text)) | {"name": name}
    provenance = provenance | {"templated": True}  # its text comes from our templates
    if kind == "workflow":
        yield msgspec.convert(data | provenance, Workflow)
    elif kind == "command":
        yield from _commands(pack, data, provenance)
    else:
        data = _with_defaults(data)
        team = msgspec.convert(data | provenance, Team)
        yield from [team] if kind == "team" else _roles(pack, data, provenance)


def _commands(pack: "Pack", workflow: dict[str, Any], provenance: dict[str, Any]) -> Iterator[Item]:
    name = workflow["name"]
    for variant, table in msgspec.convert(workflow.get("variants", {}), dict[str, dict[str, Any]]).items():
        template = f"commands/_{table.get('template', variant)}.md.j2"
        text = pack.composer.compose(template, workflow=workflow, variant=table | {"name": variant})
        yield read_item("command", name if variant == "bare" else f"{name}:{variant}", "", text, **provenance)


def _with_defaults(team: dict[str, Any]) -> dict[str, Any]:
    for key in sorted(team.keys() - TEAM_KEYS):
        raise unknown("team key", key, TEAM_KEYS)
    name = team["name"]
    return TEAM_DEFAULTS | {"subject": name, "domain": name, "description": f"The {name} team"} | team


def _roles(pack: "Pack", team: dict[str, Any], provenance: dict[str, Any]) -> Iterator[Item]:
    for role, key in ROLES.items():
        agents = list(map(pack.find_agent, team[key]))
        text = pack.composer.compose(f"teams/_{role}.md.j2", team=team, agents=agents)
        yield replace(read_item("agent", team["name"], "", text, **provenance), name=f"{team['name']}-team-{role}")


def _tidy(value: Any) -> Any:
    """Keys in any letter case, and a lone string for a list, which a template would take a letter at a time."""
    if isinstance(value, list):
        return list(map(_tidy, value))
    if not isinstance(value, dict):
        return value
    table = {key.lower(): _tidy(entry) for key, entry in value.items()}
    return table | {key: [table[key]] for key in LISTS & table.keys() if isinstance(table[key], str)}
