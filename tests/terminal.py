"""The playground in a real terminal, as a reader of the manual has it."""

import os
import re
import sys
from pathlib import Path

import pexpect

PLAYGROUND = Path(__file__).parents[1] / "scripts/playground"
COLUMNS = 120
PROMPT = r"playground [~/]\S* \$ $"
QUESTION = r"\]: $"  # as in "Install them? [y/N]: "
LINE_UP, ERASE_LINE = "\x1b[1A", "\x1b[2K"
MODES = re.compile(r"\x1b\[\?\d+[hl]")


class Terminal:
    def __init__(self):
        env = os.environ | {"TERM": "xterm-256color"}
        options = {"env": env, "dimensions": (50, COLUMNS), "encoding": "utf-8", "timeout": 120}
        self.shell = pexpect.spawn(sys.executable, [str(PLAYGROUND)], **options)
        self.shell.expect(PROMPT)

    def run(self, command, answers=()):
        """What stays on the screen after the command's own line, with its colours. Questions get `answers` in turn."""
        self.shell.sendline(command)
        self.shell.expect_exact("\r\n")
        printed, answers = "", list(answers)
        while self.shell.expect([PROMPT, QUESTION]) == 1:
            printed += self.shell.before + self.shell.after
            assert answers, f"`{command}` asks a question that has no answer here:\n{printed}"
            self.shell.sendline(answers.pop(0))
        return _screen(printed + self.shell.before)

    def close(self):
        self.shell.sendline("exit")
        self.shell.expect([pexpect.EOF, pexpect.TIMEOUT], timeout=10)  # a failed test may leave a question open
        self.shell.close(force=True)


def _screen(printed):
    """Play the moves by which a run's live view redraws itself and then goes."""
    lines = [""]
    for piece in re.split(f"(\n|{re.escape(LINE_UP)}|{re.escape(ERASE_LINE)})", MODES.sub("", printed)):
        if piece == "\n":
            lines.append("")
        elif piece == LINE_UP:
            lines.pop()
        elif piece == ERASE_LINE:
            lines[-1] = ""
        else:
            lines[-1] += piece.replace("\r", "")
    return "\n".join(lines)
