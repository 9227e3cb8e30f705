"""One fixed change is reviewed, a defender tries to refute each finding, and its author rules."""

from collections import Counter
from contextlib import suppress
from typing import Any

from agent_assistant.base.errors import Failure
from agent_assistant.base.process import scratch_folder
from agent_assistant.base.text import some
from agent_assistant.runner.engine.findings import Ledger
from agent_assistant.runner.engine.replies import PartReview
from agent_assistant.runner.engine.run import Run, Verdict
from agent_assistant.runner.engine.turn import Turn
from agent_assistant.runner.log.history import SECONDED, Point
from agent_assistant.runner.protocols.review.alike import Placed
from agent_assistant.runner.protocols.review.memory import Remembered, target_of
from agent_assistant.runner.protocols.review.plan import FailOn, Options, Plan, make_plan
from agent_assistant.runner.protocols.review.reading import Reading
from agent_assistant.runner.protocols.shared.evidence import check_problem, secrets_added
from agent_assistant.runner.protocols.shared.exchange import argue
from agent_assistant.runner.workspace.diff import TargetDiff
from agent_assistant.runner.workspace.uncommitted import Pending

ROUNDS = 1
STANDS = (
    "A point that you concede with a patch, call a stalemate or defend in vain stands. `concede-future` sets aside "
    "only a warning: a blocker cannot be put off, and still stands. A point that several reviewers found stands if "
    "any of their wordings does."
)
STAKES = {
    "warning": f"{STANDS} Any point that stands fails the review.",
    "blocker": f"{STANDS} Only a blocker that stands fails the review.",
    "never": f"{STANDS} What stands is reported, and does not fail the review.",
}
FAILING = {"warning": ("blocker", "warning"), "blocker": ("blocker",), "never": ()}
UNSEEN = "No line of the change can be shown to a reviewer, so it was not reviewed. Look at these files yourself."


def play(run: Run) -> Verdict:
    options, ledger = run.options(Options), Ledger(run)
    diff = TargetDiff(run.snapshots, run.hider, target_of(run.history))
    secrets = secrets_added(run, diff)  # first, so that they are known wherever else they appear
    plan, patches = run.once("plan", tuple[Plan, dict[str, str]], lambda: make_plan(run, options, diff))
    left_out = diff.target.left_out | plan.summed_up
    if plan.is_unseen or plan.is_empty:
        ledger.add_secrets(secrets)
        outcome = "failed" if plan.is_unseen or ledger.secrets else "passed"
        reason = UNSEEN if plan.is_unseen else "There is nothing to review."
        return run.conclude(Verdict(outcome, reason, diff=diff, left_out=left_out))

    check = run.check()
    reading = Reading(run, options, plan, diff, check)
    run.copies.edits = reading.rules.restored
    earlier = [(old, _carry_over(ledger, old)) for old in plan.remembered]
    unread = reading.read(patches, [point for old, point in earlier if old.status == "carried" and not old.is_settled])
    unread += plan.garbled
    for _, said in reading.heard:
        ledger.apply(said, {"open": "carried"})
    _add_findings(ledger, reading, earlier)
    ledger.add_secrets(secrets)
    authors = [Turn("reviewer", PartReview, "", {}, seat=seat, name=reading.author(seat)) for seat in reading.seats]
    argue(run, ledger, options.roles, authors, "withdrawn", STAKES[options.fail_on], reading.hearings)
    if (check.command if check else None) != run.settings.check:  # it was changed on resuming
        check = run.check()

    survivors = [point for point in ledger.points.values() if _stands(point)]
    problems = list(filter(None, (check_problem(check), f"no reviewer read {some(unread)}" if unread else None)))
    fails = problems or ledger.secrets or any(point.raised.severity in FAILING[options.fail_on] for point in survivors)
    details: dict[str, Any] = {
        "builds_on": plan.builds_on,
        "unread": unread,
        "edited_meanwhile_and_not_judged": _edited_meanwhile(run),
    }
    left_out |= dict.fromkeys(unread, "no reviewer read it")
    reason = _reason(survivors, problems, None if fails else options.fail_on)
    return run.conclude(Verdict("failed" if fails else "passed", reason, details=details, diff=diff, left_out=left_out))


def _carry_over(ledger: Ledger, old: Remembered) -> Point:
    point = ledger.add_finding(old.by, old.finding, old.quote, old.status, old.origin)
    for by, action, text in old.remarks:
        ledger.move(point.id, by, action, text, old.status)
    return point


def _add_findings(ledger: Ledger, reading: Reading, earlier: list[tuple[Remembered, Point]]) -> None:
    """One finding for each fault, however many turns found it. It is as grave as the gravest of them says."""
    found = [
        (Placed(finding, quote), author, said.by)
        for author, said in reading.heard
        for finding, quote in zip(said.reply.findings, said.quotes, strict=True)
    ]
    added: list[tuple[Placed, str, Point]] = []
    for new, author, turn in sorted(found, key=lambda item: -item[0].gravity):
        if any(new.repeats(old) for old, point in earlier if point.status != "closed"):
            continue
        same = next((point for other, its_turn, point in added if its_turn != turn and new.seconds(other)), None)
        if same:
            ledger.move(same.id, author, SECONDED, new.finding.problem, same.status)
        else:
            status = "noted" if new.finding.severity == "note" else "open"
            added.append((new, turn, ledger.add_finding(author, new.finding, new.quote, status)))


def _stands(point: Point) -> bool:
    if point.status == "future":
        return point.raised.severity == "blocker"
    return point.status in ("carried", "upheld", "patch", "stalemate", "secret")


def _edited_meanwhile(run: Run) -> list[str]:
    """A verdict on the working tree is easily taken for one on the files as they are now."""
    target = target_of(run.history)
    if target.kind not in ("uncommitted", "branch"):
        return []
    # A rebase may be under way, and the verdict holds without this.
    with suppress(Failure), scratch_folder() as scratch:
        work = Pending(run.root, scratch)
        tree, _ = work.all(run.snapshots.own)
        run.snapshots.adopt(tree, work.objects)
        changes = run.snapshots.changes_with_renames(target.tree, tree, target.paths)
        return [change.path for change in changes if change.path not in run.snapshots.own]
    return []


def _reason(survivors: list[Point], problems: list[str], passed_under: FailOn | None) -> str:
    counts = sorted(Counter(point.raised.severity for point in survivors).items())
    found = " and ".join(f"{number} {severity}{'s' * (number > 1)}" for severity, number in counts)
    allowed = f", which --fail-on {passed_under} lets pass" if found and passed_under else ""
    sentences = [f"{found or 'No blocker or warning'} survived{allowed}", *problems]
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences)
