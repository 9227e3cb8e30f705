"""The terms on which an item that would run something unasked is offered."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.assistants.render import render
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, Output
from agent_assistant.content.items import Agent, Item, Permissions
from agent_assistant.install.programs import grants

if TYPE_CHECKING:
    from agent_assistant.install.programs.copies import Copy


class Offer(Struct, frozen=True):
    """What the user is asked to agree to for one item."""

    runs: str  # in words that are the same for every assistant, so that one answer serves them all
    pack: str
    copy: "Copy | None" = None
    in_place: list[Output] = []  # an entry that starts the same files in the pack itself
    ungranted: list[Output] = []  # what an agent, command or skill is without its grants
    obstacle: str = ""  # why it cannot be installed, whatever the answer
    scripts: list[File] = []  # the shared files that a grant may run
    takes_over: list[str] = []  # the labels of a whole plugin's programs, which once were entries in config files
    narrow: Callable[[dict[str, bytes]], dict[str, bytes]] | None = (
        None  # takes the excluded out of an installed plugin
    )
    is_guarded: bool = False  # an agent that could do more without its hooks, so it comes with them or not at all
    is_for_tools_only: bool = False  # a grant that starts no program, which the first release installed unasked

    @property
    def is_for_files(self) -> bool:
        """Whether it is asked about as a whole, and not entry by entry in a config file."""
        return bool(self.ungranted) or self.is_guarded


def offer_of_grants(item: Item, target: Target) -> Offer | None:
    """For any item but a hook or a server."""
    if isinstance(item, Permissions) and item.allows:
        return _allowance(item, target)
    return _granted(item, target)


def _granted(item: Item, target: Target) -> Offer | None:
    found = grants.grants_of(item)
    if not found:
        return None
    ungranted = outputs_of(grants.without(item, {*found}), target)
    if isinstance(item, Agent) and item.is_guarded and ungranted != outputs_of(item, target):
        return Offer(grants.describe(item), item.pack, is_guarded=True)
    is_for_tools_only = grants.is_for_tools_only(found)
    return Offer(grants.describe(item), item.pack, ungranted=ungranted, is_for_tools_only=is_for_tools_only)


def _allowance(item: Permissions, target: Target) -> Offer:
    """Entries in a list wait for consent one by one. A file of rules is installed empty until then."""
    return Offer(grants.allowed_by(item), item.pack, ungranted=outputs_of(replace(item, rules=()), target))


def outputs_of(item: Item, target: Target) -> list[Output]:
    """A second rendering of an item, whose notes nobody needs."""
    return [output for one in render([item], target.sibling(target.name)) for output in one.outputs]
