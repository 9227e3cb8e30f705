"""The credential in an address. Its place gives it away, so finding it needs no detector and costs nothing."""

import re

# A name alone is a token on the web (https://TOKEN@host), and only a name elsewhere (ssh://git@host).
LOGIN = r"""://(?:(?P<user>[^\s/:"'\\]*):|(?i:(?<=http://)|(?<=https://)))(?P<value>[^\s/"\\]+)@"""
_QUERY_TOKEN = r"""([?&](?:\w+_)?token=)[^\s&"'\\$\[]+"""


def hide_logins(text: str) -> str:
    if "://" not in text:
        return text
    return re.sub(_QUERY_TOKEN, r"\1[hidden: token]", re.sub(LOGIN, _hidden, text))


def _hidden(login: re.Match[str]) -> str:
    is_reference = re.fullmatch(r"\$\{[\w:]+\}|\$[A-Z_]+", login["value"])
    return login[0] if is_reference else "://[hidden: login]@"
