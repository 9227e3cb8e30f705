"""The mistakes in a spec that its types do not catch. Above all, no path may lead out of the assistant's folders."""

import re
from collections.abc import Container, Iterator
from pathlib import Path

from agent_assistant.assistants.quirks import QUIRKS
from agent_assistant.assistants.spec import Spec
from agent_assistant.content.items import KINDS

CONFIG_FILES = (".json", ".toml", ".yaml")
BESIDE = r"\.\./[\w.-]+\.(json|toml)|~/\.agents/plugins/[\w-]+/hooks/hooks\.json"


def faults_of(spec: Spec, folder: Path, known: Container[str]) -> Iterator[str]:
    """`known` are the names of all assistants."""
    for key, path in _paths(spec):
        if not _stays_inside(path):
            yield f"`{key}` must be a relative path with forward slashes and no `..` or `~`, not {path!r}"
    if spec.beside and not re.fullmatch(BESIDE, spec.beside):
        yield "`beside` must be a JSON or TOML file next to the root, such as ../.tool.json, or a plugin's hooks.json"
    for_hooks = CONFIG_FILES[:2] if spec.hook.dialect == "listed" else (".json",)
    for key, endings in (("server", CONFIG_FILES), ("hook", for_hooks), ("instructions", (".md",))):
        table = getattr(spec, key)
        if not all(path.endswith(endings) for path in (table.user, table.project) if path):
            yield f"the files of [{key}] must end in {' or '.join(endings)}"
    for key in (*KINDS, "instructions"):
        table = getattr(spec, key)
        for quirk in {*table.quirks} - QUIRKS.get(key, {}).keys():
            yield f"[{key}] has no quirk named {quirk}"
        if not re.fullmatch(r"(\.\w+)+", getattr(table, "extension", ".md")):
            yield f"`{key}.extension` must be a file's ending, such as .md"
    for other in (spec.shares_instructions_with, spec.skill.folders_as, spec.server.project_as, *spec.reads_home_of):
        if other and other not in known:
            yield f"there is no assistant named {other}"
    if spec.instructions.entry and not (folder / spec.instructions.entry).is_file():
        yield f"there is no {spec.instructions.entry} beside it"


def _paths(spec: Spec) -> Iterator[tuple[str, str]]:
    yield "root", spec.root
    optional = {
        f"{key}.{place}": getattr(getattr(spec, key), place)
        for key in (*KINDS, "instructions")
        for place in ("user", "project")
    }
    optional |= {f"instructions.{key}": getattr(spec.instructions, key) for key in ("override", "fallback", "entry")}
    optional["skill.project_aside"] = spec.skill.project_aside
    optional |= {f"{key}.replaced_by": getattr(spec, key).replaced_by for key in ("server", "hook")}
    optional["instructions.own"] = spec.instructions.own.removeprefix("../")  # it is only read
    optional |= {f"hook.{key}": getattr(spec.hook, key) for key in ("user_relay", "project_relay")}
    for key in ("server.user", "hook.user"):
        if optional[key] == spec.beside:
            del optional[key]
    yield from ((key, path) for key, path in optional.items() if path)
    yield from (("skill.hidden_by", path) for path in spec.skill.hidden_by)
    yield from (("permission", path) for path in (*spec.permission.user_later, *spec.permission.project_later))
    yield from (("hook.dispatchers", f"event{ending}") for ending in spec.hook.dispatchers)
    yield from (("not_imported", place.removeprefix("~/")) for place in spec.not_imported.user)
    yield from (("not_imported", place) for place in spec.not_imported.project)
    yield from (("hook.remembered_in", path) for path in spec.hook.remembered_in[:1])
    yield from (("instructions.named_in", path) for path in spec.instructions.named_in[:1])
    yield from (("npm_package", path) for path in spec.npm_package)
    yield from (("root_below", path) for path in spec.root_below.values())
    if register := spec.rule.listed_in:
        yield from (("rule.listed_in", path) for path in (*register.user, *register.project))
    if spec.plugin:
        yield from (("plugin", path) for path in (spec.plugin.folder, *spec.plugin.files))


def _stays_inside(path: str) -> bool:
    parts = path.lower().split("/")
    return not ({"", ".", "..", ".git"} & {*parts} or re.search(r"[\\:\0]|\A[~$]", path))
