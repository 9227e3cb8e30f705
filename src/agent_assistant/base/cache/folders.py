"""Where the caches are. In the temporary folder, they are no trace in a home, and no repository can bring one along."""

import hashlib
import os
import stat
import sys


def answers_folder() -> str:
    """Not by `tempfile`, whose import would take a third of the run, and which writes a file to try the folder."""
    parent = os.environ.get("XDG_RUNTIME_DIR") or os.environ.get("TMPDIR") or "/tmp"
    home = hashlib.sha256(os.fsencode(os.path.expanduser("~"))).hexdigest()[:12]
    return os.path.join(parent, f"agent-assistant-cache-{_user()}-{home}")


def rules_folder() -> str:
    """For the compiled rules of the detector of secrets."""
    from tempfile import gettempdir

    return os.path.join(gettempdir(), f"agent-assistant.rules-{_user()}")


def is_private(folder: str) -> bool:
    """Anyone may make a folder of our name in /tmp."""
    info = os.lstat(folder)
    return stat.S_ISDIR(info.st_mode) and info.st_uid == _user() and not info.st_mode & 0o077


def remove_caches() -> None:
    from shutil import rmtree

    for folder in (answers_folder(), rules_folder()):
        rmtree(folder, ignore_errors=True)


def _user() -> int:
    if sys.platform == "win32":  # where each user has a temporary folder
        return 0
    return os.geteuid()
