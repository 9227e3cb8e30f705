"""Each shortcut through a pack's text gives what the plain search would."""

import random
import re
from fnmatch import fnmatchcase

from agent_assistant.assistants.known import built_in, spec_of
from agent_assistant.base.secret_paths import SECRET_GLOBS, has_secret_name
from agent_assistant.content.screen.invisible import visible, visible_file
from agent_assistant.install.plugins import calls, references
from agent_assistant.install.plugins.signs import has_signs
from agent_assistant.install.plugins.texts import matches_at, places_of, spliced

CALLS = 'skill Skill agent subagent subagent_type agent_type agent_name a b-c é _ - : : = ( ` " * / / . GET page @ @a/'
PATHS = """$ ${ } % ~ ~/ / . ./ ../ ]( ) # a é http https: HOME $HOME .claude .agents /skills/ env: :- " PLUGIN_ROOT
    CLAUDE_PLUGIN_ROOT %PLUGIN_ROOT% CODEX_HOME ${extensionPath} ${CLAUDE_SKILL_DIR}
    @ skills/ rules/ /context/ /snippets/"""


def texts(words, *others):
    pick, pieces = random.Random(0), [*words.split(), *others]
    return ["".join(pick.choices(pieces, k=pick.randint(1, 14))) for _ in range(10_000)]


def spans(matches):
    return [found.span() for found in matches]


def test_the_hints_lead_to_every_call():
    forms = set()
    for text in texts(CALLS, *" " * 6, "\n"):
        plain = list(re.finditer(calls._CALL, text))
        forms |= {found.lastgroup for found in plain}
        assert spans(matches_at(calls._starts(text), calls._CALL, text)) == spans(plain), text
    assert forms == {"typed", "given", "mention", "noun", "full"}


def test_the_hints_lead_to_every_path():
    forms = set()
    for text in texts(PATHS, " ", " ", "\n"):
        plain = spans(re.finditer(references._REFERENCE, text))
        starts = [place for hint in references._HINTS for place in places_of(hint, text)]
        assert spans(matches_at(starts, references._REFERENCE, text)) == plain, text
        assert has_signs(text) or not plain, text
        forms |= {reference.form for _, _, reference in references.references_in(text)}
    assert forms == {"root", "skill", "home", "project", "link", "up", "top"}


def test_a_file_is_edited_by_characters_and_keeps_its_other_bytes():
    for data, edited in [
        ("é ../a.md".encode() + b" \xff", "é b.md".encode() + b" \xff"),
        ("é ../a.md".encode("utf-16"), "é b.md".encode("utf-16")),
    ]:
        [(start, end, _)] = references.references_in(data)
        assert spliced(data, ((start, end, "b.md"),)) == edited
    assert references.references_in(b"\0 ../a.md") == ()


def test_an_assistant_keeps_only_the_names_that_it_spells_as_they_are():
    for spec in map(spec_of, built_in()):
        assert spec.leaves_unchanged(["an-ordinary-name"])
        for name in ("a:b", *spec.builtin_commands, *spec.builtin_agents):
            spellings = {spec.command_name(name), spec.skill_name(name), spec.agent_name(name)}
            assert spellings == {name} or not spec.leaves_unchanged(["an-ordinary-name", name])


def test_a_name_is_secret_if_any_glob_fits():
    parts = " ".join(glob.strip("*") for glob in SECRET_GLOBS)
    pick = random.Random(0)
    for _ in range(2000):
        name = "".join(pick.choices([*parts.split(), *"aé._" * 5, ".ENV", "ID_RSA"], k=pick.randint(1, 3)))
        assert has_secret_name(name) == any(fnmatchcase(name.lower(), glob) for glob in SECRET_GLOBS), name


def test_a_file_loses_the_invisible_text_that_a_text_would():
    for text in texts("a é 漢 \u200b \u202e \ufe0f \U000e0041 \udce2 \udc80", "\n")[:2000]:
        data = text.encode(errors="surrogateescape")
        shown = visible(data.decode(errors="surrogateescape"))
        assert visible_file(data) == shown.encode(errors="surrogateescape"), data
    assert visible_file("a\u202eb".encode("utf-16")) == "ab".encode("utf-16")
