"""A literal token in a pack is never printed, and never written to a project's files."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.files import SMALL_PACK, commit, snapshot, write

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0" + "k1L2m3N4o5P6q7R8"
PASSWORD = "sword" + "fish77"  # only its place says that it is a secret
SERVERS = {
    "gh": {"command": "gh-mcp", "args": ["--api-key", PASSWORD], "env": {"GITHUB_TOKEN": TOKEN, "LEVEL": "high"}},
    "web": {"url": f"https://me:{PASSWORD}@host.dev/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}},
}
LEAKY = SMALL_PACK | {
    ".mcp.json": json.dumps({"mcpServers": SERVERS}),
    "hooks.json": json.dumps({"Stop": [{"command": f"notify --token {PASSWORD}"}]}),
    "agents/told.md": f"---\ndescription: {'Long ' * 15}{TOKEN}\n---\nUse {TOKEN} here.",
    "commands/cut.md": f"{'Long ' * 19}{TOKEN}",
    "rules/keys.md": f"The key is {TOKEN}.",
    "skills/notes/SKILL.md": f"---\nname: notes\ndescription: Writes release notes, {TOKEN}\n---\nPost with {TOKEN}",
    "skills/notes/post.sh": f"curl -H 'X: {TOKEN}'\n",
}


def leaks(text):
    return [value for value in (TOKEN[:18], PASSWORD) if value in text]


def everything_in(folder):
    return "\n".join(data.decode() for _, data in snapshot(folder).values() if data)


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_no_command_prints_it_and_a_home_still_gets_it(run, home, tmp_path, form):
    pack = write(tmp_path / "team", LEAKY)
    run("pack", "remove", "builtin")
    commands = [["pack", "add", pack], ["pack", "check", pack], ["diff", "claude", "codex"]]
    commands += [["list", kind] for kind in ("agents", "commands", "rules", "servers", "hooks")]
    commands += [["show", name] for name in ("gh", "web", "team-stop", "told", "keys", "notes")]
    commands += [["skills", "match", "write release notes", *read] for read in ([], ["--read"])]
    for words in commands:
        assert leaks(run(*words, *form).output) == [], words
    run("install", "claude", "codex", "--allow-programs")
    installed = json.loads((home / ".claude.json").read_text())["mcpServers"]["gh"]
    assert installed == SERVERS["gh"] | {"type": "stdio"}
    write(pack, {".mcp.json": None, "hooks.json": None, "rules/keys.md": None})
    removal = run("diff", *form).output
    assert "gh-mcp" in removal
    assert leaks(removal) == []


def test_a_project_gets_variables_and_notes(run, tmp_path):
    commit(tmp_path, LEAKY | {"commands/in.md": f"Log in with {PASSWORD}"})
    run("pack", "add", tmp_path.as_uri(), "--project")
    printed = run("install", "--all", "--project", "--allow-programs").output
    assert leaks(printed + everything_in(".")) == []
    server = json.loads(Path(".mcp.json").read_text())["mcpServers"]["gh"]
    assert server["env"] == {"GITHUB_TOKEN": "${GITHUB_TOKEN}", "LEVEL": "high"}
    assert server["args"] == ["--api-key", "${GH_API_KEY}"]
    notes = json.loads(run("install", "--project", "--json").stdout)["notes"]
    assert any("${GITHUB_TOKEN}" in note["text"] for note in notes)
    assert {"rule keys", "skill notes (post.sh)"} <= {note["item"] for note in notes}
    run("status", "--check", "--project")


def test_a_projects_own_folder_keeps_its_text_but_not_its_servers_token(run):
    run("pack", "add", write("team", LEAKY), "--project")
    run("install", "claude", "--project", "--allow-programs")
    assert TOKEN in Path(".claude/rules/keys.md").read_text()
    assert leaks(Path(".mcp.json").read_text() + Path(".claude/settings.json").read_text()) == []


def test_marked_values_and_examples_are_left_alone(run, tmp_path):
    text = f"{TOKEN} # pragma: allowlist secret\nRun test on postgres://user:test@localhost/test as Bearer <YOUR_KEY>\n"
    servers = f'{{"gh": {{"command": "gh",\n"env": {{"GH_TOKEN": "{TOKEN}"}} // pragma: allowlist secret\n}}}}'
    commit(tmp_path, SMALL_PACK | {"rules/a.md": text, "skills/notes/a.py": text, ".mcp.json": servers})
    run("pack", "add", tmp_path.as_uri(), "--project")
    run("install", "claude", "--project", "--allow-programs")
    assert text in Path(".claude/rules/a.md").read_text()
    assert Path(".claude/skills/notes/a.py").read_text() == text
    assert TOKEN in Path(".mcp.json").read_text()


@pytest.mark.parametrize(
    "url",
    ["https://me:{}@host.test/a", "HTTPS://{}@host.test/a", "ssh://me:{}@host.test/a", "https://h.test/a?token={}"],
)
def test_a_credential_in_a_packs_url_is_hidden(run, home, url):
    url = url.format(PASSWORD)
    write(home, {".config/agent-assistant/packs.toml": f"[packs.a]\ngit = '{url}'"})
    for words, code in ((["pack", "list"], 0), (["pack", "list", "--json"], 0), (["skills", "match", "x"], 1)):
        printed = run(*words, exit=code).output
        assert ".test/a" in printed
        assert leaks(printed) == []
    assert leaks(run("pack", "add", url, "--project", exit=2).output) == []
    assert snapshot(".") == {}


def test_an_error_does_not_quote_it(run, tmp_path):
    write(tmp_path, {"pack.toml": "", "rules/a.md.j2": f"{{% include '{TOKEN}' %}}"})
    assert leaks(run("pack", "check", tmp_path, exit=1).output) == []


def test_a_plain_install_does_not_load_the_detector(run, tmp_path):
    run("pack", "add", write(tmp_path, SMALL_PACK | {"rules/keys.md": f"# Keys\n{TOKEN}"}))
    code = "import sys; from agent_assistant.cli import cli\ntry: cli(['install', 'claude'])\n"
    code += "finally: print('kingfisher_sdk' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")
