"""All that a run writes down: its log, the views of the log, and its snapshots."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from threading import RLock

from agent_assistant.runner.engine import typed_settings
from agent_assistant.runner.engine.hidden import hidden_event
from agent_assistant.runner.engine.mailbox import Mailbox, exchange
from agent_assistant.runner.log.event_log import E, Log
from agent_assistant.runner.log.events import Event, Resumed, Settings, Started, Stopped, TurnEnded
from agent_assistant.runner.log.history import History
from agent_assistant.runner.log.store import trust
from agent_assistant.runner.log.timings import write_timings
from agent_assistant.runner.workspace.hiding import Hider
from agent_assistant.runner.workspace.snapshot import Snapshots

Listener = Callable[[History, Event], None]
MISFIT = "The log does not fit this release's protocol ({}). Start a new run."


class Stop(Exception):
    """Ends this sitting of a run."""

    def __init__(self, stopped: Stopped) -> None:
        self.stopped = stopped


def interrupted(reason: str) -> Stop:
    return Stop(Stopped(outcome="interrupted", reason=reason))


class Recorder:
    def __init__(
        self, log: Log, snapshots: Snapshots, hider: Hider, listener: Listener, typed: Settings, tree: str | None = None
    ) -> None:
        self.log, self.snapshots, self.listener = log, snapshots, listener
        self.typed = typed  # with its secrets, to run the commands and for nothing else
        self.root: Path = snapshots.root
        self.folder = log.path.parent
        self.history = log.history
        self.hider = hider
        self.lock = RLock()  # parallel turns share all of this
        self._tree = tree

    @cached_property
    def mailbox(self) -> Mailbox:
        return Mailbox(self.root, self.history)

    def add(self, event: E) -> E:
        with self.lock:
            event = self.log.append(self.hidden(event))
            if isinstance(event, Started | Resumed):
                typed_settings.keep(self.snapshots.objects.typed_settings, self.typed, event.settings)
            if exchange(event) or isinstance(event, Stopped):
                self.mailbox.catch_up()
            if isinstance(event, TurnEnded | Stopped):
                write_timings(self.folder, self.history)
            self.listener(self.history, event)
            return event

    def hidden(self, event: E) -> E:
        """The event as it may be stored and shown."""
        return hidden_event(event, self.hider)

    def tree(self) -> str:
        """The project as it is now. It is looked at again only after something has had the chance to change it."""
        if target := self.history.started.target:
            return target.tree
        with self.lock:
            self._tree = self._tree or self.snapshots.take()
            return self._tree

    def forget_tree(self) -> None:
        self._tree = None
        self.hider.read_env_files()

    def changed_since(self, tree: str) -> list[str]:
        return [change.path for change in self.snapshots.changes(tree, self.tree())]

    def tampering(self, mark: tuple[int, str]) -> str | None:
        """Which of our own files something has rewritten since the mailbox had this mark."""
        with self.lock:
            if self.log.mend():
                trust(self.log)  # its proof may have gone with it
                return f"altered {self.log.path.relative_to(self.root).as_posix()}, which has been put back"
            if self.mailbox.mark(mark[0]) != mark:
                return f"altered earlier entries of {self.mailbox.path.relative_to(self.root).as_posix()}"
            return None
