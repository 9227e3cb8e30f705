"""Which of a plugin's files its programs may need.

That cannot be known without running them, and a missing file breaks a hook. So everything is taken but what is large
or is no code, and that too if the programs mention its name.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

LARGE = 1_000_000
PACKAGES = "node_modules"
# These are for people, models and forges.
NOT_CODE = r"(?i)agents|commands|rules|skills|prompts|instructions|docs|tests?|examples|\.github|.*\.md"
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".mp4", ".mov")
_COMMENT = rb"\n[ \t]*(?:# |// |\* |REM ).*"


def needed_files(top: Path, paths: list[str], starts: set[str], commands: str) -> list[str]:
    """`starts` are the top-level names that the commands lead to."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        groups.setdefault(path.partition("/")[0], []).append(path)
    reached, code = _follow(top, groups, starts, commands.encode())
    sizes: Counter[str] = Counter()
    for path in paths:
        size = os.path.getsize(os.path.join(top, path))
        for part in {_first(path, 1), _first(path, 2)}:
            sizes[part] += size

    def is_needed_part(part: str) -> bool:
        name, _, child = part.partition("/")
        if name in starts or name == PACKAGES:
            return True
        if not re.fullmatch(NOT_CODE, name):
            return name in reached or sizes[name] <= LARGE
        return name in reached and (not child or sizes[part] <= LARGE or _is_path_in(child, code))

    def is_illustration(path: str) -> bool:
        name = _first(path, 1)
        is_in_bulk = path.lower().endswith(PICTURES) and sizes[name] > LARGE and name not in (*starts, PACKAGES)
        return is_in_bulk and os.fsencode(Path(path).name) not in code

    parts = set(filter(is_needed_part, {_first(path, 2) for path in paths}))
    return [path for path in paths if _first(path, 2) in parts and not is_illustration(path)]


def _first(path: str, levels: int) -> str:
    return "/".join(path.split("/")[:levels])


def _follow(top: Path, groups: dict[str, list[str]], starts: set[str], commands: bytes) -> tuple[set[str], bytes]:
    """The top-level names that the commands lead to, through any chain of scripts, and the text of all those."""
    reached = starts & groups.keys()
    unread = [commands, *(_code(top / path for path in groups[name]) for name in reached)]
    read = []
    while unread:
        read.append(code := unread.pop())
        mentioned = {name for name in groups.keys() - reached if _is_mentioned(name, code)}
        reached |= mentioned
        unread += [_code(top / path for path in groups[name]) for name in mentioned if not re.fullmatch(NOT_CODE, name)]
    return reached, b"\n".join(read)


def _code(files: Iterable[Path]) -> bytes:
    """Prose, comments and dependencies mention everything, and lead a program to nothing."""
    scripts = (file for file in files if file.suffix not in (".md", *PICTURES) and PACKAGES not in file.parts)
    return b"\n".join(re.sub(_COMMENT, b"\n", b"\n" + file.read_bytes()) for file in scripts)


def _is_mentioned(name: str, code: bytes) -> bool:
    if re.fullmatch(NOT_CODE, name):  # these are also everyday words
        return _is_path_in(name, code)
    return os.fsencode(Path(name).stem) in code  # an import leaves out the extension


def _is_path_in(name: str, code: bytes) -> bool:
    """Whether the name stands in a path, in quotes or in an import."""
    word = re.escape(os.fsencode(name))
    return bool(re.search(rb"""%b(?:/|\b(?:(?<=[/\\"']%b)|(?<=import %b)|(?<=from %b)))""" % ((word,) * 4), code))
