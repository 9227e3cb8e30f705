"""The first release, run from this repository's history, makes what today's program has to carry on with."""

import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.real.store import unavailable

RELEASE = "59a4f050bc9b7bb3d89f1101934c6236cbc70b22"


@pytest.fixture(scope="session")
def released_source(tmp_path_factory):
    command = ["git", "archive", "--format=zip", RELEASE, "src", "templates", "code_assistants"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if done.returncode:
        unavailable(f"this clone lacks the first release, commit {RELEASE[:7]}; `git fetch --unshallow` gets it")
    folder = tmp_path_factory.mktemp("released")
    zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(folder)
    return folder / "src"


@pytest.fixture
def released(released_source):
    """Run the first release in the test's home and folder, check its exit code, and give what it printed."""

    def released(*args, exit=0, input=""):
        command = [sys.executable, "-m", "agent_assistant", *map(str, args)]
        env = os.environ | {"PYTHONPATH": str(released_source), "PYTHONUTF8": "1"}
        done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8", env=env)
        assert done.returncode == exit, done.stdout + done.stderr
        return done.stdout

    assert released("--version").split() == ["agent-assistant", "0.1.0"]
    return released
