"""Secrets in the settings of a server or a hook become references to environment variables.

The detector knows what a secret looks like. This module adds where one stands: after a flag, in a header, in a URL.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from msgspec.structs import replace

from agent_assistant.base.secret_words import is_placeholder, is_secret_name, looks_random
from agent_assistant.base.secrets import PRIVATE_KEY, Secret, find_secrets
from agent_assistant.content.items import Hook, Server
from agent_assistant.content.screen.logins import LOGIN

HEADER_TABLES = ("headers", "http_headers")
SETTING_FLAGS = ("-e", "--env", "-H", "--header")

_SCHEME = r"(?i:(?:bearer|basic|token) +)?+"
_VALUE = rf"""(?:\\?["'])?{_SCHEME}(?P<value>(?<=")[^"\\]++|(?<=')[^']++|[^\s"'`\\&;|<>()]++)"""
_AFTER_A_NAME = (
    re.compile(rf"(?<!\S)(?P<name>--?[\w-]++) +(?!-)(?={_VALUE})"),  # --api-key VALUE
    re.compile(rf"(?<![\w${{-])(?P<name>[\w-]++)=(?={_VALUE})"),  # TOKEN=VALUE, --token=VALUE, ?token=VALUE
    re.compile(rf"""(?:^|["'=])(?P<name>[\w-]++)(?:\\?["'])?: ?(?={_VALUE})"""),  # a header, or a key of JSON
)
_USER = r"(?P<user>[\w.@${}-]+):(?!//|(?P=user)(?!\S))"  # not a URL, nor docker's `-u node:node`
_USER_FLAG = re.compile(rf"""(?<!\S)(?:-u|--user)[ =]["']?{_USER}(?P<value>[^\s"']+)""")
_QUERY_KEYS = re.compile(r"(?i)[?&](?:key|code|jwt|session|sig|[\w-]*signature)")
_KEY_IN_PATH = re.compile(r"https?://(?![\w.]*git)[^\s?\"']*?/(?P<value>[0-9a-f-]{32,})(?=/sse|/mcp|/?\Z)")
_LONG_WORD = re.compile(r"(?<![\w-])[\w-]{20,}+={0,2}")
_PASSWORD = re.compile(
    r"(?!python)(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9!#%&*+]{6,}"
)  # -p is also a port, a path or a package
_DEFAULT = re.compile(r"\$\{(\w+):-([^{}]+)\}")
_REFERENCE = re.compile(r"\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|\d|env:\w+)?")
_SWITCH = re.compile(r"(?i)true|false|yes|no|on|off|none|null|auto|required|optional|disabled|oauth|\d{1,5}|")
_PATH = re.compile(
    r"(?:~|\.{1,2}|\$\w+|[A-Z]:)[/\\].*|/[a-zA-Z.][a-z._-]*(?:/.*)?|[\w./-]+\.(?:json|pem|key|txt|ya?ml)"
)
_ADDRESS = re.compile(r"[a-z][a-z+]*://\S+|localhost(?::\d+)?|[\d.:]+")
_MODE = re.compile(r"(?i)debug|info|warn(?:ing)?|error|production|development|application/json")
_NAMES_A_THING = re.compile(r"(?i)(?:\b|_)(?:id|sha\d*|hash|commit|rev|ref|digest|checksum|integrity|version)\W*\Z")
_NAMES_A_CHOICE = re.compile(r"(?i)(?:\b|_)(?:mode|level|format|transport|region|model|profile|type|lang|tz)\Z")
_SHELL_QUOTING = re.compile(r"""\\.|"(?:\\.|[^"\\])*"?|'[^']*'|(?P<open>')""", re.S)


class Redactor:
    def __init__(self, *, cautious: bool = False, harmless: str = "") -> None:
        """`cautious` takes any odd value of a variable or header for a secret. Values in `harmless` are left alone."""
        self.cautious, self.harmless = cautious, harmless
        self.variables: dict[str, str] = {}  # those that the user now has to set, and the value that each replaces
        self.secrets: list[Secret] = []  # without those that only caution took out

    def settings(self, owner: str, value: Any, key: str = "") -> Any:
        """A server's table, or any data that holds such tables or hooks."""
        if isinstance(value, dict):
            return {name: self._entry(owner, key, str(name), entry) for name, entry in value.items()}
        if isinstance(value, list):
            flags = ["", *map(str, value)]
            return [self._argument(owner, flag, entry) for flag, entry in zip(flags, value, strict=False)]
        return self.text(owner, value) if isinstance(value, str) else value

    def program(self, item: Server | Hook) -> Server | Hook:
        if isinstance(item, Server):
            return replace(item, settings=self.settings(item.name, item.settings))
        return replace(item, command=self.command("hook", item.command), extra=self.settings("hook", item.extra))

    def command(self, owner: str, command: str) -> str:
        return self.text(owner, command, in_shell=True)

    def text(self, owner: str, text: str, *, in_shell: bool = False) -> str:
        text = _DEFAULT.sub(self._without_secret_default, text)
        done, position = "", 0
        for start, end, name in self._places(text):
            if start < position:
                continue
            reference = self._take(f"{owner}_{name}", text[start:end])
            if in_shell and any(found["open"] for found in _SHELL_QUOTING.finditer(text[:start])):
                reference = f"'\"{reference}\"'"  # the shell expands nothing between single quotes
            done += text[position:start] + reference
            position = end
        return done + text[position:]

    def _entry(self, owner: str, table: str, name: str, value: Any) -> Any:
        if not isinstance(value, str):
            return self.settings(owner, value, name)
        if table == "env":
            return self._setting(name, name, value)
        if table in HEADER_TABLES or is_secret_name(name):
            return self._setting(f"{owner}_{name}", name, value)
        return self.text(owner, value)

    def _argument(self, owner: str, flag: str, argument: Any) -> Any:
        if not isinstance(argument, str):
            return self.settings(owner, argument)
        if flag in SETTING_FLAGS and (found := re.fullmatch(r"(?s)([\w-]+)(=|: ?)(.+)", argument)):
            return found[1] + found[2] + self._setting(f"{owner}_{found[1]}", found[1], found[3])
        if flag in ("-u", "--user") and (found := re.fullmatch(f"{_USER}(.+)", argument)):
            return f"{found[1]}:" + self._setting(f"{owner}_password", "password", found[2])
        if (found := re.fullmatch(r"(?s)(--[\w-]+)=(.+)", argument)) and is_secret_name(found[1]):
            return f"{found[1]}={self._argument(owner, found[1], found[2])}"
        is_value = flag.startswith("-") and not argument.startswith("-")
        is_password = flag in ("-p", "-k") and _PASSWORD.fullmatch(argument)
        is_secret = is_password or (is_value and _is_secret(flag, argument)) or _holds_key(argument)
        if is_secret and argument not in self.harmless:
            return self._take(f"{owner}_{flag if is_value else 'secret'}", argument)
        if is_value and _NAMES_A_THING.search(flag) and not find_secrets(argument):
            return argument
        return self.text(owner, argument)

    def _setting(self, variable: str, name: str, value: str) -> str:
        """The whole value is replaced, because Codex can name a variable but expand none inside a text."""
        value = _DEFAULT.sub(self._without_secret_default, value)
        scheme, rest = re.split(rf"\A({_SCHEME})", value, maxsplit=1)[1:]
        if rest in self.harmless:
            return value
        named = f"{name}={value}"  # the detector also goes by the name
        inner = [Secret(named[start:end], kind) for start, end, kind in self._places(named)]
        if inner and "${" in rest:
            return self.text(variable, value)
        self.secrets += inner
        if inner or _is_secret(name, rest):
            return scheme + self._take(variable, rest)
        if self.cautious and not _is_ordinary(name, rest):
            return scheme + self._reference(variable, rest)
        return value

    def _without_secret_default(self, found: re.Match[str]) -> str:
        name, default = found.groups()
        if not (_is_secret(f"api_{name}", default) or self._places(default)) or default in self.harmless:
            return found[0]
        return self._take(name, default)

    def _places(self, text: str) -> list[tuple[int, int, str]]:
        """Where each secret starts and ends, and what to call it. Of two that start together, the longer is first."""
        places = [place for place in _places_in(text) if text[place[0] : place[1]] not in self.harmless]
        return sorted(places, key=lambda place: (place[0], -place[1]))

    def _take(self, variable: str, value: str) -> str:
        reference = self._reference(variable, value)
        for spelling in (value, json.dumps(value, ensure_ascii=False)[1:-1]):
            self.secrets += [Secret(line, reference[2:-1]) for line in spelling.splitlines() if line.strip("{}[] ")]
        return reference

    def _reference(self, variable: str, value: str) -> str:
        variable = re.sub(r"[^A-Za-z0-9]+", "_", variable).strip("_").upper()
        if not variable[:1].isalpha():
            variable = f"_{variable}"
        while self.variables.setdefault(variable, value) != value:
            variable += "_2"
        return f"${{{variable}}}"


def secrets_in(settings: Any) -> list[Secret]:
    """What to hide when these settings are printed."""
    redactor = Redactor()
    redactor.settings("", settings)
    return redactor.secrets


def is_distinctive(secret: Secret) -> bool:
    """Whether it can be hidden wherever it appears. A password such as `postgres` is also a word."""
    return len(secret.value) >= 12 or (len(secret.value) >= 6 and not secret.value.isalpha())


@cache  # a program is described anew for each assistant
def _places_in(text: str) -> list[tuple[int, int, str]]:
    return list(_places(text))


def _places(text: str) -> Iterator[tuple[int, int, str]]:
    for found in (found for pattern in _AFTER_A_NAME for found in pattern.finditer(text)):
        is_query_key = _QUERY_KEYS.fullmatch(text, max(0, found.start() - 1), found.end("name"))
        if _is_secret("token" if is_query_key else found["name"], found["value"]):
            yield *found.span("value"), found["name"]
    for found in (*re.finditer(LOGIN, text), *_USER_FLAG.finditer(text), *_KEY_IN_PATH.finditer(text)):
        if _is_secret("password", found["value"]):
            yield *found.span("value"), "key" if found.re is _KEY_IN_PATH else "password"
    for secret in find_secrets(text):
        if not is_placeholder(secret.value) and not _REFERENCE.fullmatch(secret.value):
            # A password such as `postgres` is one only where it stands as one.
            pattern = re.escape(secret.value) if is_distinctive(secret) else rf"(?<=[:=]){re.escape(secret.value)}\b"
            yield from ((*found.span(), secret.kind) for found in re.finditer(pattern, text))
    for found in _LONG_WORD.finditer(text):
        if _is_bare_token(found):
            yield *found.span(), "secret"


def _is_secret(name: str, value: str) -> bool:
    """Whether a value is a secret because of the flag, variable or header that it is given to."""
    if not (is_secret_name(name) or name.lower().endswith("authorization")) or re.match(r"--(no|use|skip)-", name):
        return False
    is_a_method = name.lower().endswith("auth") and re.fullmatch(r"[a-z_-]+2?", value)  # --auth oauth
    names_a_variable = re.fullmatch(r"[A-Z_]+", value) and is_secret_name(value)
    return not (is_a_method or names_a_variable or "`" in value or _stands_for_something(value))


def _stands_for_something(value: str) -> bool:
    return is_placeholder(value) or any(pattern.fullmatch(value) for pattern in (_SWITCH, _REFERENCE, _PATH))


def _is_ordinary(name: str, value: str) -> bool:
    is_plain = _ADDRESS.fullmatch(value) or _MODE.fullmatch(value) or _NAMES_A_THING.search(name)
    is_plain = is_plain or _NAMES_A_CHOICE.search(name)
    return bool(is_plain) or _stands_for_something(value)


def _is_bare_token(found: re.Match[str]) -> bool:
    """A generated word in both letter cases, which a hash is not, outside a file's path."""
    word, before = found[0], found.string[max(0, found.start() - 200) : found.start()]
    if word in (word.lower(), word.upper()) or not looks_random(word) or is_placeholder(word):
        return False
    lead = re.split(r"\s", before)[-1]
    is_in_a_path = "://" not in lead and re.search(r"[/\\]", lead)
    is_a_name = _NAMES_A_THING.search(before) or re.match(r"sha\d+-", word) or len(re.findall(r"\d+", word)) < 2
    return not (is_in_a_path or is_a_name)


def _holds_key(text: str) -> bool:
    return "\n" in text and any(secret.kind == PRIVATE_KEY for secret in find_secrets(text))
