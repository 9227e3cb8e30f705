"""The files that an assistant's loader takes from a plugin, going by its manifest."""

import json
import posixpath
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.base.errors import Failure
from agent_assistant.content.read import frontmatter
from agent_assistant.content.read.layouts import KIND_OF_ENDING, Found, is_readme
from agent_assistant.content.read.marketplace import inside
from agent_assistant.content.read.tree import Tree

KIND_OF_FIELD = {
    "skills": "skill",
    "commands": "command",
    "agents": "agent",
    "rules": "rule",
    "contextFileName": "rule",
    "hooks": "hook",
    "mcpServers": "server",
}


class Loader(Struct, frozen=True):
    defaults: dict[str, tuple[str, ...]]  # for each field that it reads, where it looks if the field is not set
    adds: tuple[str, ...] = ()  # the fields whose paths are read as well as the default, and not in its place
    commands: tuple[str, ...] = (".md",)
    rules: tuple[str, ...] = (".md", ".mdc")
    has_nested_skills: bool = False
    wants_agent_files: bool = False  # it refuses the whole plugin if `agents` names a folder, as many do


_COMMON: dict[str, tuple[str, ...]] = {
    "skills": ("skills",),
    "commands": ("commands",),
    "agents": ("agents",),
    "hooks": ("hooks/hooks.json",),
    "mcpServers": (".mcp.json",),
}
_COPILOT = Loader(
    _COMMON
    | {"rules": ("rules",), "hooks": ("hooks.json", "hooks/hooks.json"), "mcpServers": (".mcp.json", "mcp.json")},
    rules=(".mdc",),
)
EXTENSION = "gemini-extension.json"
# By the manifest's file. Of several in one folder, the first that loads anything is used.
LOADERS = {
    ".claude-plugin/plugin.json": Loader(_COMMON, adds=("skills", "hooks", "mcpServers"), wants_agent_files=True),
    ".codex-plugin/plugin.json": Loader(_COMMON | {"agents": ()}, has_nested_skills=True),
    ".plugin/plugin.json": _COPILOT,
    ".github/plugin/plugin.json": _COPILOT,
    ".cursor-plugin/plugin.json": Loader(_COMMON | {"rules": ("rules",), "mcpServers": ("mcp.json", ".mcp.json")}),
    EXTENSION: Loader(_COMMON | {"contextFileName": ("GEMINI.md",), "mcpServers": ()}, commands=(".toml",)),
    "plugin.json": _COPILOT,
}


class Components:
    """What one plugin holds is in `found`, and what its manifest names in vain is in `faults`."""

    def __init__(self, tree: Tree, base: str, file: str, manifest: dict[str, Any], loader: Loader) -> None:
        """`file` is where the manifest was written, and so the source of what it holds inline."""
        self.tree, self.base, self.file, self.loader = tree, base, file, loader
        self.name: str = manifest["name"]
        self.faults: list[str] = []
        self._limits = {key: manifest[key] for key in ("excludeTools",) if key in manifest}  # on its servers too
        found = [one for field in loader.defaults for one in self._field(field, manifest.get(field))]
        if f"{base}SKILL.md" in tree.sizes and not any(one.kind == "skill" for one in found):
            found += self._at("skill", base)
        self.found = [replace(one, base=base, plugin=self.name) for one in dict.fromkeys(found)]

    def _field(self, field: str, value: Any) -> Iterator[Found]:
        kind = KIND_OF_FIELD[field]
        if value is None or field in self.loader.adds:
            for default in self.loader.defaults[field]:
                yield from self._at(kind, self.base + default)
        for part in as_list(value):
            if isinstance(part, str):
                yield from self._named(kind, part)
            elif isinstance(part, dict) and kind in ("hook", "server"):
                document = _wrapped(field, part) | (self._limits if kind == "server" else {})
                yield from [Found(kind, self.file, "", text=json.dumps(document))] if part else ()
            elif isinstance(part, dict) and kind == "command":
                yield from self._commands_by_name(part)
            else:
                self.faults.append(f"its manifest's `{field}` is neither a path nor a list of paths")

    def _named(self, kind: str, written: str) -> list[Found]:
        try:
            path = self.base + inside(re.sub(r"^\$\{\w+\}/", "", written))
        except ValueError:
            self.faults.append(f"its manifest names {written}, which is outside the plugin")
            return []
        if path.endswith((".mcpb", ".dxt")):
            self.faults.append(f"its server {written} is a bundle, which is not unpacked")
            return []
        found = list(self._at(kind, path))
        if not found and not self.tree.below(path):
            self.faults.append(f"its manifest names {written}, which is not there")
        return found

    def _commands_by_name(self, table: dict[str, Any]) -> Iterator[Found]:
        for name, command in table.items():
            if isinstance(command, dict) and isinstance(command.get("source"), str):
                yield from (replace(one, name=name) for one in self._named("command", command["source"]))
            elif isinstance(command, dict) and isinstance(command.get("content"), str):
                header, body = frontmatter.parse(command["content"])
                words = {"description": "description", "argumentHint": "argument-hint", "allowedTools": "allowed-tools"}
                header |= {ours: command[theirs] for theirs, ours in words.items() if theirs in command}
                yield Found("command", self.file, name, text=frontmatter.dump(header, body))
            else:
                self.faults.append(f"its command {name} has neither `source` nor `content`")

    def _at(self, kind: str, path: str) -> Iterator[Found]:
        """The items in a file or a folder."""
        path = path.rstrip("/")
        if link := next((link for link in self.tree.escapes if f"{path}/".startswith(f"{link}/")), None):
            yield Found(kind, link, "")  # reading it says what is wrong
        elif kind == "skill":
            yield from self._skills(path)
        elif path in self.tree.sizes:
            yield Found(kind, path, self._name_of(kind, posixpath.basename(path)))
        elif kind not in ("hook", "server"):
            yield from self._files(kind, path)

    def _skills(self, path: str) -> Iterator[Found]:
        folder = posixpath.dirname(path) if path in self.tree.sizes else path
        inner = self.tree.below(folder)
        files = [file for file in inner if posixpath.basename(file).lower() == "skill.md"]
        if own := [file for file in files if "/" not in file]:
            name = self.name if folder == self.base.rstrip("/") else posixpath.basename(folder)
            yield Found("skill", posixpath.join(folder, own[0]), name)
            return
        homes = tuple(f"{posixpath.dirname(file)}/" for file in files)
        for file in files:
            is_outermost = sum(map(file.startswith, homes)) == 1
            if file.count("/") == 1 or (self.loader.has_nested_skills and is_outermost):
                yield Found("skill", posixpath.join(folder, file), file.split("/")[-2])
        links = (posixpath.join(folder, file) for file in inner if "/" not in file)
        yield from (Found("skill", link, "") for link in links if link in self.tree.escapes)

    def _files(self, kind: str, folder: str) -> Iterator[Found]:
        endings = {"command": self.loader.commands, "rule": self.loader.rules}.get(kind, (".md",))
        inner = self.tree.below(folder)
        # Among commands, a folder with a SKILL.md is one skill.
        skills = [file for file in inner if kind == "command" and file.lower().endswith("/skill.md")]
        homes = tuple(f"{posixpath.dirname(file)}/" for file in skills)
        for file in inner:
            path = posixpath.join(folder, file)
            if file in skills:
                yield Found("skill", path, file.split("/")[-2])
            elif file.startswith(homes) or self._is_about_its_folder(path, kind):
                continue
            elif file.lower().endswith(endings) or path in self.tree.escapes:
                yield Found(kind, path, self._name_of(kind, file))

    def _is_about_its_folder(self, path: str, kind: str) -> bool:
        """A header shows that a README is meant as an item."""
        if not is_readme(path, kind) or path not in self.tree.sizes:
            return False
        return not self.tree.data(path).removeprefix(BOM_UTF8).lstrip().startswith(b"---")

    def _name_of(self, kind: str, file: str) -> str:
        if kind in ("hook", "server"):
            return ""
        if file.lower() == "gemini.md":
            return self.name
        ending = next(filter(file.lower().endswith, KIND_OF_ENDING), posixpath.splitext(file)[1])
        *folders, stem = file.lower().removesuffix(ending.lower()).split("/")
        return stem if kind == "agent" else (":" if kind == "command" else "-").join([*folders, stem])


def commands_of_extension(tree: Tree, base: str, plugin: str, found: list[Found]) -> list[Found]:
    """An extension that is a plugin too may have its commands as TOML alone, which no other loader reads."""
    if base + EXTENSION not in tree.sizes or any(one.kind == "command" for one in found):
        return []
    skills = {one.name.lower() for one in found if one.kind == "skill"}
    theirs = Components(tree, base, base + EXTENSION, {"name": plugin}, LOADERS[EXTENSION]).found
    commands = (one for one in theirs if one.kind == "command" and _has_a_prompt(tree, one.path))
    return [one for one in commands if one.name.rpartition(":")[2] not in skills]  # the others stand in for skills


def _has_a_prompt(tree: Tree, path: str) -> bool:
    """A file that the plugin's own loader never opens must not keep the plugin from being installed."""
    try:
        return path in tree.sizes and isinstance(tree.toml(path).get("prompt"), str)
    except (Failure, ValueError, RecursionError):
        return False


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _wrapped(field: str, inline: dict[str, Any]) -> dict[str, Any]:
    """As it would stand in a file of its own. Some loaders want the wrapper inline too, and some refuse it."""
    return inline if field in inline else {field: inline}
