"""Whatever a file or an argument holds, the answer is a result or a message, and never a traceback."""

import json
import os
import shutil
import subprocess
from copy import deepcopy
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from agent_assistant.base.locations import config_folder
from agent_assistant.cli import cli
from tests.files import SMALL_PACK, commit, snapshot, write
from tests.system import needs_any_bytes, needs_sh

ODD = [None, True, 0, -1, 1e999, 10**30, "", "30s", "\ud83d", "a\0b", "~nobody/x", "\n", [], {}, [[]], [1], [None]]
ODD += [{"a": None}, [{"a": []}], {"\ud83d": "\udc00"}, {"": ""}, ["\ud83d"]]
SERVERS = {
    "a": {"command": "a", "args": ["b"], "env": {"A": "b"}, "env_vars": ["C"], "type": "stdio"},
    "b": {"url": "https://b.test", "headers": {"A": "b"}, "env_http_headers": {"B": "C"}, "bearer_token_env_var": "D"},
}
HOOKS = {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "a", "timeout": 5, "if": "b"}]}]}
HEADER = {"name": "a", "description": "b", "tools": ["Read"], "model": "opus", "paths": ["*.py"], "targets": ["*"]}
HEADER |= {"metadata": {"a": "b"}, "argument-hint": "c", "allowed-tools": ["Read"], "mcpServers": SERVERS}
PHASE = {"name": "a", "agent": "reviewer", "goal": "b", "exit": ["c"]}
ITEMS = dict.fromkeys(("agents/a.md", "commands/c.md", "rules/r.md", "skills/s/SKILL.md"), HEADER)
PACK_FILES = ITEMS | {
    ".mcp.json": {"mcpServers": SERVERS},
    "hooks/hooks.json": {"hooks": HOOKS},
    ".claude-plugin/marketplace.json": {"metadata": {"pluginRoot": "."}, "plugins": [{"name": "a", "source": "./"}]},
    "pack.toml": {"format": 1},
    "commands/t.toml": {"prompt": "a", "description": "b", "model": "c"},
    "teams/t.toml": {"lead": ["reviewer"], "executor": ["reviewer"], "reviewer": ["reviewer"], "keywords": ["a"]},
    "workflows/w.toml": {"description": "a", "phases": [PHASE], "variants": {}},
}
HOME_FILES = {f".claude/{path}": header for path, header in ITEMS.items()} | {
    ".claude.json": {"mcpServers": SERVERS},
    ".claude/settings.json": {"hooks": HOOKS},
    ".codex/config.toml": {"mcp_servers": SERVERS},
}
OUR_FILES = {
    "config.toml": {"format": 1, "seats": {"default": "claude"}, "llama": {"url": "http://localhost:1"}},
    "packs.toml": {"format": 1, "with": ["skills"], "packs": {"a": {"path": "a", "only": ["*"], "ref": ""}}},
    "packs.lock": {"format": 1, "packs": {"a": {"git": "a", "commit": "a" * 40}}},
}


def places(value, above=()):
    yield above
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*above, key))


def toml_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml_value(entry)}" for key, entry in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    return {None: "2020-01-01", 1e999: "inf"}.get(value) or json.dumps(value)


def spelled(path, value):
    if path.endswith(".json") or not isinstance(value, dict):
        return json.dumps(value)
    if path.endswith(".md"):
        return "---\n" + "".join(f"{json.dumps(key)}: {json.dumps(one)}\n" for key, one in value.items()) + "---\nText"
    return "".join(f"{json.dumps(key)} = {toml_value(entry)}\n" for key, entry in value.items())


def spoiled(path, document, place, odd):
    holder = parent = [deepcopy(document)]
    *above, last = (0, *place)
    for key in above:
        parent = parent[key]
    parent[last] = odd
    return {path: spelled(path, holder[0])}


def spoiled_files(files):
    spots = [(path, document, place) for path, document in files.items() for place in places(document)]
    wrong_shapes = st.builds(lambda spot, odd: spoiled(*spot, odd), st.sampled_from(spots), st.sampled_from(ODD))
    noise = st.sampled_from([b"\xff\xfea\0", b"caf\xe9", b"[" * 5000, b"a = " + b"[" * 5000, b"a = " + b"9" * 5000])
    return st.one_of(wrong_shapes, st.dictionaries(st.sampled_from(list(files)), noise, min_size=1, max_size=1))


def survives(*words):
    result = CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code in (0, 1, 2)
    assert "An argument, a file or" not in result.output  # the last resort, which cannot name the file


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


@given(files=spoiled_files(PACK_FILES))
def test_any_shape_in_a_pack(home, tmp_path, files):
    emptied(home)
    pack = write(emptied(tmp_path / "team"), SMALL_PACK | files)
    write(config_folder(), {"packs.toml": f"[packs.team]\npath = {json.dumps(str(pack), ensure_ascii=False)}\n"})
    survives("pack", "check", "team")
    survives("install", "claude", "codex", "--allow-programs")


@given(files=spoiled_files(HOME_FILES))
def test_any_shape_in_what_is_imported(home, tmp_path, files):
    write(emptied(home), files)
    survives("import", "codex" if ".codex/config.toml" in files else "claude", emptied(tmp_path / "mine"))


@given(files=spoiled_files(OUR_FILES))
def test_any_shape_in_our_own_settings(home, files):
    write(emptied(config_folder()), files | {"a/rules/r.md": "Text"})
    for words in ("config show", "config set lead codex", "pack list", "list rules", "pack remove a"):
        survives(*words.split())


@needs_any_bytes
def test_names_and_arguments_that_are_not_utf8(run, home, tmp_path):
    odd = os.fsdecode(b"caf\xe9")
    assert "not UTF-8" in run("pack", "add", write(tmp_path / odd, SMALL_PACK), "--name", "a", exit=2).stderr
    assert "not UTF-8" in run("config", "set", "default", f"cmd:{odd}", exit=2).stderr
    pack = write(tmp_path / "team", SMALL_PACK | {f"skills/notes/{odd}": "x"})
    assert "not UTF-8" in run("pack", "add", pack, exit=1).stderr
    assert "not UTF-8" in run("pack", "add", "builtin", "--exclude", f"[{odd}]*", exit=1).stderr
    assert snapshot(home) == {}


@needs_sh
@pytest.mark.parametrize(
    "line", ["run review --seat host >&-", "runs reply <&-", "run review <&-", "diff codex >&- 2>&-"]
)
def test_a_closed_stream_is_as_good_as_an_empty_one(line):
    commit(Path(), {"a.py": "a = 1\n"})
    write(Path(), {"a.py": "a = 2\n"})
    closed = subprocess.run(["sh", "-c", f"agent-assistant {line}"], capture_output=True, text=True)
    assert "Traceback" not in closed.stderr
    assert closed.returncode != 1 or "Error:" in closed.stderr
