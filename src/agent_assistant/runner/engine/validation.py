"""A reply type's JSON schema, and the reading of a seat's text against it."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from agent_assistant.base.text import encodable
from agent_assistant.runner.engine.near_misses import mended, without_thoughts
from agent_assistant.runner.engine.replies import Reply, UserAnswer

R = TypeVar("R", bound=Reply)
OBJECT_START = re.compile(r'\{\s*"(\w*)')
SCALARS = {inspect.StrType: "string", inspect.IntType: "integer", inspect.BoolType: "boolean", inspect.NoneType: "null"}


class Invalid(Exception):
    """Why a reply cannot count, in words for the seat that gave it."""


class _Uncounted(str):
    """Each JSONDecodeError counts the lines before it, which makes a long reply with many fragments quadratic."""

    def count(self, *args: Any) -> int:
        return 0

    def rfind(self, *args: Any) -> int:
        return -1


@cache
def _type_of(expects: type[Reply]) -> inspect.Type:
    return inspect.type_info(expects)


def schema_of(expects: type[Reply]) -> dict[str, Any]:
    """The subset that strict structured output takes: no references, no optional and no extra properties."""
    return _schema(_type_of(expects))


def _schema(kind: inspect.Type) -> dict[str, Any]:
    match kind:
        case inspect.StructType(fields=fields):
            parts = {field.name: _schema(field.type) for field in fields}
            return {"type": "object", "properties": parts, "required": list(parts), "additionalProperties": False}
        case inspect.ListType(item_type=item):
            return {"type": "array", "items": _schema(item)}
        case inspect.LiteralType(values=values):
            return {"type": "string", "enum": list(values)}
        case inspect.UnionType(types=types):
            first = _schema(types[0])
            return {"anyOf": [first, {"type": "null"}]} if kind.includes_none else first
    return {"type": SCALARS[type(kind)]}


def read_reply(text: str, expects: type[R], hide: Callable[[Any], Any] = lambda data: data) -> R:
    """`hide` takes the secrets out of JSON data."""
    if not text.strip():
        raise Invalid("it was empty")
    if expects is UserAnswer:
        return msgspec.convert(hide({"answer": text.strip()}), expects)
    candidates = {json.dumps(hide(found)) for found in _replies(without_thoughts(text), set(expects.__struct_fields__))}
    if not candidates:
        raise Invalid(f"it holds no complete JSON object with the fields of {expects.TYPE}")
    if len(candidates) > 1:  # guessing could take a quoted approval for the real answer
        raise Invalid(f"it holds {len(candidates)} different JSON replies, and there must be one")
    try:
        reply = mended(msgspec.json.decode(candidates.pop()), _type_of(expects))
        return msgspec.convert(reply, expects, strict=False)
    except msgspec.DecodeError as error:
        raise Invalid(f"it does not fit the schema: {error}") from None


def _replies(text: str, fields: set[str]) -> Iterator[dict[str, Any]]:
    """The outermost JSON objects among prose and fences that have one of these fields."""
    position, text = 0, _Uncounted(text)
    while start := OBJECT_START.search(text, position):
        try:
            found, position = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            if start[1] in fields:  # the real answer, perhaps, and a whole one beside it only a quotation
                raise Invalid(f"its JSON is malformed or cut off: {error.msg}, at character {error.pos:,}") from None
            position = max(error.pos, start.end())
        except (RecursionError, ValueError):
            return
        else:
            if found.keys() & fields:
                yield found


def require_answers(reply: Reply, ids: Collection[str]) -> None:
    given = Counter(answer.id for answer in reply.answers)
    if missing := [id for id in ids if not given[id]]:
        raise Invalid(f"it passes over {', '.join(missing)}; every open id needs an answer")
    if repeated := [id for id in ids if given[id] > 1]:
        raise Invalid(f"it answers {', '.join(repeated)} more than once")


def require_examined(reply: Reply, files: Collection[str], root: Path) -> None:
    examined: list[str] | None = getattr(reply, "examined", None)
    if examined is None:
        return
    seen = {*examined, *(project_path(path, root) for path in examined)}
    if missing := [path for path in files if encodable(path) not in seen]:
        raise Invalid(f"`examined` leaves out {', '.join(missing)}; read and list every file under review")


def project_path(written: str, root: Path) -> str:
    """A path as a model wrote it (absolute, with ./ or with backslashes), relative to the project."""
    return posixpath.normpath(written.strip().replace("\\", "/")).removeprefix(f"{root.as_posix()}/")
