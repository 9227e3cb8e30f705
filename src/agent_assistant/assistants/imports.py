"""A file of instructions can take in another with `@path`. Only some assistants follow that, so we do it for all."""

import os
import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path

from agent_assistant.assistants.known import spec_of
from agent_assistant.assistants.target import Target
from agent_assistant.base.formats import without_block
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
                more = without_block(read_text(other))  # it can be another assistant's file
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
    """Each text of the user's that the assistant is sure to have in every request."""
    spec, table = target.spec, target.spec.instructions
    files = [spec.home() / place.removeprefix("~/") for place in table.user_also]
    if not target.block_file and not os.path.exists(os.path.normpath(target.root / table.own)):
        others = (
            other for other in map(spec_of, spec.reads_home_of) if other.instructions.own in table.project_fallbacks
        )
        files += [spec.home() / other.root / other.instructions.own for other in others]
    return [_own_text_as_read(target), *map(_users_text, files), *listed_texts(target)]


def _own_text_as_read(target: Target) -> str:
    if target.spec.instructions.follows_any_import:
        return target.own_rules or ""
    return target.user_text(target.own_instructions) if target.own_instructions else ""


def listed_places(target: Target) -> Iterator[tuple[str, str]]:
    """Each path or glob in a config file's list of instructions, with that file."""
    if not (named_in := target.spec.instructions.named_in):
        return
    key = named_in[-1]
    configs = [config for config in target.folders("server") if key in target.config(config)]
    hidden = [] if target.project else _hidden_among(configs, target)
    for config in (config for config in configs if config not in hidden):
        places = target.config(config)[key]
        yield from ((config, one) for one in (places if isinstance(places, list) else ()) if isinstance(one, str))


def _hidden_among(configs: list[str], target: Target) -> list[str]:
    """Beside the user's file of instructions only one config's list counts, and that of a .jsonc goes first."""
    folder = posixpath.dirname(target.spec.instructions.own)
    beside = [config for config in configs if posixpath.dirname(config) == folder]
    return sorted(beside, key=lambda config: not config.endswith(".jsonc"))[1:]


def listed_texts(target: Target) -> list[str]:
    """Of the user's own prose that their config lists, but for rules."""
    rules = target.root / target.paths["rule"]
    files = dict.fromkeys(file for _, place in listed_places(target) for file in _files_at(place))
    prose = (file for file in files if file.suffix.lower() in PROSE and file.parent != rules)
    texts = (_users_text(file) for file in prose if os.path.realpath(file) not in target.written_files())
    return list(filter(None, texts))


def _files_at(place: str) -> list[Path]:
    """A relative path means each project's file. Only the last part can be a pattern, which finds no hidden file."""
    from glob import glob

    try:
        path = Path(os.path.expanduser(place))
        names = glob(path.name, root_dir=path.parent) if path.is_absolute() else []
    except ValueError:  # no file has such a name
        return []
    return [path.parent / name for name in sorted(names) if os.path.isfile(path.parent / name)]


def _users_text(file: Path) -> str:
    try:
        return without_block(read_text(file))
    except (OSError, ValueError):  # nor does the assistant read it
        return ""
