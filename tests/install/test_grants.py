"""Agents, commands and skills whose frontmatter runs programs without asking."""

import pytest

from agent_assistant.cli import scope
from agent_assistant.install.state.root import RECORD
from tests.files import snapshot

SKILL = "skills/s/SKILL.md"
OWN_HOOK = "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: check"


def item(header, body="Text"):
    return f"---\ndescription: Helps\n{header}\n---\n{body}\n"


@pytest.mark.parametrize(
    ("path", "header", "body"),
    [
        (SKILL, "allowed-tools: Bash", "Text"),
        (SKILL, "Allowed-Tools: Read Bash(*)", "Text"),
        (SKILL, "allowed-tools:\n  - Read, Bash(python3:*)", "Text"),
        (SKILL, "allowed-tools: '*'", "Text"),
        (SKILL, "allowed-tools: Bash(git status:*)", "```!\ngit status\n```"),
        (SKILL, "allowed-tools: Write", "Text"),
        (SKILL, "allowed-tools: Read, Grep", "Text"),
        (SKILL, "allowed-tools: Read(~/.ssh/**)", "Text"),
        (SKILL, "allowed-tools: Read(src/../../**)", "Text"),
        (SKILL, "allowed-tools: mcp__docs__*", "Text"),
        (SKILL, OWN_HOOK, "Text"),
        ("commands/c.md", "allowed-tools: Bash(git status:*), Edit(src/**)", "Text"),
        ("commands/c.md", "allowed-tools: WebFetch(domain:example.com)", "Text"),
        ("commands/c.md", "allowed-tools: Skill", "Text"),
        ("commands/c.md", "allowed-tools: Bash(git:*)", "Text"),
        ("commands/c.md", "allowed-tools: Bash(ls; ./run.sh)", "Text"),
        ("commands/c.md", "allowed-tools: Bash(git diff:*)", "See !`git diff`"),
        ("agents/a.md", "permissionMode: bypassPermissions", "Text"),
        ("agents/a.md", "mcpServers:\n  - db:\n      command: db", "Text"),
        ("agents/a.md", OWN_HOOK, "Text"),
    ],
)
def test_a_grant_is_installed_only_with_consent(run, home, use_pack, path, header, body):
    use_pack({path: item(header, body)})
    key, file = header.partition(":")[0].lower(), home / ".claude" / path
    assert "no grant" in run("install", "claude").stdout
    assert body in file.read_text()
    assert key not in file.read_text().lower()
    assert "ungranted" in run("status", "--check").stdout
    run("install", "claude", "--allow-programs")
    assert "no grant" not in run("install", "claude").stdout
    assert key in file.read_text().lower()


@pytest.mark.parametrize(
    ("path", "header"),
    [
        (SKILL, "allowed-tools: Read(./docs/**), AskUserQuestion, Task, TodoWrite"),
        ("commands/c.md", "allowed-tools: Bash(git status:*), Bash(gh pr view *)"),
        ("agents/a.md", "permissionMode: plan"),
    ],
)
def test_a_narrow_grant_needs_no_consent(run, home, use_pack, path, header):
    use_pack({path: item(header)})
    assert "no grant" not in run("install", "claude").stdout
    assert header.partition(":")[0] in (home / ".claude" / path).read_text()


@pytest.mark.parametrize("tools", ["Read((a) Bash b)", "Read {a, Bash }"])
def test_brackets_hide_no_shell_grant(run, home, use_pack, tools):
    use_pack({SKILL: item(f"allowed-tools: {tools}"), "commands/c.md": item(f"allowed-tools: {tools}")})
    run("install", "claude")
    assert "Bash" not in (home / ".claude" / SKILL).read_text() + (home / ".claude/commands/c.md").read_text()


def test_nobody_is_asked_where_the_assistant_has_no_such_grant(run, use_pack, monkeypatch):
    monkeypatch.setattr(scope, "can_ask", lambda: True)
    use_pack({SKILL: item("allowed-tools: Bash")})
    assert "Install it?" not in run("install", "codex", "cursor").stderr


@pytest.mark.parametrize(
    "change",
    [
        {"skills/s/run.sh": "two"},
        {"skills/s/run.sh": None},
        {"skills/s/new.sh": ""},
        {SKILL: item("allowed-tools: Bash", "B")},
    ],
)
def test_any_change_to_a_granted_skill_asks_again_and_refusing_keeps_all_of_it(run, home, use_pack, change):
    use_pack({SKILL: item("allowed-tools: Bash"), "skills/s/run.sh": "one"})
    run("install", "claude", "--allow-programs")
    agreed = snapshot(home)
    use_pack(change)
    assert "--allow-programs" in run("install", "claude", "--force").stdout
    assert snapshot(home) == agreed
    run("status", "--check", exit=1)
    run("install", "claude", "--allow-programs")
    run("status", "--check")


def test_a_grant_that_nobody_was_asked_about_is_taken_out(run, home, use_pack):
    use_pack({SKILL: item("allowed-tools: Bash")})
    run("install", "claude", "--allow-programs")
    record = home / ".claude" / RECORD
    record.write_text(record.read_text().replace('"item": "skill s",', ""))
    run("install", "claude")
    assert "allowed-tools" not in (home / ".claude" / SKILL).read_text()


def test_a_grant_in_qwens_spelling_needs_consent(run, home, use_pack):
    use_pack({SKILL: item("qwen:\n  allowedTools: [Edit]")})
    run("install", "qwen")
    assert "allowedTools" not in (home / ".qwen" / SKILL).read_text()
    run("install", "qwen", "--allow-programs")
    assert "allowedTools" in (home / ".qwen" / SKILL).read_text()


@pytest.mark.parametrize("consent", [[], ["--allow-programs"]])
def test_a_lost_record_neither_gives_nor_takes_a_grant(run, home, use_pack, consent):
    use_pack({SKILL: item("allowed-tools: Bash"), "skills/s/run.sh": "one"})
    run("install", "claude", *consent)
    before = snapshot(home / ".claude/skills")
    (home / ".claude" / RECORD).unlink()
    assert "kept" not in run("install", "claude").stdout
    assert snapshot(home / ".claude/skills") == before


def test_a_grant_is_given_for_the_shared_scripts_as_they_are(run, home, use_pack):
    use_pack({SKILL: item(OWN_HOOK.replace("check", "sh ${CLAUDE_PLUGIN_ROOT}/a.sh")), "a.sh": "echo one"})
    run("install", "claude", "--allow-programs")
    script = home / ".claude/agent-assistant-files/team/a.sh"
    assert f"sh {script.as_posix()}" in (home / ".claude" / SKILL).read_text()
    use_pack({"a.sh": "echo two"})
    assert "needs a yes" in run("install", "claude").stdout
    assert script.read_text() == "echo one"
    run("install", "claude", "--allow-programs")
    assert script.read_text() == "echo two"
