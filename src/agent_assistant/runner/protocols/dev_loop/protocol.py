"""An implementer works and the runner checks, until the check passes and a verifier agrees."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from agent_assistant.base.text import some
from agent_assistant.runner.engine.check import failure_of
from agent_assistant.runner.engine.findings import Ledger, describe
from agent_assistant.runner.engine.replies import Finding, Submission, Verification
from agent_assistant.runner.engine.run import Run, Verdict
from agent_assistant.runner.engine.turn import Turn
from agent_assistant.runner.log.events import Checked
from agent_assistant.runner.protocols.dev_loop.allowed_paths import is_yes, leave_given, outside
from agent_assistant.runner.protocols.shared.evidence import (
    SECRETS,
    UNSEEN,
    Built,
    Work,
    build,
    check_material,
    inspect,
    is_outdated,
    secrets_problem,
)
from agent_assistant.runner.protocols.shared.roles import instruct

ROUNDS = 5
REPEATS = 3  # of one failure
IMPLEMENT = (
    "Carry out the task so that the check passes. A change outside the allowed paths ends the run as failed, unless "
    "the user has agreed to it: to ask, say `blocked` and name each path in your question."
)
VERIFY = "The check has passed. Decide whether the work does what the task asks, and whether the pass is honest."
OUT_OF_SIGHT = "the check passes now, but no file that a judge can see has changed (ignored files do not count)"


class Options(Struct, frozen=True):
    task: str
    scope: list[str]
    roles: dict[str, str]
    skills: dict[str, str]
    rules: dict[str, str] = {}  # the project's own, as they were before the work


def play(run: Run) -> Verdict:
    loop, failures = Loop(run), Counter[str]()
    obstacle: str | None = None
    for number in range(1, run.settings.rounds + 1):
        run.round = number
        if strayed := loop.implement(obstacle or ""):
            reason = f"The implementer changed {some(strayed)}, outside --paths. See `runs undo --dry-run`."
            return run.conclude(Verdict("failed", reason))
        if not (obstacle := loop.assess()):
            return run.conclude(Verdict("passed", f"The check passed and the verifier agreed, in round {number}."))
        failures[loop.failure] += 1
        if failures[loop.failure] == REPEATS:
            return run.conclude(Verdict("failed", f"The same failure came {REPEATS} times: {obstacle}."))
    return run.conclude(Verdict("failed", f"Round {run.round} was the last, and {obstacle}."))


class Loop:
    def __init__(self, run: Run) -> None:
        self.run, self.options, self.ledger = run, run.options(Options), Ledger(run)
        allowed = "\n".join(line.removeprefix("/") for line in self.options.scope)
        self.brief = {"The task": self.options.task, "The allowed paths": allowed or "All of the project."}
        self.check: Checked | None = run.check()
        self.failed_at_first = bool(self.check and self.check.problem)
        self.failure = ""  # what tells the last failure from another
        self.is_done = False
        self.answers: dict[str, str] = {}  # the user's, by question
        self.granted: set[str] = set()  # the paths outside --paths that the user has agreed to
        self.account: dict[str, str] = {}
        # An implementer that runs the check itself writes these again, like a coverage file.
        self.by_products = {change.path for change in run.diff().changes if change.status == "added"}

    def implement(self, obstacle: str) -> list[str]:
        """Returns what it changed and was not allowed to."""
        material = self.options.skills | self.options.rules | self.account
        material |= check_material(self.check) | self.objections()
        material |= {SECRETS: describe(self.ledger.secrets), "What keeps the work from a pass": obstacle}
        order = instruct(self.options.roles["executor"], IMPLEMENT)
        turn: Turn[Built] = Turn("executor", Submission, order, material, "verifier", True, name="implementer")
        said = build(self.run, turn, self.brief, self.answers)
        self.is_done = said.reply.status == "done"
        self.account = {"The implementer's last account": f"{said.reply.status}: {said.reply.summary}"}
        strayed = outside(self.options.scope, sorted(set(said.changed) - self.by_products - self.granted))
        if strayed and self.user_allows(strayed, said.claimed):
            self.granted.update(strayed)
            self.brief["Further paths that the user has allowed"] = "\n".join(sorted(self.granted))
            return []
        return strayed

    def user_allows(self, paths: list[str], claimed: Sequence[str]) -> bool:
        """An answer that is neither a plain yes nor a plain no is not guessed at: the runner asks for itself."""
        # If the implementer lists its files and these are not among them, the user may have saved them meanwhile.
        may_be_the_users = bool(claimed) and not set(claimed) & set(paths)
        answers = [leave_given(path, self.answers) for path in paths]
        if False in answers and not may_be_the_users:
            return False
        if all(answers):
            return True
        question = f"{some(paths)}, outside --paths, changed in the implementer's turn. Is that fine? Answer yes or no."
        return is_yes(self.run.ask_user("runner", question))

    def assess(self) -> str | None:
        """What keeps the work from a pass."""
        while True:
            work = inspect(self.run)
            self.check = work.check
            if work.check and work.check_problem:
                self.failure = failure_of(work.check.output) + work.check_problem
                return work.check_problem
            if work.diff.is_unseen or any(secret.is_certain for secret in work.secrets):
                self.ledger.add_secrets(work.secrets)
                self.failure = secrets_problem(self.ledger) or UNSEEN
                return self.failure
            if self.failed_at_first and not work.diff.shown:
                self.failure = OUT_OF_SIGHT
                return self.failure
            if not self.is_done:
                self.failure = work.tree  # partial work is the same failure only if nothing has moved
                return "the implementer says that the work is partial"
            verification = self.verify(work)
            self.ledger.add_secrets(work.secrets)
            if verification.verdict != "pass":
                self.failure = verification.summary
                return f"the verifier's verdict is `{verification.verdict}`"
            if not is_outdated(self.run, work.tree, work.check):
                return None

    def verify(self, work: Work) -> Verification:
        order = instruct(self.options.roles["reviewer"], VERIFY)
        material = self.brief | self.account | work.material | self.objections()
        turn = Turn("reviewer", Verification, order, material, "implementer", files=work.diff.sizes, name="verifier")
        reply = self.run.ask(turn).reply
        for point in self.ledger.open:  # each verdict is about the whole work, and so replaces the one before
            status = "closed" if reply.verdict == "pass" else "replaced"
            self.ledger.move(point.id, turn.speaker, reply.verdict, reply.summary, status)
        if reply.verdict != "pass":
            severity: Literal["blocker", "warning"] = "blocker" if reply.verdict == "fail" else "warning"
            finding = Finding(severity, "plan", None, None, None, reply.summary, "")
            self.ledger.add_finding(turn.speaker, finding, None, "open")
        return reply

    def objections(self) -> dict[str, str]:
        return {"What the verifier last objected to": describe(self.ledger.open)}
