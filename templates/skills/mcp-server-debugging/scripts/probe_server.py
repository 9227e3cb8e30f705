"""Start an MCP server over stdio as a client would, and say which layer fails: launch, transport, handshake or listing.

It calls no tool. Like a client, it passes on only a few variables, such as HOME and PATH, and those of the config.

  probe_server.py --config .mcp.json --name docs
  probe_server.py -- node build/server.js

Exits 0 if it found no fault, and 1 otherwise.
"""

import argparse
import ctypes
import json
import os
import queue
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

INHERITED = (
    *("HOME", "PATH", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "TMPDIR"),
    *("APPDATA", "LOCALAPPDATA", "PATHEXT", "SYSTEMROOT", "TEMP", "USERPROFILE"),
)


class Fault(Exception):
    """Something after which the probe cannot go on."""


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--config", type=Path, metavar="FILE", help="a client's JSON file, with mcpServers or servers")
    add("--name", help="the server in that file")
    add("--env", action="append", default=[], metavar="NAME", help="pass this variable on too")
    add("--desktop", action="store_true", help="start it as a desktop app does: elsewhere, with the system's PATH")
    add("--protocol", default="2025-06-18", metavar="DATE", help="the revision to ask for (2025-06-18)")
    add("--timeout", type=float, default=30, metavar="SECONDS", help="for each reply (30)")
    add("command", nargs="*", help="the server's command, after --")
    options = parser.parse_args()
    if bool(options.config) == bool(options.command):
        parser.error("give either --config and --name, or a command after --")
    return options


def read_entry(path, name):
    try:
        config = json.loads(path.read_bytes())
        servers = config.get("mcpServers") or config.get("servers") or config
    except (OSError, ValueError, AttributeError) as error:
        raise Fault(f"config: cannot read {path} as plain JSON ({error}). Give the command after --.") from error
    if name not in servers:
        raise Fault(f"config: give --name one of: {', '.join(servers)}")
    entry = servers[name]
    if not isinstance(entry, dict) or not isinstance(entry.get("command"), str):
        raise Fault("config: the entry has no `command` string. Only stdio servers can be probed.")
    if not isinstance(entry.get("args", []), list) or not isinstance(entry.get("env", {}), dict):
        raise Fault("config: `args` must be a list, and `env` an object.")
    return entry


def expand(value, used):
    """Fill in variables as clients do, and add them to `used`."""
    known = {"workspaceFolder": os.getcwd(), "CLAUDE_PROJECT_DIR": os.getcwd(), "userHome": str(Path.home())}
    known.update(os.environ)

    def lookup(found):
        name, default = found.groups()
        if name not in known and default is None:
            raise Fault(f"config: it needs the variable {name}, which is not set.")
        used[name] = known.get(name, default)
        return used[name]

    return re.sub(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}", lookup, str(value))


def job_for(process):
    """On Windows, a job object: it holds all that the process starts, as a process group does elsewhere."""
    if os.name != "nt":
        return None
    job = ctypes.windll.kernel32.CreateJobObjectW(None, None)
    ctypes.windll.kernel32.AssignProcessToJobObject(job, int(process._handle))
    return job


class Server:
    def __init__(self, command, env, folder, log, timeout):
        self.timeout, self.last_id, self.lines, self.stray = timeout, 0, queue.Queue(), []
        program = command[0] if os.path.dirname(command[0]) else shutil.which(command[0], path=env.get("PATH"))
        if not program:
            raise Fault(f"launch: {command[0]!r} is not on the PATH. Give its absolute path, and its arguments apart.")
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        try:
            self.process = subprocess.Popen(
                [program, *command[1:]], env=env, cwd=folder, start_new_session=True, **streams
            )
        except OSError as error:
            raise Fault(f"launch: {error}") from error
        self.job = job_for(self.process)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self.lines.put(line.decode(errors="replace").strip())
        self.lines.put(None)

    def send(self, **message):
        with suppress(OSError):  # if it has exited, the wait for a reply says so
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()

    def ask(self, method, **params):
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        deadline = time.monotonic() + self.timeout
        while True:
            message = self._receive(method, deadline)
            if "method" in message:
                if "id" in message:  # such as a ping, whose answer the server may wait for
                    self.send(id=message["id"], result={})
            elif message.get("id") != self.last_id:
                raise Fault(f"{method}: the reply has the id {message.get('id')!r}, not {self.last_id}.")
            elif not isinstance(message.get("result"), dict):
                raise Fault(f"{method}: the server answered {json.dumps(message)}")
            else:
                return message["result"]

    def _receive(self, method, deadline):
        while time.monotonic() < deadline:
            with suppress(queue.Empty):
                line = self.lines.get(timeout=0.1)
                if line is None:
                    raise Fault(f"launch: the server exited or closed its stdout before it answered {method}.")
                with suppress(ValueError):
                    message = json.loads(line)
                    if isinstance(message, dict) and message.get("jsonrpc") == "2.0":
                        return message
                self.stray.append(line)
        raise Fault(f"{method}: no reply in {self.timeout:g} s. Is it a stdio server, and does it flush each line?")

    def stop(self):
        try:
            with suppress(OSError, subprocess.TimeoutExpired):
                self.process.stdin.close()
                self.process.wait(2)
        finally:
            if self.job:
                ctypes.windll.kernel32.TerminateJobObject(self.job, 1)
            else:
                with suppress(OSError):
                    os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def list_tools(server):
    page = server.ask("tools/list")
    tools, cursors = page.get("tools"), set()
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        raise Fault("tools/list: `tools` is not a list of objects.")
    while (cursor := page.get("nextCursor")) and cursor not in cursors:
        cursors.add(cursor)
        page = server.ask("tools/list", cursor=cursor)
        tools += page.get("tools", [])
    return tools


def tool_faults(tools):
    if not tools:
        yield "tools/list: the list is empty. Are the tools registered before the server starts?"
    for name, count in Counter(str(tool.get("name", "")) for tool in tools).items():
        if count > 1:
            yield f"tool {name}: it is listed {count} times."
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
            yield f"tool {name!r}: some clients accept only 1 to 64 letters, digits, _ and - in a name."
    for tool in tools:
        schema = tool.get("inputSchema")
        if not isinstance(schema, dict) or schema.get("type") != "object":
            yield f'tool {tool.get("name")}: its inputSchema lacks "type": "object".'
        elif combined := sorted({"anyOf", "oneOf", "allOf"} & schema.keys()):
            yield f"tool {tool.get('name')}: some clients reject {combined[0]} at the top of an inputSchema."


def converse(server, protocol):
    """Print each layer that works, and return the faults in the tools."""
    started = time.monotonic()
    client = {"name": "probe", "version": "1"}
    hello = server.ask("initialize", protocolVersion=protocol, capabilities={}, clientInfo=client)
    if missing := [key for key in ("protocolVersion", "capabilities", "serverInfo") if hello.get(key) is None]:
        raise Fault(f"initialize: the result lacks {', '.join(missing)}.")
    print(f"ok     handshake after {time.monotonic() - started:.1f} s, in revision {hello['protocolVersion']}")
    server.send(method="notifications/initialized")
    if "tools" not in hello["capabilities"]:
        raise Fault("initialize: it declares no `tools` capability, so a client will not ask for tools.")
    tools = list_tools(server)
    print(f"ok     {len(tools)} tools listed: {', '.join(str(tool.get('name')) for tool in tools[:15])}")
    return list(tool_faults(tools))


def launch_settings(options, scratch, passed):
    """The server's command, environment and folder. The variables that it is given are added to `passed`."""
    entry, command = {}, options.command
    if options.config:
        entry = read_entry(options.config, options.name)
        command = [expand(word, passed) for word in (entry["command"], *entry.get("args", []))]
    env = {name: os.environ[name] for name in INHERITED if name in os.environ}
    if options.desktop and os.name != "nt":
        env["PATH"] = "/usr/bin:/bin:/usr/sbin:/sbin"
    given = {name: f"${{{name}}}" for name in options.env} | entry.get("env", {})
    for name, value in given.items():
        env[name] = passed[name] = expand(value, passed)
    return command, env, expand(entry.get("cwd", scratch if options.desktop else "."), passed)


def probe(command, env, folder, options):
    """The faults, and the server's stderr."""
    with tempfile.TemporaryFile() as log:
        server = Server(command, env, folder, log, options.timeout)
        try:
            faults = converse(server, options.protocol)
        except Fault as fault:
            faults = [str(fault)]
        finally:
            server.stop()
        log.seek(0)
        stderr = log.read().decode(errors="replace")
    if stray := [line for line in server.stray if line]:
        faults.insert(0, f"transport: {len(stray)} line(s) on stdout are not JSON-RPC. The first: {stray[0]}")
    return faults, stderr


def hide(text, variables):
    """A server that fails often prints its settings, tokens included."""
    for name, value in sorted(variables.items(), key=lambda pair: -len(pair[1])):
        if len(value) >= 8:
            text = text.replace(value, f"<{name}>")
    return text


def main():
    options = parse_arguments()
    sys.stdout.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    passed = {}
    with tempfile.TemporaryDirectory(prefix="mcp-probe-") as scratch:
        try:
            faults, stderr = probe(*launch_settings(options, scratch, passed), options)
        except Fault as fault:
            faults, stderr = [str(fault)], ""
    for fault in faults[:15]:
        print(f"fault  {hide(fault, passed)[:300]}")
    if faults and stderr.strip():
        print("Its stderr ended:")
        for line in hide(stderr, passed).splitlines()[-15:]:
            print(f"  {line[:200]}")
    return int(bool(faults))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
