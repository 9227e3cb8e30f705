"""A script that runs one program and then ends all that it started: guard.py PIPES PROGRAM [ARGUMENT...].

PIPES are descriptors, with commas between them. The runner holds the other end of the first, the lifeline, which closes
however the runner ends, SIGKILL included. The others are only kept open until nothing of the program is left.

This is started for every turn and check, so it imports little, and nothing of ours.
"""

import os
import select
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # `signal` only adds enums, which are a third of the time that we take to start

assert sys.platform != "win32"  # which has windows_job

PR_SET_CHILD_SUBREAPER = 36
GRACE = 1  # seconds from TERM to KILL
WATCH = 0.5  # seconds between looks at the program's descendants, where we cannot adopt orphans
PATIENCE = 30  # seconds, for a process that is stuck in the kernel


class Guard:
    def __init__(self, command: list[str]) -> None:
        self.adopts = _adopt_orphans()
        self.known: list[int] = []  # parents first, or a shell would go on to its next command when its child is ended
        self.status: int | None = None
        self.program = os.fork()
        if self.program == 0:
            _become(command)
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):  # the runner waits for these to close
            os.dup2(nothing, descriptor)

    def watch(self, lifeline: int, signals: int) -> None:
        """Return when the program has ended, the runner has let go, or we are told to stop."""
        while self._reap() and self.status is None:
            ready, _, _ = select.select([lifeline, signals], [], [], None if self.adopts else WATCH)
            if not ready:
                self._look()
            elif lifeline in ready or signal.SIGTERM in os.read(signals, 1024):
                return

    def end_everything(self) -> None:
        """TERM comes first, so that an assistant can save its login. KILL is repeated, as a process may be forking."""
        started = time.monotonic()
        self._look()
        _send(self.known, signal.SIGTERM)
        while self.known and time.monotonic() - started < PATIENCE:
            time.sleep(0.02)
            self._look()
            if time.monotonic() - started > GRACE and not _send(self.known, signal.SIGKILL):
                return

    def _look(self) -> None:
        """Find our descendants, the program's group, and those that we knew before they lost their parent."""
        if not self._reap() and self.adopts:
            self.known = []
            return
        table, known = _processes(), set(self.known)
        found = {pid for pid, (_, group) in table.items() if pid in known or group == self.program}
        found.add(os.getpid())
        while children := {pid for pid, (parent, _) in table.items() if parent in found} - found:
            found |= children
        if not table and _exists(-self.program):
            found.add(-self.program)  # with no list of processes, its group is all that we can reach
        if self.adopts and not found - {os.getpid()}:
            found.add(-self.program)  # we do have a child: one was born while the list was read, so look again
        self.known = sorted(found - {os.getpid()}, key=lambda pid: _generation(pid, table))

    def _reap(self) -> bool:
        """Collect the children that have ended, and say whether any is left."""
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if pid == 0:
                return True
            if pid == self.program:
                self.status = status


def _become(command: list[str]) -> None:
    try:
        os.setsid()  # so that its `kill 0` does not reach us
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these
            signal.signal(number, signal.SIG_DFL)
        os.execv("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *command])
    finally:
        os._exit(127)


def _adopt_orphans() -> bool:
    """On Linux a process whose parent ends then becomes our child, whatever session or group it has moved to."""
    if sys.platform != "linux":
        return False
    try:
        import ctypes
    except ImportError:  # a Python that was built without libffi
        return False
    return not ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _processes() -> dict[int, tuple[int, int]]:
    """The parent and the group of each process."""
    if not os.path.exists("/proc/self/stat"):
        return _processes_by_ps()
    table = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                state, parent, group = file.read().rpartition(b")")[2].split()[:3]
        except (OSError, ValueError):  # it has just ended
            continue
        if state != b"Z" or int(parent) == os.getpid():  # a container's first process may never collect one
            table[int(name)] = (int(parent), int(group))
    return table


def _processes_by_ps() -> dict[int, tuple[int, int]]:
    import subprocess

    command = ["/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="]
    try:
        with subprocess.Popen(command, stdout=subprocess.PIPE) as ps:
            rows = [[int(word) for word in line.split()] for line in ps.stdout or ()]
    except OSError:  # a sandbox may forbid it
        return {}
    return {pid: (parent, group) for pid, parent, group in rows if pid != ps.pid}


def _generation(pid: int, table: dict[int, tuple[int, int]]) -> int:
    ancestors = set()
    while pid in table and pid not in ancestors:
        ancestors.add(pid)
        pid = table[pid][0]
    return len(ancestors)


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def _send(pids: list[int], number: int) -> bool:
    """Whether any of them could be reached. One that `sudo` started cannot."""
    reached = False
    for pid in pids:
        try:
            os.kill(pid, number)
        except ProcessLookupError:
            pass  # it may have left a child, so look again
        except PermissionError:
            continue
        reached = True
    return reached


def _signals_as_bytes() -> int:
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    return reading


def _exit_like(status: int | None) -> None:
    code = -signal.SIGKILL if status is None else os.waitstatus_to_exitcode(status)
    if -code in (signal.SIGTERM, signal.SIGKILL):  # others would have us dump core
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code if code >= 0 else 128 - code)


def main() -> None:
    held = [int(word) for word in sys.argv[1].split(",")]
    for descriptor in held:
        os.set_inheritable(descriptor, False)
    signals = _signals_as_bytes()
    guard = Guard(sys.argv[2:])
    try:
        guard.watch(held[0], signals)
    finally:
        guard.end_everything()
    _exit_like(guard.status)


if __name__ == "__main__":
    main()
