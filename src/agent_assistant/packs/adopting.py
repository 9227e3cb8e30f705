"""`import --project`: gathering a repository's set-up into a pack, and adding that to the project."""

import glob
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_assistant.assistants.repository import Repository
from agent_assistant.assistants.wanted import File
from agent_assistant.base.errors import Failure, UsageError
from agent_assistant.base.lock import taking_turns
from agent_assistant.content.items import BUILTIN
from agent_assistant.install.imported import IMPORTED, read_imported
from agent_assistant.install.service import Job
from agent_assistant.install.state.root import IGNORE_FILE
from agent_assistant.library.registry import Source
from agent_assistant.packs import folder, registry_file
from agent_assistant.packs.gathering import Gathering
from agent_assistant.packs.sources import choose_name

ONLY_SKILLS = ("skills/*",)  # no assistant loads a loose file there, such as a template, as an agent


def adopt(job: Job, place: Path) -> Gathering:
    repository, registry = job.repository, job.registry
    path = repository.path_of(place.resolve())
    if path in ("", "."):
        raise UsageError(f"Other clones would not have {place} as a pack. Name a new folder in the project.")
    if repository.ignored([f"{path}/{IMPORTED}"]):
        raise UsageError(f"Git ignores {path}, so other clones would not have it. Name another folder.")
    with taking_turns(repository.folder):
        earlier = [pack for pack in job.library.packs if pack.name != BUILTIN]
        found = Gathering(repository, read_imported(job.goals.folder_packs))
        found.count_as_gathered(earlier)
        found.gather()
        if not found.files and earlier:
            raise Failure("There is nothing to import that this project's packs do not have.")
        if not found.files and found.staying:
            raise Failure(f"There is nothing to import. A pack has no form for {', '.join(found.staying)}.")
        if not found.files:
            raise Failure("This repository has nothing for any assistant. Start with `agent-assistant pack new DIR`.")
        sources = [Source(path=path)]
        if found.shared_skills and found.shared_skills not in (one.path for one in registry.settings.packs.values()):
            sources.append(Source(path=found.shared_skills, only=ONLY_SKILLS))
        for source in sources:
            name = choose_name(registry, source, "shared-skills" if source.path != path else "")
            registry.add(name, source)
        folder.create(place, [*found.files.values(), *_let_through(found.files, path, repository)])
        registry_file.save(registry)
    return found


def _let_through(names: Iterable[str], pack: str, repository: Repository) -> Iterator[File]:
    """Other clones need all of the pack, even a file that a pattern of the team's catches."""
    ignored = [Path(path).relative_to(pack) for path in repository.ignored([f"{pack}/{name}" for name in names])]
    paths = sorted({one.as_posix() for path in ignored for one in (path, *path.parents[:-1])})
    if paths:
        yield File(IGNORE_FILE, "".join(f"!/{glob.escape(path)}\n" for path in paths).encode())
