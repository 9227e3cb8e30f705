"""A repeated answer is always the one that working it out again would give."""

import os
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from agent_assistant import __main__ as program
from agent_assistant.base.cache import answers, folders, stamps
from agent_assistant.base.locations import config_folder
from agent_assistant.cli import cli, recording
from tests.files import SMALL_PACK, commit, git, snapshot, write
from tests.system import WINDOWS, move_home

pytestmark = [
    pytest.mark.skipif(WINDOWS, reason="Windows gives no time of last change, so there is no cache"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning"),
]

NOT_REPEATED = 77
SHARED_TEMPORARY = tempfile.gettempdir()  # where the rules of the detector are compiled already
PACK = SMALL_PACK | {
    "skills/notes/count.sh": "git log --oneline\n",
    "rules/money.md": "---\npaths: ['pay/**']\n---\nUse cents.\n",
    ".mcp.json": '{"mcpServers": {"docs": {"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/bin/docs.sh"]}}}',
    "bin/docs.sh": "echo docs\n",
}
RIVAL = "---\nname: {}\ndescription: Mine\n---\nMine.\n"
NEW_FILES = {
    ".claude/agents/deep/mine.md": RIVAL.format("reviewer"),
    ".claude/skills/mine/SKILL.md": RIVAL.format("notes"),
    ".agents/skills/mine/SKILL.md": RIVAL.format("notes"),
    ".claude/CLAUDE.md": "Write plainly.\n",
    ".codex/AGENTS.override.md": "Mine.\n",
    ".claude/.agent-assistant.json.agent-assistant-tmp": "",
    ".config/agent-assistant/overrides/agents/reviewer.md": RIVAL.format("reviewer"),
    ".config/agent-assistant/assistants/odd/assistant.toml": "not a spec",
    "team/agents/new.md": RIVAL.format("new"),
    "team/skills/notes/more/new.txt": "More.\n",
    "team/node_modules/tool/index.js": "",
    "web/AGENTS.md": "For the web.\n",
    "web/CLAUDE.md": "For Claude.\n",
    "pay/SKILL.md": RIVAL.format("pay"),
    ".gitignore": "team/agents/\n",
    ".git/info/exclude": "AGENTS.md\nteam/rules/\n",
}


@pytest.fixture(autouse=True)
def temporary(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def keep_the_compiled_rules():
    """Here an uninstall does remove the caches, which are this test's own."""


def start(*words, only_if_repeated=False):
    """The whole program, in a fork, which is quicker than a new Python. Gives its output and exit code."""
    with tempfile.TemporaryFile() as output:
        if not (child := os.fork()):
            os._exit(_run_program(words, output, only_if_repeated))
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        return output.read().decode(), code


def _run_program(words, output, only_if_repeated):
    try:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
        sys.stdin, sys.stdout, sys.stderr = sys.__stdin__, sys.__stdout__, sys.__stderr__
        sys.argv = ["agent-assistant", *words]
        if only_if_repeated:
            recording.run_and_remember = lambda words: sys.exit(NOT_REPEATED)
        program.main()
    except SystemExit as end:
        return end.code
    except BaseException:
        traceback.print_exc()
    return 99


def repeated(*words):
    answer = start(*words, only_if_repeated=True)
    return None if answer[1] == NOT_REPEATED else answer


def worked_out(*words):
    result = CliRunner().invoke(cli, words, catch_exceptions=False)
    return result.output, result.exit_code


def settle(*commands):
    """Run them once the last change is too old to be doubtful."""
    time.sleep(stamps.TICK / stamps.SECOND * 1.2)
    for words in commands:
        start(*words)


def make_home(folder):
    write(folder / "team", PACK)
    write(config_folder(), {"packs.toml": f"[packs.team]\npath = '{folder / 'team'}'\n"})
    write(folder, {".claude.json": "{}", ".codex/config.toml": "# mine\n"})
    assert worked_out("install", "claude", "codex", "--allow-programs")[1] == 0
    return [("status", "--check"), ("install", "claude", "codex")]


def make_project(folder):
    files = {f"team/{name}": text for name, text in PACK.items()}
    commit(folder, files | {"AGENTS.md": "Ours.\n@docs/more.md\n", "docs/more.md": "More.\n", "pay/pay.py": ""})
    assert worked_out("pack", "add", "team", "--project")[1] == 0
    assert worked_out("install", "claude", "codex", "--project", "--allow-programs")[1] == 0
    return [("status", "--strict", "--project"), ("install", "--project")]


def edit_and_hide_it(path):
    before, data = path.stat(), path.read_bytes()
    path.write_bytes(data.swapcase())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def move_behind_a_link(path):
    path.symlink_to(path.rename(tempfile.mktemp(dir=os.environ["TMPDIR"])))


EDITS = {
    "edit, keeping the size and the time": edit_and_hide_it,
    "append": lambda path: path.write_bytes(path.read_bytes() + b"\n# more\n"),
    "delete": Path.unlink,
    "make executable": lambda path: path.chmod(0o755),
    "move behind a link": move_behind_a_link,
    "move its folder behind a link": lambda path: move_behind_a_link(path.parent),
    "rename": lambda path: path.rename(path.with_stem("renamed")),
}
changes = st.one_of(
    st.tuples(st.sampled_from(sorted(EDITS)), st.integers(0, 999)),
    st.tuples(st.just("create"), st.sampled_from(sorted(NEW_FILES))),
)


def make_change(folder, verb, which):
    if verb == "create":
        write(folder, {which: NEW_FILES[which]})
        return
    walk = os.walk(folder, followlinks=True)
    files = sorted(Path(parent, name) for parent, _, names in walk if "/.git" not in parent for name in names)
    file = files[which % len(files)]
    if file.parent != folder or "folder" not in verb:
        with suppress(FileNotFoundError):  # a link that an earlier change left dangling
            EDITS[verb](file)


@pytest.mark.parametrize("make", [make_home, make_project])
@settings(max_examples=8, phases=[Phase.generate])
@given(changes=st.lists(changes, min_size=3, max_size=3))
def test_the_cache_never_changes_a_result(make, changes, tmp_path_factory, monkeypatch):
    home, project = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("project")
    move_home(monkeypatch, home)
    monkeypatch.chdir(project)
    folder = home if make is make_home else project
    status, install = make(folder)
    settle(status, install)
    assert repeated(*status) == worked_out(*status)
    assert repeated(*install) == worked_out(*install)
    for verb, which in changes:
        make_change(folder, verb, which)
        for words in (status, install):
            if answer := repeated(*words):
                before = snapshot(folder, times=True)
                assert answer == worked_out(*words)
                assert snapshot(folder, times=True) == before
        start(*install)
        settle(status, install)


@pytest.mark.parametrize("make", [make_home, make_project])
def test_each_file_that_matters_is_watched(make, home):
    folder = home if make is make_home else Path.cwd()
    status, _ = make(folder)
    for name, text in NEW_FILES.items():
        settle(status)
        kept = {name: (folder / name).read_bytes() if (folder / name).exists() else None}
        write(folder, {name: text})
        assert repeated(*status) in (None, worked_out(*status)), name
        write(folder, kept)


def test_the_installed_program_repeats_without_importing_the_rest(home):
    status, _ = make_home(home)
    command = [sys.executable, "-X", "importtime", "-m", "agent_assistant", *status]
    settle()
    first, second = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert first.stdout == second.stdout == worked_out(*status)[0]
    assert "click" in first.stderr
    assert "click" not in second.stderr


def test_a_commit_of_other_files_leaves_the_gate_instant():
    status, _ = make_project(Path.cwd())
    settle(status)
    commit(Path.cwd(), {"pay/pay.py": "cents = 1\n", "src/new.py": ""})
    assert repeated(*status) == worked_out(*status)
    git(Path.cwd(), "rm", "--cached", "docs/more.md")
    write(Path.cwd(), {".git/info/exclude": "docs/\n"})
    assert repeated(*status) is None


def test_a_run_that_looked_for_secrets_is_repeated(home):
    status, _ = make_home(home)
    token = "ghp_" + "Zx81kQp0Lm3vB7nRt5YwC2dF9gH4jK6sA1eU"
    write(home, {"team/agents/keys.md": f"---\ndescription: Uses {token}\n---\nText"})
    settle()
    command = [sys.executable, "-X", "importtime", "-m", "agent_assistant", *status]
    shared = os.environ | {"TMPDIR": SHARED_TEMPORARY, "XDG_RUNTIME_DIR": os.environ["TMPDIR"]}
    first, second = (subprocess.run(command, capture_output=True, text=True, env=shared) for _ in range(2))
    assert "kingfisher" in first.stderr
    assert ("kingfisher" in second.stderr, second.stdout) == (False, first.stdout)


def test_a_failing_check_is_repeated_as_failing(home):
    status, _ = make_home(home)
    write(home, {".claude/agents/reviewer.md": "Edited"})
    settle(status)
    output, code = repeated(*status)
    assert ("edited" in output, code) == (True, 1)


def test_a_file_named_after_pythons_own_cache_is_watched(home):
    status, install = make_home(home)
    write(home, {"team/skills/notes/about-__pycache__.md": "Delete it.\n"})
    start(*install)
    settle(status)
    assert repeated(*status)
    write(home, {".claude/skills/notes/about-__pycache__.md": "Edited"})
    assert repeated(*status) is None


def test_it_is_not_trusted_across_a_setting_or_a_version(home, monkeypatch):
    status, _ = make_home(home)
    settle(status)
    monkeypatch.setenv("SOMETHING_ELSE", "1")
    assert repeated(*status)
    assert repeated("status") is None
    for name in ("CODEX_HOME", "XDG_CONFIG_HOME"):
        with monkeypatch.context() as other:
            other.setenv(name, str(home / "elsewhere"))
            assert repeated(*status) is None
    monkeypatch.setattr(answers, "__version__", "99.0")
    assert repeated(*status) is None


def test_it_is_not_trusted_across_a_change_of_code(home, tmp_path, monkeypatch):
    status, _ = make_home(home)
    write(tmp_path, {"a_library.py": "VERSION = 1\n"})
    monkeypatch.syspath_prepend(tmp_path)
    __import__("a_library")
    settle(status)
    assert repeated(*status)
    write(tmp_path, {"a_library.py": "VERSION = 2\n"})
    assert repeated(*status) is None
    del sys.modules["a_library"]


def test_a_doubtful_timestamp_keeps_the_answer_out(home, monkeypatch):
    status, _ = make_home(home)
    monkeypatch.setattr(stamps, "TICK", 3600 * stamps.SECOND)
    start(*status)
    assert repeated(*status) is None


@pytest.mark.parametrize(
    ("seconds_ago", "has_fractions", "is_doubtful"),
    [(0.01, True, True), (0.2, True, False), (2, False, True), (4, False, False), (-60, True, True)],
)
def test_which_timestamps_are_doubtful(seconds_ago, has_fractions, is_doubtful):
    changed = 1_800_000_000 * stamps.SECOND + has_fractions
    assert stamps.is_doubtful((changed,), changed + int(seconds_ago * stamps.SECOND)) == is_doubtful
    assert stamps.is_doubtful((0,), changed), "a file system without times"


def test_a_run_that_wrote_asked_or_failed_is_not_repeated(home):
    status, install = make_home(home)
    worked_out("uninstall", "claude", "codex")
    settle(install)
    worked_out("uninstall", "claude", "codex")
    assert repeated(*install) is None
    settle(install)
    write(home, {".codex/.agent-assistant.json": "damaged"})
    settle(status)
    assert repeated(*status) is None


def test_an_answer_that_could_not_be_written_is_not_kept(home):
    status, _ = make_home(home)
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "agent_assistant", *status]
    for _ in ("worked out", "repeated"):
        settle()
        ended = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
        assert (ended.returncode, ended.stderr) == (1, b"")
        after = subprocess.run(command, capture_output=True, text=True)
        assert (after.stdout, after.returncode) == worked_out(*status)
    os.close(writing)


def test_it_is_not_trusted_once_a_folder_cannot_be_written(home, monkeypatch):
    """As on a disk that has been mounted read-only, where every stamp stays the same."""
    status, _ = make_home(home)
    (home / ".codex/agents/reviewer.toml").unlink()
    settle(status)
    assert repeated(*status)
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: ".codex" not in str(path) and access(path, mode))
    assert repeated(*status) is None


def test_a_spec_that_appears_in_a_folder_that_was_there_is_noticed(home):
    status, _ = make_home(home)
    folder = write(config_folder() / "assistants/odd", {"README.md": ""})
    settle(status)
    write(folder, {"assistant.toml": "not a spec"})
    assert repeated(*status) is None


@pytest.mark.parametrize("runtime", ["{home}/missing/run", "."])
def test_a_runtime_folder_that_cannot_be_used_is_passed_over(home, monkeypatch, runtime):
    status, _ = make_home(home)
    monkeypatch.setenv("XDG_RUNTIME_DIR", runtime.format(home=home))
    before = snapshot(home), snapshot(Path.cwd())
    settle(status)
    assert repeated(*status)
    assert (snapshot(home), snapshot(Path.cwd())) == before


def test_an_uninstall_takes_away_what_a_run_without_a_runtime_folder_kept(home, temporary, tmp_path, monkeypatch):
    status, _ = make_home(home)
    settle(status)
    assert list(temporary.iterdir())
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    start("uninstall", "--all")
    assert not list(temporary.iterdir())


def test_it_is_safe_to_damage_or_delete_and_goes_with_an_uninstall(home, temporary):
    status, _ = make_home(home)
    before = snapshot(home, times=True)
    settle(status)
    assert snapshot(home, times=True) == before
    (file,) = temporary.glob("*cache*/*")
    write(folders.rules_folder(), {"rules": ""})
    whole = file.read_bytes()
    for damaged in (b"", b"[]", b"null", whole[:-9], whole.replace(b"up to date", b"up to late"), None):
        write(file.parent, {file.name: damaged})
        assert start(*status) == worked_out(*status)
    start("uninstall", "--all")
    settle(status, ("install", "claude", "--dry-run"))
    assert not list(temporary.iterdir())


def test_a_folder_that_others_can_write_is_not_used(home, temporary):
    status, _ = make_home(home)
    settle(status)
    (folder,) = temporary.iterdir()
    folder.chmod(0o777)
    assert repeated(*status) is None
    before = snapshot(folder, times=True)
    settle(("status",))
    assert snapshot(folder, times=True) == before
