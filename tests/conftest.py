"""Every test gets a scratch home, a cleared environment and a PATH that holds no assistant."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from agent_assistant.base.locations import config_folder
from agent_assistant.cli import cli
from agent_assistant.packs import installing
from agent_assistant.runner.seats.registry import SEATS
from tests.files import SMALL_PACK, write
from tests.system import NO_LINKS, SMALL_PROGRAMS, WINDOWS, NoLinks, makes_links, move_home, program, refuse_link

OUTER_ENV = dict(os.environ)  # for npm and pip, which need the machine's registry settings
SYSTEM_PROGRAMS = ("git", "sh", "bash", "env", "cat", "sleep", "touch", "true", "false", "echo", "rm", "ls")
WINDOWS_NEEDS = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except NoLinks:
        pytest.skip(NO_LINKS)


@pytest.fixture(scope="session")
def system_path(tmp_path_factory):
    """A PATH with this Python, agent-assistant and a few system programs."""
    scripts = Path(sys.executable).parent
    folder = tmp_path_factory.mktemp("bin")
    found = {name: shutil.which(name, path=OUTER_ENV["PATH"]) for name in SYSTEM_PROGRAMS}
    if WINDOWS:  # where git needs the files beside it
        for name, code in SMALL_PROGRAMS.items():
            program(folder / name, code)
        path = os.pathsep.join(map(str, (folder, scripts, Path(found["git"]).parent)))
        assert not any(shutil.which(name, path=path) for name in SEATS), f"An assistant is in {path}"
        return path
    for name, path in (found | {"agent-assistant": scripts / "agent-assistant", "python3": sys.executable}).items():
        (folder / name).symlink_to(path)
    return str(folder)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, system_path):
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name not in WINDOWS_NEEDS and not name.startswith(("PYTEST_", "WINE")):  # Wine finds its libraries by them
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", system_path)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")  # Git for Windows turns autocrlf on there
    move_home(monkeypatch, folder)
    if not makes_links():
        monkeypatch.setattr(os, "symlink", refuse_link)
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
    return folder


@pytest.fixture(autouse=True)
def keep_the_compiled_rules(monkeypatch):
    """They take seconds to compile, so an uninstall in one test must not take them from the others."""
    monkeypatch.setattr(installing, "remove_caches", lambda: None)


@pytest.fixture
def run():
    """Run agent-assistant in this process and check its exit code."""

    def run(*args, exit=0, input=None):
        result = CliRunner().invoke(cli, list(map(str, args)), input, catch_exceptions=False)
        assert result.exit_code == exit, result.output
        return result

    return run


@pytest.fixture
def use_pack(home, tmp_path):
    """Make these files the whole library, in place of the built-in pack. Call it again to change them."""

    def use_pack(files):
        write(config_folder(), {"packs.toml": f"[packs.team]\npath = '{tmp_path / 'team'}'\n"})
        return write(tmp_path / "team", files)

    return use_pack


@pytest.fixture
def pack(use_pack):
    return use_pack(SMALL_PACK)
