"""A pack's files of credentials. A folder pack is someone's working folder, so their own lie among its files."""

import os
import posixpath
import re
from functools import cache
from pathlib import Path

from agent_assistant.base.secret_paths import is_env_file, is_secret, is_template


def holds_credentials(path: str) -> bool:
    return _is_for_credentials(path.rpartition("/")[2])


@cache  # thousands of files share a few names
def _is_for_credentials(name: str) -> bool:
    return name == "settings.local.json" or (is_secret(name) and not is_template(name))


def is_kept_from_git(folder: str, path: str) -> bool:
    """Whether a file in the folder holds credentials that are not to be committed."""
    from agent_assistant.assistants.repository import Repository

    return holds_credentials(path) and not Repository(Path(folder), user_text=str).has(path)


def is_named_in(text: bytes, path: str) -> bool:
    name = posixpath.basename(path)
    if is_env_file(name) and re.search(rb"dotenv|(?<![\w.])\.env\b", text):  # a loader finds `.env.local` by itself
        return True
    return bool(re.search(rb"(?<!\w)%b" % re.escape(os.fsencode(name)), text))
