"""A private repository, with no credential helper, in a real terminal."""

import os
from pathlib import Path

import pexpect
import pytest

from agent_assistant.base.locations import data_folder
from agent_assistant.packs.passwords import environment
from tests.files import commit, git, remove, write
from tests.packs.git_server import GitServer
from tests.system import needs_sh

pytestmark = needs_sh

PASSWORD = "".join(("p4ss w0rd", "'\"$(x)`y`\\n%s=é"))
SKILLS = {f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: Does {name}\n---\nText" for name in "ab"}


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    commit(tmp_path / "served/acme/kit", SKILLS)
    with GitServer(tmp_path / "served") as server:
        server.logins["acme"] = f"me:{PASSWORD}"
        yield server


def in_a_terminal(*words, passwords=(PASSWORD,), exit=0):
    """Returns what was shown. Each of the passwords must be asked for, and no more."""
    program = pexpect.spawn("agent-assistant", list(words), encoding="utf-8", timeout=60)
    shown, passwords = "", list(passwords)
    while question := program.expect([pexpect.EOF, "Username for .*: ", "Password for .*: "]):
        shown += program.before
        assert passwords, f"It asks again:\n{shown}"
        program.sendline("me" if question == 1 else passwords.pop(0))
    shown += program.before
    program.close()
    assert (program.exitstatus, passwords) == (exit, []), shown
    assert "w0rd" not in shown
    return shown


@pytest.mark.parametrize("rest", [[""], ["", "--only", "a", "--install", "claude"], ["/tree/next/one/skills/a"]])
def test_adding_asks_once(server, rest):
    git(server.folder / "acme/kit", "branch", "next/one")
    assert " holds " in in_a_terminal("pack", "add", f"{server.url}/acme/kit{rest[0]}", *rest[1:])


def test_the_password_is_in_no_file_and_on_no_command_line(server, home, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "tmp/trace"))  # which gets each command line
    holders = set()

    def search():
        for folder, _, names in (*os.walk(home), *os.walk(tmp_path / "tmp")):
            holders.update(name for name in names if b"w0rd" in Path(folder, name).read_bytes())

    server.on_request = search
    in_a_terminal("pack", "add", f"{server.url}/acme/kit", "--only", "a")
    search()
    assert not holders
    assert "$AGENT_ASSISTANT_LOGIN_0" in (tmp_path / "tmp/trace").read_text()


def test_a_failure_after_the_login_does_not_show_it(server):
    assert "Could not fetch" in in_a_terminal("pack", "add", f"{server.url}/acme/kit", "--ref", "none", exit=1)


@pytest.mark.parametrize("language", ["en", "de"])
def test_each_repository_has_its_own_and_a_wrong_one_is_not_tried_again(server, monkeypatch, language):
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("LANGUAGE", language)
    commit(server.folder / "other/tools", {"agents/x.md": "X"})
    server.logins["other"] = "me:second"
    in_a_terminal("pack", "add", f"{server.url}/acme/kit", "--only", "a")
    in_a_terminal("pack", "add", f"{server.url}/other/tools", passwords=["second"])
    remove(data_folder())
    assert "Authentication failed" in in_a_terminal("install", "claude", passwords=["wrong"], exit=1)
    in_a_terminal("pack", "update", "--dry-run", passwords=[PASSWORD, "second"])


def test_a_site_that_has_redirected_is_not_sent_the_other_ones(server):
    with GitServer(server.folder) as first:
        first.moved_to = server.url
        in_a_terminal("pack", "add", f"{first.url}/acme/kit", "--only", "a")
    assert first.received == set()


def test_the_users_own_helper_goes_on_working(server, home):
    write(home, {".gitconfig": "[credential]\nhelper = store\n"})
    in_a_terminal("pack", "show", f"{server.url}/acme/kit", "--only", "a")
    in_a_terminal("pack", "add", f"{server.url}/acme/kit", "--only", "a", passwords=[])


def test_a_server_that_leaves_out_the_folders_too_gives_an_error_that_does_not_show_it(server):
    server.filter = b"tree:0000"
    assert "are missing" in in_a_terminal("pack", "add", f"{server.url}/acme/kit", "--only", "a", exit=1)


def test_git_for_windows_is_not_told_to_put_its_stderr_in_a_file(monkeypatch):
    monkeypatch.setenv("GIT_REDIRECT_STDERR", "git.log")
    assert "GIT_REDIRECT_STDERR" not in environment("https://example.test/kit")
