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

Piece = tuple[list[str], str]  # the headings above a paragraph or list item, and its text


def what_is_new(text: str, known: list[str]) -> str:
    """The text without the paragraphs and list items that a known one has under the same headings."""
    text = _BOILERPLATE.sub("", text)
    has_chapters = _has_chapters(list(_pieces(text)))
    for other in filter(None, known):
        text = _without_copy(text, other)
    new = pieces = list(_pieces(text))
    for other in known:
        theirs = list(_pieces(other))
        by_chapter = has_chapters or _has_chapters(theirs)
        said = {_key(headings, one, by_chapter) for headings, piece in theirs for one in (piece, "")}
        new = [(headings, piece) for headings, piece in new if _key(headings, piece, by_chapter) not in said]
    if len(new) == len(pieces):
        has_only_a_title = not new and not _section(text.strip().split("\n")) and "\n" not in text.strip()
        return "" if has_only_a_title else text.strip()
    kept: list[str] = []
    shown: list[str] = []
    for headings, piece in new:
        kept += [heading for number, heading in enumerate(headings) if headings[: number + 1] != shown[: number + 1]]
        kept.append(piece)
        shown = headings
    return "\n\n".join(filter(None, kept))


def _without_copy(text: str, other: str) -> str:
    """Not where the text goes on with the copy's last paragraph or section, whose opening gives the rest its sense."""
    if other not in text:
        return text
    next_part = r"#{1,2} " if re.search(r"(?m)^#{1,6} ", other) else "$"
    return re.sub(rf"(?m)^{re.escape(other)}$(?=\s*\Z|\s*\n{next_part})", "", text)


def _pieces(text: str) -> Iterator[Piece]:
    """What a colon introduces stays with its sentence.

    A heading with nothing below it can be an instruction itself, and comes with an empty piece.
    """
    headings: list[str] = []
    opening, is_bare = "", False
    for found in _PARAGRAPH.finditer(text):
        paragraph = found[0].rstrip()
        if level := _HEADING.match(paragraph):
            above = [one for one in headings if one.index(" ") < len(level[1])]
            yield from [(headings, opening.rstrip())] if opening or (is_bare and above != headings) else []
            headings, opening = [*above, paragraph], ""
        elif paragraph.rstrip("*_").endswith(":"):
            opening += f"{paragraph}\n\n"
        elif not opening and re.match(r"[-*+] ", paragraph):
            yield from ((headings, item) for item in re.split(r"\n(?=[-*+] )", paragraph))
        else:
            yield headings, opening + paragraph
            opening = ""
        is_bare = bool(level and _section(headings))
    yield from [(headings, opening.rstrip())] if opening or is_bare else []


def _has_chapters(pieces: list[Piece]) -> bool:
    """Several top headings, which then are more than the file's title."""
    return len({headings[0] for headings, _ in pieces if headings and headings[0].startswith("# ")}) > 1


def _key(headings: list[str], piece: str, by_chapter: bool) -> tuple[str, ...]:
    above = [one for one in headings[:-1] if not one.startswith("# ") or (by_chapter and _section([one]))]
    return (*map(_words, above), _section(headings), _words(piece))


def _section(headings: list[str]) -> str:
    """A title that names the file or its assistant differs between copies."""
    if not headings or re.match(r"(?i)# .*(\.md|agent|claude|gemini|instruc)", headings[-1]):
        return ""
    return _words(headings[-1])


def _words(text: str) -> str:
    return " ".join(text.split())
