"""A password that git asks for is typed once, though fetching a pack takes several git commands.

Git does the asking. We are its last credential helper: told of each login that worked, and asked before the user is.
A login comes to us through git's stderr, which is a pipe, and goes back in a variable. So it is in no file and on no
command line, and it ends with this process.
"""

import os
import re
from collections import defaultdict

from agent_assistant.base.git import environment_for_another_repository

_MARK = os.urandom(16).hex()  # a server can write to stderr too
_REPORT = re.compile(f"{_MARK}\n(.*?){_MARK}\n".encode(), re.DOTALL)
_TELL = f'!f() {{ test "$1" = store && {{ echo {_MARK}; cat; echo {_MARK}; }} >&2; }}; f'

# By repository, since each may have a token of its own. Then by site, since one may redirect to another.
_logins: defaultdict[str, dict[str, str]] = defaultdict(dict)


def environment(url: str) -> dict[str, str]:
    """For a git that talks to this repository."""
    helpers, variables = {"credential.helper": _TELL}, {}
    for number, (site, login) in enumerate(_logins[url].items()):
        name = f"AGENT_ASSISTANT_LOGIN_{number}"
        variables[name] = login
        helpers[f"credential.{site}.helper"] = f'!f() {{ test "$1" = get && printf %s "${name}"; }}; f'
    env = environment_for_another_repository(helpers) | variables
    env.pop("GIT_REDIRECT_STDERR", None)  # by which Git for Windows would write the login to a file
    return env


def take(url: str, stderr: bytes) -> bytes:
    """Keep the logins that git has told us of. Returns the rest of what it said."""
    for report in _REPORT.findall(stderr):
        fields = dict(line.partition("=")[::2] for line in os.fsdecode(report).split("\n"))
        if fields.get("protocol") in ("http", "https") and {"host", "username", "password"} <= fields.keys():
            site = f"{fields['protocol']}://{fields['host']}"
            _logins[url][site] = f"username={fields['username']}\npassword={fields['password']}\n"
    return _REPORT.sub(b"", stderr)
