"""What a pack holds, in a form that belongs to no assistant. Tools go by Claude Code's names."""

import os
import re
import unicodedata
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any, ClassVar, Literal, Self

from msgspec import Struct
from msgspec.structs import replace

BUILTIN = "builtin"
TEXT_KINDS = ("agent", "command", "rule", "skill")
KINDS = (*TEXT_KINDS, "server", "hook", "permission")  # those that are installed
HAND_OFF = "\n## Hand-off\n"
WEB_TOOLS = ("WebFetch", "WebSearch")
READING_TOOLS = ("Read", "Grep", "Glob", *WEB_TOOLS)
WRITING_TOOLS = ("Write", "Edit", "Bash")
GUARDING_EVENT = r"(?i)pre_?tool_?use|permission_?request|before_?(?:tool|shell|mcp|read)"
Decision = Literal["deny", "ask", "allow"]
DECISIONS: tuple[Decision, ...] = ("deny", "ask", "allow")


class Item(Struct, frozen=True, kw_only=True):
    kind: ClassVar[str] = "item"

    name: str
    description: str
    body: str = ""
    pack: str = ""
    plugin: str = ""  # the name of its plugin in `Pack.plugins`, if a manifest declared it
    source: str = ""  # its file, relative to the pack
    templated: bool = False  # only a pack with a pack.toml has placeholders
    targets: tuple[str, ...] = ()  # the assistants that it is for; none means all
    extra: dict[str, Any] = {}  # the frontmatter that has no field of its own
    origin: str = ""  # the assistant that it was written for, if that is known
    as_written: dict[str, Any] = {}  # what reading turned into our words, for when it goes back there
    sections: dict[str, dict[str, Any]] = {}  # for each assistant that its header names, the fields that differ there
    own_keys: tuple[str, ...] = ()  # the header's keys, in lower case, that were set for the assistant at hand

    def as_seen_by(self, assistant: str) -> Self:
        changes = self.sections.get(assistant)
        return replace(self, **changes, sections={}) if changes else self

    def speaks_for(self, assistant: str, key: str) -> bool:
        """Whether this key of its header is in that assistant's own words."""
        return self.origin == assistant or key.lower() in self.own_keys

    @property
    def label(self) -> str:
        return f"{self.kind} {self.name}"


class Agent(Item, frozen=True, kw_only=True):
    kind = "agent"

    tools: tuple[str, ...] | None = None  # None allows every tool, and () allows none
    denied: tuple[str, ...] = ()
    profile: str = ""

    @property
    def allowed(self) -> tuple[str, ...] | None:
        """All its limits as one list. A tool that is denied in part, as by `Bash(rm:*)`, is not on it."""
        barred = {tool.partition("(")[0] for tool in self.denied}
        if str(self.extra.get("permissionMode")) == "plan":
            barred.update(WRITING_TOOLS)
        if not barred:
            return self.tools
        tools = READING_TOOLS + WRITING_TOOLS if self.tools is None else self.tools
        return tuple(tool for tool in tools if not any(_covers(bar, tool) for bar in barred))

    @property
    def read_only(self) -> bool:
        tools = self.allowed
        return tools is not None and not any(
            tool.partition("(")[0] in (*WRITING_TOOLS, "NotebookEdit") for tool in tools
        )

    @property
    def is_guarded(self) -> bool:
        """Whether a hook in its own header can refuse a call of a tool."""
        for key, table in self.extra.items():
            events = list(table) if isinstance(table, dict) else table
            if key.lower() == "hooks" and re.search(GUARDING_EVENT, str(events)):
                return True
        return False

    @property
    def method(self) -> str:
        """The body without its hand-off format, for a role or a turn that sets its own."""
        return self.body.partition(HAND_OFF)[0].strip()


class Command(Item, frozen=True, kw_only=True):
    kind = "command"

    argument_hint: str = ""
    allowed_tools: tuple[str, ...] = ()

    def is_for_the_model_in(self, assistant: str) -> bool:
        """We hide a command until it is typed, but in its own assistant its author decides."""
        key = "disable-model-invocation"
        return self.speaks_for(assistant, key) and self.as_written.get(key, True) in (None, False)


class Rule(Item, frozen=True, kw_only=True):
    kind = "rule"

    trigger: Literal["always", "paths", "request"] = "always"
    paths: tuple[str, ...] = ()


class Asset(Struct, frozen=True):
    path: str  # relative to the skill's folder
    origin: str  # absolute
    executable: bool = False
    load: Callable[[], bytes | None] | None = None  # gives its content, where that is not the file's as it stands

    def read(self) -> bytes | None:
        """The content to install. None leaves the file out."""
        if self.load:
            return self.load()
        with open(self.origin, "rb") as file:
            return file.read()


class Skill(Item, frozen=True, kw_only=True):
    kind = "skill"

    metadata: dict[str, str] = {}
    assets: tuple[Asset, ...] = ()

    @property
    def where_its_files_are(self) -> str:
        """For a model that reads the skill without having it installed."""
        if not self.assets:
            return ""
        asset = self.assets[0]
        return f"The files that it names are in {os.path.normpath(asset.origin.removesuffix(asset.path))}"


class Team(Item, frozen=True, kw_only=True):
    """Its three roles are the agents `<name>-team-techlead`, `-executor` and `-reviewer`."""

    kind = "team"

    lead: tuple[str, ...]
    executor: tuple[str, ...]
    reviewer: tuple[str, ...]
    deliverable: Literal["change", "document"] = "change"
    keywords: tuple[str, ...] = ()


class Phase(Struct, frozen=True):
    name: str
    agent: str
    goal: str
    exit: tuple[str, ...] = ()
    team: str = ""  # `run team` takes only the phases that name one
    optional: bool = False  # in `run team`, the lead may drop it


class Workflow(Item, frozen=True, kw_only=True):
    kind = "workflow"

    phases: tuple[Phase, ...] = ()
    writes: str = "code"  # with any other value, the runner lets its teams change documents only


class Server(Item, frozen=True, kw_only=True):
    """An MCP server, described as Claude Code's `mcpServers` does: `command`, `args`, `env`, or `url`, `headers`.

    What Claude Code lacks is `cwd`, `enabled_tools`, `disabled_tools` and `startup_timeout_ms`. Its `timeout` is
    `timeout_ms`.
    """

    kind = "server"

    settings: dict[str, Any]
    folder: str = ""  # what ${CLAUDE_PLUGIN_ROOT} stands for
    written_name: str = ""  # if that is not one that every assistant accepts


class Hook(Item, frozen=True, kw_only=True):
    kind = "hook"

    event: str  # by Claude Code's name
    command: str  # empty if its `type`, which is in `extra` with its other fields, is not a command
    matcher: str = ""  # in the words of its origin
    timeout: float | None = None  # seconds
    folder: str = ""


class Permit(Struct, frozen=True):
    """One rule on what a model may do. Only the assistant that it was written for has a form for an `other` one."""

    decision: Decision
    tool: Literal["read", "command", "other"]
    pattern: str
    written: str = ""  # in the words of its origin

    def __str__(self) -> str:
        verb = {"deny": "deny", "ask": "ask before", "allow": "allow"}[self.decision]
        return f"{verb} {'reading ' if self.tool == 'read' else ''}`{self.pattern}`"


class Permissions(Item, frozen=True, kw_only=True):
    kind = "permission"

    rules: tuple[Permit, ...]
    allows: bool = False  # these rules need consent
    asked: tuple[str, ...] = ()  # the commands that they must not allow, because the same file wants them asked about
    denied: tuple[str, ...] = ()  # and those that it denies


class Note(Struct, frozen=True):
    """Something that the user should know about an item. Notes with the same text are shown as one."""

    text: str
    item: str = ""
    skipped: bool = False  # the item is not installed at all


def _covers(denied: str, tool: str) -> bool:
    """`mcp__db` and `mcp__db__*` stand for each of that server's tools."""
    name = tool.partition("(")[0]
    return fnmatchcase(name, denied) or name.startswith(f"{denied}__") or denied.startswith(name.rstrip("_*") + "__")


def slug(name: str, keep: str = "") -> str:
    """A name that every assistant and file system accepts."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return re.sub(f"[^a-z0-9{keep}]+", "-", plain).strip(f"-{keep}")
