"""Each debate from end to end through a real assistant, and battle-test on a change made by the real OpenSpec."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.real.script import Hang, Say, Shell, Write, in_each_conversation
from tests.runner.scripted import DONE, commit, critiques, finding, git, pleads, reviews, rules, verifies, write

pytestmark = pytest.mark.real

CHANGE = Path("openspec/changes/add-login")
SYNTHESIS = {"summary": "One gap.", "recommendation": "Mend it first."}
ARTIFACTS = {
    "proposal.md": "## Why\n\nAnyone can read any account today, and customers have asked us to put an end to that.\n\n"
    "## What Changes\n\n- Add a login to `app.py`.\n",
    "design.md": "## Sessions\n\nA signed cookie.\n",
    "tasks.md": "## 1. Login\n\n- [ ] 1.1 Add the form\n",
    "specs/auth/spec.md": "## ADDED Requirements\n\n### Requirement: Login\nThe system SHALL ask for a password.\n\n"
    "#### Scenario: Wrong password\n- **WHEN** it is wrong\n- **THEN** no session starts\n",
}


def model(**replies):
    """By reply type: a reply as in tests/runner/scripted.py, or a list of tool steps that ends with one."""

    def step(call):
        found = replies[re.search(r"Your reply: (\w+)", call.text)[1]]
        *steps, reply = found if isinstance(found, list) else [found]
        reply = reply(SimpleNamespace(material=call.text)) if callable(reply) else reply
        return in_each_conversation(*steps, Say(reply))(call)

    return step


def hold(lab, *args, script, exit=0):
    done = lab.run("agent-assistant", "run", *args, "--json", script=script)
    assert done.code == exit, done.stdout + done.stderr
    return json.loads(done.stdout)


def files_of(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_review_between_two_vendors(lab):
    git("init", "--initial-branch=main")
    commit({"app.py": "LIMIT = None\n"})
    git("switch", "--detach")
    commit({"app.py": "LIMIT = 10\n", ".env": "TOKEN=HIDDEN"})
    script = model(REVIEW=reviews(finding()), DEFENSE=pleads("defend"), REBUTTAL=rules("open"))
    seats = ("--reviewer", "claude", "--defender", "codex")
    done = lab.run("agent-assistant", "run", "review", "--base", "main", *seats, script=script)
    assert done.code == 1 and "F1 blocker app.py:1" in done.stdout, done.stdout + done.stderr
    assert [call.assistant for call in done.calls] == ["claude", "codex", "claude"]
    assert not any("TOKEN=HIDDEN" in call.raw for call in done.calls)


def test_battle_test_gives_each_verdict_on_a_real_change_that_stays_valid(lab):
    for command in (["init", "--tools", "none"], ["new", "change", CHANGE.name]):
        assert (done := lab.run("openspec", *command)).code == 0, done.stdout + done.stderr
    write({"app.py": "LIMIT = None\n"})
    refused = lab.run("agent-assistant", "run", "battle-test", CHANGE.name, "--seat", "claude")
    assert refused.code == 2 and "/opsx:continue" in refused.stderr
    write(ARTIFACTS, CHANGE)
    assert lab.run("agent-assistant", "journal", CHANGE.name, "change.created").code == 0
    before = files_of(CHANGE)
    for plea, outcome in {"stalemate": "rework", "concede-patch": "patch-first", "defend": "proceed"}.items():
        script = model(
            CRITIQUE=critiques("blocker"), DEFENSE=pleads(plea), REBUTTAL=rules("closed"), SYNTHESIS=SYNTHESIS
        )
        result = hold(lab, "battle-test", CHANGE.name, "--seat", "claude", script=script, exit=int(plea != "defend"))
        assert result["outcome"] == outcome
    changed = {name for name, _ in files_of(CHANGE).items() ^ before.items()}
    assert changed == {"battle-test.md", "journal.jsonl"}
    assert (done := lab.run("openspec", "validate", CHANGE.name, "--strict")).code == 0, done.stdout + done.stderr

    write({"tasks.md": ARTIFACTS["tasks.md"].replace("[ ]", "[x]")}, CHANGE)
    assert json.loads(lab.run("openspec", "list", "--json").stdout)["changes"][0]["completedTasks"] == 1
    assert "1 task ticked" in lab.run("agent-assistant", "run", "battle-test", CHANGE.name, "--seat", "claude").stderr


def test_debate_with_a_lens(lab):
    write({"rfc.md": "Use a queue.\n"})
    research = {"summary": "It is dear.", "observations": []}
    script = model(RESEARCH=research, CRITIQUE=critiques("major"), DEFENSE=pleads("concede-patch"), SYNTHESIS=SYNTHESIS)
    result = hold(lab, "debate", "rfc.md", "--lens", "cost", "--seat", "codex", script=script, exit=1)
    assert result["outcome"] == "patch-first"


def test_red_team_of_three_vendors(lab):
    write({"app.py": "LIMIT = 10\n"})
    approval = {"summary": "The limit in app.py is right.", "examined": ["app.py"], "findings": []}
    seats = ("--reviewer", "claude", "--reviewer", "gemini", "--reviewer", "copilot")
    result = hold(lab, "red-team", "app.py", *seats, script=[Say(approval)])
    assert result["outcome"] == "approved"
    assert {call.assistant for call in lab.model.calls} == {"claude", "gemini", "copilot"}


def test_dev_loop(lab):
    script = model(SUBMISSION=[Write(lab.project / "app.py", "LIMIT = 10\n"), DONE], VERIFICATION=verifies("pass"))
    flags = ("--check", "grep LIMIT app.py", "--paths", "app.py", "--executor", "claude", "--reviewer", "codex")
    result = hold(lab, "dev-loop", "add a limit", *flags, script=script)
    assert (result["outcome"], result["changes"]) == ("passed", [{"path": "app.py", "status": "added"}])


def test_one_spike_runs_its_experiment_and_another_is_stopped_at_its_time_box(lab):
    spec = "Question: {}\nPass criteria: It prints 42\nTime box: {}\n"
    write({"quick.md": spec.format("Does it multiply?", "2 min"), "slow.md": spec.format("Does it halt?", "3 s")})
    experiment = Shell("python3 -c \"open('answer.txt', 'w').write(str(6 * 7))\"")
    quick = model(SPIKE=[experiment, {"result": "PASS", "summary": "It does.", "evidence": ["42"]}])
    flags = ("--executor", "claude", "--allow", "python3")
    result = hold(
        lab,
        "spikes",
        "quick.md",
        "slow.md",
        *flags,
        script=lambda c: Hang() if "it halt?" in c.text else quick(c),
        exit=1,
    )
    assert (result["outcome"], result["reason"]) == ("no-go", "quick PASS, slow FAIL.")
    assert Path(result["folder"], "spikes/quick/answer.txt").read_text() == "42"
    assert lab.leftovers() == []
