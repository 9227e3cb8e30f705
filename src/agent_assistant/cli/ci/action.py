"""What action.yml runs. Inputs come as variables and the event as a file, and no shell sees either."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile

import click
import msgspec

from agent_assistant.base.errors import Failure, UsageError, unknown
from agent_assistant.runner.log import store
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.log.history import History
from agent_assistant.runner.report import comment
from agent_assistant.runner.report.annotations import as_annotations, defused, workflow_command
from agent_assistant.runner.report.comment import GitHub, PullRequest
from agent_assistant.runner.report.markdown import as_markdown
from agent_assistant.runner.report.sarif import as_sarif
from agent_assistant.runner.workspace.outgoing import pull_request_range
from agent_assistant.runner.workspace.target import repository_of

LARGEST_SUMMARY = 1_000_000  # bytes; GitHub drops a larger one
UNFINISHED = "## Review: unfinished\n\nThere is no verdict on commit `{}`. The job's log says why."
DRIFT = "The installed files are not what `agent-assistant install --project` would write. The log says which."


class Event(msgspec.Struct):
    pull_request: PullRequest


@click.command(hidden=True)
def action() -> None:
    """Run by the GitHub action.

    \b
    Example:
      INPUT_MODE=gate agent-assistant ci action
    """
    modes = {"gate": _gate, "review": _review}
    mode = _input("mode").lower()
    try:
        if mode not in modes:
            raise unknown("mode", mode, modes)
        code = modes[mode]()
    except Failure as error:
        click.echo(workflow_command("error", str(error)))
        code = error.exit_code
    raise click.exceptions.Exit(code)


def _input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def _gate() -> int:
    code, printed = _run("status", "--check", "--project")
    click.echo(defused(printed), nl=False)
    if code == 1:
        raise Failure(DRIFT)
    return code


def _review() -> int:
    pull, top = _pull_request(), repository_of(Path.cwd().resolve())
    wants_comment = _wants_comment()
    span = pull_request_range(top, pull.base.ref, pull.base.sha, pull.head.sha)
    code, printed = _run("run", "review", "--range", span, "--allow-empty", "--json", *_review_options())
    if not printed:
        raise UsageError("The review could not start. The log says why.")
    # By its id: a pull request can bring logs of its own, with any date.
    history = Log.read(store.find(top, json.loads(printed)["run"])).history
    click.echo(as_annotations(history))
    _append("GITHUB_STEP_SUMMARY", as_markdown(history, LARGEST_SUMMARY))
    _append("GITHUB_OUTPUT", f"outcome={history.stopped.outcome}")
    if history.stopped.final and (folder := os.environ.get("RUNNER_TEMP")):
        sarif = Path(folder, f"{history.started.run}.sarif")
        sarif.write_text(as_sarif(history), encoding="utf-8")
        _append("GITHUB_OUTPUT", f"sarif={sarif}")
    if wants_comment:
        _comment(pull, history)
    return code


def _pull_request() -> PullRequest:
    try:
        return msgspec.json.decode(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes(), type=Event).pull_request
    except (KeyError, OSError, msgspec.DecodeError):
        raise UsageError("This event has no pull request to review. Run the job `on: pull_request`.") from None


def _wants_comment() -> bool:
    word = _input("comment").lower()
    if word not in ("true", "false"):
        raise UsageError(f"The input `comment` is {word!r}. Make it true or false.")
    return word == "true"


def _review_options() -> list[str]:
    """Each value is joined to its flag, so none can pass for another option."""
    if not _input("seat"):
        raise UsageError("A review needs the input `seat`, such as api:MODEL.")
    options = [f"--{name}={_input(name)}" for name in ("seat", "fail-on", "prompt") if _input(name)]
    globs = [line.strip() for line in _input("exclude").splitlines()]
    return [*options, *(f"--exclude={glob}" for glob in globs if glob)]


def _run(*arguments: str) -> tuple[int, str]:
    """Our own command, with its exit code and stdout. It gets no input as a variable, so no seat gets the token."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("INPUT_")}
    python = [sys.executable, "-I", "-X", "utf8"]  # -I: not the checkout's modules
    command = [*python, "-m", "agent_assistant", *arguments]
    with TemporaryFile() as stdout:
        with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE) as run:
            for line in run.stderr or ():
                click.echo(defused(line.decode(errors="replace")), nl=False)
        stdout.seek(0)
        return run.returncode, stdout.read().decode(errors="replace")


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(f"{text}\n")


def _comment(pull: PullRequest, history: History) -> None:
    """The verdict holds without it, and the job's summary has the same text."""
    repository = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}"
    github = GitHub(repository, os.environ["GITHUB_GRAPHQL_URL"], _input("github-token"))
    markdown = as_markdown(history, comment.MOST_BYTES)
    if not history.stopped.final:  # its reason may name the model's server, which GitHub masks only in the log
        markdown = UNFINISHED.format(pull.head.sha)
    try:
        github.keep_comment(pull, _input("comment-name"), markdown)
    except Failure as error:
        click.echo(workflow_command("warning", f"The comment was not written. {error}"))
