"""An assistant as its assistant.toml describes it: the keys at the top, and the tables of tables.py."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import field

from agent_assistant.assistants.tables import (
    Agents,
    Commands,
    Context,
    Files,
    Hooks,
    Instructions,
    Kind,
    NotImported,
    Permissions,
    Plugin,
    Plugins,
    Project,
    Rules,
    Servers,
    Skills,
    Table,
    Tools,
    Trap,
    Words,
)


class Spec(Table, frozen=True, kw_only=True):
    # Who it is and where it lives.
    name: str
    title: str
    root: str  # relative to the home
    order: int = 1000
    aliases: Words = ()
    programs: Words = ()
    package: str = ""  # where other programs have the same name, a part of the real path of its own
    only_if_found: bool = False  # `install --all` passes over it unless it is on the machine
    root_variable: str = ""
    # Variables that name a folder above the root, each with the rest of the way.
    root_below: dict[str, str] = field(default_factory=dict)
    variable_is_home: bool = False
    beside: str = ""  # the one file that it keeps outside its root
    traces: Words = ()  # what shows that it has run, where the root alone does not
    shares_instructions_with: str = ""
    pack_folder: str = ""  # the files of a pack that are in this folder were written for it
    pack_endings: Words = ()  # as were those whose path matches one of these globs
    manifests: Words = ()  # and the programs of a plugin that has one of these

    # What it loads, and how.
    delegate: str = "Start a subagent by its name."
    runner_advice: str = "If you or a subagent cannot open FILE, print it with the shell and use its whole text."
    prefix: str = "/"
    separator: Literal["-", ":", "_", "."] = "-"
    arguments: str = "(the text that the user typed with this command)"
    builtin_agents: frozenset[str] = frozenset()
    builtin_commands: frozenset[str] = frozenset()
    peers_commands: frozenset[str] = frozenset()  # see `spec_among`
    reads_home_of: Words = ()  # assistants whose skills it loads, and would list twice under two names
    npm_package: Words = ()  # what the npm package of our name leaves in the root
    refuses_bom: bool = False
    config_seed: str = ""  # what a new config file starts from, where the assistant would add that itself
    traps: tuple[Trap, ...] = ()
    tools: Tools = field(default_factory=dict)
    agent: Agents = Agents()
    command: Commands = Commands()
    rule: Rules = Rules()
    skill: Skills = Skills()
    server: Servers = Servers()
    hook: Hooks = Hooks()
    permission: Permissions = Permissions()
    instructions: Instructions = Instructions()
    plugin: Plugin | None = None
    plugins: Plugins = Plugins()
    files: Files = Files()
    any_script: Words = ()  # the kinds of item whose names need not be in Latin letters
    project: Project = Project()
    not_imported: NotImported = NotImported()
    context: Context = Context()

    @property
    def override(self) -> Path | None:
        for variable, rest in ({self.root_variable: ""} | self.root_below).items():
            if variable and (value := os.environ.get(variable, "").strip()):
                return Path(os.path.abspath(os.path.expanduser(value)), rest)
        return None

    def home(self) -> Path:
        """What `~` means to this assistant."""
        return (self.variable_is_home and self.override) or Path.home()

    def user_root(self) -> Path:
        return (not self.variable_is_home and self.override) or self.home() / self.root

    def is_on_machine(self) -> bool:
        traces = (os.path.normpath(self.user_root() / trace) for trace in self.traces or ("",))
        programs = filter(None, map(shutil.which, self.programs))
        return any(map(os.path.exists, traces)) or any(self.package in _origin(one) for one in programs)

    def kind(self, name: str) -> Kind:
        table: Kind = getattr(self, name)
        return table

    @property
    def hides_skills(self) -> bool:
        """Whether a skill can be kept from the model until it is typed."""
        return "disable-model-invocation" in self.skill.keeps

    @property
    def repeats_skills(self) -> bool:
        """Whether it would list another assistant's commands, which are skills, beside its own."""
        return self.skill.lists_copies or self.command.dialect != "skill" or not self.hides_skills

    def command_name(self, name: str) -> str:
        """`cook:hard` in this assistant's spelling. A built-in is never shadowed."""
        spelled = name.replace(":", self.separator)
        return f"{spelled}{self.separator}auto" if spelled in self.builtin_commands else spelled

    def typed(self, name: str) -> str:
        return self.prefix + self.command_name(name)

    def skill_name(self, name: str) -> str:
        return f"{name}-skill" if name in self.builtin_commands or name in self.peers_commands else name

    def agent_name(self, name: str) -> str:
        return f"{name}-agent" if name in self.builtin_agents else name

    def leaves_unchanged(self, names: list[str]) -> bool:
        """Whether the methods above change none of these names, whatever they name."""
        taken = {*self.builtin_commands, *self.peers_commands, *self.builtin_agents}
        return taken.isdisjoint(names) and ":" not in "".join(names)


def _origin(program: str) -> str:
    """Where a program on PATH leads. On Windows npm makes no link, but a batch file that holds the path."""
    if program.lower().endswith(".cmd"):
        with suppress(OSError):
            return program + Path(program).read_text("utf-8", errors="replace")
    return os.path.realpath(program)
