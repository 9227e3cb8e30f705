"""Showing plans and notes."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
import msgspec

from agent_assistant.assistants.known import spec_of
from agent_assistant.cli.output import count, escaped
from agent_assistant.content.items import Note
from agent_assistant.install.plan.model import Plan, Step
from agent_assistant.install.service import Outcome

MOST_NOTES = 6
SLOW_CHANGES = 500  # fewer are over before a bar could be read
CONSENT = "a yes on a terminal or --allow-programs"
ACTIONS = {"missing": "create", "outdated": "update", "unwanted": "remove"}
PAST = {"create": "added", "update": "updated", "remove": "removed", "replace": "replaced"}


@contextmanager
def progress(plan: Plan) -> Iterator[Callable[[], object]]:
    if len(plan.changes) < SLOW_CHANGES or not sys.stderr.isatty():
        yield lambda: None
        return
    with click.progressbar(length=len(plan.changes), label=plan.root.show(), file=sys.stderr) as bar:
        yield lambda: bar.update(1)


def without_secrets(text: str) -> str:
    from agent_assistant.base.secrets import hide_secrets

    return hide_secrets(text)


def detail(step: Step) -> str:
    if step.state == "left":
        return f"{step.item or 'it'} was here before we recorded it, so it may be yours"
    if step.detail or not step.runs:
        return step.detail
    verb = "is installed without the right to run" if step.state == "ungranted" else "runs"
    return f"{step.item} {verb} {without_secrets(step.runs)}"


def tally(steps: Iterable[Step]) -> Counter[str]:
    """How many files each action has. A config file counts once, however many entries it gets."""
    changing = (step for step in steps if step.state in ACTIONS or step.backup)
    files = dict.fromkeys((ACTIONS.get(step.state, "replace"), step.path) for step in changing)
    return Counter(action for action, _ in files)


def changes(steps: Iterable[Step], *, dry_run: bool) -> str:
    done = tally(steps).items()
    return ", ".join(f"{count(number, 'file')} {f'to {verb}' if dry_run else PAST[verb]}" for verb, number in done)


def holdings(kinds: Iterable[str]) -> str:
    counted = Counter(kinds)
    order = ("plugin", "agent", "command", "rule", "skill", "team", "workflow", "server", "hook", "permission")
    return ", ".join(count(counted[kind], kind) for kind in order if counted[kind]) or "nothing"


def place(plan: Plan) -> str:
    return "this project" if plan.root.is_project else plan.root.show()


def echo_heading(name: str, text: str) -> None:
    click.echo(f"{click.style(spec_of(name).title, bold=True)}: {text}")


def echo_steps(plan: Plan, steps: list[Step], *, dry_run: bool) -> None:
    told = (step for step in steps if step.state != "current" and (dry_run or step.state not in ACTIONS))
    # An item can have many entries in one file.
    for line in dict.fromkeys(_step_line(plan, step, dry_run) for step in told):
        click.echo(f"  {escaped(line)}")


def _step_line(plan: Plan, step: Step, dry_run: bool) -> str:
    path = plan.root.show(step.path)
    if step.backup:
        return f"{'would back up' if dry_run else 'backed up'} {path} to {plan.root.show(step.backup)}"
    if step.state in ACTIONS:
        return f"{ACTIONS[step.state]} {path}"
    if step.state == "unapproved":
        return f"skipped {path}: {step.item} runs a program, and needs {CONSENT}"
    if step.state == "ungranted":
        return f"no grant in {path}: {step.item} would run tools or programs without asking, which needs {CONSENT}"
    reason = "you edited it" if step.state == "edited" else f"it is yours, so our {step.item} is not installed"
    return f"kept {path}: {detail(step) or reason}"


def echo_put_back(plan: Plan, *, dry_run: bool) -> None:
    for path in (*plan.put_back, *plan.restored):
        click.echo(escaped(f"  {'would put' if dry_run else 'put'} back your {plan.root.show(path)}"))


def echo_notes(notes: Iterable[Note], indent: str = "  ", most: int | None = 3) -> None:
    grouped: dict[tuple[bool, str], dict[str, None]] = {}
    for note in notes:
        grouped.setdefault((note.skipped, note.text), {})[note.item] = None
    lines = [
        f"{'left out' if skipped else 'note'}: {_some(list(items), most)}{text}"
        for (skipped, text), items in sorted(grouped.items(), key=lambda group: not group[0][0])
    ]
    if most and len(lines) > MOST_NOTES + 1:
        lines[MOST_NOTES:] = [
            f"{len(lines) - MOST_NOTES} more notes; --json or `agent-assistant pack check NAME` has all"
        ]
    for line in lines:
        click.echo(indent + escaped(line))


def _some(labels: list[str], most: int | None) -> str:
    """`agent a` and `agent b` are shown as `agents a, b`."""
    shown, kind = labels[:most], labels[0].partition(" ")[0]
    if len(labels) > 1 and all(label.startswith(f"{kind} ") for label in labels):
        shown = [f"{kind}s {', '.join(label.partition(' ')[2] for label in shown)}"]
    more = f" and {len(labels) - most} more" if most and len(labels) > most else ""
    return f"{', '.join(shown)}{more}: " if any(labels) else ""


def echo_error(outcome: Outcome) -> None:
    who = f"{spec_of(outcome.names[0]).title}: " if len(outcome.names) == 1 else ""
    click.echo(f"Error: {who}{outcome.error}", err=True)


def as_data(outcome: Outcome) -> list[dict[str, Any]]:
    return [_entry(outcome, name) for name in (outcome.concerned() if outcome.plan else outcome.names)]


def _entry(outcome: Outcome, name: str) -> dict[str, Any]:
    goal = outcome.goals.get(name)
    return {
        "assistant": name,
        "root": str(outcome.plan.root.folder) if outcome.plan else None,
        "error": outcome.error or None,
        "with": goal.extras if goal else [],
        "files": [
            {"path": step.path, "state": step.state, "item": step.item, "detail": detail(step), "backup": step.backup}
            for step in outcome.steps(name)
        ],
        "notes": msgspec.to_builtins(outcome.notes(name)),
    }
