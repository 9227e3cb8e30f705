"""What a pack's items point to that the pack does not hold."""

import os
import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from agent_assistant.assistants.dialects import roots
from agent_assistant.content.items import Hook, Item, Note, Server, Skill
from agent_assistant.library.pack import Pack

# A file's name, with an ending. One that goes on with a placeholder or a glob is only a pattern.
_FILE = r"((?:[\w.@%-]+/)*[\w@%-][\w.@%-]*\.[A-Za-z]\w{0,5})(?![\w/*<{$\[-]|\.\w)"
_FROM_THE_PLUGIN = re.compile(rf"(?:{roots.REFERENCE}|\$\{{extensionPath\}})\"?/{_FILE}")
_FROM_THE_SKILL = re.compile(rf"(?:\$\{{CLAUDE_SKILL_DIR\}}|\{{baseDir\}})/{_FILE}")
_LINK = re.compile(rf"\]\({_FILE}(?:#[^)]*)?\)")
_MENTION = re.compile(rf"`(?=(?:\./)?references/){_FILE}`")
_CALL = re.compile(r"""(?:(?<![\w/.])/|subagent_type["']?\s*[:=]\s*["']?)([\w-]+):([\w-]+(?::[\w-]+)*)(?![\w*<{-])""")
_EXAMPLE = re.compile(r"(?im)(?:\bexamples?\W*:|\be\.g\.|\bfor example\b).*")
_FENCED = re.compile(r"(?ms)^[ \t]*(`{3,}|~{3,}).*?^[ \t]*\1")


def dead_references(pack: Pack, items: list[Item]) -> Iterator[Note]:
    names = {(item.plugin, item.name.split(":")[-1]) for item in (*items, *pack.all_left_out())}
    for plugin, base in pack.contents.bases.items():  # Claude Code's scripted workflows are typed like commands
        names |= {(plugin, posixpath.splitext(file)[0]) for file in pack.tree.below(f"{base}workflows")}
    for item in items:
        if item.templated:  # its paths are only known once it is installed
            continue
        for path in dict.fromkeys(_missing_files(pack, item)):
            yield Note(f"refers to {path}, which is not in the pack", item.label)
        for plugin, name in dict.fromkeys(_CALL.findall(item.body)):
            if plugin in pack.contents.plugins and (plugin, name.split(":")[-1].lower()) not in names:
                yield Note(f"calls {plugin}:{name}, which is not in the pack", item.label)


def _missing_files(pack: Pack, item: Item) -> Iterator[str]:
    text, top = item.body, pack.tree.locate(pack.contents.bases.get(item.plugin, ""))
    if isinstance(item, Hook | Server):
        text = roots.as_text(item.settings if isinstance(item, Server) else [item.command, item.extra])
        top = item.folder
    places = [(top, found[found.re.groups]) for found in _FROM_THE_PLUGIN.finditer(text)]
    if isinstance(item, Skill):  # in other items, a relative path is one in the user's project
        prose = _EXAMPLE.sub("", _FENCED.sub("", text))
        paths = _FROM_THE_SKILL.findall(text) + _MENTION.findall(prose) + _LINK.findall(re.sub("`[^`\n]*`", "", prose))
        places += [(pack.tree.locate(posixpath.dirname(item.source)), unquote(path)) for path in paths]
    return (path for folder, path in places if not os.path.exists(os.path.join(folder, path)))
