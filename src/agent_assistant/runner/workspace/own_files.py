"""The runner's own files, which are in no diff, comparison or bundle."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from agent_assistant.runner.workspace.own_output import open_outputs

# The runs of a project further down ignore themselves, so app/reports/runs/ can be source code. On macOS and Windows
# the mailbox lands in Reports/ if the project has such a folder.
RECORDS = re.compile(r"^reports/runs/|(^|/)(?i:reports)/MAILBOX-[^/]*\.md$")
OUTPUTS = (1, 2)


class OwnFiles:
    """Its records, and the files that its `descriptors` lead to, as with `> review.json` or `2>&1 | tee log.txt`."""

    def __init__(self, root: Path, descriptors: Iterable[int] = OUTPUTS, earlier: Iterable[str] = ()) -> None:
        self.root = root
        self.redirected = set(earlier)  # those of earlier sittings, and those that we have come across
        self._start = f"{root}/"
        self._open = {(status.st_ino, status.st_dev) for status in open_outputs(descriptors)}

    def __contains__(self, path: str) -> bool:
        if self._open and self._is_open(path):
            self.redirected.add(path)
        may_be_a_record = "/runs/" in path or "/MAILBOX-" in path  # far quicker to tell than the pattern
        return path in self.redirected or (may_be_a_record and bool(RECORDS.search(path)))

    def _is_open(self, path: str) -> bool:
        try:
            status = os.lstat(self._start + path)
        except OSError:
            return False
        return (status.st_ino, status.st_dev) in self._open
