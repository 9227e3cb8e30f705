"""OpenCode runs the plugins of the folder that it starts in, whatever its flags say."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from agent_assistant.base import jsonc
from agent_assistant.base.git import GitCall, environment_without_config
from agent_assistant.base.process import scratch_folder
from agent_assistant.runner.workspace.git import repository_top

CONFIGS = ("opencode.json", "opencode.jsonc")
PLUGINS = ("plugin", "plugins")  # as folders, and as keys


def starting_folder(project: Path) -> AbstractContextManager[Path]:
    return empty_folder() if _has_plugins(project) else nullcontext(project)


@contextmanager
def empty_folder() -> Iterator[Path]:
    with scratch_folder() as scratch:
        GitCall(scratch, environment_without_config()).run("init")  # or it would look in the shared folder above
        yield scratch


def searched_folders(project: Path) -> list[Path]:
    """OpenCode looks in each folder up to the top of the repository, or with none up to the root."""
    project = project.resolve()
    folders, top = [project, *project.parents], repository_top(project)
    return folders[: folders.index(top) + 1] if top else folders


def _has_plugins(project: Path) -> bool:
    for folder in searched_folders(project):
        own = folder / ".opencode"
        configs = (place / name for place in (folder, own) for name in CONFIGS)
        if any((own / name).exists() for name in PLUGINS) or any(map(_names_plugins, configs)):
            return True
    return False


def _names_plugins(config: Path) -> bool:
    if not config.exists():
        return False
    try:
        settings = jsonc.loads(config.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError):
        return True  # OpenCode may read what we cannot
    return isinstance(settings, dict) and any(map(settings.get, PLUGINS))
