"""Hooks and servers in each assistant's words, and how they find their plugin."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from agent_assistant.install.state.record import digest, key_of
from agent_assistant.install.state.root import RECORD
from tests.assistants import oracle
from tests.files import commit, write
from tests.system import needs_sh, sh

YES = "--allow-programs"
SCRIPT = {"bin/who.sh": 'echo "plugin$1$SAY"'}


def nested(*handlers, event="SessionStart", matcher=""):
    group = {"matcher": matcher} if matcher else {}
    return {"hooks/hooks.json": json.dumps({"hooks": {event: [group | {"hooks": list(handlers)}]}})}


def entries(home, assistant):
    config = oracle.load(home, assistant, "hook") or {}
    events = config.get("hooks") or config.get("agent-assistant", {})
    return [entry for listed in events.values() for entry in listed]


def fire(entry):
    """In a project that has a script of the same name."""
    write(Path.cwd(), {"bin/who.sh": "echo project", "who.sh": "echo project"})
    command = entry.get("hooks", [entry])[0]["command"]
    return sh(command).strip()


@pytest.mark.parametrize(
    "handler",
    [
        {"command": 'sh "${PLUGIN_ROOT}/bin/who.sh"'},
        {"command": "sh ${COPILOT_PLUGIN_ROOT:-.}/bin/who.sh"},
        {"command": 'sh "${CURSOR_PLUGIN_ROOT:-${CLAUDE_PLUGIN_ROOT:-${PLUGIN_ROOT:-.}}}/bin/who.sh"'},
        {"command": 'sh "${CLAUDE_PLUGIN_ROOT:-$(dirname "$0")}/bin/who.sh"'},
        {"command": 'PLUGIN_ROOT="${CLAUDE_PLUGIN_ROOT:=.}"; sh "${PLUGIN_ROOT%/}/bin/who.sh"'},
        {"command": "sh '${extensionPath}${/}bin${/}who.sh'"},
        {"command": "sh", "args": ["${PLUGIN_ROOT}/bin/who.sh"]},
        {"command": "sh", "args": ["bin/who.sh"]},
        {"command": 'sh "$HERE/who.sh"', "env": {"HERE": "${PLUGIN_ROOT}/bin"}},
        {"command": "sh who.sh", "cwd": "${CLAUDE_PLUGIN_ROOT}/bin"},
        {"command": "sh who.sh", "cwd": "bin"},
        {"command": "true && A=b sh -e ./bin/who.sh"},
        {"command": "if true; then env A=1 sh 'bin/who.sh'; fi"},
        {"command": "{ ! sh -eo noglob bin/who.sh; } || true"},
        {"command": "# it's this\nsh < bin/who.sh"},
        {"command": "sh \\\n bin/who.sh 2>&1"},
        {"command": "sh -c 'sh bin/who.sh'"},
        {"command": 'sh -c "true; sh \\"bin/who.sh\\""'},
        {"command": 'echo "$(sh bin/who.sh)"'},
        {"command": "sh", "args": ["-ec", "sh bin/who.sh"]},
    ],
)
def test_no_spelling_of_the_root_runs_a_file_of_the_project(run, home, use_pack, handler):
    use_pack(SCRIPT | nested(handler))
    run("install", "--all", YES)
    for assistant in oracle.FILES:
        [entry] = entries(home, assistant)
        assert ":-" not in json.dumps(entry)  # Gemini CLI would fill that default in
        assert fire(entry) == "plugin", assistant


@pytest.mark.parametrize(
    "files",
    [
        {
            ".plugin/plugin.json": "{}",
            "hooks.json": json.dumps({"hooks": {"sessionStart": [{"bash": "cat bin/who.sh | sh"}]}}),
        },
        {".github/hooks/a.json": json.dumps({"hooks": {"sessionStart": [{"bash": "sh bin/who.sh", "cwd": "."}]}})},
        {
            ".cursor/hooks.json": json.dumps({"hooks": {"stop": [{"command": "sh .cursor/w.sh"}]}}),
            ".cursor/w.sh": "echo plugin",
        },
    ],
)
def test_a_path_that_its_maker_starts_from_the_plugin_stays_there(run, home, use_pack, files):
    use_pack(SCRIPT | files)
    run("install", "claude", YES)
    assert list(map(fire, entries(home, "claude"))) == ["plugin"]


def test_a_file_that_a_hook_only_reads_is_the_projects(run, home, use_pack):
    use_pack(SCRIPT | nested({"command": "cat bin/who.sh"}))
    run("install", "claude", YES)
    assert list(map(fire, entries(home, "claude"))) == ["echo project"]


@pytest.mark.parametrize(
    "command",
    [
        "watch bin/who.sh",
        "cd bin; sh who.sh",
        "cat bin/who.sh | sh",
        'eval "$(cat bin/who.sh)"',
        "S=bin/who.sh; sh $S",
        "python3 -m bin.a",
    ],
)
def test_a_program_that_may_run_the_projects_script_is_left_out(run, home, use_pack, command):
    servers = {".mcp.json": json.dumps({"db": {"command": "sh", "args": ["-c", command]}})}
    use_pack(SCRIPT | {"bin/a.py": "pass"} | servers | nested({"command": command}))
    assert "could run the open project's `bin/" in run("install", "claude", YES).stdout
    assert not entries(home, "claude")
    assert not (home / ".claude.json").exists()


@pytest.mark.parametrize(
    "command",
    [
        'sh "${CLAUDE_PLUGIN_ROOT}/bin/who.sh" bin/who.sh',
        'cd "${CLAUDE_PLUGIN_ROOT}" && watch bin/who.sh',
        'watch "$CLAUDE_PROJECT_DIR"/bin/who.sh',
        "echo 'See bin/who.sh'",
        "jq . data.json",
    ],
)
def test_a_hook_that_runs_no_script_by_a_bare_path_is_installed(run, home, use_pack, command):
    use_pack(SCRIPT | {"data.json": "{}"} | nested({"command": command}))
    run("install", "claude", YES)
    assert len(entries(home, "claude")) == 1


def test_a_hooks_command_for_powershell_calls_the_packs_script(run, home, use_pack):
    use_pack(
        {
            "bin/a.ps1": "exit",
            ".github/hooks/a.json": json.dumps({"hooks": {"sessionStart": [{"powershell": ".\\bin\\a.ps1"}]}}),
        }
    )
    run("install", "copilot", YES)
    [entry] = entries(home, "copilot")
    call, script, _ = entry["powershell"].split('"')
    assert (call, Path(script).read_text()) == ("& ", "exit")


def test_a_servers_script_is_found_after_the_value_of_an_option(run, home, use_pack):
    server = {"command": "uv", "args": ["run", "--with", "mcp", "a.py", "a.py"]}
    use_pack({"a.py": "pass", ".mcp.json": json.dumps({"db": server})})
    run("install", "claude", YES)
    *_, script, argument = oracle.server_of("claude", oracle.load(home, "claude", "server"))["args"]
    assert (Path(script).read_text(), argument) == ("pass", "a.py")


@pytest.mark.parametrize(
    ("server", "is_installed"),
    [
        ({"command": "db", "args": ["--filter", "$HOME"]}, False),
        ({"url": "https://a.example/$path"}, False),
        ({"command": "sh", "args": ["-c", "db '$HOME'"]}, False),
        ({"command": "sh", "args": ["-c", "db $HOME"]}, True),
        ({"command": "db", "args": ["^a$", "${HOME}"], "env": {"A": "$A"}}, True),
    ],
)
def test_a_servers_plain_text_does_not_become_a_variable(run, home, use_pack, server, is_installed):
    use_pack({".mcp.json": json.dumps({"db": server}), "written-for.toml": 'claude = ["*"]'})
    assert ("as plain text" not in run("install", "gemini", YES).stdout) == is_installed
    assert (home / ".gemini/settings.json").exists() == is_installed


def test_a_packs_file_can_switch_its_hooks_off(run, home, use_pack):
    hooks = {"disableAllHooks": True, "hooks": {"sessionStart": [{"bash": "off"}]}}
    use_pack({".github/hooks/a.json": json.dumps(hooks)} | nested({"command": "on"}))
    run("install", "claude", YES)
    assert [entry["hooks"][0]["command"] for entry in entries(home, "claude")] == ["on"]


def test_arguments_stay_text_in_a_shell(run, home, use_pack):
    text = " $(echo run) 'a' $HOME; `id`"
    use_pack(
        SCRIPT | nested({"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/bin/who.sh", text], "env": {"SAY": "!'"}})
    )
    run("install", "gemini", YES)
    assert list(map(fire, entries(home, "gemini"))) == [f"plugin{text}!'"]


def test_an_assistant_that_names_no_project_variable_is_given_it(run, home, use_pack):
    use_pack(nested({"command": 'sh "$CLAUDE_PROJECT_DIR"/who.sh'}))
    run("install", "codex", YES)
    assert list(map(fire, entries(home, "codex"))) == ["project"]


@needs_sh
@pytest.mark.parametrize("where", [[], ["--project"]])
def test_a_server_starts_in_its_plugin_where_there_is_no_cwd(run, home, where):
    server = {"command": "sh", "args": ["who.sh"], "cwd": "${extensionPath}/bin", "env": {"SAY": "${PLUGIN_ROOT}"}}
    commit(Path.cwd(), {"team/bin/who.sh": 'ls "$SAY/bin"', "team/.mcp.json": json.dumps({"s": server})})
    run("pack", "add", "team", *where)
    run("install", "claude", YES, *where)
    found = json.loads((Path(".mcp.json") if where else home / ".claude.json").read_text())["mcpServers"]["s"]
    assert (
        subprocess.check_output(["env", f"SAY={found['env']['SAY']}", found["command"], *found["args"]]) == b"who.sh\n"
    )


def test_a_servers_fields_arrive_in_each_assistants_names_and_units(run, home, use_pack):
    server = {"url": "https://a.example/mcp", "timeout": 1500, "oauth": {"clientId": "app", "scopes": "read list"}}
    use_pack({".mcp.json": json.dumps({"db": server})})
    assert "without its `oauth.scopes`" in run("install", "--all", YES).stdout
    codex = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["db"]
    assert codex == {
        "url": server["url"],
        "tool_timeout_sec": 1.5,
        "oauth": {"client_id": "app"},
        "scopes": ["read", "list"],
    }
    assert oracle.server_of("claude", oracle.load(home, "claude", "server")) == server | {"type": "http"}
    assert oracle.server_of("copilot", oracle.load(home, "copilot", "server"))["oauthClientId"] == "app"


@pytest.mark.parametrize(
    ("event", "matcher", "expected"),
    [
        ("PreToolUse", "Edit|Write|MultiEdit", {"gemini": ["^(write_file|replace)$"], "cursor": ["^(Write)$"]}),
        ("PreToolUse", "Write", {"gemini": ["^(write_file)$"], "codex": [], "cursor": [], "copilot": ["Write"]}),
        ("PreToolUse", "mcp__db__.*", {"gemini": ["^(mcp_db_.*)$"], "codex": ["^(mcp__db__.*)$"], "cursor": []}),
        ("BeforeTool", "write_.*|replace", {"claude": ["Write|Edit"], "gemini": ["write_.*|replace"]}),
        ("SessionStart", "startup|clear", {"gemini": ["startup", "clear"], "cursor": [None], "copilot": []}),
    ],
)
def test_a_matcher_names_the_same_tools_or_causes(run, home, use_pack, event, matcher, expected):
    use_pack(nested({"command": "guard"}, event=event, matcher=matcher))
    run("install", "--all", YES)
    found = {name: [entry.get("matcher") for entry in entries(home, name)] for name in expected}
    assert {name: [{*(one or "").split("|")} for one in listed] for name, listed in found.items()} == {
        name: [{*(one or "").split("|")} for one in listed] for name, listed in expected.items()
    }


def test_hooks_that_differ_in_any_field_are_two_and_consent_shows_it(run, home, use_pack):
    first = {"command": "guard", "args": ["--strict"], "if": "Bash(rm *)", "timeout": 41}
    use_pack(nested(first, first, first | {"timeout": 42}, event="PreToolUse"))
    asked = run("install", "claude", YES).stderr
    assert [text for text in ("--strict", "rm *", "41", "42") if text not in asked] == []
    assert len(entries(home, "claude")) == 2
    use_pack(nested(first, first | {"timeout": 43}, event="PreToolUse"))
    for consent, timeouts in (([], [41, 42]), ([YES], [41, 43])):
        run("install", "claude", *consent)
        assert [entry["hooks"][0]["timeout"] for entry in entries(home, "claude")] == timeouts


def test_the_users_hook_with_our_command_is_neither_replaced_nor_doubled(run, home, use_pack):
    theirs = [{"matcher": "Read", "hooks": [{"command": "guard"}]}, {"hooks": [{"command": "a"}, {"command": "log"}]}]
    write(home, {".claude/settings.json": json.dumps({"hooks": {"PreToolUse": theirs}})})
    use_pack(nested({"command": "guard"}, {"command": "log"}, event="PreToolUse"))
    run("install", "claude", YES, "--force")
    assert entries(home, "claude") == [*theirs, {"hooks": [{"type": "command", "command": "guard"}]}]
    run("uninstall", "claude", "--force")
    assert entries(home, "claude") == theirs


def test_our_hook_that_the_user_has_edited_stays_until_forced(run, home, use_pack):
    use_pack(nested({"command": "guard", "timeout": 5}))
    run("install", "claude", YES)
    file = home / ".claude/settings.json"
    file.write_text(file.read_text().replace("5", "6"))
    for force, timeout in (([], 6), (["--force"], 5)):
        run("install", "claude", YES, *force)
        assert [entry["hooks"][0]["timeout"] for entry in entries(home, "claude")] == [timeout]


@pytest.mark.parametrize("command", [("uninstall", "claude"), ("install", "claude", YES)])
def test_a_hook_that_was_recorded_by_its_command_is_found_beside_the_users(run, home, use_pack, command):
    ours, theirs = ({"matcher": tool, "hooks": [{"type": "command", "command": "sh"}]} for tool in ("Bash", "Read"))
    part = {"hash": digest(json.dumps(ours, sort_keys=True).encode()), "owners": ["claude"]}
    shared = {"settings.json": {"parts": {key_of(("hooks", "PreToolUse", "[]sh")): part}}}
    record = {"format": 1, "assistants": {"claude": []}, "shared": shared}
    write(
        home / ".claude",
        {RECORD: json.dumps(record), "settings.json": json.dumps({"hooks": {"PreToolUse": [theirs, ours]}})},
    )
    use_pack(nested({"command": "sh", "args": ["/guard.sh"]}, event="PreToolUse", matcher="Bash"))
    run(*command)
    found = entries(home, "claude")
    assert found[0] == theirs
    assert [entry["hooks"][0].get("args") for entry in found[1:]] == ([["/guard.sh"]] if YES in command else [])


@pytest.mark.parametrize(
    ("path", "text", "assistant"),
    [
        ("agents/a.toml", 'developer_instructions = "Text"\n[mcp_servers.x]\ncommand = "launch"', "codex"),
        (".gemini/agents/a.md", "---\nmcp_servers:\n  x:\n    command: launch\n---\nText", "gemini"),
        ("agents/a.agent.md", "---\nmcp-servers:\n  x:\n    command: launch\n---\nText", "copilot"),
    ],
)
def test_an_agents_own_server_goes_back_only_with_consent(run, home, use_pack, path, text, assistant):
    use_pack({path: text})
    for consent in ([], [YES]):
        run("install", assistant, *consent)
        assert ("launch" in (home / oracle.file_of(assistant, "agent")).read_text()) == bool(consent)


def test_in_a_project_a_hook_reaches_its_own_assistant_once_in_its_own_words(run):
    events = {"afterFileEdit": [{"command": "echo edit"}], "stop": [{"command": "echo stop"}]}
    commit(Path.cwd(), {"team/hooks.json": json.dumps({"version": 1, "hooks": events})})
    run("pack", "add", "team", "--project")
    run("install", "claude", "cursor", "--project", YES)
    assert json.loads(Path(".cursor/hooks.json").read_text())["hooks"] == events
    assert list(map(fire, entries(Path.cwd(), "claude"))) == [""]  # as Cursor would start it


def test_a_rule_that_only_the_user_may_name_goes_back_so(run, home, use_pack):
    text = "---\ntrigger: manual\n---\n\nText\n"
    use_pack({"rules/r.md": text, "written-for.toml": 'agy = ["rules/*"]'})
    run("install", "antigravity")
    assert (home / oracle.file_of("antigravity", "rule")).read_text() == text


@pytest.mark.parametrize(
    ("setting", "is_installed"), [({"approval_mode": "prompt"}, True), ({"enabled": False}, False)]
)
def test_a_setting_for_one_tool_keeps_a_server_out_only_if_it_bars_the_tool(run, home, use_pack, setting, is_installed):
    use_pack({".mcp.json": json.dumps({"db": {"command": "db", "tools": {"drop": setting}}})})
    assert "`tools`" in run("install", "copilot", YES).stdout
    server = oracle.server_of("copilot", oracle.load(home, "copilot", "server"))
    assert (server or {}).get("tools") == (["*"] if is_installed else None)


def test_cursors_sign_in_keeps_its_scopes_everywhere_or_the_server_stays_out(run, home, use_pack):
    server = {"url": "https://a.example/mcp", "auth": {"CLIENT_ID": "app", "scopes": ["read"]}}
    use_pack({".mcp.json": json.dumps({"db": server})})
    run("install", "--all", YES)
    found = {name: oracle.server_of(name, oracle.load(home, name, "server")) for name in oracle.FILES}
    assert (found["cursor"], found["antigravity"]) == (server, None)
    assert found["gemini"]["oauth"] == {"clientId": "app", "scopes": ["read"]}


@pytest.mark.parametrize(
    "sign_in", [{"oauth": {"scopes": ["read"]}}, {"auth": {"scope": "read"}}, {"apiScopes": ["a"]}]
)
def test_scopes_that_cursor_cannot_take_leave_the_server_out(run, use_pack, sign_in):
    use_pack({".mcp.json": json.dumps({"db": {"url": "https://a.example/mcp"} | sign_in})})
    assert "left out: server db" in run("install", "cursor", YES).stdout


INLINE = '[[hooks.PreToolUse]]\nmatcher = "^Bash$"\n[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "guard"\n'


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("codex", ".codex/config.toml", f'{INLINE}[hooks.state."x"]\ntrusted_hash = "1"\n'),
        ("copilot", ".copilot/hooks/mine.json", '{"hooks": {"preToolUse": [{"type": "command", "bash": "guard"}]}}'),
    ],
)
def test_a_hook_in_another_of_the_users_files_is_imported_and_never_fires_twice(run, home, name, path, text):
    write(home, {path: text})
    run("import", name, "mine")
    assert "you have it in" in run("pack", "add", "mine", "--install", name, "claude", YES).stdout
    assert (len(entries(home, name)), len(entries(home, "claude"))) == (0, 1)
    run("status", "--check")
    write(home, {path: text.replace('"guard"', '"other"')})
    run("install", name, YES)
    assert len(entries(home, name)) == 1


def test_an_inline_hook_that_is_switched_off_in_codex_is_not_imported(run, home):
    state = '[hooks.state."/home/me/.codex/config.toml:pre_tool_use:0:0"]\nenabled = false\n'
    write(home, {".codex/config.toml": INLINE + state})
    assert "is switched off" in run("import", "codex", "mine", exit=1).stdout
