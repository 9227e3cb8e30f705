"""Git repositories over HTTP on loopback, each behind a password."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class GitServer(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        self.logins = {}  # "user:password", by the first part of the path
        self.moved_to = ""
        self.filter = b"blob:none"  # what it leaves out when it is asked to leave out files; of this length
        self.received = set()  # the logins that were sent
        self.on_request = lambda: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        server.received |= {login} - {""}
        server.on_request()
        if server.moved_to:
            self._answer(f"302 Found\r\nLocation: {server.moved_to}{self.path}\r\n\r\n".encode())
        elif login != server.logins.get(self.path.split("/")[1]):
            self._answer(b'401 Unauthorized\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
        else:
            self._answer(b"200 OK\r\n" + self._backend(body.replace(b"blob:none", server.filter)))

    do_POST = do_GET

    def _answer(self, text):
        self.wfile.write(b"HTTP/1.0 " + text)

    def _backend(self, body):
        path, _, query = self.path.partition("?")
        env = os.environ | {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        command = ["git", "-c", "uploadpack.allowFilter=true", "http-backend"]
        return subprocess.run(command, input=body, env=env, capture_output=True).stdout
