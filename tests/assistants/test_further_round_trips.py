"""As test_meaning.py, for the set-ups of the further assistants, and for everyone's permissions."""

import json

import pytest
import tomlkit
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from agent_assistant.assistants.known import built_in
from tests.assistants import further_oracle as further
from tests.assistants import oracle
from tests.assistants.test_meaning import as_text, move_into_a_pack, some, table

YES = "--allow-programs"
TEXT = "Keep every change small."
LINES = ["git", "git push", "git push -f", "git pushy", "git status", "npm test", "npm test -w a", "npm ci", "rm -rf a"]
PREFIXES = st.sampled_from(["git", "git push", "git push -f", "npm", "npm test", "rm"])


def agents(assistant):
    base = {"name": "a", "description": "Helps", "body": TEXT}
    if assistant not in further.TOOLS:
        return table(base, model=st.just("fast"))
    names = st.sampled_from(sorted(further.TOOLS[assistant]))
    if assistant in further.HAVE_A_TABLE:
        words = st.sampled_from(further.STRICTEST_FIRST)
        keys = names | st.sampled_from(["*", "web*"])
        rules = st.dictionaries(keys, words | words.map(lambda word: {"*": word}), min_size=1, max_size=4)
        switches = st.dictionaries(keys | st.just("write"), st.booleans(), min_size=1, max_size=3)
        return table(base, permission=rules, tools=switches, mode=st.just("all"), steps=st.just(5))
    tools = some(further.TOOLS[assistant], least=1)
    denying = {"disallowedTools": tools} if assistant in further.CAN_DENY else {}
    return table(base, tools=tools, model=st.just("fast"), **denying)


def servers(assistant):
    allowed, denied, timeout, unit = further.SERVER_KEYS[assistant]
    tools = some(oracle.SERVER_TOOLS, least=1)
    optional = {allowed: tools, denied: tools, timeout: st.just(9000 // unit)}
    start, variables = {"command": "db", "args": ["--port", "1"]}, "env"
    if assistant in further.HAVE_A_TABLE:
        start, variables = {"type": "local", "command": ["db", "--port", "1"]}, "environment"
    elif assistant == "goose":
        start, variables = (
            {"enabled": True, "name": "db", "type": "stdio", "cmd": "db", "args": ["--port", "1"]},
            "envs",
        )
    elif assistant == "droid":
        start["type"] = "stdio"
    optional[variables] = st.just({"DEPTH": "1"})
    server = table(start, **{key: one for key, one in optional.items() if key}) | table(further.REMOTE[assistant])
    return server.map(lambda one: {further.SERVER_TABLES.get(assistant, "mcpServers"): {"db": one}})


@st.composite
def hook_tables(draw, assistant):
    tools = some(further.TOOLS[assistant], least=1).map("|".join)
    occasions = st.tuples(st.just("PreToolUse"), tools) | st.just(("SessionStart", "startup"))
    handlers = table({"type": "command", "command": "guard -q"}, timeout=st.just(7))
    if assistant == "kimi":  # which drops every hook if one has a key that it does not know
        handlers = st.fixed_dictionaries({"command": st.just("guard -q")}, optional={"timeout": st.just(7)})
    hooks = draw(st.lists(st.tuples(occasions, handlers), min_size=1, max_size=3, unique_by=lambda hook: hook[0]))
    if assistant == "kimi":
        return {"hooks": [handler | {"event": event, "matcher": matcher} for (event, matcher), handler in hooks]}
    events = {}
    for (event, matcher), handler in hooks:
        events.setdefault(event, []).append({"matcher": matcher, "hooks": [handler]})
    return {"hooks": events}


def set_ups(assistant):
    scope = {"paths": ["src/**"]} if assistant == "qwen" else {"inclusion": "fileMatch", "fileMatchPattern": ["src/**"]}
    command, keys = further.COMMANDS.get(assistant, ("Ship it", {}))
    hidden = {"disable-model-invocation": st.just(True)}
    kinds = {
        "instructions": lambda: st.just({"body": "ALWAYS-ON"}),
        "agent": lambda: agents(assistant),
        "rule": lambda: table(scope | {"body": TEXT}),
        "command": lambda: st.one_of(
            table({"description": "Ships", "body": body}, **hidden | {key: st.just(keys[key]) for key in keys})
            for body in (command, "Ship $ARGUMENTS")
        ),
        "skill": lambda: table(
            {"name": "s", "description": "Notes", "body": TEXT}, metadata=st.just({"n": 1}), **hidden
        ),
        "server": lambda: servers(assistant),
        "hook": lambda: hook_tables(assistant),
    }
    return st.fixed_dictionaries({kind: make() for kind, make in kinds.items() if further.file_of(assistant, kind)})


def as_files(assistant, set_up):
    documents = {}
    for kind, document in set_up.items():
        documents.setdefault(further.file_of(assistant, kind), {}).update(document)
    return {path: as_text(path, document) for path, document in documents.items()}


def test_the_oracles_know_every_assistant():
    assert {*oracle.FILES, *further.FILES} == {*built_in()}


@pytest.mark.parametrize("source", further.FILES)
@settings(max_examples=8, phases=[Phase.generate])  # shrinking whole runs takes minutes
@given(data=st.data())
def test_a_set_up_goes_back_whole_and_gains_nothing_in_claude_code(run, home, tmp_path, source, data):
    mine = data.draw(set_ups(source))
    move_into_a_pack(run, home, tmp_path, source, as_files(source, mine))
    run("install", source, "claude", YES)

    back = {kind: further.load(home, source, kind) for kind in mine}
    assert further.always_on(home, source).count("ALWAYS-ON") == 1
    for kind in mine.keys() & {"agent", "rule", "command", "skill"}:
        assert back[kind] == mine[kind]
    if "agent" in mine:
        assert oracle.deeds("claude", oracle.load(home, "claude", "agent")) <= further.deeds(source, mine["agent"])
    if "server" in mine:
        server = further.server_of(source, mine["server"])
        assert further.server_of(source, back["server"]) == server
        in_claude = oracle.server_of("claude", oracle.load(home, "claude", "server"))
        assert not in_claude or further.server_tools(source, server) == oracle.SERVER_TOOLS
    if "hook" in mine:
        assert further.hooks_of(source, back["hook"]) == further.hooks_of(source, mine["hook"])
        fired = {firing[0] for firing in oracle.firings("claude", oracle.load(home, "claude", "hook"))}
        assert fired - {"startup"} <= further.hooked_deeds(source, mine["hook"])


def permission_rules(assistant):
    """Rules for commands in each of its spellings, and others that only it may understand."""
    words = st.sampled_from(("deny", "allow") if assistant == "cursor" else further.STRICTEST_FIRST)
    if assistant == "codex":
        patterns = PREFIXES.map(str.split) | st.just([["git", "npm"], ["push", "ci"]])
        required = {"pattern": patterns, "decision": words.map(further.CODEX_WORDS.get)}
        return st.fixed_dictionaries(required, optional={"justification": st.just("It's ours")})
    if assistant == "gemini":
        required = {"decision": words.map(further.GEMINI_WORDS.get), "priority": st.sampled_from([100, 200])}
        shell = required | {"toolName": st.just("run_shell_command")}
        kinds = [shell | {"commandPrefix": PREFIXES}] * 3 + [shell | {"commandRegex": st.just("git .*-f")}, shell]
        return st.one_of(map(st.fixed_dictionaries, [*kinds, required | {"toolName": st.just("web_fetch")}]))
    if assistant == "cursor":
        patterns = st.sampled_from(["git", "npm", "git:push*", "git:push", "npm:test *"])
    elif assistant == "windsurf":
        patterns = PREFIXES
    else:
        patterns = st.builds(str.__add__, PREFIXES, st.sampled_from(["", " *", ":*"])) | st.just("git * -f")
    commands = patterns.map(f"{further.SHELLS[assistant]}({{}})".format)
    others = st.sampled_from(["Read(.env)", "Read(~/.ssh/**)", "Write(dist/**)", further.SHELLS[assistant]])
    return st.fixed_dictionaries({"decision": words, "rule": st.one_of(commands, commands, others)})


def as_permission_files(assistant, rules):
    """In two files, where it reads a folder."""
    path = further.PERMISSION_FILES[assistant]
    if "*" not in path:
        lists = {word: [one["rule"] for one in rules if one["decision"] == word] for word in further.STRICTEST_FIRST}
        return {path: json.dumps({"permissions": lists})}
    parts = {path.replace("*", name): part for name, part in (("a", rules[:3]), ("b", rules[3:])) if part}
    if assistant == "gemini":
        return {file: tomlkit.dumps({"rule": part}) for file, part in parts.items()}
    return {file: "".join(map(as_call, part)) for file, part in parts.items()}


def as_call(rule):
    arguments = ", ".join(f"{key}={json.dumps(value)}" for key, value in rule.items())
    return f"prefix_rule({arguments})\n"


def check_permissions(run, home, tmp_path, source, mine):
    move_into_a_pack(run, home, tmp_path, source, as_permission_files(source, mine))
    for said in json.loads(run("install", *further.PERMISSION_FILES, YES, "--json").stdout)["assistants"]:
        name = said["assistant"]
        rules = further.permissions(home, name)
        assert name != source or all(rule in rules for rule in mine)
        has_left_out = any(note["skipped"] and "allow" not in note["item"] for note in said["notes"])
        has_a_guard = (home / f".{name}/hooks.json").exists()  # test_guard.py tries that
        for line in LINES:
            meant, found = further.verdict(source, mine, line), further.verdict(name, rules, line)
            assert name != source or found == meant, line
            assert found != "allow" or meant == "allow", (name, line)
            assert meant != "deny" or found == "deny" or has_left_out or has_a_guard, (name, line)


@pytest.mark.parametrize("source", [name for name in further.PERMISSION_FILES if name not in further.HAVE_A_TABLE])
@settings(max_examples=12, phases=[Phase.generate])
@given(data=st.data())
def test_permissions_go_back_whole_and_allow_no_more_elsewhere(run, home, tmp_path, source, data):
    mine = data.draw(st.lists(permission_rules(source), min_size=2, max_size=6))
    check_permissions(run, home, tmp_path, source, mine)


def policy(decision, priority, **match):
    return {"toolName": "run_shell_command", "decision": decision, "priority": priority} | match


NO_FORCE = policy("deny", 100, commandRegex="git .*-f")
ANY_GIT = policy("allow", 100, commandPrefix="git")
FILLER = [policy("deny", 1, commandPrefix=word) for word in ("a", "b")]


@pytest.mark.parametrize(
    ("source", "mine"),
    [
        ("gemini", [NO_FORCE, ANY_GIT]),
        ("gemini", [ANY_GIT, NO_FORCE]),
        ("gemini", [policy("ask_user", 100, commandPrefix="git push"), ANY_GIT]),
        ("gemini", [ANY_GIT, *FILLER, NO_FORCE | {"priority": 200}]),
        (
            "codex",
            [*[{"pattern": ["git"], "decision": "allow"}] * 3, {"pattern": ["git", "push"], "decision": "prompt"}],
        ),
        ("cursor", [{"decision": "allow", "rule": "Shell(git:push *)"}]),
        ("cursor", [{"decision": "deny", "rule": "Shell(git:push*)"}]),
    ],
)
def test_a_limit_that_is_easily_missed_is_kept_or_reported(run, home, tmp_path, source, mine):
    """By a tie of priorities, in another file, or in a space."""
    check_permissions(run, home, tmp_path, source, mine)
