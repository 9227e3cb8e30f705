"""An agent, command, rule or skill from its file, whichever assistant that was written for."""

import re
import unicodedata
from typing import Any

from agent_assistant.assistants.dialects import agents, commands, rules, skills, syntax
from agent_assistant.assistants.dialects.header import Header
from agent_assistant.assistants.dialects.sections import read_with_sections
from agent_assistant.content.items import Item, slug

MAX_NAME = 56  # assistants stop at 64, and a name may yet get a suffix
_PLAIN = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_DEVICE = r"con|prn|aux|nul|com\d|lpt\d"  # Windows keeps these names
READERS = {"agent": agents.read, "command": commands.read, "rule": rules.read, "skill": skills.read}


def read_item(kind: str, name: str, path: str, text: str, **provenance: Any) -> Item:
    """Raises ValueError where the text cannot be read. `name` is what the file's path suggests."""
    entries, body = syntax.parse(path, text)
    if not body.strip() and not entries:
        raise ValueError("it is empty")
    return read_with_sections(entries, lambda plain: _read(kind, name, path, Header(plain), body, provenance))


def _read(kind: str, name: str, path: str, header: Header, body: str, provenance: dict[str, Any]) -> Item:
    description = header.text("description")
    own_name = header.text("name")
    if kind in ("agent", "skill") and _words(own_name):
        name = own_name
    targets = header.words("targets") or ()
    shared: dict[str, Any] = {
        "name": _usable_name(name, kind),
        "description": description or _first_line(body) or name,
        "body": body,
        "targets": () if "*" in targets else tuple(map(str.lower, targets)),
    }
    if kind == "rule" and not description:  # with one, a model may ask for a rule that was only for the user to name
        shared["as_written"] = {"description": None}
    return READERS[kind](header, path.lower(), shared | provenance)


def _usable_name(name: str, kind: str) -> str:
    spelled = name.replace("++", "pp").replace("#", "sharp")  # C, C++ and C# experts are three agents
    usable = _words(spelled, keep=":" if kind == "command" else "")
    if ":" in usable:
        usable = re.sub(r"-*:[-:]*", ":", usable)
    if len(usable) <= 4 and re.fullmatch(_DEVICE, usable):
        return f"{usable}-{kind}"
    if usable and len(usable) <= MAX_NAME:
        return usable
    from hashlib import sha256

    digest = sha256(name.encode(errors="replace")).hexdigest()[:6]
    return f"{usable[: MAX_NAME - 7].rstrip('-:') or kind}-{digest}"


def _words(name: str, keep: str = "") -> str:
    """As `slug`, but the letters of every script stay. An assistant that cannot have them gets another name later."""
    if _PLAIN.fullmatch(name):
        return name
    if name.isascii():
        return slug(name, keep)
    letters = unicodedata.normalize("NFKC", name).lower()
    spaced = "".join(one if unicodedata.category(one)[0] in "LMN" or one in keep else " " for one in letters)
    return "-".join(re.sub(r"(?<!\S)[\ufe00-\ufe0f\u20e3]+", "", spaced).split()).strip(f"-{keep}")


def _first_line(body: str) -> str:
    lines = (line.strip("#*>- \t") for line in body.split("\n", 20)[:20])
    line = next((line for line in lines if line), "")
    if len(line) > 120 and " " not in line[119:121]:
        from agent_assistant.content.screen.hide import hide_in_summary

        line = hide_in_summary(line)  # once it is cut, a token is no longer recognised
    return line[:120]
