"""Having work done, and the runner's own evidence about it: the diff and the check, for one tree."""

from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.base.text import outline
from agent_assistant.runner.engine.findings import Ledger
from agent_assistant.runner.engine.replies import Resubmission, Submission
from agent_assistant.runner.engine.run import Run
from agent_assistant.runner.engine.turn import Said, Turn
from agent_assistant.runner.log.events import Checked
from agent_assistant.runner.workspace.added_secrets import AddedSecret, added_secrets
from agent_assistant.runner.workspace.diff import Diff

Built = Submission | Resubmission
ANSWERS = "What the executor asked, and the user's answers"
SHORTCUTS = "Possible shortcuts that the runner noticed"
SECRETS = "Secrets that the runner found in the change"
UNSEEN = "no line of the change can be shown to a judge, since only binary files changed"


class Work(Struct, frozen=True):
    diff: Diff
    check: Checked | None
    shortcuts: list[str]
    secrets: list[AddedSecret]

    @property
    def tree(self) -> str:
        return self.diff.new

    @property
    def check_problem(self) -> str | None:
        return check_problem(self.check)

    @property
    def material(self) -> dict[str, str]:
        """What a judge is shown."""
        return {
            "The diff, taken by the runner": self.diff.text or "No file that can be shown has changed.",
            "Changed, but left out of the diff": outline(self.diff.left_out),
            SHORTCUTS: outline(self.shortcuts),
            **check_material(self.check),
        }


def check_problem(check: Checked | None) -> str | None:
    return f"the check {check.problem}" if check and check.problem else None


def is_outdated(run: Run, tree: str, check: Checked | None) -> bool:
    """An approval holds only for the tree that it saw, and not for a --check that was given on resuming."""
    command = run.look("check command", str, lambda: run.settings.check or "")
    return run.snapshot() != tree or command != (check.command if check else "")


def check_material(check: Checked | None) -> dict[str, str]:
    result = f"`{check.command}` {check.problem or 'passed'}.\n\n{check.output}" if check else "Nothing was run."
    return {"The check, run by the runner": result}


def build(run: Run, turn: Turn[Built], brief: dict[str, str], answers: dict[str, str] | None = None) -> Said[Built]:
    """An executor's turn, taken again for as long as it is blocked.

    The user's answers are added to `brief`, and to `answers` by their question.
    """
    changed: list[str] = []
    claimed: list[str] = []
    while True:
        said = run.ask(replace(turn, material={**brief, **turn.material}))
        changed += said.changed
        claimed += said.claimed
        if said.reply.status != "blocked":
            return replace(said, changed=changed, claimed=claimed)
        answer = run.ask_user(turn.speaker, said.reply.summary)
        if answers is not None:
            answers[said.reply.summary] = answer
        brief[ANSWERS] = f"{brief.get(ANSWERS, '')}Q: {said.reply.summary}\nA: {answer}\n"


def inspect(run: Run, since: str | None = None, *, check: bool = True) -> Work:
    checked = run.check() if check else None  # first, because a check can itself change files
    diff = run.diff(since)
    whole = diff if diff.old == run.base else run.diff(until=diff.new)
    return Work(diff, checked, run.shortcuts(diff), secrets_added(run, whole))


def secrets_added(run: Run, diff: Diff) -> list[AddedSecret]:
    """Give them to the ledger only once a turn has built on this diff, since until then it can be taken again."""
    return run.notice("secrets", list[AddedSecret], lambda: added_secrets(diff), [])


def secrets_problem(ledger: Ledger) -> str | None:
    places = ", ".join(f"{point.place} ({point.id})" for point in ledger.secrets)
    return f"the change adds a secret at {places}" if places else None
