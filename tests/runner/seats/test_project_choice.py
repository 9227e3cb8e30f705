"""A seat stops where the project has chosen another provider. tests/real/test_more_seats.py has the real CLIs."""

import json
from pathlib import Path

import pytest

from agent_assistant.runner.seats.clis.opencode import OpenCode
from agent_assistant.runner.seats.contract import SeatFailed
from agent_assistant.runner.seats.registry import parse_seat
from tests.runner.scripted import git, write
from tests.runner.seats.turns import REQUEST

SERVER = "https://a:pw@team.test/v1"
OWN = {
    ".pi/agent/settings.json": {"defaultProvider": "mine", "defaultModel": "small"},
    ".qwen/settings.json": {"security": {"auth": {"selectedType": "openai"}}, "model": {"name": "small"}},
    ".qwen/.env": "OPENAI_BASE_URL=https://mine.test/v1",
    ".copilot/settings.json": {"model": "small"},
}
OTHER_CHOICES = [
    ("opencode", "opencode.json", {"model": "team/large"}),
    ("opencode", "opencode.jsonc", '// ours\n{"provider": {"mine": {"options": {"baseURL": "https://a.test"}}},}'),
    ("opencode", ".opencode/opencode.json", {"enabled_providers": ["team"]}),
    ("opencode", "opencode.json", {"disabled_providers": ["mine"]}),
    ("opencode", "opencode.json", {"default_agent": "ours", "agent": {"ours": {"model": "team/large"}}}),
    ("opencode", ".opencode/agents/build.md", "---\nmode: primary\nmodel: 'team/large'\n---\nBuild."),
    ("qwen", ".qwen/settings.json", {"model": {"name": "large"}}),
    ("qwen", ".qwen/settings.json", {"model": "large"}),
    ("qwen", ".qwen/settings.json", {"security": {"auth": {"selectedType": "anthropic"}}}),
    ("qwen", ".qwen/settings.json", {"modelProviders": {"openai": [{"id": "small", "baseUrl": SERVER}]}}),
    ("qwen", ".env", f"export OPENAI_BASE_URL='{SERVER}'\n"),
    ("pi", ".pi/settings.json", {"defaultProvider": "team"}),
    ("pi", ".pi/settings.json", {"enabledModels": ["team/*"]}),
    ("copilot", ".github/copilot/settings.local.json", {"model": "large"}),
    ("gemini", ".gemini/settings.json", {"security": {"auth": {"selectedType": "vertex-ai"}}}),
    ("gemini", ".gemini/.env", "GOOGLE_GENAI_USE_VERTEXAI=true\n"),
    ("gemini", ".env", f"GOOGLE_GEMINI_BASE_URL={SERVER}\n"),
]
NO_OTHER_CHOICES = [
    ("opencode", "opencode.json", {"model": "mine/small", "enabled_providers": ["team", "mine"]}),
    ("opencode", "opencode.json", {"provider": {"team": {"options": {"baseURL": SERVER}}}}),
    ("opencode", "opencode.json", {"provider": {"mine": {"options": {"timeout": 5}}}}),
    ("opencode", "opencode.json", {"provider": 1, "default_agent": [1], "enabled_providers": 1}),
    ("opencode", ".opencode/agents/docs.md", "---\nmodel: team/large\n---\n"),
    ("opencode", ".opencode/agents/build.md", "---\nmode: primary\n---\nmodel: team/large\n"),
    ("qwen", ".qwen/settings.json", {"modelProviders": {"openai": [1, {"id": "large", "baseUrl": SERVER}]}}),
    ("qwen", ".qwen/settings.json", "{broken"),
    ("qwen", ".env", "OPENAI_BASE_URL=https://mine.test/v1/\nANTHROPIC_BASE_URL=https://app.test\n"),
    ("pi", ".pi/settings.json", {"defaultProvider": "mine", "enabledModels": ["team/*", "mine/*"]}),
    ("copilot", ".github/copilot/settings.json", {"model": "small"}),
    ("gemini", ".gemini/settings.json", {"model": {"name": "large"}, "env": 1}),
    ("gemini", ".env", "GOOGLE_CLOUD_PROJECT=the-apps\nGOOGLE_GENAI_USE_VERTEXAI=false\n"),
]


def put(path, content):
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))


def objection(seat):
    try:
        parse_seat(seat).require_same_provider(REQUEST)
    except SeatFailed as error:
        return str(error)
    return ""


@pytest.fixture(autouse=True)
def own_settings(home, monkeypatch):
    for name, content in OWN.items():
        put(home / name, content)
    monkeypatch.setattr(OpenCode, "_settings", lambda *_: {"model": "mine/small"})


@pytest.mark.parametrize(("seat", "file", "content"), OTHER_CHOICES)
def test_another_choice_stops_a_seat_that_names_no_model(seat, file, content):
    put(file, content)
    said = objection(seat)
    assert f"{Path(file).name} chooses another" in said and "pw@" not in said
    if seat == "gemini":  # its models have the same names at each provider
        assert objection("gemini:large")
    else:
        assert f"as {seat}:" in said and not objection(f"{seat}:large")


@pytest.mark.parametrize(("seat", "file", "content"), NO_OTHER_CHOICES)
def test_settings_that_leave_the_code_with_the_users_provider_stop_nothing(seat, file, content):
    put(file, content)
    assert objection(seat) == ""


def test_what_outranks_the_project_by_hand_does_so_here(monkeypatch):
    put(".env", f"OPENAI_BASE_URL={SERVER}")
    put("opencode.json", {"model": "team/large"})
    monkeypatch.setenv("OPENAI_BASE_URL", "https://mine.test/v1")
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", '{"model": "mine/small"}')
    assert objection("qwen") == objection("opencode") == ""


def test_opencode_looks_up_to_the_top_of_the_repository_and_the_nearest_choice_wins(monkeypatch):
    git("init", "repo")
    write({"repo/a/app.py": ""})
    put("opencode.json", {"model": "team/large"})
    monkeypatch.chdir("repo/a")
    assert not objection("opencode")
    put("../opencode.json", {"model": "team/large"})
    assert objection("opencode")
    monkeypatch.setenv("MODEL", "mine/small")
    put("opencode.json", {"model": "{env:MODEL}"})
    assert not objection("opencode")
