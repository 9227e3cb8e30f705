import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_assistant.base.errors import Failure
from agent_assistant.base.formats import format_of, keyed

json_format, toml_format = format_of(".json"), format_of(".toml")
SERVER = {"command": "docs", "args": ["--stdio"]}
TOML_DOCS, JSON_DOCS = ("mcp_servers", "docs"), ("mcpServers", "docs")
HOOK_AT = ("hooks", "PreCompact", "[]agent-assistant hook pre-compact")
HOOK = {"hooks": [{"type": "command", "command": "agent-assistant hook pre-compact"}]}


class Config:
    def __init__(self, format, text):
        self.format, self.text, self.undo = format, text, ""

    def read(self, address):
        return self.format.read(self.text.encode(), address)

    def write(self, address, value):
        return self._keep(*self.format.write(self.text.encode(), address, json.dumps(value), self.undo))

    def erase(self, address):
        return self._keep(*self.format.erase(self.text.encode(), address, self.undo))

    def edit(self, old, new):
        assert old in self.text
        self.text = self.text.replace(old, new)

    def _keep(self, data, undo):
        self.text, self.undo = data.decode(), undo
        return self.text


def test_a_top_level_key_after_dotted_keys_stays_at_the_top_level():
    config = Config(toml_format, 'agents.max_depth = 1\nmodel = "m"\n')
    config.write(("agents", "critic"), {"description": "d"})
    config.write(("agents", "max_threads"), 4)
    agents = {"max_depth": 1, "max_threads": 4, "critic": {"description": "d"}}
    assert tomllib.loads(config.text) == {"agents": agents, "model": "m"}


def test_a_table_is_written_as_a_person_would_in_the_files_line_ends():
    written = Config(toml_format, "a = 1\r\n").write(TOML_DOCS, SERVER | {"env": {"A B": "C:\\é"}})
    lines = ["a = 1", "", "[mcp_servers.docs]", 'command = "docs"', 'args = ["--stdio"]', r'env = { "A B" = "C:\\é" }']
    assert written == "\r\n".join(lines) + "\r\n"


def test_comments_after_and_inside_our_table_survive_its_removal():
    config = Config(toml_format, "a = 1\n")
    config.write(TOML_DOCS, SERVER)
    config.edit('"docs"\n', '"docs"  # slow\n')
    config.text += "# about profiles\n[profiles.x]\n"
    assert config.erase(TOML_DOCS) == "a = 1\n# slow\n# about profiles\n[profiles.x]\n"


def test_our_table_is_found_after_codex_rewrites_it_and_adds_tables_among_ours():
    config = Config(toml_format, "")
    config.write(TOML_DOCS, SERVER | {"env": {"A": "1"}})
    theirs = '[projects."/a.b"]\ntrust_level = "trusted"\n'
    config.edit('env = { A = "1" }\n', f'{theirs}\n[mcp_servers."docs".env]\nA = "1"\n')
    assert json.loads(config.read(TOML_DOCS)) == SERVER | {"env": {"A": "1"}}
    config.write(TOML_DOCS, {"url": "u"})
    assert config.text == f'[mcp_servers.docs]\nurl = "u"\n{theirs}'
    assert config.erase(TOML_DOCS) == theirs


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('[mcp_servers]\ndocs = { command = "x" }\nmine = {}\n', "[mcp_servers]\nmine = {}\n"),
        ('mcp_servers.docs.command = "x"\na = 1\nmcp_servers.docs.args = [\n  "y", # why\n]\n', "a = 1\n# why\n"),
        ("mcp_servers = { docs.a = 1, mine = {}, docs.b = { c = 2 } }\n", "mcp_servers = { mine = {} }\n"),
    ],
)
def test_our_key_is_replaced_and_erased_in_any_spelling(text, left):
    assert Config(toml_format, text).erase(TOML_DOCS) == left
    config = Config(toml_format, text)
    config.write(TOML_DOCS, SERVER)
    assert json.loads(config.read(TOML_DOCS)) == SERVER
    assert config.erase(TOML_DOCS) == left


@pytest.mark.parametrize("last", ["", ","])
def test_an_inline_table_over_several_lines_keeps_its_comments(last):
    toml, ours = format_of("config.toml"), {TOML_DOCS: json.dumps(SERVER)}
    mine = f"mcp_servers = {{\n  mine = {{ at = 07:32 }}{last} # one, two,\n}}\n".encode()
    written, undo = toml.write_all(mine, ours, "")
    assert toml.erase_all(written, ours, undo)[0] == mine
    formatted = f"mcp_servers = {{\n  mine = 1, # one, two,\n  docs = {{}}{last}\n}}\n".encode()
    assert toml.erase_all(formatted, ours, "")[0] == b"mcp_servers = {\n  mine = 1, # one, two,\n  \n}\n"


def test_text_that_looks_like_our_table_is_left_alone():
    text = 'notes = """\n[mcp_servers.docs]\ncommand = "x"\n"""\n# [mcp_servers.docs]\n'
    assert Config(toml_format, text).erase(TOML_DOCS) == text


def test_json_keeps_its_bom_indentation_and_comments():
    config = Config(json_format, '\ufeff{\n\t// mine\n\t"url": "http://x" // why\n}')
    assert config.write(("mcpServers", "docs"), {"command": "é"}) == (
        '\ufeff{\n\t// mine\n\t"url": "http://x", // why\n'
        '\t"mcpServers": {\n\t\t"docs": {\n\t\t\t"command": "é"\n\t\t}\n\t}\n}'
    )


def test_comments_that_the_user_adds_in_and_around_our_json_value_survive():
    config = Config(json_format, '{\n  "a": 1 // one\n}\n')
    config.write(("docs",), SERVER)
    config.edit('"command": "docs",', '"command": "docs", // two')
    config.write(("docs",), {"url": "u"})
    config.edit("}\n}", '}, "b": 2 // three\n}')
    left = config.erase(("docs",))
    assert all(comment in left for comment in ("// one", "// two", "// three"))
    assert (config.read(("a",)), config.read(("b",)), config.read(("docs",))) == ("1", "2", None)


def test_a_key_that_shares_our_line_is_not_pulled_into_a_comment():
    config = Config(json_format, '{ // note\n"docs": 1, "b": 2}')
    assert config.erase(("docs",)) == '{ // note\n "b": 2}'


def test_a_parent_that_we_created_stays_once_the_user_has_put_something_in_it():
    config = Config(json_format, "")
    config.write(JSON_DOCS, SERVER)
    config.text = json.dumps({"mcpServers": {"docs": SERVER, "mine": {}}})
    assert json.loads(config.erase(JSON_DOCS)) == {"mcpServers": {"mine": {}}}


def test_the_parents_that_we_created_go_after_the_assistant_reformats_the_file():
    config = Config(json_format, '{"model": "a"}')
    config.write(HOOK_AT, HOOK)
    config.text = json.dumps(json.loads(config.text) | {"model": "b"}, indent=4, sort_keys=True)
    assert config.erase(HOOK_AT) == '{\n    "model": "b"\n}'
    assert config.undo == ""


def test_the_parent_that_we_created_goes_after_the_user_removes_our_key():
    config = Config(json_format, "{ }")
    config.write(JSON_DOCS, SERVER)
    config.text = '{"mcpServers": {}}'
    assert config.erase(JSON_DOCS) == "{ }"


def test_a_hook_goes_after_the_users_own_and_is_replaced_in_place():
    theirs = {"hooks": [{"type": "command", "command": "agent-assistant hook pre-compact && say done"}]}
    original = json.dumps({"hooks": {"PreCompact": [theirs]}}, indent=2)
    config = Config(json_format, original)
    assert config.read(HOOK_AT) is None
    config.write(HOOK_AT, HOOK)
    config.write(HOOK_AT, HOOK | {"matcher": "auto"})
    assert config.text == json.dumps({"hooks": {"PreCompact": [theirs, HOOK | {"matcher": "auto"}]}}, indent=2)
    assert config.erase(HOOK_AT) == original


def test_a_server_or_hook_of_the_users_with_our_name_is_seen_so_that_it_can_stay():
    assert Config(toml_format, "[mcp_servers.docs]\nb = 1\na = 2\n").read(TOML_DOCS) == '{"a": 2, "b": 1}'
    assert Config(json_format, '{"mcpServers": {"d\\u006fcs": null}}').read(JSON_DOCS) == "null"
    assert json.loads(Config(json_format, json.dumps({"hooks": {"PreCompact": [HOOK]}})).read(HOOK_AT)) == HOOK


def test_writing_what_is_there_changes_nothing():
    text = "[mcp_servers.docs]\nargs=['--stdio']\ncommand='docs'"
    assert Config(toml_format, text).write(TOML_DOCS, SERVER) == text


@pytest.mark.parametrize(
    ("format", "data"),
    [(json_format, data) for data in (b'{"a": ', b"{,}", b'{"a": NaN}', b"{} /* x", b"{}{}", b"// x", b"[" * 9999)]
    + [(toml_format, data) for data in (b"a = ", b"[a]\n[a]\n", b'a = "\xe9"', "a = 1".encode("utf-16"))],
    ids=lambda each: repr(each)[:20],
)
def test_a_file_that_does_not_parse_is_refused(format, data):
    for action, arguments in ((format.read, ()), (format.write, ("1", "")), (format.erase, ("",))):
        with pytest.raises(Failure, match=r"is not valid (JSON|TOML): "):
            action(data, ("docs",), *arguments)


@pytest.mark.parametrize(
    ("format", "text", "address", "value", "cause"),
    [
        (json_format, "[]", JSON_DOCS, 1, "the top level is not a table"),
        (json_format, '{"mcpServers": null}', JSON_DOCS, 1, "mcpServers is not a table"),
        (json_format, '{"hooks": {"PreCompact": {}}}', HOOK_AT, HOOK, "hooks.PreCompact is not a list"),
        (json_format, "{}", HOOK_AT, {"command": "another"}, "would not read back"),
        (toml_format, "[[mcp_servers]]\n", TOML_DOCS, 1, "mcp_servers is not a table"),
        (toml_format, "", TOML_DOCS, {"a": None}, "TOML has no null"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(format, text, address, value, cause):
    with pytest.raises(Failure, match=cause):
        Config(format, text).write(address, value)


def test_an_edit_that_would_change_a_key_of_the_users_is_refused():
    careless = keyed.Editor("TOML", tomllib.loads, lambda *_: "docs = 1", lambda *_: "")
    with pytest.raises(Failure, match="another key would change"):
        careless.write(b"model = 'm'", ("docs",), "1", "")
    with pytest.raises(Failure, match="another key would change"):
        careless.erase(b"model = 'm'", ("docs",), "")


def test_a_damaged_undo_text_is_refused():
    with pytest.raises(Failure, match="damaged"):
        json_format.erase(b"{}", JSON_DOCS, "{")


strings = st.text(st.sampled_from("a \"'\\/*#,.=[]{}\n\r\t\x1b\x7f\u2028é😀"), max_size=6)
values = st.recursive(
    st.booleans() | st.integers(-9, 9) | st.just(1e30) | strings,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(strings, inner, max_size=2),
    max_leaves=4,
)


def one_of(*choices):
    return st.sampled_from(choices)


@st.composite
def toml_files(draw):
    value = one_of(
        *("1", "nan", "1979-05-27 07:32:00Z", '"a # \\" ]"', "'C:\\'", "{}", "{ a = [1, {b = '}'}], c.d = 2 }"),
        *('"""\n[servers.x]\n\\""" # """""', "'''\nx = 1\n''''", "[\n  1, # ]\n\n  [2],\n]", '""', "''"),
    )

    def pairs(*keys):
        return [f"{key}{draw(one_of(' = ', '='))}{draw(value)}" for key in keys if draw(st.booleans())]

    above, below = draw(
        one_of(
            *(([], []), (["servers.mine = 1"], []), (["servers.deep.mine = 1"], ["[servers.mine]"])),
            *(([f"servers = {table}"], []) for table in ("{}", "{ }", "{mine=1}", "{ deep = { a = 1 } , b.c = 2 }")),
            *(
                ([], headers)
                for headers in (["[servers]"], ["[ 'servers' . mine ]"], ["[servers.deep.z]", "[servers]"])
            ),
        )
    )
    statements = pairs("a") + above + pairs('"b.c"', "d . e")
    for header in below + draw(st.lists(st.just("[[list]]"), max_size=2)):
        statements += [header, *pairs("f", "g.h")]
    lines = [
        draw(one_of("", "", "  ", "\n", "# it's [x]\n")) + each + draw(one_of("", " ", ' # "')) for each in statements
    ]
    return "\n".join(lines) + draw(one_of("", "\n", "\n\n", "\n# end", "\n# a = 1\n", "\n  "))


@st.composite
def json_files(draw):
    gap = draw(one_of(one_of(""), one_of("", " ", "\n", "\n\t", "  \n  "), one_of("", "\n", ' // "c, \n', "/* ] */")))
    trailing = draw(one_of(one_of(""), one_of("", ",")))

    def spell(value):
        if not isinstance(value, dict | list):
            return json.dumps(value)
        if isinstance(value, dict):
            brackets, items = "{}", [f"{json.dumps(k)}{draw(gap)}:{draw(gap)}{spell(v)}" for k, v in value.items()]
        else:
            brackets, items = "[]", list(map(spell, value))
        inside = ",".join(draw(gap) + item + draw(gap) for item in items) + (draw(trailing) if items else "")
        return brackets[0] + inside + draw(gap) + brackets[1]

    def table(**optional):
        return st.fixed_dictionaries({}, optional=optional)

    hooks = table(Start=st.lists(values, max_size=2))
    tree = draw(table(a=values, servers=table(mine=values, deep=table(mine=values)), hooks=hooks, z=values))
    return draw(one_of(*[draw(gap) + spell(tree) + draw(gap)] * 6, "", "\n", " "))


KEYS = [("version",), ("top",), ("servers", "x"), ("servers", "y. z"), ("servers", "deep", "x"), ("new", "a", "b")]
ELEMENTS = [("hooks", "Start", "[]one"), ("hooks", "Start", "[]two"), ("hooks", "Stop", "[]one")]


@pytest.mark.parametrize(
    ("format", "files", "addresses"),
    [(toml_format, toml_files(), KEYS), (json_format, json_files(), KEYS + ELEMENTS)],
    ids=["toml", "json"],
)
@given(data=st.data())
def test_writing_and_erasing_in_any_order_gives_the_same_bytes_back(format, files, addresses, data):
    original = data.draw(one_of("", "\ufeff")) + data.draw(files).replace("\n", data.draw(one_of("\n", "\r\n")))
    config, ours = Config(format, original), {}
    for address in data.draw(st.lists(st.sampled_from(addresses), min_size=3, max_size=10)):
        if address in ours and data.draw(st.booleans()):
            del ours[address]
            config.erase(address)
        else:
            value = data.draw(values)
            ours[address] = [value, {"command": address[-1][2:]}] if address in ELEMENTS else value
            config.write(address, ours[address])
    for address in data.draw(st.permutations(list(ours))):
        assert config.read(address) == json.dumps(ours[address], sort_keys=True)
        config.erase(address)
        assert config.read(address) is None
    assert (config.text, config.undo) == (original, "")


@pytest.mark.parametrize(
    ("format", "files", "addresses"),
    [(toml_format, toml_files(), KEYS), (json_format, json_files(), KEYS + ELEMENTS)],
    ids=["toml", "json"],
)
@given(data=st.data())
def test_many_keys_at_once_give_the_same_bytes_back(format, files, addresses, data):
    original = data.draw(files).encode()
    text, undo, ours = original, "", {}
    for _ in range(3):
        drawn = data.draw(st.dictionaries(st.sampled_from(addresses), values, min_size=2))
        batch = {at: [value, at[-1][2:]] if at in ELEMENTS else value for at, value in drawn.items()}
        batch = {address: json.dumps(value, sort_keys=True) for address, value in batch.items()}
        text, undo = format.write_all(text, batch, undo)
        ours |= batch
        assert format.read_all(text, ours) == ours
    order = data.draw(st.permutations(list(ours)))
    for half in (order[::2], order[1::2]):
        text, undo = format.erase_all(text, half, undo)
    assert (text, undo) == (original, "")


def test_an_ignore_file_with_no_last_line_end_comes_back_when_our_lines_go_one_by_one():
    editor = format_of(".gitignore")
    data, undo = editor.write_all(b"build", {("!a",): "!a", ("!b",): "!b"}, "")
    for line in ("!b", "!a"):
        data, undo = editor.erase(data, (line,), undo)
    assert data == b"build"
