"""The reviewers' turns: each reads every part, and what one says that it has not read comes to it again."""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from agent_assistant.base.text import outline, shown
from agent_assistant.runner.engine.findings import describe, ids
from agent_assistant.runner.engine.replies import PartReview
from agent_assistant.runner.engine.run import Run
from agent_assistant.runner.engine.turn import Said, Turn
from agent_assistant.runner.engine.validation import project_path
from agent_assistant.runner.log.events import Checked
from agent_assistant.runner.log.history import Point
from agent_assistant.runner.protocols.review import briefing
from agent_assistant.runner.protocols.review.parts import PART_SIZE, Part, Piece, split
from agent_assistant.runner.protocols.review.plan import Options, Plan
from agent_assistant.runner.protocols.review.rules import ROOM, Rules
from agent_assistant.runner.protocols.shared.evidence import SHORTCUTS, check_material
from agent_assistant.runner.protocols.shared.exchange import Hearing
from agent_assistant.runner.protocols.shared.roles import instruct
from agent_assistant.runner.workspace.diff import TargetDiff
from agent_assistant.runner.workspace.shortcuts import shortcuts

REVIEW = (
    "Review the diff, and read the project as far as you need to. Judge it by the user's request, the commit messages "
    "and the project's rules, where the material has them. In your copy of the tree, the files of rules are as the "
    "base has them. A defender will try to refute each of your blockers and warnings."
)
STAKES = {
    "warning": "One that stands fails the review, except for a warning that is shown to lie outside this change.",
    "blocker": "A blocker that stands fails the review, and a warning is only reported.",
    "never": "Those that stand are reported, and do not fail the review.",
}
ONE_PART = "You have one part of the change, and other turns have the rest."
SINCE = "An earlier review has read this change, so the diff holds only what has changed since."
RULE = "Rule on each earlier finding: `closed` if the code no longer has the fault, and `open` if it does."
SHORTCUTS_SIZE = 2_000  # bytes
SPARE = 8_000  # bytes, for the reply's schema, the engine's own words and the reason for a retry
MOST_PASSES = 5
# Any other remark may be an admission, such as "(skipped)".
LINES_OR_REMARK = re.compile(r"(?i)(:\d[\d,-]*| \((new|added|changed|modified|renamed|deleted|full)( file| diff)?\))$")


class Task(Struct):
    seat: int
    label: str  # tells it from the reviewer's other turns
    part: Part
    points: list[Point]  # the earlier findings to rule on


class Reading:
    def __init__(self, run: Run, options: Options, plan: Plan, diff: TargetDiff, check: Checked | None) -> None:
        self.run, self.options, self.plan, self.diff, self.check = run, options, plan, diff, check
        self.rules = Rules(diff)
        self.seats = range(len(run.settings.seats["reviewer"]))
        self.heard: list[tuple[str, Said[PartReview]]] = []  # each reply, after its author
        self._is_split = False
        self._shortcuts = shortcuts(diff, run.settings.check)

    def author(self, seat: int) -> str:
        return f"reviewer {seat + 1}" if len(self.seats) > 1 else "reviewer"

    def read(self, patches: dict[str, str], carried: list[Point]) -> list[str]:
        """Gives the files that no reviewer has read to the end."""
        paths = [*patches, *(point.raised.file or "" for point in carried)]
        room = self.run.once("room", int, lambda: self._room(paths))
        parts = split(patches, room)
        self._is_split = len(parts) > 1
        tasks = self._tasks(parts, carried, room)
        self.run.post("PLAN", self._announcement(parts, len(tasks)))
        missed: dict[int, set[Piece]] = {seat: set() for seat in self.seats}
        for number in range(1, MOST_PASSES + 1):
            again = []
            for task, said in zip(tasks, self.run.ask_all([self._turn(task, number) for task in tasks]), strict=True):
                self.heard.append((self.author(task.seat), said))
                unread = self._unread(task.part, said.reply.examined)
                is_stuck = number == MOST_PASSES or (number > 1 and unread == task.part)
                if is_stuck:
                    missed[task.seat].update(unread)
                elif unread:
                    again.append(replace(task, part=unread, points=[]))
            tasks = again
        return sorted({piece.path for piece in set.intersection(*missed.values())})

    def hearings(self, points: list[Point]) -> list[Hearing]:
        """A dispute gets the findings and the code around them, and not the diff again."""
        found: list[Hearing] = []
        for batch in briefing.batches(points):
            paths = [point.raised.file for point in batch if point.raised.file]
            material = self._intent(paths) | briefing.code_around(batch, self.diff)
            if not all(point.raised.file for point in batch):
                material["The whole change"] = briefing.whole_change(self.diff)
            found.append((batch, material))
        return found

    def _room(self, paths: list[str]) -> int:
        """What is left of a prompt for the diff, in the worst case."""
        rules = min(ROOM, sum(len(text.encode()) for text in self.rules.of(paths).values()))
        others = briefing.size_of(self._context([]) | self._intent([])) - briefing.size_of(self.rules.material([]))
        used = (
            len(self.options.roles["reviewer"].encode()) + rules + others + briefing.LIST_SIZE + SPARE + SHORTCUTS_SIZE
        )
        return min(PART_SIZE, briefing.PROMPT_SIZE - used)

    def _tasks(self, parts: list[Part], carried: list[Point], room: int) -> list[Task]:
        labels = [f", part {number}" if self._is_split else "" for number in range(1, len(parts) + 1)]
        tasks = [Task(seat, label, part, []) for seat in self.seats for label, part in zip(labels, parts, strict=True)]
        # The first reviewer rules on what was open: along with a small diff, and otherwise in turns of their own.
        batches = briefing.batches(carried)
        if batches and len(parts) == 1 and sum(piece.size for piece in parts[0]) <= room - briefing.POINTS_SIZE:
            tasks[0].points = batches.pop(0)
        return tasks + [Task(0, f", earlier findings {at}", [], batch) for at, batch in enumerate(batches, 1)]

    def _announcement(self, parts: list[Part], turns: int) -> str:
        size = sum(piece.size for part in parts for piece in part)
        since = f", which is what changed since {self.plan.builds_on}" if self.plan.builds_on else ""
        return f"To read: {size:,} bytes of diff in {turns} turn{'s' * (turns != 1)}{since}."

    def _turn(self, task: Task, number: int) -> Turn[PartReview]:
        orders = [REVIEW, STAKES[self.options.fail_on]]
        orders += [ONE_PART] * (self._is_split or number > 1 or not task.part)
        orders += [SINCE] * bool(self.plan.builds_on) + [RULE] * bool(task.points)
        files = {piece.path: piece.size for piece in task.part}
        material = {
            **self._intent([*files, *(point.raised.file or "" for point in task.points)]),
            **self._context(files),
            SHORTCUTS: briefing.listing(
                [line for line in self._shortcuts if line.partition(": ")[0] in files], SHORTCUTS_SIZE
            ),
            "The diff, taken by the runner": "".join(piece.text for piece in task.part),
            "Earlier findings that are still open": describe(task.points),
            **briefing.code_around(task.points, self.diff),
        }
        name = self.author(task.seat) + task.label + (f", pass {number}" if number > 1 else "")
        instructions = instruct(self.options.roles["reviewer"], " ".join(orders))
        turn = Turn("reviewer", PartReview, instructions, material, files=files, may_skip=True, base=self.diff.old)
        return replace(turn, ids=ids(task.points), seat=task.seat, name=name)

    def _intent(self, paths: Iterable[str]) -> dict[str, str]:
        plan = self.plan
        dismissed = [
            outline({f"{shown(old.finding.file or '')}: {old.finding.problem}": old.remarks[-1][2]})
            for old in plan.remembered
            if old.status == "dismissed"
        ]
        return {
            "What the user asks of this review": self.options.prompt or "",
            "Commit messages": briefing.messages([text for text in plan.messages if text not in plan.messages_seen]),
            **self.rules.material(paths),
            "Findings that the user has dismissed, and why; they are settled": briefing.listing(dismissed),
        }

    def _context(self, files: Iterable[str]) -> dict[str, str]:
        diff, room = self.diff, briefing.LIST_SIZE // (4 if self.plan.builds_on else 1)
        left_out = diff.target.left_out | diff.left_out | self.plan.summed_up
        is_whole = not self._is_split and {*files, *left_out} >= {change.path for change in diff.changes}
        return {
            "The whole change": "" if is_whole else briefing.whole_change(diff, room),
            "Changed, but left out of the diff": briefing.listing(
                [f"{shown(path)}: {why}" for path, why in left_out.items()], room
            ),
            **(check_material(self.check) if self.check else {}),
        }

    def _unread(self, part: Part, examined: list[str]) -> Part:
        """A reviewer may spell a path as the diff does, or add lines or a remark to it."""
        names = {*examined, *(project_path(LINES_OR_REMARK.sub("", name), self.run.root) for name in examined)}
        listed = {self.run.hider.hide(piece.path) for piece in part}
        names |= {name[2:] for name in names - listed if name.startswith(("a/", "b/"))}
        return [piece for piece in part if self.run.hider.hide(piece.path) not in names]
