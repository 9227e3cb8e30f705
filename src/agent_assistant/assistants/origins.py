"""Which assistant a pack's file was written for. It decides the file's units and names, and what goes back whole."""

from collections.abc import Container
from fnmatch import fnmatchcase
from functools import cache

from agent_assistant.assistants.known import built_in, name_of
from agent_assistant.assistants.sharing import SHARED
from agent_assistant.content.read.layouts import OLDER_SHARED

WRITTEN_FOR = "written-for.toml"  # a pack's own word on it: for each assistant, the globs of its files


def origin_of(path: str, stated: dict[str, list[str]]) -> str:
    """Nothing, if neither the pack nor the path says."""
    for alias, globs in stated.items():
        if any(fnmatchcase(path, glob) for glob in globs):
            return name_of(alias) or ""
    rooted = f"/{path.lower()}"
    for ending, glob, name in _by_ending():
        if rooted.endswith(ending) and fnmatchcase(rooted, glob):
            return name
    return _by_folder().get(path.partition("/")[0], "") if "/" in path else ""


@cache
def _by_ending() -> list[tuple[str, str, str]]:
    """Each glob with its plain end, which rules out nearly every path at a fraction of the cost."""
    globs = ((glob, one.name) for one in built_in().values() for glob in one.pack_endings)
    return [(glob.rpartition("*")[2], f"*/{glob}", name) for glob, name in globs]


@cache
def _by_folder() -> dict[str, str]:
    return {one.pack_folder: one.name for one in built_in().values() if one.pack_folder}


def set_up_folders() -> set[str]:
    """Those in which a repository keeps what it gives its assistants, each with its slash."""
    return {f"{folder}/" for folder in (".rulesync", SHARED, OLDER_SHARED, *_by_folder())}


def makers_of(plugin: str, paths: Container[str]) -> tuple[str, ...]:
    """The assistants that have a manifest in this folder of a pack."""
    return tuple(one.name for one in built_in().values() if any(plugin + file in paths for file in one.manifests))


def maker_of(manifest: str) -> str:
    """The assistant whose plugins have this file."""
    return next((one.name for one in built_in().values() if manifest in one.manifests), "")
