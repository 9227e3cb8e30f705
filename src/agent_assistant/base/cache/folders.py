"""Where the caches are. In the temporary folder, they are no trace in a home, and no repository can bring one along."""

import hashlib
import os
import stat
import sys

TEMPORARY = ("TMPDIR", "TEMP", "TMP")


def answers_folder() -> str:
    return _answers_in(_first_usable("XDG_RUNTIME_DIR", *TEMPORARY))


def packs_folder() -> str:
    """Never in the runtime folder, which is small."""
    return f"{_answers_in(_first_usable(*TEMPORARY))}-packs"


def rules_folder() -> str:
    """For the compiled rules of the detector of secrets."""
    return os.path.join(_first_usable(*TEMPORARY), f"agent-assistant.rules-{_user()}")


def is_private(folder: str) -> bool:
    """Anyone may make a folder of our name in /tmp."""
    info = os.lstat(folder)
    return stat.S_ISDIR(info.st_mode) and info.st_uid == _user() and not info.st_mode & 0o077


def remove_caches() -> None:
    from shutil import rmtree

    # A run from cron or an editor may have had no runtime folder.
    for folder in (answers_folder(), _answers_in(_first_usable(*TEMPORARY)), packs_folder(), rules_folder()):
        rmtree(folder, ignore_errors=True)


def _answers_in(parent: str) -> str:
    home = hashlib.sha256(os.fsencode(os.path.expanduser("~"))).hexdigest()[:12]
    return os.path.join(parent, f"agent-assistant-cache-{_user()}-{home}")


def _first_usable(*variables: str) -> str:
    """After `su`, and in WSL or a container, a variable often names a folder that is missing or is another user's.

    Not by `tempfile`, whose import would take a third of the run, and whose last resort is the working folder.
    """
    for name in variables:
        folder = os.environ.get(name, "")
        if os.path.isabs(folder) and os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK):
            return folder
    return "/tmp"


def _user() -> int:
    if sys.platform == "win32":  # where each user has a temporary folder
        return 0
    return os.geteuid()
