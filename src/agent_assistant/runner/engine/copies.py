"""The copies that judges work in. One of a fixed target is made when first needed, and shared by all turns."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path

from agent_assistant.base.process import scratch_folder
from agent_assistant.base.secret_paths import has_secret_name, is_secret
from agent_assistant.base.text import decoded
from agent_assistant.runner.engine.recorder import Recorder
from agent_assistant.runner.log.events import Target
from agent_assistant.runner.seats.contract import Seat
from agent_assistant.runner.workspace.checkout import Checkout, Edits


class Copies(ExitStack):
    def __init__(self, record: Recorder) -> None:
        super().__init__()
        self.record = record
        self.edits: Callable[[], Edits] = dict  # how the protocol wants a copy to differ from the tree

    @cached_property
    def _scratch(self) -> Path:
        return self.enter_context(scratch_folder()).resolve()

    def for_seat(self, seat: Seat) -> Checkout | None:
        snapshots, target = self.record.snapshots, self.record.history.started.target
        if not target:
            return None
        if seat.WAITS:  # it needs one that outlasts this process, and may only be let read inside the project
            place = snapshots.store / "copy"
        elif seat.REWRITES:
            place = self._scratch / seat.NAME
        else:
            place = self._scratch / ("screened" if seat.JUDGES_A_COPY else "copy")
        edits = partial(self._edits, target, seat.JUDGES_A_COPY, seat.REWRITES)
        return Checkout(snapshots, target, place, edits, has_history=not seat.JUDGES_A_COPY)

    @contextmanager
    def for_one_turn(self, tree: str) -> Iterator[Path]:
        """For a judge that may see no secret, in a run whose tree moves on."""
        snapshots = self.record.snapshots
        with scratch_folder() as scratch:
            paths = set(snapshots.files(tree)) - _of_credentials(snapshots.files(tree))
            snapshots.write(tree, paths, copy_in=scratch)
            copy = scratch / snapshots.git.prefix
            copy.mkdir(parents=True, exist_ok=True)
            for path, hidden in self._hidden(tree, sorted(paths)).items():
                (copy / path).write_bytes(hidden)
            yield copy

    def _edits(self, target: Target, screens_all: bool, left_out: tuple[str, ...]) -> Edits:
        """Secrets are hidden in changed files and files of credentials. Searching all the others takes far longer."""
        snapshots = self.record.snapshots
        files, changed = snapshots.files(target.tree), snapshots.versions(target.base, target.tree)
        secret = _of_credentials(files)
        gone = secret if screens_all else set()
        wanted = [path for path in files if path not in gone and (screens_all or path in changed or path in secret)]
        return {**self._hidden(target.tree, wanted), **dict.fromkeys(gone), **self.edits(), **dict.fromkeys(left_out)}

    def _hidden(self, tree: str, paths: list[str]) -> dict[str, bytes]:
        """Those of the files that hold a secret, without it. The last may show that a word in the first is one."""
        hider = self.record.hider
        texts = {path: decoded(data) for path, data in self.record.snapshots.read(tree, paths).items()}
        for path, text in texts.items():
            hider.learn_file(path, text)
        hidden = ((path, hider.hide_file(path, text)) for path, text in texts.items())
        return {path: text.encode() for path, text in hidden if text != texts[path]}


def _of_credentials(paths: list[str]) -> set[str]:
    """Few names are such, and a large project has the same ones many times over."""
    names = set(filter(has_secret_name, set("/".join(paths).split("/"))))
    return {path for path in paths if not names.isdisjoint(path.split("/")) and is_secret(path)}
