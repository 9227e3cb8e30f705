"""Plugins: whole in Claude Code, and taken apart elsewhere so that their items still find each other."""

import json
import re
from pathlib import Path

import pytest

from agent_assistant.base.locations import config_folder
from tests.files import commit, snapshot, write
from tests.install.plugins import commands, fire, hooks, plugin
from tests.system import sh

ROOT = "${CLAUDE_PLUGIN_ROOT}"
MANIFEST = ".claude-plugin/plugin.json"
WHOLE = ".claude/skills/kit.plugin"


def manifest(**fields):
    return {MANIFEST: json.dumps({"name": "kit", **fields})}


def item(name, body="Text", header=""):
    return f"---\nname: {name}\ndescription: Does it\n{header}---\n{body}\n"


def marketplace(*names):
    plugins = [{"name": name, "source": f"./{name}"} for name in names]
    return {".claude-plugin/marketplace.json": json.dumps({"name": "m", "plugins": plugins})}


def all_text(folder):
    return "\n".join(file.read_text(errors="replace") for file in folder.rglob("*") if file.is_file())


GO = f'Go.\nRun sh "{ROOT}"/scripts/count.sh, read {ROOT}/notes/style.md. Start kit:sorter, then /kit:end.'
KIT = manifest() | {
    "commands/go.md": GO,
    "commands/end.md": "End.",
    "agents/sorter.md": item("sorter", "Follow [the style](../notes/style.md#top)."),
    "skills/essay/SKILL.md": item("essay", "See ../../notes/style.md and ~/.claude/skills/essay/own.md"),
    "skills/essay/own.md": "Own",
    "scripts/count.sh": '. "${0%/*}/../lib/three.sh"',
    "lib/three.sh": "echo 3",
    "notes/style.md": "See [more](more.md).",
    "notes/more.md": "More",
    "notes/unused.txt": "Unused",
}


def test_everything_uninstalls_without_a_trace_and_a_second_install_changes_nothing(run, home, use_pack):
    use_pack(KIT | plugin("one"))
    write(home, {".claude/settings.json": '{"permissions": {"allow": ["Bash(ls)"]}}'})
    before = snapshot(home)
    run("install", "--all", "--allow-programs")
    installed = snapshot(home, times=True)
    run("install", "--all")
    assert snapshot(home, times=True) == installed
    run("uninstall", "--all")
    assert snapshot(home) == before


def test_claude_gets_the_folder_and_may_read_it(run, home, use_pack):
    use_pack(KIT)
    assert "type: /kit:end" in run("install", "claude").stdout
    assert (home / WHOLE / "commands/go.md").read_text() == KIT["commands/go.md"]
    assert f"~/{WHOLE}/skills/essay/own.md" in (home / WHOLE / "skills/essay/SKILL.md").read_text()
    assert json.loads((home / ".claude/settings.json").read_text())["permissions"]["allow"] == [f"Read(~/{WHOLE}/**)"]
    assert not (home / ".claude/commands").exists()


@pytest.mark.parametrize(
    ("assistant", "command", "typed"),
    [
        ("codex", "skills/go/SKILL.md", "$end"),
        ("gemini", "commands/go.toml", "/end"),
        ("copilot", "skills/go/SKILL.md", "/end"),
    ],
)
def test_elsewhere_paths_and_calls_lead_to_what_is_there(run, home, use_pack, assistant, command, typed):
    use_pack(KIT)
    run("install", assistant)
    root = home / f".{assistant}"
    text = (root / command).read_text()
    assert f"Start sorter, then {typed}." in text
    assert sh(re.search("Run (.*?),", text)[1]) == "3\n"
    style = Path(re.search(r"read (\S+)\.", text)[1])
    assert (style.parent / "more.md").read_text() == "More"
    assert f"]({style}#top)" in all_text(root / "agents")
    shared, own = re.search(r"See (\S+) and (\S+)", (root / "skills/essay/SKILL.md").read_text()).groups()
    assert (root / "skills/essay" / shared).resolve() == style
    assert own == f"~/.{assistant}/skills/essay/own.md"


def test_the_users_own_paths_and_everyday_words_stay(run, home, use_pack):
    body = "Edit ~/.claude/settings.json, list ~/.claude/skills, GET /go-on, see a/go-on and http://kit:80. Sort it."
    use_pack(manifest() | {"commands/go-on.md": body, "settings.json": "{}", "skills/s/SKILL.md": item("s")})
    run("install", "codex")
    assert body in (home / ".codex/skills/go-on/SKILL.md").read_text()


def test_a_skills_script_that_climbs_out_of_its_folder_still_runs(run, home, use_pack):
    script = '. "${0%/*}/../../../lib/a.sh"'
    use_pack({"skills/s/SKILL.md": item("s", "sh scripts/a.sh"), "skills/s/scripts/a.sh": script, "lib/a.sh": "echo 4"})
    run("install", "codex")
    line = (home / ".codex/skills/s/SKILL.md").read_text().splitlines()[-1]
    assert sh(line, cwd=home / ".codex/skills/s") == "4\n"


def test_plugins_with_the_same_names_each_call_their_own(run, home, use_pack):
    files = marketplace("mail", "chat")
    for name in ("mail", "chat"):
        files[f"{name}/skills/setup/SKILL.md"] = item("setup", f"Set up {name}")
        files[f"{name}/commands/{name}.md"] = "Use the `setup` skill, or /mail:setup."
    use_pack(files)
    assert "is installed as chat-setup" in run("install", "claude", "codex").stdout
    assert "Use the `chat-setup` skill, or $setup." in (home / ".codex/skills/chat/SKILL.md").read_text()
    assert "Use the `setup` skill" in (home / ".codex/skills/mail/SKILL.md").read_text()
    assert "Set up chat" in (home / ".claude/skills/chat.plugin/skills/setup/SKILL.md").read_text()


def test_a_plugins_item_takes_nothing_from_the_built_in_library_in_claude(run, home, tmp_path):
    run("install", "claude")
    before = snapshot(home / ".claude/agents")
    run("pack", "add", write(tmp_path / "kit", manifest() | {"agents/reviewer.md": item("reviewer")}))
    run("install", "claude")
    assert snapshot(home / ".claude/agents") == before
    assert (home / WHOLE / "agents/reviewer.md").exists()


def test_a_stub_command_leaves_its_skill_the_name(run, home, use_pack):
    use_pack({"skills/tidy/SKILL.md": item("tidy", "Steps"), "commands/tidy.md": "Apply the tidy skill."})
    run("install", "copilot")
    assert "Steps" in (home / ".copilot/skills/tidy/SKILL.md").read_text()
    assert "the tidy skill" in (home / ".copilot/skills/tidy-command/SKILL.md").read_text()


def test_a_name_in_any_script_survives_or_is_reported(run, home, use_pack):
    names = ["pdf-翻訳", "pdf-要約", "हिन्दी", "révision"]
    use_pack({f"skills/{name}/SKILL.md": item(name) for name in names})
    said = run("install", "claude", "copilot").stdout
    assert {path.name for path in (home / ".claude/skills").iterdir()} == {*names}
    renamed = [path.name for path in (home / ".copilot/skills").iterdir()]
    assert len(renamed) == 4
    assert all(name.isascii() and f"is installed as {name}," in said for name in renamed)


def test_filters_overrides_and_invisible_text_apply_inside_the_folder(run, home, tmp_path):
    files = KIT | manifest(agents=["./agents/sorter.md", "./agents/spare.md"]) | {"agents/spare.md": item("spare")}
    folder = write(tmp_path / "kit", files | {"notes/more.md": "Mo\U000e0041re"})
    write(config_folder(), {"overrides/agents/sorter.md": item("sorter", "Mine")})
    run("pack", "add", folder, "--exclude", "essay", "--exclude", "spare", "--exclude", "lib")
    run("install", "claude")
    assert not any((home / WHOLE / path).exists() for path in ("skills", "agents/spare.md", "lib"))
    assert json.loads((home / WHOLE / MANIFEST).read_text())["agents"] == ["./agents/sorter.md"]
    assert "Mine" in (home / WHOLE / "agents/sorter.md").read_text()
    assert (home / WHOLE / "notes/more.md").read_text() == "More"


def test_an_unmet_dependency_is_reported_and_does_not_drop_the_plugin(run, home, use_pack):
    use_pack(KIT | manifest(dependencies=["base@shop"]))
    assert "depends on base" in run("install", "claude").stdout
    assert "dependencies" not in (home / WHOLE / MANIFEST).read_text()


def test_a_project_gets_separate_items_and_shared_files_without_secrets(run, tmp_path):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
    commit(tmp_path / "kit", KIT | {"notes/more.md": f"Use {token}"})
    run("pack", "add", (tmp_path / "kit").as_uri(), "--project")
    assert "is installed as separate items" in run("install", "claude", "--project").stdout
    assert Path(re.search(r"read (\S+)\.", Path(".claude/commands/go.md").read_text())[1]).is_file()
    assert token not in all_text(Path.cwd())
    assert str(Path.cwd()) not in all_text(Path(".claude"))


WAYS = {
    "hook": hooks(Stop=["RUNS"]),
    "inline hook": manifest(hooks={"Stop": [{"hooks": [{"type": "command", "command": "RUNS"}]}]}),
    "module": {"hooks/hooks.json": '{"hooks": {}, "modules": ["./RUNS.js"]}'},
    "server": {".mcp.json": '{"s": {"command": "RUNS"}}'},
    "headers": manifest(mcpServers={"s": {"type": "http", "url": "https://example.com", "headersHelper": "RUNS"}}),
    "bin": {"bin/git": "RUNS"},
    "monitor": {"monitors/monitors.json": '[{"command": "RUNS"}]'},
    "lsp": {".lsp.json": '{"go": {"command": "RUNS"}}'},
    "inline lsp": manifest(lspServers={"go": {"command": "RUNS"}}),
    "workflow": {"workflows/a.js": "RUNS"},
    "settings": {"settings.json": '{"statusLine": "RUNS"}'},
    "unknown field": manifest(daemons=["RUNS"]),
    "grant": {"commands/a.md": "---\nallowed-tools: Bash(RUNS)\n---\nText"},
    "grant of a tool": {"commands/a.md": "---\nallowed-tools: Write(RUNS)\n---\nText"},
    "skill's hook": {"skills/b/SKILL.md": "---\nHooks: {Stop: [{hooks: [{command: RUNS}]}]}\n---\nText"},
    "agent's server": {"agents/b.md": "---\nmcpServers: [{s: {command: RUNS}}]\n---\nText"},
    "grant after brackets": {"commands/a.md": "---\nallowed-tools: Read {a, Bash(RUNS) }\n---\nText"},
    "inline grant": manifest(commands={"a": {"content": "Text", "allowedTools": ["Bash(RUNS)"]}}),
}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_to_run_code_needs_consent_for_its_content(run, home, use_pack, way):
    use_pack(KIT | WAYS[way])
    assert "plugin kit" in run("install", "claude").stdout
    assert "RUNS" not in all_text(home / ".claude")
    assert (home / WHOLE / "agents/sorter.md").exists()
    run("install", "claude", "--allow-programs")
    assert "RUNS" in all_text(home / WHOLE)
    agreed = snapshot(home / ".claude")
    use_pack({path: text.replace("RUNS", "OTHER") for path, text in WAYS[way].items()})
    assert "needs a yes" in run("install", "claude").stdout
    assert snapshot(home / ".claude") == agreed


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("key", ["'allowed-tools'", '? "allow\\\n  ed-tools"\n'])
def test_a_grant_in_a_spelling_that_we_do_not_read_is_not_passed_on(run, home, use_pack, key, end):
    use_pack(manifest() | {"commands/a.md": f"---\n{key}: Bash\ndescription: A\n---\nText".replace("\n", end)})
    run("install", "claude")
    assert "Bash" not in (home / WHOLE / "commands/a.md").read_text()


def test_to_exclude_a_hook_of_an_agreed_plugin_asks_nothing(run, home, tmp_path):
    run("pack", "add", write(tmp_path / "kit", KIT | hooks(Stop=["one"], SessionStart=["two"])))
    run("install", "claude", "--allow-programs")
    run("pack", "update", "kit", "--exclude", "kit-stop", "--exclude", "essay")
    assert "needs a yes" not in run("install", "claude").stdout
    assert list(json.loads((home / WHOLE / "hooks/hooks.json").read_text())["hooks"]) == ["SessionStart"]


def test_a_hook_that_was_agreed_to_in_the_settings_moves_into_the_plugin_and_never_fires_twice(run, home, use_pack):
    use_pack(plugin("one") | {"commands/go.md": "Go"})
    run("install", "claude", "--allow-programs")
    use_pack(manifest())
    run("install", "claude")
    assert fire(home) == ["one"]
    assert not (home / WHOLE / "hooks/hooks.json").exists()
    run("install", "claude", "--allow-programs")
    assert commands(home) == []
    assert (home / WHOLE / "hooks/hooks.json").exists()


def test_pack_show_lists_what_a_plugin_runs_besides_hooks_and_servers(run, tmp_path):
    assert "plugin kit runs bin/tool" in run("pack", "show", write(tmp_path / "kit", KIT | {"bin/tool": "x"})).stdout


def test_a_guard_on_a_plugins_tool_still_matches_it_where_the_server_stands_alone(run, home, use_pack):
    group = {"matcher": "mcp__plugin_kit_db__drop", "hooks": [{"type": "command", "command": "false"}]}
    use_pack(manifest(hooks={"PreToolUse": [group]}, mcpServers={"db": {"command": "db"}}))
    run("install", "codex", "--allow-programs")
    [group] = json.loads((home / ".codex/hooks.json").read_text())["hooks"]["PreToolUse"]
    assert re.search(group["matcher"], "mcp__db__drop")


def test_a_manifest_that_claude_would_refuse_is_mended(run, home, use_pack):
    use_pack(KIT | manifest(agents="./agents", author="Someone", version=1, skills=["./skills", "./gone"]))
    run("install", "claude")
    expected = {"name": "kit", "agents": ["./agents/sorter.md"], "skills": ["./skills"]}
    assert json.loads((home / WHOLE / MANIFEST).read_text()) == expected


def test_show_prints_a_plugins_item_as_it_is_installed(run, use_pack):
    use_pack(KIT)
    assert run("show", "go").stdout == GO
    assert "then $end." in run("show", "go", "--for", "codex").stdout


def test_two_assistants_in_one_root_each_have_shared_files_in_their_own_words(run, home, use_pack):
    use_pack(KIT | {"commands/ship/fast.md": "Ship.", "notes/more.md": "Type `/ship:fast`."})
    run("install", "gemini", "antigravity")
    run("status", "--check")
    assert {file.read_text() for file in home.rglob("more.md")} == {"Type `/ship:fast`.", "Type `/ship-fast`."}
