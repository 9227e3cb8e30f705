"""The runner's own evidence about a piece of work: the diff and the check, for one tree."""

from dataclasses import dataclass

from agent_assistant.runner.diff import Diff
from agent_assistant.runner.engine import Run
from agent_assistant.runner.events import Checked
from agent_assistant.runner.text import outline


@dataclass(frozen=True)
class Work:
    diff: Diff
    check: Checked | None

    @property
    def tree(self) -> str:
        return self.diff.new

    @property
    def check_problem(self) -> str | None:
        return f"the check {self.check.problem}" if self.check and self.check.problem else None

    @property
    def material(self) -> dict[str, str]:
        """What a judge is shown."""
        return {
            "The diff, taken by the runner": self.diff.text or "No file that can be shown has changed.",
            "Changed, but left out of the diff": outline(self.diff.left_out),
            "Possible shortcuts that the runner noticed": outline(self.diff.shortcuts),
            **check_material(self.check),
        }


def check_material(check: Checked | None) -> dict[str, str]:
    result = f"`{check.command}` {check.problem or 'passed'}.\n\n{check.output}" if check else "Nothing was run."
    return {"The check, run by the runner": result}


def inspect(run: Run, since: str | None = None, *, check: bool = True) -> Work:
    checked = run.check() if check else None  # first, because a check can itself change files
    return Work(run.diff(since), checked)
