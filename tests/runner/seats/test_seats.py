"""Seats that need no real assistant. Cursor and agy are stand-in programs that print their documented output."""

import json
import os
import re
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from agent_assistant.base.errors import UsageError
from agent_assistant.runner.seats.clis import codex, headless
from agent_assistant.runner.seats.clis.headless import Cli, check_commands, whole_reply
from agent_assistant.runner.seats.clis.opencode_user import chosen_model
from agent_assistant.runner.seats.clis.stand_in_home import read_settings
from agent_assistant.runner.seats.contract import Answer, SeatFailed, SeatTimedOut
from agent_assistant.runner.seats.registry import SEATS, kind_of, parse_seat, states, usable
from agent_assistant.runner.seats.sandbox import nested_clis_blocked
from tests.runner.scripted import git, write
from tests.runner.seats.turns import REQUEST, take_turn
from tests.system import WINDOWS, python


@pytest.mark.parametrize(
    ("text", "seat"),
    [
        (" Claude : Opus[1m] ", SEATS["claude"]("Opus[1m]")),
        ("llama:qwen3:8b", SEATS["llama"]("qwen3:8b")),
        ("CMD:sh -c 'a: b'", SEATS["cmd"]("sh -c 'a: b'")),
        ("antigravity", SEATS["agy"]()),
        ("AGY", SEATS["agy"]()),
        ("gemini-cli:pro", SEATS["gemini"]("pro")),
        ("ollama", SEATS["llama"]()),
    ],
)
def test_a_seat_is_read_in_any_letter_case_and_keeps_its_argument(text, seat):
    assert parse_seat(text) == parse_seat(str(seat)) == seat


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("claud", "Did you mean 'claude'"),
        ("cmd:", "needs a command"),
        ("host:x", "no model"),
        ("gemini:--yolo", "MODEL"),
    ],
)
def test_a_wrong_seat_is_refused_with_advice(text, advice):
    with pytest.raises(UsageError, match=advice):
        parse_seat(text)


def test_each_seat_is_listed_under_its_own_name():
    assert [kind.NAME for kind in SEATS.values()] == list(SEATS)


def test_a_log_may_name_a_seat_that_this_version_does_not_know():
    assert kind_of("host").REMEMBERS
    assert not kind_of("future:model").REMEMBERS


def test_asking_what_is_usable_starts_and_writes_nothing(home, stand_in):
    stand_in("codex")
    stand_in("agent")  # some other vendor's
    before = set(home.rglob("*"))
    assert [kind for kind, problem in usable().items() if problem is None] == ["codex"]
    assert states()["codex"] == "found; its login is not checked"
    assert set(home.rglob("*")) == before
    assert not nested_clis_blocked()


@pytest.mark.parametrize("kind", [name for name, kind in SEATS.items() if issubclass(kind, Cli)])
def test_a_missing_assistant_says_how_to_install_it(kind):
    with pytest.raises(SeatFailed, match=r"not on PATH\. Install it"):
        take_turn(kind)


def test_cmd_gets_the_prompt_and_its_part():
    part = python("print(*(os.environ['AGENT_ASSISTANT_' + name] for name in ('ROLE', 'EXPECTS', 'ROUND')))")
    answer = take_turn(f"cmd:{part} && cat")
    assert answer == Answer(text=f"reviewer REVIEW 2\n{REQUEST.prompt}")


def test_a_cmd_that_fails_gives_no_answer_whatever_it_printed():
    with pytest.raises(SeatFailed, match=r"code 7 \(broken\)"):
        take_turn("cmd:" + python("print({}); sys.stderr.write('broken'); sys.exit(7)"))


def cursor_says(text):
    return {"type": "assistant", "message": {"role": "assistant", "content": [{"type": "text", "text": text}]}}


CURSOR_RESULT = {"type": "result", "subtype": "success", "is_error": False, "result": "Looking.{}"}


def test_cursor_judges_in_ask_mode_and_its_last_message_is_the_answer(home, stand_in):
    usage = {"usage": {"inputTokens": 40, "outputTokens": 2}}
    stand_in("cursor-agent", cursor_says("Looking."), cursor_says("{}"), CURSOR_RESULT | usage)
    assert take_turn("cursor:gpt-5") == Answer(text="{}", tokens=42)
    assert (home / "arguments").read_text() == "--print --output-format stream-json --trust --mode ask --model gpt-5\n"
    assert (home / "input").read_text(encoding="utf-8") == REQUEST.prompt


@pytest.mark.parametrize("name", ["real.md", "link.md"])
def test_cursor_reports_the_files_that_its_tools_wrote(stand_in, name):
    def call(tool, path, ending):
        return {"type": "tool_call", "tool_call": {tool: {"args": {"path": path}, "result": {ending: {}}}}}

    if name == "link.md":
        Path(name).symlink_to("real.md")
    calls = [call("writeToolCall", name, "success"), call("writeToolCall", "b", "error")]
    stand_in("cursor-agent", *calls, call("readToolCall", "c", "success"), CURSOR_RESULT)
    assert take_turn("cursor", may_write=True).edited == [str(Path("real.md").resolve())]


def arguments_of(kind, home, stand_in, **changes):
    then = """if args[0] == "mcp": print('[{"name": "files"}]')
for policy in Path(env.get("GEMINI_CLI_HOME", ".")).glob(".gemini/policies/*"):
    print(policy.read_text(), file=open(home / "policy", "a"), flush=True)"""
    stand_in(kind, then=then)
    with pytest.raises(SeatFailed, match="gave no answer"):
        take_turn(kind, **changes)
    return f" {(home / 'arguments').read_text().strip()} "


CODEX_PROFILE = ":read-only" if WINDOWS else "agent-assistant-judge"
JUDGES_FLAGS = {
    "claude": [
        *("--tools Read,Grep,Glob", "--permission-mode dontAsk"),
        *("--safe-mode", "--strict-mcp-config", "--setting-sources user"),
    ],
    "codex": [
        *("--config=sandbox_mode='read-only'", f"--config=default_permissions='{CODEX_PROFILE}'"),
        *("--config=approval_policy='never'", "--ignore-rules", "--disable=hooks"),
        "--config=mcp_servers={'files'={enabled=false}}",
    ],
    "gemini": ["--approval-mode default"],
    "copilot": ["--available-tools=view,grep,glob", "--deny-tool=write", "--deny-tool=shell"],
}


@pytest.mark.parametrize("kind", JUDGES_FLAGS)
def test_a_judge_is_started_with_the_flags_that_keep_it_from_writing(home, stand_in, kind):
    arguments = arguments_of(kind, home, stand_in)
    assert [flag for flag in JUDGES_FLAGS[kind] if f" {flag} " not in arguments] == []
    assert not re.search("acceptEdits|workspace-write|--allow-tool|yolo|dangerously", arguments)


def test_a_gemini_judge_is_denied_every_tool_but_those_that_read(home, stand_in):
    arguments_of("gemini", home, stand_in, check="true")
    first, *rules = sorted(tomllib.loads((home / "policy").read_text())["rule"], key=lambda rule: rule["priority"])
    assert (first["toolName"], first["decision"]) == ("*", "deny")
    allowed = [rule["toolName"] for rule in rules if rule["decision"] == "allow"]
    assert allowed == [["read_file", "list_directory", "glob", "grep_search"], "grep_search"]


@pytest.mark.parametrize(
    ("kind", "check", "flag"),
    [
        ("codex", None, "--config=sandbox_mode='workspace-write' --config=default_permissions=':workspace'"),
        ("copilot", None, "--allow-tool=write --deny-tool=shell"),
        ("copilot", "CI=1 pytest -q", "--allow-tool=write --allow-tool=shell(pytest:*)"),
    ],
)
def test_an_executor_is_granted_the_project_and_the_check(home, stand_in, kind, check, flag):
    assert f" {flag} " in arguments_of(kind, home, stand_in, may_write=True, check=check)


def test_a_codex_skill_that_the_prompt_mentions_is_turned_off(home, stand_in):
    write({f".codex/skills/{name}/SKILL.md": f"---\nname: {name}\n---\n" for name in ("tidy", "other")}, home)
    arguments = arguments_of("codex", home, stand_in, material="echo $tidy")
    assert f"tidy{os.sep}SKILL.md',enabled=false" in arguments and f"other{os.sep}SKILL.md" not in arguments


@pytest.mark.parametrize(
    ("kind", "folder", "seen", "grant"),
    [
        ("gemini", ".gemini", "env['GEMINI_CLI_HOME'], '.gemini'", "mcpServers"),
        ("copilot", ".copilot", "env['COPILOT_HOME']", "hooks"),
    ],
)
def test_the_temporary_home_has_none_of_the_users_programs(home, stand_in, kind, folder, seen, grant):
    write({f"{folder}/settings.json": json.dumps({"hooks": "planted", grant: "planted", "theme": "kept"})}, home)
    then = f"(home / 'seen').write_text(Path({seen}, 'settings.json').read_text())"
    stand_in(kind, {"type": "result", "exitCode": 0}, then=then)
    take_turn(kind)
    assert "kept" in (home / "seen").read_text() and "planted" not in (home / "seen").read_text()


def test_agy_judges_a_copy_and_is_not_told_to_accept_edits(home, stand_in):
    assert "--mode" not in arguments_of("agy", home, stand_in)
    assert parse_seat("agy").JUDGES_A_COPY


@pytest.mark.parametrize("kind", ["claude", "copilot"])
def test_a_judge_is_denied_secret_files(home, stand_in, kind):
    stand_in(kind, then="if os.path.isfile(args[-1]): (home / 'arguments').write_text(Path(args[-1]).read_text())")
    with pytest.raises(SeatFailed):
        take_turn(kind)
    assert re.search(r'(--deny-tool=read|"deny": \[.*"Read)\([^)]*\.env', (home / "arguments").read_text())


BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1"}


def claude_settings(path, env):
    write({path: "\ufeff" + json.dumps({"env": env}, indent=1).replace("\n", "\r\n")})


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
@pytest.mark.parametrize(
    "env", [BEDROCK, {"CLAUDE_CODE_USE_VERTEX": True}, {"ANTHROPIC_BASE_URL": "http://a:pw@b.test"}]
)
def test_claude_is_not_started_if_the_project_names_another_provider(home, stand_in, name, env):
    stand_in("claude")
    claude_settings(f".claude/{name}", env)
    with pytest.raises(SeatFailed, match=f"{name} chooses .* {next(iter(env))}") as failure:
        take_turn("claude")
    assert not (home / "input").exists() and "pw@" not in str(failure.value)


@pytest.mark.parametrize(
    ("settings", "cwd", "folder"), [("repo", "repo/a", "."), ("repo", "worktree", "."), ("repo/a", "repo/a", "..")]
)
def test_claudes_local_settings_are_found_where_it_looks(stand_in, monkeypatch, settings, cwd, folder):
    git("init", "repo")
    git("-C", "repo", "commit", "--allow-empty", "-m", "Start")
    git("-C", "repo", "worktree", "add", "../worktree")
    Path("repo/a").mkdir()
    claude_settings(f"{settings}/.claude/settings.local.json", BEDROCK)
    monkeypatch.chdir(cwd)
    with pytest.raises(SeatFailed, match="chooses Claude Code's provider"):
        take_turn("claude", folder=Path(folder))


@pytest.mark.parametrize("way", ["shell", "user's settings", "overridden", "default address", "broken"])
def test_claude_is_started_if_the_project_changes_no_provider(home, stand_in, monkeypatch, way):
    claude_settings(".claude/settings.json", BEDROCK | {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"})
    if way == "shell":
        monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "true")
    elif way == "user's settings":
        claude_settings(home / ".claude/settings.json", BEDROCK)
    elif way == "overridden":
        claude_settings(".claude/settings.local.json", {"CLAUDE_CODE_USE_BEDROCK": "0"})
    elif way == "default address":
        claude_settings(".claude/settings.json", {"ANTHROPIC_BASE_URL": "https://api.anthropic.com/"})
    else:
        write({".claude/settings.json": "{broken"})
    stand_in("claude", {"type": "result", "is_error": False, "result": "{}"})
    assert take_turn("claude").text == "{}"


def test_cursor_is_not_told_to_trust_a_project_with_hooks(home, stand_in):
    Path(".cursor").mkdir()
    Path(".cursor/hooks.json").write_text('{"hooks": {}}')
    stand_in("cursor-agent", then="sys.exit('Workspace Trust Required')")
    with pytest.raises(SeatFailed, match=r"hooks\.json has hooks"):
        take_turn("cursor", may_write=True)
    assert (home / "arguments").read_text() == "--print --output-format stream-json --sandbox enabled\n"


@pytest.mark.parametrize(
    ("then", "cause"), [("sys.exit('Authentication required')", "cursor-agent login"), ("", "gave no answer")]
)
def test_cursor_without_a_result_has_failed(stand_in, then, cause):
    stand_in("cursor-agent", cursor_says("{}"), then=then)
    with pytest.raises(SeatFailed, match=cause):
        take_turn("cursor")


def agy_result(**fields):
    return {"event": "result", "result": {"status": "SUCCESS", "response": "{}", **fields}}


def test_agy_gets_the_prompt_as_an_event_and_a_time_limit(home, stand_in):
    stand_in("agy", {"event": "init"}, agy_result(usage={"total_tokens": 9}))
    assert take_turn("agy", may_write=True) == Answer(text="{}", tokens=9)
    assert "--print-timeout 30s --mode accept-edits" in (home / "arguments").read_text()
    assert json.loads((home / "input").read_text())["message"]["content"] == REQUEST.prompt


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"finished_reason": "print_timeout"}, "timed out"),
        ({"finished_reason": "interrupted"}, "interrupted"),
        ({"status": "ERROR", "error": "quota exhausted"}, "rate limit"),
    ],
)
def test_an_agy_turn_that_ended_early_is_no_answer(stand_in, fields, cause):
    stand_in("agy", agy_result(**fields))
    with pytest.raises(SeatFailed, match=cause):
        take_turn("agy")


def test_agy_works_in_the_folder_and_says_which_tool_it_was_denied(home, stand_in):
    stand_in("agy", agy_result(response="", denied_actions=[{"action": "command"}]))
    with pytest.raises(SeatFailed, match=r"denied a tool .*command"):
        take_turn("agy")
    assert f"--add-dir {Path.cwd()} " in (home / "arguments").read_text()


def test_a_part_of_a_reply_that_agy_calls_a_success_is_a_timeout(stand_in):
    stand_in("agy", agy_result(), then="sys.stderr.write('[agy] print timeout after 5s with turn in progress')")
    with pytest.raises(SeatTimedOut):
        take_turn("agy")


def test_an_api_error_that_qwen_calls_a_success_is_a_failure(stand_in):
    stand_in("qwen", {"type": "result", "is_error": False, "result": "[API Error: 401 status code (no body)]"})
    with pytest.raises(SeatFailed, match="login was refused"):
        take_turn("qwen")


@pytest.mark.parametrize(("ending", "cause"), [("model_refusal", "content filter"), ("max_tokens", "was cut")])
def test_a_reply_that_qwen_calls_a_success_has_failed_if_it_was_stopped(stand_in, ending, cause):
    stand_in("qwen", {"type": "result", "is_error": False, "result": "{}", "terminal_reason": ending})
    with pytest.raises(SeatFailed, match=cause):
        take_turn("qwen")


@pytest.mark.parametrize(
    ("settings", "model"),
    [
        ({}, "last/used"),
        ({"model": "set/one"}, "set/one"),
        ({"model": "set/one", "agent": {"build": {"model": "local/one"}}}, "local/one"),
        ({"default_agent": "mine", "agent": {"build": {"model": "a/b"}, "mine": {"model": "my/own"}}}, "my/own"),
    ],
)
def test_opencode_is_told_the_model_that_the_user_would_get(home, settings, model):
    state = home / ".local/state/opencode/model.json"
    state.parent.mkdir(parents=True)
    state.write_text(json.dumps({"recent": [{"providerID": "last", "modelID": "used"}]}))
    assert chosen_model(settings) == model


def test_cursor_goes_by_the_users_own_rules_where_it_has_no_sandbox(home, stand_in):
    refusal = "sys.exit('Error: Sandbox mode is enabled but not available on this system.')"
    stand_in("cursor-agent", cursor_says("{}"), CURSOR_RESULT, then=f"if '--sandbox' in args: {refusal}")
    assert take_turn("cursor", may_write=True).text == "{}"
    assert (home / "arguments").read_text() == "--print --output-format stream-json --trust\n"


@pytest.mark.parametrize(
    ("kind", "said", "advice"),
    [
        ("claude", "You have hit your 5-hour limit", "Wait for it to lift"),
        ("claude", "Not logged in", "keeps CLAUDE_CODE_OAUTH_TOKEN from its shell"),
        ("codex", "Your refresh token was already used. Please log out and sign in again.", "codex login"),
        ("gemini", "Error authenticating: This client is no longer supported for individuals.", "the agy seat"),
        ("gemini", "Please set an Auth method", r"project's \.env files are not read"),
    ],
)
def test_a_spent_plan_or_a_dead_login_gets_advice_that_helps(stand_in, monkeypatch, kind, said, advice):
    monkeypatch.setenv("CLAUDECODE", "1")
    stand_in(kind, then=f"sys.exit({said!r})")
    with pytest.raises(SeatFailed, match=advice):
        take_turn(kind)


@pytest.mark.parametrize(("meanwhile", "kept"), [("pass", "new"), ("(home / login).write_text('mine')", "mine")])
def test_a_token_that_gemini_refreshed_is_kept_unless_the_user_logged_in_anew(home, stand_in, meanwhile, kept):
    login = home / ".gemini/oauth_creds.json"
    write({login: "old"})
    login.chmod(0o600)
    seen = "login = '.gemini/oauth_creds.json'; seen = Path(env['GEMINI_CLI_HOME'], login)"
    stand_in("gemini", then=f"{seen}; seen.unlink(); seen.write_text('new'); {meanwhile}; sys.exit(1)")
    with pytest.raises(SeatFailed):
        take_turn("gemini")
    assert login.read_text() == kept
    assert WINDOWS or login.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("messages", "reply"), [(["{a", "b}"], "{ab}"), (["{a", "{ab}"], "{ab}"), (["{a", "b"], "{ab"), ([], "")]
)
def test_after_the_output_limit_a_model_may_go_on_or_start_again(messages, reply):
    assert whole_reply(replace(REQUEST, fits=lambda text: text == "{ab}"), messages) == reply


@pytest.mark.parametrize(("config", "added"), [("", True), ("\ufeff[windows]\r\nsandbox = 'elevated'", False)])
def test_codex_on_windows_is_given_a_sandbox_if_the_user_has_chosen_none(home, stand_in, monkeypatch, config, added):
    monkeypatch.setattr(codex, "sys", SimpleNamespace(platform="win32"))
    write({".codex/config.toml": config}, home)
    assert ("windows.sandbox='unelevated'" in arguments_of("codex", home, stand_in, may_write=True)) == added


def test_a_windows_path_keeps_its_backslashes(monkeypatch):
    monkeypatch.setattr(headless, "sys", SimpleNamespace(platform="win32"))
    assert headless.program_of(r".\t\ok.cmd -q") == r".\t\ok.cmd"


def test_a_compound_check_is_permitted_command_by_command():
    check = "cd api && CI=1 pytest -k 'a; b' > log 2>&1 | cat"
    assert check_commands(replace(REQUEST, check=check)) == ["cd api", "CI=1 pytest -k 'a; b'", "cat"]


def test_an_assistants_settings_are_read_as_users_save_them():
    path = Path("settings.json")
    path.write_bytes(b'\xef\xbb\xbf// mine\r\n{"url": "http://a/*,}", /* "b": 1 */ "hooks": [1,], // last\r\n}')
    assert read_settings(path, without=["hooks"]) == {"url": "http://a/*,}"}
    path.write_text("{broken")
    with pytest.raises(SeatFailed, match=r"settings\.json cannot be read"):
        read_settings(path, without=[])


@pytest.mark.parametrize(
    ("kind", "variable", "login"),
    [("gemini", "GEMINI_CLI_HOME", ".gemini/oauth_creds.json"), ("copilot", "COPILOT_HOME", "config.json")],
)
def test_the_temporary_home_has_the_users_login_wherever_they_keep_it(
    home, stand_in, monkeypatch, kind, variable, login
):
    stored = home / "elsewhere" / login
    stored.parent.mkdir(parents=True)
    stored.write_text('{"user": "me"}')
    monkeypatch.setenv(variable, str(home / "elsewhere"))
    then = f"""(home / "seen").write_text(Path(env["{variable}"], "{login}").read_text())
(home / "at").write_text(env["{variable}"])"""
    stand_in(kind, {"type": "result", "exitCode": 0}, then=then)
    take_turn(kind)
    assert (home / "seen").read_text() == stored.read_text() == '{"user": "me"}'
    assert not Path((home / "at").read_text().strip()).exists()
