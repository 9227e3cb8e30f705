"""Time agent-assistant and `skills add` in turn, taking one skill of a large repository into two assistants.

    scripts/benchmark one_skill [CLONE [SKILL [RUNS]]]

Without a clone of wshobson/agents, a repository of its shape is generated. Both tools get the same file:// URL, whose
server allows what GitHub allows. It needs Linux, git and npm, and runs in a network namespace that has only loopback.
"""

import json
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

from install import PROGRAM, WORDS

STORE = Path(__file__).resolve().parents[1] / ".cache/skills-cli"
PINNED = ["node@22.24.0", "skills@1.5.18"]
BIN = STORE / "node_modules/.bin"
SKILL = "python-testing-patterns"
PLUGINS = 91


def write_collection(folder):
    """A marketplace of about 1,150 files and 11 MB."""
    pick = random.Random(0)
    words = [f"{word}{ending}" for word in WORDS for ending in range(40)]  # so that it compresses as prose does

    def write(path, text):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)

    def page(name):
        steps = (f"## Step {step}\n\n{' '.join(pick.choices(words, k=70))}" for step in range(20))
        return "---\nname: {}\ndescription: {}\n---\n\n{}\n".format(name, " ".join(WORDS), "\n\n".join(steps))

    plugins = [f"plugin-{number}" for number in range(PLUGINS)]
    for plugin in plugins:
        for manifest in (".claude-plugin", ".codex-plugin"):
            write(f"plugins/{plugin}/{manifest}/plugin.json", json.dumps({"name": plugin}))
        for name in ("agents/first", "agents/second", "commands/first"):
            write(f"plugins/{plugin}/{name}-{plugin}.md", page(f"{Path(name).name}-{plugin}"))
        for skill in (SKILL if plugin == plugins[0] else f"first-{plugin}", f"second-{plugin}"):
            for path in ("SKILL.md", "references/details.md", "references/patterns.md", "assets/example.md"):
                write(f"plugins/{plugin}/skills/{skill}/{path}", page(skill))
    listing = [{"name": plugin, "source": f"./plugins/{plugin}"} for plugin in plugins]
    write(".claude-plugin/marketplace.json", json.dumps({"name": "collection", "plugins": listing}))
    git(folder, "init", "--quiet")
    git(folder, "add", ".")
    git(folder, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "commit", "--quiet", "-m", "All")


def git(folder, *words):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", "-C", folder, *words], env=env, check=True)


def serve(clone, scratch):
    served = scratch / "agents.git"
    git(scratch, "clone", "--quiet", "--bare", "--no-local", clone, served)
    for feature in ("allowFilter", "allowAnySHA1InWant"):
        git(served, "config", f"uploadpack.{feature}", "true")
    return served.as_uri()


def measure(commands, scratch):
    """Seconds of wall time and of CPU, the server's included, and the home that they ran in."""
    home = Path(tempfile.mkdtemp(dir=scratch))
    env = {"HOME": str(home), "PATH": f"{BIN}:{scratch / 'bin'}", "LANG": "C.UTF-8", "DISABLE_TELEMETRY": "1"}
    if len(commands) > 1:  # `install` would bring the built-in library too, which is not the same job
        subprocess.run([PROGRAM, "pack", "remove", "builtin"], env=env, cwd=home, check=True, capture_output=True)
    os.sync()  # so that neither tool waits for the other's writes
    start, cpu = time.perf_counter(), 0
    for command in commands:
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, env=env, cwd=home, stdin=quiet, stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command} failed")
        cpu += usage.ru_utime + usage.ru_stime
    return time.perf_counter() - start, cpu, home


def skills_in(home):
    """The name of each skill's folder, for Claude Code and for Codex."""
    places = ((".claude",), (".codex", ".agents"))
    walks = ([one for top in tops for one in os.walk(home / top, followlinks=True)] for tops in places)
    return [[Path(folder).name for folder, _, files in walk if "SKILL.md" in files] for walk in walks]


def side_by_side(url, skill, runs, scratch):
    add = [PROGRAM, "pack", "add", url, "--only", skill]
    routes = {
        "skills add": [[BIN / "skills", "add", url, "--skill", skill, "-g", "-y", "-a", "claude-code", "codex"]],
        "pack add --install": [[*add, "--install", "claude", "codex"]],
        "pack add, then install": [add, [PROGRAM, "install", "claude", "codex"]],
    }
    samples = {route: [] for route in routes}
    for _ in range(runs):
        for route, commands in routes.items():
            wall, cpu, home = measure(commands, scratch)
            if skills_in(home) != [[skill], [skill]]:
                sys.exit(f"`{route}` installed {skills_in(home)}")
            samples[route].append((wall, cpu))
    theirs = statistics.median(wall for wall, _ in samples["skills add"])
    for route, rows in samples.items():
        wall, cpu = map(statistics.median, zip(*rows, strict=True))
        print(f"  {route:23} {wall:.3f} s   CPU {cpu:.3f} s   {theirs / wall:.1f}x")


def main(clone="", skill=SKILL, runs="15"):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        if not (BIN / "skills").exists():
            subprocess.run(["npm", "install", "--silent", "--prefix", STORE, *PINNED], check=True)
        unshare = shutil.which("unshare") or sys.exit("This needs Linux's `unshare`.")
        os.execv(unshare, [unshare, "--map-root-user", "--net", sys.executable, *sys.argv])
    print(f"Medians of {runs} runs, on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        (scratch / "bin").mkdir()
        (scratch / "bin/git").symlink_to(shutil.which("git"))
        if not clone:
            write_collection(clone := scratch / "collection")
        side_by_side(serve(Path(clone).resolve(), scratch), skill, int(runs), scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
