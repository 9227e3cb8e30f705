"""Which files of a pack are items where no manifest says, going by the layouts that published collections use."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.content.items import TEXT_KINDS
from agent_assistant.content.read.tree import Tree, with_parents

KIND_OF_FOLDER = {
    **dict.fromkeys(("agents", "subagents"), "agent"),
    **dict.fromkeys(("commands", "prompts"), "command"),
    **dict.fromkeys(("rules", "instructions"), "rule"),
    "teams": "team",
    "workflows": "workflow",
}
KIND_OF_TOP_FOLDER = {"agent": "agent", "command": "command", "droids": "agent", "steering": "rule"}
KIND_OF_ENDING = {
    **dict.fromkeys((".agent.md", ".chatmode.md"), "agent"),
    **dict.fromkeys((".instructions.md", ".mdc", ".cursorrules"), "rule"),
    ".prompt.md": "command",
}
_ENDINGS = tuple(KIND_OF_ENDING)
KIND_OF_FILE = {
    **dict.fromkeys((".mcp.json", "mcp.json", "mcp.jsonc"), "server"),
    **dict.fromkeys(("hooks.json", "hooks.jsonc", "hooks/hooks.json"), "hook"),
}
PERMISSIONS = r"(?:[^/]+\.)?permissions\.(?:toml|jsonc?|rules)|rules/[^/]+\.rules|policies/[^/]+\.toml"
SETTINGS = ("settings.json", "cli.json")
INSTRUCTION_FILES = ("agents.md", "claude.md", "gemini.md", "copilot-instructions.md")
PAPERWORK = re.compile(r"(readme|licen[cs]e|changelog|contributing|code.of.conduct)(\.[\w-]+)*\.md$")
NOT_CONTENT = frozenset({"docs", "test", "tests", "fixtures", "examples"})
SKILL_PARTS = frozenset({"assets", "references", "resources", "scripts", "templates"})
APM = ".apm"
OLDER_SHARED = ".agent"  # before .agents
# Here a workflow in Markdown is a command. In .github/ it is a job for CI.
COMMANDS_AS_WORKFLOWS = (".agent/", ".agents/", ".cline/", ".kilo/", ".windsurf/")


class Found(Struct, frozen=True):
    kind: str
    path: str
    name: str  # from the path; the file's own header may give another
    base: str = ""  # the folder that its layout starts from
    guessed: bool = False  # it counts only if its header names and describes it
    plugin: str = ""
    text: str = ""  # if it stands inside a manifest, and has no file of its own
    fault: str = ""  # why it cannot be read


def guess_items(tree: Tree, bases: set[str], set_ups: set[str], *, templated: bool) -> list[Found]:
    """`bases` are the folders that each have a layout of their own. `set_ups` are those that assistants read."""
    if tree.below(".rulesync"):
        bases = {".rulesync/"}  # the rest of such a repository is generated from this folder
    found = _without_aliases(tree, list(_classify(tree, bases, templated)))
    if top := next((item for item in found if item.kind == "skill" and "/" not in item.path), None):
        return [top, *_beside_a_top_skill([item for item in found if item is not top])]
    if bases == {""}:
        found = _with_set_ups(tree, found, set_ups, templated)
    if all(item.guessed or item.kind == "permission" for item in found):
        found += [item for item in in_dot_folders(tree, templated=templated) if item.kind == "skill"]
    if any(item.kind == "agent" and not item.guessed for item in found):
        found = [item for item in found if not item.guessed or item.base]
    return _told_apart(found)


def _told_apart(found: list[Found]) -> list[Found]:
    """`rules/api/general.mdc` and `rules/git/general.mdc` are two rules, so each gets its folders into its name."""
    joints = {"rule": "-", "command": ":"}
    alike: dict[tuple[str, str, str], list[Found]] = {}
    for item in found:
        if item.kind in joints and item.path.lower().endswith(_ENDINGS) and (top := _kind_folder(item.path)[0]):
            alike.setdefault((item.kind, item.name, top), []).append(item)
    names = {
        item.path: joints[item.kind].join([*_kind_folder(item.path)[1], item.name])
        for group in alike.values()
        for item in group
        if len(group) > 1
    }
    return [replace(item, name=names[item.path]) if item.path in names else item for item in found]


def _with_set_ups(tree: Tree, found: list[Found], set_ups: set[str], templated: bool) -> list[Found]:
    """Beside a collection, `.claude/` and the like are its maintainers' own set-up. Alone, they are the content."""
    outside = [item for item in found if item.kind not in ("server", "permission") and not item.guessed]
    if not all(map(_is_stray, outside)):
        return found
    package = list(_classify(tree, {f"{APM}/"}, templated)) if tree.below(APM) else []
    is_a_package = not all(item.guessed for item in package)  # the assistants' folders are then generated from it
    inside = package if is_a_package else list(_classify(tree, set_ups, templated))
    inside.sort(key=_age)
    if not outside:
        return [*found, *inside]
    held = Counter(item.kind for item in inside if not item.guessed)
    strays = Counter(item.kind for item in outside)
    if any(count >= held[kind] for kind, count in strays.items()):
        return found
    return [*inside, *found]  # the first of a name is used, and a stray is often an old copy


def _age(found: Found) -> tuple[bool, bool]:
    """Of two with one name, the one in an older kind of folder gives way."""
    return found.base == f"{OLDER_SHARED}/", found.path.startswith(f"{found.base}workflows/")


def _is_stray(found: Found) -> bool:
    """Whether nothing but its ending makes it an item."""
    return found.path.lower().endswith(_ENDINGS) and not _kind_folder(found.path)[0]


def _kind_folder(path: str) -> tuple[str, list[str]]:
    """The outermost folder around a file that is named for a kind, if any, and the folders between the two."""
    folders = path.lower().split("/")[:-1]
    for depth, folder in enumerate(folders, 1):
        if folder in KIND_OF_FOLDER or folder in KIND_OF_TOP_FOLDER:
            return "/".join(folders[:depth]), folders[depth:]
    return "", []


def all_as_commands(tree: Tree) -> list[Found]:
    """For a pack that is itself a folder of commands."""
    found = []
    for path in tree.sizes:
        *folders, name = parts = path.lower().split("/")
        is_content = parts[0] not in (*NOT_CONTENT, *INSTRUCTION_FILES) and all(part[0] != "." for part in parts)
        if is_content and name.endswith(".md") and (item := _file_item(path, ["commands", *folders], name, "")):
            found.append(item)
    return found


def in_dot_folders(tree: Tree, *, templated: bool) -> list[Found]:
    """The agents, commands, rules and skills in a dot folder at the top, such as `.claude/`."""
    hidden = {path.partition("/")[0] + "/" for path in tree.sizes if path.startswith(".") and "/" in path}
    found = _classify(tree, hidden, templated) if hidden else ()
    return [item for item in found if item.kind in TEXT_KINDS and not item.guessed]


def is_conventional(found: Found) -> bool:
    """Whether it is a skill, or lies where anyone would look for an item."""
    path = found.path.removeprefix(found.base).lower()
    return found.kind in ("skill", "permission") or path in KIND_OF_FILE or path.partition("/")[0] in KIND_OF_FOLDER


def _without_aliases(tree: Tree, found: list[Found]) -> list[Found]:
    """A link to a skill's folder gives that skill a second path, and makes no second skill."""
    skills = {item.path for item in found if item.kind == "skill"}
    aliases = {
        posixpath.join(link, "SKILL.md") for link, folder in tree.links.items() if f"{folder}/SKILL.md" in skills
    }
    return [item for item in found if item.path not in aliases]


def _beside_a_top_skill(found: list[Found]) -> list[Found]:
    """A lone skill keeps prompts and rules for its own use. With more skills, the pack is a collection."""
    skills = [item for item in found if item.kind == "skill" and item.path.partition("/")[0] not in SKILL_PARTS]
    others = [item for item in found if item.kind != "skill" and is_conventional(item)]
    if skills:
        return [*skills, *others]
    return [replace(item, guessed=True) for item in others if item.kind == "agent"]


def _classify(tree: Tree, bases: set[str], templated: bool) -> Iterator[Found]:
    paths = [path for path in (*tree.sizes, *tree.escapes) if not tree.is_mounted(path)]
    skill_files = {path for path in paths if _is_skill_file(path, templated)}
    skills = {path.rpartition("/")[0] for path in skill_files}

    @cache
    def layout_of(folder: str, is_skill: bool) -> tuple[str, list[str]] | None:
        """Where its layout starts, and the folders from there on. None if such a file in it is no item."""
        parents = with_parents(folder)  # not the top of the pack, whose SKILL.md does not own all that is there
        if len(skills.intersection(parents)) > is_skill:
            return None  # one of a skill's own files
        base = next((place for place in (*(f"{parent}/" for parent in parents), "") if place in bases), None)
        if base is None:
            return None
        folders = f"{folder}/"[len(base) :].lower().split("/")[:-1] if folder else []
        # A dot folder among the skills is a category, as in skills/.curated/.
        above_skills = folders[: folders.index("skills")] if "skills" in folders else folders
        if any(part[0] == "." for part in (above_skills if is_skill else folders)) or (
            folders and folders[0] in NOT_CONTENT and not (is_skill and len(folders) == 1)
        ):
            return None
        return None if templated and any(part[0] == "_" for part in folders) else (base, folders)

    for path in paths:
        (folder, _, name), is_skill = path.rpartition("/"), path in skill_files
        layout = layout_of(folder, is_skill)
        if not layout or (templated and name[0] == "_"):
            continue
        (base, folders), name = layout, name.lower()
        if is_skill:
            yield Found("skill", path, folder.rpartition("/")[2], base)
        elif path in tree.escapes and (name in (*KIND_OF_FOLDER, "skills") or {*folders} & {*KIND_OF_FOLDER, "skills"}):
            yield Found("skill", path, name, base)
        elif not name.endswith(".md") and (setting := _setting(tree, path, base)):
            yield setting
        elif item := _file_item(path, folders, name.removesuffix(".j2") if templated else name, base):
            yield item


def _setting(tree: Tree, path: str, base: str) -> Found | None:
    """A file of servers, hooks or permissions."""
    inner = path[len(base) :].lower()
    if kind := KIND_OF_FILE.get(inner):
        return Found(kind, path, "", base)
    if _holds_permissions(tree, path, inner):
        words = re.split(r"[./]", path.lower())[:-1]
        return Found("permission", path, " ".join(word for word in words if word != "permissions"), base)
    if found := re.fullmatch(r"([\w-]+)\.mcp\.json|hooks/([\w-]+)\.hooks\.json", inner):
        return Found("server" if found[1] else "hook", path, found[2] or "", base)
    folder, _, name = inner.rpartition("/")
    if base == ".github/" and folder == "hooks" and name.endswith(".json"):
        return Found("hook", path, name.removesuffix(".json"), base)
    return None


def _holds_permissions(tree: Tree, path: str, inner: str) -> bool:
    """Other programs have settings and policies too."""
    if inner in SETTINGS:
        return path in tree.sizes and b'"permissions"' in tree.data(path)
    if inner.startswith("policies/") and not path.startswith(".gemini/"):
        return False
    return bool(re.fullmatch(PERMISSIONS, inner)) and (not inner.startswith("rules/") or path.startswith(".codex/"))


def _is_skill_file(path: str, templated: bool) -> bool:
    return path.rpartition("/")[2].lower().removesuffix(".j2" if templated else "") == "skill.md"


def is_paperwork(name: str, kind: str | None) -> bool:
    """`kind` is that of its folder. Among items, `changelog.md` is one more and `CHANGELOG.md` is not."""
    if not PAPERWORK.match(name.lower()):
        return False
    if name[0].isupper():
        return True
    if name.endswith(_ENDINGS) or kind == "command":
        return False
    return kind is None or name.startswith("readme")


def is_readme(path: str, kind: str) -> bool:
    name = path.rpartition("/")[2]
    return name.lower().startswith("readme") and is_paperwork(name, kind)


def _file_item(path: str, folders: list[str], name: str, base: str) -> Found | None:
    if name == "copilot-instructions.md":
        return Found("rule", path, "instructions", base)
    named = next(filter(KIND_OF_FOLDER.__contains__, folders), None)
    at = folders.index(named) if named else None
    kind = KIND_OF_FOLDER[folders[at]] if at is not None else None
    if at is None and folders and folders[0] in KIND_OF_TOP_FOLDER and name not in INSTRUCTION_FILES:
        at, kind = 0, KIND_OF_TOP_FOLDER[folders[0]]
    if kind == "workflow" and base in COMMANDS_AS_WORKFLOWS and name.endswith(".md"):
        kind = "command"
    if is_paperwork(path.rpartition("/")[2].removesuffix(".j2"), kind):
        return None
    if name.endswith(_ENDINGS):
        ending = next(filter(name.endswith, _ENDINGS))
        return Found(KIND_OF_ENDING[ending], path, name.removesuffix(ending) or (folders or ["cursorrules"])[-1], base)
    stem, extension = posixpath.splitext(name)
    if kind is None or at is None:
        return Found("agent", path, stem, base, True) if extension == ".md" and name not in INSTRUCTION_FILES else None
    if extension == ".toml" and kind != "rule" and (at == 0 or kind in ("agent", "command")):
        return Found(kind, path, ":".join([*folders[at + 1 :], stem]) if kind == "command" else stem, base)
    if extension != ".md" or kind in ("team", "workflow"):
        return None
    below = folders[at + 1 :] if kind != "agent" else []
    return Found(kind, path, (":" if kind == "command" else "-").join([*below, stem]), base)
