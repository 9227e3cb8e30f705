"""Asking before a program is installed or changed, and keeping what was agreed to when the answer is no."""

import posixpath
import re
from collections.abc import Collection
from functools import cache

from agent_assistant.assistants.dialects.roots import FOR_THE_SHELL, PLACEHOLDER
from agent_assistant.assistants.wanted import SHARED_FOLDER, File, Output, Part, Wanted
from agent_assistant.base.formats import is_element, landmark_of
from agent_assistant.install.plan.model import Consent, Plan, Step, Want
from agent_assistant.install.programs.entries import HOOK_NAMES, fires_no_more, has_fewer_entries
from agent_assistant.install.programs.offers import Offer
from agent_assistant.install.state.record import Owned, address_of, digest, key_of
from agent_assistant.install.state.root import PROGRAMS

_SHARED_FOLDER = re.compile(rf"(?:.*/)?{SHARED_FOLDER}/[^/]+/")
_COPY = re.compile(rf"{re.escape(PROGRAMS)}/[\w-]+")


def choose_version(plan: Plan, one: Wanted, offer: Offer, owner: str, consent: Consent) -> tuple[list[Output], bool]:
    """What to write for an item or a plugin that has grants, and whether that has been agreed to."""
    path = one.outputs[0].path
    files = [file for file in one.outputs if isinstance(file, File)]
    wanted = {file.path: digest(file.data) for file in files}
    agreed = plan.before.agreed_files(one.label, owner)
    agreed_in_stopped_run = plan.stored.intent.agreed_files(one.label, owner) if plan.stored.intent else {}
    allows_nothing_new = _are_installed(offer.scripts, plan) and (
        wanted in (agreed, agreed_in_stopped_run)
        or (offer.is_for_tools_only and _are_installed(files, plan))
        or (one.kind == "plugin" and _only_takes_away(plan, files, agreed))
    )
    if allows_nothing_new or consent.approve(one.label, offer.runs):
        return one.outputs, True
    if agreed or offer.is_guarded:
        plan.held.update(agreed)
        plan.held.update(_shared_with(offer.scripts, plan))
        plan.held.update(key_of(part.address) for part in one.outputs if isinstance(part, Part))
        plan.steps.append(Step("unapproved", path, (owner,), one.label, runs=offer.runs))
        return _narrowed(plan, agreed, offer), True
    plan.held.update(_entries_taken_over(plan, offer))
    plan.steps.append(Step("ungranted", path, (owner,), one.label, runs=offer.runs))
    return offer.ungranted, False


def _narrowed(plan: Plan, agreed: Collection[str], offer: Offer) -> list[Output]:
    """To leave something out needs no consent, so it also goes from the version that stays."""
    if not offer.narrow:
        return []
    installed = {path: data for path in agreed if (data := plan.root.read(path)) is not None}
    staying = offer.narrow(installed)
    plan.held.difference_update(installed.keys() - staying.keys())
    return [File(path, data) for path, data in staying.items() if data != installed[path]]


def _are_installed(files: list[File], plan: Plan) -> bool:
    recorded = plan.before.files
    return all(file.path in recorded and recorded[file.path].hash == digest(file.data) for file in files)


def _shared_with(scripts: list[File], plan: Plan) -> list[str]:
    """The recorded files of the folder that these are in."""
    folders = tuple({found[0] for file in scripts if (found := _SHARED_FOLDER.match(file.path))})
    return [path for path in plan.before.files if path.startswith(folders)]


def _only_takes_away(plan: Plan, files: list[File], agreed: dict[str, str]) -> bool:
    """Whether a plugin is what was agreed to, less some items. To leave something out needs no consent."""
    hook_names = posixpath.join(posixpath.commonpath([file.path for file in files]), HOOK_NAMES)

    def was_there(file: File) -> bool:
        if agreed.get(file.path) == digest(file.data) or file.path == hook_names:
            return True
        before = plan.root.read(file.path) or b""
        return agreed.get(file.path) == digest(before) and has_fewer_entries(file.data, before)

    return bool(agreed) and all(map(was_there, files))


def _entries_taken_over(plan: Plan, offer: Offer) -> list[str]:
    """A plugin's hooks and servers in the config files. They go on working until the plugin may run them itself."""
    lineages = {_lineage(key_of(part.address)) for part in offer.in_place if isinstance(part, Part)}
    return [
        key
        for shared in plan.before.shared.values()
        for key, entry in shared.parts.items()
        if (entry.pack == offer.pack and entry.item in offer.takes_over) or _lineage(key) in lineages
    ]


def runs_already(want: Want[Part], installed: dict[str, str]) -> bool:
    """Whether one of our entries starts the very same files today, on all the same occasions."""
    for part in _spellings(want):
        lineage = _lineage(key_of(part.address))
        versions = (text for key, text in installed.items() if _lineage(key) == lineage)
        if any(fires_no_more(_plain(part.text), _plain(text)) for text in versions):
            return True
    return False


def _spellings(want: Want[Part]) -> list[Part]:
    """An entry as we write it, and as the first release did, which ran its files in the pack itself."""
    in_place = want.offer.in_place if want.offer else []
    return [want.output, *(part for part in in_place if isinstance(part, Part))]


def _plain(text: str) -> str:
    return text.replace(FOR_THE_SHELL, PLACEHOLDER)


def entries_to_hold(
    leaving: dict[str, Owned], accepted: dict[str, Want[Part]], refused: dict[str, Want[Part]], consent: Consent
) -> set[str]:
    """Of the hooks and servers that are no longer wanted, those that a refused one may have been meant to replace.

    A hook has no name, and its command, event and position can all change. So in doubt it stays: a guard that runs
    twice is a cost, and one that is lost is a fault.
    """
    succeeded = _lineages(accepted.values()) - _lineages(refused.values())
    lists_accepted, lists_refused = _lists(accepted.values()), _lists(refused.values())

    def is_held(key: str, entry: Owned) -> bool:
        if _lineage(key) in succeeded or consent.is_excluded(entry.item):
            return False
        parent = address_of(key)[:-1]
        own_list = {(owner, entry.pack, parent) for owner in entry.owners}
        if own_list & lists_refused:
            return True
        if own_list & lists_accepted or not entry.pack:
            return False
        return any((owner, entry.pack, parent[:1]) in lists_refused for owner in entry.owners)

    return {key for key, entry in leaving.items() if is_held(key, entry)}


def _lineages(wants: Collection[Want[Part]]) -> set[str]:
    return {_lineage(key_of(part.address)) for want in wants for part in _spellings(want)}


@cache  # each entry is compared with every other
def _lineage(key: str) -> str:
    """What the versions of an entry have in common, when its files or its other fields change."""
    address = address_of(key)
    if not is_element(address):
        return key
    return _COPY.sub("", _plain(key_of((*address[:-1], landmark_of(address[-1])))))


def _lists(wants: Collection[Want[Part]]) -> set[tuple[str, str, tuple[str, ...]]]:
    """For whom, from which pack, and in which list and table. An older record does not say an entry's pack."""
    return {
        (owner, pack, parent)
        for want in wants
        for owner in want.owners
        for pack in (want.pack, "")
        for parent in (want.output.address[:-1], want.output.address[:1])
    }
