"""Lines of ours at the end of a .gitignore. A line is its own address."""

from collections.abc import Collection

from agent_assistant.base.formats import Address, Format

UNENDED = "no end after "  # and the line to which we had to add one


class _Editor(Format):
    def read_all(self, data: bytes, addresses: Collection[Address]) -> dict[Address, str | None]:
        lines = data.splitlines()
        return {address: address[0] if address[0].encode() in lines else None for address in addresses}

    def write_all(self, data: bytes, values: dict[Address, str], undo: str) -> tuple[bytes, str]:
        newline = b"\r\n" if b"\r\n" in data else b"\n"
        if data and not data.endswith(b"\n"):
            data, undo = data + newline, _unended(data)
        return data + b"".join(line.encode() + newline for line in values.values()), undo

    def erase_all(self, data: bytes, addresses: Collection[Address], undo: str) -> tuple[bytes, str]:
        ours = {address[0].encode() for address in addresses}
        data = b"".join(line for line in data.splitlines(keepends=True) if line.rstrip(b"\r\n") not in ours)
        unended = data.removesuffix(b"\n").removesuffix(b"\r")
        return (unended, "") if undo == _unended(unended) else (data, undo)


def _unended(data: bytes) -> str:
    return UNENDED + data.rpartition(b"\n")[2].decode(errors="replace")


editor = _Editor()
