"""The real assistants, on a scratch home, cut off from everything but a scripted model.

Ask for the `lab` fixture. It uses the test's `home`, so `run("install", "codex")` prepares it, and `lab.project` is
the test's working folder.

    first = lab.first_request("claude", "/cook:hard add a flag")
    assert "add a flag" in first.text and first.warnings == ""

    done = lab.ask("codex", "hi", "-s", "workspace-write", script=[Shell("touch a"), Say("done")])
    done = lab.run("agent-assistant", "run", "review", "--seat", "gemini", script=lambda call: Say({...}))
    done = lab.run("copilot", "skill", "list")
    done.code, done.stdout, done.stderr, done.calls[-1].tool_results, lab.leftovers()

    lab.add("pi")  # for the EXTRAS, where `lab.ask` has not done so
    lab.cursor_counts()["LocalCursorRulesService"]["ruleCount"]

The steps of a script, and the Call that a scripted function is given, are in script.py. `lab.env` is the whole
environment of what is started. Starting anything adds the model's address to the home's .codex/config.toml,
.gemini/settings.json and .profile, and the assistants write their own files there too.
"""

import json
import re
import shutil
import subprocess
import time
from dataclasses import dataclass

from tests.conftest import OUTER_ENV
from tests.real.extras import EXTRAS
from tests.real.model import Model
from tests.real.script import Call, Say
from tests.real.store import STORE, extra_program, programs

ASSISTANTS = {
    "claude": ["-p", "--output-format", "json"],
    "codex": ["exec", "--json", "--skip-git-repo-check", "--config", 'approval_policy="never"'],
    "gemini": ["--skip-trust", "--model", "gemini-2.5-pro", "--output-format", "json"],
    "copilot": ["--no-ask-user", "--no-auto-update", "--output-format", "json"],
}
KEYS = ("ANTHROPIC_API_KEY", "SCRIPTED_API_KEY", "GEMINI_API_KEY", "COPILOT_PROVIDER_API_KEY")
UTILITIES = (
    "uname",
    "id",
    "dirname",
    "basename",
    "mkdir",
    "head",
    "tail",
    "sed",
    "grep",
    "find",
    "ps",
    "pgrep",
    "hostname",
)
# Lines that the assistants print with an empty home too.
CHATTER = re.compile(
    r"\[STARTUP\] .* 'cleanup_ops'|"  # Gemini CLI's own timing, when its first request outruns its clean-up
    r"Reading prompt from stdin|could not create PATH aliases|Ripgrep is not available|^/\S+ is running$"
)
CURSOR_LOADER = """
const { createAgentPlatform } = await import("@cursor/sdk");
const local = { cwd: process.argv[1], settingSources: ["all"] };
await (await createAgentPlatform()).prewarmLocalWorkspace({ local });
setTimeout(process.exit, 60_000); // the loaders log their counts later
"""
CURSOR_SERVICES = ("LocalCursorRulesService", "AgentSkillsCursorRulesService", "CursorPluginsAgentSkillsService")


@dataclass
class Done:
    code: int
    stdout: str
    stderr: str
    calls: list[Call]

    @property
    def text(self):
        """Every string in the first request."""
        assert self.calls, f"The model was never called:\n{self.stdout}\n{self.stderr}"
        return self.calls[0].text

    @property
    def warnings(self):
        """What the assistant complained of, on stderr or as events on stdout."""
        events = [line for line in self.stdout.splitlines() if re.search(r'"type":"(session\.)?(error|warning)"', line)]
        return "\n".join(line for line in self.stderr.splitlines() + events if not CHATTER.search(line)).strip()


class Lab:
    def __init__(self, namespace, home, project, scratch, system_path):
        self.namespace, self.home, self.project = namespace, home, project
        self.bin = _utilities(scratch / "bin")
        path = f"{programs()}:{system_path}:{self.bin}"
        self.model = Model(self.namespace.listener)
        (scratch / "tmp").mkdir()
        self.env = dict.fromkeys(KEYS, "dummy") | {
            "HOME": str(home),
            "PATH": path,
            "TMPDIR": str(scratch / "tmp"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "NODE_COMPILE_CACHE": str(STORE / "cache/node"),
            "ANTHROPIC_BASE_URL": self.model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_MODEL": "scripted",
            "COPILOT_OFFLINE": "true",
            "COPILOT_CACHE_HOME": str(STORE / "cache/copilot"),  # it unpacks 235 MB there
            "OPENSPEC_TELEMETRY": "0",
        }

    def add(self, assistant):
        """Put one of EXTRAS on the PATH, and point it at the model. The ASSISTANTS are always there."""
        if assistant in EXTRAS and not (self.bin / assistant).exists():
            (self.bin / assistant).symlink_to(extra_program(assistant))
            self.env |= EXTRAS[assistant].connect(self.home, f"{self.model.url}/{assistant}/v1")

    def first_request(self, assistant, prompt="hello", *flags, **options):
        """Read `.text` and `.warnings` of the result."""
        return self.ask(assistant, prompt, *flags, **options)

    def ask(self, assistant, prompt, *flags, **options):
        """One headless run of an assistant. The options are those of `run`."""
        self.add(assistant)
        headless = ASSISTANTS.get(assistant) or EXTRAS[assistant].flags
        if assistant in EXTRAS and not EXTRAS[assistant].takes_stdin:
            return self.run(assistant, *flags, *headless, prompt, **options)
        return self.run(assistant, *headless, *flags, input=prompt, **options)

    def run(self, *command, input="", timeout=180, **options):
        """Run any command in the namespace to its end. The options are those of `start`."""
        process = self.start(*command, **options)
        stdout, stderr = process.communicate(input, timeout)
        return Done(process.returncode, stdout, stderr, self.model.calls)

    def start(self, *command, script=None, folder=None, env=None, stderr=subprocess.PIPE):
        """Start a command and return its Popen. `env` adds to `lab.env`, and a value of None removes a variable."""
        self.model.follow(script or [Say()])
        self._connect_home()
        return subprocess.Popen(
            [*self.namespace.enter(folder or self.project), *map(str, command)],
            env={name: str(value) for name, value in (self.env | (env or {})).items() if value is not None},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )

    def cursor_counts(self, folder=None):
        """What each of CURSOR_SERVICES loaded for a project: its ruleCount, and skillCount if it has one."""
        command = ["node", "--input-type=module", "-e", CURSOR_LOADER, folder or self.project]
        process = self.start(*command, folder=STORE, stderr=subprocess.STDOUT)
        counts, seen = {}, ""
        for line in process.stdout:
            seen += line
            if found := re.search(r"(\w+) load completed", line):
                counts[found[1]] = {name: int(number) for name, number in re.findall(r"(\w+Count)\W+(\d+)", line)}
            if counts.keys() >= set(CURSOR_SERVICES):
                process.kill()
        process.communicate()
        assert counts.keys() >= set(CURSOR_SERVICES), seen
        return counts

    def leftovers(self, patience=3):
        """The command lines of whatever is still running in the namespace after a moment."""
        deadline = time.monotonic() + patience
        while (found := self.namespace.processes()) and time.monotonic() < deadline:
            time.sleep(0.05)
        return list(found.values())

    def _connect_home(self):
        # A login shell would otherwise take the machine's PATH from /etc/profile.
        (self.home / ".profile").write_text(f"export PATH='{self.env['PATH']}'\n")
        config, settings = self.home / ".codex/config.toml", self.home / ".gemini/settings.json"
        for path in (config, settings):
            path.parent.mkdir(exist_ok=True)
            path.touch()
        if "model_provider" not in config.read_text():
            provider = f'name = "scripted", base_url = "{self.model.url}/v1", env_key = "SCRIPTED_API_KEY"'
            ours = f'model_provider = "scripted"\nmodel_providers.scripted = {{ {provider} }}\n'
            config.write_text(f"{ours}analytics.enabled = false\n{config.read_text()}")
        values = json.loads(settings.read_text() or "{}")
        values.setdefault("security", {}).setdefault("auth", {"selectedType": "gemini-api-key"})
        values.setdefault("privacy", {"usageStatisticsEnabled": False})
        values.setdefault("general", {}).update(enableAutoUpdate=False, enableAutoUpdateNotification=False)
        settings.write_text(json.dumps(values))


def _utilities(folder):
    folder.mkdir()
    for name in UTILITIES:
        if path := shutil.which(name, path=OUTER_ENV["PATH"]):
            (folder / name).symlink_to(path)
    return folder
