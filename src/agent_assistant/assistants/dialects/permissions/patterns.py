"""The paths and commands of a permission, in the one spelling that every dialect starts from.

A path is `**/name` at any depth, `a/b` from the top of the project, `~/a` or `/a`, and covers all that is below it.
A command is a glob for its whole line. One that ends in ` *` also stands for the command with nothing after it.
"""

import re

from agent_assistant.assistants.target import Target
from agent_assistant.content.items import Note, Permit

ANYWHERE = "**/"
ANY_ARGUMENTS = " *"
PRINTERS = ("cat", "head", "tail", "less", "more", "nl", "tac", "bat", "base64", "xxd", "od", "strings")
LETTER_CLASS = re.compile(r"\[[!^]?[\w.-]+\]")
NEVER_MATCHES = "would never match, because a line is split into commands and words before the rules are tried"
_GLOB = re.compile(rf"\*\*/|\*\*|\*|\?|{LETTER_CLASS.pattern}|.")


def path_rule(text: str, written: str = "") -> Permit:
    """As in .gitignore, a name without a folder is found at any depth."""
    path = one_line(text).replace("\\", "/").rstrip("/")
    if path in ("", ".") or path.startswith("!"):
        raise ValueError(f"{text!r} is not a path that can be denied")
    if "/" not in path and path != "~":
        path = ANYWHERE + path
    return Permit("deny", "read", path.removeprefix("./"), written)


def one_line(text: object) -> str:
    if not isinstance(text, str) or not text.strip() or not text.strip().isprintable():
        raise ValueError(f"{text!r} is not one line of text")
    return text.strip()


def with_any_arguments(command: str) -> str:
    command = re.sub(r":\*\Z", ANY_ARGUMENTS, command)
    return command if command.endswith("*") else command + ANY_ARGUMENTS


def spellings(command: str) -> list[str]:
    """Plain globs, for a matcher to which the space before the last star is not optional."""
    return list(dict.fromkeys([command.removesuffix(ANY_ARGUMENTS), command]))


def has_wildcard(path: str) -> bool:
    return bool(re.search(r"[*?\[]", path))


def is_whole_line(command: str) -> bool:
    """Whether it has a pipe or the like, and so describes more than one command's words."""
    return bool(re.search(r"[|;&<>]", command))


def may_overlap(command: str, other: str) -> bool:
    """Whether one line could match both."""
    start, other_start = (f"{one} ".partition("*")[0] for one in (command, other))
    return start.startswith(other_start) or other_start.startswith(start)


def escaped(text: str) -> str:
    """For awk and RE2 alike, which refuse some of the escapes that Python writes."""
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


def command_regex(command: str, anything: str, end: str) -> str:
    start = command.removesuffix(ANY_ARGUMENTS)
    regex = anything.join(map(escaped, start.split("*")))
    return regex + (end if start == command else f"( |{end})")


def path_regex(path: str, letter: str = "[^/]", slash: str = "/", anything: str = ".*") -> str:
    """No group is repeated, because Gemini CLI drops a rule that has one."""
    meanings = {"**/": f"({anything}{slash}|)", "**": anything, "*": f"{letter}*", "?": letter, "/": slash}

    def meaning(found: re.Match[str]) -> str:
        if found[0].startswith("[") and len(found[0]) > 1:
            return found[0].replace("[!", "[^")
        return meanings.get(found[0]) or escaped(found[0])

    return _GLOB.sub(meaning, path.removesuffix("/**"))


def never_matches(command: str, target: Target) -> bool:
    """Whether the assistant takes something that this names out of a line before it tries the rules."""
    unseen = target.spec.permission.never_sees
    return bool(unseen and re.search(unseen, command))


def leave_out(rule: Permit, target: Target, reason: str = "") -> None:
    reason = reason or f"{target.spec.title} has no form for such a rule"
    target.notes.append(Note(reason, f"permission to {rule}", skipped=True))
