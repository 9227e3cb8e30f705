"""Time `agent-assistant bundle` on 5,000 files, and its refusal of input past the limits."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = "def add(left, right):\n    return left + right  # a line of about the usual length\n" * 50


def fill(project, numbers):
    for number in numbers:
        file = project / f"src/package{number // 50}/module{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(SOURCE)


def measure(label, project, env, expected=0):
    command = [sys.executable, "-m", "agent_assistant", "bundle", "manifest.json", "-o", "bundle.md"]
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
        seconds.append(time.perf_counter() - start)
        assert done.returncode == expected, done.stderr
    print(f"{label}: {statistics.median(seconds):.2f} s (median of 5, with start-up)")


def main():
    with tempfile.TemporaryDirectory() as home:
        project = Path(home, "project")
        env = {"HOME": home, "PATH": os.defpath}
        fill(project, range(5000))
        (project / "manifest.json").write_text('{"title": "All", "files": [{"path": "src"}]}')
        (project / ".gitignore").write_text("".join(f"*.ext{number}\nfolder{number}/\n" for number in range(25)))
        measure(f"5,000 files of {len(SOURCE):,} bytes, outside git", project, env)
        subprocess.run(["git", "init", "-q"], cwd=project, env=env, check=True)
        measure("The same in git", project, env)
        with open(project / "src/dump.sql", "wb") as dump:
            dump.write(SOURCE.encode() * 2)
            dump.truncate(1 << 30)
        measure("Refusing them with a file of 1 GiB", project, env, expected=2)
        fill(project, range(5000, 25_000))
        measure("Refusing 25,000 files", project, env, expected=2)


if __name__ == "__main__":
    main()
