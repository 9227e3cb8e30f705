"""Lock, generated and vendored files, which are summed up and not sent.

Only the base says which these are, so that a change cannot hide its own code by marking, naming or moving it.
"""

import re
from collections.abc import Sequence

from pathspec import GitIgnoreSpec

from agent_assistant.base.errors import UsageError
from agent_assistant.base.text import some
from agent_assistant.runner.workspace.diff import Diff

LOCK = re.compile(
    r"""(?x)(^|/)( package-lock\.json | npm-shrinkwrap\.json | pnpm-lock\.yaml | packages\.lock\.json | go(\.work)?\.sum
    | (yarn|bun|deno|Cargo|poetry|uv|pdm|pixi|Pipfile|Gemfile|Podfile|composer|mix|pubspec|flake)\.lock
    | Package\.resolved | gradle\.lockfile | \.terraform\.lock\.hcl | pylock\.toml )\Z"""
)
GENERATED = re.compile(r"(\.min\.(js|css)|\.(js|css)\.map|\.pb(\.gw)?\.(go|cc|h)|_pb2(_grpc)?\.pyi?|\.g\.dart)\Z")
VENDORED = re.compile(r"(vendor|third[_-]party|Pods)/|(.*?/)?(node_modules|_vendor|\.yarn)/")
HOST = re.compile(r"://(?:[^/@\s\"']*@)?([\w.-]+)")
EXCLUDED = "excluded"
MARKS = {"linguist-generated": "generated", "linguist-vendored": "vendored"}


def excluded(paths: Sequence[str], patterns: Sequence[str]) -> set[str]:
    try:
        spec = GitIgnoreSpec.from_lines(re.sub(r"^\./", "/", pattern) for pattern in patterns)
    except ValueError as error:
        raise UsageError(f"{error}. Write each --exclude as a line of .gitignore.") from None
    return set(spec.match_files(paths))


class Bulk:
    def __init__(self, diff: Diff, exclude: Sequence[str]) -> None:
        self.diff = diff
        paths = list({path: None for change in diff.changes for path in (change.path, change.old_path)})
        self._base_files = "".join(f"\0{path}" for path in diff.snapshots.files(diff.old))
        has_marks = ".gitattributes" in self._base_files
        self._marks = diff.snapshots.attributes(diff.old, paths, *MARKS) if has_marks else {}
        self._excluded = excluded(paths, exclude)
        self.kinds: dict[str, str] = {}  # by path
        for change in diff.changes:
            before, after = (self._kind(path, change.status == "added") for path in (change.old_path, change.path))
            if before and after in (before, EXCLUDED) and change.path in diff.shown:
                self.kinds[change.path] = after

    def _kind(self, path: str, is_new: bool) -> str:
        if path in self._excluded:
            return EXCLUDED
        marks = {kind: self._marks.get((path, name)) for name, kind in MARKS.items()}
        if marked := [kind for kind, value in marks.items() if value in ("set", "true")]:
            return marked[0]
        if {"unset", "false"} & set(marks.values()):
            return ""
        if LOCK.search(path):
            return "lock file"
        if GENERATED.search(path) and not is_new:
            return "generated"
        folder = VENDORED.match(path)
        return "vendored" if folder and f"\0{folder[0]}" in self._base_files else ""

    def summary(self, path: str) -> str:
        hunks = self.diff.hunks(path)
        added, removed = ([text for hunk in hunks for text in hunk.texts(kind)] for kind in ("add", "del"))
        summary = f"{self.kinds[path]}, +{len(added):,} -{len(removed):,}"
        if not LOCK.search(path):
            return summary
        # A package from somewhere else is what a reviewer looks for in a lock file.
        hosts = set(HOST.findall("\n".join(added))) - set(HOST.findall(self.diff.texts.old.get(path, "")))
        return f"{summary}; new hosts: {some(sorted(hosts), 5)}" if hosts else summary
