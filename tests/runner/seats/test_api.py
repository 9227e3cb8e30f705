"""The `api` and `llama` seats, against a scripted server on loopback."""

import json
import socket
import time
from contextlib import closing
from email.utils import formatdate
from pathlib import Path

import pytest

from agent_assistant.base.process import in_background
from agent_assistant.runner.seats.api import conversation, endpoint
from agent_assistant.runner.seats.api.tools import Tree
from agent_assistant.runner.seats.config import set_value
from agent_assistant.runner.seats.config_file import config_path
from agent_assistant.runner.seats.contract import Answer, SeatFailed, SeatTimedOut
from agent_assistant.runner.seats.registry import parse_seat
from tests.real import apis
from tests.real.model import Model
from tests.real.script import Drop, Hang, Raw, Say, Status, Tool
from tests.runner.scripted import commit, finding, git, write
from tests.runner.seats.turns import REQUEST, take_turn
from tests.system import makes_links

KEY = "made" + "-up-key-" + "7Qx9" * 4
TOKENS = apis.TOKENS_IN + apis.TOKENS_OUT
APPROVAL = {"summary": "Fine.", "examined": ["app.py"], "findings": []}
READ = Tool("read_file", {"path": "app.py"})


@pytest.fixture
def server(monkeypatch):
    write({"app.py": "LIMIT = 10\n"})
    with closing(Model()) as model:
        set_value("llama.url", model.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
        yield model


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    asked = []
    monkeypatch.setattr(endpoint, "_sleep", asked.append)
    return asked


def completion(ending="stop", **message):
    return Raw({"choices": [{"message": {"role": "assistant", **message}, "finish_reason": ending}]})


def stream(*deltas, ending="stop"):
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": ending}]
    chunks = [*({"choices": [choice]} for choice in choices), {"choices": [], "usage": {"total_tokens": 5}}]
    return Raw("".join(f"data: {json.dumps(chunk)}\r\n\r\n" for chunk in chunks) + "data: [DONE]\r\n\r\n")


def test_a_review_uses_tools_survives_a_rate_limit_and_a_cut_reply_and_sends_no_secret(server, command):
    password, token = "hunter" + "2-Zq81x", "ghp_" + "aB3dE6gH9jK2" * 3
    git("init")
    files = {".gitignore": ".env\nnotes\n", "app.py": "LIMIT = 1\n", "a/use.py": f"use(LIMIT, '{password}', '{token}')"}
    commit(files | {f"{token}.txt": "x"})
    write({"app.py": "LIMIT = 10\n", ".env": f"DB_PASSWORD={password}\n", "notes": "LIMIT is private"})
    looks = [Tool("list_files", {}), Tool("search", {"text": "limit"}), Tool("read_file", {"path": ".env"}), READ]
    review = APPROVAL | {"findings": [finding("note")]}
    server.follow([*looks, Status(429), Say(APPROVAL, cut=True), Say(review)])

    result = command("run", "review", "--seat", "api:some/model")

    assert [point["file"] for point in result["findings"]] == ["app.py"]
    listed, found, refused, read = server.calls[-1].tool_results
    assert "a/use.py" in listed and "a/use.py:1: use(LIMIT, '[hidden" in found
    assert "no such path" in refused and "1: LIMIT = 10" in read
    assert not [text for text in (password, token, KEY, "is private") if text in server.calls[-1].raw]
    assert {call.headers["Authorization"] for call in server.calls} == {f"Bearer {KEY}"}


def test_a_reply_that_does_not_fit_is_asked_for_again_under_the_schema(server, command):
    git("init")
    commit({"app.py": "LIMIT = 1\n"})
    write({"app.py": "LIMIT = 10\n"})
    server.follow([Say({"summary": 1}), Say(APPROVAL)])
    assert command("run", "review", "--seat", "llama")["outcome"] == "passed"
    first, second = (call.body for call in server.calls)
    assert "response_format" not in first and "tools" not in second
    assert "findings" in second["response_format"]["json_schema"]["schema"]["required"]


def test_llama_is_sent_the_prompt_with_no_key_and_whatever_the_proxy(server, monkeypatch):
    with closing(Model()) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        server.follow([Say('<think>{"draft": 1}</think>{}')])
        assert take_turn("api:m") == take_turn("llama:qwen3:8b") == Answer(text="{}", tokens=TOKENS)
    assert proxy.calls == []
    call = server.calls[-1]
    assert (call.body["model"], call.body["messages"][0]["content"]) == ("qwen3:8b", REQUEST.prompt)
    assert "Authorization" not in call.headers


@pytest.mark.parametrize(
    ("base", "path"),
    [
        ("", "/v1/chat/completions"),
        ("/openai/v1/", "/openai/v1/chat/completions"),
        ("/chat/completions", "/chat/completions"),
        ("/deployments/a?api-version=1", "/deployments/a/chat/completions?api-version=1"),
    ],
)
def test_the_address_may_be_written_in_each_usual_way(server, base, path):
    set_value("api.url", server.url + base)
    take_turn("api:m")
    assert server.calls[0].path == path


def test_a_key_goes_only_to_the_server_that_it_was_set_with(server, monkeypatch):
    with closing(Model()) as configured:
        set_value("api.key_variable", "ROUTER")
        monkeypatch.setenv("ROUTER", "other-" + KEY[::-1])
        assert "config set api.url" in parse_seat("api:m").problem()
        set_value("api.url", configured.url)
        take_turn("api:m", material=f"It is other-{KEY[::-1]}.")
        config_path().write_text(f"api.url = '{configured.url}'")
        take_turn("api:m")
    assert server.calls == []
    assert [call.headers["Authorization"] for call in configured.calls] == [f"Bearer other-{KEY[::-1]}", None]
    assert "It is [hidden: ROUTER]." in configured.calls[0].text


def test_a_proxy_is_asked_only_for_a_tunnel_and_never_sees_the_key(monkeypatch):
    def refuse(listener):
        with listener.accept()[0] as connection:
            asked = connection.recv(9999)
            connection.sendall(b"HTTP/1.1 403 Forbidden\r\n\r\n")
        return asked

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("OPENAI_BASE_URL", "https://models.invalid/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        asked = in_background(lambda: refuse(proxy))
        with pytest.raises(SeatFailed, match="403"):
            take_turn("api:m")
    assert asked.result().startswith(b"CONNECT models.invalid:443") and KEY.encode() not in asked.result()


def test_a_redirect_is_not_followed(server):
    with closing(Model()) as other:
        server.follow([Status(307, headers={"Location": f"{other.url}/v1/chat/completions"})])
        with pytest.raises(SeatFailed, match="redirect is not followed"):
            take_turn("api:m")
    assert other.calls == []


@pytest.mark.parametrize(
    ("url", "key", "problem"),
    [
        ("", "", "OPENAI_API_KEY is not set"),
        ("http://models.invalid/v1", KEY, "http would expose"),
        ("HTTP://localhost.invalid/v1", KEY, "http would expose"),
        ("http://localhost@models.invalid/v1", KEY, "not a server's address"),
        ("https://models.invalid/v1", f"{KEY}\nX: y", "Copy the key again"),
    ],
)
def test_settings_that_cannot_be_used_safely_are_a_problem_before_anything_is_sent(monkeypatch, url, key, problem):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    monkeypatch.setenv("OPENAI_API_KEY", key)
    found = parse_seat("api:m").problem()
    assert problem in found and KEY not in found


def test_a_misspelt_option_does_not_send_the_code_to_the_default_server(server, run):
    config_path().write_text("[api]\nulr = 'https://models.invalid'\n")
    assert "'api.url'" in run("run", "team", "x", "--seat", "api:m", "--executor", "host", exit=2).stderr


def test_a_key_in_place_of_its_variable_is_neither_stored_nor_shown(run):
    assert KEY not in run("config", "set", "api.key_variable", KEY, exit=2).stderr
    assert not config_path().exists()


@pytest.mark.parametrize(
    "failure",
    [
        *map(Status, (408, 409, 429, 500, 503)),
        *(Drop(), Raw('{"choices": [{"mess'), Raw(""), Raw({"choices": []}), completion("error", content="{")),
        Raw({"error": {"code": 429, "message": "Upstream is busy"}}),
    ],
)
def test_a_passing_failure_is_tried_again_with_growing_pauses(server, pauses, failure):
    server.follow([failure, failure, Say("{}")])
    assert take_turn("api:m") == Answer(text="{}", tokens=TOKENS)
    assert pauses[0] < pauses[1]


def test_the_pause_that_the_server_asks_for_is_kept(server, pauses):
    date = formatdate(time.time() + 5000, usegmt=True)
    asked = [{"Retry-After": "7"}, {"retry-after-ms": "250", "Retry-After": "1"}, {"Retry-After": date}]
    server.follow([*(Status(429, headers=headers) for headers in [*asked, {"Retry-After": "soon"}]), Say()])
    take_turn("api:m", timeout=9000)
    assert pauses == [7, 0.25, pytest.approx(5000, rel=0.1), pytest.approx(7, abs=1)]


@pytest.mark.parametrize(
    ("step", "requests", "cause"),
    [
        (Status(429), endpoint.TRIES, "rate limit"),
        (Status(429, headers={"Retry-After": "3600"}), 1, "rate limit"),
        (Status(429, "insufficient_quota"), 1, "no credit"),
        (Status(401, f"Incorrect key: {KEY}"), 1, r"key: \[hidden: OPENAI_API_KEY\].*Check the key"),
        (Status(429, "Request too large for a on tokens per min (TPM): Limit 30000"), 2, "does not fit"),
        (Status(413, "Request too large for model `a` on tokens per minute (TPM)"), 2, "does not fit"),
        (Status(404), 1, "model's name"),
        (Status(400, "request (9000 tokens) exceeds the available context size (4096 tokens)"), 2, "larger context"),
        (Raw("<html>Welcome</html>"), 1, "chat completion"),
        (Raw({"choices": 1}), 1, "chat completion"),
        (Say(APPROVAL, cut=True), 3, "cut the reply short"),
        (completion("content_filter", content="{}"), 1, "content filter"),
        (completion(content=None, refusal="I cannot help."), 1, "I cannot help"),
    ],
)
def test_a_lasting_failure_gives_no_answer_and_names_its_cause(server, step, requests, cause):
    server.follow([step])
    with pytest.raises(SeatFailed, match=cause):
        take_turn("api:m")
    assert len(server.calls) == requests


def test_a_server_that_hangs_times_out(server):
    server.follow([Hang()])
    with pytest.raises(SeatTimedOut):
        take_turn("llama", timeout=0.1)


@pytest.mark.parametrize(
    "refusal",
    [
        Status(400, "gemma3 does not support tools"),
        Status(500, "tools param requires --jinja flag"),
        Raw({"error": {"message": "Failed to call a function.", "code": "tool_use_failed"}}, 400),
        Say("A small model may ramble on and", cut=True),
    ],
)
def test_a_model_without_tools_answers_from_the_prompt_and_the_schema(server, refusal):
    server.follow(lambda call: refusal if "tools" in call.body else Say("{}"))
    assert take_turn("llama").text == "{}"
    assert server.calls[1].body["response_format"]["json_schema"]["schema"] == REQUEST.schema


def test_a_server_without_schemas_is_asked_without_one(server):
    server.follow([Say(""), Status(400, "This response_format type is unavailable now"), Say("{}")])
    assert take_turn("api:m").text == "{}"
    assert server.calls[-1].body.keys() == {"model", "messages"}


def test_a_model_that_reads_more_than_its_context_holds_answers_from_the_prompt(server):
    server.follow([READ, Status(400, "This model's maximum context length is 4096 tokens"), Say("{}")])
    assert take_turn("llama").text == "{}"
    assert len(server.calls[-1].body["messages"]) == 1


def test_a_model_that_never_stops_reading_is_made_to_reply(server, monkeypatch):
    monkeypatch.setattr(conversation, "MOST_READ", 20)
    server.follow(lambda call: READ if "tools" in call.body else Say("{}"))
    assert take_turn("llama") == Answer(text="{}", tokens=(conversation.MOST_STEPS + 1) * TOKENS)
    assert server.calls[-1].text.count("LIMIT = 10") == 2


def test_the_answer_of_a_server_that_dropped_part_of_the_prompt_is_refused(server, monkeypatch):
    monkeypatch.setattr(apis, "TOKENS_IN", 4096)
    assert take_turn("llama", material="word " * 4000).text == "OK"
    with pytest.raises(SeatFailed, match="cut the prompt short"):
        take_turn("llama", material="word " * 9000)


def test_tool_calls_are_understood_in_other_servers_spellings_and_go_back_in_the_standard_one(server):
    calls = [
        {"function": {"name": "read_file", "arguments": {"path": "app.py"}}, "extra_content": "signed"},
        {"id": "", "function": {"name": "list_files", "arguments": ""}},
        {"id": "c", "function": {"name": "read_file", "arguments": '{"path": "ap'}},
    ]
    parts = [{"type": "thinking", "thinking": [{"text": "Hm."}]}, {"type": "text", "text": "{}"}]
    server.follow([completion("tool_calling", tool_calls=calls, reasoning_content="Look."), completion(content=parts)])
    assert take_turn("api:m") == Answer(text="{}")
    _, said, *results = server.calls[1].body["messages"]
    assert (said["reasoning_content"], said["tool_calls"][0]["extra_content"]) == ("Look.", "signed")
    assert [json.loads(call["function"]["arguments"]) for call in said["tool_calls"]] == [{"path": "app.py"}, {}, {}]
    assert len({(call["id"], call["type"]) for call in said["tool_calls"]}) == 3
    assert [call["id"] for call in said["tool_calls"]] == [result["tool_call_id"] for result in results]
    assert [result["content"][:9] for result in results] == ["1: LIMIT ", "app.py", "The tools"]


def test_a_server_that_streams_unasked_is_understood(server):
    call = {"index": 0, "id": "a", "function": {"name": "read_file", "arguments": '{"path": '}}
    rest = {"index": 0, "function": {"arguments": '"app.py"}'}}
    reply = [{"content": "{"}, {"content": "}"}]
    server.follow([stream({"tool_calls": [call]}, {"tool_calls": [rest]}), stream(*reply, ending=None), stream(*reply)])
    assert take_turn("llama") == Answer(text="{}", tokens=10)
    assert "1: LIMIT = 10" in server.calls[-1].tool_results[0]


def test_llama_says_how_to_name_or_start_its_server():
    with pytest.raises(SeatFailed, match=r"config set llama\.url"):
        take_turn("llama")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        set_value("llama.url", f"http://127.0.0.1:{not_listening.getsockname()[1]}/v1/")
        with pytest.raises(SeatFailed, match="Start the server"):
            take_turn("llama")


@pytest.mark.parametrize("tool", ["list_files", "search", "read_file"])
def test_no_path_leads_out_of_the_tree(tool):
    write({"outside": "marigold", "tree/a.py": "", "tree/.git/config": "marigold", "tree/.env": "marigold"})
    if makes_links():
        Path("tree/link").symlink_to("../outside")
        Path("tree/up").symlink_to("..")
    tree = Tree(Path("tree"), str)
    for path in ("../outside", str(Path("outside").resolve()), "link", "up/outside", ".git/config", ".env", "..", "\0"):
        assert "no such path" in tree.use(tool, {"path": path, "text": "marigold"})
    assert tree.use("list_files", {"path": "."}) == "a.py"


def test_a_file_is_read_in_pages_however_it_was_saved():
    text = "".join(f"line {number}\r\n" for number in range(1, 9001))
    write({"a/long.ps1": text.encode("utf-16"), "image": b"\0line 9000"})
    tree = Tree(Path(), str)
    assert tree.use("read_file", {"path": "./a/long.ps1"}).endswith("Go on with first_line.)")
    assert tree.use("read_file", {"path": "a\\long.ps1", "first_line": "9000"}) == "9000: line 9000"
    assert tree.use("search", {"text": "LINE 9000", "path": None}) == "a/long.ps1:9000: line 9000"
    assert "do not fit" in tree.use("read_file", {"path": ["a"]})
