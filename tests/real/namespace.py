"""A network namespace with nothing but loopback, and one port in it that the test's own process serves.

It has a /tmp of its own. Codex makes and removes mount points there, which would break the sandbox of another test.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.conftest import OUTER_ENV
from tests.real.store import STORE, unavailable

PORT = 8471

# A socket stays in the namespace where it was made, so the holder makes one and hands it out.
HOLDER = f"""
import ctypes, fcntl, os, socket, struct, sys
SIOCSIFFLAGS, IFF_UP, MS_BIND, MS_REC = 0x8914, 1, 0x1000, 0x4000

mount = ctypes.CDLL(None).mount
shared = {{folder: os.open(folder, os.O_PATH) for folder in sys.argv[1:]}}
assert mount(b"tmpfs", b"/tmp", b"tmpfs", 0, None) == 0
for folder, opened in shared.items():
    os.mkdir(folder)
    assert mount(b"/proc/self/fd/%d" % opened, os.fsencode(folder), None, MS_BIND | MS_REC, None) == 0

fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
listener, parent = socket.create_server(("127.0.0.1", {PORT})), socket.socket(fileno=0)
socket.send_fds(parent, [b"."], [listener.fileno()])
parent.recv(1)
"""


class Namespace:
    def __init__(self, scratch):
        """`scratch` is any of the test's temporary folders."""
        unshare, nsenter, env = (shutil.which(name, path=OUTER_ENV["PATH"]) for name in ("unshare", "nsenter", "env"))
        if not (sys.platform == "linux" and unshare and nsenter):
            unavailable("a network namespace needs Linux, with unshare and nsenter")
        root = os.geteuid() == 0
        self._channel, theirs = socket.socketpair()
        with theirs:
            flags = [] if root else ["--map-current-user", "--keep-caps"]
            shared = _tops_in_tmp(scratch, STORE, __file__, sys.prefix, sys.base_prefix)
            command = [unshare, "--net", "--mount", *flags, sys.executable, "-I", "-S", "-c", HOLDER, *shared]
            self._holder = subprocess.Popen(command, stdin=theirs, stderr=subprocess.PIPE, text=True)
        _, handed, _, _ = socket.recv_fds(self._channel, 1, 1)
        if not handed:
            unavailable(f"this machine gives no network namespace: {self._holder.communicate()[1].strip()}")
        self.listener = socket.socket(fileno=handed[0])
        as_user = [] if root else ["--user", "--preserve-credentials"]
        self._enter = [nsenter, f"--target={self._holder.pid}", "--net", "--mount", *as_user, "--", env]
        self._identity = os.readlink(f"/proc/{self._holder.pid}/ns/net")
        assert self._identity != os.readlink("/proc/self/ns/net")

    def enter(self, folder):
        """The words to put before a command, to run it in this folder of the namespace."""
        return [*self._enter, f"--chdir={folder}"]

    def processes(self):
        """The command line of each live process in the namespace, by id."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):  # it has ended, or is another user's
                if os.readlink(entry / "ns/net") == self._identity and int(entry.name) != self._holder.pid:
                    found[int(entry.name)] = (entry / "cmdline").read_text(errors="replace").replace("\0", " ")
        return found

    def close(self):
        for pid in self.processes():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._channel.close()
        self._holder.communicate()


def _tops_in_tmp(*paths):
    """The folders directly in /tmp that hold these paths."""
    lineages = (Path(path, "inside").resolve().parents for path in paths)
    return {folder for lineage in lineages for folder in lineage if folder.parent == Path("/tmp") and folder.exists()}
