"""One sitting of a run: from its start, or from where its log ends, until it stops."""

import shutil
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from agent_assistant.base.errors import Failure, UsageError, unknown
from agent_assistant.base.git import require_git
from agent_assistant.base.process import in_background
from agent_assistant.runner.engine import typed_settings
from agent_assistant.runner.engine.recorder import MISFIT, Listener, Recorder, Stop, interrupted
from agent_assistant.runner.engine.run import Run, Verdict
from agent_assistant.runner.log import store, trust
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.log.events import Resumed, Settings, Started, Stopped, Target, Undone
from agent_assistant.runner.log.history import START_AGAIN, History
from agent_assistant.runner.protocols import PROTOCOLS, module_name
from agent_assistant.runner.workspace.edits import trees
from agent_assistant.runner.workspace.hiding import Hider
from agent_assistant.runner.workspace.object_store import ObjectStore
from agent_assistant.runner.workspace.own_files import OUTPUTS
from agent_assistant.runner.workspace.prune import tidy, trim
from agent_assistant.runner.workspace.snapshot import open_snapshots

Play = Callable[[Run], Verdict]


def protocol_named(name: str) -> Play:
    if name not in PROTOCOLS:
        raise unknown("protocol", name, PROTOCOLS)
    play: Play = import_module(f"agent_assistant.runner.protocols.{module_name(name)}.protocol").play
    return play


class Fixed(NamedTuple):
    target: Target
    objects: Path  # those of its tree that the repository does not have


def start(
    root: Path,
    protocol: str,
    title: str,
    options: object,
    settings: Settings,
    most_turns: int,
    listener: Listener,
    fixed: Fixed | None = None,
) -> History:
    require_git()
    play, folder = protocol_named(protocol), store.new_folder(root, protocol)
    with store.locked(root, folder), open_snapshots(root, folder, settings.documents) as snapshots:
        hider = in_background(lambda: Hider(root))  # it walks the project, as git is about to
        if "executor" in settings.seats:
            snapshots.stand_alone()
        try:
            tree = snapshots.adopt(fixed.target.tree, fixed.objects) if fixed else snapshots.first()
        except Failure as error:
            snapshots.objects.remove()
            shutil.rmtree(folder, ignore_errors=True)
            raise UsageError(str(error)) from None
        log = Log(folder)
        started = Started(
            run=folder.name,
            protocol=protocol,
            title=title,
            options=msgspec.to_builtins(options),
            settings=settings,
            most_turns=most_turns,
            tree=tree,
            target=fixed.target if fixed else None,
        )
        record = Recorder(log, snapshots, hider.result(), listener, settings, tree)
        record.add(started)
        store.trust(log)
        return _sit(play, record, None)


def resume(
    root: Path,
    folder: Path,
    settings: Settings,
    listener: Listener,
    reply: str | None = None,
    inputs: Iterable[int] = (),
) -> History:
    """Go on with a run. The caller makes sure that the user has agreed to these settings.

    `inputs` holds the descriptor of the reply's file, which is no change to the project.
    """
    with store.locked(root, folder, patience=store.ENDING):
        log = Log.read(folder)
        history = log.history
        if history.last(Undone):
            raise UsageError(f"Run {folder.name} was undone, so it cannot go on. Start a new run.")
        if history.is_stranded:
            raise UsageError(START_AGAIN)
        if reply is not None and not history.stopped.waiting:
            hint = "" if history.stopped.final else " Use `agent-assistant runs resume` to carry on."
            raise UsageError(f"Run {folder.name} is not waiting for a reply: it is {history.stopped.outcome}.{hint}")
        if history.stopped.final:
            return history
        objects = ObjectStore(root, folder.name)
        if objects.pruned.exists():
            raise UsageError(f"The snapshots of run {folder.name} were pruned, so it cannot go on. Start a new run.")
        play = protocol_named(history.started.protocol)
        log.mend()
        settings = trust.without_unasked_grants(log, settings)
        as_typed = objects.typed_settings if store.is_trusted(log) else None
        settings = typed_settings.recall(as_typed, settings, history.settings)
        with open_snapshots(root, folder, settings.documents, (*OUTPUTS, *inputs)) as snapshots:
            if "executor" in settings.seats:
                snapshots.stand_alone()
            if not history.started.target:
                snapshots.carry_on_from(trees(history)[-1])
            record = Recorder(log, snapshots, Hider(root), listener, settings)
            record.add(Resumed(settings=settings))
            if not store.is_trusted(log):
                store.trust(log)
            return _sit(play, record, reply)


def _sit(play: Play, record: Recorder, reply: str | None) -> History:
    run = Run(record, reply)
    try:
        with run.copies:
            stopped = run.stopped(play(run))
    except Stop as stop:
        stopped = stop.stopped
    except KeyboardInterrupt:
        stopped = interrupted("The run was stopped by Ctrl-C or a signal.").stopped
    except (Failure, OSError) as error:
        stopped = interrupted(str(error)).stopped
    except (msgspec.ValidationError, LookupError, ValueError) as error:
        if not record.history.last(Resumed):
            raise  # only a stored log can be at odds with its protocol; this is a fault of ours
        stopped = interrupted(MISFIT.format(f"{type(error).__name__}: {error}")).stopped
    record.log.mend()
    record.add(_with_changes(stopped, record))
    if stopped.final:
        trim(record.history, record.snapshots)
    tidy(record.root)
    return record.history


def _with_changes(stopped: Stopped, record: Recorder) -> Stopped:
    """An interrupted run still says which files it has changed so far."""
    if stopped.outcome != "interrupted":
        return stopped
    try:
        return replace(stopped, changes=record.snapshots.changes(record.history.started.tree, record.tree()))
    except Failure:
        return stopped  # the reason already says why there is no snapshot
