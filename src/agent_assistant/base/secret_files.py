"""Files and variables that exist to hold credentials. There a value needs no known shape to count as a secret."""

import json
import re
import shlex
from base64 import b64encode
from collections.abc import Container, Iterator, Mapping
from urllib.parse import quote, unquote

from agent_assistant.base.secret_paths import is_env_file, is_secret, is_template
from agent_assistant.base.secret_words import (
    generated_parts,
    is_placeholder,
    is_secret_name,
    is_stock_password,
    looks_random,
    mentions_secret,
)
from agent_assistant.base.secrets import SHORTEST_ANYWHERE, URL_PASSWORD, Secret, find_secrets

SHORTEST = 6
SETTING = re.compile(
    r"""(?mx) ^[ \t\#]* (?:export[ ]+ | //\S+:)? ["']?(?P<name>[\w.-]++)["']? [ \t]*[=:][ \t]*
    (?: "(?P<double>(?:[^"\\]|\\.)*+)" | '(?P<single>[^']*+)' | (?P<bare>.*?)(?:[ \t]\#.*)?\r?$ )"""
)
PASSWORD_FIELDS = {
    "netrc": re.compile(r"\bpassword\s+(\S+)"),
    "pgpass": re.compile(r"(?m)^(?:[^:\n]*:){4}(\S+)"),
    "htpasswd": re.compile(r"(?m)^[^:\n]*:(\S+)"),
    "git-credentials": re.compile(r"://(?:[^:/\s]*:)?([^/\s]+)@"),
}
# A command, which a reviewer must see, a reference, a path of plain words or a switch.
NOT_A_VALUE = re.compile(
    r"\$\(\w+\b.*\)|`[^`]*`|\$\{?\w+\}?|(~|\.{0,2})(/[a-zA-Z._-]*\d?)+(\.\w+)?|required|(en|dis)abled"
)
WITH_DEFAULT = re.compile(r"\$\{\w+:?[-=](.*)\}")
LOGIN = re.compile(r"://[^\s/:@]*:(\S+)@")
SAYS_NOTHING = re.compile(r"(?i)\A(true|false|\d{1,5}|.{0,3})\Z|\A[-./~]|[$`\n]|://")
MIXED_CASE = re.compile(r"(?=\S*[a-z][A-Z])[^\s/]{10,}")


def secrets_in_file(path: str, text: str, public_words: Container[str] = ()) -> list[Secret]:
    """`public_words` are in plain sight anyway, like a development password that is the name of a folder."""
    name = path.rpartition("/")[2]
    found = find_secrets(text)
    if is_env_file(name):
        found += _settings(text, public_words)
    elif is_secret(path) and not is_template(name):
        found += _credentials(name, text, public_words)
    return found


def private_values(path: str, text: str) -> list[Secret]:
    """The values of a .env file. A plain one like `production` is hidden there, but is no secret anywhere else."""
    if not is_env_file(path.rpartition("/")[2]):
        return []
    return [Secret(value, name) for name, value in _pairs(text) if not SAYS_NOTHING.search(value)]


def secrets_in_environment(environment: Mapping[str, str]) -> Iterator[Secret]:
    for name, value in environment.items():
        if _holds_secret(name, value):
            yield from _secrets_for(name, value)
        if "://" in value:
            yield from _passwords_in_urls(value)


def _holds_secret(name: str, value: str) -> bool:
    return is_secret_name(name) or (mentions_secret(name) and looks_random(value))


def _pairs(text: str) -> list[tuple[str, str]]:
    return [(one["name"], one["double"] or one["single"] or one["bare"] or "") for one in SETTING.finditer(text)]


def _settings(text: str, public_words: Container[str], *, any_name: bool = True) -> Iterator[Secret]:
    pairs = [(name, WITH_DEFAULT.sub(r"\1", value)) for name, value in _pairs(text)]
    # A development password is often the name of the database or its user too.
    plain = {value for name, value in pairs if not mentions_secret(name) and not looks_random(value)}
    for name, value in pairs:
        if value in public_words:
            continue
        if _holds_secret(name, value) and value not in plain:
            yield from _secrets_for(name, value)
        elif "://" in value:
            yield from _passwords_in_urls(value)
            yield from _doubtful(name, generated_parts(value.split("/", 3)[3]) if value.count("/") > 2 else [])
        elif any_name and not value.startswith("-") and (generated_parts(value) or MIXED_CASE.fullmatch(value)):
            yield from _doubtful(name, [value])


def _credentials(name: str, text: str, public_words: Container[str]) -> Iterator[Secret]:
    yield from _settings(text, public_words, any_name=False)
    if field := PASSWORD_FIELDS.get(name.lower().lstrip("._")):
        for value in field.findall(text):
            yield from _secrets_for("password", value)
    if len(text.split()) == 1 and not SETTING.match(text):  # the file is the value, as Rails' master.key is
        yield from _secrets_for(name, text.strip())
    if "-----BEGIN" not in text:  # a certificate is public, and a private key has been found by its header
        words = re.findall(r"[\w+/-]{16,}=*", text)
        yield from (Secret(word, "credential", is_certain=False) for word in words if generated_parts(word))


def _passwords_in_urls(value: str) -> Iterator[Secret]:
    for password in LOGIN.findall(value):
        if not (is_placeholder(password) or is_stock_password(password)):
            yield from (Secret(spelling, URL_PASSWORD, False) for spelling in (password, unquote(password)))


def _doubtful(name: str, values: list[str]) -> Iterator[Secret]:
    """Under an ordinary name it may be a mere id, so it is hidden but holds no change up."""
    for value in values:
        yield from (Secret(secret.value, name, is_certain=False) for secret in _secrets_for(name, value))


def _secrets_for(name: str, value: str) -> Iterator[Secret]:
    """Each line of the value, however a program may print it."""
    is_example = is_placeholder(value) and not generated_parts(value) and len(set(value)) < 20
    if NOT_A_VALUE.fullmatch(value) or is_example or is_stock_password(value):
        return
    for line in map(str.strip, re.split(r"\r?\n|\\n", value)):
        if len(line) >= SHORTEST and not line.startswith("-----"):
            yield from (Secret(spelling, name, looks_random(line)) for spelling in dict.fromkeys(_spellings(line)))
            yield from (Secret(piece, name, is_certain=False) for piece in _pieces(line))


def _spellings(value: str) -> Iterator[str]:
    import html

    yield value
    yield re.sub(r"\\(.)", r"\1", value)  # as a shell reads it
    yield json.dumps(value)[1:-1]
    yield repr(value)[1:-1]
    yield quote(value, safe="", errors="replace")
    yield html.escape(value)
    yield shlex.quote(value).strip("'")
    data = value.encode(errors="replace")
    for skipped in range(3 if len(data) >= SHORTEST_ANYWHERE else 0):  # base64 depends on what stands before it
        rest = data[skipped:]
        yield b64encode(rest[: len(rest) // 3 * 3]).decode()


def _pieces(value: str) -> Iterator[str]:
    """A test runner cuts a long value short, and what it leaves is still too much."""
    for part in generated_parts(value):
        pieces = (part[start : start + SHORTEST_ANYWHERE] for start in range(len(part) - SHORTEST_ANYWHERE + 1))
        yield from (piece for piece in pieces if piece != value and looks_random(piece))
