"""From what the user typed to a pack's name and source."""

import os
import posixpath
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from agent_assistant.base.errors import Failure, UsageError
from agent_assistant.base.text import encodable
from agent_assistant.content.items import BUILTIN, slug
from agent_assistant.content.read.layouts import KIND_OF_FOLDER
from agent_assistant.content.read.marketplace import GITHUB_NAME, github_url, inside
from agent_assistant.content.screen.logins import hide_logins
from agent_assistant.library.registry import OVERRIDES, Registry, Source

GIT_URL = re.compile(r"file://.|[a-z+]{2,}://[^/]+/.|[\w.-]+@[\w.-]+:(?!//).")
SHORTHAND = re.compile(rf"(?:github:|gh:)?(?P<name>{GITHUB_NAME})(?P<path>/[^@#]*)?(?:[@#](?P<ref>.+))?")
WITHOUT_SCHEME = re.compile(r"(?:www\.)?(?:github\.com|gitlab\.com|codeberg\.org|bitbucket\.org)/.")
# A page of GitLab, GitHub, Forgejo or Bitbucket, or a raw file. What follows is a ref and then a path.
BROWSER_URLS = (
    r"(?P<repository>https?://.+?)/-/(?:tree|blob|raw)/(?P<rest>.+)",
    r"https://raw\.githubusercontent\.com/(?P<name>[^/]+/[^/]+)/(?:refs/(?:heads|tags)/)?(?P<rest>.+)",
    r"(?P<repository>https?://[^/]+/[^/]+/[^/]+)/(?:tree|blob|raw|commit|src(?:/(?:branch|tag|commit))?)/(?P<rest>.+)",
)
MANIFEST_FILE = re.compile(r"(?i)(?:^|/)(?:skill\.md|readme\.md|gemini-extension\.json|\.[\w-]*plugin(?:/\w+\.json)?)$")
KNOWN_MARKETPLACES = {"claude-plugins-official": "anthropics/claude-plugins-official"}  # as Claude Code knows it


def parse_source(typed: str, ref: str, registry: Registry) -> Source:
    if typed == BUILTIN:
        return Source()
    path = Path(os.path.realpath(os.path.expanduser(typed)))
    if os.path.isfile(path) and path.name.lower() == "skill.md":
        path = path.parent
    if os.path.isdir(path):
        return _folder(path, typed, ref, registry.project)
    if source := _repository(typed):
        if registry.project and hide_logins(source.git) != source.git:
            raise UsageError("That URL holds a credential, which would be committed. Use a git credential helper.")
        return replace(source, ref=ref or source.ref)
    if named := re.fullmatch(r"([\w.-]+)@(.+)", typed):
        return replace(_marketplace(named[2], ref, registry), plugin=named[1])
    raise UsageError(f"{typed} is neither a folder nor a git URL, such as OWNER/NAME or https://github.com/OWNER/NAME.")


def choose_name(registry: Registry, source: Source, asked: str) -> str:
    """Adding a source again gives the same name, so that its options are replaced."""
    if not (source.git or source.path):
        return BUILTIN
    packs = registry.settings.packs
    same = [name for name, other in packs.items() if _identity(other) == _identity(source)]
    choices = [slug(asked, keep="_")] if asked else same or suggested_names(source)
    for name in choices:
        if name and name not in (BUILTIN, OVERRIDES) and (name in same or name not in packs):
            return name
    raise UsageError(f"The name {choices[0] or asked!r} is taken or unusable. Choose another with --name.")


def suggested_names(source: Source) -> list[str]:
    """Many repositories are called `skills`, so the second choice has the owner's name too."""
    place = hide_logins(source.git).partition("?")[0] or source.path
    words = re.split("[/:]", place.rstrip("/").removesuffix(".git").rstrip("/"))
    words += filter(None, (posixpath.basename(source.folder), source.plugin))
    names = [slug(words[-1]), *([slug(" ".join(words[-2:]))] if source.git else [])]
    return [name for name in names if name not in ("", BUILTIN, OVERRIDES)] or ["pack"]


def _identity(source: Source) -> tuple[str, ...]:
    return source.git.rstrip("/").removesuffix(".git"), source.path, source.folder, source.plugin.lower()


def _folder(folder: Path, typed: str, ref: str, project: Path | None) -> Source:
    if project and (ref or not folder.is_relative_to(project.resolve())):
        raise UsageError(f"Other clones would not have {typed}. Give a folder in the project, or a git URL.")
    if ref or ((folder / "objects").is_dir() and (folder / "HEAD").is_file()):
        return Source(git=folder.as_uri(), ref=ref)
    path = (folder.relative_to(project.resolve()) if project else folder).as_posix()
    if encodable(path) != path:
        raise UsageError(f"The path {folder} is not UTF-8, so the list of packs cannot hold it. Rename the folder.")
    return Source(path=path)


def _repository(typed: str) -> Source | None:
    if WITHOUT_SCHEME.match(typed):
        typed = f"https://{typed.removeprefix('www.')}"
    if short := SHORTHAND.fullmatch(typed):
        return _narrowed(Source(git=github_url(short["name"]), ref=short["ref"] or ""), (short["path"] or "")[1:])
    if not GIT_URL.match(typed):
        return None
    page = re.split("[?#]", typed)[0].rstrip("/")
    if found := next(filter(None, (re.fullmatch(pattern, page) for pattern in BROWSER_URLS)), None):
        url = found.groupdict().get("repository") or github_url(found["name"])
        ref, path = _ref_and_path(url, unquote(found["rest"]))
        return _narrowed(Source(git=url, ref=ref), path)
    if front_page := re.fullmatch(r"(https://github\.com/[^?#]+)(?:\?tab=.*|#readme)", typed):
        return Source(git=front_page[1])
    if with_ref := re.fullmatch(r"(.+)#(.+)", typed) or re.fullmatch(r"(https?://[^/]+/[^/]+/[^/@?]+)@(.+)", typed):
        return Source(git=with_ref[1], ref=with_ref[2])
    return Source(git=typed)


def _ref_and_path(url: str, rest: str) -> tuple[str, str]:
    """A branch's name can hold slashes, so only the repository knows where it ends."""
    from agent_assistant.packs import git

    ref = rest.partition("/")[0]
    if ref != rest and ref not in ("main", "master", "HEAD"):
        ref = max((name for name in git.refs_of(url) if f"{rest}/".startswith(f"{name}/")), key=len, default=ref)
    return ref, rest[len(ref) + 1 :]


def _narrowed(source: Source, path: str) -> Source:
    """A skill or a plugin stands alone. An agent, a command or a rule needs the folder that says what it is."""
    try:
        path = inside(MANIFEST_FILE.sub("", path) or ".")
    except ValueError as cause:
        raise UsageError(f"{path} is not a path inside the repository.") from cause
    parts = path.split("/")
    at = next((index for index, part in enumerate(parts) if part.lower() in KIND_OF_FOLDER), None)
    if at is not None and not {"skills", "plugins"} & {*parts[at:], parts[at - 1]}:
        return replace(source, folder="/".join(parts[:at]), only=("/".join(parts[at:]),))
    if path.lower().endswith((".md", ".mdc", ".toml", ".json")):
        return replace(source, folder=posixpath.dirname(path), only=(parts[-1],))
    return replace(source, folder=path)


def _marketplace(typed: str, ref: str, registry: Registry) -> Source:
    """A pack that has been added, by our name for it or by its marketplace's, or else any source."""
    for name, source in registry.settings.packs.items():
        with suppress(Failure):  # it has not been fetched
            if name == typed or getattr(registry.pack(name).contents.marketplace, "name", "") == typed:
                return Source(path=source.path, git=source.git, ref=ref or source.ref, folder=source.folder)
    return parse_source(KNOWN_MARKETPLACES.get(typed, typed), ref, registry)
