"""Markdown with a YAML header: read as its author meant it, written so that any parser agrees.

Published packs are full of headers that are not YAML (`description: Use when: tests fail`, `globs: **/*.ts`) or that
YAML misreads (`fix issue #12`, `[task]`). So each entry is read by itself, and plain text is taken as it stands.
"""

import json
import re
from functools import cache
from textwrap import dedent
from typing import Any

from agent_assistant.base.errors import Failure

MAX_ALIASES = 16
MAX_HEADER = 100_000
PROSE = ("description", "argument-hint")  # here `#` starts no comment and `[` no list
BY_PATTERN = ("tools", "permission")  # here a key may be a pattern, such as `db_*` or `git push`

_HEADER = re.compile(r"\s*(?:<!--(?:(?!-->).)*-->\s*)*---[ \t]*\n((?:[^\n]*+\n)*?)-{3,}+[ \t]*(?:\n|\Z)", re.S)
_OPENED = r"\s*---[ \t]*\n[ \t]*[a-z][\w-]*:"
_ENTRY = re.compile(r"^([\w.-]+|\"[^\"\n]+\")[ \t]*:(.*(?:\n(?![\w.\"][^\s:]*[ \t]*:(?!//)).*)*)", re.M)
_NESTED = r"\s*[\w.-]+:(\s|$)"
_QUOTED_KEY = r"""(?m)^[ \t]+(?:"[^"\n]*"|'[^'\n]*')[ \t]*:"""
_BARE_PATTERN = r"""(?m)^([ \t]+)(?![\w.-]+:\s)([^\s"'#-].*?):(?=[ \t]+["']?(?:allow|ask|deny|true|false)\b)"""
_QUOTED = re.compile(r'"([^"\\\n]*)"|\'([^\'\n]*)\'')
_SIMPLE = r"""(?:"[ !#-\[\]-~]*"|'[ -&(-~]*')"""  # quoted, printable ASCII with no escape
_QUOTED_LIST = re.compile(rf"[ \n]*\[(?:[ \n]*{_SIMPLE}[ \n]*,)*+(?:[ \n]*{_SIMPLE})?[ \n]*\][ \n]*")
_PLAIN = re.compile(r"(?!(?:true|false|null|yes|no|on|off|y|n)\Z)[a-z][\w ,.()/;'+-]*(?<! )\Z", re.I | re.A)
_UNPRINTABLE = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
_COMMENT = re.compile(r"(?:^|\s)#.*")
_DECIMAL = re.compile(r"\d{1,3}\.\d{1,6}", re.ASCII)
_JSON = json.JSONEncoder(ensure_ascii=False, default=str)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


def parse(text: str) -> tuple[dict[str, Any], str]:
    """Split text with LF line ends into its header and its body."""
    found = _HEADER.match(text)
    if not found and re.match(_OPENED, text):  # read as a body, it would lose its limits on tools or paths
        raise Failure("its frontmatter has no closing `---` line")
    header = _unindented(found[1]) if found else ""
    if not found or not (_ENTRY.search(header) or not header.strip()):
        return {}, text.strip("\n")
    body = text[found.end() :].strip("\n")
    if len(header) > MAX_HEADER:
        raise Failure(f"its frontmatter is over the limit of {MAX_HEADER:,} characters")
    if _count_aliases(header) and isinstance(whole := _yaml(header), dict):
        return whole, body
    return _mapping(header), body


def _unindented(header: str) -> str:
    """YAML allows every entry to be indented."""
    if header[:1].isalpha():
        return header
    first = re.search(r"(?m)^([ \t]*)[^\s#]", header)
    return re.sub(f"(?m)^{first[1]}", "", header) if first and first[1] else header


def _count_aliases(header: str) -> int:
    anchors = set(re.findall(r"[\s\[{,]&([^\s\[\]{},]+)", header)) if "&" in header and "*" in header else ()
    aliases = sum(name in anchors for name in re.findall(r"\*([^\s\[\]{},]+)", header)) if anchors else 0
    if aliases > MAX_ALIASES:
        raise Failure(f"its frontmatter has {aliases} YAML aliases, and the limit is {MAX_ALIASES}")
    return aliases


def _mapping(text: str) -> dict[str, Any]:
    return {key.strip('"'): _value(key, value) for key, value in _ENTRY.findall(text)}


def _value(key: str, text: str) -> Any:
    first, _, rest = text.partition("\n")
    first, rest = first.strip(), rest and re.sub(r"(?m)^#.*\n?", "", rest).rstrip()
    is_prose = key.lower() in PROSE
    if not rest and (quoted := _QUOTED.fullmatch(first)):
        return quoted[1] or quoted[2] or ""
    if rest and not is_prose and not _COMMENT.sub("", first):
        if key.lower() in BY_PATTERN:
            rest = re.sub(_BARE_PATTERN, lambda found: f"{found[1]}{quote(found[2])}:", rest)
        if re.search(_QUOTED_KEY, rest) and isinstance(table := _yaml(dedent(rest)), dict):
            return table
        if re.match(_NESTED, rest):
            return _mapping(dedent(rest))
        lines = [line.strip() for line in rest.splitlines() if line.strip()]
        if all(line.startswith("- ") and not re.match(_NESTED, line[2:]) for line in lines):
            return [_value(key, line[2:]) for line in lines]
    start = (first or rest.lstrip())[:1]
    if start and start in ("\"'|>" if is_prose else "\"'|>[{-#"):
        parsed = _yaml(f"{first}\n{rest}")
        if parsed is not None:
            return parsed
    words = " ".join(f"{first} {rest}".split()) if rest else first
    if is_prose:
        return words
    words = _COMMENT.sub("", words).strip() if "#" in words else words
    if _DECIMAL.fullmatch(words) and str(float(words)) == words:  # 1.10 is a version
        return float(words)
    return int(words) if words.isdecimal() and words == str(int(words[:10])) else _WORDS.get(words.lower(), words)


def _yaml(text: str) -> Any:
    """The value, or None where this is not YAML."""
    if _QUOTED_LIST.fullmatch(text):  # a common spelling, for which the parser would take a millisecond or more
        return [double or single for double, single in _QUOTED.findall(text)]
    try:
        return json.loads(text)  # most lists are also JSON, and this spares the import
    except (ValueError, RecursionError):
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

    try:
        return json.loads(_JSON.encode(YAML(typ="safe").load(text)))  # only what can be written back: no cycles
    except (YAMLError, ValueError, TypeError, RecursionError):
        return None


def quote(value: Any) -> str:
    """One line that JSON and YAML read alike. For a string, so does TOML."""
    text = _JSON.encode(value)
    if not text.isascii() or "\x7f" in text:
        text = re.sub(_UNPRINTABLE, lambda found: f"\\u{ord(found[0]):04x}", text)
    return text.replace("---", "--\\u002d")  # some assistants end the header at the first, wherever it stands


def dump(header: dict[str, Any], body: str) -> str:
    return f"{opening(header)}{body}\n"


def opening(header: dict[str, Any]) -> str:
    """All that stands before the body. Entries whose value is None are left out."""
    lines = ""
    for key, value in header.items():
        if isinstance(value, str):
            lines += _line(key, value)
        elif value is not None:
            lines += f"{_text(key)}: {'true' if value is True else quote(value)}\n"
    return f"---\n{lines}---\n\n" if lines else ""


@cache  # the same names and descriptions are written for each assistant
def _line(key: str, text: str) -> str:
    return f"{_text(key)}: {_text(text)}\n"


@cache
def _text(text: str) -> str:
    return text if _PLAIN.match(text) and "---" not in text else quote(text)
