import json
import tomllib

import pytest

from agent_assistant.packs.redact import Redactor
from tests.files import SMALL_PACK, snapshot, write

SECRET = "hunter2"
TOKEN = "ghp_a1B2c3D4e5F6g7H8i9J0k1L2"


def test_a_claude_home_gives_codex_the_same_agents_and_commands(run, home, tmp_path):
    write(home / ".claude", SMALL_PACK | {"CLAUDE.md": "Be brief.\r\n", "skills/notes/.env": SECRET})
    write(home, {".claude.json": json.dumps({"mcpServers": {"gh": {"command": "gh", "env": {"GH_TOKEN": SECRET}}}})})
    run("install", "claude", "--with", "hooks", "--with", "skills")
    assert "GH_TOKEN" in run("import", "claude", tmp_path / "mine").stdout
    files = {name: data for name, (_, data) in snapshot(tmp_path / "mine").items() if data}
    assert files.keys() == {*SMALL_PACK, "rules/claude-instructions.md", ".mcp.json"}
    assert SECRET.encode() not in b"".join(files.values())
    run("pack", "add", tmp_path / "mine")
    run("install", "codex", "claude", "--allow-programs")
    agent = tomllib.loads((home / ".codex/agents/reviewer.toml").read_text())
    assert (agent["description"], agent["developer_instructions"]) == ("Reviews a change", "Read every line.\n")
    assert 'name: "ship:fast"' in (home / ".codex/skills/ship-fast/SKILL.md").read_text()
    assert "Be brief." in (home / ".codex/AGENTS.md").read_text()
    assert not (home / ".claude/rules/claude-instructions.md").exists()


@pytest.mark.parametrize("assistant", ["claude", "codex", "gemini", "antigravity", "copilot", "cursor"])
def test_each_assistants_own_formats_are_read_back(run, home, use_pack, tmp_path, assistant):
    servers = {"docs": {"url": "https://example.com/mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}}}
    use_pack(SMALL_PACK | {".mcp.json": json.dumps({"mcpServers": servers})})
    run("install", assistant, "--allow-programs")
    assert "nothing of your own" in run("import", assistant, tmp_path / "none", exit=1).stderr
    next(home.glob(".*/.agent-assistant.json")).unlink()  # which makes them the user's own
    items = json.loads(run("import", assistant, tmp_path / "mine", "--json").stdout)["items"]
    assert {"reviewer", "ship-fast", "notes", "docs"} <= {item["name"].replace(":", "-") for item in items}
    assert json.loads((tmp_path / "mine/.mcp.json").read_text())["mcpServers"] == servers


@pytest.mark.parametrize(
    "settings",
    [
        {"env": {"ANYTHING": SECRET}},
        {"env": {"KEY": f"${{KEY:-{SECRET}}}"}},
        {"headers": {"Authorization": f"Bearer {SECRET}", "X-Custom": SECRET}},
        {"url": f"https://example.com/mcp?a=1&api_key={SECRET}"},
        {"url": f"https://example.com/{TOKEN}/sse"},
        {"args": [f"postgres://me:{SECRET}@db/app"]},
        {"args": ["--api-key", SECRET, "--token=" + SECRET, "-p", SECRET]},
        {"args": ["-e", f"GITHUB_PAT={SECRET}", "--header", f"Authorization: Bearer {SECRET}"]},
        {"args": ["--config", json.dumps({"apiKey": SECRET}), TOKEN]},
        {"args": [f"postgres://me:a$b@{SECRET}@db/app", f"--password=a${SECRET}", "--pass", SECRET]},
        {"args": ["-e", f"OTHER={SECRET}", "-H", f"X-Custom: {SECRET}", "-u", f"me:{SECRET}"]},
        {"url": f"https://example.com/mcp?code={SECRET}x"},
        {"command": f"curl -u me:{SECRET} -H 'Authorization: token {SECRET}' --password 'two {SECRET}'"},
        {"command": f"PASSWORD='{SECRET}' server --secret {SECRET}"},
    ],
)
def test_secrets_become_references(settings):
    text = json.dumps(Redactor().server("db", settings))
    assert SECRET not in text
    assert TOKEN not in text
    assert "${" in text


def test_a_file_that_holds_a_key_is_left_out_and_named(run, home, tmp_path):
    write(home, {".claude.json": json.dumps({"mcpServers": {"db": {"command": "db", "env": {"DB_PASSWORD": SECRET}}}})})
    leaky = {
        "agents/a.md": "---\nmcpServers:\n  db:\n    env:\n      ANY: swordfish\n---\nText",
        "commands/c.md": f"Log in with {SECRET}",
        "skills/notes/post.sh": f"KEY={TOKEN}",
    }
    write(home / ".claude", SMALL_PACK | leaky)
    notes = json.loads(run("import", "claude", tmp_path / "mine", "--json").stdout)["notes"]
    assert [note["item"] for note in notes] == ["agent a", "commands/c.md", "skills/notes/post.sh"]
    assert {name for name, (_, data) in snapshot(tmp_path / "mine").items() if data} == {*SMALL_PACK, ".mcp.json"}


def test_geminis_hook_is_imported_in_claudes_words(run, home, tmp_path):
    hooks = {"BeforeTool": [{"matcher": "write_file|replace", "hooks": [{"type": "command", "command": "lint"}]}]}
    write(home, {".gemini/settings.json": json.dumps({"hooks": hooks})})
    run("import", "gemini", tmp_path / "mine")
    [group] = json.loads((tmp_path / "mine/hooks/hooks.json").read_text())["hooks"]["PreToolUse"]
    assert group["matcher"] == "Write|Edit"


def test_ordinary_settings_are_left_as_they_are():
    settings = {
        "command": "npx",
        "args": ["-y", "@acme/server-sequential-thinking@1.2.3", "-p", "8080", "--token=${T}", "-e", "NAME"],
        "env": {"DEBUG": "1"},
    }
    assert Redactor().server("s", settings) == settings
