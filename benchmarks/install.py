"""Time agent-assistant and rulesync in turn, on the same generated pack. Run it with `scripts/benchmark`.

    scripts/benchmark install [RUNS [CLONE...]]

Each CLONE of a public collection is also timed by itself, in the first six assistants.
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
CHECK = [PROGRAM, "status", "--check"]
IMPORT_CLICK = [sys.executable, "-c", "import click"]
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


def measure(command, home, folder=None, *, may_fail=False):
    """Seconds of wall time, and MB of peak memory."""
    env = {"HOME": str(home), "TMPDIR": str(home.parent), "PATH": str(BIN), "LANG": "C.UTF-8"}
    os.sync()  # so that no run waits for another's writes
    time.sleep(0.05)  # and none finds them too new to be sure of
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
    if status and not may_fail:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def medians(samples):
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def new_home(scratch, pack=None):
    home = Path(tempfile.mkdtemp(dir=scratch))
    if pack:
        measure([PROGRAM, "pack", "add", str(pack)], home)
        measure([PROGRAM, "pack", "remove", "builtin"], home)
    return home


def cases(install):
    """The first run of a command after a change works everything out. The next repeats its answer."""
    return {
        "fresh install": install,
        "install, first after that": install,
        "install, nothing changed": install,
        "status --check, first": CHECK,
        "status --check, nothing changed": CHECK,
    }


def side_by_side(scratch, scale, runs):
    pack = scratch / f"pack-{scale}"
    write_pack(pack, scale)
    samples = {}
    for _ in range(runs):
        ours, theirs = new_home(scratch, pack), new_home(scratch)
        mine = {case: measure(command, ours) for case, command in cases(INSTALL).items()}
        fresh, unchanged = measure(RULESYNC, theirs, pack), measure(RULESYNC, theirs, pack)
        for case, figures in mine.items():
            samples.setdefault(case, []).append((*figures, *(fresh if case == "fresh install" else unchanged)))
    files = [sum(len(names) for _, _, names in os.walk(home)) for home in (ours, theirs)]
    print(f"\n{sum(COUNTS.values()) * scale:,} items; files written: {files[0]:,} by us, {files[1]:,} by rulesync")
    for case, rows in samples.items():
        seconds, memory, their_seconds, their_memory = medians(rows)
        print(
            f"  {case:31} {seconds:.3f} s {memory:3.0f} MB   rulesync {their_seconds:.2f} s {their_memory:3.0f} MB"
            f"   {their_seconds / seconds:.1f}x faster"
        )


def alone(scratch, runs, pack=None):
    commands = {'python -c "import click"': IMPORT_CLICK}
    commands |= cases([PROGRAM, "install", "--all"])
    others = ["diff", "doctor", "list", "list commands"]
    others += [] if pack else ["--version", "--help", "show cook:hard", "pack check builtin"]
    commands |= {words: [PROGRAM, *words.split()] for words in (*others, "uninstall --all")}
    samples = {}
    for _ in range(runs):
        home = new_home(scratch, pack)
        for label, command in commands.items():
            may_fail = bool(pack) and command[1] in ("status", "doctor")  # as when a hook waits for consent
            samples.setdefault(label, []).append(measure(command, home, may_fail=may_fail))
    print(f"\n{pack.name if pack else 'The built-in library'}")
    for label, rows in samples.items():
        print("  {:31} {:.3f} s {:3.0f} MB".format(label, *medians(rows)))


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
        for pack in (None, *(Path(clone).resolve() for clone in sys.argv[2:])):
            alone(Path(scratch), runs, pack)


if __name__ == "__main__":
    main()
