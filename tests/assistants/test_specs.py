"""An assistant is data: every spec keeps the same promises, and a user's own needs no Python."""

import ast
import json
import re
from pathlib import Path

import msgspec
import pytest

import agent_assistant
from agent_assistant.assistants import known
from agent_assistant.assistants.checks import faults_of
from agent_assistant.base.locations import config_folder
from tests.files import SMALL_PACK, commit, snapshot, write

SKILLS_ONLY = (
    'title = "Quill"\nroot = ".quill"\naliases = ["qu"]\n[skill]\nuser = "skills"\nproject = ".quill/skills"\n'
)
EVERY_KIND = """
title = "Quill"
root = ".config/quill"
arguments = "$ARGUMENTS"
tools = { look = ["Read"], find = ["Grep", "Glob"], run = ["Bash"] }
instructions = { user = "QUILL.md", project = "AGENTS.md" }
agent = { user = "helpers", project = ".quill/helpers", tools = "list" }
command = { user = "prompts", project = ".quill/prompts" }
skill = { user = "skills", project = ".quill/skills" }
hook = { user = "quill.json", project = "quill.json", dialect = "flat", events = { PreToolUse = "before" } }
[server]
user = "quill.json"
project = "quill.json"
table = "mcp"
keys = { timeout_ms = "wait" }
units = { wait = 1000 }
"""
PROGRAMS = {
    ".mcp.json": json.dumps({"docs": {"command": "docs", "timeout": 5000}}),
    "hooks.json": json.dumps({"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "guard", "args": ["a b"]}]}]}),
}


def add_assistant(text, name="quill"):
    write(config_folder(), {f"assistants/{name}/assistant.toml": text})


@pytest.mark.parametrize("name", known.built_in())
def test_a_built_in_spec_is_sound_and_survives_the_wheel(name):
    spec = known.spec_of(name)
    assert list(faults_of(spec, known.folder_of(name), known.built_in())) == []
    assert msgspec.json.decode(msgspec.json.encode(spec), type=type(spec)) == spec
    assert {known.name_of(word.upper()) for word in (name, *spec.aliases)} == {name}


@pytest.mark.parametrize("where", [[], ["--project"]])
@pytest.mark.parametrize("name", [*known.built_in(), "quill", "bare"])
def test_every_item_is_installed_or_reported_and_leaves_no_trace(run, home, name, where):
    add_assistant(EVERY_KIND)
    add_assistant(SKILLS_ONLY, "bare")
    commit(Path.cwd(), {f"team/{path}": text for path, text in (SMALL_PACK | PROGRAMS).items()})
    run("pack", "add", "team", *where)
    run("pack", "remove", "builtin", *where)
    before = snapshot(home)
    said = run("install", name, "--allow-programs", *where).stdout
    files = snapshot(Path.cwd() if where else home)
    ours = [
        data
        for path, (_, data) in files.items()
        if data and not re.match(r"team/|\.git/|.*(\.agent-assistant\.json|assistant\.toml)", path)
    ]
    written = b"".join(ours).decode()
    for text, label in {"Read every line.": "agent reviewer", "docs": "server docs", "guard": "hook team-"}.items():
        assert text in written or label in said
    assert "nothing to change" in run("install", name, *where).stdout
    run("status", "--check", *where)
    run("doctor", name, *where)
    run("uninstall", name, *where)
    assert snapshot(home) == before


def test_one_toml_file_adds_an_assistant_with_every_kind(run, home, use_pack, tmp_path):
    add_assistant(EVERY_KIND)
    use_pack(PROGRAMS | {"agents/a.md": "---\ntools: Read, Grep\n---\nText", "rules/r.md": "Be brief."})
    run("install", "quill", "--allow-programs")
    root = home / ".config/quill"
    assert 'tools: ["look"]' in (root / "helpers/a.md").read_text()
    assert "Be brief." in (root / "QUILL.md").read_text()
    assert json.loads((root / "quill.json").read_text()) == {
        "mcp": {"docs": {"command": "docs", "wait": 5}},
        "hooks": {"before": [{"type": "command", "command": "guard 'a b'", "matcher": "^(run)$"}]},
    }
    (root / ".agent-assistant.json").unlink()
    run("import", "quill", tmp_path / "mine")
    run("pack", "remove", "team")
    run("pack", "add", tmp_path / "mine")
    run("install", "claude", "--allow-programs")
    assert json.loads((home / ".claude.json").read_text())["mcpServers"]["docs"]["timeout"] == 5000
    assert json.loads((home / ".claude/settings.json").read_text())["hooks"]["PreToolUse"][0]["matcher"] == "Bash"


def test_an_assistant_with_only_skills_takes_the_built_in_library(run, home):
    add_assistant(SKILLS_ONLY)
    assert "Quill has no agents here" in run("install", "QU", "--with", "skills", "--with", "hooks").stdout
    assert {path.name for path in (home / ".quill").iterdir()} == {"skills", ".agent-assistant.json"}
    run("install", "--all")
    assert "quill" in run("list").stdout


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        *(
            ('user = "skills"', f"user = '{path}'")
            for path in ("../skills", "/tmp/x", "~/x", "a/../..", "C:\\x", "$HOME")
        ),
        ('root = ".quill"', 'root = "."'),
        ('".quill/skills"', '".git/hooks"'),
        ('["qu"]', '["claude-code"]'),
        ("[skill]", "[server]"),
        ("[skill]", "[skills]"),
        ("[skill]", "[agent]\nextension = '/../../x'"),
        ("[skill]", "[agent]\nquirks = ['none']"),
        ("[skill]", "[skill"),
    ],
)
def test_a_faulty_spec_is_named_writes_nothing_and_stops_no_other(run, home, pack, right, wrong):
    add_assistant(SKILLS_ONLY.replace(right, wrong))
    before = snapshot(home)
    assert "assistant.toml cannot be used" in run("install", "quill", exit=1).stderr
    assert snapshot(home) == before
    run("install", "codex")


def test_a_project_or_a_pack_adds_no_assistant(run, use_pack):
    files = {f"{folder}/quill/assistant.toml": SKILLS_ONLY for folder in ("assistants", "code_assistants")}
    use_pack(files | SMALL_PACK)
    commit(Path.cwd(), files)
    for where in ([], ["--project"]):
        assert "quill" in run("install", "quill", *where, exit=2).stderr


def test_targets_take_any_alias_and_no_mere_prefix(run, home, use_pack):
    use_pack({"agents/a.md": "---\ntargets: [agy, ClaudeCode, codex-cloud]\n---\nText"})
    run("install", "--all")
    assert {path.parts[len(home.parts)] for path in home.rglob("agents/a.*")} == {".claude", ".gemini"}


def test_no_code_names_an_assistant_but_its_seat():
    source, found = Path(agent_assistant.__file__).parent, set()
    names = {word for one in known.built_in().values() for word in (one.name, *one.aliases)} - {"agents"}
    for file in source.rglob("*.py"):
        if "seats" not in file.parts:
            constants = (
                node.value for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Constant)
            )
            found |= {(file.name, value) for value in constants if isinstance(value, str) and value in names}
    assert found == {("sections.py", "cursor"), ("sections.py", "claudecode")}  # sections of rulesync's format
