"""The secrets that a change adds, which the runner reports itself."""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from agent_assistant.base.secrets import PRIVATE_KEY, Secret, occurrences
from agent_assistant.runner.workspace.diff import Diff

HARMLESS_FILE = ".harmless-secrets"
HARMLESS_MARK = re.compile(r"pragma: allowlist secret|(?:git|better)leaks:allow|kingfisher:ignore")


class AddedSecret(Struct, frozen=True):
    path: str
    line: int
    kind: str
    is_certain: bool


def added_secrets(diff: Diff) -> list[AddedSecret]:
    """The first of each kind in each file. One that was only moved is not new."""
    before, after = ("\n".join(texts.values()) for texts in diff.texts)
    known = list(diff.hider.known.values())
    new = list(_counts(after, known) - _counts(before, known))
    if not new:
        return []
    from pathspec import GitIgnoreSpec

    listed = [line.strip() for line in diff.snapshots.text(diff.new, HARMLESS_FILE).splitlines()]
    harmless_paths = GitIgnoreSpec.from_lines(line.replace("\\", "/") for line in listed if line.strip("!"))
    new = [secret for secret in new if not any(secret.value in line for line in listed)]
    found: dict[tuple[str, str], AddedSecret] = {}
    for path, text in diff.texts.new.items():
        if path != HARMLESS_FILE and not harmless_paths.match_file(path):
            for line, secret in sorted(_unmarked(text, new), key=lambda place: not place[1].is_certain):
                found.setdefault((path, secret.kind), AddedSecret(path, line, secret.kind, secret.is_certain))
    return list(found.values())


def _counts(text: str, secrets: list[Secret]) -> Counter[Secret]:
    return Counter(secret for _, _, secret in occurrences(text, secrets))


def _unmarked(text: str, secrets: list[Secret]) -> Iterator[tuple[int, Secret]]:
    """Each with its line. A key's own lines can hold no comment, so a mark for it may stand anywhere in the file."""
    marked = set(_lines_of(text, [mark.start() for mark in HARMLESS_MARK.finditer(text)]))
    places = occurrences(text, secrets)
    for line, (_, _, secret) in zip(_lines_of(text, [start for start, _, _ in places]), places, strict=True):
        if line not in marked and not (marked and secret.kind == PRIVATE_KEY):
            yield line, secret


def _lines_of(text: str, positions: list[int]) -> Iterator[int]:
    line, counted = 1, 0
    for position in positions:
        line += text.count("\n", counted, position)
        counted = position
        yield line
