"""The line that an assistant adds to its own config for each plugin that it finds, which would outlive ours."""

import json
import os
import posixpath
from contextlib import suppress

from agent_assistant.assistants.known import all_names, spec_of
from agent_assistant.assistants.spec import Spec
from agent_assistant.base import atomic
from agent_assistant.base.errors import Failure
from agent_assistant.base.formats import format_of
from agent_assistant.install.plan.model import Plan

AS_IT_WAS_ADDED = {"enabled": True}  # any other line is the user's choice, which must hold if the plugin comes back


def forget_removed_plugins(plan: Plan) -> None:
    """The config is the user's, also after a change in a project, so it is no part of the plan."""
    for spec in map(spec_of, plan.before.owners.intersection(all_names())):
        if spec.hook.remembered_in:
            with suppress(Failure, OSError):  # the line does no harm, and all that was asked for is done
                _forget(spec)


def _forget(spec: Spec) -> None:
    name, key = spec.hook.remembered_in
    file, editor = spec.user_root() / name, format_of(name)
    before = file.read_bytes()
    plugins = json.loads(editor.read(before, (key,)) or "{}")
    if not isinstance(plugins, dict):
        return
    gone = [(key, folder) for folder, line in plugins.items() if line == AS_IT_WAS_ADDED and _was_ours(folder, spec)]
    if not gone:
        return
    _, undo = editor.write(b"", gone[0], "{}", "")  # as if we had made the table, so that it goes with its last line
    after, _ = editor.erase_all(before, gone, undo)

    def refuse_if_changed() -> None:
        if file.read_bytes() != before:
            raise Failure(f"{file} has changed")

    if after or file.is_symlink():
        atomic.write_through(str(file), after, last_check=refuse_if_changed)
    else:
        file.unlink()


def _was_ours(folder: str, spec: Spec) -> bool:
    """Also in another project, from which a teammate has uninstalled."""
    files = (spec.hook.user.removeprefix("~/"), spec.hook.project)
    ours = tuple(f"/{posixpath.dirname(posixpath.dirname(file))}" for file in files if file)
    return folder.replace("\\", "/").endswith(ours) and not os.path.lexists(folder)
