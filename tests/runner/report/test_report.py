import html
import re
import threading
import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from agent_assistant.runner import lifecycle
from agent_assistant.runner.engine.findings import Ledger
from agent_assistant.runner.engine.replies import Critiques
from agent_assistant.runner.engine.run import Verdict
from agent_assistant.runner.engine.turn import Turn
from agent_assistant.runner.log.event_log import Log
from agent_assistant.runner.log.events import Resumed, Settings
from agent_assistant.runner.log.history import History
from agent_assistant.runner.report import patches
from agent_assistant.runner.report.page import render
from agent_assistant.runner.report.timeline import spans
from agent_assistant.runner.seats.contract import SeatFailed
from tests.runner.scripted import (
    TASKS,
    commit,
    edits,
    finding,
    git,
    latest_run,
    pleads,
    responds,
    reviews,
    rules,
    write,
)
from tests.system import makes_links, needs_any_bytes, needs_any_name, needs_links

MARKUP = "\"'></style></title></pre><script>alert(1)</script><img src=x onerror=alert(1)>{{ 7 * 7 }}"


@pytest.fixture
def report(command):
    return lambda *args: Path(command("runs", "report", *args)["report"]).read_text(encoding="utf-8")


def words(page, section):
    """What a reader sees in one section."""
    inside = re.search(rf'<section id="{section}".*?>(.*?)</section>', page, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<.*?>", " ", inside)).split())


def logged():
    return History(Log.read(latest_run()).events)


def test_the_verdict_comes_first_then_each_history_beside_its_code_then_diff_and_timeline(team, script, report):
    script.says(REVIEW=[reviews(finding()), reviews()], RESUBMISSION=edits({"app.py": "LIMIT = 5\n"}, responds("fix")))
    team("--check", "echo 3 passed")
    page = report()
    assert re.findall(r'<section id="(\w+)"', page) == ["verdict", "findings", "diff", "timeline"]
    assert words(page, "verdict").startswith("Resolved pass CONSENSUS: TechLead ✓ | Executor ✓ | Reviewer ✓ Seats:")
    assert "Passed echo 3 passed Findings 0 open of 1 raised" in words(page, "verdict")
    assert "Tokens 500 cost unknown" in words(page, "verdict")
    assert "executor · round 2 · fix See line 1. reviewer · round 2 · closed I looked. 1 LIMIT = 10" in words(
        page, "findings"
    )
    assert "app.py F1 changed +1 \N{MINUS SIGN}1 @@ -1 +1 @@ 1 LIMIT = None 1 LIMIT = 5" in words(page, "diff")
    assert re.findall('class="tokens">(.*?)<', page) == ["100"] * 5


def test_a_rejection_lists_what_is_open_worst_first_and_marks_a_false_quote(team, script, report):
    found = finding("warning", problem="Slow."), finding(quote="invented", problem="Wrong."), finding("note")
    script.says(REVIEW=reviews(*found), ARBITRATION=rules("open"), DECISION=rules("open"))
    team("--rounds", "1", exit=1)
    page = report()
    assert "Still open F2 blocker Wrong. app.py:1 · unverified F1 warning Slow. app.py:1 Seats" in words(
        page, "verdict"
    )
    assert "Nothing was run" in words(page, "verdict") and "CONSENSUS" not in page
    assert "invented unverified" in words(page, "findings")
    assert "This turn did not count: a finding's quote is not in app.py" in words(page, "timeline")


def test_text_from_models_the_project_and_the_user_stays_text(script, command, report):
    done = {"status": "done", "summary": f"`{MARKUP}`"}
    script.says(
        SUBMISSION=edits({"app.py": f"{MARKUP}\nadmin = \u202eeslaF\x1b[2K\n"}, done),
        REVIEW=reviews(finding("note", quote=MARKUP, problem=MARKUP), finding("note", file=MARKUP, quote=MARKUP)),
    )
    command("run", "team", MARKUP, "--seat", "claude", "--check", "cat app.py")
    page = report()
    assert not re.search(r"<script|<img|[\u202e\x1b]", page) and page.count("</style>") == page.count("</title>") == 1
    assert all(MARKUP in words(page, section) for section in ("verdict", "findings", "diff", "timeline"))
    assert r"admin = \u202eeslaF\x1b[2K" in words(page, "diff")


def test_secrets_are_hidden_binaries_are_listed_and_the_page_points_nowhere(team, script, report):
    script.says(SUBMISSION=edits({".env": "KEY=hunter2\n", "a.bin": b"\0\1", "app.py": "LIMIT = 10\n"}))
    team()
    page = report()
    assert "KEY=[hidden: KEY] a.bin added, not shown: binary app.py" in words(page, "diff")
    assert "Not shown to any seat a.bin binary" in words(page, "verdict")
    assert "hunter2" not in page and str(Path.cwd()) not in page
    assert not re.search(r'href="[^#]|src=|url\(|@import', page)


def test_each_patch_belongs_to_its_file_whatever_its_name_or_lines(team, script):
    write({"crlf.txt": "a\r\nb\r\n", "gone.sql": "-- comment\n"})
    files = {"crlf.txt": "a\r\nc\r\n", "empty": "", "gone.sql": None, "é b.txt": "++ x\ndiff --git a/x b/x\n\f@@"}
    script.says(SUBMISSION=edits(files))
    team()
    found = patches.patches(logged())
    assert {patch.path: [line[:4] for line in patch.lines if line.kind != "hunk"] for patch in found} == {
        "crlf.txt": [("same", 1, 1, "a"), ("del", 2, None, "b"), ("add", None, 2, "c")],
        "empty": [],
        "gone.sql": [("del", 1, None, "-- comment")],
        "é b.txt": [("add", None, 1, "++ x"), ("add", None, 2, "diff --git a/x b/x"), ("add", None, 3, "\f@@")],
    }


@needs_links
def test_a_file_that_becomes_a_link_has_one_patch(team, script):
    def build(request):
        Path("link").unlink()
        Path("link").symlink_to("app.py")
        return edits({"new.txt": "new\n"})(request)

    write({"link": "text\n"})
    script.says(SUBMISSION=build)
    team()
    link, new = ([line[:4] for line in patch.lines if line.kind != "hunk"] for patch in patches.patches(logged()))
    assert (link, new) == ([("del", 1, None, "text"), ("add", None, 1, "app.py")], [("add", None, 1, "new")])


@pytest.mark.parametrize(
    "name",
    [
        pytest.param('say "hi"\t\\é.txt', marks=needs_any_name),
        "b/ b/x",
        pytest.param("\udcff.txt", marks=needs_any_bytes),
    ],
)
def test_a_patch_keeps_its_file_when_the_protocol_left_another_out(team, script, name):
    script.says(SUBMISSION=edits({"a.txt": "first\n", name: "second\n"}), REVIEW=reviews())
    team()
    *events, stopped = logged().events
    hidden, shown = patches.patches(History([*events, replace(stopped, left_out={"a.txt": "excluded"})]))
    assert (hidden.lines, shown.lines[-1].text) == ([], "second")


def test_a_review_keeps_a_conceded_finding_open_with_its_patch(script, command, report):
    git("init")
    commit({"app.py": "LIMIT = None\n"})
    write({"app.py": "LIMIT = 10\n"})
    script.says(REVIEW=reviews(finding(), finding("warning")), DEFENSE=pleads("concede-patch", "defend"))
    script.says(REBUTTAL=rules("closed"))
    command("run", "review", "--seat", "claude", exit=1)
    page = report()
    assert "Still open F1 blocker The limit is wrong. app.py:1 · conceded, with a patch Seats" in words(page, "verdict")
    assert "F2 warning app.py:1 withdrawn" in words(page, "findings") and page.count('<pre class="patch">') == 1
    assert "1 file under review" in words(page, "diff")


def test_a_huge_diff_is_cut_openly_and_files_with_findings_keep_their_place(team, script, report):
    files = {f"big{number}.txt": "x\n" * 3000 for number in range(6)} | {"a.min.js": "y" * 10_000}
    script.says(SUBMISSION=edits(files | {"z.py": "LIMIT = 10\n"}), REVIEW=reviews(finding("note", file="z.py")))
    team()
    page = report()
    diff = words(page, "diff")
    assert "8 files changed during the run +18,002" in diff and "too large to show whole" in diff
    assert diff.index("LIMIT = 10") < diff.index("and 9,500 more characters") < diff.index("And 1,001 more lines")
    assert "big5.txt added, no room on this page +3,000" in diff
    assert page.count("<tr") == patches.MOST_LINES + 1  # and the finding's quote


def test_a_waiting_run_has_no_verdict_and_unknown_tokens(team, run, report):
    team("--seat", "host", exit=4)
    run("runs", "resume", exit=4)
    run("runs", "reply", input=str(TASKS).replace("'", '"'), exit=4)
    page = report()
    verdict = words(page, "verdict")
    assert verdict.startswith("Waiting There is no verdict yet. The run needs the executor's submission (host).")
    assert "agent-assistant runs reply" in verdict and "Tokens Unknown" in verdict
    assert "lead host (independence not enforced)" in verdict
    assert re.findall('class="tokens">(.*?)<', page) == ["unknown"] * 2
    assert "No file was changed" not in page


def test_an_interrupted_run_says_why_and_what_has_changed_even_after_undo(team, script, run, report):
    script.says(REVIEW=SeatFailed("out of quota"))
    team(exit=3)
    page = report()
    assert words(page, "verdict").startswith("Interrupted The reviewer (claude) failed: out of quota")
    assert "At least 200" in words(page, "verdict") and "changed so far. app.py" in words(page, "diff")
    run("runs", "undo")
    assert "undone since" in (verdict := words(report(), "verdict")) and "runs resume" not in verdict


def test_a_run_killed_at_any_point_has_a_page_that_claims_no_pass(team):
    team("--check", "true")
    events = logged().events
    for length in range(1, len(events), 2):
        page = render(History(events[:length]))
        assert words(page, "verdict").startswith("Interrupted") and "CONSENSUS" not in page
    killed = events[: events.index(logged().turns[-1])]
    assert "At least 200" in words(page := render(History(killed)), "verdict")
    assert "reviewer unfinished Review · round 1 · claude unknown unknown" in words(page, "timeline")


def test_the_time_that_a_run_lay_interrupted_is_not_on_the_timeline(team, script, run):
    script.says(REVIEW=[SeatFailed("down"), reviews()])
    team(exit=3)
    run("runs", "resume")
    history = logged()
    pause = history.events.index(history.last(Resumed))
    later = [replace(event, time=event.time + 86_400 * (at >= pause)) for at, event in enumerate(history.events)]
    assert spans(History(later))[-1].start_ms == pytest.approx(spans(history)[-1].start_ms, abs=2)


def test_a_protocol_that_the_page_has_never_heard_of_with_turns_side_by_side(script, monkeypatch):
    both = threading.Barrier(2, timeout=20)
    critique = {"title": "No rollback", "severity": "major", "failure_mode": "Data is lost."}
    critique |= {"hits": "plan.md#steps", "conflict": None, "falsifier": "A restore works."}

    def criticise(request):
        both.wait()
        time.sleep(0.02)
        return {"summary": "Risky.", "examined": [], "critiques": [critique]}

    def play(run):
        ledger = Ledger(run)
        ledger.add_critiques(run.ask_all([Turn("critic", Critiques, "Go.", {})] * 2)[0])
        ledger.move("C1", "critic", "shrug", "Who knows.", "moot")
        return Verdict("undecided", details={"next_steps": ["Ask again."]})

    script.says(CRITIQUE=criticise)
    monkeypatch.setattr(lifecycle, "protocol_named", lambda name: play)
    settings = Settings(seats={"critic": ["claude"]}, rounds=1)
    page = render(lifecycle.start(Path.cwd(), "jury", "x", {}, settings, 2, lambda *_: None))
    assert "Still open C1 major No rollback moot" in words(page, "verdict")
    assert "Next steps Ask again." in words(page, "verdict")
    assert "Failure mode Data is lost. Hits plan.md#steps Falsifier" in words(page, "findings")
    (left, width), (next_left, _) = (map(float, bar) for bar in re.findall(r'<rect x="(.*?)%" width="(.*?)%"', page))
    assert left <= next_left < left + width


def test_the_page_goes_where_it_is_asked_and_overwrites_nothing_else(team, run, report):
    assert "There are no runs" in run("runs", "report", exit=2).stderr
    team()
    if makes_links():
        (latest_run() / "report.html").symlink_to(Path("app.py").resolve())
    assert run("runs", "report").stdout == f"{latest_run().resolve() / 'report.html'}\n"
    assert report("-o", "out/Run.HTML") == (latest_run() / "report.html").read_text(encoding="utf-8")
    assert "ends in .html" in run("runs", "report", "-o", "app.py", exit=2).stderr
    assert Path("app.py").read_text() == "LIMIT = 10\n"
