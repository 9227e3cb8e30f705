"""Noting everything that a run looks at. It is done here, below all our code, so that no reader can forget to.

Python announces each file that is opened, folder that is listed and program that is started (`sys.addaudithook`). It
announces neither a look at a path nor at a variable, so those few functions are wrapped. Code that took hold of one
earlier gets past that, as `Path.glob` does in Python 3.13 when its pattern ends in a plain name.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from agent_assistant.base.cache.stamps import is_doubtful, stamp

if TYPE_CHECKING:
    from agent_assistant.base.cache.git_list import GitList

LOOKS = ("stat", "lstat", "readlink")
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
EVENTS = {
    *("open", "os.listdir", "os.scandir"),
    # After any of the rest, the run cannot be repeated from what it read.
    *("os.mkdir", "os.rmdir", "os.rename", "os.remove", "os.link", "os.symlink", "os.chmod", "os.chown"),
    *("subprocess.Popen", "os.system", "os.posix_spawn", "socket.connect", "builtins.input"),
    *("_thread.start_new_thread", "_thread.start_joinable_thread"),  # a pause in one would hide the others' looks
}


class Watch:
    def __init__(self) -> None:
        self.paths: dict[str, int] = {}  # each with the hash of its stamp, from before it was first read
        self.variables: set[str] = set()
        self.rights: set[tuple[str, int]] = set()  # which a mount, a group or an ACL changes, and no stamp shows
        self.git_lists: list[GitList] = []
        self.is_wanted = False
        self.is_repeatable = True
        self.wrappers = ExitStack()

    def stop(self) -> None:
        self.wrappers.close()

    def give_up(self) -> None:
        self.is_repeatable = False
        self.stop()

    def note(self, path: str, read_at: int = 0, entry: "os.DirEntry[str] | None" = None) -> None:
        if path and path not in self.paths:
            self.paths[path] = 0  # following a link looks at this path again
            found = stamp(path, entry)
            self.paths[path] = hash(found)
            if is_doubtful(found, read_at or time.time_ns()):
                self.give_up()

    def note_entries(self, folder: str) -> None:
        """`os.scandir` also gives the size and mode of each. Listing the folder here notes the folder itself."""
        with suppress(OSError):
            for name in os.listdir(folder):
                self.note(folder + name)

    def note_code(self, started: int) -> None:
        """Ours and our libraries', which can change while the version stays the same."""
        if self.is_repeatable:
            for name, module in list(sys.modules.items()):
                if name.partition(".")[0] not in sys.stdlib_module_names:  # Python's own go with its version
                    self.note(getattr(module, "__file__", None) or "", read_at=started)


current: Watch | None = None


@contextmanager
def watching() -> Iterator[Watch]:
    global current
    watch = Watch()
    _listen()
    with watch.wrappers:
        for name in LOOKS:
            watch.wrappers.enter_context(_wrapped(os, name, _on_look))
        watch.wrappers.enter_context(_wrapped(os, "access", _on_access))
        watch.wrappers.enter_context(_wrapped(type(os.environ), "__getitem__", _on_variable))
        watch.wrappers.callback(_stop)
        current = watch
        yield watch


@contextmanager
def paused() -> Iterator[None]:
    """For what cannot change an answer, or is asked for again before one is repeated."""
    global current
    watch, current = current, None
    try:
        yield
    finally:
        current = watch


def scan(folder: str) -> "list[os.DirEntry[str]]":
    """`os.scandir` in order, for a long walk. An entry keeps its `stat`, so each file is looked at only once."""
    if current:
        current.note(os.path.join(folder, ""))
    with paused():
        entries = sorted(os.scandir(folder), key=attrgetter("name"))
    for entry in entries:
        if current and not entry.is_dir(follow_symlinks=False):
            current.note(entry.path, entry=entry)
    return entries


def allow_repeating(is_installed: bool) -> None:
    """Only once something is installed, so that there is an uninstall to take the cache away."""
    if current and is_installed:
        current.is_wanted = True
    elif current:
        current.give_up()


def _stop() -> None:
    global current
    current = None


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)  # it cannot be removed


@contextmanager
def _wrapped(owner: object, name: str, listener: Callable[..., None]) -> Iterator[None]:
    original = getattr(owner, name)

    def wrapper(*args: Any, **options: Any) -> Any:
        if current:
            listener(current, *args)
        return original(*args, **options)

    setattr(owner, name, wrapper)
    try:
        yield
    finally:
        setattr(owner, name, original)


def _on_look(watch: Watch, path: Any, *rest: object) -> None:
    watch.note(_text(path))


def _on_access(watch: Watch, path: Any, mode: int) -> None:
    watch.rights.add((_text(path), mode))


def _on_variable(watch: Watch, environment: object, name: str | bytes) -> None:
    watch.variables.add(os.fsdecode(name))


def _on_event(event: str, args: tuple[Any, ...]) -> None:
    if event not in EVENTS or (watch := current) is None:
        return
    if event == "open" and not args[2] & WRITING:
        path = _text(args[0])
        if not (path.endswith(".pyc") and "__pycache__" in path):  # `note_code` speaks for a module's source
            watch.note(path)
    elif sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
        return  # it lists folders of modules, and writes compiled ones
    elif event == "os.listdir":
        watch.note(os.path.join(_text(args[0]), ""))
    elif event == "os.scandir":
        watch.note_entries(os.path.join(_text(args[0]), ""))
    else:
        watch.give_up()


def _text(path: Any) -> str:
    """Nothing for a descriptor, whose path was noted when it was opened, or for what a process asks about itself."""
    if not (path and isinstance(path, str)):
        path = "" if isinstance(path, int) else os.fsdecode(path or ".")
    return "" if path.startswith("/proc/self/") else path
