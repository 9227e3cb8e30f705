"""The links in an assistant's set-up that lead nowhere, as when dotfiles come from another machine."""

import os
from collections.abc import Iterator
from pathlib import Path

from agent_assistant.assistants.target import Target
from agent_assistant.content.items import TEXT_KINDS
from agent_assistant.content.read.tree import is_ignored


def dead_links(target: Target) -> Iterator[Path]:
    """Those that stand where an item, or a file with some, would be."""
    folders = [folder for kind in (*TEXT_KINDS, "server") for folder in target.folders(kind)]
    places = [*folders, target.paths["hook"], target.own_instructions]
    seen: set[str] = set()
    for place in dict.fromkeys(filter(None, places)):
        path = target.spec.home() / place[2:] if place.startswith("~/") else target.root / place
        yield from _dead_in(Path(os.path.normpath(path)), seen)


def _dead_in(path: Path, seen: set[str]) -> Iterator[Path]:
    if os.path.islink(path) and not os.path.exists(path):
        yield path
        return
    real = os.path.realpath(path)
    if real in seen:  # links can form a circle
        return
    seen.add(real)
    try:
        names = sorted(os.listdir(path))
    except OSError:  # such as a file
        return
    for name in names:
        if not name.startswith(".") and not is_ignored(name):
            yield from _dead_in(path / name, seen)
