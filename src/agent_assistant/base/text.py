"""Showing other people's text so that it stays text."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable
from typing import Any

CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
ESCAPES = r"\x1b\[[0-9;?]*[A-Za-z]"
MARKUP = r"(?P<code>(?<!`)`[^`]+`(?!`))|[\\`<\[]"


def printable(text: str) -> str:
    """With no colours, cursor movements or other control characters."""
    return re.sub(CONTROLS, "", re.sub(ESCAPES, "", text))


def decoded(data: bytes) -> str:
    """A project's file as text. Windows PowerShell saves scripts as UTF-16."""
    return data.decode("utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig", "replace")


def edit_text(data: bytes, edit: Callable[[str], str]) -> bytes:
    """Every byte that `edit` does not change stays as it is. A binary file is left alone."""
    encoding = encoding_of(data)
    if not encoding:
        return data
    errors = _lossless(encoding)
    return edit(data.decode(encoding, errors)).encode(encoding, errors)


def text_of(content: str | bytes) -> str:
    """As `edit_text` reads it. Nothing for a binary file."""
    if isinstance(content, str):
        return content
    encoding = encoding_of(content)
    return content.decode(encoding, _lossless(encoding)) if encoding else ""


def _lossless(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"


def encoding_of(data: bytes) -> str:
    """Nothing for a binary file."""
    utf16 = {BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be"}.get(data[:2])
    if utf16 and len(data) % 2 == 0:
        return utf16
    return "" if b"\0" in data or data.startswith(b"%PDF-") else "utf-8"


def encodable(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode(errors="replace").decode()


def fenced(text: str) -> str:
    """In a fence that nothing inside can close."""
    runs = re.findall("`+", text) if "`" in text else []  # many times quicker, where there is none
    fence = "`" * max(3, 1 + max(map(len, runs), default=0))
    return f"{fence}\n{text.rstrip()}\n{fence}"


def outline(value: Any) -> str:
    """JSON data as indented lines for people to read."""
    if isinstance(value, dict):
        parts = {key: part for key, part in value.items() if part not in (None, [], {}, "")}
        return "\n".join(
            f"{key}:" + _hanging(("\n" if isinstance(part, list | dict) else " ") + outline(part))
            for key, part in parts.items()
        )
    if isinstance(value, list):
        return "\n".join(f"- {_hanging(outline(part))}" for part in value)
    return str(value)


def _hanging(text: str) -> str:
    return text.replace("\n", "\n  ")


def shown(name: str) -> str:
    """A file's name with a line break in it must not pass for a line of ours."""
    return name if name.isprintable() else ascii(name)


def unstamped(text: str) -> str:
    """So that a search for the stamp finds only ours."""
    return text.replace("CONSENSUS:", "consensus:")


def some(names: list[str], most: int = 10) -> str:
    return ", ".join(map(shown, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def shortened(text: str, most: int = 700) -> str:
    """Its start and its end. Hide its secrets first, since half of one is not known."""
    return text if len(text) <= most else f"{text[: most // 2]} ... {text[-most // 2 :]}"


def clock(milliseconds: float) -> str:
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes}:{seconds:02}"


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def inline(text: str) -> str:
    """As one line of Markdown in which only code spans are markup: no HTML, link, image, heading or fence."""
    escaped = re.sub(MARKUP, lambda found: found["code"] or f"\\{found[0]}", one_line(text))
    return re.sub(r"^[#>~=+*_-]", r"\\\g<0>", escaped)
