"""The exchange that battle-test, debate and review share: points are raised, defended and ruled on. Nobody edits."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from agent_assistant.runner.engine.findings import Ledger, describe, ids
from agent_assistant.runner.engine.replies import Defense, Rebuttal
from agent_assistant.runner.engine.run import Run
from agent_assistant.runner.engine.turn import Said, Turn
from agent_assistant.runner.engine.validation import R
from agent_assistant.runner.log.history import Point
from agent_assistant.runner.protocols.shared.roles import instruct

# A defended point stays open until its author closes it.
CONCESSIONS = {"concede-patch": "patch", "concede-future": "future", "stalemate": "stalemate"}
DEFEND = "Try to refute each open point by the material and the project. Concede what you cannot refute."
REBUT = "You raised these points, and each has been defended. Check the evidence, and rule on each."


Hearing = tuple[list[Point], Mapping[str, str]]  # the points for one turn, and its material


def argue(
    run: Run,
    ledger: Ledger,
    roles: Mapping[str, str],
    attacks: list[Turn[R]],
    refuted: str,
    stakes: str,
    hearings: Callable[[list[Point]], list[Hearing]] | None = None,
) -> None:
    """Settle the points that the turns in `attacks` raised. Each ends as a concession, as `refuted` or as upheld.

    `stakes` tells the defender what each of its verdicts does to the outcome. `hearings` shares out points among
    turns. Without it, one turn gets them all, with the material of the attack.
    """

    def heard(points: list[Point], attack: Turn[R]) -> list[Hearing]:
        if hearings:
            return hearings(points)
        return [(points, attack.material)] if points else []

    defend = instruct(roles["defender"], f"{DEFEND} {stakes}")
    for number in range(1, run.settings.rounds + 1):
        if not ledger.open:
            return
        run.round = number
        defences = [_defence(attacks[0], defend, *hearing) for hearing in heard(ledger.open, attacks[0])]
        for said in run.ask_all(defences):
            ledger.apply(said, CONCESSIONS)
        rebuttals = [
            _rebuttal(attack, roles, *hearing)
            for attack in attacks
            for hearing in heard(ledger.open_by(attack.speaker), attack)
        ]
        _rule(ledger, run.ask_all(rebuttals), refuted, "upheld" if number == run.settings.rounds else "open")


def _defence(attack: Turn[R], instructions: str, points: list[Point], material: Mapping[str, str]) -> Turn[Defense]:
    material = {**material, "Open points": describe(points)}
    return Turn("defender", Defense, instructions, material, attack.role, ids=ids(points))


def _rebuttal(
    attack: Turn[R], roles: Mapping[str, str], points: list[Point], material: Mapping[str, str]
) -> Turn[Rebuttal]:
    material = {**material, "Your points, and their defence": describe(points)}
    turn = Turn(attack.role, Rebuttal, instruct(roles[attack.role], REBUT), material, "defender", ids=ids(points))
    return replace(turn, seat=attack.seat, name=attack.name)


def _rule(ledger: Ledger, rebuttals: list[Said[Rebuttal]], refuted: str, standing: str) -> None:
    """A point with several authors stands for as long as one of them holds it."""
    rulings = [(said.by, ruling) for said in rebuttals for ruling in said.reply.rulings if ruling.id in said.ids]
    held = {ruling.id for _, ruling in rulings if ruling.status == "open"}
    for by, ruling in rulings:
        ledger.move(ruling.id, by, ruling.status, ruling.reason, standing if ruling.id in held else refuted)
