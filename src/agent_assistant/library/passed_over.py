"""What an author might expect to be installed from a pack, and is not."""

import re
from collections.abc import Iterator

from agent_assistant.content.items import Note
from agent_assistant.content.read.layouts import INSTRUCTION_FILES, NOT_CONTENT, is_conventional
from agent_assistant.content.read.tree import Tree
from agent_assistant.content.selection import matches, plugin_names
from agent_assistant.library.contents import Contents

SET_UP = (*INSTRUCTION_FILES, r"settings\.json", r"hooks/(.+/)?hooks\.json", r"policies/.+\.toml")
EXPECTED = rf"(?i)(\.\w+/)?({'|'.join(SET_UP)})|[^_]+\.md\.j2"


def passed_over(contents: Contents) -> Iterator[Note]:
    tree, selection = contents.tree, contents.selection
    for folder in missing_submodules(tree):
        yield Note("is a submodule that was not fetched, so what it holds is missing", folder, skipped=True)
    if selection.only or selection.plugin:  # the user has said what they expect
        return
    # A plugin's prompts/ is for its own skills and scripts to read.
    undeclared = [one.path for one in contents.undeclared if is_conventional(one) and "prompts/" not in one.path]
    for path in undeclared:
        yield Note("no manifest declares it; `--include PATH` takes it all the same", path)
    names = {(one.kind, one.name) for one in contents.found}  # a dot folder often holds copies of these
    hidden = [one.path for one in contents.hidden if (one.kind, one.name) not in names]
    for path in hidden:
        yield Note("is taken for the repository's own set-up; `--include PATH` takes it all the same", path)
    known = {*undeclared, *hidden, *(one.path for one in contents.found)}
    for path in tree.sizes:
        if path not in known and re.fullmatch(EXPECTED, path) and not path.startswith((".vscode/", "@")):
            yield Note("is not a part of a pack, so it is not installed", path)
    for one in contents.found:
        if one.kind == "permission" and one.path.endswith("settings.json"):
            yield Note("only its lists of permissions are installed", one.path)
    for entry in contents.entries:
        is_absent = entry.remote and entry.name not in contents.fetched
        if is_absent and not matches(selection.exclude, plugin_names(entry.name, "")):
            yield Note("is in another repository; `--include NAME` fetches it", f"plugin {entry.name}")


def missing_submodules(tree: Tree) -> list[str]:
    missing = []
    for file in (path for path in tree.sizes if path.rpartition("/")[2] == ".gitmodules"):
        paths = re.findall(r'(?m)^\s*path\s*=\s*"?(.*?)"?\s*$', tree.data(file).decode(errors="replace"))
        folders = [file.removesuffix(".gitmodules") + path for path in paths if path.split("/")[0] not in NOT_CONTENT]
        missing += [folder for folder in folders if not tree.below(folder)]
    return missing
