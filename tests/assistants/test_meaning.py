"""Whatever a user has in one assistant goes back there whole, and does no more in any other."""

import json
import shutil

import pytest
import tomlkit
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from agent_assistant.base.locations import config_folder
from tests.assistants import oracle
from tests.files import write

ASSISTANTS = list(oracle.FILES)
UNKNOWN = {"x_future": st.sampled_from(["on", 3, ["a"], {"b": False}])}
WORDS = st.lists(st.sampled_from(["-q", "a b", "it's", "$(id)", "$HOME", "; ls", ""]), max_size=3)


def table(required, **optional):
    return st.fixed_dictionaries({key: st.just(value) for key, value in required.items()}, optional=UNKNOWN | optional)


def some(values, least=0):
    return st.lists(st.sampled_from(sorted(values)), unique=True, min_size=least, max_size=4)


def agents(assistant):
    base = {"name": "a", "description": "Helps"}
    if assistant == "codex":
        return table(base | {"developer_instructions": "Text"}, sandbox_mode=st.just("read-only"))
    base["body"] = "Text"
    if assistant == "cursor":
        return table(base, model=st.just("fast")) | table(base | {"readonly": True, "permissionMode": "readonly"})
    tools = some(oracle.AGENT_TOOLS[assistant], least=1)
    if assistant == "claude":
        return table(base, tools=tools.map(", ".join), disallowedTools=tools.map(", ".join))
    return table(base, tools=tools)


def servers(assistant):
    allowed, denied, timeout, unit = oracle.SERVER_KEYS[assistant]
    optional = {
        allowed: some(oracle.SERVER_TOOLS),
        denied: some(oracle.SERVER_TOOLS, 1),
        timeout: st.just(9000 // unit),
    }
    optional |= {"cwd": st.just("/srv/my db")} if assistant not in ("claude", "cursor") else {}
    usual = {"claude": {"type": "stdio"}, "copilot": {"type": "local", "tools": ["*"]}}.get(assistant, {})
    fields = table({"command": "db", "args": ["--port", "1"]}, **{key: one for key, one in optional.items() if key})
    return fields.map(lambda found: usual | found)


@st.composite
def hook_tables(draw, assistant):
    timeout = {"timeoutSec" if assistant == "copilot" else "timeout": st.just(1500 if assistant == "gemini" else 7)}
    more = {
        "claude": {"args": WORDS, "if": st.just("Bash(rm *)"), "async": st.booleans()},
        "codex": {"async": st.booleans()},
    }
    typed = {} if assistant == "cursor" else {"type": "command"}
    handlers = table(typed | {"command": "guard"}, **timeout, **more.get(assistant, {}))
    if assistant == "copilot":
        handlers |= table(typed | {"bash": "guard -q"}) | WORDS.map(
            lambda args: typed | {"exec": "guard", "args": args}
        )
    tools = some({*oracle.HOOK_TOOLS[assistant].values()}, least=1).map("|".join)
    has_causes = assistant in ("claude", "codex", "gemini")
    causes = st.sampled_from(
        ["startup", "resume", "startup|resume"][: 2 if assistant == "gemini" else 3] if has_causes else [""]
    )
    events = {}
    for event, matchers in zip(oracle.events_of(assistant), (tools | st.just("*"), causes), strict=True):
        is_flat = assistant in ("copilot", "cursor") or (assistant == "antigravity" and event == "SessionStart")
        for matcher, handler in draw(st.lists(st.tuples(matchers, handlers), min_size=1, max_size=3, unique_by=repr)):
            entry = ({"matcher": matcher} if matcher else {}) | (handler if is_flat else {"hooks": [handler]})
            if entry not in events.setdefault(event, []):
                events[event].append(entry)
    return {"agent-assistant" if assistant == "antigravity" else "hooks": events}


def set_ups(assistant):
    scopes = {
        "claude": {"paths": ["src/**"]},
        "antigravity": {"trigger": "glob", "description": "Style", "globs": "src/**"},
        "copilot": {"applyTo": "src/**", "description": "Style"},
        "cursor": {"description": "Style", "globs": "src/**", "alwaysApply": False},
    }
    command = table({"description": "Ships", "prompt": "Ship {{args}} !{ls}"})
    if assistant == "claude":
        command = table(
            {"description": "Ships", "body": "Ship $ARGUMENTS"}, **{"disable-model-invocation": st.just(True)}
        )
    kinds = {
        "agent": agents(assistant),
        "rule": table(scopes.get(assistant, {}) | {"body": "Text"}),
        "command": command,
        "skill": table({"name": "s", "description": "Notes", "body": "Text"}, metadata=st.just({"n": 1})),
        "server": servers(assistant).map(
            lambda one: {"mcp_servers" if assistant == "codex" else "mcpServers": {"db": one}}
        ),
        "hook": hook_tables(assistant),
    }
    return st.fixed_dictionaries({kind: one for kind, one in kinds.items() if oracle.file_of(assistant, kind)})


def as_files(assistant, set_up):
    documents = {}
    for kind, document in set_up.items():
        documents.setdefault(oracle.file_of(assistant, kind), {}).update(document)
    return {path: as_text(path, document) for path, document in documents.items()}


def as_text(path, document):
    if "body" not in document:
        return tomlkit.dumps(document) if path.endswith(".toml") else json.dumps(document)
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in document.items() if key != "body")
    return (f"---\n{header}---\n" if header else "") + f"{document['body']}\n"


def empty(folder):
    shutil.rmtree(folder)
    folder.mkdir()


def move_into_a_pack(run, home, tmp_path, assistant, files):
    """Leave a home that has nothing but a pack, imported from these files."""
    empty(home)
    empty(tmp_path)
    write(home, files)
    run("import", assistant, tmp_path / "mine")
    empty(home)
    write(config_folder(), {"packs.toml": f"[packs.mine]\npath = '{tmp_path / 'mine'}'\n"})


@pytest.mark.parametrize("source", ASSISTANTS)
@settings(max_examples=15, phases=[Phase.generate])  # shrinking whole runs takes minutes
@given(data=st.data())
def test_a_set_up_goes_back_whole_and_gains_nothing_elsewhere(run, home, tmp_path, source, data):
    mine = data.draw(set_ups(source))
    always_on = {oracle.INSTRUCTIONS[source]: "ALWAYS-ON"} if source in oracle.INSTRUCTIONS else {}
    move_into_a_pack(run, home, tmp_path, source, as_files(source, mine) | always_on)
    run("install", "--all", "--allow-programs")

    for path, text in always_on.items():
        assert (home / path).read_text().count(text) == 1
    for kind, document in mine.items():
        back = oracle.load(home, source, kind)
        assert ({key: back[key] for key in document} if kind in ("server", "hook") else back) == document

    could = oracle.deeds(source, mine["agent"])
    offered, timeout, start = oracle.server_meaning(source, oracle.server_of(source, mine["server"]))
    for other in ASSISTANTS:
        can = oracle.deeds(other, oracle.load(home, other, "agent"))
        if other in oracle.AGENT_TOOLS:
            assert can <= could, other
        else:  # it has no lists. A shell can do anything, and without one an agent must not write.
            assert "shell" in could or can <= oracle.READING, other
        if server := oracle.server_of(other, oracle.load(home, other, "server")):
            assert oracle.server_meaning(other, server) == (
                offered,
                timeout if oracle.SERVER_KEYS[other][2] else 0,
                start,
            )
        fired, would = oracle.firings(other, oracle.load(home, other, "hook")), oracle.firings(source, mine["hook"])
        # A deed that the source has no tool for cannot be compared.
        comparable = {*oracle.HOOK_TOOLS[source], "startup", *(["resume"] if source != "cursor" else [])}
        assert {one for one in fired if one[0] in comparable} <= would, other


@pytest.mark.parametrize(
    ("file", "seconds"), [(".mcp.json", 600), (".cursor/mcp.json", 600), (".gemini/mcp.json", 0.6)]
)
def test_a_small_timeout_is_in_seconds_unless_its_assistant_has_a_unit(run, home, use_pack, file, seconds):
    use_pack({file: json.dumps({"mcpServers": {"db": {"command": "db", "timeout": 600}}})})
    run("install", "codex", "--allow-programs")
    assert tomlkit.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["db"]["tool_timeout_sec"] == seconds


@pytest.mark.parametrize(
    ("text", "installed"),
    [
        ("Fix $1 on $2.", "Fix $0 on $1."),
        ("Price $1 at $5, $1.50 or $10", "Price $0 at $5, $1.50 or $10"),
        ("Price $1 at \\$1 or $$1", "Price $0 at \\$1 or $$1"),
        ("Sum $1 with `awk '{print $2}'`", "Sum $0 with `awk '{print $2}'`"),
        ('```sh\nf() { echo "$1"; }\n```', '```sh\nf() { echo "$1"; }\n```'),
        ("---\nargument-hint: ISSUE\n---\n```sh\ngh issue view $1\n```", "```sh\ngh issue view $0\n```"),
    ],
)
def test_only_arguments_are_counted_from_zero(run, home, use_pack, text, installed):
    use_pack({".opencode/command/go.md": text})
    run("install", "claude")
    assert (home / ".claude/commands/go.md").read_text().endswith(f"---\n\n{installed}\n")


HINT = "---\nargument-hint: ISSUE BRANCH\n---\n"


@pytest.mark.parametrize(
    ("text", "installed"),
    [
        (HINT + "Fix $0 on $1, for $5.", "Fix $1 on $2, for $5."),
        ("Fix $ARGUMENTS[0] on $ARGUMENTS[1]: $ARGUMENTS", "Fix $1 on $2: $ARGUMENTS"),
        ("Fix $ARGUMENTS[0] on $1, for $5.", "Fix $1 on $2, for $5."),
        (HINT + "Fix $0 on $ARGUMENTS[1] by $2.", "Fix $1 on $2 by $3."),
        (HINT + "Fix $1 on $2.", "Fix $1 on $2."),
        (HINT + 'Fix $1.\n```sh\ncd "$(dirname "$0")"\n```', 'Fix $1.\n```sh\ncd "$(dirname "$0")"\n```'),
        ("The free plan costs $0 a month.", "The free plan costs $0 a month."),
    ],
)
def test_only_arguments_are_counted_from_one(run, home, use_pack, text, installed):
    use_pack({".claude/commands/go.md": text})
    run("install", "opencode")
    assert (home / ".config/opencode/commands/go.md").read_text().endswith(f"---\n\n{installed}\n")


def test_a_folder_of_commands_that_is_named_prompts_does_not_count_from_one(run, home, use_pack):
    use_pack({"commands/prompts/go.md": "Compare with $1"})
    run("install", "claude")
    assert (home / ".claude/commands/prompts/go.md").read_text().endswith("with $1\n")
