"""Telling what one text of instructions says that another does not."""

import re
from collections.abc import Iterator

_CODE = r"^[ \t]*(`{3,}|~{3,})[^\n]*\n.*?(?:^[ \t]*\1[^\n]*|\Z)"
_LINES = r"^[^\n]*\S[^\n]*(?:\n(?![ \t]*$|#{1,6} |[ \t]*```)[^\n]+)*"
_PARAGRAPH = re.compile(rf"(?ms){_CODE}|^#{{1,6}} [^\n]*|{_LINES}")
# What `/init` opens a file with, and a line that only sends the reader to AGENTS.md.
_BOILERPLATE = re.compile(
    r"(?im)^(?:This file provides guidance to [\w ()./]+ when working with code in this repository"
    r"|(?:please )?(?:see|read|follow|refer to) \W*AGENTS\.md\S*(?: for [\w ]+)?)\.?[ \t]*$"
)
_HEADING = re.compile(r"(#{1,6}) ")


def what_is_new(text: str, known: list[str]) -> str:
    """The text without the paragraphs and list items that a known one has under the same heading."""
    text = _BOILERPLATE.sub("", text)
    for other in filter(None, known):
        text = re.sub(f"(?m)^{re.escape(other)}$", "", text)
    said = {(_section(headings), _words(piece)) for other in known for headings, piece in _pieces(other)}
    pieces = list(_pieces(text))
    new = [(headings, piece) for headings, piece in pieces if (_section(headings), _words(piece)) not in said]
    if len(new) == len(pieces):
        has_only_a_title = not new and not _section(text.strip().split("\n")) and "\n" not in text.strip()
        return "" if has_only_a_title else text.strip()
    kept: list[str] = []
    shown: list[str] = []
    for headings, piece in new:
        kept += [heading for number, heading in enumerate(headings) if headings[: number + 1] != shown[: number + 1]]
        kept.append(piece)
        shown = headings
    return "\n\n".join(kept)


def _pieces(text: str) -> Iterator[tuple[list[str], str]]:
    """Each with the headings above it. What a colon introduces stays with its sentence."""
    headings: list[str] = []
    opening = ""
    for found in _PARAGRAPH.finditer(text):
        paragraph = found[0].rstrip()
        if level := _HEADING.match(paragraph):
            yield from [(headings, opening.rstrip())] if opening else []
            headings, opening = [one for one in headings if one.index(" ") < len(level[1])] + [paragraph], ""
        elif paragraph.rstrip("*_").endswith(":"):
            opening += f"{paragraph}\n\n"
        elif not opening and re.match(r"[-*+] ", paragraph):
            yield from ((headings, item) for item in re.split(r"\n(?=[-*+] )", paragraph))
        else:
            yield headings, opening + paragraph
            opening = ""
    yield from [(headings, opening.rstrip())] if opening else []


def _section(headings: list[str]) -> str:
    """A title that names the file or its assistant differs between copies."""
    if not headings or re.match(r"(?i)# .*(\.md|agent|claude|gemini|instruc)", headings[-1]):
        return ""
    return _words(headings[-1])


def _words(text: str) -> str:
    return " ".join(text.split())
