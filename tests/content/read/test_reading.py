"""Items as people really write them."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from agent_assistant.assistants.dialects import syntax
from agent_assistant.assistants.dialects.reading import read_item
from agent_assistant.content.read import frontmatter
from agent_assistant.content.read.placeholders import substituter


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("description: Use when: tests fail", {"description": "Use when: tests fail"}),
        ("description: fix issue #12 fast", {"description": "fix issue #12 fast"}),
        ('description: "Quoted" at first only', {"description": '"Quoted" at first only'}),
        ('description: "a \\"b\\"" # why', {"description": 'a "b"'}),
        ("description: one\n  two: three", {"description": "one two: three"}),
        ("description: >-\n  one\n  two\nname: x", {"description": "one two", "name": "x"}),
        ("description: see\nhttps://example.com/a\nname: x", {"description": "see https://example.com/a", "name": "x"}),
        ("globs: **/*.ts", {"globs": "**/*.ts"}),
        ("argument-hint: [task]", {"argument-hint": "[task]"}),
        ("model: sonnet # cheap\n# a comment\n\nmaxTurns: 3", {"model": "sonnet", "maxTurns": 3}),
        ("tools:\n- Read\n- 'Grep'", {"tools": ["Read", "Grep"]}),
        ("tools: [Read, Grep]", {"tools": ["Read", "Grep"]}),
        ("metadata:\n  a: b\n  c:\n    - d", {"metadata": {"a": "b", "c": ["d"]}}),
        ("steps:\n  - label: a\n    agent: b", {"steps": [{"label": "a", "agent": "b"}]}),
        ("a: &x [1]\nb: *x", {"a": [1], "b": [1]}),
    ],
)
def test_a_header_is_read_as_its_author_meant(header, expected):
    assert frontmatter.parse(f"\n<!-- note -->\n--- \n{header}\n---\n\nBody\n") == (expected, "Body")


def test_a_rule_line_at_the_top_is_no_header():
    assert frontmatter.parse("---\nJust prose here.\n---\nMore")[0] == {}


texts = st.text() | st.lists(st.sampled_from([*"\"'\\:#-[{ \n\r\t", "---", "'''", '"""', "no", "1", "a"])).map("".join)


@given(texts)
def test_any_text_is_written_so_that_parsers_read_it_back(text):
    written = frontmatter.dump({"name": text}, "Body")
    assert YAML(typ="safe").load(written.split("---")[1]) == frontmatter.parse(written)[0] == {"name": text}
    assert tomllib.loads(syntax.dump("toml", "command", {"a": text}, text).decode()) == {
        "a": text,
        "prompt": f"{text}\n",
    }


def agent(text):
    return read_item("agent", "file-name", "agents/file-name.md", text)


def test_a_name_and_a_description_are_derived():
    assert (agent("# Finds bugs\nText").name, agent("# Finds bugs\nText").description) == ("file-name", "Finds bugs")
    assert agent("---\nName: Café Review Bot\n---\nText").name == "café-review-bot"
    assert agent("---\nname: 日本語\n---\nText").name == "日本語"
    assert [agent(f"---\nname: {name}\n---\nText").name for name in ("C", "C#", "C++")] == ["c", "csharp", "cpp"]
    assert len(agent(f"---\nname: {'long' * 30}\n---\nText").name) <= 64


@pytest.mark.parametrize(
    ("line", "tools"),
    [
        ("color: red", None),
        ("tools: []", ()),
        ("tools: Read, Grep", ("Read", "Grep")),
        ("Tools: [read_file, grep_search]", ("Read", "Grep")),
        ("tools: Read Bash(git log, git diff)", ("Read", "Bash(git log, git diff)")),
        ("tools: Read, Bash(echo $(date) Write x) Grep", ("Read", "Bash(echo $(date) Write x)", "Grep")),
        ("tools: [Read, Bash(a, Write, b)]", ("Read", "Bash(a, Write, b)")),
        ("tools: ['*']", None),
        ("tools: All", None),
        ("tools: [execute/runInTerminal]", ("Bash",)),
        ("tools: [codebase, execute/testFailure]", ("Read", "Grep", "Glob", "execute/testFailure")),
        ("disallowedTools: Write, Edit, Bash", ("Read", "Grep", "Glob", "WebFetch", "WebSearch")),
        ("readonly: Yes", ("Read", "Grep", "Glob", "WebFetch", "WebSearch")),
    ],
)
def test_tools_in_every_spelling(line, tools):
    assert agent(f"---\n{line}\n---\nText").allowed == tools


@pytest.mark.parametrize(
    ("file", "header", "trigger", "paths"),
    [
        ("a.md", "description: d", "always", ()),
        ("a.md", "paths: src/*.{ts,tsx}, docs/**", "paths", ("src/*.{ts,tsx}", "docs/**")),
        ("a.mdc", "globs: [*.ts, *.js]", "paths", ("*.ts", "*.js")),
        ("a.mdc", "globs: *.ts\nalwaysApply: True", "always", ()),
        ("a.mdc", "description: d\nglobs:", "request", ()),
        ("a.md", "root: true\nglobs: ['**/*']", "always", ()),
        ("a.md", "paths: src\\api\\**", "paths", ("src/api/**",)),
        ("a.instructions.md", "applyTo: ['*']", "always", ()),
        ("a.instructions.md", "applyTo: '**'", "always", ()),
    ],
)
def test_a_rules_scope(file, header, trigger, paths):
    rule = read_item("rule", "a", file, f"---\n{header}\n---\nText")
    assert (rule.trigger, rule.paths) == (trigger, paths)


def test_placeholders_go_longest_first_in_one_pass():
    fill = substituter({"{TOOL}": "codex", "~/.{TOOL}/": "/{HOME}/", "{HOME}": "/h"}, lambda name: f"${name}")
    assert fill("~/.{TOOL}/x {TOOL} ${HOME} {other} {COMMAND:a:b}") == "/{HOME}/x codex ${HOME} {other} $a:b"


@given(st.lists(st.tuples(st.sampled_from("'\""), st.text("a, #]:/*", max_size=4)), max_size=3), st.sampled_from(", ,"))
def test_a_list_of_quoted_words_is_read_as_yaml_reads_it(words, end):
    listed = "[" + "".join(f"\n  {quote}{word}{quote}," for quote, word in words).removesuffix(end) + " ]"
    assert frontmatter.parse(f"---\ntools: {listed}\n---\n")[0] == {"tools": YAML(typ="safe").load(listed)}
