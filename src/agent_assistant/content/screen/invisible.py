"""Characters that a model reads and a person cannot see. Emoji and many scripts need some of them, one at a time."""

import re

from agent_assistant.base.text import edit_text, encoding_of

_TAGS = "\U000e0000-\U000e007f"
_OVERRIDES = "\u202d\u202e"
_DIRECTIONS = "\u202a-\u202c\u2066-\u2069"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_ZERO_WIDTH = "\u034f\u061c\u115f\u1160\u180b-\u180f\u200b-\u200f\u2060-\u2064\u206a-\u206f\u3164\ufeff\uffa0"
_ASCII = bytes(range(128))

# Most text is ASCII, and these are slow to compile, so that is left until they are used.
_RUN = f"[{_TAGS}{_OVERRIDES}{_DIRECTIONS}{_SELECTORS}{_ZERO_WIDTH}]+"
_FLAG = "(?<=\U0001f3f4)[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,3}\U000e007f"
_NEVER_NEEDED = f"[{_TAGS}{_OVERRIDES}]"
_RIGHT_TO_LEFT = "[\u05d0-\u05f2\u0620-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_DIRECTION = f"[{_DIRECTIONS}]"
_DIRECTIONS_AND_MARKS = f"[{_DIRECTIONS}\u061c\u200e\u200f\u200c]{{1,4}}"
_RARE_SELECTOR = "[\ufe00-\ufe0d\U000e0100-\U000e01ef]"
_HAS_VARIANTS = "[\u1000-\u109f\u2200-\u2aff\u3000-\u9fff\uf900-\ufaff\uff01-\uff60\U00020000-\U0003ffff]"


def visible(text: str) -> str:
    if text.isascii() or not _may_hide_any(text.encode(errors="surrogatepass")):
        return text
    return _visible_lines(text)


def visible_file(data: bytes) -> bytes:
    """A binary file is left alone."""
    encoding = "" if data.isascii() else encoding_of(data)
    if not encoding or (encoding == "utf-8" and not _may_hide_any(data)):
        return data
    shown = edit_text(data, _visible_lines)
    return data if shown == data else shown  # which spares the memory for a copy


def _may_hide_any(utf8: bytes) -> bool:
    """Little is left of most texts without their ASCII, and this is many times quicker than to search all of one."""
    return bool(re.search(_RUN, utf8.translate(None, _ASCII).decode(errors="replace")))


def _visible_lines(text: str) -> str:
    has_run = re.compile(_RUN).search
    return "\n".join(
        [line if line.isascii() or not has_run(line) else _visible_line(line) for line in text.split("\n")]
    )


def _visible_line(line: str) -> str:
    is_right_to_left = bool(re.search(_RIGHT_TO_LEFT, line))
    return re.sub(_RUN, lambda run: _needed_part(run, is_right_to_left), line)


def _needed_part(run: re.Match[str], is_right_to_left: bool) -> str:
    line, start, end = run.string, run.start(), run.end()
    if flag := re.compile(_FLAG).match(line, start):
        return flag[0]
    if is_right_to_left and re.fullmatch(_DIRECTIONS_AND_MARKS, run[0]):
        return run[0]
    return run[0] if _belongs(line[start - 1 : start], run[0], line[end : end + 1]) else ""


def _belongs(before: str, run: str, after: str) -> bool:
    if re.search(_NEVER_NEEDED, run) or re.search(_DIRECTION, run):
        return False
    if re.search(_RARE_SELECTOR, run):
        return len(run) == 1 and bool(re.match(_HAS_VARIANTS, before))
    if not before.isascii():
        return len(run) <= 2  # such as an emoji's selector, then its joiner
    # One alone is a byte order mark, a keycap's selector, or Markdown's way to show a fence inside a fence.
    splits_a_word = before.isalnum() and after.isalnum() and after.isascii()
    return len(run) == 1 and not splits_a_word
