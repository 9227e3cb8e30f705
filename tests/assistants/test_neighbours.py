"""Nineteen assistants on one machine: who is installed, who reads whose files, and what fits."""

import itertools
import json
import os
from pathlib import Path

import pytest

from agent_assistant.assistants.known import all_names, spec_of, well_known
from tests.files import SMALL_PACK, commit, snapshot, write
from tests.system import WINDOWS, program

YES = "--allow-programs"


def installed(run, *where):
    return [one["name"] for one in json.loads(run("list", "--json", *where).stdout) if one["state"] == "installed"]


def contents(home):
    return {path: entry for path, entry in snapshot(home).items() if not path.endswith(".agent-assistant.json")}


@pytest.mark.parametrize("where", [[], ["--project"]])
def test_all_is_the_first_six_and_those_that_the_user_has(run, home, pack, tmp_path, monkeypatch, where):
    commit(Path.cwd(), {"a": ""})
    programs = write(tmp_path / "bin", {"pi-coding-agent/cli": ""})
    for name in ("goose", "amp", "qwen", "pi-coding-agent/cli"):
        program(programs / name, "")
    if WINDOWS:  # as npm installs a program on each system
        write(programs, {"pi.cmd": r'@node "%~dp0\pi-coding-agent\cli" %*'})
    else:
        (programs / "pi").symlink_to("pi-coding-agent/cli")
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    write(home, {".config/kilo/kilo.json": "{}", ".agents/skills/x/SKILL.md": "Text"})
    run("install", "junie", *where)
    run("install", "--all", *where)
    assert installed(run, *where) == [*well_known(), "kilo", "qwen", "pi", "junie"]
    assert not (home / ".config/goose").exists()
    assert "Also not found: opencode, cline" in run("doctor", *where).stdout
    run("uninstall", "--all", *where)
    assert installed(run, *where) == []


@pytest.mark.parametrize("where", [[], ["--project"]])
def test_all_nineteen_settle_and_leave_no_trace(run, home, pack, where):
    commit(Path.cwd(), {"CLAUDE.md": "Ours"})
    before = snapshot(home), snapshot(Path.cwd())
    run("install", *all_names(), *where)
    run("status", "--check", *where)
    assert "yours" not in run("status", *where).stdout
    run("uninstall", "--all", *where)
    assert snapshot(home) == before[0]
    assert {path for path in snapshot(Path.cwd()).keys() - before[1].keys() if "agent-assistant" not in path} == set()


def test_the_shared_folder_gives_each_item_once_in_any_order(run, home, pack):
    def state_of(*names):
        run("uninstall", "--all")
        run("install", *names)
        return contents(home)

    names = ("codex", "goose", "agents")
    together = state_of(*names)
    assert [path for path in together if path.endswith("notes/SKILL.md") and "goose" not in path] == [
        ".agents/skills/notes/SKILL.md"
    ]
    assert [path for path in together if path.endswith("AGENTS.md") and "codex" not in path] == [".agents/AGENTS.md"]
    assert ".agents/skills/ship-fast" not in together
    without = {name: state_of(*({*names} - {name})) for name in names}
    for order in itertools.permutations(names):
        run("uninstall", "--all")
        for name in order:
            run("install", name)
        assert contents(home) == together
        run("uninstall", order[0])
        assert contents(home) == without[order[0]]
        run("status", "--check")
    assert ".agents/skills/ship-fast" in state_of("agents", "claude")


def test_what_we_installed_for_claude_is_not_taken_for_the_users_own(run, home, pack, tmp_path):
    write(home, {".claude/skills/mine/SKILL.md": "---\nname: mine\ndescription: Mine\n---\nText"})
    run("install", "claude", "opencode")
    assert (home / ".config/opencode/skills/notes").exists()
    run("import", "opencode", tmp_path / "mine")
    assert [path.name for path in (tmp_path / "mine/skills").iterdir()] == ["mine"]


def test_nothing_of_the_users_is_turned_off(run, home, use_pack):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "ours"}]}]}
    use_pack(SMALL_PACK | {".mcp.json": '{"db": {"command": "db"}}', "hooks.json": json.dumps({"hooks": hooks})})
    config = '{\n  // mine\n  "instructions": ["a.md"],\n  "mcp": {"db": {"type": "local", "command": ["x"]}}\n}\n'
    write(
        home, {".config/opencode/opencode.jsonc": config, ".pi/agent/CLAUDE.md": "Mine\n", ".factory/hooks.json": "{}"}
    )
    before = snapshot(home)
    assert "would change the server of that name" in run("install", "opencode", "kilo", "pi", "droid", YES).stdout
    assert (
        '["a.md", "~/.config/opencode/agent-assistant/*.md"]' in (home / ".config/opencode/opencode.jsonc").read_text()
    )
    assert json.loads((home / ".factory/hooks.json").read_text()) == hooks
    assert "Write plainly." in (home / ".pi/agent/CLAUDE.md").read_text()
    would_hide = (".config/opencode/AGENTS.md", ".config/opencode/opencode.json", ".config/kilo", ".pi/agent/AGENTS.md")
    assert [path for path in would_hide if (home / path).exists()] == []
    run("uninstall", "--all")
    assert snapshot(home) == before


def test_a_projects_claude_md_still_reaches_those_that_an_agents_md_hides_it_from(run):
    commit(Path.cwd(), {"CLAUDE.md": "TEAM-TEXT\n"})
    run("install", "opencode", "--project")
    assert not Path("AGENTS.md").exists()
    run("install", "codex", "claude", "copilot", "--project")
    assert "TEAM-TEXT" not in Path("AGENTS.md").read_text()  # where Copilot would find it a second time
    assert json.loads(Path(".opencode/opencode.json").read_text())["instructions"] == ["CLAUDE.md"]
    assert "is also in AGENTS.md" in run("install", "pi", "--project").stdout
    assert Path("AGENTS.md").read_text().count("TEAM-TEXT") == 1 and not Path(".opencode/opencode.json").exists()
    assert "TEAM-TEXT" not in Path(".claude/CLAUDE.md").read_text()
    run("status", "--check", "--project")
    run("uninstall", "pi", "--project")
    assert "TEAM-TEXT" not in Path("AGENTS.md").read_text()


def test_as_many_commands_as_fit_are_installed_and_the_rest_are_offered(run, home, tmp_path):
    def skills():
        return {path.name for path in (home / ".config/goose/skills").iterdir()}

    assert "--with rest" in run("install", "goose").stdout
    fitted = skills()
    assert {"cook", "cook-hard", "cook-team", "auto", "fix", "debate", "git-bisect"} <= fitted
    run("pack", "add", write(tmp_path / "team", {"commands/ship.md": f"---\ndescription: {'a' * 300}\n---\nShip"}))
    run("install", "goose")
    assert "ship" in skills() and skills() - {"ship"} < fitted
    assert 5200 < json.loads(run("doctor", "goose", "--json").stdout)["assistants"][0]["context_bytes"] <= 5500
    run("install", "goose", "--with", "rest")
    run("install", "goose")
    assert len(skills()) > 67


def test_a_variable_above_the_root_moves_it(run, pack, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg"))
    run("install", "opencode")
    config = json.loads((tmp_path / "xdg/opencode/opencode.json").read_text())
    assert config["instructions"] == [(tmp_path / "xdg/opencode/agent-assistant/*.md").as_posix()]
    assert spec_of("goose").user_root() == tmp_path / "xdg/goose"
