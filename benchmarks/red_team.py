"""Whether three red-team reviewers take about as long as the slowest. Run: python benchmarks/red_team.py

Each reviewer is a program that sleeps and then approves. The time is that of the whole command, start-up included.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPEATS = 5
FILES = [f"src/file{number}.py" for number in range(100)]
APPROVAL = {"summary": "I traced file0.py.", "examined": FILES, "findings": []}


def seconds(project, *delays):
    seats = [f"--reviewer=cmd:sleep {delay}; cat approval.json" for delay in delays]
    command = [sys.executable, "-m", "agent_assistant", "run", "red-team", "src", *seats]
    env = {"HOME": str(project.parent), "PATH": os.defpath}
    began = time.perf_counter()
    subprocess.run(command, cwd=project, env=env, check=True, capture_output=True)
    return time.perf_counter() - began


def main(project):
    (project / "src").mkdir(parents=True)
    (project / "approval.json").write_text(json.dumps(APPROVAL))
    for name in FILES:
        (project / name).write_text("VALUE = 1\n" * 60)
    for label, delays in {"One reviewer of 3 s": (3,), "Three of 2, 2.5 and 3 s (7.5 s in all)": (2, 2.5, 3)}.items():
        median = statistics.median(seconds(project, *delays) for _ in range(REPEATS))
        print(f"{label}: {median:.2f} s (median of {REPEATS} runs over {len(FILES)} files)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve() / "project")
