"""Which files a selection may take, as far as that can be told without opening the others.

A file may call its item anything. But a name that is a plugin's, or a skill's and its folder's, is sought no further.
"""

from msgspec.structs import replace

from agent_assistant.base.errors import Failure
from agent_assistant.content.items import TEXT_KINDS, slug
from agent_assistant.content.read import frontmatter
from agent_assistant.content.read.layouts import Found
from agent_assistant.content.selection import found_names, is_path, matches
from agent_assistant.library.contents import Contents


def candidates(contents: Contents) -> list[Found] | None:
    """None if any file may be one."""
    selection = contents.selection
    if contents.templated or not selection.is_definite:
        return None
    if not selection.only:
        return contents.found  # those of the one plugin
    named = [one for one in contents.found if matches(selection.sought, _names(one, contents))]

    def is_settled(glob: str) -> bool:
        if is_path(glob) or matches([glob], contents.names_of_plugins):
            return True
        skills = (one for one in named if one.kind == "skill" and matches([glob], found_names(one)))
        return any(_has_its_folders_name(skill, contents) for skill in skills)

    return named if all(map(is_settled, selection.sought)) else None


def passed_by(contents: Contents) -> set[Found]:
    """What the selection is known not to take. A file of servers may hold any name, so it is always read."""
    named = candidates(contents)
    if named is None:
        return set()
    return {one for one in contents.found if one.kind in (*TEXT_KINDS, "hook")}.difference(named)


def _names(found: Found, contents: Contents) -> list[str]:
    names = found_names(found)
    if (as_installed := slug(found.name, keep=":")) != found.name:
        names += found_names(replace(found, name=as_installed))
    return names + contents.names_of_plugin(found.plugin) if found.plugin else names


def _has_its_folders_name(skill: Found, contents: Contents) -> bool:
    try:
        header, _ = frontmatter.parse(contents.tree.text(skill.path))
    except (Failure, ValueError, KeyError):  # reading it as an item says what is wrong
        return False
    return all(slug(str(value)) == slug(skill.name) for key, value in header.items() if key.lower() == "name")
