"""Time agent-assistant and rulesync in turn, on the same generated pack. Run it with `scripts/benchmark`.

It needs Linux and npm. Both tools run in scratch homes, in a network namespace that has only loopback.
"""

import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STORE = Path(__file__).resolve().parents[1] / ".cache/rulesync"
PINNED = ["node@22.24.0", "rulesync@17.0.0"]
BIN = STORE / "node_modules/.bin"
PROGRAM = str(Path(sys.executable).with_name("agent-assistant"))
INSTALL = [PROGRAM, "install", "claude", "codex", "copilot", "cursor", "antigravity"]
RULESYNC = [str(BIN / "rulesync"), "generate", "-g", "-t", "claudecode,codexcli,copilotcli,cursor,antigravity-cli"]
RULESYNC += ["-f", "rules,commands,subagents,skills"]
COUNTS = {"subagents": 72, "commands": 50, "rules": 8, "skills": 40}
WORDS = "read the change and check each path that it touches for errors tests limits owners before you answer".split()  # noqa: SIM905


def write_pack(folder, scale):
    pick = random.Random(scale)
    for kind, count in COUNTS.items():
        for number in range(count * scale):
            name = f"{kind[:-1]}-{number}"
            header = ['targets: ["*"]', f"description: {' '.join(pick.choices(WORDS, k=12))}"]
            header += [f"name: {name}"] if kind in ("subagents", "skills") else []
            header += [f"root: {str(number == 0).lower()}"] if kind == "rules" else []
            steps = (f"## Step {step}\n\n{' '.join(pick.choices(WORDS, k=70))}: `make {step}`." for step in range(10))
            file = folder / ".rulesync" / kind / (f"{name}/SKILL.md" if kind == "skills" else f"{name}.md")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("---\n{}\n---\n\n{}\n".format("\n".join(header), "\n\n".join(steps)))


def measure(command, home, folder=None):
    """Seconds of wall time, and MB of peak memory."""
    env = {"HOME": str(home), "PATH": str(BIN), "LANG": "C.UTF-8"}
    start = time.perf_counter()
    process = subprocess.Popen(
        command,
        env=env,
        cwd=folder or home,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def medians(samples):
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def side_by_side(scratch, scale, runs):
    pack = scratch / f"pack-{scale}"
    write_pack(pack, scale)
    samples = {}
    for run in range(runs):
        ours, theirs = (Path(tempfile.mkdtemp(dir=scratch)) for _ in range(2))
        measure([PROGRAM, "pack", "add", str(pack)], ours)
        measure([PROGRAM, "pack", "remove", "builtin"], ours)
        for case, command in {
            "fresh install": INSTALL,
            "install, no change": INSTALL,
            "status": [PROGRAM, "status"],
        }.items():
            os.sync()  # so that neither tool waits for the other's writes
            mine = measure(command, ours)
            os.sync()
            samples.setdefault(case, []).append((*mine, *measure(RULESYNC, theirs, pack)))
        if not run:
            files = [sum(len(names) for _, _, names in os.walk(home)) for home in (ours, theirs)]
            print(
                f"\n{sum(COUNTS.values()) * scale:,} items; files written: {files[0]:,} by us, {files[1]:,} by rulesync"
            )
    for case, rows in samples.items():
        seconds, memory, their_seconds, their_memory = medians(rows)
        print(
            f"  {case:19} {seconds:.3f} s {memory:3.0f} MB   rulesync {their_seconds:.2f} s {their_memory:3.0f} MB"
            f"   {their_seconds / seconds:.1f}x faster"
        )


def alone(scratch, runs):
    commands = ["--version", "--help", "install --all", "install --all ", "status", "diff", "doctor", "list"]
    commands += ["list commands", "show cook:hard", "pack check builtin", "uninstall --all"]
    samples = {}
    for _ in range(runs):
        home = Path(tempfile.mkdtemp(dir=scratch))
        samples.setdefault('python -c "import click"', []).append(measure([sys.executable, "-c", "import click"], home))
        for command in commands:
            label = f"{command}(no change)" if command.endswith(" ") else command
            samples.setdefault(label, []).append(measure([PROGRAM, *command.split()], home))
    print("\nThe built-in library")
    for label, rows in samples.items():
        print("  {:26} {:.3f} s {:3.0f} MB".format(label, *medians(rows)))


def main():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        if not (BIN / "rulesync").exists():
            subprocess.run(["npm", "install", "--silent", "--prefix", STORE, *PINNED], check=True)
        unshare = shutil.which("unshare") or sys.exit("This needs Linux's `unshare`.")
        os.execv(unshare, [unshare, "--map-root-user", "--net", sys.executable, *sys.argv])
    runs = int(sys.argv[1]) if sys.argv[1:] else 7
    print(f"Medians of {runs} runs, on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        side_by_side(Path(scratch), 1, runs)
        side_by_side(Path(scratch), 10, runs)
        alone(Path(scratch), runs)


if __name__ == "__main__":
    main()
