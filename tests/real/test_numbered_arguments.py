"""A command's first argument stays the first in an assistant that counts from zero."""

import pytest

from tests.files import write

pytestmark = pytest.mark.real


@pytest.mark.parametrize("path", ["prompts/fix.md", ".opencode/command/fix.md"])
def test_claude_fills_in_the_argument_that_was_meant(lab, run, tmp_path, path):
    run("pack", "add", write(tmp_path / "kit", {path: "Fix issue $1 on $2."}), "--install", "claude")
    assert "Fix issue 42 on main." in lab.first_request("claude", "/fix 42 main").text
