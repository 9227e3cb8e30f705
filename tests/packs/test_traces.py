"""Packs go without a trace: so do the folders that we made on the way to ours, and no others."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import click
import pytest

from agent_assistant.base.locations import config_folder, data_folder
from agent_assistant.cli import seating
from agent_assistant.packs import own_folders
from tests.files import SMALL_PACK, commit, remove, snapshot, write

REMOVE, UNINSTALL = ("pack", "remove", "kit"), ("uninstall", "--all")
in_either_order = pytest.mark.parametrize("steps", [(REMOVE, UNINSTALL), (UNINSTALL, REMOVE)])


@pytest.fixture
def kit(tmp_path):
    commit(tmp_path / "kit", SMALL_PACK)
    return (tmp_path / "kit").as_uri()


@pytest.mark.parametrize("level", [None, 0, 1])
@pytest.mark.parametrize(
    "variables",
    [{}, {"XDG_CONFIG_HOME": "x/y/config", "XDG_DATA_HOME": "x/data"}, {"XDG_CONFIG_HOME": "x", "XDG_DATA_HOME": "x"}],
)
def test_the_folders_that_the_user_had_stay_and_no_others(run, home, kit, monkeypatch, variables, level):
    for name, place in (variables | {"XDG_CACHE_HOME": "cache", "XDG_STATE_HOME": "state"}).items():
        monkeypatch.setenv(name, str(home / place))
    for folder in () if level is None else (config_folder(), data_folder()):
        (folder, folder.parent)[level].mkdir(parents=True, exist_ok=True)
    before = snapshot(home)
    run("pack", "add", kit)
    run("pack", "remove", "kit")
    assert snapshot(home) == before


@pytest.mark.parametrize("is_pack_first", [True, False])
@in_either_order
def test_a_folder_that_an_assistant_shares_goes_with_the_last(run, home, kit, is_pack_first, steps):
    start = [("pack", "add", kit), ("install", "amp")]
    for words in (*(start if is_pack_first else reversed(start)), *steps):
        run(*words)
    assert snapshot(home) == {}


@in_either_order
def test_a_pack_that_was_added_and_installed_at_once(run, home, kit, steps):
    run("pack", "add", kit, "--install", "claude")
    for words in steps:
        run(*words)
    assert snapshot(home) == {}


def test_its_removal_does_not_bring_the_built_in_library(run, home, kit):
    run("pack", "add", kit, "--install", "claude")
    run("pack", "remove", "kit")
    run("install", "claude")
    assert list(home.glob(".claude/agents/*")) == []


def test_a_list_that_says_what_the_user_chose_stays(run, kit):
    run("pack", "remove", "builtin")
    run("pack", "add", kit, "--install", "claude")
    run("pack", "remove", "kit")
    run("uninstall", "--all")
    assert "builtin" not in run("pack", "list").stdout


def test_a_projects_pack_leaves_nothing_in_the_home(run, home, kit):
    run("pack", "add", kit, "--project")
    run("pack", "remove", "kit", "--project")
    assert snapshot(home) == {}


def test_the_folder_of_overrides_that_the_user_has_deleted(run, home):
    run("install", "claude")
    file = home / ".claude/agents/reviewer.md"
    file.write_bytes(file.read_bytes() + b"Be brief.\n")
    run("pack", "capture")
    remove(config_folder() / "overrides")
    run("uninstall", "--all")
    assert snapshot(home) == {}


def test_a_setting_that_is_refused_or_taken_back(run, home, kit):
    run("config", "set", "nothing", "claude", exit=2)
    assert snapshot(home) == {}
    for words in (("config", "set", "lead", "claude"), ("pack", "add", kit), REMOVE):
        run(*words)
    assert "claude" in run("config", "show").stdout
    run("config", "unset", "lead")
    assert snapshot(home) == {}


def test_what_another_program_has_put_there_since_stays(run, home, kit):
    run("pack", "add", kit)
    write(config_folder().parent, {"other/settings": "Theirs"})
    run("pack", "remove", "kit")
    assert [Path(path).name for path in snapshot(home)] == [".config", "other", "settings"]


def test_seats_that_were_remembered_at_a_runs_question(run, home, monkeypatch):
    monkeypatch.setattr(seating, "on_terminal", lambda: True)
    monkeypatch.setattr(click, "prompt", lambda *_, **__: "human")
    monkeypatch.setattr(click, "confirm", lambda *_, **__: True)
    seating.choose_seats({"lead": []})
    assert "no longer" in run("config", "unset", "lead").stdout
    assert snapshot(home) == {}


def test_a_projects_command_changes_our_folders_only_under_the_lock_of_the_home(run, home, kit, monkeypatch):
    def if_locked(action):
        def checked(*args):
            assert home in locked
            return action(*args)

        return checked

    @contextmanager
    def taking_turns(folder):
        locked.append(folder)
        yield
        locked.pop()

    locked = []
    monkeypatch.setattr(own_folders, "taking_turns", taking_turns)
    monkeypatch.setattr(shutil, "move", if_locked(shutil.move))
    monkeypatch.setattr(own_folders, "remove_if_unused", if_locked(own_folders.remove_if_unused))
    run("pack", "add", kit, "--project", "--install", "claude")
    run(*REMOVE, "--project")
    run(*UNINSTALL, "--project")
    assert snapshot(home) == {}
