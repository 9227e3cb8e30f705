"""Checking that a finding quotes what its file really says."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import msgspec
from msgspec.structs import replace

from agent_assistant.runner.engine.replies import Finding
from agent_assistant.runner.engine.validation import project_path
from agent_assistant.runner.log.events import Quote
from agent_assistant.runner.workspace.hiding import Hider
from agent_assistant.runner.workspace.snapshot import Snapshots

CONTEXT = 3
LINE_SHOWN = 300  # characters


def verify(finding: Finding, snapshots: Snapshots, hider: Hider, trees: Sequence[str]) -> tuple[Finding, Quote | None]:
    """The finding with its true path and line, and where its quote is. An older tree holds the removed lines."""
    if not finding.file:
        return finding, None
    path = project_path(finding.file, snapshots.root)
    finding = replace(finding, file=path)
    for tree in trees:
        text = hider.hide_file(path, snapshots.text(tree, path))
        # A reviewer may have read the secret in the file, which we did not know until now.
        finding = msgspec.convert(hider.hide_in(msgspec.to_builtins(finding)), Finding)
        if quote := locate(finding.quote or "", text, finding.line):
            return replace(finding, line=quote.line), quote
    return finding, None


def locate(quote: str, text: str, near: int | None) -> Quote | None:
    """Spacing, line ends and what a diff or a bundle puts before each line make no difference."""
    lines = text.removesuffix("\n").split("\n")
    squeezed = ["".join(line.split()) for line in lines]
    ends, whole = list(accumulate(map(len, squeezed))), "".join(squeezed)
    for spelling in (quote, re.sub(r"(?m)^[+-]", "", quote), re.sub(r"(?m)^ *\d+ \|", "", quote)):
        wanted = "".join(spelling.split())
        if wanted and (starts := [match.start() for match in re.finditer(re.escape(wanted), whole)]):
            start = min(starts, key=lambda at: abs(bisect_right(ends, at) + 1 - (near or 1)))
            first, last = bisect_right(ends, start), bisect_right(ends, start + len(wanted) - 1)
            top = max(0, first - CONTEXT)
            excerpt = "\n".join(line.rstrip()[:LINE_SHOWN] for line in lines[top : last + CONTEXT + 1])
            return Quote(first + 1, last + 1, excerpt, top + 1)
    return None
