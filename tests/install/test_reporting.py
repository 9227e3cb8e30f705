"""What install, status and uninstall ask and say."""

import pytest

from agent_assistant.cli import scope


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
