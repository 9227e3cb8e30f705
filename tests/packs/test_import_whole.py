"""An import takes each item whole, and names what it does not take."""

import json
from pathlib import Path

import pytest

from tests.files import commit, write
from tests.system import needs_links


def skill(name, body="Do it."):
    return f"---\nname: {name}\ndescription: A skill\n---\n\n{body}\n"


@pytest.fixture
def imported(run, tmp_path):
    def imported(assistant):
        """The pack's files, the labels of its items, and the notes by what they are about."""
        pack = tmp_path / f"from-{assistant}"
        report = json.loads(run("import", assistant, pack, "--json").stdout)
        files = {path.relative_to(pack).as_posix(): path.read_text() for path in pack.rglob("*") if path.is_file()}
        labels = sorted(f"{item['kind']} {item['name']}" for item in report["items"])
        return files, labels, {note["item"]: note["text"] for note in report["notes"]}

    return imported


def test_two_skills_of_one_name_are_neither_mixed_nor_lost(imported, home):
    first = {"notes/SKILL.md": skill("notes", "First."), "notes/run.sh": "first"}
    second = {"notes/SKILL.md": skill("notes", "Second."), "notes/more.md": "second"}
    write(home / ".config/opencode/skills", first)
    write(home / ".agents/skills", second)
    write(home / ".claude/skills", second)
    files, labels, notes = imported("opencode")
    del files["written-for.toml"]
    kept = {f".variants/2/skills/{path}": text for path, text in second.items()}
    assert files == {f"skills/{path}": text for path, text in first.items()} | kept
    assert labels == ["skill notes"]
    assert list(notes) == ["~/.agents/skills/notes/SKILL.md"]


def test_rules_of_one_name_all_apply(imported, home):
    rules = {"CLAUDE.md": "A", "rules/claude-instructions.md": "B", "rules/go/style.md": "C", "rules/go-style.md": "D"}
    write(home / ".claude", rules)
    files, labels, _ = imported("claude")
    assert sorted(text.strip() for path, text in files.items() if path.startswith("rules/")) == [*"ABCD"]
    assert len(labels) == 4


def test_a_skill_that_an_install_adopted_is_still_the_users(imported, run, home, tmp_path):
    write(home / ".claude/skills", {"notes/SKILL.md": skill("notes")})
    imported("claude")
    run("pack", "add", tmp_path / "from-claude")
    run("install", "claude", "--with", "skills")
    assert "skills/notes/SKILL.md" in (home / ".claude/.agent-assistant.json").read_text()
    assert imported("opencode")[1] == ["skill notes"]


OFF = "skills/off/SKILL.md"


@pytest.mark.parametrize(
    ("assistant", "folder", "files"),
    [
        ("claude", ".claude", {OFF: skill("off"), "settings.json": '{"skillOverrides": {"off": "off", "on": "on"}}'}),
        ("claude", ".claude", {"commands/off.md": "Do it.", "settings.json": '{"skillOverrides": {"off": "off"}}'}),
        ("gemini", ".gemini", {OFF: skill("off"), "settings.json": '{"skills": {"disabled": ["off"]}}'}),
        ("copilot", ".copilot", {OFF: skill("off"), "settings.json": '{"disabledSkills": ["off"]}'}),
        ("codex", ".codex", {OFF: skill("off"), "config.toml": 'skills.config = [{name = "off", enabled = false}]'}),
        (
            "codex",
            ".codex",
            {OFF: skill("off"), "config.toml": f'skills.config = [{{path = "~/.codex/{OFF}", enabled = false}}]'},
        ),
        ("codex", ".codex", {"config.toml": 'mcp_servers.off = {command = "run", enabled = false}'}),
        ("cursor", ".cursor", {"mcp.json": '{"mcpServers": {"off": {"command": "run", "disabled": true}}}'}),
        ("opencode", ".config/opencode", {"agents/off.md": "---\ndisable: true\n---\nDo it."}),
    ],
)
def test_what_is_off_is_named_and_not_taken(imported, home, assistant, folder, files):
    write(home / folder, files | {"skills/on/SKILL.md": skill("on")})
    _, labels, notes = imported(assistant)
    assert labels == ["skill on"]
    assert list(notes.values()) == ["is switched off"]


def test_a_skill_that_a_project_switches_off_is_not_gathered(run):
    files = {OFF: skill("off"), "skills/on/SKILL.md": skill("on"), "settings.json": '{"skillOverrides":{"off":"off"}}'}
    commit(Path.cwd(), {f".claude/{path}": text for path, text in files.items()})
    assert f".claude/{OFF}: is switched off" in run("import", "--project", "ai").stdout
    assert [path.name for path in Path("ai/skills").iterdir()] == ["on"]


def test_a_link_that_leads_nowhere_is_named(imported, home):
    write(home / ".copilot", {"skills/on/SKILL.md": skill("on")})
    links = ["mcp-config.json", "skills/gone", "skills/on/more.md"]
    for link in links:
        (home / ".copilot" / link).symlink_to(home / "elsewhere")
    (home / ".copilot/skills/on/round").symlink_to(".")
    assert sorted(imported("copilot")[2]) == [f"~/.copilot/{link}" for link in links]


@pytest.mark.parametrize(
    ("claudes", "geminis"),
    [("tools: Read, Grep, Glob", "tools: [read_file, grep_search, glob]"), ("model: 'fast'", "model: fast")],
)
def test_an_agent_in_two_spellings_stays_as_it_is_in_each(run, claudes, geminis):
    agent = "---\nname: checker\ndescription: Checks\n{}\n---\nRead it.\n".format
    files = {".claude/agents/checker.md": agent(claudes), ".gemini/agents/checker.md": agent(geminis)}
    commit(Path.cwd(), files)
    run("import", "--project", "ai")
    run("install", "claude", "gemini", "--project")
    run("status", "--check", "--strict", "--project")
    assert {path: Path(path).read_text() for path in files} == files


@pytest.mark.parametrize(
    "path", ["commands/changelog.md", "commands/readme.md", "agents/license.md", "rules/contributing.md"]
)
def test_an_item_with_the_name_of_paperwork_is_an_item(imported, home, path):
    paperwork = dict.fromkeys(("commands/LICENSE.md", "commands/README.prompt.md", "agents/readme.md"), "About these")
    write(home / ".claude", {path: "Do it."} | paperwork)
    files, labels, _ = imported("claude")
    assert set(files) == {path, "written-for.toml"}
    assert labels == [path.removesuffix(".md").replace("s/", " ")]


def install_back(run, tmp_path, source, *assistants):
    run("import", source, tmp_path / "mine")
    run("pack", "add", tmp_path / "mine")
    run("pack", "remove", "builtin")
    return run("install", *assistants).stdout


@needs_links
def test_a_shared_skill_that_was_adopted_through_a_link_is_not_copied_to_its_other_readers(run, home, tmp_path):
    write(home / ".agents/skills", {"notes/SKILL.md": skill("notes")})
    (home / ".claude/skills").mkdir(parents=True)
    (home / ".claude/skills/notes").symlink_to(home / ".agents/skills/notes")
    shown = install_back(run, tmp_path, "claude", "claude", "codex")
    assert not list((home / ".codex").rglob("SKILL.md"))
    assert "kept ~/.agents/skills/notes/SKILL.md: it is yours" in shown


def test_an_item_named_like_a_built_in_does_not_come_back_beside_itself(run, home, tmp_path):
    write(home / ".claude", {"commands/review.md": "Review it."})
    install_back(run, tmp_path, "claude", "claude", "gemini")
    assert [path.name for path in (home / ".claude/commands").iterdir()] == ["review.md"]
    assert len(list((home / ".gemini").rglob("review*.toml"))) == 1


def test_claudes_sandbox_is_named_as_left_out(imported, home):
    write(home / ".claude", {"commands/go.md": "Go.", "settings.json": '{"sandbox": {"enabled": true}}'})
    assert list(imported("claude")[2]) == ["`sandbox` in ~/.claude/settings.json"]


def test_the_secret_of_a_server_that_is_off_is_hidden_where_a_file_repeats_it(run, home, tmp_path):
    secret = "q7Zp2Lm9Xw4Rt8Kv"
    config = f'mcp_servers.db = {{command = "run", enabled = false, env = {{DB_PASSWORD = "{secret}"}}}}'
    write(home / ".codex", {"config.toml": config, "AGENTS.md": f"Log in with {secret} when asked."})
    report = run("import", "codex", tmp_path / "mine").stdout
    assert secret not in (tmp_path / "mine/rules/codex-instructions.md").read_text()
    assert "DB_PASSWORD" not in report  # nobody has to set it


def test_a_path_that_no_file_can_have_switches_nothing_off(imported, home):
    config = 'skills.config = [{path = "a\\u0000", enabled = false}]'
    write(home / ".codex", {"config.toml": config, "skills/on/SKILL.md": skill("on")})
    assert imported("codex")[1] == ["skill on"]
