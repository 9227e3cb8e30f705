"""What published collections do that a plugin's documentation does not foresee."""

import pytest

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


@pytest.mark.parametrize("text", ["prompt = ", "level = 1"])
def test_a_toml_file_that_is_no_command_keeps_no_plugin_out(run, tmp_path, text):
    shown = run("pack", "add", write(tmp_path / "kit", EXTENSION | {"commands/odd.toml": text})).stdout
    assert "holds 1 command, 1 skill" in shown and "commands/odd.toml" in shown


def test_commands_that_are_there_in_both_formats_are_read_once(run, tmp_path):
    folder = write(tmp_path / "kit", EXTENSION | {"commands/push.md": "Push"})
    assert "holds 1 command, 1 skill" in run("pack", "add", folder).stdout


@pytest.mark.parametrize(
    ("agent", "written", "held", "installed"),
    [
        ("agents", "@rules/api/all.mdc", "rules/api/all.mdc", "agent-assistant-files/kit/rules/api/all.mdc"),
        ("agents", "@skills/essay/SKILL.md", "skills/essay/SKILL.md", "skills/essay/SKILL.md"),
        ("agents", "skills/essay/run.sh", "skills/essay/run.sh", "agent-assistant-files/kit/skills/essay/run.sh"),
        (".claude/agents", ".claude/snippets/a.md", "", "agent-assistant-files/kit/.claude/snippets/a.md"),
        (".opencode/agent", "@.opencode/context/a.md", "", "agent-assistant-files/kit/.opencode/context/a.md"),
    ],
)
def test_a_path_from_the_top_of_the_pack_leads_to_its_file(run, home, tmp_path, agent, written, held, installed):
    files = {f"{agent}/a.md": item("a", f"Follow `{written}`."), held or written.lstrip("@"): "Held"}
    files |= {"skills/essay/SKILL.md": item("essay", "Held")} if held else {}
    run("pack", "add", write(tmp_path / "kit", files), "--install", "claude")
    assert f"/.claude/{installed}`" in (home / ".claude/agents/a.md").read_text()
    assert "Held" in (home / ".claude" / installed).read_text()


@pytest.mark.parametrize(
    "written",
    [
        *("@docs/a.md", "@README.md", ".claude/tasks/todo.md", ".github/prompts/a.txt", "rules/a.txt"),
        *(".claude/agent-memory/a/MEMORY.md", ".claude/context/progress.md"),
    ],
)
def test_a_path_that_may_be_the_projects_stays(run, home, tmp_path, written):
    body = f"Look at {written} and skills/new/SKILL.md"
    files = {".claude/agents/a.md": item("a", body), written.lstrip("@"): "Held"}
    run("pack", "add", write(tmp_path / "kit", files), "--install", "claude")
    assert body in (home / ".claude/agents/a.md").read_text()


@pytest.mark.parametrize(
    ("words", "stays"),
    [
        *((words, True) for words in ("Update", "Append what you learn to", "Record it in", "echo a >>")),
        *((words, False) for words in ("Write tests according to", "Create it as in", "Note:\n>")),
    ],
)
def test_a_file_that_the_text_writes_to_is_the_projects(run, home, tmp_path, words, stays):
    body = f"Read .claude/snippets/a.md first. {words} `.claude/snippets/a.md`"
    files = {".claude/agents/a.md": item("a", body), ".claude/snippets/a.md": "Held"}
    run("pack", "add", write(tmp_path / "kit", files), "--install", "claude")
    assert (body in (home / ".claude/agents/a.md").read_text()) == stays


def test_an_agent_that_is_called_by_its_path_is_called_by_its_installed_name(run, home, tmp_path):
    body = 'Ask @{0}. Or use subagent_type="{0}". Install @types/node.'.format
    files = {".opencode/agent/team/tester.md": "Test", ".opencode/agent/lead.md": body("team/tester")}
    run("pack", "add", write(tmp_path / "kit", files), "--install", "opencode")
    assert (home / ".config/opencode/agents/tester.md").exists()
    assert body("tester") in (home / ".config/opencode/agents/lead.md").read_text()
