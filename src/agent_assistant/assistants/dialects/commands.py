"""Commands. Their text is kept in Claude Code's syntax, and they are hidden from the model until they are typed."""

import re
from itertools import takewhile
from typing import Any

from agent_assistant.assistants.dialects import skills, syntax
from agent_assistant.assistants.dialects.fields import carried_keys
from agent_assistant.assistants.dialects.header import Header
from agent_assistant.assistants.known import spec_of
from agent_assistant.assistants.quirks import Draft, apply_quirks
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, Output
from agent_assistant.content.items import Command

HIDDEN = "disable-model-invocation"
ARGUMENTS = "$ARGUMENTS"
ONLY_A_WORD = "only_a_word"  # in `as_written`: its own assistant does not fill that in
# Each pattern starts with a plain character, which lets the search skip ahead to it.
INLINE_SHELL = re.compile(r"!(?<!\S!)`[^`\n]+`")
NUMBERED_ARGUMENT = re.compile(r"\$(?:ARGUMENTS\[\d|\d(?![\d,.]))")
FROM_ONE = r"(?<!print )(?<![\\$])\$([1-9])(?!\w|[,.]\d)"  # not awk's, an escaped one, or most prices


def read(header: Header, path: str, shared: dict[str, Any]) -> Command:
    is_hidden, written = header.flag(HIDDEN), dict[str, Any]()
    if origin := shared.get("origin"):
        theirs, body = spec_of(origin).arguments, shared["body"]
        shared["body"] = body.replace(theirs, ARGUMENTS)
        if path.endswith(".md"):
            written = {HIDDEN: is_hidden, ONLY_A_WORD: ARGUMENTS in body and theirs not in body}
    return Command(
        **shared,
        argument_hint=header.text("argument-hint"),
        allowed_tools=header.words("allowed-tools", spaces=True) or (),
        extra=header.rest,
        as_written=written,
    )


def write(command: Command, target: Target) -> list[Output]:
    table, name = target.spec.command, target.spec.command_name(command.name)
    if table.dialect == "skill":
        return _as_hidden_skill(command, name, target)
    own = {
        "argument-hint": command.argument_hint or None,
        "allowed-tools": list(command.allowed_tools) or None,
        HIDDEN: None if command.is_for_the_model_in(target.name) else True,
    }
    header = {"description": command.description} | {key: value for key, value in own.items() if key in table.keeps}
    if command.origin == target.name and command.as_written.get(HIDDEN) is not None:
        header.setdefault(HIDDEN, command.as_written[HIDDEN])
    draft = _draft(command, header, target)
    path = f"{target.paths['command']}/{name.replace(':', '/')}{table.extension}"
    return [File(path, syntax.dump(table.dialect, "command", draft.fields, draft.body))]


def _as_hidden_skill(command: Command, name: str, target: Target) -> list[Output]:
    header = {
        "name": name,
        "description": syntax.short_description(command, target),
        "argument-hint": command.argument_hint or None,
        HIDDEN: True,
    }
    draft = _draft(command, header, target)
    folder = spec_of(other).command_name(command.name) if (other := target.spec.skill.folders_as) else name
    return skills.files(f"{target.paths['skill']}/{folder}", draft.fields, draft.body, [], target)


def _draft(command: Command, header: dict[str, Any], target: Target) -> Draft:
    spec = target.spec
    draft = apply_quirks("command", Draft(command, target, header | carried_keys(command, target), command.body))
    if spec.command.first_argument == 0 and "$" in draft.body and _counts_from_one(command):
        draft.body = _counted_from_zero(draft.body)
    if not spec.command.fills_in:
        if "!" in command.body and INLINE_SHELL.search(command.body):
            draft.note("its inline shell commands are shown to the model, not run first")
        if _has_numbered_arguments(command.body):
            draft.note("its numbered arguments are left for the model to fill in")
    if command.allowed_tools and not command.templated and "allowed-tools" not in header:
        draft.note("`allowed-tools` is not carried over, so its tools may ask for permission")
    is_anothers_toml = command.origin and command.source.endswith(".toml") and not draft.is_going_back
    if is_anothers_toml and re.search(r"[!@]\{", command.body):
        draft.note(f"only {spec_of(command.origin).title} expands its `!{{...}}` and `@{{...}}`")
    stays_a_word = draft.is_going_back and spec.command.dialect == "markdown" and command.as_written.get(ONLY_A_WORD)
    if "$" in draft.body and not stays_a_word:  # a search for one character is many times quicker
        draft.body = draft.body.replace(ARGUMENTS, spec.arguments)
    return draft


def _counts_from_one(command: Command) -> bool:
    """Without a hint at arguments, a $1 that is only in a code fence is the shell's."""
    places = [command.body] if command.argument_hint else command.body.split("```")[::2]
    if not any("1" in re.findall(FROM_ONE, place) for place in places):
        return False
    if command.origin:
        return spec_of(command.origin).command.first_argument == 1
    folders = (name for name in command.source.split("/") if name in ("prompts", "commands", "command"))
    is_a_custom_prompt = next(folders, "") == "prompts" and not command.source.endswith(".prompt.md")
    return is_a_custom_prompt and "$0" not in command.body


def _counted_from_zero(body: str) -> str:
    """A number after a gap, as in `$1 costs $5`, is no argument."""
    used = set(re.findall(FROM_ONE, body))
    lowered = {number: f"${int(number) - 1}" for number in takewhile(used.__contains__, "123456789")}
    return re.sub(FROM_ONE, lambda found: lowered.get(found[1], found[0]), body)


def _has_numbered_arguments(body: str) -> bool:
    """In a code fence, $1 is the shell's."""
    return "$" in body and any(map(NUMBERED_ARGUMENT.search, body.split("```")[::2]))
