"""What a pack holds, what it would cost, and what each assistant cannot express."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import shorten
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from agent_assistant.assistants.dialects.rules import folders_of
from agent_assistant.assistants.hub import Hub
from agent_assistant.assistants.known import default_name, likely_names, spec_of
from agent_assistant.assistants.render import context_cost
from agent_assistant.assistants.repository import Repository
from agent_assistant.assistants.sharing import is_meant_for, is_served_by_hub
from agent_assistant.assistants.target import Target
from agent_assistant.base.errors import Failure
from agent_assistant.cli import plans
from agent_assistant.cli.output import escaped
from agent_assistant.content.items import TEXT_KINDS, Item, Note, Rule
from agent_assistant.content.plugins import Plugin
from agent_assistant.content.selection import plugin_names
from agent_assistant.install.doctor import budget_warnings, context_bytes
from agent_assistant.install.plugins.render import Rendering
from agent_assistant.install.plugins.sources import Source
from agent_assistant.install.service import EXTRAS
from agent_assistant.library.compose import Library
from agent_assistant.library.pack import Pack
from agent_assistant.library.passed_over import passed_over
from agent_assistant.packs.consents import consents


def summarise(library: Library, name: str, project: Path | None, *, with_costs: bool = True) -> dict[str, Any]:
    [pack] = [pack for pack in library.packs if pack.name == name]
    kinds = pack.kinds  # no other kind can clash with it, and the built-in commands are slow to compose
    everything = [*library.installable(frozenset(EXTRAS), kinds), *library.teams.values(), *library.workflows.values()]
    held = [item for item in everything if item.pack == name]
    unread = list(passed_over(pack.contents))
    if not held:
        _refuse_if_empty(pack, unread)
    by_default = [*library.installable(kinds=kinds), *library.outranked(frozenset(), kinds)]
    items = [item for item in by_default if item.pack == name]
    roles = library.roles if "agent" in kinds else {}
    sources = {name: Source(pack)}
    assistants = {}
    for target in (Target(assistant, project) for assistant in likely_names() if with_costs):
        wanted = Rendering(_without_folder_rules(items, target), sources, target).preview()
        notes = [*_with_way_to_folders(items, target), *map(Note, budget_warnings(target, wanted))]
        assistants[target.name] = {"context_bytes": context_bytes(target, wanted), "notes": msgspec.to_builtins(notes)}
    return {
        "name": name,
        "plugins": [_plugin(plugin) for plugin in pack.plugins.values()] + _elsewhere(pack),
        "items": [_item(item, Target(default_name(), project)) for item in held if item.name not in roles],
        "programs": [f"{title} runs {runs}" for title, runs in consents(pack, items).items()],
        "notes": msgspec.to_builtins([*library.notes, *unread]),
        "assistants": assistants,
    }


def _refuse_if_empty(pack: Pack, unread: list[Note]) -> None:
    if pack.plugins or any(next(pack.items(kind), None) for kind in TEXT_KINDS):  # which other packs may outrank
        return
    mend = "`agent-assistant pack new DIR` shows a layout."
    if pack.all_left_out():
        mend = "Check --only and --exclude."
    if reason := next(iter([*pack.notes, *unread]), None):
        mend = escaped(f"{reason.item}: {reason.text}. {mend}")
    raise Failure(f"The pack {pack.name} holds no agents, commands, rules, skills, servers or hooks. {mend}")


def _without_folder_rules(items: list[Item], target: Target) -> list[Item]:
    """In a project, an assistant that has no scoped rules gets such a rule from its folder's AGENTS.md."""
    if not target.project:
        return items
    hub = Hub(Repository(target.project, target.user_text), items, [target], is_asked_for=False)
    carried = [item for item in items if isinstance(item, Rule) and item.trigger == "paths" and hub.carries(item)]
    return [item for item in items if item not in carried]


def _with_way_to_folders(items: list[Item], target: Target) -> Iterator[Note]:
    """The target's notes, which say so where a project could deliver a rule that is left out."""
    has_a_way = is_served_by_hub(Target(target.name, target.project or Path.cwd()))
    rules = (item for item in items if isinstance(item, Rule) and is_meant_for(item, target.name))
    labels = {rule.label for rule in rules if has_a_way and folders_of(rule)}
    for note in target.notes:
        if note.skipped and note.item in labels:
            note = replace(note, text="is for a folder, so only `install --project` delivers it, where that exists")
        yield note


def _plugin(plugin: Plugin) -> dict[str, Any]:
    return {"name": plugin.name, "description": _about(plugin.manifest), "is_fetched": True}


def _elsewhere(pack: Pack) -> list[dict[str, Any]]:
    """The plugins in other repositories that it could be asked for."""
    listed = (entry for entry in pack.contents.entries if entry.remote and entry.name not in pack.contents.fetched)
    return [
        {"name": entry.name, "description": _about(entry.fields), "is_fetched": False}
        for entry in listed
        if pack.selection.takes(plugin_names(entry.name, ""))
    ]


def _about(manifest: dict[str, Any]) -> str:
    return plans.without_secrets(str(manifest.get("description", "")))


def _item(item: Item, target: Target) -> dict[str, Any]:
    return {"kind": item.kind, "name": item.name, "plugin": item.plugin, "context_bytes": context_cost(item, target)}


def echo_items(summary: dict[str, Any]) -> None:
    click.echo(f"Each figure is the bytes that an item adds to every request in {spec_of(default_name()).title}.")
    for plugin in [{"name": ""}, *summary["plugins"]]:
        items = [item for item in summary["items"] if item["plugin"] == plugin["name"]]
        if plugin["name"]:
            cost = f"{sum(item['context_bytes'] for item in items):,}" if plugin["is_fetched"] else "not fetched"
            click.echo(
                escaped(
                    f"plugin {plugin['name']} ({cost}): {shorten(plugin['description'], 100, placeholder=' ...')}"
                ).removesuffix(": ")
            )
        for item in items:
            click.echo(escaped(f"  {item['context_bytes']:>6,}  {item['kind']} {item['name']}"))


def echo_summary(summary: dict[str, Any], *, in_full: bool, whole_programs: bool = False) -> None:
    holds = plans.holdings(item["kind"] for item in summary["items"])
    click.echo(f"{click.style(summary['name'], bold=True)} holds {holds}")
    sizes = {spec_of(name).title: one["context_bytes"] for name, one in summary["assistants"].items()}
    costs = ", ".join(f"{title} {size:,}" for title, size in sizes.items() if size is not None)
    if costs:
        click.echo(f"  Bytes that it would add to every request: {costs}")
    for program in summary["programs"]:
        click.echo(escaped(f"  needs your consent: {program if whole_programs else program[:200]}"))
    plans.echo_notes(msgspec.convert(summary["notes"], list[Note]), most=None if in_full else 3)
    for name, one in summary["assistants"].items():
        if in_full and one["notes"]:
            click.secho(spec_of(name).title, bold=True)
            plans.echo_notes(msgspec.convert(one["notes"], list[Note]), most=None)
