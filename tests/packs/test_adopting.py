"""`import --project`, then `install --project`: a repository's own set-up reaches everyone, and nobody twice."""

import json
from pathlib import Path

import pytest

from agent_assistant.base.formats.prose import what_is_new
from agent_assistant.install import apply
from tests.files import commit, git, write
from tests.install.test_project import files

FIVE = ("claude", "codex", "gemini", "copilot", "cursor")
HOOK = {"type": "command", "command": "sh scripts/check.sh"}
REPOSITORY = {
    "AGENTS.md": "# AGENTS.md\n\n## Style\n\n- Use tabs.\n- Name things.\n",
    "CLAUDE.md": "# CLAUDE.md\r\n\r\n@docs/style.md\r\n\r\n## Style\r\n\r\n- Use tabs.\r\n- Ask first.\r\n",
    "GEMINI.md": "@AGENTS.md\n",
    "docs/style.md": "Wrap lines.\n",
    ".github/copilot-instructions.md": "Prefer small commits.\n",
    "packages/api/CLAUDE.md": "Version each route.\n",
    ".cursor/rules/always.mdc": "---\nalwaysApply: true\n---\nLog errors.\n",
    ".claude/rules/logging.md": "Log errors.\n",
    ".claude/rules/python.md": "---\npaths: ['**/*.py']\n---\nAnnotate.\n",
    ".claude/agents/team/Checker.md": "---\nname: checker\n# ours\ndescription: 'Checks'\n---\nRead it all.\n",
    ".github/agents/checker.agent.md": "---\ndescription: Checks\n---\nRead the diff.\n",
    ".claude/commands/ship/fast.md": "Ship $ARGUMENTS\n",
    ".claude/skills/notes/SKILL.md": "---\nname: notes\ndescription: Notes\nallowed-tools: Bash\n---\nList commits.\n",
    ".claude/skills/notes/more.md": "More.\n",
    ".agents/skills/examples/SKILL.md": "---\nname: examples\ndescription: Docs\n---\nWrite docs.\n",
    ".mcp.json": json.dumps({"mcpServers": {"db": {"command": "db", "env": {"MODE": "dev"}}}}),
    ".cursor/mcp.json": json.dumps({"mcpServers": {"db": {"command": "other"}, "web": {"command": "web"}}}),
    ".claude/settings.json": json.dumps(
        {"hooks": {"Stop": [{"hooks": [HOOK, HOOK | {"command": "true"}]}]}, "permissions": {"deny": ["Read(.env)"]}}
    ),
    ".gemini/settings.json": json.dumps({"hooks": {"BeforeTool": [{"hooks": [{"command": "ls", "timeout": 5000}]}]}}),
}


@pytest.fixture
def adopt(run):
    def adopt(repository, *assistants):
        commit(Path.cwd(), repository)
        report = run("import", "--project", "ai").stdout
        run("install", *(assistants or FIVE), "--project", "--allow-programs")
        run("status", "--check", "--strict", "--project")
        return report

    return adopt


def text(path):
    return Path(path).read_text()


def outside_the_pack():
    return {name: entry[1] for name, entry in files(Path.cwd()).items() if entry[1] and not name.startswith("ai/")}


def test_all_of_it_reaches_everyone_once(adopt):
    report = adopt(REPOSITORY)
    for rule in ("Use tabs", "Name things", "Ask first", "Wrap lines", "small commits", "Log errors"):
        holders = {name: data.count(rule.encode()) for name, data in outside_the_pack().items()}
        del holders[".agent-assistant.json"], holders["docs/style.md"]
        assert {name: number for name, number in holders.items() if number} == {"AGENTS.md": 1, "CLAUDE.md": 1}
    assert text("CLAUDE.md") == text("AGENTS.md")
    assert text("packages/api/CLAUDE.md") == text("packages/api/AGENTS.md")
    assert "Version each route" in text("packages/api/AGENTS.md")
    for same in (".claude/agents/team/Checker.md", ".github/agents/checker.agent.md", ".claude/rules/python.md"):
        assert text(same) == REPOSITORY[same]
    assert "Read it all." in text(".codex/agents/checker.toml")
    assert sorted(path.parts[0] for path in Path().glob(".*/skills/examples")) == [".agents", ".claude"]
    assert sorted(path.parts[0] for path in Path().glob(".*/skills/notes")) == [".claude", ".codex", ".gemini"]
    assert text(".claude/settings.json").count("scripts/check.sh") == 1
    assert '"timeout": 5,' in text(".codex/hooks.json").replace("5.0", "5")
    assert json.loads(text(".mcp.json"))["mcpServers"].keys() == {"db", "web"}
    assert text(".cursor/mcp.json") == REPOSITORY[".cursor/mcp.json"]
    assert any("env" in text(path) for path in Path(".gemini/policies").iterdir())
    assert report.count("both are kept") == 4
    assert "builtin" not in text("agent-assistant.toml")


@pytest.mark.parametrize("crlf", ["false", "true"])
def test_any_clone_passes_the_gate_and_can_put_everything_back(run, adopt, tmp_path, monkeypatch, crlf):
    adopt(REPOSITORY | {".gitignore": "CLAUDE.md\n!/CLAUDE.md\n!packages/api/CLAUDE.md\n.agent-*", "a/AGENTS.md": "A."})
    git(Path.cwd(), "config", "core.ignorecase", "true")  # as on Windows and macOS
    commit(Path.cwd(), {})
    git(tmp_path, "clone", "-c", f"core.autocrlf={crlf}", Path.cwd(), "clone")
    monkeypatch.chdir(tmp_path / "clone")
    run("status", "--check", "--strict", "--project")
    run("uninstall", "--all", "--project")
    git(Path.cwd(), "add", "--all")
    changed = git(Path.cwd(), "diff", "--cached", "--ignore-cr-at-eol", "--numstat", "HEAD~").decode().splitlines()
    assert [line for line in changed if "\tai/" not in line and "agent-assistant.toml" not in line] == []


def test_a_file_is_retired_only_while_its_assistant_and_its_pack_are_there(run, adopt):
    adopt(REPOSITORY, "codex")
    originals = ("CLAUDE.md", "GEMINI.md", ".claude/rules/logging.md")
    assert [Path(path).read_bytes().decode() for path in originals] == [REPOSITORY[path] for path in originals]
    run("install", *FIVE, "--project", "--allow-programs")
    assert not Path(".claude/rules/logging.md").exists()
    run("pack", "remove", "ai", "--project")
    run("pack", "add", "builtin", "--project", "--only", "rules/*")
    run("install", "--project")
    assert [text(path).count(word) for path, word in zip(originals, ("Ask first", "@", "Log"), strict=True)] == [1] * 3
    run("status", "--check", "--project")


def test_edits_to_the_pack_and_to_agents_md_reach_everyone(run, adopt):
    adopt(REPOSITORY)
    write(Path.cwd(), {"AGENTS.md": f"New by hand.\n{text('AGENTS.md')}", "ai/agents/checker.md": "Skim."})
    write(Path.cwd(), {"ai/mcp.json": text("ai/mcp.json").replace("dev", "prod")})
    run("status", "--check", "--project", exit=1)
    run("install", "--project", "--allow-programs")
    assert "New by hand." in text("CLAUDE.md")
    assert text(".claude/agents/team/Checker.md") == "Skim."
    assert "prod" in text(".mcp.json")
    run("status", "--check", "--strict", "--project")


def test_an_item_that_is_deleted_from_the_pack_leaves_its_original_as_the_teams(run, adopt):
    adopt(REPOSITORY)
    write(Path.cwd(), {"ai/commands/ship/fast.md": None})
    run("install", "--project")
    run("status", "--check", "--project")
    assert ".claude/commands/ship/fast.md" in run("status", "--strict", "--project", exit=1).stdout


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize("changes", [0, 2, 5])
def test_an_interrupted_run_loses_no_original(run, monkeypatch, command, changes):
    originals = {path: text for path, text in REPOSITORY.items() if not path.endswith(".json")}
    commit(Path.cwd(), originals)
    run("import", "--project", "ai")
    before = outside_the_pack()
    if command == "uninstall":
        run("install", *FIVE, "--project")
    allowed, change = iter(range(changes)), apply._change

    def change_or_fail(*arguments):
        if next(allowed, None) is None:
            raise OSError("No space left")
        change(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(apply, "_change", change_or_fail)
        run(command, *FIVE, "--project", exit=1)
    run("uninstall", "--all", "--project")
    assert outside_the_pack() == before


def test_a_grant_added_in_the_pack_waits_for_consent_in_the_original_too(run, adopt):
    adopt(REPOSITORY)
    write(Path.cwd(), {"ai/commands/ship/fast.md": "---\nallowed-tools: Bash\n---\nShip."})
    run("install", "--project")
    assert "Bash" not in text(".claude/commands/ship/fast.md")


def test_a_file_that_is_edited_between_the_two_commands_is_not_retired(run):
    commit(Path.cwd(), {"CLAUDE.md": "First.\n"})
    run("import", "--project", "ai")
    write(Path.cwd(), {"CLAUDE.md": "Second.\n"})
    run("install", "--project")
    assert text("CLAUDE.md") == "Second.\n"
    assert "No pack manages CLAUDE.md" in run("status", "--strict", "--project", exit=1).stdout


def test_one_persons_files_are_neither_gathered_nor_written_to(adopt, home):
    write(home, {"mine.md": "PRIVATE"})
    private = {".mcp.json": '{"mcpServers": {"a": {"command": "PRIVATE"}}}', ".claude/agents/mine.md": "PRIVATE"}
    shared = {".cursor/mcp.json": REPOSITORY[".cursor/mcp.json"], "AGENTS.md": "Ours. @.env", ".env": "PRIVATE"}
    adopt(private | shared | {".gitignore": ".mcp.json\nmine.md\n.env\n", "CLAUDE.local.md": "PRIVATE"})
    holders = {name for name, (_, data) in files(Path.cwd()).items() if data and b"PRIVATE" in data}
    assert holders == {*private, ".env", "CLAUDE.local.md"}
    assert text(".mcp.json") == private[".mcp.json"]


def test_shared_skills_get_no_copy_in_an_assistant_that_reads_their_folder(adopt):
    adopt({path: text for path, text in REPOSITORY.items() if ".agents/" in path}, "codex", "gemini", "antigravity")
    assert [path.parts[0] for path in Path().glob(".*/skills/*")] == [".agents"]


def test_links_count_once_and_what_we_installed_is_not_gathered(run, adopt):
    write(Path.cwd(), {".claude/skills/a/SKILL.md": "---\nname: a\n---\nA.", "AGENTS.md": "Ours.", ".agents/x": ""})
    Path(".agents/skills").symlink_to("../.claude/skills")
    Path("CLAUDE.md").symlink_to("AGENTS.md")
    run("install", "claude", "codex", "--project")
    adopt({})
    assert [path.name for path in Path("ai").iterdir()] == ["imported.toml"]
    assert "[packs.builtin]" in text("agent-assistant.toml")


@pytest.mark.parametrize("words", [["."], ["../out"], ["build/ai"], ["docs"], [], ["claude", "ai"]])
def test_a_folder_that_cannot_be_the_pack_changes_nothing(run, words):
    commit(Path.cwd(), REPOSITORY | {".gitignore": "build/\n"})
    before = files(Path.cwd())
    run("import", "--project", *words, exit=2)
    assert files(Path.cwd()) == before


@pytest.mark.parametrize(
    ("other", "new"),
    [
        ("# CLAUDE.md\n\nSee `AGENTS.md` for more.", ""),
        ("## Do\n\n- Push.\n- Test.", "## Do\n\n- Test."),
        ("## Don't\n\n- Push.", "## Don't\n\n- Push."),
        ("## Do\n\n- Push.\n\nNever run:\n\n```\nmake\n\n# x\n```", "## Do\n\nNever run:\n\n```\nmake\n\n# x\n```"),
        ("# Never force a push", "# Never force a push"),
    ],
)
def test_only_what_is_said_already_under_the_same_heading_is_dropped(other, new):
    assert what_is_new(other, ["## Do\n\n- Push.\n\nRun:\n\n```\nmake\n\n# x\n```"]) == new


@pytest.mark.parametrize(
    ("known", "more", "new"),
    [
        ("## Go\n\n### Style\n\n- Tabs.", "\n\n## Make\n\n### Style\n\n- Tabs.", "## Make\n\n### Style\n\n- Tabs."),
        ("# Go\n\n## Style\n\n- Tabs.", "\n\n# Make\n\n## Style\n\n- Tabs.", "# Make\n\n## Style\n\n- Tabs."),
        ("## Don't\n\n- Push.", "\n- Rebase.", "## Don't\n\n- Rebase."),
        ("Never:\n- Push.", "\n- Rebase.", "Never:\n- Push.\n- Rebase."),
        ("## Do\n\n- Test.\n- Push.", "\n- Sign.\n\n## Never force", "## Do\n\n- Sign.\n\n## Never force"),
    ],
)
def test_what_is_new_keeps_its_meaning(known, more, new):
    assert what_is_new(known + more, [known]) == new


def holders(word):
    return {name for name, entry in files(Path.cwd()).items() if entry[1] and word.encode() in entry[1]}


def test_a_secret_that_is_spelled_out_stays_in_its_entry_and_runs_once(adopt, run):
    first, second = ("ghp_" + piece * 7 + "x" for piece in ("aB3dE", "Zy9xW"))
    hooks = [{"hooks": [HOOK | {"command": f"notify --token {token}"}]} for token in (first, second)]
    servers = {name: {"command": name, "env": {"TOKEN": token}} for name, token in (("a", first), ("b", second))}
    originals = {
        ".claude/settings.json": json.dumps({"hooks": {"Stop": hooks}}),
        ".mcp.json": json.dumps({"mcpServers": servers}),
    }
    adopt(originals)
    assert {name: text(name) for name in originals} == originals
    assert holders(first) == holders(second) == originals.keys()
    assert text(".gemini/settings.json").count("notify") == 2
    assert "nothing to import" in run("import", "--project", "again", exit=1).stderr


def test_a_second_import_takes_only_what_is_new_and_loses_none_of_it(adopt, run):
    adopt(REPOSITORY, "claude", "codex", "cursor")
    assert "nothing to import" in run("import", "--project", "more", exit=1).stderr
    later = {
        ".claude/CLAUDE.md": "Prefer small commits.\n\nSign them.\n",
        ".cursor/rules/logging.mdc": "---\nalwaysApply: true\n---\nLog little.\n",
        ".gemini/commands/ship/fast.toml": 'prompt = "Ship slowly"\n',
    }
    write(Path.cwd(), later)
    run("import", "--project", "more")
    assert not {"hooks", "mcp.json", "claude.permissions.json"} & {path.name for path in Path("more").iterdir()}
    run("install", *FIVE, "--project", "--allow-programs")
    run("status", "--check", "--strict", "--project")
    for rule in ("small commits", "Sign them", "Log errors", "Log little", "Ask first"):
        assert text("AGENTS.md").count(rule) == 1
    assert "slowly" in text(".gemini/commands/ship/fast.toml")


def test_what_git_ignores_in_a_pack_is_not_installed(adopt, run):
    adopt(REPOSITORY | {".gitignore": ".env\nmine*\n"}, "claude", "codex")
    personal = {"ai/rules/mine.md": "PERSONAL", "ai/skills/notes/.env": "PERSONAL"}
    personal[".agents/skills/mine/SKILL.md"] = "---\nname: mine\ndescription: Mine\n---\nPERSONAL\n"
    write(Path.cwd(), personal)
    run("status", "--check", "--strict", "--project")
    assert "ai/rules/mine.md" in run("install", "--project").output
    assert holders("PERSONAL") == personal.keys()


def test_a_pattern_that_catches_a_gathered_file_does_not_keep_it_from_other_clones(adopt):
    adopt({"CLAUDE.md": "Ask first.\n", ".gitignore": "rules/\n"}, "claude", "codex")
    assert "Ask first" in text("AGENTS.md")
    assert b"ai/rules/claude-instructions.md" in git(Path.cwd(), "ls-files", "--others", "--exclude-standard")


@pytest.mark.parametrize("name", ["CLAUDE.local.md", ".env", "only-a-teammates.md", "~/only-a-teammates.md"])
def test_a_file_that_imports_a_personal_one_stays(run, name):
    commit(Path.cwd(), {"AGENTS.md": "Ours.\n", "CLAUDE.md": f"Ask.\n\n@{name}\n", ".gitignore": "only-*\n"})
    write(Path.cwd(), {"CLAUDE.local.md": "PERSONAL", ".env": "PERSONAL"})
    assert "so it stays" in run("import", "--project", "ai").stdout
    run("install", "claude", "codex", "--project")
    assert text("CLAUDE.md") == f"Ask.\n\n@{name}\n"
    assert holders("PERSONAL") == {"CLAUDE.local.md", ".env"}


def test_the_servers_of_vs_code_are_gathered_unless_they_need_it(adopt, run):
    web = {"type": "stdio", "command": "web", "env": {"KEY": "${env:KEY}"}}
    servers = {"web": web, "db": {"command": "other"}, "ask": {"command": "x", "args": ["${input:a}"]}}
    editors = f"// ours\n{json.dumps({'servers': servers})}"
    report = adopt({".vscode/mcp.json": editors, ".mcp.json": REPOSITORY[".mcp.json"]})
    assert "only VS Code fills in" in report
    assert "VS Code keeps its own" in report
    assert json.loads(text(".cursor/mcp.json"))["mcpServers"].keys() == {"db", "web"}
    assert text(".vscode/mcp.json") == editors
    write(Path.cwd(), {".vscode/mcp.json": json.dumps({"servers": {"new": {"command": "new"}}})})
    assert ".vscode/mcp.json (server new)" in run("status", "--check", "--strict", "--project", exit=1).output


def test_after_the_record_is_lost_our_copy_is_not_taken_for_the_original(adopt, run):
    adopt({"CLAUDE.md": "Ask first.\n"}, "claude", "codex")
    Path(".agent-assistant.json").unlink()
    run("install", "--project")
    run("status", "--check", "--strict", "--project")
    assert text("CLAUDE.md") == text("AGENTS.md")


OLDER_FOLDER = {
    ".agent/rules/style.md": "---\ntrigger: always_on\n---\nUse tabs.\n",
    ".agent/rules/tests.md": "---\ntrigger: glob\nglobs: '**/*.py'\n---\nAnnotate.\n",
    ".agent/skills/notes/SKILL.md": "---\nname: notes\ndescription: Notes\n---\nList commits.\n",
    ".agent/workflows/ship.md": "---\ndescription: Ships\n---\nTag it.\n",
}


def test_antigravitys_older_folder_reaches_the_others_and_itself_once(run, adopt):
    assert ".agent/workflows: from now on" in adopt(OLDER_FOLDER, "claude", "antigravity")
    assert "Use tabs." in Path("AGENTS.md").read_text()
    for path, text in (
        ("commands/ship.md", "Tag it."),
        ("rules/tests.md", "Annotate."),
        ("skills/notes/SKILL.md", "List"),
    ):
        assert text in Path(".claude", path).read_text()
    for_antigravity = {path.as_posix() for path in Path().glob(".agent*/**/*.md")}
    assert for_antigravity == {*OLDER_FOLDER, ".agents/skills/ship/SKILL.md"} - {".agent/rules/style.md"}
    run("uninstall", "--all", "--project")
    assert {path: Path(path).read_text() for path in OLDER_FOLDER} == OLDER_FOLDER


def test_a_repository_with_only_workflows_is_offered_their_assistant(run):
    commit(Path.cwd(), {".agent/workflows/ship.md": "Tag it.\n"})
    run("import", "--project", "ai")
    run("install", "--project")
    assert "Tag it." in Path(".agents/skills/ship/SKILL.md").read_text()


def command(text):
    return f"---\ndescription: Ships\n---\n{text}\n"


def test_a_workflow_that_says_what_a_command_does_stays(adopt):
    adopt({".claude/commands/ship.md": command("Tag."), ".windsurf/workflows/ship.md": command("\nTag.")}, "windsurf")
    assert Path(".windsurf/workflows/ship.md").is_file()


def test_an_assistant_keeps_its_own_version_of_a_workflow(run, adopt):
    texts = {".claude/commands": "Theirs.", ".agents/workflows": "Own.", ".agent/workflows": "Old."}
    adopt({f"{folder}/ship.md": command(text) for folder, text in texts.items()}, "antigravity", "gemini")
    skill = Path(".agent/skills/ship/SKILL.md")
    assert "Own." in skill.read_text()
    assert "Theirs." in Path(".gemini/commands/ship.toml").read_text()
    skill.write_text(skill.read_text() + "More.\n")
    run("pack", "capture", "--project")
    assert Path("ai/.variants/agents/workflows/ship.md").read_text().endswith("Own.\nMore.\n")
    run("install", "--project")
    run("status", "--check", "--project")


def test_a_workflow_with_the_name_of_a_skill_reaches_the_others(adopt):
    skill = "---\nname: ship\ndescription: How to ship\n---\nKnow."
    adopt({".agent/skills/ship/SKILL.md": skill, ".agent/workflows/ship.md": command("Tag.")}, "claude")
    assert "Know." in Path(".claude/skills/ship/SKILL.md").read_text()
    assert "Tag." in Path(".claude/commands/ship-command.md").read_text()


def test_a_workflow_does_not_take_a_shared_skills_name(adopt):
    skill = "---\nname: ship\ndescription: How to ship\n---\nKnow."
    adopt({".agents/skills/ship/SKILL.md": skill, ".agents/workflows/ship.md": command("Tag.")}, "claude")
    assert "Know." in Path(".claude/skills/ship/SKILL.md").read_text()
