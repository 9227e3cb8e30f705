"""The docs' links, and the commands that their prose names. tests/real/test_docs.py runs the examples."""

import re
import shlex
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []


def test_commands_named_in_prose_run(run):
    commands = {line for page in PAGES for line in re.findall(r"`agent-assistant ([^`]+)`", page.read_text("utf-8"))}
    for command in sorted(commands):
        needs_more = command in ("bundle", "skills match") or re.search("[A-Z]{3}", command)
        run(*shlex.split(command), *["--help"] * bool(needs_more))
