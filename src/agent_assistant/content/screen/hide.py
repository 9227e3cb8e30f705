"""Secrets in the text and files of a pack, where no variable can stand in for them."""

import posixpath
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

import tomli

from agent_assistant.base import jsonc
from agent_assistant.base.secret_paths import is_env_file, is_key_store, is_secret
from agent_assistant.base.secret_words import is_placeholder, is_secret_name
from agent_assistant.base.secrets import Secret, find_secrets, hide_values
from agent_assistant.base.text import edit_text, encoding_of
from agent_assistant.content.screen.logins import LOGIN
from agent_assistant.content.screen.plain import is_prose
from agent_assistant.content.screen.redact import is_distinctive, secrets_in

HARMLESS = "pragma: allowlist secret"
HIDDEN_VALUE = "[hidden: value]"
LEFT_OUT = "holds a secret that cannot be parted from the rest, so it is left out"

_BARE_LINE = re.compile(r"(?m)^[^\s#=\ufeff][^=\r\n]*+(?!=)")
_SETTING = re.compile(
    r"(?m)^(?P<lead>[\ufeff \t#]*+(?:export )?(?P<name>[^\s=#]++)[ \t]*=[ \t]*)"
    r"""(?P<value>"(?:\\.|[^"\\])*"|'[^']*'|[^\r\n]*)(?=(?P<rest>.*))"""
)


def hide_in_summary(line: str) -> str:
    """For a description, which lists print."""
    return line if is_prose(line) else hide_unmarked(line, find_unmarked(line))


def marked_lines(text: str) -> str:
    return "\n".join(line for line in text.split("\n") if HARMLESS in line)


def find_unmarked(text: str) -> list[Secret]:
    return find_in_text("\n".join(line for line in text.split("\n") if HARMLESS not in line))


def hide_unmarked(text: str, secrets: Iterable[Secret]) -> str:
    secrets = [secret for secret in secrets if secret.value in text]
    if not secrets:
        return text
    return "\n".join(line if HARMLESS in line else hide_values(line, secrets) for line in text.split("\n"))


def distinctive(secrets: Iterable[Secret]) -> list[Secret]:
    return list(filter(is_distinctive, secrets))


def find_in_text(text: str) -> list[Secret]:
    """A pack's text teaches by example, so `user:password@localhost` is no secret, and no plain word is hidden."""
    found = [secret for secret in find_secrets(text) if not is_placeholder(secret.value)]
    words = {secret.value for secret in found if not is_distinctive(secret) and not is_secret_name(secret.value)}
    logins = [
        Secret(f"{login['user']}:{login['value']}", "login")
        for login in (re.finditer(LOGIN, text) if words else ())
        if login["value"] in words - {login["user"]} and not text.startswith(("localhost", "127."), login.end())
    ]
    return [*distinctive(found), *logins]


def hide_in_file(path: str, data: bytes, known: Iterable[Secret] = ()) -> bytes | None:
    """None where the secret cannot be parted from the rest: a key store, or a binary file that holds one."""
    name = posixpath.basename(path).lower()
    if is_key_store(name, data):
        return None
    if not encoding_of(data):
        strings = b"\n".join(re.findall(rb"[ -~]{20,}", data)).decode()
        return None if any(secret.is_certain for secret in find_secrets(strings)) else data

    def hide(text: str) -> str:
        if _holds_only_values(name):
            text = _hide_settings(text, lambda name: True)
            text = _BARE_LINE.sub(HIDDEN_VALUE, text)
        elif is_secret(name) or name == "credentials":
            text = _hide_settings(text, is_secret_name)
        return hide_unmarked(text, [*known, *find_unmarked(text)])

    return edit_text(data, hide)


def hide_for_display(shown: str, path: str, versions: list[bytes], *, is_config: bool) -> str:
    """`shown` quotes from these versions of the file at `path`."""
    secrets: list[Secret] = []
    for text in (data.decode("utf-8-sig", "replace") for data in versions if b"\0" not in data):
        secrets += _found_once(text)
        if _holds_only_values(posixpath.basename(path).lower()):
            secrets += [
                Secret(line, "value")
                for found in _SETTING.finditer(text)
                for line in found["value"].splitlines()
                if line
            ]
        if is_config:
            with suppress(ValueError):  # an instructions file
                secrets += secrets_in(tomli.loads(text) if path.endswith(".toml") else jsonc.loads(text))
    return hide_values(shown, secrets)


_found_once = cache(find_in_text)  # each assistant gets the same file


def _holds_only_values(name: str) -> bool:
    return is_env_file(name) and name != ".envrc"  # which is a script


def _hide_settings(text: str, is_private: Callable[[str], bool]) -> str:
    def hidden(found: re.Match[str]) -> str:
        value = found["value"].strip("\"' ")
        is_harmless = not value or is_placeholder(value) or HARMLESS in found[0] + found["rest"]
        return found[0] if is_harmless or not is_private(found["name"]) else found["lead"] + HIDDEN_VALUE

    return _SETTING.sub(hidden, text)
