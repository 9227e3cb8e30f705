"""What published collections do that a plugin's documentation does not foresee."""

from tests.files import write
from tests.install.test_plugins import WHOLE, item, manifest


def test_a_readme_among_a_plugins_items_is_no_item(run, home, tmp_path):
    files = {"commands/git/README.md": "About", "agents/README.md": "About", "commands/go.md": "Go"}
    files |= {"commands/docs/README.md": item("readme"), "commands/readme.md": "Write one"}
    folder = write(tmp_path / "kit", manifest() | files)
    assert "holds 3 commands\n" in run("pack", "add", folder, "--install", "claude", "gemini").stdout
    assert not (home / ".gemini/commands/git").exists()
    assert (home / WHOLE / "commands/git/README.md").exists()
    run("pack", "add", folder, "--only", "go")
    run("install", "claude")
    assert [path.name for path in (home / WHOLE / "commands").rglob("*.md")] == ["go.md"]


EXTENSION = manifest() | {
    "gemini-extension.json": '{"name": "kit"}',
    "skills/essay/SKILL.md": item("essay"),
    "commands/essay.toml": "prompt = 'Use the skill'",
    "commands/git/push.toml": "prompt = 'Push {{args}}'",
}


def test_an_extension_that_is_a_plugin_too_keeps_its_commands(run, home, tmp_path):
    folder = write(tmp_path / "kit", EXTENSION)
    assert "holds 1 command, 1 skill" in run("pack", "add", folder, "--install", "claude", "gemini").stdout
    assert "Push {{args}}" in (home / ".gemini/commands/git/push.toml").read_text()
    assert "Push $ARGUMENTS" in (home / ".claude/commands/git/push.md").read_text()
    assert (home / WHOLE / "skills/essay/SKILL.md").exists()


def test_commands_that_are_there_in_both_formats_are_read_once(run, tmp_path):
    folder = write(tmp_path / "kit", EXTENSION | {"commands/push.md": "Push"})
    assert "holds 1 command, 1 skill" in run("pack", "add", folder).stdout
