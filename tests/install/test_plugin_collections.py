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
