"""Prove a pack on the real assistants: `python scripts/check_pack.py PATH_OR_URL [ASSISTANT...]`.

It installs the pack into every assistant in a scratch home and uninstalls it again. Then it asks the four real CLIs
and Cursor's loader, in the tests' lab, what they loaded. Every item must be shown by the assistant or have been
reported as left out. Claude Code must offer from each whole plugin just what it offers with `--plugin-dir`, and no path
in an installed text may lead nowhere that leads to a file in the pack. Exits 1 otherwise.
The pack's servers and hooks get no consent, and are off with `--plugin-dir`, so none of its code runs.
"""

import itertools
import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import sys
import termios
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from agent_assistant.assistants.render import CALLED_BY_NAME
from agent_assistant.assistants.wanted import File
from agent_assistant.install.service import Job
from tests.conftest import SYSTEM_PROGRAMS
from tests.files import snapshot, write
from tests.real.lab import Lab
from tests.real.namespace import Namespace
from tests.real.script import Read, Say

FOR_PEOPLE = r"(?:\.plugin|-files/[^/]+)/(?:docs/|tests?/|examples/|\.)|/(?:README|CHANGELOG|CONTRIBUTING)[\w.-]*$"
KINDS = ("agent", "command", "rule", "skill")


def product(*words):
    done = subprocess.run([sys.executable, "-m", "agent_assistant", *words], input=b"", stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"agent-assistant {' '.join(words)} failed")
    return done.stdout


def letters(text):
    """Assistants strip comments from a rule, and we add backticks to it."""
    return re.sub(r"\W+", "", re.sub(r"(?s)<!--.*?-->", "", text))


def rules_in(call, rules):
    text = re.sub(r"\W+", "", call.text) + letters(call.text)
    return {rule.name for rule in rules if letters(rule.body) in text}


def named(pattern, text):
    return set(re.findall(pattern, text, re.M))


def matching_file(glob):
    path = re.sub(r"\{([^,}]*)[^}]*\}|\[(.)[^\]]*\]", lambda found: found[1] or found[2] or "", glob)
    return path.replace("**/", "").replace("**", "sample").replace("*", "sample").replace("?", "x").strip("/")


def claude(lab, rules, *more_flags, env=None):
    """A scoped rule shows itself once a matching file has been read."""
    reads = []
    for path in sorted({matching_file(rule.paths[0]) for rule in rules if rule.paths}, reverse=True):
        with suppress(OSError):  # it is a folder of another sample, which matches too
            reads.append(Read(write(lab.project, {path: "x\n"}) / path))
    flags = ("-p", "--output-format", "stream-json", "--verbose")
    done = lab.run("claude", *flags, *more_flags, input="hello", script=[*reads, Say()], timeout=600, env=env)
    start = json.loads(done.stdout.splitlines()[0])
    shown = {"agent": start["agents"], "command": start["slash_commands"], "skill": start["skills"]}
    return done, shown | {"rule": rules_in(done.calls[-1], rules)}


def codex(lab, rules):
    done = lab.first_request("codex")
    requests = {"initialize": {"clientInfo": {"name": "check", "version": "1"}}, "skills/list": {}}
    with lab.start("codex", "app-server", stderr=subprocess.DEVNULL) as server:
        for method, params in requests.items():
            print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
            reply = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)
    skills = {skill["name"] for skill in reply["result"]["data"][0]["skills"]}
    agents = named(r"^([\w-]+): \{", done.text)
    return done, {"agent": agents, "command": skills, "skill": skills, "rule": rules_in(done.calls[0], rules)}


def gemini(lab, rules):
    done = lab.first_request("gemini")
    agents, skills = (named(pattern, done.text) for pattern in (r"^- ([\w-]+) -> ", r"<name>([\w-]+)</name>"))
    commands = named(r"/([\w:-]+)", gemini_help(lab))
    return done, {"agent": agents, "command": commands, "skill": skills, "rule": rules_in(done.calls[0], rules)}


def gemini_help(lab):
    """Only its terminal interface lists commands."""
    trusted = {str(lab.home / ".gemini/agent-assistant-files"): "TRUST_FOLDER"}  # or it opens with a question
    write(lab.home, {".gemini/trustedFolders.json": json.dumps(trusted)})
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (2000, 200))
    terminal, screen = dict.fromkeys(("stdin", "stdout", "stderr"), theirs), b""
    command = [*lab.namespace.enter(lab.project), "gemini", "--skip-trust"]
    with subprocess.Popen(command, env=lab.env, start_new_session=True, **terminal) as process:
        for awaited, keys in ((b"Type your message", b"/help"), (b"/help", b"\r"), (b"Keyboard Shortcuts", b"")):
            while select.select([ours], [], [], 3 if awaited in screen else 60)[0]:  # until the screen is still
                screen += os.read(ours, 1 << 16)
            os.write(ours, keys)
        os.killpg(process.pid, signal.SIGKILL)
    return screen.decode(errors="replace")


def copilot(lab, rules):
    done = lab.first_request("copilot")
    skills = named(r"^  ([\w-]+) - ", lab.run("copilot", "skill", "list").stdout)
    agents = named(r"[\w-]+", lab.ask("copilot", "hello", "--agent", "_").stderr.partition("available:")[2])
    scoped = named(r"/([\w-]+)\.instructions\.md", done.text) & {rule.name for rule in rules if rule.paths}
    return done, {"agent": agents, "command": skills, "skill": skills, "rule": rules_in(done.calls[0], rules) | scoped}


def check_cli(lab, ask, job, goal):
    target = goal.target
    rules = [target.fill(item) for item in job.goals.rendering(target.sibling(target.name), frozenset()).loose()]
    rules = [item for item in rules if item.kind == "rule"]
    done, shown = ask(lab, rules)
    left_out = {note.item for note in target.notes if note.skipped}
    names = [(one.kind, one.label.partition(" ")[2]) for one in goal.wanted if one.outputs]
    expected = [(kind, CALLED_BY_NAME[kind](target.spec, name)) for kind, name in names if kind in CALLED_BY_NAME]
    expected += [("rule", rule.name) for rule in rules if rule.label not in left_out]
    missing = [f"{kind} {name}" for kind, name in expected if name not in shown[kind]]
    always = letters("".join(rule.body for rule in rules if rule.trigger == "always"))
    scoped = [rule for rule in rules if rule.trigger != "always" and letters(rule.body) not in always]
    reported = sum(label.partition(" ")[0] in KINDS for label in left_out)
    print(f"{target.spec.title}: {len(expected) - len(missing)} loaded, {reported} reported")
    if done.warnings:
        print(f"  it said: {done.warnings[:600]}")
    faults = [f"{label} is not loaded" for label in missing]
    faults += [f"rule {name} is always on" for name in rules_in(done.calls[0], scoped)]
    faults += dead_paths(job, goal)
    if plugins := [one.label.partition(" ")[2] for one in goal.wanted if one.kind == "plugin"]:
        [pack] = job.library.packs
        with_items = {one.label.partition(" ")[2].partition(":")[0] for one in goal.wanted if not one.outputs}
        faults += check_plugins(lab, [pack.plugins[name] for name in plugins], with_items, shown)
    return [f"{target.spec.title}: {fault}" for fault in faults]


def check_plugins(lab, plugins, with_items, shown):
    """Each plugin as we installed it, against its own folder. A start of Claude Code takes them all."""
    settings = write(lab.project.parent / "bare", {"settings.json": '{"disableAllHooks": true}'})
    flags = [word for plugin in plugins for word in ("--plugin-dir", without_programs(plugin, settings / "plugins"))]
    _, theirs = claude(lab, [], "--strict-mcp-config", *flags, env={"CLAUDE_CONFIG_DIR": settings})
    faults, differing, count = [], set(), 0
    offered, taken = (
        {name.partition(":")[0] for kind in CALLED_BY_NAME for name in one[kind]} for one in (shown, theirs)
    )
    faults += [f"plugin {name} offers nothing" for name in with_items - offered]
    if mended := [plugin for plugin in plugins if plugin.name in offered - taken]:
        print(f"  loaded only as we installed it: {', '.join(plugin.name for plugin in mended)}")
        differing |= {plugin.name for plugin in mended}
    for plugin, kind in itertools.product([one for one in plugins if one not in mended], CALLED_BY_NAME):
        ours, wanted = ({name for name in one[kind] if name.startswith(f"{plugin.name}:")} for one in (shown, theirs))
        faults += [f"{kind} {name} is offered only by --plugin-dir" for name in wanted - ours]
        faults += [f"{kind} {name} is not offered by --plugin-dir" for name in ours - wanted]
        differing |= {plugin.name} if ours != wanted else set()
        count += len(wanted) if kind != "skill" else 0  # a skill is listed as a command too
    print(f"  {len(plugins) - len(differing)} of {len(plugins)} plugins as with --plugin-dir ({count} items)")
    return faults


def without_programs(plugin, scratch):
    """A copy with nothing that could start. A marketplace's entry is the manifest of a plugin that has none."""
    copy = shutil.copytree(plugin.folder, scratch / plugin.name, ignore=shutil.ignore_patterns(".git"))
    for path in (".mcp.json", ".lsp.json", "hooks/hooks.json", "monitors/monitors.json", "settings.json"):
        (copy / path).unlink(missing_ok=True)
    for script in copy.glob("workflows/*.js"):  # each is offered as a command, but needs consent like a hook
        script.unlink()
    if "skills" in plugin.manifest and not (copy / ".claude-plugin/plugin.json").exists():
        # An entry for a marketplace's top gets only the skills that it lists, which --plugin-dir cannot say.
        for skill in {*copy.glob("skills/*/")} - {copy / path for path in plugin.manifest["skills"]}:
            shutil.rmtree(skill)
    manifest = {key: plugin.manifest[key] for key in ("name", "agents", "commands", "skills") if key in plugin.manifest}
    return write(copy, {".claude-plugin/plugin.json": json.dumps(manifest)})


def dead_paths(job, goal):
    """Judged from the files on disk, and not by the code that rewrote them."""
    root, [pack] = goal.target.root, job.library.packs
    held = {"/".join(path.split("/")[-depth:]) for path in pack.tree.sizes for depth in (1, 2)}
    dead_already = {
        path for file in pack.tree.sizes if file.endswith((".md", ".toml")) for path in dead_in(pack.tree.locate(file))
    }
    faults = []
    for one in goal.wanted:
        for file in (root / file.path for file in one.outputs if isinstance(file, File)):
            if (
                file.suffix in (".md", ".toml")
                and file.exists()
                and not re.search(FOR_PEOPLE, str(file.relative_to(root)))
            ):
                dead = dead_in(file, root) - dead_already
                if one.kind in CALLED_BY_NAME and file == root / one.outputs[0].path:
                    dead |= named(r"\$\{(?:CLAUDE_PLUGIN_ROOT|extensionPath)\}\S*", file.read_text(errors="replace"))
                ours = (path for path in dead if path[0] == "$" or "/".join(path.split("/")[-2:]) in held)
                faults += [f"{file.relative_to(root)} refers to {path}, which is not there" for path in ours]
    return faults


def dead_in(file, root=None):
    text, folder = Path(file).read_text(errors="replace"), Path(file).parent
    paths = named(r"\]\(([\w.][\w./-]*\.\w+)[)#]", text) | named(r"(?<![\w./])\.\./[\w./-]*\w", text)
    if root:
        start = rf"{re.escape(str(root))}|~/\.\w+/(?:skills|extensions|agent-assistant-files)"
        paths |= named(rf"(?:{start})/[\w./@-]*\w", text)
    return {path for path in paths if not os.path.exists(os.path.normpath(folder / os.path.expanduser(path)))}


def check_cursor(lab, goal):
    """Its loader gives counts alone, none for agents, and takes a skill inside a skill for another."""
    kinds, counts = Counter(one.kind for one in goal.wanted), lab.cursor_counts()
    skills = [one for one in goal.wanted if one.kind == "skill"]
    nested = sum(file.path.endswith("/SKILL.md") for one in skills for file in one.outputs[1:])
    loaded = counts["AgentSkillsCursorRulesService"]["skillCount"] - nested
    rules = counts["CursorPluginsAgentSkillsService"]["ruleCount"]
    reported = sum(note.skipped and note.item.partition(" ")[0] in KINDS for note in goal.target.notes)
    print(f"Cursor: {loaded + rules} loaded, {reported} reported, {kinds['agent']} agents not shown")
    wanted = (kinds["skill"] + kinds["command"], kinds["rule"])
    return [] if (loaded, rules) == wanted else [f"Cursor: {(loaded, rules)} skills and rules, not {wanted}"]


def install(job, name):
    product("install", name)
    return next(job.outcomes([name], [])).goals[name]


def check(source, lab, names):
    summary = json.loads(product("pack", "add", source, "--json"))
    product("pack", "remove", "builtin")
    job = Job()
    items = [item for item in job.library.installable() if item.kind in KINDS]
    print(product("pack", "list").decode().strip())
    print(
        dict(Counter(item.kind for item in items)), f"and {sum(note['skipped'] for note in summary['notes'])} reported"
    )
    before = snapshot(lab.home)
    product("install", *(names or ["--all"]))
    product("uninstall", "--all")
    faults = [] if snapshot(lab.home) == before else ["Uninstalling left a trace"]
    if not names or "cursor" in names:
        faults += check_cursor(lab, install(job, "cursor"))  # first, since it counts the others' skills too
    for ask in (codex, gemini, copilot, claude):
        if not names or ask.__name__ in names:
            faults += check_cli(lab, ask, job, install(job, ask.__name__))
    return faults


def main(source, *names):
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, closing(Namespace(folder)) as namespace:
        scratch = Path(folder).resolve()
        home, project, system = scratch / "home", scratch / "project", scratch / "system"
        for path in (home, project, system):
            path.mkdir()
        for name in SYSTEM_PROGRAMS:
            (system / name).symlink_to(shutil.which(name))
        lab = Lab(namespace, home, project, scratch, system)
        lab.env["COPILOT_PROVIDER_MAX_PROMPT_TOKENS"] = "1000000"  # or a large pack never reaches the model
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=str(system), LANG="C.UTF-8")
        if os.path.exists(source):  # a folder is checked as it is, without its plugins in other repositories
            os.environ["GIT_ALLOW_PROTOCOL"] = "file"
        os.chdir(project)
        with closing(lab.model):
            faults = check(source, lab, names)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(os.path.abspath(sys.argv[1]) if os.path.exists(sys.argv[1]) else sys.argv[1], *sys.argv[2:])
