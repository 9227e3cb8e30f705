"""Each way of setting the program up must run the main job, from outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import OUTER_ENV
from tests.files import commit, git, snapshot

pytestmark = pytest.mark.real

CHECKOUT = Path(__file__).parents[2]


def fetch(*command, **env):
    """pip needs the machine's registry settings. These commands never start the product."""
    subprocess.run(list(map(str, command)), env=OUTER_ENV | env, check=True)


@pytest.fixture
def clone(tmp_path):
    for name in git(CHECKOUT, "-c", "safe.directory=*", "ls-files", "-co", "--exclude-standard").decode().splitlines():
        if (CHECKOUT / name).exists():
            (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, tmp_path / "clone" / name)
    return tmp_path / "clone"


def check_main_job(program, home):
    subprocess.run([program, "install", "codex"], check=True)
    assert len(list(home.glob(".codex/agents/*.toml"))) == 27
    assert "skills match" in (home / ".codex/skills/cook-hard/SKILL.md").read_text()
    subprocess.run([program, "uninstall", "--all"], check=True)
    assert snapshot(home) == {}


def test_a_wheel(clone, home, tmp_path, run):
    fetch(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", clone)  # by way of the source archive
    shutil.rmtree(clone)
    fetch(sys.executable, "-m", "venv", tmp_path / "venv")
    fetch(tmp_path / "venv/bin/pip", "install", "--quiet", *tmp_path.glob("dist/*.whl"))
    program = tmp_path / "venv/bin/agent-assistant"
    check_main_job(program, home)
    # Its templates come compiled, and must give the same files as those of a checkout.
    assert list(tmp_path.glob("venv/lib/*/site-packages/agent_assistant/templates-for-jinja-*/*.py"))
    assert list(tmp_path.glob("venv/lib/*/site-packages/agent_assistant/templates-composed/agents/*"))
    subprocess.run([program, "install", "--all", "--with", "teams", "--with", "skills"], check=True)
    run("status", "--check")


@pytest.mark.parametrize("source", ["git+file://{}", "{}"], ids=["git URL", "clone"])
def test_pipx(clone, home, tmp_path, source):
    commit(clone, {})
    folders = {f"PIPX_{name}": str(tmp_path / name) for name in ("HOME", "BIN_DIR", "MAN_DIR", "COMPLETION_DIR")}
    fetch(sys.executable, "-m", "pipx", "install", source.format(clone), **folders)
    shutil.rmtree(clone)
    check_main_job(tmp_path / "BIN_DIR/agent-assistant", home)


def test_the_setup_script(clone, home, tmp_path):
    # This one starts the product too, so it gets the scratch home and only pip's own settings.
    listed = subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], env=OUTER_ENV, text=True)
    settings = (line.split("=", 1) for line in listed.splitlines())
    env = {f"PIP_{key.split('.')[-1].upper().replace('-', '_')}": value.strip("'") for key, value in settings}
    env |= {
        name: value
        for name, value in OUTER_ENV.items()
        if name.lower().endswith(("_proxy", "_cert_file", "_ca_bundle"))
    }
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(Path(sys.executable).resolve())
    subprocess.run([clone / "scripts/setup", "codex"], env=env | {"HOME": home, "PATH": tmp_path / "bin"}, check=True)
    program = clone / ".venv/bin/agent-assistant"
    assert f"{program} skills match" in (home / ".codex/skills/cook-hard/SKILL.md").read_text()
    subprocess.run([program, "uninstall", "--all"], check=True)
    assert snapshot(home) == {}


def test_the_benchmark_runs_both_tools_to_the_end(lab, clone):
    """No figure is judged. It makes its own scratch homes; `lab` is here to skip without npm or namespaces."""
    env = OUTER_ENV | {"PATH": f"{Path(sys.executable).parent}:{OUTER_ENV['PATH']}"}
    output = subprocess.check_output([clone / "scripts/benchmark", "install", "1"], env=env, text=True)
    assert output.count("x faster") == 10
    assert "uninstall --all" in output
