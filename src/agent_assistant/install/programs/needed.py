"""Which of a plugin's files its programs may need.

That cannot be known without running them, and a missing file breaks a hook. So everything is taken but what is large
or is no code, and that too if the programs mention its name.
"""

import os
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path

LARGE = 1_000_000
LONGEST_NAME = 1024  # of a file, in bytes
PACKAGES = "node_modules"
# These are for people, models and forges.
NOT_CODE = r"(?i)agents|commands|rules|skills|prompts|instructions|docs|tests?|examples|\.github|.*\.md"
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".mp4", ".mov")
_COMMENT = rb"\n[ \t]*(?:# |// |\* |REM ).*"

Read = Callable[[str], bytes]


def needed_files(top: Path, files: dict[str, int], starts: set[str], commands: str, read: Read) -> list[str]:
    """`files` has their sizes. `starts` are the top-level names that the commands lead to."""
    groups: dict[str, list[str]] = {}
    parts = {path: "/".join(path.split("/", 2)[:2]) for path in files}  # the first two levels of each
    sizes: Counter[str] = Counter()
    for path, part in parts.items():
        name = path.partition("/")[0]
        groups.setdefault(name, []).append(path)
        sizes[name] += files[path]
        if part != name:
            sizes[part] += files[path]
    reached, code = _follow(top, groups, starts, commands.encode(), read)

    def is_needed_part(part: str) -> bool:
        name, _, child = part.partition("/")
        if name in starts or name == PACKAGES:
            return True
        if not re.fullmatch(NOT_CODE, name):
            return name in reached or sizes[name] <= LARGE
        return name in reached and (not child or sizes[part] <= LARGE or _is_path_in(child, code))

    @cache
    def names_with(ending: bytes) -> bytes:
        """There may be hundreds of pictures and megabytes of code, which is searched once for each ending."""
        ends = (found.end() for found in re.finditer(re.escape(ending), code))
        return b"/".join(code[max(end - LONGEST_NAME, 0) : end].rpartition(b"/")[2] for end in ends)

    def is_illustration(path: str) -> bool:
        name = path.partition("/")[0]
        is_in_bulk = path.lower().endswith(PICTURES) and sizes[name] > LARGE and name not in (*starts, PACKAGES)
        if not is_in_bulk:
            return False
        file = os.fsencode(path.rpartition("/")[2])
        return file not in names_with(file[file.rfind(b".") :])

    needed = set(filter(is_needed_part, {*parts.values()}))
    return [path for path, part in parts.items() if part in needed and not is_illustration(path)]


def _follow(
    top: Path, groups: dict[str, list[str]], starts: set[str], commands: bytes, read: Read
) -> tuple[set[str], bytes]:
    """The top-level names that the commands lead to, through any chain of scripts, and the text of all those."""
    reached = starts & groups.keys()
    unread = [commands, *(_code(top, groups[name], read) for name in reached)]
    texts = []
    while unread:
        texts.append(code := unread.pop())
        mentioned = {name for name in groups.keys() - reached if _is_mentioned(name, code)}
        reached |= mentioned
        unread += [_code(top, groups[name], read) for name in mentioned if not re.fullmatch(NOT_CODE, name)]
    return reached, b"\n".join(texts)


def _code(top: Path, paths: list[str], read: Read) -> bytes:
    """Prose, comments and dependencies mention everything, and lead a program to nothing."""
    files = [top / path for path in paths if os.path.splitext(path)[1] not in (".md", *PICTURES)]
    scripts = (file for file in files if PACKAGES not in file.parts)
    return b"\n".join(re.sub(_COMMENT, b"\n", b"\n" + read(str(file))) for file in scripts)


def _is_mentioned(name: str, code: bytes) -> bool:
    if re.fullmatch(NOT_CODE, name):  # these are also everyday words
        return _is_path_in(name, code)
    return os.fsencode(Path(name).stem) in code  # an import leaves out the extension


def _is_path_in(name: str, code: bytes) -> bool:
    """Whether the name stands in a path, in quotes or in an import."""
    word = os.fsencode(name)
    start = code.find(word)
    while start >= 0:
        end = start + len(word)
        is_led_to = code.endswith((b"/", b"\\", b'"', b"'", b"import ", b"from "), 0, start)
        if code.startswith(b"/", end) or (is_led_to and re.compile(rb"\b").match(code, end)):
            return True
        start = code.find(word, start + 1)
    return False
