"""evals/timing.json. What is unknown is null, never 0."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from agent_assistant.runner.log.events import OUTPUT_FORMAT, TurnEnded
from agent_assistant.runner.log.history import History


def usage(turns: Sequence[TurnEnded]) -> dict[str, Any]:
    tokens = [turn.tokens for turn in turns if turn.tokens is not None]
    costs = [turn.cost_usd for turn in turns if turn.cost_usd is not None]
    return {
        "total_tokens": sum(tokens) if tokens else None,
        "cost_usd": round(sum(costs), 6) if costs else None,
        "turns_without_tokens": len(turns) - len(tokens),
        "turns_without_cost": len(turns) - len(costs),
    }


def timings(history: History) -> dict[str, Any]:
    turns = history.turns
    rounds = sorted({turn.round for turn in turns})
    return {
        "format": OUTPUT_FORMAT,
        "duration_ms": history.duration_ms,
        **usage(turns),
        "iterations": [_iteration(number, [turn for turn in turns if turn.round == number]) for number in rounds],
        "turns": [_turn(turn) for turn in turns],
    }


def _iteration(number: int, turns: Sequence[TurnEnded]) -> dict[str, Any]:
    busy = reached = 0.0  # turns that ran side by side count once
    for start, end in sorted((turn.time * 1000 - turn.duration_ms, turn.time * 1000) for turn in turns):
        busy += max(0, end - max(start, reached))
        reached = max(reached, end)
    return {"iteration": number, "duration_ms": round(busy), **usage(turns)}


def _turn(turn: TurnEnded) -> dict[str, Any]:
    return {
        "role": turn.speaker,
        "seat": turn.seat,
        "type": turn.expects,
        "iteration": turn.round,
        "status": turn.status,
        "duration_ms": turn.duration_ms,
        "total_tokens": turn.tokens,
        "cost_usd": turn.cost_usd,
    }


def write_timings(folder: Path, history: History) -> None:
    file = folder / "evals/timing.json"
    file.parent.mkdir(exist_ok=True)
    file.unlink(missing_ok=True)  # ext4 sends a file that is overwritten to the disk at once
    file.write_bytes(msgspec.json.format(msgspec.json.encode(timings(history))) + b"\n")
