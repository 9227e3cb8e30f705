"""What was imported from one assistant reaches no other a second time."""

import pytest

from tests.files import write
from tests.packs.test_import_whole import skill


@pytest.fixture
def spread(run, tmp_path):
    def spread(source, *assistants):
        """What the install prints."""
        run("import", source, tmp_path / "mine")
        run("pack", "add", tmp_path / "mine")
        run("pack", "remove", "builtin")
        report = run("install", *assistants).stdout
        run("status", "--check")
        return report

    return spread


def test_a_skill_that_the_assistant_reads_already_gets_no_copy_under_another_name(spread, home):
    write(home / ".agents/skills", {"skill-creator/SKILL.md": skill("skill-creator")})
    report = spread("copilot", "gemini", "codex")
    assert not list(home.glob(".gemini/skills/*")) + list(home.glob(".codex/skills/*"))
    assert "is installed as" not in report


def test_nor_does_an_agent(spread, home):
    own = 'name = "explorer"\ndescription = "Looks"\ndeveloper_instructions = "Look."\n'
    write(home, {".claude/agents/explorer.md": skill("explorer"), ".codex/agents/mine.toml": own})
    spread("claude", "codex")
    assert [path.name for path in home.glob(".codex/agents/*")] == ["mine.toml"]


def test_shared_files_come_only_with_an_item_that_is_installed(spread, run, home):
    files = {"a/SKILL.md": skill("a", "Read [it](../b/more.md)."), "b/SKILL.md": skill("b"), "b/more.md": "More."}
    write(home / ".agents/skills", files)
    report = spread("copilot", "gemini")
    assert not list(home.glob(".gemini/[!.]*"))
    assert "shared files" not in report
    (home / ".agents/skills/a/SKILL.md").unlink()
    run("install", "gemini")
    assert list(home.glob(".gemini/agent-assistant-files/mine/skills/b/more.md"))
