"""Permissions: read from every form, merged into the user's own, and taken out again."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from agent_assistant.assistants.dialects.permissions import reading
from tests.files import snapshot, write

NAMES = ("claude", "codex", "gemini", "copilot", "cursor")
OURS = '[deny]\nread = [".env", "secrets/", "/etc/shadow"]\ncommands = ["git push"]\n[allow]\ncommands = ["npm test"]\n'
PROFILE = 'default_permissions = "mine"  # keep\n\n[permissions.mine]\nextends = ":read-only"\n'


def lists(file):
    return json.loads(file.read_text())["permissions"]


def rules(path, text):
    return [str(rule) for item in reading.read("a", path, text) for rule in item.rules if rule.tool != "other"]


def policy(prefix, decision, priority, key="commandPrefix"):
    match = f"toolName = 'run_shell_command'\n{key} = '{prefix}'"
    return f"[[rule]]\n{match}\ndecision = '{decision}'\npriority = {priority}\n"


def everything_in(folder):
    return "".join(file.read_text() for file in folder.rglob("*") if file.is_file())


def test_denials_need_no_consent_and_allowances_do(run, home, use_pack):
    use_pack({"permissions.toml": OURS.replace('"npm test"', '"npm test", "ls"')})
    assert run("install", *NAMES).stdout.count("skipped ~/.claude/settings.json") == 1
    denied = ["Read(**/.env)", "Read(**/secrets)", "Read(//etc/shadow)", "Bash(git push *)"]
    assert lists(home / ".claude/settings.json") == {"deny": denied}
    assert "Shell(git:push *)" in lists(home / ".cursor/cli-config.json")["deny"]
    assert "npm" not in everything_in(home)
    assert "npm test" in run("install", *NAMES, "--allow-programs").stderr
    assert [name for name in NAMES if "npm" in everything_in(home / f".{name}")] == ["claude", "gemini", "cursor"]
    run("status", "--check")
    use_pack({"permissions.toml": OURS.replace("npm test", "npx")})
    run("install", *NAMES)
    assert "npx" not in everything_in(home) and "npm test" in everything_in(home / ".gemini")


def test_it_uninstalls_without_a_trace_and_the_users_rules_stay_theirs(run, home, use_pack):
    use_pack({"permissions.toml": OURS})
    mine = '{\n\t"permissions": {"deny": ["Bash(git push *)", "WebFetch"], "allow": ["Bash(npm test *)"]}\r\n}'
    write(home, {".claude/settings.json": mine, ".codex/config.toml": PROFILE, ".gemini/settings.json": "{}"})
    before = snapshot(home)
    run("install", *NAMES, "--allow-programs")
    assert lists(home / ".claude/settings.json")["deny"].count("Bash(git push *)") == 1
    use_pack({"permissions.toml": OURS.replace("npm test", "make")})
    run("install", *NAMES, "--allow-programs")
    run("uninstall", *NAMES)
    assert snapshot(home) == before


def test_a_rule_stays_while_any_file_wants_it(run, home, use_pack):
    use_pack({"permissions.toml": OURS, "more.permissions.toml": "[deny]\ncommands = 'git push'"})
    run("install", "claude")
    use_pack({"permissions.toml": None})
    run("install", "claude")
    assert lists(home / ".claude/settings.json") == {"deny": ["Bash(git push *)"]}


@pytest.mark.parametrize("config", ["", 'sandbox_mode = "read-only"\n', 'default_permissions = ":read-only"\n'])
def test_codexs_sandbox_is_never_chosen_for_the_user(run, home, use_pack, config):
    use_pack({"permissions.toml": OURS})
    write(home, {".codex/config.toml": config})
    assert "can mostly be read" in run("install", "codex", "--allow-programs").stdout
    assert (home / ".codex/config.toml").read_text() == config


@pytest.mark.parametrize(
    ("theirs", "added"),
    [
        ([], [".gemini/policies/agent-assistant-team.toml", "~/.gemini/policies"]),
        (["ci/policies"], [".gemini/policies/agent-assistant-team.toml"]),
    ],
)
def test_a_projects_policies_do_not_change_whether_the_users_are_read(run, theirs, added):
    files = {"team/permissions.toml": "[deny]\nread = ['a']", "agent-assistant.toml": '[packs.team]\npath = "team"\n'}
    write(Path.cwd(), files | {".gemini/settings.json": json.dumps({"policyPaths": theirs})})
    assert "subfolder" in run("install", "gemini", "--project").stdout
    assert json.loads(Path(".gemini/settings.json").read_text()) == {"policyPaths": theirs + added}
    run("status", "--check", "--project")


def test_a_user_who_moved_geminis_policies_gets_ours_alone_named(run, home, use_pack):
    use_pack({"permissions.toml": "[deny]\nread = ['a']"})
    write(home, {".gemini/settings.json": '{"policyPaths": ["~/work"]}'})
    run("install", "gemini")
    named = json.loads((home / ".gemini/settings.json").read_text())["policyPaths"]
    assert named == ["~/work", "~/.gemini/policies/agent-assistant-team.toml"]
    run("status", "--check")


def test_geminis_patterns_match_the_denied_paths_and_no_neighbours(run, home, use_pack):
    use_pack({"permissions.toml": "[deny]\nread = ['*.pem', 'tmp/**', '~/.npmrc']"})
    run("install", "gemini")
    tables = tomllib.loads((home / ".gemini/policies/agent-assistant-team.toml").read_text())["rule"]
    pattern = "|".join(table["argsPattern"] for table in tables if "argsPattern" in table)
    denied = ["a.pem", "C:\\app\\keys\\a.pem", "tmp/a", "./tmp/a", "/app/tmp/a", "/home/me/.npmrc", "~/.npmrc"]
    ordinary = ["a.pem.md", "/tmp/app/a", "src/tmp/a", "attmp/a", ".npmrc"]
    calls = {path: json.dumps({"file_path": path}, separators=",:") for path in denied + ordinary}
    assert [path for path, call in calls.items() if re.search(pattern, call)] == denied


def test_an_allowance_stays_out_where_its_exception_cannot_be_said(run, home, use_pack):
    use_pack({"permissions.toml": "[allow]\ncommands = ['git', 'make']\n[ask]\ncommands = ['git push']"})
    assert "wants asked about" in run("install", "cursor", "--allow-programs").stdout
    assert lists(home / ".cursor/cli-config.json")["allow"] == ["Shell(make)"]
    assert rules("a.toml", policy("git", "allow", 1) + policy("git.*-f", "deny", 2, "commandRegex")) == []


def test_a_policy_that_asks_gets_its_own_priority_only_with_consent(run, home, use_pack):
    use_pack({".gemini/policies/a.toml": policy("rm", "ask_user", 900)})
    run("install", "gemini", "claude")
    assert "900" not in everything_in(home / ".gemini/policies")
    assert lists(home / ".claude/settings.json") == {"ask": ["Bash(rm *)"]}
    assert "priority = 900" in run("install", "gemini", "--allow-programs").stderr


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("permissions.toml", "[Deny]\r\nCommands = [' git  push:* ']\r\n\r\n[allow]\r\ncommands = 'git log'"),
        ("settings.json", '{"permissions": {"deny": ["Bash(git push:*)", "Edit"], "allow": ["Bash(git log *)"]}}'),
        ("a.rules", 'G = "git"\nprefix_rule([G, ["push"]], "forbidden")\nprefix_rule(pattern=[G, "log"], match=["a"])'),
        ("a.toml", policy("git push", "deny", 2) + policy("git log", "allow", 1)),
        ("permissions.json", '{"permission": {"bash": {"*": "ask", "git push *": "deny", "git log *": "allow"}}}'),
    ],
)
def test_every_form_is_read_alike(path, text):
    assert rules(path, text) == ["deny `git push *`", "allow `git log *`"]


@pytest.mark.parametrize(
    ("path", "text", "says"),
    [
        ("permissions.toml", "[deny]\ncommand = ['a']", "commands"),
        ("permissions.toml", "[denied]\nread = ['a']", "deny"),
        ("permissions.toml", "deny = ['git push']", "must be a table"),
        ("permissions.toml", "[deny]\ncommands = ['Bash(rm *)']", "without Bash("),
        ("permissions.toml", "[deny]\nread = ['!a']", "not a path"),
        ("permissions.toml", '[deny]\ncommands = ["a\\nb"]', "one line"),
        (".codex/rules/a.rules", "for a in b:\n  prefix_rule([a])", "line 1"),
        (".claude/settings.json", '{"permissions": {"deny": [1]}}', "list of texts"),
    ],
)
def test_a_mistake_is_an_error_and_not_a_missing_guard(run, use_pack, path, text, says):
    use_pack({path: text})
    assert says in run("install", "claude", exit=1).stderr


def test_other_programs_files_are_no_permissions(run, home, use_pack):
    others = {"permissions.json": "[1]", "settings.json": '{"permissions": ["tabs"]}', "policies/a.toml": "a = 1"}
    use_pack(others | {".claude/agents/a.md": "Text"})
    assert "installed 1 agent in" in run("install", "claude").stdout


def test_a_plugin_can_have_permissions(run, home, use_pack):
    use_pack({".claude-plugin/plugin.json": '{"name": "kit"}', "agents/a.md": "Text", "permissions.toml": OURS})
    run("install", "claude")
    assert "Bash(git push *)" in lists(home / ".claude/settings.json")["deny"]


def test_import_takes_the_users_rules_and_not_ours(run, home, use_pack, tmp_path):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    mine = {"deny": ["Bash(sudo:*)", "WebFetch(domain:a.test)"], "allow": [f"Bash(curl -H 'Authorization: {token}')"]}
    files = {
        ".claude/settings.json": json.dumps({"permissions": mine}),
        ".codex/config.toml": PROFILE + '[permissions.mine.filesystem]\n"~/.aws" = "deny"\n',
        ".codex/rules/default.rules": 'prefix_rule(pattern=["sudo"], decision="forbidden")\n',
        ".gemini/policies/mine.toml": policy("sudo", "deny", 7),
    }
    write(home, files)
    use_pack({"permissions.toml": OURS})
    run("install", *NAMES, "--allow-programs")
    for name in ("claude", "codex", "gemini"):
        run("import", name, tmp_path / name)
        taken = everything_in(tmp_path / name)
        assert "sudo" in taken and not re.search(f"push|npm|secrets|{token}", taken)
    assert "~/.aws" in everything_in(tmp_path / "codex")
    run("uninstall", *NAMES)
    write(home, dict.fromkeys(files))
    run("pack", "add", tmp_path / "claude", "--name", "mine")
    run("install", "claude")
    assert {*mine["deny"]} < {*lists(home / ".claude/settings.json")["deny"]}


FORBIDS_SUDO = 'prefix_rule(["sudo"], "forbidden")\n'
FORBIDS_PUSH = 'for word in ["push"]:\n    prefix_rule(["git", word], "forbidden")\n'


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("codex", {"rules/a.rules": 'prefix_rule(["git"])\n' + FORBIDS_SUDO, "rules/b.rules": FORBIDS_PUSH}),
        ("gemini", {"policies/a.toml": policy("git", "allow", 1) + policy("sudo", "deny", 9), "policies/b.toml": "["}),
    ],
)
def test_import_takes_no_allowance_whose_limits_it_cannot_read(run, home, tmp_path, name, files):
    write(home / f".{name}", files)
    assert "no allowance" in run("import", name, tmp_path / "mine").output
    [file] = (tmp_path / "mine").glob("*.permissions.*")
    assert rules(file.name, file.read_text()) == rules("permissions.toml", '[deny]\ncommands = ["sudo"]')
