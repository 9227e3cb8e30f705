"""A command's first argument stays the first whether the assistant counts from zero or from one."""

import pytest

from tests.files import write

pytestmark = pytest.mark.real


@pytest.mark.parametrize("path", ["prompts/fix.md", ".opencode/command/fix.md"])
def test_claude_fills_in_the_argument_that_was_meant(lab, run, tmp_path, path):
    run("pack", "add", write(tmp_path / "kit", {path: "Fix issue $1 on $2."}), "--install", "claude")
    assert "Fix issue 42 on main." in lab.first_request("claude", "/fix 42 main").text


@pytest.mark.parametrize("text", ["Fix issue $0 on $1.", "Fix issue $ARGUMENTS[0] on $ARGUMENTS[1]."])
def test_opencode_fills_in_what_claude_does(lab, run, use_pack, text):
    use_pack({"commands/fix.md": f"---\nargument-hint: ISSUE BRANCH\n---\n{text}"})
    run("install", "claude", "opencode")
    assert "Fix issue 42 on main." in lab.first_request("claude", "/fix 42 main").text
    assert "Fix issue 42 on main." in lab.ask("opencode", "42 main", "--command", "fix").calls[-1].text
