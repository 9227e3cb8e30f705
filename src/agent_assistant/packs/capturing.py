"""Taking an edit that was made to an installed file back to where that file comes from."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.assistants import dialects
from agent_assistant.assistants.dialects import syntax
from agent_assistant.assistants.known import default_name
from agent_assistant.assistants.sharing import HUB
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.assistants.wanted import File, Part
from agent_assistant.base import atomic
from agent_assistant.base.errors import Failure
from agent_assistant.base.formats import BLOCK, format_of
from agent_assistant.base.locations import config_folder, shown
from agent_assistant.content.items import Item, Rule
from agent_assistant.content.read.tree import read_text
from agent_assistant.install.edits import Edit, Source, edit_of
from agent_assistant.install.plan.model import Plan
from agent_assistant.install.service import Job
from agent_assistant.install.state import record_file
from agent_assistant.install.state.record import digest, key_of
from agent_assistant.library.registry import OVERRIDES
from agent_assistant.packs import own_folders
from agent_assistant.packs.carrying import CannotCarry, carry


class Captured(Struct, frozen=True):
    path: str
    into: list[str] = []
    obstacle: str = ""


def capture(job: Job, only: Path | None, *, dry_run: bool) -> list[Captured]:
    """`only` is a file or a folder. An edit that cannot be taken whole is left whole."""
    results = list(_capture(job, only, dry_run))
    # A copy of AGENTS.md gives its edit to that file, and what falls in our block there has further to go.
    hubs = [path for one in results for path in one.into if job.project and path.endswith(HUB) and not dry_run]
    for path in hubs:
        results += _capture(Job(job.project), job.repository.folder / path, dry_run)
    return results


def _capture(job: Job, only: Path | None, dry_run: bool) -> Iterator[Captured]:
    taken: dict[Path, File] = {}
    for outcome in list(job.outcomes(job.installed(), [])):
        if not (plan := outcome.plan):
            raise Failure(outcome.error)
        for step in (step for step in plan.steps if step.state == "edited"):
            if only and not Path(plan.root.place_of(step.path)).is_relative_to(os.path.realpath(only)):
                continue
            path, edit = plan.root.show(step.path), edit_of(job, outcome, step)
            try:
                if not edit or not edit.sources:
                    raise Failure("no file of a pack is behind it")
                files = _new_sources(job, edit, _on_disk(plan, edit))
                if not files:
                    raise Failure("only its spacing differs, which `install --force` undoes")
                if any(taken.get(place, file) != file for place, file in files.items()):
                    raise Failure("another edit has just changed its source. Capture this one again")
            except CannotCarry as line:
                yield Captured(path, obstacle=f"its source has the line `{line}` in another form. Edit {_names(edit)}")
            except (Failure, ValueError, LeftOut) as cause:
                yield Captured(path, obstacle=str(cause))
            else:
                if not dry_run:
                    _save(plan, edit, files)
                taken |= files
                yield Captured(path, [_shown(job, file) for file in files])


def _names(edit: Edit | None) -> str:
    return " or ".join(source.shown for source in edit.sources) if edit else ""


def _shown(job: Job, file: Path) -> str:
    return job.repository.path_of(file.resolve()) if job.project else shown(file)


def _on_disk(plan: Plan, edit: Edit) -> bytes:
    """The file, or our block in it. It must be an edit of what the sources give today, or it would undo their news."""
    path, output = edit.step.path, edit.output
    data = plan.root.read(path) or b""
    if isinstance(output, File):
        recorded, written = plan.before.files[path], output.data
    elif output.address == BLOCK:
        recorded, written = plan.before.shared[path].parts[key_of(BLOCK)], output.text.encode()
        data = (format_of(path).read(data, BLOCK) or "").encode()
    else:
        raise Failure(f"settings are not translated back. Make the same change in {_names(edit)}")
    if recorded.hash != digest(written):
        raise Failure(f"its source has changed too. Make the same change in {_names(edit)}, then install with --force")
    return data


def _new_sources(job: Job, edit: Edit, edited: bytes) -> dict[Path, File]:
    output, first = edit.output, edit.sources[0]
    written = output.data if isinstance(output, File) else output.text.encode()
    if first.is_the_users and isinstance(output, File) and digest(first.file.read_bytes()) == digest(written):
        return {first.file: File(str(first.file), edited)}
    before, after = _text(written), _text(edited)
    if output.path.endswith(".toml"):
        (header, before), (new_header, after) = syntax.parse(output.path, before), syntax.parse(output.path, after)
        if header != new_header:
            raise Failure(f"settings are not translated back. Make the same change in {first.shown}")
    originals = {source.shown: _editable(source, edit.target) for source in edit.sources}
    texts = carry(before, after, {name: _text(files[0].data) for name, files in originals.items()})
    new: dict[Path, File] = {}
    for source in (source for source in edit.sources if source.shown in texts):
        if job.project and not source.is_the_users:
            raise Failure(f"it comes from {source.shown}. Change it there, or keep yours in a folder pack")
        main, *others = originals[source.shown]
        newline = "\r\n" if b"\r\n" in main.data else "\n"
        new[Path(main.path)] = replace(main, data=texts[source.shown].replace("\n", newline).encode())
        new |= {Path(file.path): file for file in others}
    return new


def _editable(source: Source, target: Target) -> list[File]:
    """The file that takes the edit, then any that must be written with it. Their paths are absolute."""
    if source.is_the_users or not source.item:
        read_text(source.file)  # which says if it is no text
        return [File(str(source.file), source.file.read_bytes())]
    files = _as_an_override(target.fill(source.item))
    return sorted(files, key=lambda file: not file.path.endswith(f"/{source.asset}"))


def _as_an_override(item: Item) -> list[File]:
    """In the default assistant's form, which is a pack's, and under the item's own name."""
    target, folder = Target(default_name()), config_folder() / OVERRIDES
    target.spec = replace(target.spec, builtin_agents=frozenset(), builtin_commands=frozenset())
    if isinstance(item, Rule) and item.trigger == "always":
        return [File(str(folder / f"rules/{item.name}.md"), f"{item.body}\n".encode())]
    files = [file for file in dialects.write(item, target) if isinstance(file, File)]
    return [replace(file, path=(folder / file.path.replace(":", "/")).as_posix()) for file in files]


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig").replace("\r\n", "\n")


def _save(plan: Plan, edit: Edit, files: dict[Path, File]) -> None:
    """Then the edit counts as what we last wrote, so that `install` may write the file afresh."""
    for place, file in files.items():
        if place.exists():
            atomic.write_through(place, file.data)
        else:
            own_folders.make(config_folder())  # a new file is an override
            place.parent.mkdir(parents=True, exist_ok=True)
            atomic.write(str(place), file.data, like=None, executable=file.executable, sync=True)
    path, record, edited = edit.step.path, plan.stored, digest(_on_disk(plan, edit))
    entries, key = (record.shared[path].parts, key_of(BLOCK)) if isinstance(edit.output, Part) else (record.files, path)
    entries[key] = replace(entries[key], hash=edited)
    record_file.write(plan.root, record)
