"""The one detector of secrets. It goes by content, and never uses the network.

Kingfisher knows the shapes of the providers' keys. What has no shape of its own is told by what stands beside it: a
secret's name, `Bearer`, or a private key's header.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from threading import Lock
from typing import TYPE_CHECKING

from msgspec import Struct

from agent_assistant.base.quick_search import Finder, PrefixedPattern, long_stretches
from agent_assistant.base.secret_words import (
    is_example,
    is_placeholder,
    is_stock_password,
    looks_random,
    mentions_secret,
)
from agent_assistant.base.text import encodable

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

PRIVATE_KEY = "private key"
URL_PASSWORD = "password in a URL"
SHORTEST_ANYWHERE = 12  # a shorter value is hidden only as a whole word, since it can be a part of another by chance

# It starts at the word that makes a name likely, and the start of the name is looked for only then.
_NAME_WORDS = ("token", "secret", "pass", "pw", "pat", "key", "credential", "auth", "cookie", "salt")
_NAMED_VALUE = PrefixedPattern(
    ["dsn", "DSN", *(spelling for word in _NAME_WORDS for spelling in (word, word.title(), word.upper()))],
    r"""(?<!(?:[Pp]at|PAT)(?=\w))                                           # not "path"
    [\w.-]{0,60}+ (?P<sign>
          (?::[ ]?[Ss]tr(?:ing)?)? \\?["'\]]{0,2} [ \t]* [:=][=>]? [ \t]*    # an assignment
        | ["'] [ \t]*,[ \t]* (?=["'])                                       # define("NAME", "VALUE")
        | ["']? \r?\n [ \t+-]* value:[ \t]*                                  # Kubernetes
        | > | [ ]                                                           # XML; a flag
    ) (?= [bru]?\\?["'`] (?P<quoted>[^\s"'`\\]{8,500}+) \\?["'`]
        | (?P<bare>[\w+/=~!@%^*$\#-]{8,500}+) (?![^\s,;&"'`\\}<])
        | \S{16} )""",
)
_START_OF_NAME = re.compile(r"(?<![\w.-])[\w.-]*+\Z")
_REST_OF_LINE = re.compile(r"""["']?(\S{16,200}?)["']?,?\r?$""", re.MULTILINE)
# In code, most keys are those of a table or of an object store.
_OTHER_KEY = re.compile(
    r"(?i)(?!.*(api|secret|priv|access|auth|crypt|sign|master|licen[cs]e|app|client|session|ssh)).*key"
)
_IDENTIFIER = re.compile(r"[a-z]+\d*[a-z]*(?:(?:[A-Z]|_[a-z])[a-z]{2,}\d*)+")
# A pattern that starts with a letter, and then looks back for the word's edge, is searched for many times faster.
_AUTHORIZATION = re.compile(r"B(?<!\wB)(?:earer|asic) ([\w.+/=~-]{16,})")
_URL_PASSWORD = re.compile(r"""://[^\s/:@"'<>]*+:([^\s/"'<>\\]{4,200})@(?=[\w\[])""")
# A provider's prefix on a value of another length than Kingfisher knows.
_MARKS = ("github_pat_", "glpat-", "sk-", "sk_live_", "rk_live_")
_MARKED_KEY = PrefixedPattern(
    [*_MARKS, *(f"gh{kind}_" for kind in "pousr"), *(f"xox{kind}-" for kind in "abprs")], r"[\w-]{20,}", edge=r"\b"
)
_AWS_KEY_ID = re.compile(r"A(?<!\wA)[KS]IA[A-Z2-7]{16}\b")  # Kingfisher reports it only beside its secret half
_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d+")
# Between a key's lines there may be a diff's signs, a listing's numbers, quotes, or the \n of a JSON string.
_KEY_LINE = re.compile(
    r"""(?:\\[nr]|[\s"'`,+|>\#-]|\d{1,6}\ \||(?:Proc-Type|DEK-Info|Version|Comment):.*)*+([A-Za-z0-9+/]++={0,2})"""
)
# Loading Kingfisher takes 0.2 s, and 3 s the first time, which text with no long and odd word need not pay.
_LONG_WORD = re.compile(r"(?<![\w+/-])(?=[\w+/-]{16})[A-Za-z_+/-]*+\d[\w+/-]*+|[A-Za-z]{28,}+")
_NAME_OF_WORDS = re.compile(r"[-_/]*+(?:(?:[A-Z]?[a-z]{2,14}+\d{0,2}+|v?\d{1,2}+)(?![a-z\d])[-_/]*+)++")
_HIDDEN = re.compile(r"\[hidden: [^\]\n]{1,100}\]")
_LOADING = Lock()  # or turns that run side by side would each load Kingfisher


class Secret(Struct, frozen=True):
    value: str  # never more than one line, so that hiding it moves no line
    kind: str  # what it is, such as "github-pat", or the name that it was found under
    is_certain: bool = True  # False for the sort that tests and docs make up, such as a password


def find_secrets(text: str) -> list[Secret]:
    """Each value once."""
    found: dict[str, Secret] = {}
    for secret in (*_private_keys(text), *_known_shapes(text), *_named_values(text)):
        found.setdefault(secret.value, secret)
    return list(found.values())


def hide_secrets(text: str, known: Iterable[Secret] = ()) -> str:
    """The text with `[hidden: KIND]` in place of each secret that is found in it or `known`."""
    return hide_values(text, [*known, *find_secrets(text)])


def hide_values(text: str, secrets: Iterable[Secret]) -> str:
    """Secrets that overlap are hidden as one, and hiding twice changes nothing."""
    pieces, position = [], 0
    for start, end, secret in occurrences(text, secrets):
        if start >= position:
            pieces += [text[position:start], f"[hidden: {secret.kind}]"]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def occurrences(text: str, secrets: Iterable[Secret]) -> list[tuple[int, int, Secret]]:
    """Where each starts and ends, in order. The text is read once, however many secrets there are."""
    by_value = {encodable(secret.value): secret for secret in secrets if secret.value}
    if not by_value:
        return []
    # `encodable` keeps the length, so the positions hold for the text.
    matches = list(_finder(tuple(by_value)).places(encodable(text)))
    labels = {at for label in (_HIDDEN.finditer(text) if matches else ()) for at in range(*label.span())}
    found = [(start, start + len(value), by_value[value]) for start, value in matches if start not in labels]
    return sorted((place for place in found if _stands_alone(text, *place)), key=lambda place: (place[0], -place[1]))


def _stands_alone(text: str, start: int, end: int, secret: Secret) -> bool:
    if end - start >= SHORTEST_ANYWHERE:
        return True
    before, after = text[max(0, start - 2) : start], text[end : end + 1]
    if secret.kind == URL_PASSWORD and secret.value.isalpha():  # a word that the code may well use too
        return before.endswith(":") and after == "@"
    return (before in ("\\n", "\\r", "\\t") or not before[-1:].isalnum()) and not after.isalnum()


@lru_cache(maxsize=8)
def _finder(values: tuple[str, ...]) -> Finder:
    return Finder(values)


def _private_keys(text: str) -> Iterator[Secret]:
    """The header alone also appears in code that parses keys. A real one is followed by lines of base64."""
    if "-----BEGIN " not in text and "Private-Lines: " not in text:
        return
    for header in _KEY_HEADER.finditer(text):
        position, lines = header.end(), 0
        while (line := _KEY_LINE.match(text, position)) and len(line[1]) >= 40:
            yield Secret(line[1], PRIVATE_KEY)
            position, lines = line.end(), lines + 1
        if lines and line and len(line[1]) >= 8:  # the last line is shorter
            yield Secret(line[1], PRIVATE_KEY)


def _known_shapes(text: str) -> Iterator[Secret]:
    is_loaded = _scanner.cache_info().currsize  # then to scan is quicker than to ask whether that is worth it
    if is_loaded or _is_worth_a_scan(text):
        found = list(_scanned(text))
        yield from found if found and _is_worth_a_scan(text) else ()


def _is_worth_a_scan(text: str) -> bool:
    """Names such as `upstash/context7-mcp` are long, but not odd."""
    for stretch in long_stretches(text, 16):
        has_an_odd_word = not all(map(_NAME_OF_WORDS.fullmatch, _LONG_WORD.findall(stretch)))
        if has_an_odd_word or _MARKED_KEY.pattern.search(stretch):
            return True
    return False


def _scanned(text: str) -> Iterator[Secret]:
    with _LOADING:
        scanner = _scanner()
    for finding in scanner.scan(text.encode(errors="replace")):
        kind = finding.rule_id.rpartition(".")[2].rpartition("/")[2]
        is_found_otherwise = kind in ("private-key", "generic-credential-uri") or "\n" in finding.secret
        if finding.visible and not is_found_otherwise and not is_example(finding.secret):
            yield Secret(finding.secret, kind, is_certain=kind != "jwt")
    for value in (key[0] for key in _MARKED_KEY.finditer(text)):
        if looks_random(value) and not is_example(value):
            yield Secret(value, "token", is_certain=False)
    for value in _AWS_KEY_ID.findall(text):
        if not is_placeholder(value):
            yield Secret(value, "aws-access-key")


def _named_values(text: str) -> Iterator[Secret]:
    for found in _NAMED_VALUE.finditer(text):
        if (value := _value_in(found)) and (name := _name_in(found)):
            yield Secret(value, name.lstrip("-").rpartition(".")[2], is_certain=False)
    for value in _URL_PASSWORD.findall(text):
        if not is_placeholder(value) and not is_stock_password(value):
            yield Secret(value, URL_PASSWORD, is_certain=False)
    for value in _AUTHORIZATION.findall(text):
        if looks_random(value) and not is_placeholder(value):
            yield Secret(value, "authorization", is_certain=False)


def _value_in(found: re.Match[str]) -> str | None:
    line = _REST_OF_LINE.match(found.string, found.end())
    if line and len(set(line[1]) & set("!@#%^*&|")) >= 3 and looks_random(line[1]):  # no code has such a mix
        return line[1]
    value = found["quoted"] or found["bare"] or ""
    is_variable = found["bare"] and _IDENTIFIER.fullmatch(value)
    return value if looks_random(value) and not is_placeholder(value) and not is_variable else None


def _name_in(found: re.Match[str]) -> str | None:
    start = _START_OF_NAME.search(found.string, max(0, found.start() - 80), found.start())
    name = found.string[start.start() if start else found.start() : found.start("sign")]
    if found["sign"] == " " and not name.startswith("--"):
        return None
    if _OTHER_KEY.match(name) and not name.isupper():
        return None
    return name if mentions_secret(name) else None


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    from agent_assistant.base.cache import folders, watch

    # Compiling the rules takes over two seconds. Kingfisher uses the folder only if nobody else can write to it.
    with watch.paused():
        return Scanner(Rules(cache_dir=folders.rules_folder()), base64=False)
