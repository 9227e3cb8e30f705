"""A command's numbered arguments, whose first is $0 in some assistants and $1 in others."""

import re
from itertools import takewhile

from agent_assistant.assistants.known import spec_of
from agent_assistant.content.items import Command

NUMBERED_ARGUMENT = r"\$(?:ARGUMENTS\[\d|\d(?![\d,.]))"
NUMBER = r"(?<!print )(?<![\\$])\$(\d)(?!\w|[,.]\d)"  # not awk's, an escaped one, or most prices
BY_INDEX = r"\$ARGUMENTS\[(\d+)]"  # which counts from zero


def has_numbered_arguments(body: str) -> bool:
    return "$" in body and any(re.search(NUMBERED_ARGUMENT, part) for part in _outside_fences(body))


def counted_from(first: int | None, body: str, command: Command) -> str:
    """The body for an assistant whose first argument has this number."""
    if first == 0 and _counts_from_one(command):
        return _shifted(body, "123456789", -1)
    if first == 1 and _first_of_its_origin(command) != 1:
        body = _shifted(body, "012345678", 1) if _counts_from_zero(command) else body
        return re.sub(BY_INDEX, lambda found: f"${int(found[1]) + 1}", body)
    return body


def _counts_from_one(command: Command) -> bool:
    """Without a hint at arguments, a $1 that is only in a code fence is the shell's."""
    if not _has("1", [command.body] if command.argument_hint else _outside_fences(command.body)):
        return False
    if command.origin:
        return _first_of_its_origin(command) == 1
    folders = (name for name in command.source.split("/") if name in ("prompts", "commands", "command"))
    is_a_custom_prompt = next(folders, "") == "prompts" and not command.source.endswith(".prompt.md")
    return is_a_custom_prompt and "$0" not in command.body


def _counts_from_zero(command: Command) -> bool:
    """Without a sign of arguments, $0 is a price. In a code fence, it is the name of a script."""
    prose = _outside_fences(command.body)
    if re.search(BY_INDEX, command.body):
        return any(re.search(NUMBER, part) for part in prose)
    return bool(command.argument_hint) and _has("0", prose)


def _first_of_its_origin(command: Command) -> int | None:
    return spec_of(command.origin).command.first_argument if command.origin else None


def _shifted(body: str, numbers: str, step: int) -> str:
    """A number after a gap, as in `$1 costs $5`, is no argument."""
    used = {*re.findall(NUMBER, body), *re.findall(BY_INDEX, body)}
    shifted = {number: f"${int(number) + step}" for number in takewhile(used.__contains__, numbers)}
    return re.sub(NUMBER, lambda found: shifted.get(found[1], found[0]), body)


def _has(number: str, parts: list[str]) -> bool:
    return any(f"${number}" in part and number in re.findall(NUMBER, part) for part in parts)


def _outside_fences(body: str) -> list[str]:
    return body.split("```")[::2]
