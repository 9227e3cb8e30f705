"""A block between two marker lines in the user's Markdown, and their `@` imports. No other byte can change."""

import re
from codecs import BOM_UTF8
from collections.abc import Collection

from agent_assistant.base.errors import Failure
from agent_assistant.base.formats import BLOCK, END, START, Address, Format

_MARKER = re.compile(rb"(%b|%b)[ \t]*(?:\r?\n|\Z)" % (START.encode(), END.encode()))

IMPORT, OFF = "import", "off"  # the address (IMPORT, path) is OFF where we have turned `@path` into plain text
_TURNED_OFF = "<!-- was an @ import; agent-assistant copies the text -->"
_PATH = r"[\w.~/-]*[\w/]"
_CODE_OR_IMPORT = (
    rf"(?s){START}.*?{END}|(`{{3,16}}).*?\1|(`{{1,2}})[^\n]*?\2"
    rf"|(?<![^\s\ufeff])(?:@(?P<on>{_PATH})|(?P<off>{_PATH}){_TURNED_OFF})"
)


class _Editor(Format):
    """A file has one block, and any number of imports."""

    def read_all(self, data: bytes, addresses: Collection[Address]) -> dict[Address, str | None]:
        found = list(re.finditer(_CODE_OR_IMPORT, _decoded(data))) if _TURNED_OFF.encode() in data else []
        off = {one["off"] for one in found} - {one["on"] for one in found}
        texts: dict[Address, str | None] = {(IMPORT, path): OFF for path in off if path}
        texts[BLOCK] = _read(data)
        return {address: texts.get(address) for address in addresses}

    def write_all(self, data: bytes, values: dict[Address, str], undo: str) -> tuple[bytes, str]:
        data = _respell_bytes(data, values, "{}" + _TURNED_OFF)
        return _write(data, values[BLOCK], undo) if BLOCK in values else (data, undo)

    def erase_all(self, data: bytes, addresses: Collection[Address], undo: str) -> tuple[bytes, str]:
        data, undo = _erase(data, undo) if BLOCK in addresses else (data, undo)
        return _respell_bytes(data, addresses, "@{}"), undo


editor = _Editor()


def imports_in(text: str) -> list[str]:
    """The paths after each `@` outside code, whether or not we have turned the import off."""
    return [path for found in re.finditer(_CODE_OR_IMPORT, text) if (path := found["on"] or found["off"])]


def without_imports(text: str, paths: Collection[str]) -> str:
    """A line that only imports one of these files goes. In a sentence, the file is still named."""
    marked = _respell(text, paths, "\0{}\0")
    return re.sub(r"(?m)^[ \t]*\0[^\0]*\0[ \t]*$\n?", "", marked).replace("\0", "`")


def _respell(text: str, paths: Collection[str], form: str) -> str:
    def spelled(found: re.Match[str]) -> str:
        path = found["on"] or found["off"]
        return form.format(path) if path in paths else found[0]

    return re.sub(_CODE_OR_IMPORT, spelled, text)


def _respell_bytes(data: bytes, addresses: Collection[Address], form: str) -> bytes:
    paths = [address[1] for address in addresses if address != BLOCK]
    return _respell(_decoded(data), paths, form).encode("utf-8", "surrogateescape") if paths else data


def _decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _read(data: bytes) -> str | None:
    found = _markers(data)
    if not found:
        return None
    inside = data[found[0].end() : found[1].start()].decode("utf-8", "replace")
    return inside.replace("\r\n", "\n").removesuffix("\n")


def _write(data: bytes, value: str, undo: str) -> tuple[bytes, str]:
    newline = b"\r\n" if 2 * data.count(b"\r\n") > data.count(b"\n") else b"\n"
    inside = f"{value}\n".encode().replace(b"\n", newline)
    if found := _markers(data):
        return data[: found[0].end()] + inside + data[found[1].start() :], undo
    block = START.encode() + newline + inside + END.encode() + newline
    if data in (b"", BOM_UTF8) or data.endswith(b"\n"):
        return data + block, ""
    # After a lone CR, a bare LF would be read back as half of a CRLF.
    return data + (b"\r\n" if data.endswith(b"\r") else newline) + block, _newline_note(data)


def _erase(data: bytes, undo: str) -> tuple[bytes, str]:
    found = _markers(data)
    if not found:
        return data, ""
    above, below = data[: found[0].start()], data[found[1].end() :]
    unended = re.sub(rb"\r?\n\Z", b"", above)
    return unended if undo == _newline_note(unended) and not below else above + below, ""


def _newline_note(above: bytes) -> str:
    """Which line we had to end. One that the user has since put below it keeps its own line end."""
    from hashlib import sha256

    last_line = above.rpartition(b"\n")[2].removeprefix(BOM_UTF8)
    return f"added a newline after {sha256(last_line).hexdigest()[:8]}"


def _markers(data: bytes) -> list[re.Match[bytes]]:
    if b"\0" in data:
        raise Failure("is not UTF-8 text; save it as UTF-8")
    found = [marker for marker in _MARKER.finditer(data) if _starts_a_line(data, marker.start())]
    words = [marker[1].decode() for marker in found]
    if words in ([], [START, END]):
        return found
    lines = [data.count(b"\n", 0, marker.start()) + 1 for marker in found]
    if words[:2] == [START, END]:
        raise Failure(
            f"has a marker on line {lines[2]}, after the block on lines {lines[0]}-{lines[1]}; keep one block"
        )
    raise Failure(f"has {words[0]} on line {lines[0]} without its partner; put that back, or delete the block")


def _starts_a_line(data: bytes, at: int) -> bool:
    return data[data.rfind(b"\n", 0, at) + 1 : at] in (b"", BOM_UTF8)
