"""The files of one commit of a git repository, exactly as they were committed."""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_assistant.base.errors import Failure
from agent_assistant.content.read.layouts import NOT_CONTENT
from agent_assistant.content.read.marketplace import Remote
from agent_assistant.content.read.tree import MAX_BYTES, MAX_FILES, too_big
from agent_assistant.packs.commits import Commit, Repository

PartWriter = Callable[[Commit, Path], bool]  # may write only some of the files, and says whether it has
MAX_SUBMODULES = 50
_HOST = r"\w[\w.-]*"
_ON_THE_NETWORK = re.compile(rf"(?:(?:https?|ssh|git)://(?:\w[^\s/@]*@)?{_HOST}(?::\d+)?/|\w[\w.-]*@{_HOST}:)[\w~/]\S*")


class Export:
    """One pack or plugin being fetched. Its submodules count towards its limits."""

    def __init__(self, warn: Callable[[str], object], *, may_prompt: bool = True) -> None:
        """A URL that the user did not give must not ask for their password."""
        self.warn, self.may_prompt = warn, may_prompt
        self.files = self.size = self.submodules = 0
        self.is_part = self.lacks_a_submodule = False

    def run(self, remote: Remote, destination: Path, write_part: PartWriter | None = None, unless: str = "") -> str:
        """Put the remote's files in `destination`, which must be empty. Returns the commit.

        `unless` is a commit whose files the caller has already.
        """
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            repository = Repository(scratch, remote.git, may_prompt=self.may_prompt and not self.submodules)
            in_steps = bool(write_part or unless or remote.folder)
            commit = Commit(repository, remote.ref or "HEAD", remote.folder, in_steps=in_steps)
            links = {path: name for path, name in commit.submodules.items() if path.split("/")[0] not in NOT_CONTENT}
            if not links and commit.name == unless:
                return commit.name
            if not links and write_part and write_part(commit, destination):
                self.is_part = True
                return commit.name
            self.files += commit.entries
            self.size += commit.fetch_all()
            if self.files > MAX_FILES or self.size > MAX_BYTES:
                raise too_big(remote.git)
            commit.write_all(destination)
            urls = commit.submodule_urls() if links else {}
        for path, pinned in links.items():
            if written := urls.get(posixpath.join(remote.folder, path)):
                self._submodule(remote.git, written, pinned, destination, path)
        return commit.name

    def _submodule(self, parent: str, written: str, commit: str, top: Path, path: str) -> None:
        self.submodules += 1
        try:
            if self.submodules > MAX_SUBMODULES:
                raise Failure(f"A pack may have {MAX_SUBMODULES} submodules.")
            if (top / path).resolve() != top.resolve() / path or not (top / path).is_dir():
                raise Failure("A link stands in its place.")
            self.run(Remote(url_named_by(parent, written), commit), top / path)
        except Failure as cause:
            self.lacks_a_submodule = True
            self.warn(f"The submodule {path} is left out. {cause}")


def url_named_by(parent: str, written: str) -> str:
    """A URL from a pack's own files. Only a repository on this machine may name another one here."""
    url = written
    if written.startswith(("./", "../")) and (parts := re.fullmatch(r"(\w+://[^/]*|[^/]+:)(.+)", parent)):
        url = parts[1] + posixpath.normpath(f"{parts[2]}/{written}")
    is_local = url.startswith(("file://", "/")) and parent.startswith("file://")
    if not url.isprintable() or not (is_local or _ON_THE_NETWORK.fullmatch(url)):
        raise Failure(f"{written} is not an https, ssh or git address, and a pack may name no other.")
    return url


def refs_of(url: str, *, may_prompt: bool = True) -> dict[str, str]:
    """The commit of each name that a fetch would accept, without fetching."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        listing = Repository(scratch, url, may_prompt=may_prompt).run("ls-remote", "--", url)
    # An annotated tag's second line, which ends in ^{}, has its commit.
    full = {name.removesuffix("^{}"): commit for commit, name in re.findall(r"(?m)^(\w+)\t(.+)", listing)}
    prefixes = ("refs/heads/", "refs/tags/", "refs/", "")  # the later wins, as in git
    return {
        name.removeprefix(start): commit
        for start in prefixes
        for name, commit in full.items()
        if name.startswith(start)
    }
