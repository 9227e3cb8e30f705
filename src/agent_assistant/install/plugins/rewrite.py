"""An item's text, changed to say what is true where it is installed."""

import posixpath
import re
from codecs import BOM_UTF8
from functools import cache, partial
from typing import Any

from msgspec.structs import replace

from agent_assistant.assistants.dialects.roots import edit_texts
from agent_assistant.assistants.wanted import File
from agent_assistant.content.items import Asset, Command, Item, Skill
from agent_assistant.content.read.layouts import PAPERWORK
from agent_assistant.install.plugins.calls import AGENTS, SKILLS, Calls
from agent_assistant.install.plugins.references import Reference, Resolver, references_in
from agent_assistant.install.plugins.shared import SharedFiles
from agent_assistant.install.plugins.signs import fields_with_tools, has_signs, prefix_of_tools
from agent_assistant.install.plugins.sources import inside, is_for_maintainers, is_text, is_within, join
from agent_assistant.install.plugins.texts import Content, matches_at, places_of, spliced
from agent_assistant.install.state.root import folders_of

DATA = "${CLAUDE_PLUGIN_DATA}"
_SCRIPT_FOLDERS = ("./scripts", "./bin", "scripts", "bin")
_OWN_SCRIPT = r"(?:\./)?(?:scripts|bin)/[\w./-]*\w"
_SHELL_SCRIPT = re.compile(rb"#![^\n]*\b(?:ba|z)?sh\b")


class Rewriter:
    """For one plugin that is taken apart, or for a pack that has none."""

    def __init__(self, shared: SharedFiles, plugin: str, resolver: Resolver, calls: Calls) -> None:
        self.shared, self.plugin, self.resolver, self.calls = shared, plugin, resolver, calls
        self.source, self.target = shared.source, shared.target

    def item(self, item: Item) -> Item:
        skill = posixpath.dirname(item.source) if isinstance(item, Skill) else None
        place = None if skill is None else self.shared.skills.get(skill)
        edit = partial(self._main_text, file=item.source, skill=skill, place=place)
        changes: dict[str, Any] = {
            "body": edit(item.body),
            "description": edit(item.description),
            "extra": self._named_in(edit_texts(item.extra, edit)),
        }
        if isinstance(item, Command):
            changes["allowed_tools"] = tuple(map(edit, item.allowed_tools))
        if isinstance(item, Skill) and skill is not None and place is not None:
            changes["assets"] = tuple(self._asset(asset, skill, place) for asset in item.assets)
        return replace(item, **changes)

    def with_plain_tools(self, item: Item) -> Item:
        """A server that is installed by itself has no plugin's name in those of its tools."""
        if not self.source.names_own_tools(item):
            return item
        prefix = prefix_of_tools(item)
        return replace(item, **edit_texts(fields_with_tools(item), lambda text: text.replace(prefix, "mcp__")))

    def _named_in(self, header: dict[str, Any]) -> dict[str, Any]:
        """These entries hold nothing but names."""
        for key, kinds in (("agent", AGENTS), ("skills", SKILLS)):
            if key in header:
                header[key] = edit_texts(header[key], partial(self._looked_up, kinds))
        return header

    def _looked_up(self, kinds: tuple[str, ...], names: str) -> str:
        return re.sub(r"[\w:-]+", lambda found: self.calls.installed(found[0], kinds) or found[0], names)

    def _main_text(self, text: str, file: str, skill: str | None, place: str | None) -> str:
        """The text in which the plugin's own assistant fills in every variable."""
        text = self.calls.rewrite(text)
        if not has_signs(text):
            return text
        has_data = _has_data(text)
        text = self._paths(text, file, skill, place, is_main=True)
        if skill:
            text = self._own_scripts(text, skill)
        if not has_data:
            return text
        data = f"{posixpath.dirname(self.shared.folder)}/{self.plugin or self.source.name}.data"
        return text.replace(DATA, self.target.place(data))

    def _asset(self, asset: Asset, skill: str, place: str) -> Asset:
        is_editable = is_text(asset.path) or asset.executable or asset.path.endswith(".sh")
        data = asset.read() if is_editable else None
        if data is None:
            return asset
        edited = self._content(data, join(skill, asset.path), skill, posixpath.dirname(join(place, asset.path)))
        return asset if edited is data else replace(asset, load=lambda: edited)

    def shared_file(self, file: File) -> File:
        place = self.shared.place_of(file.path)
        if PAPERWORK.match(posixpath.basename(file.path).lower()):  # its links would bring the whole repository
            return replace(file, path=place)
        data = self._content(file.data, file.path, self.shared.skill_of(file.path), posixpath.dirname(place))
        return File(place, data, file.executable)

    def _content(self, data: bytes, file: str, skill: str | None, place: str) -> bytes:
        if is_text(file):
            return self._paths(self.calls.rewrite(data), file, skill, place)
        if file.endswith(".sh") or _SHELL_SCRIPT.match(data):
            return self._paths(data, file, skill, place, is_script=True)
        return data

    def _paths(
        self,
        text: Content,
        file: str,
        skill: str | None,
        place: str | None,
        is_main: bool = False,
        is_script: bool = False,
    ) -> Content:
        """`place` is the folder that the file goes to, if its reader knows that."""
        if not (references := references_in(text)):
            return text

        def respelled(reference: Reference) -> str | None:
            if (is_script and reference.form != "home") or self._is_filled_in(reference, is_main):
                return None
            path = self._meant_by(reference, file, skill, is_main)
            there = None if path is None else self._place_of(path, reference, skill, place, text)
            if there is None or self._leads_there(reference, place, there):
                return None
            return self.shared.spelled(there, reference, place)

        edits = []
        spellings: dict[Reference, str | None] = {}  # a text may name one file hundreds of times
        for start, end, reference in references:
            if reference not in spellings:
                spellings[reference] = respelled(reference)
            if (spelling := spellings[reference]) is not None:
                edits.append((start, end, spelling))
        return spliced(text, tuple(edits))

    def _meant_by(self, reference: Reference, file: str, skill: str | None, is_main: bool) -> str | None:
        """The path in the pack."""
        if reference.form == "root" and not reference.path and not is_main:  # the text is about the variable
            return None
        path = self.resolver.resolve(reference, file, skill)
        start = {"root": self.resolver.base, "skill": skill}.get(reference.form)
        if path is None and is_main and start is not None:  # a variable is filled in, wherever that leads
            path = join(start, reference.path)
        if path is None or path.startswith(".."):
            return None
        return None if reference.form == "top" and self.shared.in_project(path) == reference.path else path

    def _is_filled_in(self, reference: Reference, is_main: bool) -> bool:
        is_in_own_folder = reference.form == "skill" and not reference.path.startswith("..")
        return is_in_own_folder and (self.target.spec.command.fills_in or not is_main)

    def _place_of(
        self, path: str, reference: Reference, skill: str | None, place: str | None, text: str | bytes
    ) -> str | None:
        shared, owner = self.shared, self.shared.skill_of(path)
        is_from_the_top = reference.form == "root" and path == self.resolver.base
        # What a pack's set-up builds is made in the pack's own layout.
        names_the_skill = reference.path.startswith(f"skills/{posixpath.basename(owner or '')}/")
        is_built = reference.form == "home" and not names_the_skill and not self.source.has(path)
        if owner is not None and not is_from_the_top and not is_built and self._is_usable_in(owner, path, skill, place):
            return join(shared.skills[owner], inside(path, owner))
        if self.source.excludes(path):
            return None
        return shared.bring(path, self.plugin, text)

    def _is_usable_in(self, owner: str, path: str, skill: str | None, place: str | None) -> bool:
        """Whether a file serves as it is installed with its skill, the `owner`."""
        if not self.shared.comes_with_its_skill(path) or self.source.reached_from(path, owner):
            return False
        if owner == skill and place is not None and is_within(place, self.shared.skills[owner]):
            return True
        is_out_of_reach = self.target.spec.files.only_active_skills and not self.target.project
        is_beside_the_reader = place is not None and is_within(place, self.shared.folder) and owner == skill
        return not (is_out_of_reach or is_beside_the_reader or self.source.is_script(path))

    def _leads_there(self, reference: Reference, place: str | None, there: str) -> bool:
        return reference.form in ("link", "up") and place is not None and join(place, reference.path) == there

    def _own_scripts(self, text: str, skill: str) -> str:
        """A script that climbs out of its skill's folder is run from where the pack has its own layout."""
        edits = []
        for start, end, script in _scripts_in(text):
            if self.source.reached_from(path := join(skill, script), skill):
                edits.append((start, end, self.target.place(self.shared.bring(path, self.plugin))))
        return spliced(text, tuple(edits))


class WholeRewriter(Rewriter):
    """In a whole plugin, names and variables work as they are. A path into the home or out of the plugin does not."""

    def __init__(self, shared: SharedFiles, plugin: str, resolver: Resolver, paths: list[str], folder: str) -> None:
        """`paths` are the files that the plugin's `folder` holds."""
        super().__init__(shared, plugin, resolver, Calls({}, "", "", shared.target))
        self.held, self.folder = {*paths, *folders_of(paths), resolver.base}, folder
        self.skills = set(resolver.skills.values())

    def held_file(self, file: File) -> File:
        if is_for_maintainers(inside(file.path, self.resolver.base)):
            return file
        place = posixpath.dirname(join(self.folder, inside(file.path, self.resolver.base)))
        skill = max(self.skills & {"", *folders_of([file.path])}, key=len, default=None)
        data = file.data.removeprefix(BOM_UTF8) if is_text(file.path) else file.data  # a header starts the file
        return replace(file, data=self._content(data, file.path, skill, place))

    def _is_filled_in(self, reference: Reference, is_main: bool) -> bool:
        return reference.form in ("root", "skill") and not reference.path.startswith("..")

    def _place_of(
        self, path: str, reference: Reference, skill: str | None, place: str | None, text: str | bytes
    ) -> str | None:
        base = self.resolver.base
        if is_within(path, base) and (path in self.held or not self.source.has(path)):
            return join(self.folder, inside(path, base))
        return None if self.source.excludes(path) else self.shared.bring(path, self.plugin, text)

    def _leads_there(self, reference: Reference, place: str | None, there: str) -> bool:
        return reference.form in ("link", "up", "skill", "top") and is_within(there, self.folder)


@cache  # each assistant gets the same text
def _has_data(text: str) -> bool:
    return "$" in text and DATA in text


@cache
def _scripts_in(text: str) -> list[tuple[int, int, str]]:
    """Each path into a skill's own scripts that starts a word, after its start and its end."""
    slashes = places_of(r"/(?:(?<=scripts/)|(?<=bin/))", text)
    starts = [slash - len(folder) for slash in slashes for folder in _SCRIPT_FOLDERS if text.endswith(folder, 0, slash)]
    paths = ((*found.span(), found[0]) for found in matches_at(starts, _OWN_SCRIPT, text))
    return [(start, end, path) for start, end, path in paths if not text[start - 1 : start].strip().strip("`\"'")]
