"""The other real tests mean something only if the lab is closed and its steps do what they say."""

import pytest

from tests.real.lab import ASSISTANTS
from tests.real.script import Read, Say, Shell, Write

pytestmark = pytest.mark.real

ALLOW_WRITES = {
    "claude": ["--allowedTools", "Write,Bash"],
    "codex": ["--sandbox", "workspace-write"],
    "gemini": ["--yolo"],
    "copilot": ["--allow-all-tools"],
}


def test_only_loopback_and_the_built_path_can_be_reached(lab):
    routes = lab.run("cat", "/proc/net/route").stdout.splitlines()[1:]
    assert [route for route in routes if not route.startswith("lo\t")] == []
    assert lab.run("bash", "-lc", "echo $PATH").stdout.strip() == lab.env["PATH"]


@pytest.mark.parametrize("assistant", ASSISTANTS)
def test_steps_reach_each_assistants_own_tools(lab, assistant):
    note = lab.project / "note.txt"
    script = [Write(note, "marigold\n"), Shell("touch shell.txt"), Read(note), Say("finished")]
    done = lab.ask(assistant, "a distinctive prompt", *ALLOW_WRITES[assistant], script=script)
    assert "a distinctive prompt" in done.text
    assert "marigold" in done.calls[-1].tool_results[2]
    assert (lab.project / "shell.txt").exists()
    assert "finished" in done.stdout


@pytest.mark.parametrize("assistant", ASSISTANTS)
def test_an_empty_home_gives_no_warnings(lab, assistant):
    assert lab.first_request(assistant).warnings == ""
