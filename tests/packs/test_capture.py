"""`pack capture`: an edit of an installed file goes back to where the file comes from."""

from pathlib import Path

import pytest

from agent_assistant.base.locations import config_folder
from tests.files import SMALL_PACK, commit, snapshot, write
from tests.system import move_home


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new), newline="\n")


@pytest.mark.parametrize(
    ("path", "source", "old"),
    [
        (".claude/agents/reviewer.md", "agents/reviewer.md", "Read every line."),
        (".claude/agents/reviewer.md", "agents/reviewer.md", "Reviews a change"),
        (".codex/agents/reviewer.toml", "agents/reviewer.md", "Read every line."),
        (".gemini/commands/ship/fast.toml", "commands/ship/fast.md", "Ship "),
        (".codex/skills/notes/more.md", "skills/notes/more.md", "More."),
        (".codex/AGENTS.md", "rules/style.md", "Write plainly."),
    ],
)
def test_only_the_edit_reaches_the_source(run, home, use_pack, path, source, old):
    files = SMALL_PACK | {"skills/notes/more.md": "More.\n", "rules/other.md": "Other.\n"}
    pack = use_pack(files)
    run("install", "claude", "codex", "gemini")
    edit(home / path, old, "Better ")
    assert str(pack / source) in run("status").stdout
    run("pack", "capture", home / path)
    assert (pack / source).read_text().split() == files[source].replace(old, "Better ").split()
    run("install", "claude", "codex", "gemini")
    run("status", "--check")


@pytest.mark.parametrize(
    "path", [".claude/agents/tester.md", ".claude/commands/cook/hard.md", ".claude/rules/agent-assistant.md"]
)
def test_an_edit_of_a_built_in_item_becomes_an_override(run, home, path):
    run("install", "claude", "codex")
    (home / path).write_text((home / path).read_text() + "\nMy own line.\n")
    run("pack", "capture")
    assert len(list((config_folder() / "overrides").rglob("*.md"))) == 1
    run("install", "claude", "codex")
    run("status", "--check")
    for folder in (".claude", ".codex"):
        assert sum(b"My own line." in (data or b"") for _, data in snapshot(home / folder).values()) == 1


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_source_in_the_home_is_shown_as_the_installed_file_is(run, home, tmp_path, monkeypatch, is_linked):
    if is_linked:
        (tmp_path / "link").symlink_to(home)
        move_home(monkeypatch, tmp_path / "link")
    run("pack", "add", write(home / "team", SMALL_PACK), "--install", "claude")
    edit(home / ".claude/rules/style.md", "plainly", "briefly")
    assert "made from ~/team/rules/style.md" in run("status").stdout
    assert "edit of ~/.claude/rules/style.md into ~/team/rules/style.md\n" in run("pack", "capture").stdout
    assert "~/.claude/agents holds no edit" in run("pack", "capture", home / ".claude/agents", exit=1).stderr
    assert run("pack", "list").stdout.split() == ["team", "~/team"]


def test_what_cannot_be_carried_whole_changes_nothing(run, home, pack, use_pack):
    run("install", "gemini", "claude")
    edit(home / ".gemini/agents/reviewer.md", "read_file", "write_file")
    edit(home / ".claude/rules/style.md", "plainly", "briefly")
    use_pack({"rules/style.md": "Newer.\n"})
    before = snapshot(pack), snapshot(home)
    output = run("pack", "capture", exit=1).stdout
    assert "in another form" in output
    assert "has changed too" in output
    assert (snapshot(pack), snapshot(home)) == before


def test_in_a_project_an_edit_of_the_copy_goes_into_agents_md_and_on_into_its_rule(run):
    commit(Path.cwd(), {"AGENTS.md": "By hand.\n", "team/rules/style.md": "Write plainly.\n"})
    run("pack", "add", "team", "--project")
    run("install", "claude", "codex", "--project")
    edit(".claude/CLAUDE.md", "By hand.", "By foot.")
    edit(".claude/CLAUDE.md", "plainly", "briefly")
    assert "made from AGENTS.md" in run("status", "--project").stdout
    run("pack", "capture", ".claude/CLAUDE.md")
    assert Path("AGENTS.md").read_text().startswith("By foot.")
    assert Path("team/rules/style.md").read_text() == "Write briefly.\n"
    run("install", "--project")
    run("status", "--check", "--project")
    write(Path.cwd(), {"a": ""})
    assert "holds no edit" in run("pack", "capture", "a", exit=1).stderr


def test_a_git_packs_skill_goes_to_the_overrides_whole(run, home, tmp_path):
    origin = write(tmp_path / "origin", SMALL_PACK | {"skills/notes/run.sh": "echo a\n"})
    (origin / "skills/notes/run.sh").chmod(0o755)
    commit(origin, {})
    run("pack", "add", origin.as_uri())
    run("install", "claude")
    before = snapshot(home / ".claude/skills/notes")
    edit(home / ".claude/skills/notes/run.sh", "echo a", "echo b")
    run("pack", "capture")
    run("install", "claude")
    run("status", "--check")
    assert snapshot(home / ".claude/skills/notes") == before | {"run.sh": (before["run.sh"][0], b"echo b\n")}
