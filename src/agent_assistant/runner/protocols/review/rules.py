"""The project's rules for the changed folders. They come from the base, so a change cannot rewrite what judges it."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from agent_assistant.base.errors import Failure
from agent_assistant.base.secret_paths import is_secret
from agent_assistant.content.read import frontmatter
from agent_assistant.runner.workspace.checkout import Edits
from agent_assistant.runner.workspace.diff import Diff

NAMES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md")
AT_THE_TOP = (".github/REVIEW.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md", ".cursorrules")
SCOPED = re.compile(r"\.claude/rules/.*\.md|\.cursor/rules/.*\.mdc|\.github/instructions/.*\.instructions\.md")
# Not sent, but an assistant loads them from whichever folder it reads in.
ALSO_LOADED = ("AGENTS.override.md", "CLAUDE.local.md", "QWEN.md", ".cursorrules")
BRACES = re.compile(r"\{([^{}]*)\}")
IMPORT = re.compile(r"(?<!\S)@([\w./-]+\.md)\b|\A([\w./-]+\.md)\Z")  # or all that a link to another file holds
ROOM = 30_000  # bytes of one prompt


class Rules:
    def __init__(self, diff: Diff) -> None:
        self.diff = diff
        self._files = set(diff.snapshots.files(diff.old))
        # Further down, docs/review.md is a page like any other.
        top = [path for path in self._files if "/" not in path]
        self._at_the_top = {path.lower(): path for path in sorted(top, reverse=True)}
        self._scoped = sorted(filter(SCOPED.fullmatch, self._files))
        diff.snapshots.read(diff.old, self._scoped)  # all at once, which is remembered
        self._old_paths = {change.path: change.old_path for change in diff.changes}
        self._texts: dict[str, str] = {}

    def of(self, paths: Iterable[str]) -> dict[str, str]:
        """The texts that bear on these files, by path. Those about reviews come first, and then from the top down."""
        both = [name for path in paths for name in (path, self._old_paths.get(path, path))]
        folders = sorted({PurePosixPath(), *(folder for path in both for folder in PurePosixPath(path).parents)})
        wanted = [*(str(folder / name) for name in NAMES for folder in folders), *AT_THE_TOP]
        wanted += [path for path in self._scoped if _applies(path, self._text(path), both)]
        found: dict[str, str] = {}
        for name in wanted:  # which grows by what each file imports
            path = name if name in self._files else self._at_the_top.get(name.lower())
            if path and path not in found and not is_secret(path):
                found[path] = self._text(path)
                imported = (at or link for at, link in IMPORT.findall(found[path]))
                wanted += [posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in imported]
        return found

    def material(self, paths: Iterable[str]) -> dict[str, str]:
        sent: dict[str, str] = {}
        too_long, room = [], ROOM
        for path, text in self.of(paths).items():
            if text in sent.values() or IMPORT.fullmatch(text):
                continue
            if len(text.encode()) > room:
                too_long.append(path)
            else:
                sent[path] = text
                room -= len(text.encode())
        return {
            "The project's rules, as the base has them": "\n\n".join(f"==> {path}\n{sent[path]}" for path in sent),
            "Further rules, too long to send: read these files": "\n".join(too_long),
        }

    def restored(self) -> Edits:
        """An assistant loads these files by itself from its folder, so there too they are as the base has them."""
        diff = self.diff
        changed = {change.path for change in diff.snapshots.changes(diff.old, diff.new)}  # outside the paths too
        in_force, names = self.of(changed), (*NAMES, *ALSO_LOADED)
        by_name = {path for path in changed if posixpath.basename(path) in names or SCOPED.search(path)}
        by_name |= {path for path in changed if path.lower() in map(str.lower, names)}  # the same file, on macOS
        paths = by_name | changed.intersection([*in_force, *AT_THE_TOP])
        return {path: self._text(path).encode() + b"\n" if path in self._files else None for path in paths}

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self.diff.hidden_text(self.diff.old, path).replace("\r\n", "\n").strip()
        return self._texts[path]


def _applies(rule: str, text: str, paths: list[str]) -> bool:
    """By the globs in its header. If those cannot be read, it is better sent than lost."""
    try:
        header, _ = frontmatter.parse(f"{text}\n")
        globs = header.get("paths") or header.get("globs") or header.get("applyTo")
        if header.get("alwaysApply") is True or not globs:
            return header.get("alwaysApply") is True or rule.startswith(".claude/")  # elsewhere, it has to be asked for
        # A choice in braces counts as anything, which can only send a rule too often.
        listed = BRACES.sub("*", ",".join(map(str, globs)) if isinstance(globs, list) else str(globs))
        return any(GitIgnoreSpec.from_lines(glob.strip() for glob in listed.split(",")).match_files(paths))
    except (Failure, ValueError):
        return True
