"""All that a pack would run, or be granted, once the user agrees."""

from agent_assistant.base.secrets import hide_secrets
from agent_assistant.content.items import BUILTIN, Hook, Item, Permissions, Server
from agent_assistant.install.plugins.code import other_programs
from agent_assistant.install.plugins.sources import Source
from agent_assistant.install.programs import grants
from agent_assistant.install.programs.running import describe
from agent_assistant.library.pack import Pack


def consents(pack: Pack, items: list[Item]) -> dict[str, str]:
    """What each item runs, by its title."""
    found = {title(item): _runs(item) for item in items}
    source = Source(pack)
    found |= {f"plugin {name}": "; ".join(other_programs(source, plugin)) for name, plugin in pack.plugins.items()}
    return {name: hide_secrets(runs) for name, runs in found.items() if runs}


def title(item: Item) -> str:
    """Two plugins of a pack may each have an item of one name. A hook's name already says whose it is."""
    return f"{item.kind} {item.plugin}:{item.name}" if item.plugin and item.kind != "hook" else item.label


def _runs(item: Item) -> str:
    if isinstance(item, Hook | Server):
        return describe(item)
    if isinstance(item, Permissions):
        return grants.allowed_by(item) if item.allows else ""
    versions = [] if item.pack == BUILTIN else [item, *map(item.as_seen_by, item.sections)]
    return "; ".join(filter(None, dict.fromkeys(map(grants.describe, versions))))
