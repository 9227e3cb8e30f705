"""What install, status and uninstall ask and say."""

from pathlib import Path

import pytest

from agent_assistant.cli import scope
from tests.files import write


@pytest.mark.parametrize("answer", ["", "y", " Yes", "codex"])
def test_an_offer_of_assistants_takes_a_yes_or_a_no(run, pack, home, monkeypatch, answer):
    monkeypatch.setattr(scope, "can_ask", lambda: True)
    run("install", "codex")
    assert "Codex: nothing to change" in run("install", input=f"{answer}\n").output
    run("uninstall", input="n\n", exit=1)
    assert (home / ".codex").exists()
    run("uninstall", input=f"{answer}\n")
    assert not (home / ".codex").exists()


def test_a_file_with_many_entries_is_named_and_counted_once(run, use_pack):
    use_pack({"rules/style.md": "Write plainly.\n"})
    run("install", "claude")
    use_pack({"permissions.toml": '[deny]\ncommands = ["git push", "npm publish"]\n'})
    assert run("status").output.count("settings.json") == 1
    assert "1 file added" in run("install", "claude").output
    assert "removed 2 files" in run("uninstall", "claude").output


@pytest.mark.parametrize("place", [[], ["--project"]], ids=["home", "project"])
def test_rules_that_share_a_block_are_each_counted(run, place):
    pack = write(Path.cwd() / "team", {"rules/a.md": "Use tabs.\n", "rules/b.md": "Wrap lines.\n"})
    run("pack", "add", pack, *place)
    if not place:
        run("pack", "remove", "builtin")
    assert run("install", "claude", "codex", *place).output.count("installed 2 rules") == 2
    assert run("status", *place).output.count("2 rules; up to date") == 2
