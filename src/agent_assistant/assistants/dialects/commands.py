"""Commands. Their text is kept in Claude Code's syntax, and they are hidden from the model until they are typed."""

import re
from typing import Any

from agent_assistant.assistants.dialects import numbering, skills, syntax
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
# It starts with a plain character, which lets the search skip ahead to it.
INLINE_SHELL = re.compile(r"!(?<!\S!)`[^`\n]+`")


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
    if "$" in draft.body:
        draft.body = numbering.counted_from(spec.command.first_argument, draft.body, command)
    if not spec.command.fills_in:
        if "!" in command.body and INLINE_SHELL.search(command.body):
            draft.note("its inline shell commands are shown to the model, not run first")
        if numbering.has_numbered_arguments(command.body):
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
