"""What a project's assistants load that no pack gives them, and so the others lack."""

from collections.abc import Iterator

from agent_assistant.assistants import imports
from agent_assistant.assistants.own import instruction_files, own_items
from agent_assistant.assistants.sharing import HUB
from agent_assistant.assistants.target import Target
from agent_assistant.content.items import TEXT_KINDS
from agent_assistant.install.own_programs import (
    VS_CODE,
    programs_loaded_by,
    readable_programs,
    stands_for,
    vs_code_entries,
)
from agent_assistant.install.plan.model import Plan
from agent_assistant.install.plan.project import Project
from agent_assistant.install.service import Job


def unmanaged(job: Job, plan: Plan, targets: list[Target]) -> list[str]:
    """One person's files, which git ignores, do not count."""
    project = Project(job.repository, plan.before, job.goals.folder_packs, job.goals.render)
    repository, items = job.repository, job.library.installable()
    managed = {*plan.after.files, *map(project.source_of, items)}
    found = []
    for target in targets:
        paths = [item.source for kind in TEXT_KINDS for item in own_items(target, kind)]
        for path in map(repository.real, (*paths, *_instructions(job, target))):
            if repository.has(path) and path not in managed:
                found.append(path)
    programs = {target.name: programs_loaded_by(plan.root, target, plan.before) for target in targets}
    programs[VS_CODE] = readable_programs(entry for entry in vs_code_entries(plan.root) if not entry.needs_vs_code)
    for name, loaded in programs.items():
        kept = project.imported.keeps.get(name, ())
        for entry, program in loaded:
            is_managed = not entry.is_users or any(stands_for(item, program) for item in items)
            if repository.has(entry.path) and not is_managed and program.label not in kept:
                found.append(f"{entry.path} ({entry.kind} {entry.name})")
    return sorted({*found})


def _instructions(job: Job, target: Target) -> Iterator[str]:
    """The files that say something of their own beside AGENTS.md."""
    repository, names = job.repository, instruction_files(target)
    for folder in repository.folders_with(names):
        for path in (folder + name for name in names):
            text = repository.text(path)
            if text != repository.text(folder + HUB) and imports.standing_alone(repository.folder / path, text):
                yield path
