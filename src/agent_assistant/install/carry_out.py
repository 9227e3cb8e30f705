"""Applying an outcome's plan, and planning again when the assistant saves one of its files meanwhile."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from agent_assistant.base.errors import Failure
from agent_assistant.install.plan.model import Plan
from agent_assistant.install.service import Outcome
from agent_assistant.install.state.root import explain

ATTEMPTS = 8
Progress = Callable[[Plan], AbstractContextManager[Callable[[], object]]]  # gives what to call after each change


def carry_out(outcome: Outcome, progress: Progress, attempts: int = ATTEMPTS) -> None:
    """A failure is kept in the outcome, so that it does not stop the other assistants."""
    if not (plan := outcome.plan) or not plan.writes:
        return
    from agent_assistant.install.apply import ChangedMeanwhile, apply

    try:
        with progress(plan) as on_change:
            apply(plan, on_change)
        if any(change.after is None for change in plan.changes):
            from agent_assistant.install.remembered import forget_removed_plugins

            forget_removed_plugins(plan)
    except ChangedMeanwhile as error:
        if attempts == 1 or not outcome.plan_again:
            outcome.error = str(error)
            return
        again = outcome.plan_again()
        carry_out(again, progress, attempts - 1)
        outcome.error = again.error
        if again.plan:
            _take_newer_verdicts(plan, again.plan)
    except Failure as error:
        outcome.error = str(error)
    except OSError as error:
        outcome.error = explain(error, "write", plan.root)


def _take_newer_verdicts(first: Plan, second: Plan) -> None:
    """The report covers both attempts: what the first one got done is merely current in the second."""
    newer = [step for step in second.steps if step.state != "current"]
    paths = {step.path for step in newer}
    first.steps = [step for step in first.steps if step.path not in paths] + newer
