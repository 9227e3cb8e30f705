"""The examples of docs/ci.md: real pre-commit installs the hooks from a git URL, and bash runs the action's steps."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from agent_assistant.runner.seats.config import set_value
from tests.ci.github import TOKEN, GitHub
from tests.ci.project import Project
from tests.conftest import OUTER_ENV
from tests.files import commit, write
from tests.real.model import Model
from tests.real.script import Say
from tests.real.test_setup import CHECKOUT, clone, fetch  # noqa: F401
from tests.runner.scripted import finding

pytestmark = pytest.mark.real


@pytest.fixture
def project(home, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/dirname").symlink_to(shutil.which("dirname", path=OUTER_ENV["PATH"]))  # for pre-commit's script
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    return Project(home, tmp_path)


def shown(name):
    return re.search(rf"(?s)```yaml\n(# {name}\n.*?)```", (CHECKOUT / "docs/ci.md").read_text("utf-8"))[1]


def test_pre_commit(project, clone, tmp_path, monkeypatch, run):  # noqa: F811
    config = shown(".pre-commit-config.yaml").replace("COMMIT", commit(clone, {}))
    config = config.replace("https://github.com/OWNER/agent-assistant", clone.as_uri())
    run("install", "claude", "--project")
    write(project.folder, {".pre-commit-config.yaml": config})
    project.git("add", "--all")
    project.commit({"app.py": "two\n"})
    project.git("push")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "store"))
    fetch(sys.executable, "-m", "pre_commit", "install-hooks", PRE_COMMIT_HOME=str(tmp_path / "store"))
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True)
    set_value("seats.default", project.seat)

    project.stage({"app.py": "BUG\n"})
    write(project.folder, {"app.py": "mended\n"})
    assert "F1 blocker app.py:1" in project.git("commit", "-m", "x", fails=True)
    assert project.turns()[0]["program"] == shutil.which("agent-assistant")  # the user's PATH, not the hook's

    project.stage({"app.py": "mended\n"})
    write(project.folder, {"app.py": "BUG again\n", "draft.py": "BUG\n"})
    project.git("commit", "-m", "A clean commit in a dirty tree")
    project.git("push")
    assert project.git("status", "--short").split() == ["M", "app.py", "??", "draft.py"]
    project.git("restore", "app.py")
    project.git("commit", "--allow-empty", "-m", "No change")
    project.git("push")

    project.git("switch", "-c", "work")
    project.commit({"new.py": "BUG\n"})
    assert "blocker new.py:1" in project.git("push", "origin", "work", fails=True)
    project.git("push", "--no-verify", "origin", "work")
    project.git("reset", "--hard", "main")
    project.commit({"other.py": "BUG\n"})
    assert "blocker other.py:1" in project.git("push", "--force", "origin", "work", fails=True)
    project.git("push", "origin", ":work")
    project.git("switch", "--orphan", "pages")
    project.commit({"page.py": "BUG\n"})
    project.git("switch", "main")
    assert "blocker page.py:1" in project.git("push", "origin", "pages", fails=True)
    project.commit({"fine.py": "fine\n"})
    assert "blocker page.py:1" in project.git("push", "origin", "main", "pages", fails=True)
    project.git("push", "--no-verify", "--force", "origin", "main~:refs/heads/pages")
    assert "blocker page.py:1" in project.git("-c", "push.default=matching", "push", "--force", fails=True)

    project.stage({".claude/agents/reviewer.md": "Edited.\n"})
    assert re.search(r"(?s)hook id: gate.*edited .*reviewer\.md", project.git("commit", "-m", "x", fails=True))


def test_the_action(project, clone, tmp_path):  # noqa: F811
    action = YAML(typ="safe").load(clone / "action.yml")
    _, install, review = action["runs"]["steps"]
    job = YAML(typ="safe").load(shown(".github/workflows/agent-assistant.yml"))["jobs"]["review"]
    inputs = {name: facts.get("default", "") for name, facts in action["inputs"].items()} | job["steps"][1]["with"]
    inputs |= {"github-token": TOKEN, "prompt": '"; touch ran; $(touch ran)'}
    values = {f"inputs.{name}": value for name, value in inputs.items()}
    values["steps.python.outputs.python-path"] = sys.executable

    def run_step(step, env):
        own = {name: values[value.strip("${ }")] for name, value in step["env"].items()}
        command = ["bash", "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(command, env=env | own, capture_output=True, text=True)

    base = project.git("rev-parse", "HEAD")
    modules = dict.fromkeys(("venv.py", "pip.py", "agent_assistant.py"), "open('ran', 'w')\n")
    head = project.commit(modules | {"app.py": "LIMIT = 10\n"})
    with closing(GitHub()) as github, closing(Model()) as model:
        variables = github.variables(tmp_path, base, head) | {"GITHUB_ACTION_PATH": str(clone)}
        installed = run_step(install, OUTER_ENV | variables)  # it needs the registry, and does not start the product
        assert installed.returncode == 0, installed.stderr
        values["steps.install.outputs.python"] = (tmp_path / "output").read_text().strip().removeprefix("python=")
        model.follow([Say({"summary": "Fine.", "examined": [*modules, "app.py"], "findings": [finding("note")]})])
        key = {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{model.url}/v1"}
        done = run_step(review, os.environ | variables | key)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "::notice title=F1 note,file=app.py,line=1" in done.stdout
    assert head in github.comments[0]["body"]
    assert not Path("ran").exists()
