"""Making and removing our config and data folders, with those on the way to them, such as ~/.config.

Each has a record as an assistant's root does, which says how many of those we made. The others are the user's.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from agent_assistant.base.errors import Failure
from agent_assistant.base.locations import config_folder, data_folder
from agent_assistant.base.lock import taking_turns
from agent_assistant.install.plan.folders import levels_to_own
from agent_assistant.install.service import Job
from agent_assistant.install.state import record_file
from agent_assistant.install.state.load import load_record
from agent_assistant.install.state.record import FORMAT, InstallRecord
from agent_assistant.install.state.root import RECORD, Root


def locking_home(project: Path | None) -> AbstractContextManager[None]:
    """These folders change only under the home's lock. A command has that already, unless it is for a project."""
    return taking_turns(Path.home()) if project else nullcontext()


def make(folder: Path) -> None:
    root = Root(folder)
    if root.missing_levels():
        record_file.remove_stagings(root)
        record_file.write(root, InstallRecord(FORMAT, made=levels_to_own(root, Job().records)))
    elif not os.listdir(folder):
        record_file.write(root, InstallRecord(FORMAT, made=0))


@contextmanager
def editing_config() -> Iterator[None]:
    """Around a change that takes the home's lock itself, and may put the first file there or remove the last."""
    with taking_turns(Path.home()), suppress(OSError):  # a change that needs the folder fails by itself
        make(config_folder())
    try:
        yield
    finally:
        with taking_turns(Path.home()):
            remove_if_unused()


def leave(folder: Path) -> None:
    """After taking something out of it. One with no record was made by an earlier release."""
    with suppress(OSError):
        folder.rmdir()
    remove_if_unused()


def remove_if_unused() -> None:
    for folder in (data_folder(), config_folder()):
        with suppress(OSError, Failure):  # it is not there, or it is not known to be ours
            if os.listdir(folder) == [RECORD]:
                record_file.remove(Root(folder), load_record(Root(folder)).made)
