"""The tables of an assistant.toml. Their keys are the fields below, and docs/guide/extending.md has an example."""

from typing import Any, Literal

from msgspec import Struct, field

Words = tuple[str, ...]
Tools = dict[str, Words]  # for each of an assistant's tools, the Claude Code tools that it does the work of


class Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Kind(Table, frozen=True, kw_only=True):
    """Where one kind of item goes, and in what form. With no path for a place, it is left out there."""

    user: str = ""  # relative to the assistant's root
    project: str = ""
    absent: str = ""  # why, where it has no path
    keeps: Words = ()  # fields that it spells as we do
    keys: dict[str, str] = {}  # our name for a field, and its own
    units: dict[str, float] = {}  # for a field of its own, how many of our units make one of its
    quirks: Words = ()


class TextKind(Kind, frozen=True, kw_only=True):
    extension: str = ".md"
    user_also: Words = ()  # where else the user may keep their own. These are only read.
    project_also: Words = ()
    project_former: Words = ()  # what a team has here is imported, but the assistant cannot be counted on to load it
    declared_text: str = ""  # the key of an item's text, if items can also stand in the files that hold its servers


class Agents(TextKind, frozen=True, kw_only=True):
    dialect: Literal["markdown", "toml", "lines"] = "markdown"
    tools: Literal["text", "list", "denials", "none"] = "none"  # how it takes a list of tools
    server_tools: Literal["", "slashed", "prefixed"] = ""  # in that list: SERVER/TOOL, or mcp_SERVER_TOOL
    read_only: dict[str, Any] = {}  # what stands in for a list that has no tool that writes
    read_only_note: str = ""
    offline: dict[str, Any] = {}  # what stands in for a list that has no tool for the web


class Commands(TextKind, frozen=True, kw_only=True):
    dialect: Literal["markdown", "toml", "skill"] = "markdown"  # a hidden skill needs no path of its own
    fills_in: bool = False  # it runs inline shell commands and numbers arguments, as Claude Code does
    first_argument: int | None = None  # whether the first is $0 or $1, where that is known


class Register(Table, frozen=True, kw_only=True):
    """A list in a config file, which has to name our folder of rules for them to be read."""

    key: str
    user: Words = ()  # of these files, the first that has the list hides the rest. The last is the usual one.
    project: Words = ()


class Rules(TextKind, frozen=True, kw_only=True):
    dialect: Literal["paths", "apply-to", "trigger", "mdc", "inclusion"] = "paths"
    has_scopes: bool = True  # if not, it sends every rule in every request
    listed_in: Register | None = None


class Skills(TextKind, frozen=True, kw_only=True):
    hidden_by: dict[str, str] = {}  # the files that hide a skill from the model, where its header does not
    folders_as: str = ""  # another assistant that reads these skills, and merges those whose folders have one name
    lists_copies: bool = False  # it shows a skill twice if it finds it twice
    project_aside: str = ""  # where skills go when a peer that lists copies reads `project`


class Servers(Kind, frozen=True, kw_only=True):
    table: str = "mcpServers"
    dialect: Literal["usual", "command-list", "extension", "url-by-transport"] = "usual"
    user_also: Words = ()  # other files that may hold the user's servers. These are only read.
    project_also: Words = ()
    in_vs_code: str = ""  # the project's file from which it gets its servers in that editor. It is only read.
    replaced_by: str = ""  # the name of a file beside it that is used in its place, if the user has that
    expands: Words | None = None  # the fields in which it fills in a variable, if not all
    expands_in_project: Words | None = None  # where those are fewer
    expands_defaults: bool = True  # as in ${NAME:-text}
    active_text: str = ""  # a pattern for a value that it would run, or replace with a file's content
    # Each transport that it has, and its `type` if it wants one.
    types: dict[str, str] = field(default_factory=lambda: {"stdio": "", "http": ""})
    other_built_ins: Words = ()  # its own tools besides the spec's `tools`, so not a server's when they are excluded
    refuses_mixed_transports: bool = False  # such as `env` beside a `url`
    defaults: dict[str, Any] = {}
    project_as: str = ""  # the assistant whose file it reads in a project, and so whose dialect


class Hooks(Kind, frozen=True, kw_only=True):
    dialect: Literal["nested", "flat", "named", "listed"] = "nested"
    seed: str = ""  # what a new file starts from
    replaced_by: str = ""  # the name of a file of nothing but events, which is used in its place if the user has it
    user_also: str = ""  # a glob for the user's other files of hooks
    events: dict[str, str] = {}  # our name for an event, and its own
    other_events: dict[str, str] = {}  # more of its own names, each with ours, or with "" if we have none
    other_keys: dict[str, str] = {}  # the same for fields
    types: Words = ("command",)
    is_typed: bool = True  # a handler says its `type`
    tools: Tools | None = None  # for matchers, where they differ from the spec's `tools`
    matchers: Literal["ours", "regex"] = "regex"  # for tools. Ours are Claude Code's, names and all.
    mcp_tool: str = ""  # a server's tool in a matcher, with {server} and {tool}
    folds_hyphens: bool = False  # into underscores, in both of those
    causes: Literal["pattern", "word", "none"] = "none"  # what a matcher can be on an event that is not about a tool
    fires_on: dict[str, Words] = {}  # all that such an event fires for, where it heeds no matcher
    variables: Words = ()  # those that it sets to the project's folder
    marker: str = ""  # a variable that no other assistant sets for a hook
    starts_in_root: bool = False  # the user's own hooks start in the assistant's root, not in the project
    starts_in_plugin: bool = False
    uses_powershell: bool = False  # for a hook's command, on Windows
    user_relay: str = ""  # a folder for the scripts that translate its JSON, if that is not Claude Code's
    project_relay: str = ""
    relays_only_calls: bool = False  # its JSON differs only in the names of tools
    dispatchers: Words = ()  # it runs an event's scripts that have these endings, and never reads our file of hooks
    unheard: Words = ()  # the events on which it ignores a hook's answer
    forgets_stops: bool = False  # it gives a Stop hook no `stop_hook_active`
    matches_prompts: bool = False  # a matcher on UserPromptSubmit is tried on the prompt
    moved_by: str = ""  # a variable under which it does not look in `user`
    remembered_in: Words = ()  # the user's file and its table, to which it adds the folder of each plugin with hooks
    signs: Words = ()  # text which suggests that a file of hooks was written for it
    note: str = ""
    user_note: str = ""
    project_note: str = ""
    tool_note: str = ""


class Permissions(Kind, frozen=True, kw_only=True):
    """With `lists` and `wildcards` its place is a file of settings. With the other dialects it is a folder."""

    dialect: Literal["lists", "wildcards", "prefixes", "policies", "guard"] = "lists"
    user_later: Words = ()  # the files that it reads after that one, in their order
    project_later: Words = ()
    shell: str = "Bash"  # its name for the shell in a list
    aliases: dict[str, str] = {}  # its other names for that and for `Read`
    by_first_words: bool = False  # a command without a star stands for itself with any arguments
    has_stars: bool = True  # in a command
    never_sees: str = ""  # a pattern for what it takes out of a command before it tries the rules
    colon_after_program: bool = False  # it spells `git push` as `git:push`
    absolute: str = "/"  # how a path from the top of the disk starts
    covers_folders: bool = False  # a folder's name stands for all that is in it
    can_ask: bool = False
    user_seed: str = ""
    project_seed: str = ""
    settings: str = ""  # the file beside the folder that chooses a profile or names the policies
    guarded_tools: str = ""  # the matcher of our own hook
    windows_key: str = ""  # the field of a hook that holds its command for Windows
    warning_key: str = "systemMessage"  # the field of a hook's answer that is shown
    note: str = ""  # what its denials really stop
    project_note: str = ""
    enforced: str = ""  # said of paths that its sandbox denies
    unenforced: str = ""
    allowing_note: str = ""
    no_allowing: str = ""  # why commands are not allowed in it


class Instructions(Table, frozen=True, kw_only=True):
    """The file of always-on text that the user keeps. Our rules go in it as a block, if `user` or `project` is set."""

    user: str = ""
    project: str = ""
    override: str = ""  # replaces `user` if it holds any text
    fallback: str = ""  # is read while there is no `user`, which we then do not create
    project_fallbacks: Words = ()  # the same for `project`. If we create that, our block takes in their text.
    named_in: Words = ()  # a project's config file and its list, which can name the top folder's fallback instead
    project_beside: Words = ()  # the other assistants' files that it reads as well as AGENTS.md
    user_also: Words = ()  # other assistants' files that it reads
    own: str = ""  # the user's file, where our rules go elsewhere
    user_limit: int = 0  # the bytes of it that are read
    project_limit: int = 0
    limit_key: str = ""  # the key beside a project's servers that raises `project_limit`
    imports: str = ""  # the line by which `project` takes in another {file} of its folder
    follows_any_import: bool = False  # in the user's file, wherever an `@path` leads
    project_also: Words = ()  # where else a team keeps such text for it. These are only read, by `import`.
    entry: str = ""  # a template beside the spec, around the built-in rules
    quirks: Words = ()


class Plugin(Table, frozen=True, kw_only=True):
    """A folder of the user's root that is loaded only if it has these files."""

    folder: str
    files: dict[str, str]


class Plugins(Table, frozen=True, kw_only=True):
    """How it takes the plugins that were written for it whole. Paths other than `user` are inside a plugin."""

    user: str = ""  # the folder of the user's root in which it finds them
    manifest: str = ""
    hooks: str = ""
    servers: str = ""
    programs: Words = ()  # the other files and folders that it starts programs from
    inert: Words = ()  # the manifest's fields that run nothing. Every other needs consent.
    extras: Words = ()  # the manifest's fields that are lost when a plugin is taken apart


class Files(Table, frozen=True, kw_only=True):
    """Where in the user's root the files that a pack's items share go, so that the model can read them."""

    parent: str = ""
    setting: Words = ()  # a config file, and the key of a list in it that lets the model read a folder
    value: str = "{folder}"
    absolute: str = ""  # what goes before a folder that is outside the home
    note: str = ""
    only_active_skills: bool = False  # the model cannot read the files of a skill that it has not started


class Project(Table, frozen=True, kw_only=True):
    also_reads: Words = ()  # other assistants' places
    unless: Words = ()  # files that stop it from reading AGENTS.md. So the first that is free gets a copy of that.
    stays_at_top: bool = False  # it is not known to read the AGENTS.md of a folder below where it starts
    advice: str = ""


class NotImported(Table, frozen=True, kw_only=True):
    """Where guards can be that `import` does not read. Each is a glob for files, with `#KEY KEY` for their keys."""

    user: Words = ()
    project: Words = ()


class Context(Table, frozen=True, kw_only=True):
    """Bytes that each item adds to every request, besides its own name, description or text."""

    first_agent: int = 0
    agent: int = 0
    agent_names: int = 1  # how often it says an agent's name
    skill: int = 0
    skill_descriptions: bool = True
    first_rule: int = 0
    rule: int = 0
    scoped_rule: int = 0
    fitted: Literal["", "agent", "command"] = ""  # a kind that costs too much for all of them to be installed
    skill_budget: int = 0
    over_budget: str = ""
    rule_limit: int = 0


class Trap(Table, frozen=True, kw_only=True):
    """A value in a config file that `doctor` warns of."""

    key: Words
    value: Any
    warning: str
