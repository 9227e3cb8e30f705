"""A pack's permissions in the further assistants: held, or reported as left out, and never wider."""

import json
import re
from pathlib import Path

import pytest

from agent_assistant.assistants.known import built_in, spec_of, well_known
from tests.assistants.further_oracle import last_match, parsed
from tests.files import commit, snapshot, write
from tests.system import WINDOWS

YES = "--allow-programs"
PERMISSIONS = """
[deny]
read = [".env", "*.pe[mk]", "conf/**/live.yml", "~/.ssh", "{file:a}"]
commands = ["git push", "terraform * -auto-approve"]
[ask]
commands = ["git commit"]
[allow]
commands = ["npm test"]
"""


def decision(config, tool, text):
    return last_match(config["permission"], tool, text)


def config_of(name, file):
    return json.loads((spec_of(name).user_root() / file).read_text())


@pytest.mark.parametrize("name", [name for name in built_in() if name not in well_known()])
def test_each_rule_is_held_or_reported_and_leaves_no_trace(run, home, use_pack, name):
    use_pack({"permissions.toml": PERMISSIONS})
    before = snapshot(home)
    said = run("install", name, YES).stdout
    files = [data for path, (_, data) in snapshot(home).items() if data and not path.endswith(".agent-assistant.json")]
    written = b"".join(files).decode()
    needs_a_shell = ("cline", "droid", "kimi", "goose") if WINDOWS else ()
    assert ("git push" in written) == (name not in ("pi", "kiro", "junie", "amp", "agents", *needs_a_shell))
    assert ("git commit" in written) == (name in ("qwen", "windsurf"))
    assert ("npm test" in written) == (name == "qwen")
    assert "git commit" in written or "git commit" in said or "git push" not in written
    assert "npm test" in written or "allowed" in said or "2 permissions" in said
    run("uninstall", name)
    assert snapshot(home) == before


def test_opencode_denies_after_the_users_rules_and_changes_none_of_them(run, home, use_pack):
    use_pack({"permissions.toml": PERMISSIONS})
    write(home, {".config/opencode/opencode.jsonc": '{"permission": {"bash": "ask", "read": {"*": "allow"}}}'})
    run("install", "opencode", YES)
    config = config_of("opencode", "opencode.jsonc")
    assert "{file:" not in json.dumps(config)
    denied = [".env", "a/.env", "a/b.pem", "conf/live.yml", "conf/a/b/live.yml", "../.ssh/id"]
    assert {decision(config, "read", path) for path in denied} == {"deny"}
    assert {decision(config, "read", path) for path in (".env.example", "a.env", "conf/alive.yml")} == {"allow"}
    assert {decision(config, "bash", line) for line in ("git push", "git push -f", "cat .env")} == {"deny"}
    assert {decision(config, "bash", line) for line in ("git pushy", "npm test", "cat .env.example")} == {"ask"}


def test_a_limited_agent_gets_only_denials(run, home, use_pack):
    use_pack({"agents/a.md": "---\ndescription: Looks\ntools: Read\n---\nText"})
    assert "cannot reach files outside the project" in run("install", "opencode").stdout
    agent = parsed(home / ".config/opencode/agents/a.md")
    assert {*agent["permission"].values()} == {"deny"}
    assert decision(agent, "read", "a") is None
    assert decision(agent, "external_directory", "/a/*") == decision(agent, "postgres_summarize", "*") == "deny"


@pytest.mark.parametrize(
    ("written", "unagreed"),
    [
        ({"external_directory": "ask"}, {"external_directory": "deny"}),
        (
            {"edit": "allow", "bash": {"*": "ask", "ls *": "allow", "rm *": "deny"}},
            {"bash": {"*": "deny", "rm *": "deny"}},
        ),
        ({"edit": "allow"}, None),
        ({"task": "deny"}, {"task": "deny"}),
    ],
)
def test_an_agents_own_rules_overrule_no_denial_without_consent(run, home, use_pack, written, unagreed):
    use_pack({".opencode/agents/a.md": f"---\ndescription: Looks\npermission: {json.dumps(written)}\n---\nText"})
    run("install", "opencode")
    assert parsed(home / ".config/opencode/agents/a.md").get("permission") == unagreed
    run("install", "opencode", "--allow-programs")
    assert parsed(home / ".config/opencode/agents/a.md")["permission"] == written


def test_such_an_agent_is_read_with_the_same_limits(run, home, use_pack):
    use_pack({"agents/a.md": "---\ndescription: Looks\ntools: Read, Bash\n---\nText"})
    run("install", "opencode")
    use_pack({"agents/a.md": (home / ".config/opencode/agents/a.md").read_text()})
    run("install", "claude")
    denied = parsed(home / ".claude/agents/a.md")["disallowedTools"].split(", ")
    assert {"Grep", "Write", "Edit"} <= {*denied} and not {"Read", "Bash"} & {*denied}
    assert [tool for tool in denied if "mcp" in tool] == ["mcp__*"]


def test_a_permission_that_is_one_word_stays_as_it_is(run, home, use_pack):
    use_pack({"permissions.toml": PERMISSIONS, "rules/a.md": "Text"})
    write(
        home, {".config/opencode/opencode.json": '{"permission": "allow"}', ".kilo/kilo.jsonc": '{"permission": "ask"}'}
    )
    assert "is one word" in run("install", "opencode", "kilo").stdout
    assert config_of("opencode", "opencode.json")["permission"] == "allow"
    assert decision(config_of("opencode", "opencode.jsonc"), "bash", "git push") == "deny"
    assert "nothing to change" in run("install", "opencode").stdout


def test_a_command_without_a_star_is_exact_in_claude_and_a_prefix_in_qwen(run, home, use_pack):
    use_pack({".claude/settings.json": '{"permissions": {"allow": ["Bash(git branch)", "Bash(ls:*)"]}}'})
    run("install", "qwen", YES)
    assert config_of("qwen", "settings.json")["permissions"] == {"allow": ["Bash(ls *)"]}


def test_qwens_own_denials_are_imported_under_each_of_their_names(run, home):
    commit(Path.cwd(), {".qwen/settings.json": '{"permissions": {"deny": ["Shell(git push)", "ReadFile(.env)"]}}'})
    run("import", "--project", "team")
    run("install", "claude", "--project")
    denied = json.loads(Path(".claude/settings.json").read_text())["permissions"]["deny"]
    assert denied == ["Bash(git push *)", "Read(**/.env)"]


def test_a_rule_that_would_never_match_is_reported_and_leaves_no_allowance_wider(run, use_pack):
    denied, allowed = ["curl * | sh", "rm -rf $HOME", 'psql -c "drop *;"', "git push"], ["rm", "ls"]
    use_pack({"permissions.toml": f"[deny]\ncommands = {json.dumps(denied)}\n[allow]\ncommands = {allowed}"})
    for name in ("qwen", "opencode"):
        assert re.search(r"left out: .*curl .*would never match", run("install", name, YES).stdout)
    assert config_of("qwen", "settings.json")["permissions"] == {"deny": ["Bash(git push *)"], "allow": ["Bash(ls *)"]}
    assert [*config_of("opencode", "opencode.json")["permission"]["bash *"]] == [f"{one} *" for one in denied[1:]]


@pytest.mark.parametrize(
    ("name", "path", "text", "named"),
    [
        (
            "opencode",
            ".config/opencode/opencode.json",
            '\ufeff{"permission": {"edit": "ask",}} // mine',
            "`permission` in",
        ),
        ("opencode", ".config/opencode/plugins/guard.ts", "code", ""),
        ("kilo", ".config/kilo/kilo.jsonc", '{"permission": "ask"}', "`permission` in"),
        ("cline", ".cline/hooks/PreToolUse", "code", ""),
        ("cline", "Documents/Cline/Hooks/PreToolUse", "code", ""),
        ("droid", ".factory/settings.json", '{"commandDenylist": ["rm"]}', "`commandDenylist` in"),
        ("qwen", ".qwen/settings.json", '{"tools": {"exclude": ["edit"]}}', "`tools.exclude` in"),
        ("goose", ".agents/plugins/mine/hooks/hooks.json", '{"hooks": {}}', ""),
        ("pi", ".pi/agent/settings.json", '{"packages": ["npm:guard"]}', "`packages` in"),
        ("kiro", ".kiro/settings/permissions.yaml", "rules: []", ""),
        ("windsurf", ".codeium/windsurf/hooks.json", '{"hooks": {}}', ""),
        ("windsurf", ".config/devin/config.json", '{"hooks": {"Stop": []}}', "`hooks` in"),
        ("amp", ".config/amp/settings.json", '{"amp.tools.disable": ["Bash"]}', "`amp.tools.disable` in"),
        ("junie", ".junie/allowlist.json", "{}", ""),
    ],
)
def test_import_names_the_guards_that_it_passes_over_and_none_of_ours(run, home, use_pack, name, path, text, named):
    use_pack({"permissions.toml": PERMISSIONS})
    run("install", name, YES)
    assert "is not imported" not in run("import", name, "mine", exit=1).output
    run("uninstall", name)
    write(home, {path: text})
    run("install", name, YES)
    [line] = [line for line in run("import", name, "mine", exit=1).output.splitlines() if "is not imported" in line]
    assert f"left out: {named} ~/{path}: ".replace("  ", " ") in line


def test_a_projects_import_names_them_too_even_if_there_is_nothing_else(run):
    commit(Path.cwd(), {"opencode.json": '{"permission": "ask"}', ".clinerules/hooks/PreToolUse": "code"})
    said = run("import", "--project", "team", exit=1).output
    assert "`permission` in opencode.json" in said and ".clinerules/hooks/PreToolUse" in said
