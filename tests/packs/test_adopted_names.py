"""What a team has goes on being called by its name, and is given no second one."""

from pathlib import Path

import pytest

from tests.files import commit


@pytest.fixture
def adopt(run):
    def adopt(repository, *assistants):
        """What the import and the install print."""
        commit(Path.cwd(), repository)
        report = run("import", "--project", "ai").stdout
        report += run("install", *assistants, "--project").stdout
        run("status", "--check", "--strict", "--project")
        return report

    return adopt


@pytest.mark.parametrize(
    ("assistant", "path", "typed"),
    [
        ("opencode", ".opencode/commands/summarize.md", ["/summarize"]),
        ("copilot", ".github/prompts/sum_up.prompt.md", ["/sum_up"]),
        ("claude", ".claude/commands/ship/fast.md", ["/ship:fast"]),
        ("opencode", ".opencode/commands/ship/fast.md", []),
    ],
)
def test_the_command_to_try_is_called_as_its_file_is(adopt, assistant, path, typed):
    lines = adopt({path: "Do it.\n"}, assistant).splitlines()
    assert [line.partition("type: ")[2] for line in lines if "type: " in line] == typed
