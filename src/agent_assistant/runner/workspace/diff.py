"""The difference between two snapshots, as a judge or a report may see it: with its secrets hidden."""

import re
from collections.abc import Collection
from difflib import unified_diff
from functools import cached_property
from typing import NamedTuple

from agent_assistant.base.secrets import hide_values
from agent_assistant.base.text import decoded, shown
from agent_assistant.runner.log.events import Change, Target
from agent_assistant.runner.workspace.hiding import Hider
from agent_assistant.runner.workspace.hunks import Hunk, hunks_of
from agent_assistant.runner.workspace.own_files import RECORDS
from agent_assistant.runner.workspace.snapshot import Snapshots

BINARY = re.compile(r"^Binary files .* differ$", re.MULTILINE)
HUNK_HEADING = re.compile(r"^(@@ [^@]* @@) .*", re.MULTILINE)


class Texts(NamedTuple):
    """The files that are shown, whole and with nothing hidden."""

    old: dict[str, str]
    new: dict[str, str]


def _reads_as_text(text: str) -> bool:
    """Whether it has lines, and little that nobody could have typed."""
    sample = text[:8000]
    odd = len(re.findall("[\0-\x08\x0e-\x1a\ufffd]", sample))
    return "\n" in sample and odd <= 2 + len(sample) // 100


class Diff:
    def __init__(
        self, snapshots: Snapshots, hider: Hider, old: str, new: str, by_products: Collection[str] = ()
    ) -> None:
        self.snapshots, self.hider, self.old, self.new = snapshots, hider, old, new
        self.by_products = frozenset(by_products)  # changed by the check, and by no seat
        changes = self._compare()
        self._listed = [change.path for change in changes]
        self.changes = [change for change in changes if not RECORDS.search(change.path)]
        self._old_paths = {change.path: change.old_path for change in self.changes}
        self._hunks: dict[str, list[Hunk]] = {}

    def _compare(self) -> list[Change]:
        self._raw_patches()  # the git that makes these lists the changes too
        return self.snapshots.changes(self.old, self.new)

    def _raw_patches(self) -> dict[str, str]:
        return self.snapshots.patch(self.old, self.new)

    @cached_property
    def _patches(self) -> dict[str, str]:
        """Git calls any file with a NUL binary. Code must not escape review by that, so such text is compared here."""
        patches = self._raw_patches()
        binary = {path: was for path, was in self._old_paths.items() if BINARY.search(patches[path])}
        before, after = self.snapshots.read(self.old, binary.values()), self.snapshots.read(self.new, binary)
        for path, was in binary.items():
            texts = [decoded(before.get(was, b"")), decoded(after.get(path, b""))]
            if any(map(_reads_as_text, texts)):
                old, new = (text.replace("\0", "\ufffd").splitlines() for text in texts)
                lines = unified_diff(old, new, f"a/{shown(was)}", f"b/{shown(path)}", lineterm="")
                patches[path] = (
                    BINARY.split(patches[path])[0].rstrip("\n") + "".join(f"\n{line}" for line in lines) + "\n"
                )
        return patches

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The changed files whose content is not shown, and why."""
        reasons = {}
        for change in self.changes:
            if change.status == "added" and change.path in self.by_products:
                reasons[change.path] = "made by the check"
            elif BINARY.search(self._patches[change.path]):
                reasons[change.path] = "binary"
        return reasons

    @cached_property
    def texts(self) -> Texts:
        """A hunk can hold the middle of a key, so the secrets are learnt from the whole files."""
        paths = [change.path for change in self.changes if change.path not in self.left_out]
        texts = Texts({}, {})
        old_paths = [self._old_paths[path] for path in paths]
        for tree, wanted, side in zip((self.old, self.new), (old_paths, paths), texts, strict=True):
            for path, data in self.snapshots.read(tree, wanted).items():
                side[path] = decoded(data)
                self.hider.learn_file(path, side[path])
        return texts

    @cached_property
    def shown(self) -> dict[str, str]:
        """Each file's part of the unified diff."""
        paths = [change.path for change in self.changes if change.path not in self.left_out]
        return {path: self._hidden(path) for path in paths}

    def _hidden(self, path: str) -> str:
        patch = self._patches[path]
        sides = zip((self._old_paths[path], path), self.texts, strict=True)
        secrets = [secret for name, side in sides for secret in self.hider.secrets_of(name, side.get(name, ""))]
        if not secrets:
            return patch
        # Git heads a hunk with the first 80 characters of a line above it, which can end halfway through a secret.
        return hide_values(HUNK_HEADING.sub(r"\1", patch), secrets)

    @property
    def text(self) -> str:
        return "".join(self.shown.values())

    @property
    def sizes(self) -> dict[str, int]:
        return {path: len(patch.encode()) for path, patch in self.shown.items()}

    @property
    def is_unseen(self) -> bool:
        """Whether files have changed, and no line of them can be shown."""
        is_something_left_out = bool(self.left_out.keys() - self.by_products)
        return is_something_left_out and not any(map(self.hunks, self.shown))

    def hunks(self, path: str) -> list[Hunk]:
        if path not in self._hunks:
            self._hunks[path] = hunks_of(self.shown.get(path, ""))
        return self._hunks[path]

    def hidden_text(self, tree: str, path: str) -> str:
        """A whole file, changed or not."""
        return self.hider.hide_file(path, self.snapshots.text(tree, path))

    def touches(self, path: str | None, first: int | None, last: int | None = None) -> bool:
        """Whether these lines changed; with no line, whether the file did."""
        changed = [number for hunk in self.hunks(path or "") for number in hunk.touched]
        return any(first is None or first <= number <= (last or first) for number in changed)


class TargetDiff(Diff):
    """A review's: within the paths that were asked for, and with renames as renames."""

    def __init__(self, snapshots: Snapshots, hider: Hider, target: Target) -> None:
        self.target = target
        super().__init__(snapshots, hider, target.base, target.tree)

    def _compare(self) -> list[Change]:
        return self.snapshots.changes_with_renames(self.old, self.new, self.target.paths)

    def _raw_patches(self) -> dict[str, str]:
        return self.snapshots.patch_with_renames(self.old, self.new, self.target.paths, self._listed)
