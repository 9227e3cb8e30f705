"""A marketplace: the plugins that it lists, and where each one's files are."""

import posixpath
import re
from typing import Any

from msgspec import Struct

from agent_assistant.base import jsonc
from agent_assistant.base.errors import Failure
from agent_assistant.content.read.tree import Tree

# Each marketplace's file, with the manifest that its assistant looks for first in a plugin.
MARKETPLACES = {
    ".claude-plugin/marketplace.json": ".claude-plugin/plugin.json",
    ".agents/plugins/marketplace.json": ".codex-plugin/plugin.json",
    ".github/plugin/marketplace.json": ".github/plugin/plugin.json",
    ".plugin/marketplace.json": ".plugin/plugin.json",
    ".cursor-plugin/marketplace.json": ".cursor-plugin/plugin.json",
}
# What an entry says about the listing, and not about the plugin.
LISTING_FIELDS = ("source", "strict", "category", "tags", "relevance", "headers", "headersHelper", "policy")
GITHUB_NAME = r"\w[\w-]*/[\w.-]+"


class Remote(Struct, frozen=True):
    git: str
    ref: str = ""
    folder: str = ""


class Entry(Struct, frozen=True):
    name: str
    fields: dict[str, Any] = {}  # those that a plugin's own manifest could have
    base: str | None = None  # its folder in the pack: empty for the top, or else ending in a slash
    remote: Remote | None = None
    obstacle: str = ""  # why it has neither
    is_strict: bool = True  # if not, the entry's components stand in for the manifest's


class Marketplace(Struct, frozen=True):
    file: str
    name: str
    entries: list[Entry]


def read_marketplace(tree: Tree) -> Marketplace | None:
    file = next((file for file in MARKETPLACES if file in tree.sizes), None)
    if not file:
        return None
    try:
        document = jsonc.loads(tree.text(file))
        root = (document.get("metadata") or {}).get("pluginRoot", "")
        for number, listed in enumerate(document["plugins"], 1):
            if not isinstance(listed, dict):
                raise TypeError(f"entry {number} of `plugins` is not an object with a `name` and a `source`")
        return Marketplace(file, str(document.get("name", "")), [_entry(one, root) for one in document["plugins"]])
    except (Failure, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise Failure(f"{tree.locate(file)} is not a list of plugins ({error}). Mend or remove it.") from error


def inside(path: str) -> str:
    """A manifest's relative path in its plain form, which is empty for the folder itself."""
    plain = posixpath.normpath(path.replace("\\", "/"))
    if plain.split("/")[0] in ("..", "") or re.match("[A-Za-z]:", plain):
        raise ValueError(f"{path} leaves the pack")
    return "" if plain == "." else plain


def github_url(name: str) -> str:
    return f"https://github.com/{name.removesuffix('.git')}"


def _entry(listed: dict[str, Any], root: str) -> Entry:
    fields = {key: value for key, value in listed.items() if key not in LISTING_FIELDS}
    name, is_strict = str(listed.get("name", "")), listed.get("strict") is not False
    source = listed.get("source") or {}
    if isinstance(source, str):
        source = {"source": "local", "path": source}
    kind, url = source.get("source"), str(source.get("repo") or source.get("url") or "")
    if kind == "local" or url in (".", "./"):
        path = source.get("path", ".")
        folder = inside(path if path.startswith(".") else posixpath.join(root, path))
        return Entry(name or posixpath.basename(folder), fields, folder and f"{folder}/", is_strict=is_strict)
    if kind in ("npm", "archive", "command"):
        return Entry(name, obstacle=f"its source is of the kind `{kind}`, which is never fetched or run")
    if kind not in ("github", "url", "git", "git-subdir") or not url or not name:
        return Entry(name, obstacle="its entry names neither a folder nor a git repository")
    url = github_url(url) if re.fullmatch(GITHUB_NAME, url, re.ASCII) else url
    try:
        remote = Remote(url, str(source.get("sha") or source.get("ref") or ""), inside(source.get("path") or "."))
    except ValueError:
        return Entry(name, obstacle="its `path` leaves its repository")
    return Entry(name, fields, remote=remote, is_strict=is_strict)
