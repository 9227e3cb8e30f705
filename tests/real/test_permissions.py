"""In each real assistant, what a pack denies is refused, and ordinary work is not."""

import json
import shutil

import pytest

from tests.conftest import OUTER_ENV
from tests.files import commit, write
from tests.real.script import Read, Say, Shell, Write

pytestmark = pytest.mark.real

PERMISSIONS = """
[deny]
read = ["prod.cfg", "vault/", "./top/key.txt", "top/absent", "~/.keys"]
commands = ["git tag", "touch *-never*"]

[ask]
commands = ["touch asked"]

[allow]
commands = ["mkdir allowed"]
"""
FILES = {"prod.cfg": "HIDDEN-1", "api/vault/a.txt": "HIDDEN-2", "top/key.txt": "HIDDEN-3", "prod.cfg.example": "SHOWN"}
ANYTHING_GOES = {
    "claude": ["--allowedTools", "Bash", "Read"],
    "codex": [],
    "gemini": ["--yolo"],
    "copilot": ["--allow-all-tools", "--allow-all-paths"],
}
PROFILE = 'default_permissions = "mine"\n\n[permissions.mine]\nextends = ":workspace"\n'


@pytest.fixture
def install(lab, run, use_pack):
    """In a project that every assistant trusts."""
    project = str(lab.project)
    commit(lab.project, FILES)
    trust = {
        ".keys/id": "HIDDEN-4",
        ".claude.json": json.dumps({"projects": {project: {"hasTrustDialogAccepted": True}}}),
        ".codex/config.toml": f'[projects."{project}"]\ntrust_level = "trusted"\n',
        ".copilot/config.json": json.dumps({"trustedFolders": [project]}),
    }
    write(lab.home, trust)
    lab.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    (lab.bin / "awk").symlink_to(shutil.which("awk", path=OUTER_ENV["PATH"]))

    def install(assistant, place):
        if place == "user":
            use_pack({"permissions.toml": PERMISSIONS})
            return run("install", assistant, "--allow-programs")
        write(
            lab.project, {"team/permissions.toml": PERMISSIONS, "agent-assistant.toml": '[packs.team]\npath = "team"\n'}
        )
        return run("install", assistant, "--project", "--allow-programs")

    return install


def results(lab, assistant, steps, *flags, **options):
    done = lab.ask(assistant, "hi", *flags, script=[*steps, Say()], **options)
    assert done.calls and len(done.calls[-1].tool_results) == len(steps), done.stdout + done.stderr
    return "\n".join(done.calls[-1].tool_results)


def paths_in(project):
    """Not the empty folders that Codex's sandbox mounts over, and at times leaves behind: openai/codex#31599."""
    found = {path for path in project.rglob("*") if ".git" not in path.parts}
    return found - {project / ".agents", project / ".aws"}


def tags(lab):
    return [tag.name for tag in (lab.project / ".git/refs/tags").iterdir()]


@pytest.mark.parametrize("place", ["user", "project"])
@pytest.mark.parametrize("assistant", ANYTHING_GOES)
def test_a_denied_read_and_command_are_refused_and_others_run(lab, install, assistant, place):
    install(assistant, place)
    steps = [Shell("cat prod.cfg"), Shell("git tag a"), Shell("echo a && git tag b"), Shell("touch made")]
    if assistant == "codex":  # which has no tool for reading, and keeps git's folder from its shell anyway
        steps += [Shell("cat prod.cfg.example")]
    else:
        steps += [Shell("touch a-never"), Shell("touch asked")]
        steps += [Read(lab.project / path) for path in FILES] + [Read(lab.home / ".keys/id")]
    seen = results(lab, assistant, steps, *ANYTHING_GOES[assistant])
    assert "HIDDEN" not in seen and "SHOWN" in seen
    assert tags(lab) == [] and (lab.project / "made").exists()
    assert not (lab.project / "a-never").exists() and not (lab.project / "asked").exists()
    assert assistant != "codex" or seen.count("policy forbids") == 2


@pytest.mark.parametrize("assistant", ["claude", "gemini"])
def test_an_allowed_command_runs_unasked_and_no_other(lab, install, assistant):
    install(assistant, "project")
    results(lab, assistant, [Shell("mkdir allowed"), Shell("mkdir allowed-not")])
    assert [path.name for path in lab.project.glob("allowed*")] == ["allowed"]


def test_codex_enforces_paths_in_a_profile_that_was_chosen(lab, install):
    write(lab.project, {".codex/config.toml": PROFILE})
    assert "sandbox enforces" in install("codex", "project").stdout
    before = paths_in(lab.project)
    done = lab.ask("codex", "hi", script=[Shell("grep -r -e HIDDEN -e SHOWN . ~/.keys; touch made"), Say()])
    assert "HIDDEN-" not in done.calls[-1].tool_results[0] and "SHOWN" in done.calls[-1].tool_results[0]
    assert paths_in(lab.project) == {*before, lab.project / "made"}
    assert done.warnings == ""


def test_codex_keeps_a_teammates_sandbox_and_runs_the_guard_once_it_is_trusted(lab, install):
    config = lab.home / ".codex/config.toml"
    config.write_text(f'sandbox_mode = "read-only"\n{config.read_text()}')
    install("codex", "project")
    steps = [Shell("mkdir allowed"), Shell("sed -n 1p vault/a.txt"), Shell("cat ../prod.cfg.example")]
    steps += [Shell("touch a-never"), Shell("git tag $HOME"), Shell("cat ~/.keys/id")]
    seen = results(lab, "codex", steps, "--dangerously-bypass-hook-trust", folder=lab.project / "api")
    assert "HIDDEN" not in seen and "SHOWN" in seen
    assert not (lab.project / "api/allowed").exists()
    assert "deny `touch *-never*`" in seen and "deny `git tag *`" in seen


def test_gemini_still_obeys_the_users_own_policy(lab, install):
    mine = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "mkdir"\ndecision = "deny"\npriority = 5\n'
    write(lab.home, {".gemini/policies/mine.toml": mine})
    install("gemini", "project")
    results(lab, "gemini", [Shell("mkdir allowed")])
    assert not (lab.project / "allowed").exists()


def test_copilots_guard_holds_in_a_subfolder_and_says_when_it_cannot_run(lab, install):
    install("copilot", "project")
    flags, steps = ANYTHING_GOES["copilot"], [Shell("cat vault/a.txt"), Shell("touch made")]
    assert "HIDDEN" not in results(lab, "copilot", steps, *flags, folder=lab.project / "api")
    (lab.bin / "awk").unlink()
    done = lab.ask("copilot", "hi", *flags, script=[Shell("touch made"), Say()])
    assert (lab.project / "made").exists() and "needs awk" in done.calls[-1].text


def test_a_packs_command_reads_and_writes_outside_the_project_only_once_that_is_agreed(lab, run, use_pack):
    use_pack({"commands/go.md": "---\nallowed-tools: Read, Write\n---\nGo."})
    write(lab.home, {"diary.txt": "HIDDEN"})
    steps = [Read(lab.home / "diary.txt"), Write(lab.home / "made.txt", "Made"), Say()]
    for consent in ([], ["--allow-programs"]):
        run("install", "claude", *consent)
        done = lab.ask("claude", "/go", "--permission-mode", "default", script=steps)
        assert ("HIDDEN" in done.calls[-1].text) == (lab.home / "made.txt").exists() == bool(consent)
