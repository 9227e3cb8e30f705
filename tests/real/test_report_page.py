"""The report in headless Chromium, in a namespace that has no network."""

import json
import os
import shutil
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from agent_assistant.runner.seats import registry
from tests.conftest import OUTER_ENV
from tests.real.namespace import Namespace
from tests.real.store import unavailable
from tests.runner.scripted import TASKS, Script, edits, finding, reviews, rules

pytestmark = pytest.mark.real

FLAGS = (
    *("--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
LAUNCHER_NEEDS = ("sh", "uname", "grep", "id", "cat", "getconf", "sed", "find", "findmnt", "expr", "stat", "tr")
SCRIPT = "<script>window.ran = true</script><img src=x onerror='window.ran = true'>"


class Browser:
    """Just enough of the DevTools protocol: JSON messages on a pipe, each ending in a zero byte."""

    def __init__(self, process):
        self.process, self.session = process, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Page.enable")

    def call(self, method, **params):
        self.send(method, params)
        answer = self.receive(lambda message: message.get("id") == 1)
        assert "result" in answer, answer
        return answer["result"]

    def send(self, method, params, id=1):
        self.process.stdin.write(json.dumps({"id": id, "method": method, "params": params, **self.session}).encode())
        self.process.stdin.write(b"\0")
        self.process.stdin.flush()

    def receive(self, wanted):
        data = bytearray()
        while byte := self.process.stdout.read(1):
            if byte != b"\0":
                data += byte
            elif wanted(message := json.loads(data)):
                return message
            else:
                data.clear()
        pytest.fail("Chromium ended early; see its stderr")

    def show(self, page, width=1200, scheme="light"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.send("Page.navigate", {"url": page.as_uri()}, id=2)
        self.receive(lambda message: message.get("method") == "Page.loadEventFired")

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")


@contextmanager
def chromium(scratch):
    found = {name: shutil.which(name, path=OUTER_ENV["PATH"]) for name in ("chromium", "timeout", *LAUNCHER_NEEDS)}
    if not found["chromium"]:
        unavailable("chromium is not on PATH; on Debian, `apt-get install chromium`")
    with closing(Namespace(scratch)) as namespace:
        (scratch / "bin").mkdir()
        for name in filter(found.get, found):
            (scratch / "bin" / name).symlink_to(found[name])
        flags = [*FLAGS, f"--user-data-dir={scratch / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
        pipes = ["sh", "-c", 'exec timeout 180 chromium "$@" 3<&0 4>&1 >&2', "sh"]  # it talks on descriptors 3 and 4
        env = {"HOME": str(scratch), "PATH": str(scratch / "bin"), "LANG": "C.UTF-8"}
        process = subprocess.Popen(
            [*namespace.enter(scratch), *pipes, *flags], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        with process:  # it ends when the pipe closes
            yield Browser(process)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def page(run, monkeypatch):
    """A rejected run, with markup and an unbreakable word wherever a seat can put them."""
    script, text = Script(), f"{SCRIPT} {'w' * 300}"
    script.says(
        TASK_ASSIGNMENT=TASKS,
        SUBMISSION=edits({"app.py": f"{text}\n", "w" * 120: "w\n"}, {"status": "done", "summary": text}),
        REVIEW=reviews(finding(quote=SCRIPT, problem=text)),
        ARBITRATION=rules("open"),
        RESUBMISSION={"summary": text, "responses": [{"id": "F1", "action": "defend", "evidence": text}]},
        DECISION=rules("open"),
    )
    monkeypatch.setitem(registry.SEATS, "claude", script.as_seat("claude"))
    run("run", "team", text, "--seat", "claude", "--rounds", "1", "--check", "cat app.py", exit=1)
    return Path(run("runs", "report").stdout.strip())


def test_a_script_in_a_finding_shows_as_text_and_does_not_run(browser, page):
    browser.show(page)
    assert SCRIPT in browser.value("document.querySelector('#finding-F1 .claim').innerText")
    assert SCRIPT in browser.value("document.querySelector('#finding-F1 .quoted').innerText")
    assert browser.value("document.querySelectorAll('script, img').length") == 0
    assert browser.value("window.ran") is None


def test_the_policy_would_stop_a_script_even_if_one_got_in(browser, page):
    spoiled = page.read_text(encoding="utf-8").replace("<main>", f"<main>{SCRIPT}")
    for text, ran in ((spoiled, None), (spoiled.replace("Content-Security-Policy", "nothing"), True)):
        page.write_text(text, encoding="utf-8")
        browser.show(page)
        assert browser.value("window.ran") is ran


def test_it_follows_the_colour_scheme(browser, page):
    red = "parseInt(getComputedStyle(document.body).%s.slice(4))"
    browser.show(page, scheme="light")
    assert browser.value(red % "backgroundColor") > 200 > 60 > browser.value(red % "color")
    browser.show(page, scheme="dark")
    assert browser.value(red % "color") > 200 > 60 > browser.value(red % "backgroundColor")


@pytest.mark.parametrize(("width", "beside"), [(1200, True), (340, False)])
def test_nothing_sticks_out_and_the_code_is_beside_its_history_where_there_is_room(browser, page, width, beside):
    browser.show(page, width)
    browser.value("document.querySelectorAll('details').forEach(details => details.open = true)")
    too_wide = f"[...document.querySelectorAll('body *')].filter(e => e.getBoundingClientRect().right > {width})"
    assert browser.value(f"{too_wide}.map(e => e.outerHTML.slice(0, 80))") == []
    box = "document.querySelector('#finding-F1 %s').getBoundingClientRect()"
    assert browser.value(f"{box % 'figure'}.left > {box % '.history'}.right") is beside
