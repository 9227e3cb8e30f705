"""The command line around installing."""

import json
import os
import pathlib
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from pyfakefs.fake_filesystem import OSType

from agent_assistant.base.locations import config_folder
from agent_assistant.cli import COMMANDS
from agent_assistant.install.state.root import Root
from tests.files import git, snapshot, write


def installed(run):
    return [row["name"] for row in json.loads(run("list", "--json").stdout) if row["state"] == "installed"]


def test_names_are_understood_in_any_letter_case(run, pack):
    run("install", "Claude-Code", "CODEX")
    assert installed(run) == ["claude", "codex"]
    run("uninstall", "all")
    assert installed(run) == []


@pytest.mark.parametrize(
    ("words", "suggestion"),
    [("install codx", "codex"), ("instal", "install"), ("list agnets", "agents"), ("show reviwer", "reviewer")],
)
def test_a_typo_gets_a_suggestion(run, pack, words, suggestion):
    assert f"Did you mean '{suggestion}'?" in run(*words.split(), exit=2).stderr


def test_bare_install_takes_the_assistants_found_or_exits_2(run, home, pack):
    assert "No assistant was found" in run("install", exit=2).stderr
    write(home, {".gemini/settings.json": "{}", ".codex/config.toml": ""})
    run("install")
    assert installed(run) == ["codex", "gemini"]
    assert "--all" in run("uninstall", exit=2).stderr


def test_a_root_that_only_antigravity_uses_does_not_bring_in_gemini(run, pack):
    run("install", "antigravity")
    run("install")
    assert installed(run) == ["antigravity"]


def test_install_remembers_with_until_without(run, home):
    run("install", "claude", "--with", "skills")
    run("install", "claude")
    assert (home / ".claude/skills/git-bisect/SKILL.md").exists()
    run("install", "claude", "--without", "skills")
    assert sorted(path.name for path in (home / ".claude/skills").iterdir()) == ["flaky-test-hunt", "git-bisect"]


def test_a_default_install_touches_no_settings_and_says_what_to_type(run, home):
    output = run("install", "--all").stdout
    assert "type: $cook add" in output
    assert not [name for name in snapshot(home) if name.endswith(("settings.json", "config.toml")) or ".agents" in name]


def test_status_and_diff_show_the_plan(run, home, pack):
    run("install", "claude")
    write(pack, {"rules/style.md": "Write tersely.\n"})
    write(home, {".claude/agents/reviewer.md": "mine", ".claude/commands/ship/fast.md": None})
    states = {
        file["path"]: file["state"] for file in json.loads(run("status", "--json").stdout)["assistants"][0]["files"]
    }
    assert states == {
        "rules/style.md": "outdated",
        "agents/reviewer.md": "edited",
        "commands/ship/fast.md": "missing",
        "skills/notes/SKILL.md": "current",
    }
    assert "-Write plainly.\n+Write tersely.\n" in run("diff").stdout
    assert "-mine\n" in run("diff", "--force").stdout
    assert "update ~/.claude/rules/style.md" in run("install", "claude", "--dry-run").stdout


def test_what_was_kept_out_is_not_counted_as_installed(run, home, pack):
    write(home, {".codex/AGENTS.md": "mine".encode("utf-16"), ".codex/agents/reviewer.toml": "mine"})
    assert "installed 1 command, 1 skill in" in run("install", "codex").stdout
    assert "Codex: 1 command, 1 skill\n" in run("status").stdout


def test_nothing_is_installed_says_whom_it_means(run, pack):
    run("install", "claude")
    assert run("uninstall", "codex").stdout == "Nothing is installed for codex.\n"
    assert "for codex. Run `agent-assistant install codex`" in run("status", "codex").stdout


def test_an_edit_that_uninstall_kept_can_still_be_found_and_removed(run, home, pack):
    run("install", "claude")
    write(home, {".claude/agents/reviewer.md": "mine"})
    assert "--force" in run("uninstall", "claude").stdout
    assert "`agent-assistant uninstall claude --force`" in run("status").stdout
    assert "(claude)" in run("uninstall", "--force", exit=2).stderr


def test_diff_shows_the_characters_that_would_hide_text(run, use_pack):
    use_pack({"skills/s/SKILL.md": "Text", "skills/s/run.sh": "\techo \x1b[8mhidden\n"})
    assert "+\techo \\x1b[8mhidden\n" in run("diff", "claude").stdout


@pytest.mark.parametrize(
    "words", ["install codex", "uninstall --all", "status", "diff", "doctor", "list", "show notes"]
)
def test_json_is_all_that_stdout_holds(run, pack, words):
    run("install", "claude")
    write(pack, {"rules/style.md": "New.\n"})
    assert json.loads(run(*words.split(), "--json").stdout)


def test_show_prints_an_item_in_any_spelling_and_a_team_as_its_roles(run):
    assert 'name: "cook:hard"' in run("show", "/cook-hard", "--for", "codex").stdout
    assert run("show", "plan:auto").stdout == run("show", "plan").stdout
    assert run("show", "backend").stdout.count("name: backend-team-") == 3


def test_doctor_names_what_stops_an_assistant(run, home, use_pack):
    use_pack({f"skills/s{n}/SKILL.md": f"---\ndescription: {'word ' * 200}\n---\nText" for n in range(30)})
    write(home, {".codex/config.toml": "agents.enabled = false\n", ".gemini/settings.json": "\ufeff{}"})
    run("install", "claude", "codex", "gemini")
    output = run("doctor").stdout
    for warning in ("turns subagents off", "byte order mark", "drops whole descriptions"):
        assert warning in output


def test_a_cp1252_console_and_a_closed_pipe_give_no_traceback(use_pack):
    use_pack({"agents/a.md": "---\ndescription: 日本語 ✓\n---\nText"})
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(["agent-assistant", "list", "agents"], env=env, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert subprocess.run("agent-assistant diff --all | true", shell=True, capture_output=True).stderr == b""


def test_a_pipe_gets_utf8_whatever_the_code_page(use_pack):
    use_pack({"agents/a.md": "---\ndescription: 日本語 ✓\n---\nText"})
    assert "日本語 ✓".encode() in subprocess.check_output(["agent-assistant", "list", "agents"])


def test_the_shell_completes_commands_and_assistants(run):
    assert "_AGENT_ASSISTANT_COMPLETE" in run("completion", "zsh").stdout
    env = {"_AGENT_ASSISTANT_COMPLETE": "bash_complete", "COMP_WORDS": "agent-assistant install co", "COMP_CWORD": "2"}
    words = subprocess.check_output(["agent-assistant"], env=os.environ | env, text=True).split()
    assert words == ["plain,codex", "plain,copilot"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example(run, name):
    assert "Example" in run(name, "--help").stdout


def test_version_loads_no_library_but_click():
    code = "import sys; from agent_assistant import cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"msgspec", "jinja2", "platformdirs", "ruamel", "rich"} & {*loaded}


def test_windows_paths(fs):
    fs.os = OSType.WINDOWS
    fs.create_file(r"C:\Users\Zoë O'Brien\.codex\agents\Reviewer.toml", contents="mine")
    root = Root(pathlib.Path(r"C:\Users\Zoë O'Brien\.codex"))
    assert root.read("agents/reviewer.toml") == b"mine"
    assert root.missing_folders("skills/cook/SKILL.md") == ["skills/cook", "skills"]


def test_doctor_lists_the_seats_even_when_a_pack_is_missing(run, pack):
    run("install", "codex")
    shutil.rmtree(pack)
    output = run("doctor", exit=1).stdout
    assert "Codex: The pack team is missing" in output
    assert "`claude` is not on PATH" in output.partition("Seats for debates")[2]


def test_settings_that_are_taken_back_leave_no_folder_or_lock_of_ours(run, home, tmp_path):
    run("pack", "add", write(tmp_path, {"rules/r.md": "Text"}), "--name", "team")
    run("pack", "remove", "team")
    assert snapshot(home) == {}
    run("config", "set", "seats.default", "claude")
    files = {name for name, (_, data) in snapshot(home).items() if data is not None}
    assert files == {".config/agent-assistant/config.toml", ".config/agent-assistant/.agent-assistant.json"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("env", "is_bold"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_a_progress_bar_and_colour_unless_it_asks_for_none(use_pack, env, is_bold):
    use_pack({f"rules/r{number}.md": "Text" for number in range(500)})
    screen, terminal = os.openpty()
    with subprocess.Popen(
        ["agent-assistant", "install", "claude"], stdout=terminal, stderr=terminal, env=os.environ | env
    ):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux says that the terminal has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert b"100%" in shown
    assert (b"\x1b[1m" in shown) == is_bold


@pytest.mark.parametrize("text", ["a", "a\n", "\n", "a\n\nb", "a\r\nb\r\n", "a\x0cb\n\n"])
def test_the_diff_of_a_new_file_can_be_applied(run, use_pack, text):
    use_pack({"skills/s/SKILL.md": "---\ndescription: Helps\n---\nText", "skills/s/data.txt": text})
    [shown] = [one["diff"] for one in json.loads(run("diff", "claude", "--json").stdout) if "data.txt" in one["path"]]
    git(write(pathlib.Path(), {"a.patch": shown}), "apply", "a.patch")
    assert next(pathlib.Path().rglob("data.txt")).read_bytes() == text.encode()


def test_diff_all_shows_the_files_that_install_all_writes(run, home, pack):
    shown = {one["path"] for one in json.loads(run("diff", "--all", "--json").stdout)}
    run("install", "--all")
    assert shown and all((home / path.removeprefix("~/")).exists() for path in shown)


def test_a_broken_spec_is_not_blamed_on_the_item_that_was_being_read(run, use_pack):
    use_pack({"skills/notes/SKILL.md": "---\ndescription: Notes\nanother:\n  model: small\n---\nText"})
    write(config_folder(), {"assistants/odd/assistant.toml": "not a spec"})
    error = run("list", "skills", exit=1).stderr
    assert "assistant.toml cannot be used" in error
    assert "SKILL.md" not in error
