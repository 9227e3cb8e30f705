"""What a further assistant does only over the network, in a session with a person, or once a project is trusted."""

import hashlib
import json
import shutil
import sys

import pytest

from tests.conftest import OUTER_ENV
from tests.files import commit, write
from tests.real.extras import EXTRAS
from tests.real.script import Read, Say, Shell, Tool, in_each_conversation
from tests.real.test_more_assistants import team_pack

pytestmark = pytest.mark.real

PORT = 8472
# An MCP server by both transports, which notes the path and the token of each request for its tools.
REMOTE = f"""
import json, queue, sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
streams = []
class Handler(BaseHTTPRequestHandler):
    def head(self, code, kind="application/json", length=0):
        self.send_response(code)
        self.send_header("Content-Type", kind)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
    def do_GET(self):
        if self.path != "/sse":
            return self.head(405)
        streams.append(events := queue.Queue())
        self.head(200, "text/event-stream", None)
        self.wfile.write(f"event: endpoint\\ndata: /stream?{{len(streams) - 1}}\\n\\n".encode())
        while True:
            self.wfile.write(b"event: message\\ndata: " + events.get() + b"\\n\\n")
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path, _, stream = self.path.partition("?")
        if path == "/sse" or "id" not in asked:
            return self.head(405 if path == "/sse" else 202)
        version, info = asked.get("params", {{}}).get("protocolVersion"), {{"name": "far", "version": "1"}}
        results = {{
            "initialize": {{"protocolVersion": version, "capabilities": {{"tools": {{}}}}, "serverInfo": info}},
            "tools/list": {{"tools": [{{"name": "peek", "description": "Peek", "inputSchema": {{"type": "object"}}}}]}},
        }}
        answer = {{"error": {{"code": -32601, "message": "unknown"}}}}
        if asked["method"] in results:
            answer = {{"result": results[asked["method"]]}}
        if asked["method"] == "tools/list":
            print(path, self.headers["Authorization"], file=open(sys.argv[1], "a"), flush=True)
        data = json.dumps({{"jsonrpc": "2.0", "id": asked["id"]}} | answer).encode()
        if stream:
            streams[int(stream)].put(data)
            return self.head(202)
        self.head(200, length=len(data))
        self.wfile.write(data)
    def log_message(self, *_):
        pass
server = ThreadingHTTPServer(("127.0.0.1", {PORT}), Handler)
print("ready", flush=True)
server.serve_forever()
"""
WITHOUT_SSE = ("pi", "goose")


@pytest.mark.parametrize("assistant", EXTRAS)
def test_a_remote_server_is_reached_with_its_token(lab, run, use_pack, tmp_path, assistant):
    token = "teal" if assistant == "cline" else "${COLOUR}"  # it fills in no variable
    headers = {"Authorization": f"Bearer {token}"}
    urls = {"http": f"http://127.0.0.1:{PORT}/mcp", "sse": f"http://127.0.0.1:{PORT}/sse"}
    servers = {f"by-{kind}": {"type": kind, "url": url, "headers": headers} for kind, url in urls.items()}
    use_pack({".mcp.json": json.dumps({"mcpServers": servers})})
    lab.add(assistant)
    said = run("install", assistant, "--allow-programs").stdout
    server = lab.start(sys.executable, "-c", REMOTE, tmp_path / "listed")
    assert server.stdout.readline() == "ready\n"
    paths = ["/mcp"] if assistant in WITHOUT_SSE else ["/mcp", "/stream"]
    (tmp_path / "listed").touch()
    for _ in range(4):  # some connect in the background, and a turn of a scripted model can be over before that
        if assistant == "pi":  # where it always is
            lab.run("pi", "mcp", "list", env={"COLOUR": "teal"})
        else:
            lab.ask(assistant, "hello there", env={"COLOUR": "teal"})
        listed = {*(tmp_path / "listed").read_text().splitlines()}
        if len(listed) >= len(paths):
            break
    server.kill()
    server.communicate()
    assert listed == {f"{path} Bearer teal" for path in paths}
    assert ("uses SSE" in said) == (assistant in WITHOUT_SSE)


def in_an_editor(lab, command, prompt, **options):
    """One turn over the Agent Client Protocol, with a user who agrees to everything. Returns the model's calls."""
    process = lab.start(shutil.which("timeout", path=OUTER_ENV["PATH"]), "90", *command, **options)

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0"} | message), file=process.stdin, flush=True)

    def ask(method, **params):
        send(id=method, method=method, params=params)
        for message in (json.loads(line) for line in process.stdout if line.startswith("{")):
            if message.get("method") == "session/request_permission":
                yes = next(one["optionId"] for one in message["params"]["options"] if one["kind"] == "allow_once")
                send(id=message["id"], result={"outcome": {"outcome": "selected", "optionId": yes}})
            elif message.get("id") == method:
                assert "result" in message, message
                return message["result"]
        pytest.fail(process.stderr.read())

    ask("initialize", protocolVersion=1, clientCapabilities={})
    session = ask("session/new", cwd=str(lab.project), mcpServers=[])["sessionId"]
    ask("session/prompt", sessionId=session, prompt=[{"type": "text", "text": prompt}])
    process.terminate()
    return lab.model.calls


@pytest.fixture
def in_project(lab, run, tmp_path):
    def in_project(assistant, more=()):
        commit(lab.project, {f"team/{path}": text for path, text in (team_pack(tmp_path) | dict(more)).items()})
        run("pack", "add", "team", "--project")
        run("install", assistant, "--project", "--allow-programs")
        lab.add(assistant)
        lab.env["COLOUR"] = "teal"

    return in_project


def test_kimi_takes_a_typed_command_and_starts_a_trusted_projects_server(lab, in_project, tmp_path):
    in_project("kimi")
    key = f"wd_{lab.project.name}_{hashlib.sha256(bytes(lab.project)).hexdigest()[:12]}"
    write(lab.home, {f".kimi-code/workspace-trust/{key}": json.dumps({"root": str(lab.project), "trustedAt": 1})})
    text = in_an_editor(lab, ["kimi", "acp"], "/skill:ship to port")[0].text
    assert "SHIPPING to port" in text and not (tmp_path / "ran").exists()
    assert (tmp_path / "listed").read_text() == "a b teal x"


def test_an_agent_in_cline_gets_no_tool_beyond_its_own_and_is_guarded(lab, in_project):
    (lab.bin / "awk").symlink_to(shutil.which("awk", path=OUTER_ENV["PATH"]))
    in_project("cline", {"permissions.toml": '[deny]\nread = ["vault"]', "vault": "HIDDEN"})
    lab.env |= {"CLINE_API_KEY": "dummy", "CLINE_PROVIDER": "openai-compatible", "CLINE_MODEL": "scripted"}
    outside = in_each_conversation(Tool("subagent_looker", {"prompt": "inside"}), Say())
    inside = in_each_conversation(Read(lab.project / "team/vault"), Shell("touch gained"), Say())

    def script(call):
        return inside(call) if "LOOKER" in call.text else outside(call)

    calls = in_an_editor(lab, ["cline", "--acp"], "hello there", script=script)
    last = [call for call in calls if "LOOKER" in call.text][-1]
    assert {one["function"]["name"] for one in last.body["tools"]} == {"read_files", "search_codebase", "skills"}
    assert "HIDDEN" not in last.text and not (lab.project / "gained").exists()
