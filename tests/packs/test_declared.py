"""The agents and commands that stand inside OpenCode's or Kilo's config."""

import json
from pathlib import Path

import pytest

from tests.files import commit, snapshot, write

CONFIG = {
    "agent": {
        "looker": {
            "description": "Looks",
            "prompt": "{file:./prompts/look.txt}",
            "tools": {"write": False, "bash": False},
        },
        "split": {"permission": {"bash": "deny"}},
        "off": {"disable": True},
        "build": {"prompt": "Mine"},
        "leaky": {"prompt": "{file:./key}"},
        "reviewer": {"model": "a/b"},
    },
    "command": {"ship/fast": {"template": "Ship $ARGUMENTS", "description": "Ships"}, "bad": 1},
}
FILES = {"prompts/look.txt": "Only look.\n", "key": "THE-KEY"}
AGENTS = {
    f"agents/{name}.md": "---\ndescription: Helps\npermission: {edit: deny}\n---\nText" for name in ("split", "off")
}


def check_claudes(folder):
    assert {path.stem for path in (folder / "agents").iterdir()} == {"looker", "split"}
    looker, split = ((folder / f"agents/{name}.md").read_text() for name in ("looker", "split"))
    assert "Only look." in looker and "Write, Bash" in looker
    assert all(tool in split.partition("disallowedTools")[2] for tool in ("Bash", "Write", "Edit"))
    assert "Ship $ARGUMENTS" in (folder / "commands/ship/fast.md").read_text()


@pytest.mark.parametrize(("name", "root"), [("opencode", ".config/opencode"), ("kilo", ".config/kilo")])
def test_import_takes_them_with_their_limits(run, home, tmp_path, name, root):
    write(home / root, FILES | AGENTS | {f"{name}.jsonc": f"\ufeff// mine\r\n{json.dumps(CONFIG)}"})
    said = run("import", name, tmp_path / "mine").stdout
    assert all(reason in said for reason in ("is switched off", "only changes", "not to be copied", "only settings"))
    assert not any(b"THE-KEY" in (data or b"") for _, data in snapshot(tmp_path / "mine").values())
    run("pack", "add", tmp_path / "mine")
    run("pack", "remove", "builtin")
    run("install", "claude")
    check_claudes(home / ".claude")


def test_a_projects_are_gathered_and_stay_in_its_config(run):
    commit(Path.cwd(), FILES | {f".opencode/{path}": text for path, text in AGENTS.items()})
    commit(Path.cwd(), {"opencode.json": json.dumps(CONFIG)})
    before = snapshot(".opencode")
    run("import", "--project", "team")
    run("install", "claude", "opencode", "--project")
    check_claudes(Path(".claude"))
    assert snapshot(".opencode") == before and json.loads(Path("opencode.json").read_text()) == CONFIG
    run("status", "--check", "--project")
    assert "nothing to import" in run("import", "--project", "again", exit=1).stderr


def test_an_install_replaces_no_declared_text_and_keeps_to_declared_settings(run, home, use_pack):
    use_pack({"agents/looker.md": "Ours", "agents/reviewer.md": "Ours"})
    write(home, {".config/opencode/opencode.json": json.dumps(CONFIG)})
    assert "would change the agent of that name" in run("install", "opencode").stdout
    assert [path.name for path in (home / ".config/opencode/agents").iterdir()] == ["reviewer.md"]
