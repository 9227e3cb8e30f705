import difflib
import sys
from pathlib import Path

import click

from agent_assistant.cli import plans, scope
from agent_assistant.cli.output import echo_json, escaped, json_option
from agent_assistant.content.items import BUILTIN
from agent_assistant.install.plan.model import FileChange, Plan
from agent_assistant.install.service import Job, Outcome

COLOURS = {"+": "green", "-": "red", "@": "cyan"}
NO_NEWLINE = "\n\\ No newline at end of file\n"


@click.command("diff")
@scope.words_argument
@click.option("--force", is_flag=True, help="Show what install --force would change, which includes your edits.")
@scope.project_option
@json_option
def command(names: list[str], force: bool, project: Path | None, as_json: bool) -> None:
    """Show what install would change, as a unified diff.

    \b
    Examples:
      agent-assistant diff
      agent-assistant diff codex --force    # your edits, against our text
    """
    job = Job(project, force=force, approve=lambda item, runs: True)
    with scope.fetched(job):
        names = scope.to_install(names, job) or job.installed()
        outcomes = list(job.outcomes(names, []))
        from_packs = _labels_from_packs(job, outcomes)
    if not names:
        click.echo("Nothing is installed. Name an assistant to see what it would get.", err=True)
    diffs: dict[str, str] = {}
    for outcome in outcomes:
        if outcome.error or not (plan := outcome.plan):
            plans.echo_error(outcome)
            continue
        builtin = _builtin_files(plan, from_packs)
        for change in plan.changes:
            path = plan.root.show(change.path)
            diffs[path] = _hidden(_unified(path, change), change, is_builtin=change.path in builtin)
    if as_json:
        echo_json([{"path": path, "diff": diff} for path, diff in diffs.items()])
    else:
        for diff in diffs.values():
            echo_diff(diff)
    raise SystemExit(int(any(outcome.error for outcome in outcomes)))


def _labels_from_packs(job: Job, outcomes: list[Outcome]) -> set[str]:
    goals = [goal for outcome in outcomes for goal in outcome.goals.values() if goal]
    extras = frozenset(extra for goal in goals for extra in goal.extras)
    items = job.library.installable(extras) if goals else []
    return {item.label for item in items if item.pack != BUILTIN}


def _builtin_files(plan: Plan, from_packs: set[str]) -> set[str]:
    """The paths whose new text is ours alone, and so holds no secret."""
    shared = {change.path for change in plan.changes if change.shared and from_packs}
    return {step.path for step in plan.steps if step.item not in from_packs} - shared


def _hidden(diff: str, change: FileChange, *, is_builtin: bool) -> str:
    """Each side is searched whole, because what marks a value as a secret may lie outside the lines that are shown."""
    sides = [data for data in (change.before, None if is_builtin else change.after) if data]
    if not sides:
        return diff
    from agent_assistant.content.screen.hide import hide_for_display

    return hide_for_display(diff, change.path, sides, is_config=bool(change.shared))


def echo_diff(diff: str) -> None:
    lines = [line if line.isprintable() else _visible(line) for line in diff.split("\n")[:-1]]
    if sys.stdout.isatty():
        lines = [click.style(line, fg=COLOURS[line[0]]) if line[:1] in COLOURS else line for line in lines]
    click.echo("\n".join([*lines, ""]), nl=False)


def _visible(line: str) -> str:
    """This is where a pack's update is reviewed, so no character may hide a part of it."""
    return "\t".join(map(escaped, line.removesuffix("\r").split("\t")))


def _unified(path: str, change: FileChange) -> str:
    sides = (change.before, change.after)
    if any(data and b"\0" in data for data in sides):
        return f"Binary file {path} differs\n"
    old_name, new_name = ("/dev/null" if data is None else path for data in sides)
    if change.after and not change.before and b"\r" not in change.after:
        return f"--- {old_name}\n+++ {new_name}\n{_all_added(change.after)}"
    old, new = ([line.decode("utf-8", "replace") for line in (data or b"").splitlines(keepends=True)] for data in sides)
    # The lines around our keys are the user's settings, and may hold their secrets.
    context = 0 if change.shared and not path.endswith(".md") else 3
    lines = difflib.unified_diff(old, new, old_name, new_name, n=context)
    return "".join(line if line.endswith("\n") else line + NO_NEWLINE for line in lines)


def _all_added(data: bytes) -> str:
    """A new pack is millions of lines, which difflib would take one by one."""
    text = data.decode("utf-8", "replace")
    lines = text.removesuffix("\n")
    size = lines.count("\n") + 1
    header = "@@ -0,0 +1 @@" if size == 1 else f"@@ -0,0 +1,{size} @@"
    return f"{header}\n{lines}".replace("\n", "\n+") + ("\n" if text.endswith("\n") else NO_NEWLINE)
