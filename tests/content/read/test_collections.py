"""Collections that are laid out oddly lose no item and gain none."""

import pytest

from agent_assistant.library.passed_over import passed_over
from tests.content.read.test_manifests import labels, load

CURSOR = {".cursor/rules/a.mdc": "A", ".cursor/rules/b.mdc": "B", ".cursor/commands/c.md": "C"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (CURSOR | {"old/x.mdc": "X"}, "command c,rule a,rule b,rule x"),
        (CURSOR | {"x.mdc": "X", "y.mdc": "Y"}, "rule x,rule y"),
        (CURSOR | {"web/rules/x.mdc": "X"}, "rule x"),
        (CURSOR | {".apm/instructions/i.instructions.md": "I", ".apm/skills/s/SKILL.md": "S"}, "rule i,skill s"),
        ({".apm/prompts/p.prompt.md": "P", "skills/s/SKILL.md": "S"}, "skill s"),
        ({".agent/rules/a.md": "A", ".agent/workflows/w.md": "W"}, "command w,rule a"),
        ({".agent/workflows/w.md": "W", "skills/s/SKILL.md": "S"}, "skill s"),
        ({".windsurf/workflows/w.md": "W", ".github/workflows/job.md": "J"}, "command w"),
    ],
)
def test_when_a_dot_folder_is_the_collection(tmp_path, files, expected):
    assert labels(load(tmp_path, files)) == expected


def test_a_stray_copy_does_not_replace_the_collections_rule(tmp_path):
    assert load(tmp_path, CURSOR | {"old/a.mdc": "Old"}).rules["a"].body == "A"


@pytest.mark.parametrize("older", [".agent/commands", ".agent/workflows", ".agents/workflows"])
def test_a_copy_in_the_older_folder_gives_way(tmp_path, older):
    files = {f"{older}/go.md": "Old", ".claude/commands/go.md": "New"}
    assert load(tmp_path, files).commands["go"].body == "New"


def test_items_of_a_dot_folder_that_are_passed_over_are_named_and_can_be_taken(tmp_path):
    files = CURSOR | {"rules/a.md": "A", ".claude/skills/s/SKILL.md": "S", ".github/bug.md": "No item"}
    [pack] = load(tmp_path, files).packs
    named = {note.item for note in passed_over(pack.contents)}
    assert named == {".cursor/rules/b.mdc", ".cursor/commands/c.md", ".claude/skills/s/SKILL.md"}
    assert labels(load(tmp_path, files, include=(".cursor/commands/c.md",))) == "command c,rule a"


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("rules/api/all.mdc rules/git/all.mdc rules/git/tags.mdc", "rule api-all,rule git-all,rule tags"),
        (".cursor/rules/all.mdc .cursor/rules/a/b/all.mdc", "rule a-b-all,rule all"),
        ("prompts/go/fix.prompt.md prompts/js/fix.prompt.md", "command go:fix,command js:fix"),
        ("en/rules/all.mdc zh/rules/all.mdc", "rule all"),
    ],
)
def test_files_of_one_name_in_category_folders_are_all_kept(tmp_path, paths, expected):
    assert labels(load(tmp_path, {path: path for path in paths.split()})) == expected


def test_a_filter_still_knows_such_files_by_their_plain_name(tmp_path):
    files = {"rules/api/all.mdc": "A", "rules/git/all.mdc": "B", "rules/x.mdc": "X"}
    assert labels(load(tmp_path, files, exclude=("all",))) == "rule x"
    assert labels(load(tmp_path, files, only=("all",))) == "rule api-all,rule git-all"
