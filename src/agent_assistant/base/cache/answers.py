"""What a command printed, kept with all that it depended on.

The answers are in the temporary folder, so that `status` still writes nothing in a home or a project, and no
repository or dotfiles can bring one along.
"""

import hashlib
import json
import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from agent_assistant import __version__
from agent_assistant.base.cache.stamps import stamp

if TYPE_CHECKING:
    from agent_assistant.base.cache.git_list import GitList
    from agent_assistant.base.cache.watch import Watch


class Answer(NamedTuple):
    output: bytes
    exit_code: int

    def repeat(self) -> NoReturn:
        try:
            with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
                stream.write(self.output)
        except OSError:  # as when `head` stops reading
            sys.exit(1)
        sys.exit(self.exit_code)


def recall(words: list[str]) -> Answer | None:
    """The last answer to this command line, if nothing that it depended on has changed."""
    try:
        with open(_file(words), "rb") as file:
            kept = json.load(file) if _is_private(_folder()) else {}
        if kept["stamps"] != [hash(stamp(path)) for path in kept["paths"]]:
            return None
        if kept["digest"] != _digest_of(kept["variables"], _ask_git_again(kept["git"]), kept["answer"]):
            return None
        output, exit_code = kept["answer"]
        return Answer(os.fsencode(output), exit_code)
    except (OSError, ValueError, KeyError, TypeError):  # there is none, or it is damaged
        return None


def remember(words: list[str], watch: "Watch", answer: Answer) -> None:
    from agent_assistant.base import atomic

    variables, as_text = sorted(watch.variables), [os.fsdecode(answer.output), answer.exit_code]
    kept = {
        "paths": list(watch.paths),
        "stamps": list(watch.paths.values()),
        "variables": variables,
        "git": [one.question() for one in watch.git_lists],
        "answer": as_text,
        "digest": _digest_of(variables, watch.git_lists, as_text),
    }
    with suppress(OSError):  # then the next run works it out again
        os.makedirs(_folder(), 0o700, exist_ok=True)
        if _is_private(_folder()):
            atomic.write(_file(words), json.dumps(kept).encode(), like=None, private=True, sync=False)


def forget_answers() -> None:
    from shutil import rmtree

    if sys.platform != "win32":
        rmtree(_folder(), ignore_errors=True)


def _folder() -> str:
    """Not by `tempfile`, whose import would take a third of the run, and which writes a file to try the folder."""
    parent = os.environ.get("XDG_RUNTIME_DIR") or os.environ.get("TMPDIR") or "/tmp"
    return os.path.join(parent, f"agent-assistant-cache-{_digest(_user(), os.path.expanduser('~'))}")


def _file(words: list[str]) -> str:
    terminals = [os.isatty(number) for number in range(3)]
    program = (__version__, __file__, sys.executable, sys.version)
    settings = (os.getcwd(), terminals, sys.stdout.encoding, sys.getfilesystemencoding())
    return os.path.join(_folder(), _digest(words, program, settings))


def _user() -> int:
    assert sys.platform != "win32"
    return os.geteuid()


def _is_private(folder: str) -> bool:
    """Anyone may make a folder of this name in /tmp."""
    info = os.lstat(folder)
    return stat.S_ISDIR(info.st_mode) and info.st_uid == _user() and not info.st_mode & 0o077


def _ask_git_again(questions: list[Any]) -> "list[GitList]":
    if not questions:
        return []
    from agent_assistant.base.cache.git_list import GitList

    return [GitList(*question) for question in questions]


def _digest_of(variables: list[str], git_lists: "Iterable[GitList]", answer: object) -> str:
    """No variable's value is stored, since it may be a secret."""
    return _digest([os.environ.get(name) for name in variables], [one.answer() for one in git_lists], answer)


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]
