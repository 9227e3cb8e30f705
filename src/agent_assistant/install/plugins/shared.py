"""The files that a pack's items share. Those that are referred to come along, and each reference is pointed at them.

They keep their layout, in a folder that the assistant's model may read, so a script finds its neighbours.
"""

import json
import os
import posixpath
import re
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import SHARED_FOLDER, Output, Part
from agent_assistant.base.formats import element
from agent_assistant.base.text import text_of
from agent_assistant.content.items import Item
from agent_assistant.install.plugins.references import Reference
from agent_assistant.install.plugins.sources import Source, inside, is_within, join, paths_of


class SharedFiles:
    """One pack's files in one assistant."""

    def __init__(self, source: Source, target: Target) -> None:
        self.source, self.target = source, target
        self.folder = join(_parent(target), SHARED_FOLDER, source.name)
        self.skills: dict[str, str] = {}  # the folder of each installed skill, in the pack and in the root
        self.brought: dict[str, str] = {}  # each file, and the plugin that asked for it
        self._asked_for: set[str] = set()
        self._tops_asked_for: set[tuple[str, str]] = set()
        self._in_skills: set[str] = set()

    def in_project(self, path: str) -> str | None:
        """Where a file is, if its pack is committed with the project and so needs no copy."""
        project = self.target.project
        if not project or self.source.pack.is_fetched or self.source.pack.tree.is_mounted(path):
            return None
        place = join(Path(os.path.relpath(self.source.locate("").resolve(), project.resolve())).as_posix(), path)
        return None if place.startswith("..") else place

    def add_skill(self, skill: Item, place: str) -> None:
        self.skills[posixpath.dirname(skill.source)] = place
        self._in_skills.update(paths_of(skill))

    def comes_with_its_skill(self, path: str) -> bool:
        """A skill at the top of a pack does not take all that is below it."""
        if path in self.source.files:
            return path in self._in_skills
        return bool(self.skill_of(path)) or self._in_skills.issuperset(self.source.files)

    def skill_of(self, path: str) -> str | None:
        """The innermost installed skill that a path is in."""
        while path not in self.skills:
            if not path:
                return None
            path = path.rpartition("/")[0]
        return path

    def place_of(self, path: str) -> str:
        if (place := self.in_project(path)) is not None:
            return place
        if posixpath.basename(path).lower() == "skill.md" and is_within(self.folder, self.target.paths["skill"]):
            path += ".txt"  # or it would be loaded as one more skill
        return join(self.folder, path)

    def bring(self, path: str, plugin: str, content: str | bytes = "") -> str:
        """Where the file or folder will be. `content` is what refers to it, and may name more that it needs."""
        source, base = self.source, self.source.base_of(plugin)
        if self.in_project(path) is not None or not source.has(path) or path in self._asked_for:
            return self.place_of(path)
        if path in (base, ""):
            text = text_of(content)
            starts = [name for name in ("bin", "scripts") if f"{name}/" in text]
            due = {(path, start) for start in starts or [""]} - self._tops_asked_for
            self._tops_asked_for |= due
            paths = [one for top, start in due for one in source.needed(top, start)]
        else:
            paths = [*source.below(path)] if path in source.folders else [path]
            self._asked_for.add(path)
            if any(map(source.is_script, paths)) or (path.endswith("/SKILL.md") and self.skill_of(path)):
                paths = [*paths, *self._used_by(path, base)]
        for one in paths:
            self.brought.setdefault(one, plugin)
        return self.place_of(path)

    def spelled(self, place: str, reference: Reference, seen_from: str | None) -> str:
        """A place in the root, for a text. A relative path stays one if the reader knows the folder that it is in."""
        if reference.home and self._root_from_home:
            path = f"{reference.home}/{join(self._root_from_home, place)}"
        elif seen_from is not None and reference.form in ("link", "up"):
            path = posixpath.relpath(f"/{place}", f"/{seen_from}")
        else:
            path = self.target.place(place or ".")
        if reference.form == "link":
            return re.sub(r"[\s()]", lambda found: quote(found[0]), path)
        return path + reference.quote

    @cached_property
    def _root_from_home(self) -> str | None:
        root, home = self.target.root, Path.home()
        return root.relative_to(home).as_posix() if root.is_relative_to(home) and not self.target.project else None

    def _used_by(self, script: str, base: str) -> list[str]:
        skill = self.skill_of(script)
        scripts = self.source.below(skill) if skill else {}
        outside = [far for one in scripts for far in self.source.reached_from(one, skill or "")]
        return [one for path in dict.fromkeys([script, *outside]) for one in self._with_neighbours(path, base)]

    def _with_neighbours(self, path: str, base: str) -> list[str]:
        if skill := self.skill_of(path):
            return [*self.source.below(skill)]
        base = base if is_within(path, base) else ""
        return self.source.needed(base, inside(path, base).partition("/")[0])


def _parent(target: Target) -> str:
    """In a project, assistants that share their skills also share these files."""
    if target.project:
        return posixpath.dirname(target.paths["skill"] or target.paths["agent"])
    return target.spec.files.parent


def reading_right(folder: str, target: Target) -> list[Output]:
    """The setting that lets the model read a folder of the user's root, where it needs one."""
    files = target.spec.files
    if target.project or not files.setting:
        return []
    path, home = target.root / folder, target.spec.home()
    place = f"~/{path.relative_to(home).as_posix()}" if path.is_relative_to(home) else files.absolute + path.as_posix()
    value = files.value.replace("{folder}", place)
    file, *key = files.setting
    return [Part(file, (*key, element(value, json.dumps(value))), json.dumps(value))]
