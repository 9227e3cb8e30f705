"""The docs' links, the commands that their prose names, and the output that they show.

tests/real/test_docs.py runs the examples that need an assistant.
"""

import os
import re
import shlex
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from tests.conftest import OUTER_ENV
from tests.system import needs_sh

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]
UTILITIES = ("chmod", "grep", "mkdir", "sed")
CONSOLE_BLOCK = re.compile(r"(?ms)^```console\n(.*?)^```")
ANSWER = re.compile(r"(?m)^.*\[.*\]:(?: (.*))?$")  # what the page types after a question
COLOUR = re.compile(r"\x1b\[[\d;]*m")
VARIES = re.compile(
    r"\d{8}-\d{6}-[\w-]+"  # a run's id
    r"|\b[0-9a-f]{7,40}\b"  # a hash
    r"|\b\d+:\d\d\b"  # a duration
)


def name_of(page):
    return page.relative_to(CHECKOUT).as_posix()


def links(page):
    """Each file that the page links to, with the heading there."""
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        yield (page.parent / target).resolve() if target else page, anchor


def prose(page):
    return CONSOLE_BLOCK.sub("", page.read_text("utf-8"))


def transcript(page):
    """Each command in the page's `console` blocks, with the output that is shown for it."""
    blocks = CONSOLE_BLOCK.findall(page.read_text("utf-8"))
    return re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks))


def is_shown_as(printed, shown):
    """`...` on a line of its own stands for any lines."""
    pattern = ""
    for line in VARIES.sub("*", shown).splitlines():
        pattern += r"(?:.*\n)*" if line == "..." else re.escape(line) + r" *\n"
    return bool(re.fullmatch(pattern, VARIES.sub("*", printed)))


@pytest.mark.parametrize("page", [*PAGES, CHECKOUT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], file


def test_the_readme_or_the_architecture_lists_every_page():
    listed = {file for index in ("README.md", "docs/architecture.md") for file, _ in links(CHECKOUT / index)}
    assert [name_of(page) for page in PAGES[1:] if page.resolve() not in listed] == []


def test_commands_named_in_prose_run(run):
    commands = {line for page in PAGES for line in re.findall(r"`agent-assistant ([^`]+)`", prose(page))}
    for command in sorted(commands):
        needs_more = command in ("bundle", "skills match") or re.search("[A-Z]{3}", command)
        run(*shlex.split(command), *["--help"] * bool(needs_more))


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    from tests.terminal import Terminal  # here, since Windows has no use for pexpect

    for name in UTILITIES:
        (tmp_path / name).symlink_to(shutil.which(name, path=OUTER_ENV["PATH"]))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with closing(Terminal()) as terminal:
        yield terminal


@needs_sh
@pytest.mark.parametrize("page", [page for page in PAGES if transcript(page)], ids=name_of)
def test_the_output_is_as_shown(terminal, page):
    for command, shown in transcript(page):
        printed = COLOUR.sub("", terminal.run(command, ANSWER.findall(shown)))
        assert is_shown_as(printed, shown), f"$ {command}\n{printed}"
        assert "Error:" not in printed or "Error:" in shown, f"$ {command}\n{printed}"  # not even among the `...`


@needs_sh
def test_the_playground_keeps_to_its_own_home(home, monkeypatch, request):
    monkeypatch.setenv("CODEX_HOME", str(home / "codex"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    terminal = request.getfixturevalue("terminal")
    assert "installed" in terminal.run("agent-assistant install codex && agent-assistant config set default codex")
    assert list(home.iterdir()) == []
