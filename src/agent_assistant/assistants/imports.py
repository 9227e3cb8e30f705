"""A file of instructions can take in another with `@path`. Only some assistants follow that, so we do it for all."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from agent_assistant.assistants.known import spec_of
from agent_assistant.assistants.target import Target
from agent_assistant.base.formats import END, START
from agent_assistant.base.formats.block import imports_in, without_imports
from agent_assistant.content.read.tree import read_text

MAX_HOPS = 5
PROSE = (".md", ".mdc", ".markdown", ".txt")


def named_by(file: Path, text: str) -> dict[str, Path]:
    """Where each `@word` of a file's text leads."""
    return {word: Path(os.path.normpath(file.parent / os.path.expanduser(word))) for word in imports_in(text)}


def imported_by(file: Path, text: str) -> dict[str, Path]:
    """A word that names no file is only a mention."""
    return {word: path for word, path in named_by(file, text).items() if os.path.isfile(path)}


def imported_texts(file: Path, text: str, may_read: Callable[[Path], bool]) -> Iterator[str]:
    """The text of each file that this one leads to, once."""
    seen = {file.resolve()}

    def follow(file: Path, text: str, hops: int) -> Iterator[str]:
        for other in imported_by(file, text).values() if hops else ():
            if other.resolve() in seen or not may_read(other):
                continue
            seen.add(other.resolve())
            try:
                more = _without_our_block(read_text(other))
            except ValueError:  # such as a picture
                continue
            yield standing_alone(other, more)
            yield from follow(other, more, hops - 1)

    return filter(None, follow(file, text, MAX_HOPS))


def standing_alone(file: Path, text: str) -> str:
    """The text as it reads once all that it imports is beside it."""
    return without_imports(text, imported_by(file, text)).strip()


def expanded(file: Path, text: str) -> str:
    """One of the user's own files, with all the prose that it imports."""
    if "@" not in text:
        return text.strip()
    more = imported_texts(file, text, lambda other: other.suffix.lower() in PROSE)
    return "\n\n".join(filter(None, [standing_alone(file, text), *more]))


def instructions_at_home(target: Target) -> list[str]:
    """Each text of the user's that the assistant has in every request."""
    spec, table = target.spec, target.spec.instructions
    own = target.user_text(target.own_instructions) if target.own_instructions else ""
    files = [spec.home() / place.removeprefix("~/") for place in table.user_also]
    if not target.block_file and not os.path.exists(target.root / table.own):
        others = (
            other for other in map(spec_of, spec.reads_home_of) if other.instructions.own in table.project_fallbacks
        )
        files += [spec.home() / other.root / other.instructions.own for other in others]
    follows_imports = table.imports or spec.project.unless
    return [(target.own_rules or "") if follows_imports else own, *map(_users_text, files), *listed_texts(target)]


def listed_places(target: Target) -> Iterator[tuple[str, str]]:
    """Each path or glob in a config file's list of instructions, with that file."""
    if not (named_in := target.spec.instructions.named_in):
        return
    for config in target.folders("server"):
        places = target.config(config).get(named_in[-1])
        yield from ((config, one) for one in (places if isinstance(places, list) else ()) if isinstance(one, str))


def listed_texts(target: Target) -> list[str]:
    """Of the prose that the user's config lists, but for rules. A relative path there means each project's file."""
    files: list[Path] = []
    for path in (Path(os.path.expanduser(place)) for _, place in listed_places(target)):
        if path.is_absolute() and path.suffix.lower() in PROSE and path.parent != target.root / target.paths["rule"]:
            is_pattern = re.search(r"[*?\[]", path.name) and "**" not in path.name
            files += sorted(path.parent.glob(path.name)) if is_pattern else [path]
    return list(filter(None, map(_users_text, dict.fromkeys(files))))


def _users_text(file: Path) -> str:
    try:
        return _without_our_block(read_text(file))
    except (OSError, ValueError):  # nor does the assistant read it
        return ""


def _without_our_block(text: str) -> str:
    """One assistant's file, where we keep a block, is often what another's imports."""
    return re.sub(f"(?s){START}.*{END}", "", text).strip()
