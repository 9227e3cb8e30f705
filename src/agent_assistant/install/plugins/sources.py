"""The files of a pack as its items see them, each read once for all assistants."""

import os
import posixpath
import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path

from agent_assistant.assistants.known import spec_of
from agent_assistant.assistants.wanted import File, Output
from agent_assistant.content.items import Item, Note, Skill, slug
from agent_assistant.content.plugins import Plugin
from agent_assistant.content.read.layouts import NOT_CONTENT, PAPERWORK
from agent_assistant.content.selection import matches
from agent_assistant.install.plugins.signs import is_plain, names_own_tools
from agent_assistant.install.state.root import IGNORE_FILE, folders_of
from agent_assistant.library.credentials import holds_credentials, is_named_in
from agent_assistant.library.pack import Pack

SCRIPTS = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl", ".ps1", ".php", ".cmd")
STRAY = "may hold credentials and nothing in the pack names it, so it is not copied; `--include PATH` takes it"


class Source:
    """Paths are relative to the pack. Its top is the empty path."""

    def __init__(self, pack: Pack) -> None:
        self.pack, self.name = pack, slug(pack.name)
        self.files = pack.tree.sizes
        self._read: dict[str, File | None] = {}
        self._listed: dict[str, dict[str, int]] = {}
        self._needed: dict[tuple[str, str], list[str]] = {}
        self._only_for_whole: dict[str, list[str]] = {}
        self.is_plain = _asked_once(is_plain)
        self.names_own_tools = _asked_once(names_own_tools)

    @cached_property
    def ranks(self) -> dict[str, int]:
        """The order in which its plugins have the right to a name. What is in none comes first."""
        return {plugin: rank for rank, plugin in enumerate(["", *self.pack.contents.plugins])}

    @cached_property
    def files_of_items(self) -> dict[str, set[str]]:
        """By plugin."""
        files: dict[str, set[str]] = {}
        for found in self.pack.contents.found:
            files.setdefault(found.plugin, set()).add(found.path)
        return files

    @cached_property
    def folders(self) -> set[str]:
        return folders_of(self.files) | {""}

    def has(self, path: str) -> bool:
        return path in self.files or path in self.folders

    def is_script(self, path: str) -> bool:
        is_executable = path in self.pack.tree.executables and not is_text(path)
        return is_executable or (path in self.files and path.endswith(SCRIPTS))

    def base_of(self, plugin: str) -> str:
        """What the root variable stands for. Without a plugin, that is the whole pack."""
        return self.pack.contents.bases[plugin].rstrip("/") if plugin else ""

    def locate(self, path: str) -> Path:
        return Path(self.pack.tree.locate(path))

    def excludes(self, path: str) -> bool:
        """`--only` chooses items. A file goes if `--exclude` names it or one of its folders, or if it is a stray."""
        selection = self.pack.selection
        if not selection.exclude and path not in self._strays:
            return False
        names = [path, *folders_of([path])]
        return (path in self._strays or matches(selection.exclude, names)) and not matches(selection.include, names)

    @cached_property
    def _strays(self) -> set[str]:
        """Files of credentials that the pack has no use for. The model may read all that is installed, unasked."""
        skills = [posixpath.dirname(one.path) for one in self.pack.found if one.kind == "skill"]  # these come whole
        found = set(filter(holds_credentials, self.files))
        found -= {path for path in found for skill in skills if is_within(path, skill)}
        if not found:
            return found
        users = (path for path in self.files if self.is_script(path) or path.endswith((".json", ".toml", ".md")))
        users = (path for path in users if not PAPERWORK.match(posixpath.basename(path).lower()))
        text = b"\n".join(self.locate(path).read_bytes() for path in users)
        return {path for path in found if not is_named_in(text, path)}

    def only_for_whole(self, plugin: Plugin) -> list[str]:
        """The parts of a plugin that cannot be installed by themselves."""
        if plugin.name not in self._only_for_whole:
            host, base = spec_of(plugin.origin).plugins, self.base_of(plugin.name)
            paths = {place: join(base, place) for place in host.programs}
            parts = [place for place in paths if not all(map(is_text, self.pack.tree.below(paths[place])))]
            parts += [place for place in paths if paths[place] in self.files]
            self._only_for_whole[plugin.name] = parts + [key for key in host.extras if key in plugin.manifest]
        return self._only_for_whole[plugin.name]

    def below(self, folder: str) -> dict[str, int]:
        """The files that may be installed from a folder, with the packages that its scripts import, and their sizes."""
        if folder not in self._listed:
            from agent_assistant.install.programs.copies import list_files

            listed = list_files(self.locate(folder), Path(self.pack.tree.root_of(folder)))
            start = f"{folder}/" if folder else ""
            paths = {start + path: size for path, size in listed.items()}
            self._listed[folder] = {path: size for path, size in paths.items() if not self.excludes(path)}
            for path in sorted(self._strays.intersection(paths).difference(self._listed[folder])):
                self.pack.notes.append(Note(STRAY, f"{self.pack.name}/{path}"))
        return self._listed[folder]

    def needed(self, base: str, start: str) -> list[str]:
        """Within `base`, what the scripts in its folder `start` may use."""
        if (base, start) not in self._needed:
            from agent_assistant.install.programs.needed import needed_files

            sizes = {inside(path, base): size for path, size in self.below(base).items()}
            tops = {path.partition("/")[0] for path in sizes}
            unused = {top for top in tops if top != start and is_for_maintainers(top)}
            sizes = {path: size for path, size in sizes.items() if path.partition("/")[0] not in unused}
            paths = needed_files(self.locate(base), sizes, {start}, "", self.pack.tree.kept)
            self._needed[base, start] = [join(base, path) for path in paths]
        return self._needed[base, start]

    def reached_from(self, script: str, skill: str) -> list[str]:
        """What a skill's script climbs out of the skill's folder for."""
        if not self.is_script(script) or re.search(r"(?:^|/)(?:tests?|node_modules)/", script):
            return []
        file = self.read(script)
        paths = (join(posixpath.dirname(script), climb) for climb in _climbs(file.data if file else b""))
        return [path for path in paths if not is_within(path, skill) and self.has(path)]

    def read(self, path: str) -> File | None:
        """None if the file holds a secret that cannot be hidden."""
        if path not in self._read:
            from agent_assistant.install.programs.copies import read_file

            file = read_file(self.pack.tree.locate(path), "", self.pack.tree.kept)
            data = self.pack.screened(path, file.data, is_code=path.endswith(SCRIPTS))
            self._read[path] = None if data is None else File(path, data, file.executable)
        return self._read[path]


def _asked_once(question: Callable[[Item], bool]) -> Callable[[Item], bool]:
    """Most assistants get the very same item, which has no hash by which `cache` could know it."""
    answers: dict[str, tuple[Item, bool]] = {}

    def ask(item: Item) -> bool:
        known = answers.get(item.source)
        if known is None or known[0] is not item:
            known = answers[item.source] = item, question(item)
        return known[1]

    return ask


@cache
def _climbs(code: bytes) -> list[str]:
    climbs = re.findall(rb"\.\./(?<![\w.]\.\./)[\w./-]*", code)
    return [climb.decode() for climb in climbs if climb.strip(b"./")]


def with_ignore_files(outputs: Sequence[Output]) -> list[Output]:
    """A home may be a public repository of dotfiles, so git is told to ignore the credentials that are installed."""
    lines: dict[str, bytes] = {}
    for output in outputs:
        if isinstance(output, File) and holds_credentials(output.path):
            folder, name = posixpath.split(output.path)
            path = join(folder, IGNORE_FILE)
            lines[path] = lines.get(path, b"") + os.fsencode(f"/{name}\n")
    own = {one.path: one.data + b"\n" for one in outputs if isinstance(one, File) and one.path in lines}
    ignore_files = [File(path, own.get(path, b"") + data) for path, data in lines.items()]
    return [*(output for output in outputs if output.path not in own), *ignore_files]


@cache  # each assistant asks for the same paths
def join(*parts: str) -> str:
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def inside(path: str, folder: str) -> str:
    """The rest of a path that is within the folder."""
    return path.removeprefix(folder).lstrip("/")


def is_text(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".mdc"))


def is_for_maintainers(path: str) -> bool:
    """For a path from a plugin's top. Its dot files may also hold their secrets."""
    first = path.partition("/")[0].lower()
    is_hidden = first.startswith(".") and first != ".claude-plugin"
    return is_hidden or first in NOT_CONTENT or bool(PAPERWORK.match(first))


def paths_of(item: Item) -> list[str]:
    """The files that an item is made of."""
    folder = posixpath.dirname(item.source)
    assets = item.assets if isinstance(item, Skill) else ()
    return [item.source, *[join(folder, asset.path) for asset in assets]]
