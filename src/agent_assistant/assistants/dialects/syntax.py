"""A header and a body as a file: Markdown, TOML, or Markdown whose header is read a line at a time."""

import json
import re
from codecs import utf_16_le_encode
from functools import cache
from typing import Any

import tomli

from agent_assistant.assistants.target import Target
from agent_assistant.content.items import Item
from agent_assistant.content.read import frontmatter

MAX_DESCRIPTION = 1024
TOML_BODIES = {"command": "prompt", "agent": "developer_instructions"}
NOT_LITERAL = bytes([*range(9), *range(11, 32), 127])  # what a literal TOML string cannot hold


def parse(path: str, text: str) -> tuple[dict[str, Any], str]:
    if not path.lower().endswith(".toml"):
        return frontmatter.parse(text)
    entries = tomli.loads(text)
    body = entries.pop(TOML_BODIES["command"], None) or entries.pop(TOML_BODIES["agent"], None)
    if not isinstance(body, str):
        raise ValueError("it has neither `prompt` nor `developer_instructions`")
    entries = json.loads(json.dumps(entries, default=str))  # TOML has dates, which no header can hold
    return entries, body.replace("{{args}}", "$ARGUMENTS").strip("\n")


def dump(dialect: str, kind: str, header: dict[str, Any], body: str) -> bytes:
    """Entries whose value is None are left out."""
    if dialect == "toml":
        return _toml(header, TOML_BODIES[kind], body).encode()
    return _joined(_lines(header) if dialect == "lines" else frontmatter.opening(header), body)


@cache  # most files are the same in several assistants, which so share one copy
def _joined(opening: str, body: str) -> bytes:
    return f"{opening}{body}\n".encode()


def short_description(item: Item, target: Target) -> str:
    units = utf_16_le_encode(item.description)[0]  # the assistants count as JavaScript does
    if len(units) <= 2 * MAX_DESCRIPTION:
        return item.description
    target.note(item, f"its description is cut to {MAX_DESCRIPTION:,} characters")
    return units[: 2 * (MAX_DESCRIPTION - 3)].decode("utf-16-le", "ignore") + "..."


def _toml(entries: dict[str, Any], body_key: str, body: str) -> str:
    """A table whose last entry is a long text. tomlkit would take most of an install's time to write these."""
    lines = "".join(f"{toml_entry(key, value)}\n" for key, value in entries.items() if value is not None)
    data = body.encode()
    is_literal = b"'''" not in data and len(data.translate(None, NOT_LITERAL)) == len(data)
    text = f"'''\n{body}\n'''" if is_literal else frontmatter.quote(f"{body}\n")
    return f"{lines}{body_key} = {text}\n"


def toml_entry(key: str, value: Any) -> str:
    is_bare = key.isascii() and key.replace("-", "_").isidentifier()
    return f"{key if is_bare else frontmatter.quote(key)} = {_toml_value(value)}"


def _toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(toml_entry(*entry) for entry in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    return frontmatter.quote(value)


def _lines(header: dict[str, Any]) -> str:
    """Quotes would stay in the value, so text is written as it stands."""
    header = header | {"description": _bare(header["description"] or "")}
    texts = {key: value if isinstance(value, str) else frontmatter.quote(value) for key, value in header.items()}
    lines = "".join(f"{key}: {' '.join(text.split())}\n" for key, text in texts.items() if text not in ("", "null"))
    return f"---\n{lines}---\n\n"


def _bare(text: str) -> str:
    """Text that needs no quotes, so that a YAML parser and a line reader take it alike."""
    if text[:1].isalnum() and not (":" in text or "#" in text or "---" in text):
        return text
    text = re.sub(r"-{3,}", "--", re.sub(r":(?=\s|$)", " -", text)).replace(" #", " no. ")
    return re.sub(r"^\W+", "", text)
