"""One text that holds a prompt and the files that it is about."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from hashlib import sha256
from operator import add
from pathlib import Path

from msgspec import Struct

from agent_assistant.base.text import fenced, one_line, shown
from agent_assistant.runner.bundle.manifest import Manifest
from agent_assistant.runner.bundle.selection import Selection, left_out_lines
from agent_assistant.runner.workspace.hiding import Hider


class BundledFile(Struct, frozen=True):
    path: str  # relative to the project, with forward slashes
    size: int
    sha256: str  # of the bytes on disk


class Bundle(Struct, frozen=True):
    text: str
    files: list[BundledFile]
    left_out: dict[str, str]  # the reason, by path; a folder's path ends in a slash

    @property
    def sizes(self) -> dict[str, int]:
        return {file.path: file.size for file in self.files}


def make_bundle(
    project: Path, manifest: Manifest, prompt: str = "", output: Path | None = None, hider: Hider | None = None
) -> Bundle:
    """Writes nothing, and hides every secret. `output` is where the caller will save it.

    Raises UsageError for a path that is missing or outside the project, past a limit, or if no file is left.
    """
    selection = Selection(project, manifest, output)
    left_out, hider = selection.left_out, hider or Hider(selection.project)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(hider.learn_file, "", "\n".join(selection.sizes))  # so the detector loads while the files are read
        files, texts = _read(selection, hider)
    parts = [
        prompt.strip(),
        f"# {one_line(manifest.title)}",
        (manifest.description or "").strip(),
        _section("Index", [f"- {shown(f.path)} ({f.size:,} bytes, sha256 {f.sha256[:12]})" for f in files]),
        _section("Notes", [f"- {shown(path or '.')}: {one_line(note)}" for path, note in selection.notes.items()]),
        _section("Left out", left_out_lines(left_out)),
    ]
    head = hider.hide("\n\n".join(filter(None, parts)))
    sections = [f"\n\n## File: {shown(path)}\n\n{_listing(text)}" for path, text in texts.items()]
    # Once more, for a secret that only a later file has shown to be one.
    return Bundle(hider.hide_known("".join([head, *sections, "\n"])), files, left_out)


def _read(selection: Selection, hider: Hider) -> tuple[list[BundledFile], dict[str, str]]:
    """With each one's text, by path."""
    files, texts = [], {}
    for path in selection.sizes:
        file = f"{selection.project}/{path}"
        with open(file, "rb", buffering=0) as opened:
            data = opened.readall()
        files.append(BundledFile(path, len(data), sha256(data).hexdigest()))
        text = data.decode(errors="replace").removeprefix("\ufeff")
        if "\r" in text:  # one character is found many times quicker than two
            text = text.replace("\r\n", "\n")
        if path in selection.links:  # it may lead to a file that is named for its credentials
            text = hider.hide_file(Path(file).resolve().as_posix(), text)
        texts[path] = hider.hide_file(path, text)
    return files, texts


def _section(title: str, lines: list[str]) -> str:
    return "\n".join([f"## {title}\n", *lines]) if lines else ""


def _listing(text: str) -> str:
    # Not splitlines, which also breaks at a form feed: the numbers must be those of git and of editors.
    lines = text.removesuffix("\n").split("\n") if text else []
    margins = _margins(len(str(len(lines))), 1 << len(lines).bit_length())
    return fenced("\n".join(map(add, margins, lines)))


@cache
def _margins(width: int, end: int) -> list[str]:
    """What stands before each line. With a round `end`, a few of these serve all files."""
    return [f"{number:{width}} | " for number in range(1, end)]
