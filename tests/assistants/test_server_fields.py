"""Fields of servers and hooks that would mean something else, or nothing, in another assistant."""

import json

import pytest

from tests.assistants import oracle
from tests.assistants.test_programs import YES, entries, nested


@pytest.mark.parametrize(
    ("matcher", "expected"), [("idle_prompt", []), ("idle_prompt|permission_prompt", [None]), ("", [None])]
)
def test_gemini_gets_a_notification_hook_only_if_it_is_for_permissions(run, home, use_pack, matcher, expected):
    use_pack(nested({"command": "ring"}, event="Notification", matcher=matcher))
    run("install", "gemini", YES)
    assert [entry.get("matcher") for entry in entries(home, "gemini")] == expected


@pytest.mark.parametrize("matcher", ["", "*", "ToolPermission"])
def test_geminis_notification_hook_is_for_permissions_elsewhere(run, home, use_pack, matcher):
    use_pack(
        nested({"command": "ring"}, event="Notification", matcher=matcher) | {"written-for.toml": 'gemini = ["*"]'}
    )
    run("install", "claude", "gemini", YES)
    assert [entry["matcher"] for entry in entries(home, "claude")] == ["permission_prompt"]
    assert [entry.get("matcher", "") for entry in entries(home, "gemini")] == [matcher]


URL = {"url": "https://db.example/mcp"}
COMMAND = {"command": "db"}


def server(home, assistant):
    return oracle.server_of(assistant, oracle.load(home, assistant, "server"))


@pytest.mark.parametrize("origin", ["claude", "codex"])
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (URL | {"env": {"DEBUG": "1", "KEY": "${KEY}"}}, URL),
        (URL | {"command": "db", "args": ["-v"], "cwd": "/srv"}, URL),
        (URL | {"command": "db", "type": "stdio"}, COMMAND),
        (COMMAND | {"headers": {"A": "b"}, "oauth": {"clientId": "app"}}, COMMAND),
    ],
)
def test_codex_gets_no_field_of_the_other_transport(run, home, use_pack, origin, fields, expected):
    use_pack({".mcp.json": json.dumps({"db": fields}), "written-for.toml": f'{origin} = ["*"]'})
    run("install", "codex", YES)
    assert server(home, "codex") == expected


def test_an_editors_names_for_folders_become_ones_that_work(run, home, use_pack):
    args = ["--project", "${workspaceFolder}/src"]
    use_pack({"mcp.json": json.dumps({"servers": {"db": COMMAND | {"args": args, "cwd": "${workspaceFolder}"}}})})
    assert "VS Code" not in run("install", "claude", "codex", "gemini", "copilot", "cursor", YES).stdout
    for assistant in ("claude", "codex", "gemini", "copilot"):
        assert server(home, assistant)["args"] == ["--project", "./src"]
        assert server(home, assistant).get("cwd", ".") == "."
    assert server(home, "cursor")["args"] == args


@pytest.mark.parametrize("project", ["${workspaceFolder}", "${CLAUDE_PROJECT_DIR}"])
def test_a_server_that_starts_elsewhere_is_not_given_that_folder_as_the_project(run, home, use_pack, project):
    use_pack({".mcp.json": json.dumps({"db": COMMAND | {"args": [project], "cwd": "${userHome}/db"}})})
    run("install", "gemini", "codex", YES)
    assert server(home, "gemini") == COMMAND | {"args": ["${PWD}"], "cwd": "${HOME}/db"}
    assert server(home, "codex") is None


def extension(*excluded):
    servers = {"db": COMMAND | {"excludeTools": ["truncate"]}, "web": URL}
    return {"gemini-extension.json": json.dumps({"name": "kit", "mcpServers": servers, "excludeTools": excluded})}


@pytest.mark.parametrize("name", ["drop", "mcp_db_drop"])
def test_a_tool_that_an_extension_excludes_stays_off(run, home, use_pack, name):
    use_pack(extension(name, "mcp_other_query"))
    run("install", "claude", "codex", "gemini", YES)
    assert server(home, "gemini")["excludeTools"] == server(home, "codex")["disabled_tools"] == ["truncate", "drop"]
    assert ("web" in (oracle.load(home, "claude", "server") or {}).get("mcpServers", {})) == (name != "drop")


def test_a_server_whose_every_tool_is_excluded_is_off(run, home, use_pack):
    use_pack(extension("mcp_db_*"))
    run("install", "codex", YES)
    assert list(oracle.load(home, "codex", "server")["mcp_servers"]) == ["web"]


@pytest.mark.parametrize("name", ["write_file", "save_memory", "ShellTool"])
def test_an_extensions_exclusion_of_a_built_in_tool_keeps_no_server_out(run, home, use_pack, name):
    use_pack(extension("run_shell_command(rm -rf)", name))
    shown = run("install", "claude", YES).stdout
    assert "entry run_shell_command(rm -rf);" in shown and f"entry {name};" in shown
    assert "web" in oracle.load(home, "claude", "server")["mcpServers"]


@pytest.mark.parametrize("name", ["search", "execute", "edit"])
def test_an_excluded_tool_may_have_the_name_of_another_assistants_own(run, home, use_pack, name):
    use_pack(extension(name))
    run("install", "codex", YES)
    assert name in server(home, "codex")["disabled_tools"]
