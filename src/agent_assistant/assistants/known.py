"""The assistants that there are: ours in code_assistants/, and the user's own in our config folder.

A spec says which files are written and which programs are started, so none is taken from a project or a pack.
"""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import msgspec
import tomli

from agent_assistant.assistants.spec import Spec
from agent_assistant.base.errors import Failure, unknown
from agent_assistant.base.locations import CODE_ASSISTANTS, config_folder

SPEC_FILE = "assistant.toml"
COMPILED = CODE_ASSISTANTS.with_suffix(".json")  # a wheel has them all in one file, which is quicker to read
ALL = "all"


class BrokenSpec(Failure):
    """One of the user's own. It is met while something else is read, which is not to be blamed."""


@cache
def built_in() -> dict[str, Spec]:
    """In our order. The tests check these, so that no run has to."""
    if COMPILED.exists():
        return msgspec.json.decode(COMPILED.read_bytes(), type=dict[str, Spec])
    folders = (folder for folder in CODE_ASSISTANTS.iterdir() if folder.is_dir())
    specs = (_parse(folder.name, (folder / SPEC_FILE).read_text("utf-8")) for folder in folders)
    return {spec.name: spec for spec in sorted(specs, key=lambda spec: (spec.order, spec.name))}


def well_known() -> list[str]:
    """Those that packs are commonly written for. A file that does not say whose it is, is read in their words."""
    return [name for name, spec in built_in().items() if not spec.only_if_found]


def default_name() -> str:
    """The assistant whose words items are kept in, and that a pack is for unless it shows otherwise."""
    return next(iter(built_in()))


def all_names() -> list[str]:
    folders = (config_folder() / "assistants").glob("*")  # the cache would miss a plain name in the pattern
    own = sorted(folder.name for folder in folders if os.path.exists(folder / SPEC_FILE))
    return [*built_in(), *(name for name in own if name not in built_in())]


def usual_names() -> list[str]:
    """The same on every machine, but for the user's own specs."""
    return [name for name in all_names() if name in well_known() or name not in built_in()]


def likely_names() -> list[str]:
    """The usual ones, and any other that is on this machine."""
    usual = usual_names()
    return [name for name in all_names() if name in usual or spec_of(name).is_on_machine()]


def name_of(alias: str) -> str | None:
    """The name of the assistant that is called this, in any letter case."""
    word = alias.lower()
    for spec in built_in().values():
        if word == spec.name or word in spec.aliases:
            return spec.name
    own = [name for name in all_names() if name not in built_in()]
    if word in own:
        return word
    return next((name for name in own if word in spec_of(name).aliases), None)


def parse_names(words: Iterable[str], every: Callable[[], Iterable[str]] = all_names) -> list[str]:
    """Assistants as the user typed them, in our order. `every` gives those that "all" stands for."""
    typed = {part for word in words for part in word.lower().replace(",", " ").split()}
    chosen = {name_of(word) or word for word in typed}
    names = all_names()
    for name in sorted(chosen - {*names, ALL}):
        raise unknown("assistant", name, names)
    if ALL in chosen:
        chosen.update(every())
    return [name for name in names if name in chosen]


def folder_of(name: str) -> Path:
    return CODE_ASSISTANTS / name if name in built_in() else config_folder() / "assistants" / name


def spec_of(name: str) -> Spec:
    return built_in().get(name) or _own_spec(name)


def spec_among(name: str, peers: tuple[str, ...]) -> Spec:
    """A project's assistants read each other's skills and agents, and see one twice unless all give it one name."""
    spec = spec_of(name)
    others = list(map(spec_of, peers or spec.reads_home_of))
    return msgspec.structs.replace(
        spec,
        builtin_agents=spec.builtin_agents.union(*(other.builtin_agents for other in others)),
        peers_commands=frozenset().union(*(other.builtin_commands for other in others)),
    )


def _own_spec(name: str) -> Spec:
    file = folder_of(name) / SPEC_FILE
    try:
        return _checked(name, file.read_text("utf-8-sig"), file.parent)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise BrokenSpec(f"{file} cannot be used: {error}. Mend it, or remove its folder.") from error


@cache
def _checked(name: str, text: str, folder: Path) -> Spec:
    from agent_assistant.assistants.checks import faults_of

    taken = {ALL, *(word for one in built_in().values() for word in (one.name, *one.aliases))}
    spec = _parse(name, text)
    for word in (name, *spec.aliases):
        if word in taken or not re.fullmatch(r"[a-z][a-z0-9-]*", word):
            raise ValueError(f"{word!r} is taken, or is not a name of small letters, digits and dashes")
    for fault in faults_of(spec, folder, all_names()):
        raise ValueError(fault)
    return spec


def _parse(name: str, text: str) -> Spec:
    data = tomli.loads(text)
    for key in ("builtin_agents", "builtin_commands"):
        if isinstance(data.get(key), str):
            data[key] = data[key].split()
    return msgspec.convert(data | {"name": name}, Spec)
