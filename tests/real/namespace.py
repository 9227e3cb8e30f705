"""A network namespace with nothing but loopback, and one port in it that the test's own process serves."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.conftest import OUTER_ENV
from tests.real.store import unavailable

PORT = 8471

# A socket stays in the namespace where it was made, so the holder makes one and hands it out.
HOLDER = f"""
import fcntl, socket, struct
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
listener, parent = socket.create_server(("127.0.0.1", {PORT})), socket.socket(fileno=0)
socket.send_fds(parent, [b"."], [listener.fileno()])
parent.recv(1)
"""


class Namespace:
    def __init__(self):
        unshare, nsenter = (shutil.which(name, path=OUTER_ENV["PATH"]) for name in ("unshare", "nsenter"))
        if not (sys.platform == "linux" and unshare and nsenter):
            unavailable("a network namespace needs Linux, with unshare and nsenter")
        root = os.geteuid() == 0
        self._channel, theirs = socket.socketpair()
        with theirs:
            flags = ["--net"] if root else ["--net", "--map-current-user", "--keep-caps"]
            command = [unshare, *flags, sys.executable, "-I", "-S", "-c", HOLDER]
            self._holder = subprocess.Popen(command, stdin=theirs, stderr=subprocess.PIPE, text=True)
        _, handed, _, _ = socket.recv_fds(self._channel, 1, 1)
        if not handed:
            unavailable(f"this machine gives no network namespace: {self._holder.communicate()[1].strip()}")
        self.listener = socket.socket(fileno=handed[0])
        as_user = [] if root else ["--user", "--preserve-credentials"]
        self.enter = [nsenter, f"--target={self._holder.pid}", "--net", *as_user, "--"]
        self._identity = os.readlink(f"/proc/{self._holder.pid}/ns/net")
        assert self._identity != os.readlink("/proc/self/ns/net")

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
