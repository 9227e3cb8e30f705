"""What lets one test run on POSIX and on Windows, and the reasons for which a test cannot."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from agent_assistant.base.locations import config_folder

WINDOWS = sys.platform == "win32"
NO_SH = "Windows has no POSIX shell"
NO_LINKS = "this system makes no symbolic links"

needs_sh = pytest.mark.skipif(WINDOWS, reason=NO_SH)
needs_modes = pytest.mark.skipif(WINDOWS, reason="Windows has no file modes")
needs_signals = pytest.mark.skipif(WINDOWS, reason="Windows has no POSIX signals")
needs_any_name = pytest.mark.skipif(WINDOWS, reason="Windows forbids these file names")
needs_any_bytes = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has file names that are not Unicode")

# Windows gets these in place of the POSIX programs, so that a check or a seat can be `true` or `cat FILE` everywhere.
SMALL_PROGRAMS = {
    "true": "",
    "false": "sys.exit(1)",
    "cat": "for name in args or [0]: sys.stdout.buffer.write(open(name, 'rb').read())",
    "env": "for name, value in os.environ.items(): print(f'{name}={value}')",
    "sleep": "import time; time.sleep(float(args[0]))",
    "touch": "for name in args: open(name, 'a').close()",
}


def command_line(*words):
    """For the shell that runs checks and `cmd:` seats."""
    words = list(map(str, words))
    return subprocess.list2cmdline(words) if WINDOWS else shlex.join(words)


def python(code):
    """A command line that runs one line of Python. For the sake of cmd.exe, it must hold no double quote."""
    return command_line(sys.executable, "-Sc", f"import os, sys; {code}")


def sh(command, check=True, **options):
    """What a POSIX command prints. On Windows the rest of the test is skipped, unless cmd.exe can run it too."""
    if WINDOWS and not re.fullmatch(r"echo [\w -]+", command):
        pytest.skip(NO_SH)
    return subprocess.run(command, shell=True, check=check, stdout=subprocess.PIPE, text=True, **options).stdout


def move_home(monkeypatch, folder):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    if WINDOWS:  # where the folders for settings do not follow the home
        for name in ("APPDATA", "LOCAL_APPDATA"):
            monkeypatch.setenv(f"WIN_PD_OVERRIDE_{name}", str(folder / ".config"))
        assert config_folder().is_relative_to(folder), "This platformdirs would use the real home. Update it."


def program(path, code):
    """Make a program of some Python, which is given `args`. On Windows it is a batch file, as npm's programs are."""
    script = Path(f"{path}.py").absolute()
    script.write_text(f"import os, sys\nargs = sys.argv[1:]\n{code}\n", encoding="utf-8")
    start = command_line(sys.executable, "-IS", "-Xutf8", script)
    if WINDOWS:
        Path(f"{path}.cmd").write_text(f"@{start} %*\n@exit /b %errorlevel%\n")
    else:
        Path(path).write_text(f'#!/bin/sh\nexec {start} "$@"\n')
        Path(path).chmod(0o755)


def git_program(path, *words):
    """A hook or filter that runs this command. Git on Windows finds the program of a `#!` line by name, on PATH."""
    script = f"#!/bin/sh\nexec {shlex.join(words)}\n"
    if WINDOWS:
        call = f"subprocess.call({words!a}, stdin=0, stdout=1, stderr=2)"
        script = f"#!/{Path(sys.executable).name}\nimport subprocess, sys\nsys.exit({call})\n"
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(script.encode())
    Path(path).chmod(0o755)


class NoLinks(OSError):
    """The product gets by without a link. A test that cannot is skipped."""


@cache
def makes_links():
    """Windows does only in developer mode. Wine says that it has made one, and has not."""
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "link")
        try:
            os.symlink("target", link)
        except OSError:
            return False
        return link.is_symlink()


def refuse_link(*_, **__):
    raise NoLinks(NO_LINKS)


needs_links = pytest.mark.skipif(not makes_links(), reason=NO_LINKS)
