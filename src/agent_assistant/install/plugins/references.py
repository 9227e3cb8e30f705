"""The paths in an item's text that lead to files of its pack."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal
from urllib.parse import unquote

from msgspec import Struct

from agent_assistant.assistants.dialects import roots
from agent_assistant.base.text import text_of
from agent_assistant.content.items import Item, Skill
from agent_assistant.install.plugins.sources import Source, join
from agent_assistant.install.plugins.texts import matches_at, places_of

_PATH = r"[\w./@+%-]*"
_HOME = r"(?P<tilde>~|\$HOME|\$\{HOME\})"
_OWN_FOLDER = r"\.(?:claude|codex|gemini|copilot|cursor|agents)"
_OWN_VARIABLE = r"(?:CODEX_HOME|CLAUDE_CONFIG_DIR)"
_STARTS = {
    "root": rf"{roots.REFERENCE}|\$\{{extensionPath\}}",
    "skill": r"\$\{CLAUDE_SKILL_DIR\}",
    "home": rf"{_HOME}/{_OWN_FOLDER}|\${_OWN_VARIABLE}|\$\{{{_OWN_VARIABLE}(?::-[^{{}}]*)?\}}",
    "project": rf"(?<![\w./~}}-])(?:\./)?{_OWN_FOLDER}(?=/skills/)",
}
_ROOTED = "|".join(f"(?P<{form}>{start})" for form, start in _STARTS.items())
# A path with no variable may be one in the user's project. These start with a folder that is for assistants alone.
_OF_ITEMS = r"(?:skills|rules|agents|commands|prompts|instructions)"
# Not `agent-memory`. Most `context` is the project's own notes, so that counts only where an @ includes it.
_TO_BE_READ = r"[\w-]*(?:prompt|snippet|instruction|rule|reference|template|agent|command)s?"
_INCLUDED = rf"(?<=@)(?:{_OF_ITEMS}|\.[a-z]+/contexts?)"
_FROM_THE_TOP = rf"(?:skills|\.[a-z]+/{_TO_BE_READ}|{_INCLUDED})/{_PATH}"
# What stands just before a path that the text has the model write to.
_WRITING = r"""(?ix)(?:
      \b(?:update|edit|modify|create|write|overwrite) (?:[ ]the)? (?:[ ]file)? [ (]
    | \b(?:write|append|add|save) (?:[ ][\w-]+){0,4} (?<!according) [ ](?:in)?to[ ]
    | \b(?:save|record|store|log) (?:[ ][\w-]+){0,4} [ ]in[ ]
    | [^\s>][ ]>>?[ ]
    )[`"'*]*\Z"""
_REFERENCE = (
    rf"(?:{_ROOTED})(?:(?P<quote>[\"']?)/(?P<rest>{_PATH}))?"
    rf"|\]\((?P<link>[\w.]{_PATH})(?=[)#\s])"
    rf"|(?<![\w./~}})-])(?P<up>\.\./{_PATH})"
    rf"|(?<![^\s`\"'(*])@?(?P<top>{_FROM_THE_TOP})"
)
# Every reference starts with one of these. A search for each can skip ahead, which one for all of them cannot.
_HINTS = (
    r"\$(?=\{?(?:env:)?(?:[A-Z]+_|HOME|extensionPath))",
    r"%(?=[A-Z]+_)",
    r"~/\.",
    r"\]\((?!https?:)",
    r"\.(?<!\w\.)(?=\./|/\.|[a-z]+/)",
    r"@(?=\.?[a-z]+/)",
    r"skills/",
)
# Where a pack's own instructions have it put, below an assistant's folder.
_INSTALLED_AS = r"(?:skills/|extensions/|plugins/(?:marketplaces/)?)?([^/]+)/?(.*)"


class Reference(Struct, frozen=True):
    form: Literal["root", "skill", "home", "project", "link", "up", "top"]  # what the path starts from
    path: str
    quote: str = ""  # one that closes in the middle, as in "${ROOT}"/run.sh
    home: str = ""  # how it spells the home, if it starts there


@cache  # each assistant gets the same text
def references_in(content: str | bytes) -> tuple[tuple[int, int, Reference], ...]:
    """Each with its start and its end."""
    text = text_of(content)
    references = tuple(_references(text))
    tops = ((start, reference) for start, _, reference in references if reference.form == "top")
    # A file that is written to is the project's, also where the same text reads it.
    written = {reference for start, reference in tops if re.search(_WRITING, text[max(start - 80, 0) : start])}
    return tuple(one for one in references if one[2] not in written) if written else references


def _references(text: str) -> Iterator[tuple[int, int, Reference]]:
    starts = [place for hint in _HINTS for place in places_of(hint, text)]
    for found in matches_at(starts, _REFERENCE, text):
        form = next(form for form in (*_STARTS, "link", "up", "top") if found[form])
        if form == "root" and roots.is_own_variable(found["root"], text):
            continue
        written = found["link"] or found["up"] or found["top"] or found["rest"] or ""
        is_pattern = text[found.end() : found.end() + 1] in ("<", "{", "*", "$", "[")  # so its folder is meant
        path = written.rpartition("/")[0] if is_pattern else re.sub(r"(?<=[^./])\.+$|/\.{3}$", "", written)
        path = path.rstrip("/")
        start, end = found.start(form if form in ("link", "top") else 0), found.end() - len(written) + len(path)
        if not path and found["rest"] is not None:
            end -= 1  # the slash stays
        yield start, end, Reference(form, unquote(path), found["quote"] or "", found["tilde"] or "")  # type: ignore[arg-type]


class Resolver:
    """Follows references within one plugin, or within a pack that has none."""

    def __init__(self, source: Source, plugin: str, items: Iterable[Item]) -> None:
        self.source, self.base = source, source.base_of(plugin)
        self.names = {source.name, plugin}
        self.skills: dict[str, str] = {}
        for skill in (item for item in items if isinstance(item, Skill)):
            folder = posixpath.dirname(skill.source)
            self.skills |= dict.fromkeys((skill.name, posixpath.basename(folder)), folder)

    def resolve(self, reference: Reference, file: str, skill: str | None) -> str | None:
        """The path in the pack, if it has one. `skill` is the folder of the skill that the file is in."""
        own = [] if skill is None else [skill]
        if reference.form in ("home", "project"):
            return self._installed(reference)
        if reference.form == "top":
            return self._from_the_top(reference.path, file, skill)
        if reference.form == "up" and not reference.path.strip("./"):
            return None
        starts = {"root": [self.base, *own], "skill": own}.get(reference.form, [posixpath.dirname(file), *own])
        return self._first(join(start, reference.path) for start in starts)

    def _from_the_top(self, path: str, file: str, skill: str | None) -> str | None:
        """Only a file that the pack holds counts."""
        if ".." in path.split("/") or (skill and self.source.has(join(skill, path))):
            return None
        top = file.partition("/")[0]
        if path.startswith("."):
            starts = [""] if path.startswith(f"{top}/") else []
        else:
            starts = [self.base, top] if top.startswith(".") else [self.base]
        paths = (join(start, path) for start in starts)
        return next((path for path in paths if path in self.source.files), None)

    def _installed(self, reference: Reference) -> str | None:
        """`~/.claude/settings.json` and `~/.claude/skills` are the user's, whatever the pack holds."""
        found = re.fullmatch(_INSTALLED_AS, reference.path)
        if not found or "/" not in reference.path:
            return None
        name, rest = found.groups()
        folders = [self.skills[name]] if name in self.skills and reference.path.startswith("skills/") else []
        if reference.form == "home" and name in self.names:
            folders.append(self.base)
        if folders:  # a file that its set-up makes belongs there too
            paths = [join(folder, rest) for folder in folders]
            return self._first(paths) or (None if paths[0].startswith("..") else paths[0])
        if reference.form == "project":
            return None
        copied = (join(self.base, folder, reference.path) for folder in ("", ".claude"))
        return next((path for path in copied if path in self.source.files), None)

    def _first(self, paths: Iterable[str]) -> str | None:
        return next(filter(self.source.has, paths), None)
