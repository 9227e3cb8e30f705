"""The one place where git is started, so that no repository can make it run a program of its choosing."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from agent_assistant.base.errors import UsageError
from agent_assistant.base.programs import find_program

HARDENING = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "protocol.ext.allow=never",
    "gc.auto=0",
    "maintenance.auto=false",
)
# Git sets these for its hooks, and we may have been started by one.
REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
)


def require_git() -> str:
    return _git_on(os.environ.get("PATH"))


@cache
def _git_on(path: str | None) -> str:
    """A run starts git many times, and a search of a long PATH is a good part of each."""
    if not (program := find_program("git")):
        raise UsageError("This command needs git, which is not on PATH. Install git and try again.")
    return program


def environment_for_another_repository(settings: Mapping[str, str] | None = None) -> dict[str, str]:
    """The user's config, logins and proxy, without the repository that we were started in."""
    env = environment_with(settings or {})
    return {name: value for name, value in env.items() if name not in REPOSITORY_VARIABLES}


def environment_without_config() -> dict[str, str]:
    """For a git that must behave the same on every machine."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return others | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def environment_with(settings: Mapping[str, str]) -> dict[str, str]:
    """Ours, with settings that outrank the repository's. They are variables, since -c cannot spell every name."""
    env = dict(os.environ)
    for number, (key, value) in enumerate(settings.items(), int(env.get("GIT_CONFIG_COUNT") or 0)):
        env[f"GIT_CONFIG_KEY_{number}"] = key
        env[f"GIT_CONFIG_VALUE_{number}"] = value
        env["GIT_CONFIG_COUNT"] = str(number + 1)
    return env


class GitCall:
    """Where git runs, and its whole environment. What a failure means is for the caller to say."""

    def __init__(self, folder: Path, env: Mapping[str, str] = os.environ) -> None:
        self.folder, self.env = folder, env

    def run(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(_command(args), cwd=self.folder, env=self.env, input=stdin, capture_output=True)

    def stream(self, *args: str) -> subprocess.Popen[bytes]:
        """For output that may be too long to hold. As with `run`, stderr is not shown."""
        nothing = subprocess.DEVNULL
        return subprocess.Popen(
            _command(args), cwd=self.folder, env=self.env, stdin=nothing, stdout=subprocess.PIPE, stderr=nothing
        )

    def feed(self, *args: str, pieces: Iterable[bytes]) -> None:
        """For input that may be too long to hold, and a command that is free to fail."""
        nothing = subprocess.DEVNULL
        git = subprocess.Popen(
            _command(args),
            bufsize=1 << 16,
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=nothing,
            stderr=nothing,
        )
        assert git.stdin
        try:
            with suppress(OSError), git.stdin:
                git.stdin.writelines(pieces)
        finally:
            git.wait()


def _command(args: tuple[str, ...]) -> list[str]:
    settings = [word for setting in HARDENING for word in ("-c", setting)]
    return [require_git(), *settings, "--no-optional-locks", *args]
