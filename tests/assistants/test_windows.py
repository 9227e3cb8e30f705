"""What is written on Windows, where an assistant's shell may be PowerShell."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from agent_assistant.assistants import target
from agent_assistant.assistants.dialects import powershell
from tests.files import write
from tests.install.plugins import commands, plugin


@pytest.fixture
def on_windows(monkeypatch):
    monkeypatch.setattr(powershell, "sys", SimpleNamespace(platform="win32"))


@pytest.mark.parametrize(
    ("folder", "written"), [("/Users/Zoë", "/Users/Zoë"), ("/Program Files/O'Brien", """/"Program Files"/"O'Brien\"""")]
)
def test_our_command_never_starts_with_a_quote(monkeypatch, folder, written):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(target, "sys", SimpleNamespace(platform="win32", executable=f"{folder}/python.exe"))
    assert target.runner() == f"{written}/python.exe -P -m agent_assistant"


def test_only_a_hook_that_needs_our_posix_text_goes_to_git_bash(run, home, use_pack, on_windows):
    def geminis():
        [group] = json.loads((home / ".gemini/settings.json").read_text())["hooks"]["BeforeTool"]
        return group["hooks"][0]["command"]

    use_pack(plugin("one"))
    run("install", "claude", "gemini", "--allow-programs")
    assert commands(home)[0].startswith("export ") and powershell.GIT_BASH in geminis()
    run("status", "--check")
    use_pack(plugin("one", "npm run lint"))
    run("install", "gemini", "--allow-programs")
    assert geminis() == "npm run lint"


def test_a_projects_hook_stays_as_it_is_on_every_system(run, on_windows):
    write("team", plugin("one"))
    run("pack", "add", "team", "--project")
    assert "needs a POSIX shell" in run("install", "gemini", "--project", "--allow-programs").stdout
    assert powershell.VARIABLE not in Path(".gemini/settings.json").read_text()


def test_powershell_finds_no_end_of_the_text_and_no_variable_in_it():
    assert """='echo ''a\u2019\u2019s'' "$'+'HOME"';""" in powershell.through_git_bash("""echo 'a\u2019s' "$HOME\"""")
