"""Install and uninstall as transactions: the lock, the packs that they need, the plans and the settings."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from agent_assistant.assistants.known import all_names
from agent_assistant.base.cache.folders import remove_caches
from agent_assistant.base.cache.watch import allow_repeating
from agent_assistant.base.errors import Failure
from agent_assistant.base.lock import taking_turns
from agent_assistant.install.carry_out import Progress, carry_out
from agent_assistant.install.service import Job, Outcome
from agent_assistant.install.state.root import RECORD
from agent_assistant.packs import checkouts, registry_file
from agent_assistant.packs.checkouts import Announce


@contextmanager
def transaction(job: Job, announce: Announce, *, fetch: bool = True) -> Iterator[None]:
    """`install` and `uninstall` run inside this, as does any question whose answer they depend on."""
    with taking_turns(job.project or Path.home()):  # noqa: SIM117 (the list of packs is read under the lock)
        with checkouts.borrowed(job.registry, announce) if fetch else nullcontext():
            yield


def install(job: Job, names: list[str], progress: Progress, *, dry_run: bool) -> Iterator[Outcome]:
    """Each outcome as soon as it has been carried out."""
    if dry_run:
        yield from job.outcomes(names, [])
        return
    # A run that goes on to write anything is not repeated, and a first install is sure to.
    allow_repeating(all(job.root(name).has(RECORD) for name in names))
    checkouts.keep(job.registry)
    for number, outcome in enumerate(job.outcomes(names, [])):
        # A project has one plan, and if that is refused nothing is left behind.
        if number == 0 and not (job.project and outcome.error):
            _remember(job, names)
        carry_out(outcome, progress)
        yield outcome
    _prune_removed_packs(job)


def uninstall(job: Job, names: list[str], progress: Progress, *, dry_run: bool) -> list[Outcome]:
    outcomes = []
    for outcome in job.outcomes([], names) if names else ():
        if not dry_run:
            carry_out(outcome, progress)
        outcomes.append(outcome)
    if dry_run or any(outcome.error for outcome in outcomes):
        return outcomes
    if job.project:
        settings = job.registry.settings
        settings.assistants = [name for name in job.installed() if name not in names]
        settings.extras = settings.extras if settings.assistants else []
        registry_file.save(job.registry)
    if not job.installed():
        _remove_what_is_left(job)
    return outcomes


def survey(job: Job, names: list[str], announce: Announce) -> list[Outcome]:
    """How each assistant stands, installed or not."""
    names, installed = names or all_names(), job.installed()
    allow_repeating(bool(installed))
    with checkouts.borrowed(job.registry, announce, uses_cache=True) if installed else nullcontext():
        absent = [] if job.project else [name for name in names if name not in installed]
        return list(job.outcomes([name for name in names if name in installed], absent, with_affected=False))


def _remember(job: Job, names: list[str]) -> None:
    if job.project:
        settings = job.registry.settings
        settings.assistants += [name for name in names if name not in job.installed()]
        settings.extras = job.extras(settings.extras)
    registry_file.save(job.registry)


def _remove_what_is_left(job: Job) -> None:
    from agent_assistant.packs import own_folders

    remove_caches()
    with suppress(Failure):  # a list of packs that cannot be read stops no uninstall
        _prune_removed_packs(job)
        registry_file.remove_if_spent(job.registry)
    with own_folders.locking_home(job.project):
        own_folders.remove_if_unused()


def _prune_removed_packs(job: Job) -> None:
    """Those that `pack remove` had to leave. In a project, another branch may still list them."""
    if job.project:
        return
    for folder in job.registry.checkouts("any").parent.glob("*"):
        if folder.name not in job.registry.settings.packs:
            checkouts.prune(job.registry, folder.name, job.is_in_use)
