"""Whose log is believed. One that came with a clone may name any program as a seat or a check."""

from collections.abc import Callable, Collection

from msgspec.structs import replace

from agent_assistant.base.errors import UsageError
from agent_assistant.base.text import outline, printable
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.log.events import Settings
from agent_assistant.runner.log.store import is_trusted

FOREIGN = "is from a run that you did not start in this copy of the project."

Confirm = Callable[[str], bool]  # shows the user a warning, and says whether they agree


def warning_for(log: Log) -> str | None:
    """For a command that only shows the log."""
    return None if is_trusted(log) else printable(f"{log.path} {FOREIGN} Anyone could have written it.")


def require_consent_to_resume(log: Log, given: Collection[str], confirm: Confirm) -> None:
    """`given` names the roles, and "check", that the user has chosen anew. The rest would come from the log."""
    settings = log.history.settings
    asked = {role: ", ".join(seats) for role, seats in settings.seats.items()}
    if settings.check:
        asked["check"] = settings.check
    if from_log := {name: value for name, value in asked.items() if name not in given}:
        flags = " ".join(f"--{name}" for name in from_log)
        remedy = f"Pass {flags} again, or --yes to accept these."
        _require_consent(log, f"Its log asks for:\n{outline(from_log)}", remedy, confirm)


def require_consent_to_undo(log: Log, confirm: Confirm) -> None:
    _require_consent(log, "Undoing it replaces files with its snapshot's.", "Pass --yes to accept that.", confirm)


def without_unasked_grants(log: Log, settings: Settings) -> Settings:
    """The user is asked about a foreign log's seats and its check, but not about these."""
    return settings if is_trusted(log) else replace(settings, allowed=[], documents=False)


def _require_consent(log: Log, risk: str, remedy: str, confirm: Confirm) -> None:
    warning = printable(f"{log.path} {FOREIGN} {risk}")
    if not is_trusted(log) and not confirm(warning):
        raise UsageError(f"{warning}\n{remedy}")
