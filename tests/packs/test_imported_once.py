"""What was imported from one assistant reaches no other a second time."""

import json
from pathlib import Path

import pytest

from tests.files import commit, snapshot, write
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


COMMON = "## Style\n\n- Use tabs.\n- Name things.\n"


def test_instructions_arrive_without_what_the_assistant_has_already(spread, home):
    write(home, {"common.md": COMMON, ".claude/CLAUDE.md": "@~/common.md\n\n## Tools\n\nAsk first.\n"})
    write(home, {".gemini/GEMINI.md": COMMON, ".codex/AGENTS.md": f"{COMMON}\nBe brief.\n"})
    write(home, {".factory/AGENTS.md": "@~/common.md\n\nBe brief.\n"})  # which it does not follow
    spread("claude", "gemini", "antigravity", "codex", "droid")
    for path in (".gemini/GEMINI.md", ".codex/AGENTS.md", ".factory/AGENTS.md"):
        text = (home / path).read_text()
        assert (text.count("Use tabs."), text.count("Ask first.")) == (1, 1)


@pytest.mark.parametrize(("name", "root"), [("opencode", ".config/opencode"), ("kilo", ".config/kilo")])
def test_an_assistant_that_falls_back_on_the_source_gets_no_copy_while_it_does(spread, run, home, name, root):
    write(home, {".claude/CLAUDE.md": COMMON})
    spread("claude", name)
    assert not list(home.rglob("claude-instructions.md"))
    write(home / root, {"AGENTS.md": "Be brief.\n"})
    run("install", name)
    assert ["Use tabs." in path.read_text() for path in home.rglob("claude-instructions.md")] == [True]


def test_two_imports_of_much_the_same_text_say_it_once(spread, run, home, tmp_path):
    write(home, {".claude/CLAUDE.md": f"{COMMON}\nAsk first.\n", ".gemini/GEMINI.md": f"{COMMON}\nBe brief.\n"})
    run("import", "gemini", tmp_path / "other")
    run("pack", "add", tmp_path / "other")
    spread("claude", "codex")
    text = (home / ".codex/AGENTS.md").read_text()
    assert [text.count(line) for line in ("Use tabs.", "Ask first.", "Be brief.")] == [1, 1, 1]


def test_the_instructions_that_a_config_lists_are_imported_and_do_not_come_back(spread, run, home, tmp_path):
    config = json.dumps({"instructions": ["~/notes/*.md", "./MINE.md", "~/key", "https://example.com/a.md", 1]})
    write(home, {"notes/style.md": COMMON, "key": "THE-KEY"})
    write(home / ".config/opencode", {"opencode.json": config, "AGENTS.md": "Be brief.\n", "MINE.md": "Unread."})
    spread("opencode", "opencode", "claude")
    copies = {path.relative_to(home).as_posix(): path.read_text() for path in home.rglob("opencode-instructions.md")}
    assert copies == {".claude/rules/opencode-instructions.md": f"Be brief.\n\n{COMMON}"}
    assert "./MINE.md: is not loaded" in run("import", "opencode", tmp_path / "again").stdout


def test_those_that_a_project_lists_are_named(run):
    config = json.dumps({"instructions": ["docs/**/*.md", "*.md"]})
    commit(Path.cwd(), {"opencode.json": config, "docs/style.md": COMMON, "AGENTS.md": "Be brief.\n", "a/b.md": "B"})
    report = run("import", "--project", "ai").stdout
    assert report.count("left out: docs/style.md: is in the instructions of opencode.json") == 1
    assert "a/b.md" not in report


def test_our_block_in_a_file_that_the_user_imports_is_not_the_users_text(run, home, tmp_path):
    write(home, {".codex/AGENTS.md": COMMON, ".claude/CLAUDE.md": "@~/.codex/AGENTS.md\n\nAsk first.\n"})
    run("import", "claude", tmp_path / "mine")
    run("pack", "add", tmp_path / "mine")
    run("install", "claude", "codex")
    run("status", "--check")
    run("import", "claude", tmp_path / "again")
    assert snapshot(tmp_path / "again") == snapshot(tmp_path / "mine")


def test_an_import_that_gemini_does_not_follow_counts_for_nothing(spread, home):
    write(home, {"common.md": COMMON, ".claude/CLAUDE.md": "@~/common.md\n\nAsk first.\n"})
    write(home, {".gemini/GEMINI.md": "@~/common.md\n"})
    spread("claude", "gemini")
    assert "Use tabs." in (home / ".gemini/GEMINI.md").read_text()


def test_a_file_beside_a_root_that_is_not_there_yet_ends_the_fallback(spread, home):
    write(home, {".claude/CLAUDE.md": COMMON, ".config/kilo/AGENTS.md": "Be brief.\n"})
    spread("claude", "kilo")
    assert "Use tabs." in (home / ".kilo/rules/claude-instructions.md").read_text()


def lists(*places):
    return json.dumps({"instructions": places})


def test_only_the_listed_files_that_are_loaded_are_imported(run, home, tmp_path):
    write(home, {"notes/a.md": "A.", "notes/.diary.md": "Hidden.", "old.md": "Old.", "all/b.md": "B.", "all/key": "K"})
    places = lists("~/notes/*.md", "~/all/*", "~a\0/x.md", "/a\0/*.md", "/\ud800/*.md")
    write(home / ".config/opencode", {"opencode.jsonc": places, "opencode.json": lists("~/old.md")})
    run("import", "opencode", tmp_path / "mine")
    assert (tmp_path / "mine/rules/opencode-instructions.md").read_text() == "A.\n\nB.\n"


def test_a_listed_file_that_we_installed_is_not_the_users_text(spread, run, home, tmp_path):
    write(home, {".gemini/GEMINI.md": COMMON, ".claude/rules/own.md": "Ask first.\n"})
    write(home, {".config/opencode/opencode.json": lists("~/.claude/rules/*.md")})
    spread("gemini", "opencode")
    run("install", "claude")
    run("status", "--check")
    run("import", "opencode", tmp_path / "again")
    assert (tmp_path / "again/rules/opencode-instructions.md").read_text() == "Ask first.\n"
