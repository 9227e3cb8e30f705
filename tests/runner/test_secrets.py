"""No secret reaches a prompt, a file of ours or the terminal, and a change that adds one does not pass."""

import json
import string
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from agent_assistant.cli import cli
from agent_assistant.runner.protocols import PROTOCOLS
from tests.base.test_secrets import GITHUB, HEADER, RANDOM
from tests.runner.scripted import (
    DONE,
    as_host,
    commit,
    critiques,
    edits,
    finding,
    git,
    pleads,
    responds,
    reviews,
    rules,
    statuses,
    verifies,
    write,
)
from tests.system import python

CHANGE = "openspec/changes/login"


def random_text(length):
    """It has a digit among its letters, as nearly every generated value does."""
    shuffled = st.permutations(string.ascii_letters + string.digits)
    return shuffled.map(lambda letters: "q7x" + "".join(letters[: length - 3]))


def saying(text, reply):
    """The reply, with the text added to each of its sentences."""

    def add(value):
        if isinstance(value, dict):
            return {key: add(part) for key, part in value.items()}
        if isinstance(value, list):
            return list(map(add, value))
        return f"{value} {text}" if isinstance(value, str) and value.endswith(".") else value

    return lambda request: add(reply(request) if callable(reply) else reply)


def leaks(secrets, script, printed):
    files = [*Path("reports").rglob("*"), *Path(CHANGE).glob("[bj]*")]
    ours = [file for file in files if file.is_file() and ".snapshots" not in file.parts]
    texts = {str(file): file.read_bytes().decode(errors="replace") for file in ours}
    texts |= {f"prompt {number}": request.prompt for number, request in enumerate(script.requests)}
    texts["the terminal"] = printed
    return [(place, secret) for place, text in texts.items() for secret in secrets if secret in text]


@pytest.mark.parametrize("protocol", PROTOCOLS)
@settings(max_examples=3, phases=[Phase.generate])  # a whole run is too slow to shrink
@given(
    values=st.lists(random_text(36), min_size=4, max_size=4, unique=True),
    key=random_text(60),
    password=random_text(10),
    seat=st.sampled_from(["claude", "host"]),
)
def test_planted_secrets_reach_nothing_that_we_send_store_or_print(
    script, monkeypatch, tmp_path_factory, protocol, values, key, password, seat
):
    in_file, in_variable, in_reply, typed = "ghp_" + values[0], values[1], "ghp_" + values[2], "ghp_" + values[3]
    secrets = [in_file, in_variable, in_reply, typed, key, password]
    monkeypatch.chdir(tmp_path_factory.mktemp("project"))
    monkeypatch.setenv("DEPLOY_TOKEN", in_variable)
    git("init")
    commit({".gitignore": ".env\n", "app.py": "LIMIT = None\n", f"{CHANGE}/journal.jsonl": ""})
    code = f'LIMIT = 10\nTOKEN = "{in_file}"\nKEY = """{HEADER}\n{key}\n"""\nlogin({password!r}, {in_variable!r})\n'
    spec = f"Question: Does {in_file} work?\nPass criteria: {password} too\nTime box: 1 hour\n"
    write({"api/.env": f"DB_PASSWORD={password}\n", "app.py": code, "spike.md": spec})
    write({"proposal.md": f"See app.py. {typed}", "design.md": code}, Path(CHANGE))

    said = f"{in_reply} {in_variable} {password} {in_file}"
    replies = {
        "TASK_ASSIGNMENT": {"tasks": [{"id": "T1", "title": "Do it.", "acceptance": ["It works."]}]},
        "SUBMISSION": edits({"app.py": code + "MORE = 1\n", "copy.py": code}),
        "RESUBMISSION": responds("defend"),
        "REVIEW": reviews(finding(quote=f'TOKEN = "{in_file}"')),
        "VERIFICATION": verifies("fail", "It leaks."),
        "CRITIQUE": critiques("major"),
        "DEFENSE": pleads("defend", "concede-patch"),
        "SYNTHESIS": {"summary": "One gap.", "recommendation": "Mend it."},
        "SPIKE": edits({"report.md": said}, {"result": "PASS", "summary": "It ran.", "evidence": ["I saw it."]}),
        **dict.fromkeys(("ARBITRATION", "DECISION", "REBUTTAL"), rules("open")),
    }
    script.requests.clear()
    script.says(**{kind: saying(said, reply) for kind, reply in replies.items()})
    # The last secret is cut in two by the limit on a check's output.
    padding = python("print(7_980 * 'x')")
    check = ["--check", f"cat api/.env app.py && env && echo {typed} {in_reply} && {padding} && cat api/.env"]
    arguments = {
        "team": [f"log in with {typed}", *check],
        "dev-loop": [f"log in with {typed}", *check],
        "red-team": ["app.py", "--prompt", f"Is {typed} safe?", "--executor", seat, *check],
        "review": [],
        "debate": ["app.py"],
        "battle-test": ["login"],
        "spikes": ["spike.md", "--allow", f"curl -H {typed}"],
    }
    start = [protocol, *arguments[protocol], "--rounds", "2"]
    printed = ""
    if seat == "host":
        as_host(script, *start)
    else:
        printed = CliRunner().invoke(cli, ["run", *start, "--seat", seat], catch_exceptions=False).output
    for view in (["show"], ["show", "--json"], ["list"], ["report"]):
        printed += CliRunner().invoke(cli, ["runs", *view], catch_exceptions=False).output

    assert "interrupted" not in printed and any("[hidden: " in request.prompt for request in script.requests)
    assert leaks([secret[-10:] for secret in secrets], script, printed) == []


@pytest.fixture
def review(command, script):
    git("init")
    commit({"app.py": "LIMIT = None\n"})
    return lambda **options: command("run", "review", "--seat", "claude", **options)


def test_a_secret_in_the_change_is_the_runners_own_blocker_and_the_rest_is_reviewed(review, script):
    write({"app.py": f"LIMIT = 10\nTOKEN = '{GITHUB}'\nBACKDOOR = 1\n"})
    [found] = review(exit=1)["findings"]
    assert (found["by"], found["severity"], found["file"], found["line"]) == ("runner", "blocker", "app.py", 2)
    assert "+TOKEN = '[hidden: github-pat]'\n+BACKDOOR = 1" in script.prompts("REVIEW")[0]
    assert script.asked == ["REVIEW"]


@pytest.mark.parametrize(
    "files",
    [
        {"app.py": f"TOKEN = '{GITHUB}'  # pragma: allowlist secret\n"},
        {"tests/a.json": f'["{GITHUB}"]\n', ".harmless-secrets": "\ufefftests/*.json\r\n"},
        {"app.py": f"TOKEN = '{GITHUB}'\n", ".harmless-secrets": f"{GITHUB}\n"},
    ],
)
def test_a_value_that_is_marked_as_harmless_gets_no_finding_but_the_reviewer_is_told(review, script, files):
    write(files)
    assert review()["findings"] == []
    assert "Possible shortcuts" in script.prompts("REVIEW")[0] and GITHUB not in script.prompts("REVIEW")[0]


def test_a_secret_that_is_only_moved_or_removed_gets_no_finding(review, script):
    commit({"old.py": f"TOKEN = '{GITHUB}'\n", "prod.env": f"A={RANDOM[::-1]}\n"})
    write({"old.py": None, "new.py": f"TOKEN = '{GITHUB}'\n", "prod.env": None, "prod.txt": f"A={RANDOM[::-1]}\n"})
    assert review()["findings"] == [] and leaks([GITHUB, RANDOM[::-1]], script, "") == []


def test_a_password_that_may_be_made_up_is_only_noted(review):
    write({"test_login.py": "login(password='tr0ub4dor-x9')\n"})
    assert statuses(review()) == {"S1": "noted"}


def test_no_part_of_a_key_shows_where_a_hunk_starts_inside_it_or_below_it(review, script):
    lines = [RANDOM[turn:] + RANDOM for turn in range(9)]
    text = (
        f"{HEADER}\n"
        + "\n".join(lines)
        + f"\n-----END\nurl = 'https://example.com/{'a' * 40}?t={GITHUB}'\n"
        + " \n" * 9
    )
    commit({"notes.txt": text, "wide.txt": text.encode("utf-16")})
    write({"notes.txt": text.replace(lines[7], lines[7][::-1]) + "end\n", "wide.txt": f"a\n{text}".encode("utf-16")})
    review(exit=1)
    assert leaks([RANDOM[:8], RANDOM[::-1][:8]], script, "") == []


def test_no_ruling_passes_an_added_secret_and_taking_it_out_does(team, script):
    script.says(SUBMISSION=edits({"app.py": f"TOKEN = '{GITHUB}'\n"}), RESUBMISSION=DONE)
    assert "adds a secret at app.py:1" in team(exit=1)["reason"]
    write({"app.py": "LIMIT = None\n"})
    script.says(RESUBMISSION=edits({"app.py": "TOKEN = read()\n"}))
    result = team()
    assert (result["outcome"], statuses(result)) == ("resolved-pass", {"S1": "closed"})
    assert "pragma: allowlist secret" in script.prompts("RESUBMISSION")[-1]


def test_a_dev_loop_and_a_red_team_do_not_pass_an_added_secret(command, script):
    write({"app.py": "LIMIT = 10\n"})
    adds = edits({"app.py": f"TOKEN = '{GITHUB}'\n"}, lambda request: DONE | responds("fix")(request))
    script.says(
        SUBMISSION=adds, RESUBMISSION=adds, REVIEW=[reviews(finding()), reviews(finding("note", quote="TOKEN"))]
    )
    options = ("--seat", "claude", "--rounds", 2)
    assert "adds a secret" in command("run", "red-team", "app.py", "--executor", "claude", *options, exit=1)["reason"]
    write({"app.py": "LIMIT = 10\n"})
    assert "adds a secret" in command("run", "dev-loop", "fix", "--check", "true", *options, exit=1)["reason"]


def test_a_key_in_a_checks_output_is_hidden_and_the_rest_is_shown(team, script, home):
    write({home / "out": f"before\n{HEADER}\n{RANDOM * 2}\n-----END\n3 passed\n"})
    team("--check", f"cat {home}/out")
    assert "[hidden: private key]\n-----END\n3 passed" in script.prompts("REVIEW")[0]
    assert leaks([RANDOM], script, "") == []


def test_a_command_with_a_secret_still_runs_as_typed_after_the_run_has_waited(team, script, command, home):
    team("--check", f"echo {GITHUB} >> {home / 'ran'}", "--executor", "host", exit=4)
    write({"app.py": "LIMIT = 10\n"})
    assert command("runs", "reply", input=json.dumps(DONE))["outcome"] == "clean-pass"
    assert (home / "ran").read_text().split() == [GITHUB]
    assert not any(GITHUB.encode() in file.read_bytes() for file in Path("reports").rglob("*") if file.is_file())


def test_a_judges_copy_hides_a_secret_that_only_a_later_file_gives_away(team, script):
    def review(request):
        seen.extend((request.folder / name).read_text() for name in ("a.txt", "z.py"))
        return reviews()(request)

    seen = []
    write({"a.txt": f"{RANDOM}\n", "z.py": f'password = "{RANDOM}"\n'})
    script.JUDGES_A_COPY = True
    script.says(REVIEW=review)
    team()
    assert seen and RANDOM not in "".join(seen)
