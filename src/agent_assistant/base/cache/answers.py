"""What a command printed, kept with all that it depended on."""

import hashlib
import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from agent_assistant import __version__
from agent_assistant.base.cache.folders import answers_folder, is_private
from agent_assistant.base.cache.stamps import stamp

if TYPE_CHECKING:
    from agent_assistant.base.cache.git_list import GitList
    from agent_assistant.base.cache.watch import Watch


class Answer:
    def __init__(self, output: bytes, exit_code: int) -> None:
        self.output, self.exit_code = output, exit_code

    def repeat(self) -> None:
        """Ends the program. If the output cannot be written, it is left to a full run to fail in the usual way."""
        with suppress(OSError):
            with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
                stream.write(self.output)
            sys.exit(self.exit_code)


def recall(words: list[str]) -> Answer | None:
    """The last answer to this command line, if nothing that it depended on has changed."""
    try:
        if not is_private(answers_folder()):
            return None
        with open(_file(words), "rb") as file:
            kept = json.load(file)
        if kept["stamps"] != [hash(stamp(path)) for path in kept["paths"]]:
            return None
        if kept["digest"] != _digest_of(kept, _ask_git_again(kept["git"])):
            return None
        output, exit_code = kept["answer"]
        return Answer(os.fsencode(output), exit_code)
    except (OSError, ValueError, KeyError, TypeError):  # there is none, or it is damaged
        return None


def remember(words: list[str], watch: "Watch", answer: Answer) -> None:
    from agent_assistant.base import atomic

    kept: dict[str, Any] = {
        "paths": list(watch.paths),
        "stamps": list(watch.paths.values()),
        "variables": sorted(watch.variables),
        "rights": sorted(watch.rights),
        "git": [one.question() for one in watch.git_lists],
        "answer": [os.fsdecode(answer.output), answer.exit_code],
    }
    kept["digest"] = _digest_of(kept, watch.git_lists)
    with suppress(OSError):  # then the next run works it out again
        os.makedirs(answers_folder(), 0o700, exist_ok=True)
        if is_private(answers_folder()):
            atomic.write(_file(words), json.dumps(kept).encode(), like=None, private=True, sync=False)


def _file(words: list[str]) -> str:
    terminals = [os.isatty(number) for number in range(3)]
    program = (__version__, __file__, sys.executable, sys.version)
    settings = (os.getcwd(), terminals, sys.stdout.encoding, sys.getfilesystemencoding())
    return os.path.join(answers_folder(), _digest(words, program, settings))


def _ask_git_again(questions: list[Any]) -> "list[GitList]":
    if not questions:
        return []
    from agent_assistant.base.cache.git_list import GitList

    return [GitList(*question) for question in questions]


def _digest_of(kept: dict[str, Any], git_lists: "Iterable[GitList]") -> str:
    """No variable's value is stored, since it may be a secret."""
    values = [os.environ.get(name) for name in kept["variables"]]
    rights = [os.access(path, mode) for path, mode in kept["rights"]]
    return _digest(values, rights, [one.answer() for one in git_lists], kept["answer"])


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]
