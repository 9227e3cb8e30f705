"""A home and a project of the first release: they open, upgrade, and uninstall without a trace."""

import json
from pathlib import Path

import pytest

from agent_assistant.base.locations import config_folder, data_folder
from tests.files import commit, git, remove, snapshot, write
from tests.install.plugins import fire, plugin
from tests.install.test_plugins import KIT, ROOT, item
from tests.system import move_home, needs_sh, sh

PACKS = ("fetched", "local", "kit")
EXTRAS = ("--with", "skills", "--with", "hooks", "--with", "teams")


def programs(name):
    guard = {"type": "command", "command": f'sh "{ROOT}/hooks/{name}.sh"', "timeout": 30}
    events = {
        "PreToolUse": [{"matcher": "Bash", "hooks": [guard]}],
        "SessionStart": [{"hooks": [{"type": "command", "command": f"echo {name}-starts"}]}],
    }
    servers = {
        f"{name}-db": {"command": "sh", "args": [f"{ROOT}/serve.sh"], "env": {"DB_TOKEN": "${DB_TOKEN}"}},
        f"{name}-web": {"type": "http", "url": "https://example.com/mcp", "headers": {"X-Key": "${WEB_KEY}"}},
    }
    files = {f"hooks/{name}.sh": f"echo {name}-guards", "serve.sh": "echo serves"}
    return files | {"hooks/hooks.json": json.dumps({"hooks": events}), ".mcp.json": json.dumps({"mcpServers": servers})}


def pack(name):
    return programs(name) | {
        f"agents/{name}-helper.md": item(f"{name}-helper", header="tools: Read, Grep\n"),
        f"commands/{name}/fast.md": "---\ndescription: Ships\nallowed-tools: Read, Write\n---\nShip $ARGUMENTS\n",
        f"commands/{name}-shell.md": "---\nallowed-tools: Bash\n---\nRun it.\n",
        f"commands/{name}-spare.md": "Spare",
        f"rules/{name}.md": f"Write as {name} does.\n",
        f"rules/{name}-python.md": "---\npaths: ['**/*.py']\n---\nAnnotate.\n",
        f"skills/{name}-notes/SKILL.md": item(f"{name}-notes", header="allowed-tools: Read, Grep\n"),
        f"skills/{name}-notes/ref/a.md": "More",
    }


OWN = {
    ".claude/settings.json": '{\n\t"model": "opus",\n\t"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}\n}',
    ".claude/agents/reviewer.md": item("reviewer", "My own reviewer"),
    ".codex/config.toml": '# Mine\r\nmodel = "o3"  # for now\r\n\r\n[mcp_servers.mine]\r\ncommand = "mine"\r\n',
    ".gemini/settings.json": '{\n  // Mine\n  "theme": "dark" /* for now */\n}\n',
}
OWN_IN_A_HOME = OWN | {
    ".claude.json": '{"numStartups": 3, "mcpServers": {"mine": {"command": "mine"}}}',
    ".codex/AGENTS.md": "Be brief.",
    ".gemini/GEMINI.md": "\ufeffBe brief.\n",
    ".cursor/mcp.json": '{"mcpServers": {}}\n',
}
OWN_IN_A_PROJECT = OWN | {"AGENTS.md": "Be brief.\n", "CLAUDE.md": "@AGENTS.md\n", ".mcp.json": '{"mcpServers": {}}'}
EDITED = ".codex/agents/tester.toml"


@pytest.fixture
def install_released(released, tmp_path):
    """Three packs and the whole library in six assistants, with one file of the user's moved aside."""

    def install(local, *where):
        commit(tmp_path / "fetched", pack("fetched"))
        commit(tmp_path / "kit", KIT | programs("kit"))
        released("pack", "add", (tmp_path / "fetched").as_uri(), "--exclude", "fetched-spare", *where)
        released("pack", "add", local, *where)
        released("pack", "add", (tmp_path / "kit").as_uri(), "--ref", "main", "--only", "*", *where)
        assert "backed up" in released("install", "--all", *EXTRAS, "--allow-programs", "--force", *where)
        commit(tmp_path / "fetched", {"commands/later.md": "Not at the pinned commit."})

    return install


def report(run, *args):
    return json.loads(run(*args, "--json").stdout)["assistants"]


def items_in(report, *states):
    return {(one["assistant"], file["item"]) for one in report for file in one["files"] if file["state"] in states}


def files_of(project):
    return {path: entry for path, entry in snapshot(project).items() if path.split("/")[0] != ".git"}


def guards(folder, *files):
    """What the PreToolUse hooks in these files print when they are run."""
    events = [json.loads((folder / file).read_text("utf-8"))["hooks"] for file in files]
    commands = [group["hooks"][0]["command"] for table in events for group in table.get("PreToolUse", [])]
    return sorted(sh(command).strip() for command in commands)


@needs_sh
def test_a_home_upgrades_and_uninstalls(install_released, released, run, home, tmp_path):
    for folder in (config_folder(), data_folder()):
        folder.parent.mkdir(parents=True, exist_ok=True)
    before = snapshot(write(home, OWN_IN_A_HOME))
    install_released(write(tmp_path / "local", pack("local")))
    released("config", "set", "seats.default", "claude")
    released("config", "set", "reviewer", "gemini:gemini-2.5-pro")
    released("config", "set", "llama.url", "http://127.0.0.1:8080/v1")
    write(home, {EDITED: "# My edit\n"})
    as_released, settings = snapshot(home), snapshot(config_folder())

    # It opens whole, and to look changes nothing.
    seats = json.loads(run("config", "show", "--json").stdout)["settings"]
    assert seats.items() >= json.loads(released("config", "show", "--json"))["settings"].items()
    now, then = (
        json.loads(text) for text in (run("pack", "list", "--json").stdout, released("pack", "list", "--json"))
    )
    assert all(new.items() >= old.items() for new, old in zip(now, then, strict=True))
    for command in ("status", "diff", "doctor"):
        run(command)
    assert snapshot(home) == as_released

    # With no terminal, all that was agreed to goes on running. Only what needed no consent before is asked about.
    upgraded = report(run, "install", "--all")
    assert all({*one["with"]} == {"skills", "hooks", "teams"} for one in upgraded) and len(upgraded) == 6
    assert items_in(upgraded, "edited", "theirs", "blocked", "left") == {("codex", "agent tester")}
    shell_grants = {("claude", f"command {name}-shell") for name in ("fetched", "local")}
    assert items_in(upgraded, "ungranted") == {("claude", "plugin kit"), *shell_grants}
    newly_possible = {(name, f"hook {pack}-pretooluse") for name in ("antigravity", "cursor") for pack in PACKS}
    assert items_in(upgraded, "unapproved") == newly_possible
    assert "Write" in (home / ".claude/commands/local/fast.md").read_text()
    assert "Grep" in (home / ".claude/skills/fetched-notes/SKILL.md").read_text()
    assert "kit-db" in (home / ".claude.json").read_text()
    everyone = sorted(f"{name}-guards" for name in PACKS)
    assert guards(home, ".claude/settings.json") == guards(home, ".codex/hooks.json") == everyone
    gone = {path for path in as_released.keys() - snapshot(home).keys() if as_released[path][1]}
    moved = {"agents/sorter.md", "commands/go.md", "commands/end.md", "skills/essay/SKILL.md", "skills/essay/own.md"}
    assert gone == {f".claude/{path}" for path in moved}
    assert all((home / ".claude/skills/kit.plugin" / path).exists() for path in moved)
    assert not list(home.rglob("*later*")) and not list((home / ".claude").rglob("fetched-spare*"))

    # A yes settles the rest, and no hook fires twice.
    run("install", "--all", "--allow-programs")
    assert guards(home, ".claude/settings.json") == ["fetched-guards", "local-guards"]
    assert "kit-db" not in (home / ".claude.json").read_text()
    assert (home / EDITED).read_text() == "# My edit\n" and snapshot(config_folder()) == settings
    (home / EDITED).unlink()
    run("install", "codex")
    run("status", "--check")

    run("uninstall", "--all")
    for name in PACKS:
        run("pack", "remove", name)
    assert snapshot(config_folder()) == {"config.toml": settings["config.toml"]}
    remove(config_folder())
    assert snapshot(home) == before


@needs_sh
def test_a_project_upgrades_and_uninstalls_in_place_and_in_a_fresh_clone(install_released, run, tmp_path, monkeypatch):
    project = Path.cwd()
    write(project / "local", pack("local"))
    commit(project, OWN_IN_A_PROJECT)
    before = files_of(project)
    install_released("local", "--project")
    commit(project, {})
    git(tmp_path, "clone", project, "clone")
    git(tmp_path, "clone", project, "never-upgraded")
    settings = {name: (project / name).read_bytes() for name in ("agent-assistant.toml", "agent-assistant.lock")}

    def upgrade():
        run("status", "--check", "--project", exit=1)
        upgraded = report(run, "install", "--project")
        assert len(upgraded) == 6 and not items_in(upgraded, "edited", "theirs", "blocked", "left", "held")
        assert {item for _, item in items_in(upgraded, "ungranted")} == {"command fetched-shell", "command local-shell"}
        # The first release left out whatever ran a file of a git pack, and had no matchers for Antigravity.
        newly_possible = {"hook fetched-pretooluse", "hook kit-pretooluse", "server fetched-db", "server kit-db"}
        asked = items_in(upgraded, "unapproved") - {("antigravity", "hook local-pretooluse")}
        assert {item for _, item in asked} == newly_possible
        assert guards(Path(), ".claude/settings.json", ".codex/hooks.json") == ["local-guards"] * 2
        run("install", "--project", "--allow-programs")
        run("status", "--check", "--project")
        assert {name: Path(name).read_bytes() for name in settings} == settings
        return {path: content for path, (_, content) in files_of(Path()).items()}

    def uninstall():
        run("uninstall", "--all", "--project")
        return {path: entry for path, entry in files_of(Path()).items() if path not in settings}

    upgraded = upgrade()
    assert uninstall() == before

    move_home(monkeypatch, write(tmp_path / "teammate", {".profile": ""}))
    monkeypatch.chdir(tmp_path / "clone")
    assert upgrade() == upgraded
    assert uninstall() == before
    monkeypatch.chdir(tmp_path / "never-upgraded")
    assert uninstall() == before


def test_a_home_uninstalls_with_no_upgrade_and_no_pack(install_released, run, home, tmp_path):
    before = snapshot(write(home, OWN_IN_A_HOME))
    install_released(write(tmp_path / "local", pack("local")))
    remove(tmp_path / "local")
    run("uninstall", "--all")
    ours = {folder.relative_to(home).parts[0] for folder in (config_folder(), data_folder())}
    assert {path: entry for path, entry in snapshot(home).items() if path.split("/")[0] not in ours} == before


def test_a_hook_that_runs_in_a_checkout_keeps_it_and_then_moves_to_a_copy(released, run, home, tmp_path):
    agreed = commit(tmp_path, plugin("one"))
    released("pack", "add", tmp_path.as_uri(), "--name", "team")
    released("install", "claude", "--allow-programs")
    [checkout] = data_folder().glob("packs/user/team/*")
    for version in ("two", "three"):
        commit(tmp_path, plugin(version))
        run("pack", "update")
        run("install", "claude")
    run("pack", "remove", "team")
    assert fire(home) == ["one"]
    run("pack", "add", tmp_path.as_uri(), "--name", "team", "--ref", agreed)
    run("install", "claude")  # the same files need no new consent
    run("pack", "remove", "team")
    assert (fire(home), checkout.exists()) == (["one"], False)
