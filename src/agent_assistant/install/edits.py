"""The installed files that someone has edited, and the files that each was made from."""

from pathlib import Path

from msgspec import Struct

from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, Output, Wanted
from agent_assistant.base.formats import BLOCK
from agent_assistant.base.locations import APP, shown
from agent_assistant.content.items import BUILTIN, Item, Rule
from agent_assistant.install.plan.model import Step
from agent_assistant.install.service import EXTRAS, Job, Outcome
from agent_assistant.library.registry import OVERRIDES


class Source(Struct, frozen=True):
    file: Path
    shown: str
    item: Item | None = None
    asset: str = ""  # its path in a skill's folder, if it is not the item's own file
    is_the_users: bool = True  # and not of the built-in pack or a git pack


class Edit(Struct, frozen=True):
    step: Step
    target: Target
    output: Output
    sources: list[Source]


def edit_of(job: Job, outcome: Outcome, step: Step) -> Edit | None:
    """None, if no pack wants that file any longer."""
    for goal in filter(None, map(outcome.goals.get, step.owners)):
        for one in goal.wanted:
            output = next((output for output in one.outputs if output.path == step.path), None)
            if output and one.label == step.item:
                return Edit(step, goal.target, output, _sources(job, one.label, output, _asset(one, output)))
    return None


def _asset(one: Wanted, output: Output) -> str:
    """Its path in a skill's folder, unless it is an item's own file."""
    main = one.outputs[0]
    if one.kind != "skill" or output is main:
        return ""
    return output.path.removeprefix(main.path.removesuffix("SKILL.md"))


def _sources(job: Job, label: str, output: Output, asset: str) -> list[Source]:
    if isinstance(output, File) and output.source and job.project:
        return [Source(job.project / output.source, output.source)]
    items = job.library.installable(frozenset(EXTRAS))
    if label == f"rule {APP}":  # the name that the built-in rules are installed under
        label = next((item.label for item in items if (item.kind, item.pack) == ("rule", BUILTIN)), label)
    if found := [item for item in items if item.label == label]:
        return [_source(job, found[0], asset)]
    if isinstance(output, File) or output.address != BLOCK:
        return []
    rules = [item for item in items if isinstance(item, Rule) and _is_in(item, output.text)]
    return [_source(job, rule, "") for rule in rules]


def _is_in(rule: Rule, block: str) -> bool:
    """A line here and there differs, where it has a placeholder or a mention."""
    lines = [line for line in rule.body.split("\n") if line.strip()]
    return 2 * sum(line in block for line in lines) >= len(lines)


def _source(job: Job, item: Item, asset: str) -> Source:
    pack = next(pack for pack in job.library.packs if pack.name == item.pack)
    path = (Path(item.source).parent / asset).as_posix() if asset else item.source
    file = Path(pack.tree.locate(path))
    if item.pack == OVERRIDES or pack in job.goals.folder_packs:
        return Source(file, job.repository.path_of(file) if job.project else shown(file), item)
    where = "the built-in library" if item.pack == BUILTIN else f"the git pack {item.pack}"
    return Source(file, f"{path} of {where}", item, asset, is_the_users=False)
