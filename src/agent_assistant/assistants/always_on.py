"""The rules that are in every request: one block in an assistant's file of instructions, or a file for each."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from agent_assistant.assistants import sharing
from agent_assistant.assistants.known import built_in, folder_of, spec_of
from agent_assistant.assistants.quirks import Draft, apply_quirks
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import Part, Wanted
from agent_assistant.base.formats import BLOCK, END, START
from agent_assistant.base.locations import APP
from agent_assistant.content.items import BUILTIN, Note, Rule

LARGE_RULES = 100_000


def always_on(rules: list[Rule], target: Target, as_file: Callable[[Rule, Target], Wanted | None]) -> Iterator[Wanted]:
    mine: list[Rule] = []
    readers: list[str] = []
    for rule in rules:
        sources = sharing.instruction_sources(target, rule)
        places = sources[target.name]
        if not places:
            target.skip(rule, f"{target.spec.title} has no rules here")
        if len(places) > 1:
            target.notes.append(Note(f"sees the always-on rules twice, as others need each of {' and '.join(places)}"))
        if target.instructions in places:
            mine.append(rule)
            readers += [name for name, theirs in sources.items() if target.instructions in theirs]
    note_size(sum(len(rule.body.encode()) for rule in rules), target.instructions, target)
    # A shared block must be the same text whoever installs it, so one assistant's spelling stands for both.
    author = target.sibling(target.spec.shares_instructions_with or target.name)
    if not target.block_file:
        files = (as_file(_with_entry(rule, author, readers), target) for rule in mine)
        yield from filter(None, files)
    elif mine:
        block = block_of(mine, author, list(map(target.sibling, dict.fromkeys(readers))))
        cost = target.spec.context.rule + len(block.encode())
        part = Part(target.instructions, BLOCK, block)
        yield Wanted("always-on rules", "rule", [part], context_bytes=cost, holds=len(mine))


def block_of(rules: list[Rule], author: Target, readers: list[Target]) -> str:
    """The rules as one text, in the author's spelling, which none of its readers takes for anything but text."""
    names = [reader.name for reader in readers]
    text = "\n\n".join(author.fill(_with_entry(rule, author, names)).body for rule in rules)
    text = text.replace(START, f"`{START}`").replace(END, f"`{END}`")
    for reader in (author, *readers):
        text = apply_quirks("instructions", Draft(rules[0], reader, {}, text)).body
    return text


def note_size(size: int, place: str, target: Target) -> None:
    instructions = target.spec.instructions
    limit = instructions.project_limit if target.project else instructions.user_limit
    if 0 < limit < size:
        target.notes.append(Note(f"reads only the first {limit:,} bytes of {place}, and the rules are longer"))
    elif size > LARGE_RULES:
        warning = f"The always-on rules are {size:,} bytes, which can fill a model's context. Narrow the pack."
        target.notes.append(Note(warning))


def _with_entry(core: Rule, author: Target, readers: list[str]) -> Rule:
    """CORE inside the assistant's entry template, under a name that says whose it is. A pack's rule stays as it is."""
    if core.pack != BUILTIN:
        return core
    entry = author.spec.instructions.entry
    example = "cook:hard"
    sharers = [
        name for name, one in built_in().items() if name in readers or one.shares_instructions_with == author.name
    ]
    titles: dict[str, list[str]] = {}
    for spec in map(spec_of, dict.fromkeys((*sharers, *readers))):
        if spec.typed(example) != author.spec.typed(example):
            titles.setdefault(spec.typed(example), []).append(spec.title)
    spellings = [f"\nIn {', '.join(names)}, commands are typed like {typed}." for typed, names in titles.items()]
    template = (folder_of(author.name) / entry).read_text("utf-8").strip() if entry else "{CORE}{OTHER_SPELLINGS}"
    body = template.replace("{OTHER_SPELLINGS}", "".join(spellings)).replace("{CORE}", core.body)
    return replace(core, name=APP, body=body)
