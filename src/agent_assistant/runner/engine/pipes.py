"""A shell gives a pipe the exit code of its last part, so `pytest | tail` never fails. Ours does."""

import re

from agent_assistant.base.programs import find_program

CUT_OFF = 141  # the exit code of a program whose reader has gone
QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")
# These are no failures: a search that is meant to find nothing, and a program that `grep -q` has read enough of.
EXCUSES = {
    1: re.compile(r"(?:!|\bif|\bwhile) +(?:git )?(?:[ef]?grep|rg)\b"),
    CUT_OFF: re.compile(r"\| *[ef]?grep +(?:-\w+ +)*(?:-\w*q|--quiet)"),
}
# pipefail alone would let `! pytest | grep FAILED` and `pytest | tail; echo done` pass, so each pipe is watched too.
WATCH_PIPES = """
yes() { command yes "$@" || :; }  # being cut off is the only way that it ends
_nested() { case $2 in -*c) command bash -o pipefail "${@:2}";; *) command "$@";; esac; }
sh() { _nested sh "$@"; }
bash() { _nested bash "$@"; }
_watch() { while [ $# -gt 1 ]; do [[ " 0 $_excused " = *" $1 "* ]] || _failed=$1; shift; done; }
_finish() { _code=$1; shift; _watch "$@"; [ "$_code" = 0 ] || exit "$_code"; exit "${_failed:-0}"; }
trap '_finish $? "${PIPESTATUS[@]}"' EXIT
trap '_watch "${PIPESTATUS[@]}"' DEBUG
"""


def has_pipe(command: str, *, quoted_too: bool = True) -> bool:
    """A quoted one may be for another shell, as in sh -c 'pytest | tail'."""
    text = command if quoted_too else QUOTED.sub("", command)
    return "|" in text.replace("||", "")


def strict_shell(command: str) -> list[str]:
    """An sh that does not know pipefail refuses it, so the check never passes by default."""
    if not (bash := find_program("bash")):
        return ["/bin/sh", "-o", "pipefail", "-c", command]
    excused = [code for code, pattern in EXCUSES.items() if pattern.search(command)]
    pipefail = [] if CUT_OFF in excused else ["-o", "pipefail"]
    return [bash, *pipefail, "-c", f"_excused='{' '.join(map(str, excused))}'{WATCH_PIPES}{command}"]
