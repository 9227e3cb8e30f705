"""What a team has goes on being called by its name, and is given no second one."""

from pathlib import Path

import pytest

from tests.files import commit
from tests.packs.test_import_whole import skill
from tests.system import needs_links


@pytest.fixture
def adopt(run):
    def adopt(repository, *assistants):
        """What the import and the install print."""
        commit(Path.cwd(), repository)
        report = run("import", "--project", "ai").stdout
        report += run("install", *assistants, "--project").stdout
        run("status", "--check", "--strict", "--project")
        return report

    return adopt


@pytest.mark.parametrize(
    ("assistant", "path", "typed"),
    [
        ("opencode", ".opencode/commands/summarize.md", ["/summarize"]),
        ("copilot", ".github/prompts/sum_up.prompt.md", ["/sum_up"]),
        ("claude", ".claude/commands/ship/fast.md", ["/ship:fast"]),
        ("claude", ".claude/commands/ship-v1.2.md", ["/ship-v1.2"]),
        ("opencode", ".opencode/commands/ship/fast.md", []),
    ],
)
def test_the_command_to_try_is_called_as_its_file_is(adopt, assistant, path, typed):
    lines = adopt({path: "Do it.\n"}, assistant).splitlines()
    assert [line.partition("type: ")[2] for line in lines if "type: " in line] == typed


def test_a_command_that_would_come_back_under_another_name_stays(adopt):
    own = 'description = "Sums up"\nprompt = "Do it."\n'
    first = "---\ndescription: Sums up\n---\nDo it.\n"
    adopt({".claude/commands/summarize.md": first, ".gemini/commands/summarize.toml": own}, "claude", "gemini")
    assert {path.name: path.read_text() for path in Path(".gemini/commands").iterdir()} == {"summarize.toml": own}


@pytest.mark.parametrize("folder", [".agents/skills", ".codex/skills"])
def test_a_skill_gets_no_second_name_for_the_sake_of_a_peer(adopt, folder):
    adopt({f"{folder}/corgi/SKILL.md": skill("corgi")}, "claude", "gemini", "cursor", "codex")
    assert [path.name for path in Path(".claude/skills").iterdir()] == ["corgi"]
    assert "name: corgi\n" in Path(".claude/skills/corgi/SKILL.md").read_text()


def test_nor_does_an_agent(adopt):
    adopt({".github/agents/research.agent.md": "---\ndescription: Looks\n---\nLook.\n"}, "claude", "copilot")
    assert [path.name for path in Path(".claude/agents").iterdir()] == ["research.md"]


def test_a_loose_file_among_the_shared_skills_is_no_item(adopt):
    report = adopt({".agents/skills/notes/SKILL.md": skill("notes"), ".agents/skills/NEW.md": skill("yours")}, "claude")
    assert "1 skill in .agents/skills" in report
    assert [path.name for path in Path(".claude").iterdir()] == ["skills"]


def test_a_file_that_its_assistant_does_not_load_stands_for_nothing(adopt):
    unread = {
        ".gemini/agents/checker.toml": 'name = "checker"\ndescription = "Checks"\nprompt = "Old."\n',
        ".gemini/commands/ship.md": "Old.\n",
        ".codex/agents/checker.md": "---\ndescription: Checks\n---\nOld.\n",
    }
    loaded = {".claude/agents/checker.md": skill("checker"), ".claude/commands/ship.md": "Do it.\n"}
    report = adopt(unread | loaded, "claude", "gemini", "codex")
    assert report.count("loads only the") == 3
    for path in (".gemini/agents/checker.md", ".gemini/commands/ship.toml", ".codex/agents/checker.toml"):
        assert "Do it." in Path(path).read_text()
    assert {path: Path(path).read_text() for path in unread} == unread


@needs_links
def test_a_circle_of_links_in_place_of_the_shared_skills_stops_no_install(run):
    commit(Path.cwd(), {"ai/skills/notes/SKILL.md": skill("notes")})
    run("pack", "add", "--project", "ai")
    Path(".agents").mkdir()
    Path(".agents/skills").symlink_to("skills")
    run("install", "claude", "--project")
    assert Path(".claude/skills/notes/SKILL.md").exists()
