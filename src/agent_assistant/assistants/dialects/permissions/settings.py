"""The file of settings beside a folder of rules, which decides how those rules can be made to count."""

import posixpath
from typing import Any

import tomli

from agent_assistant.assistants.target import Target
from agent_assistant.base import jsonc


def of(target: Target) -> tuple[str, dict[str, Any]]:
    """Its path, and what it holds. A file that cannot be parsed is reported by whatever would write to it."""
    path = posixpath.join(posixpath.dirname(target.paths["permission"]), target.spec.permission.settings)
    text = target.user_text(path) if target.spec.permission.settings else ""
    try:
        values = tomli.loads(text) if path.endswith(".toml") else jsonc.loads(text or "{}")
    except ValueError:
        return path, {}
    return path, values if isinstance(values, dict) else {}
