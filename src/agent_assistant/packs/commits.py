"""One commit of a repository elsewhere, fetched into a scratch repository. Its files can follow as they are needed."""

import os
import re
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from tempfile import mkdtemp

from agent_assistant.base.errors import Failure
from agent_assistant.base.git import GitCall, environment_for_another_repository
from agent_assistant.base.programs import find_program
from agent_assistant.content.read.tree import MAX_BYTES, MAX_FILES, too_big
from agent_assistant.packs import passwords

# No filter runs and no line end is converted, so that every machine gets the same bytes.
VERBATIM = "* -text -filter -ident -working-tree-encoding\n"
WITHOUT_FILES = "--filter=blob:none"  # a server that cannot do this sends them all the same
LONGEST_LISTING = MAX_FILES * 1000
LINK = "120000"


class CommitIsGone(Failure):
    """The repository answers, but no longer has the commit."""


def is_commit(ref: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{4,64}", ref))


class Repository:
    def __init__(self, scratch: str, url: str, *, may_prompt: bool) -> None:
        if not find_program("git"):
            raise Failure(f"{url} is a git repository, and git is not on PATH. Install git.")
        self.url, self._scratch, self._may_prompt = url, scratch, may_prompt
        self.start_empty()

    def start_empty(self) -> None:
        self._folder = mkdtemp(dir=self._scratch)
        self.run("init", "--quiet", "--bare", "--template=")
        Path(self._folder, "info").mkdir(exist_ok=True)
        Path(self._folder, "info/attributes").write_text(VERBATIM)

    @property
    def offline(self) -> GitCall:
        """For looking at what has been fetched. By itself git would ask for what is missing, and might never stop."""
        return self._git(environment_for_another_repository() | {"GIT_ALLOW_PROTOCOL": "none"})

    def _git(self, env: dict[str, str]) -> GitCall:
        env["GIT_DIR"] = self._folder
        env["LANGUAGE"] = "en"  # we read its errors
        if not self._may_prompt:
            env["GIT_TERMINAL_PROMPT"] = "0"
        # It runs where we were started, so that a relative path in the URL or in the user's config leads somewhere.
        return GitCall(Path.cwd(), env)

    def run(self, *words: str, stdin: str = "") -> str:
        return self.output(*words, stdin=stdin).decode(errors="replace").strip()

    def output(self, *words: str, stdin: str = "") -> bytes:
        if any("\0" in word for word in words):
            raise Failure(f"The git URL or the ref of {self.url} holds a null character. Mend it.")
        done = self._git(passwords.environment(self.url)).run(*words, stdin=os.fsencode(stdin))
        said = passwords.take(self.url, done.stderr).decode(errors="replace").strip()
        if done.returncode:
            cause = next((line for line in said.splitlines() if line.startswith("fatal:")), said)
            raise Failure(f"Could not fetch {self.url} ({cause}). Check the URL, the ref and your access.")
        return done.stdout

    def fetch(self, ref: str, *options: str) -> str:
        """Returns the commit."""
        try:
            self.run("fetch", "--quiet", "--depth=1", "--no-tags", *options, "--", self.url, ref)
            return self.run("rev-parse", "--verify", "FETCH_HEAD^{commit}")
        except Failure as cause:
            if not is_commit(ref) or "Authentication failed" in str(cause):
                raise
        # A short commit id, or a server that gives out only branches.
        self.start_empty()
        self.run("fetch", "--quiet", "--", self.url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        try:
            return self.run("rev-parse", "--verify", f"{ref}^{{commit}}")
        except Failure as cause:
            raise CommitIsGone(f"Could not fetch {self.url}: it has no commit {ref[:12]}.") from cause

    def fetch_files(self, objects: Iterable[str]) -> None:
        """As git itself fills the gaps of a partial clone. What is here already costs no request."""
        fetch = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--stdin", WITHOUT_FILES)
        self.run("-c", "fetch.negotiationAlgorithm=noop", *fetch, "--", self.url, stdin=_lines(objects))


class Commit:
    """Paths are relative to `folder`."""

    def __init__(self, repository: Repository, ref: str, folder: str, *, in_steps: bool) -> None:
        """`in_steps` fetches only the names of the files for now."""
        self.repository, self._folder = repository, folder
        # With ssh, each request may ask for a passphrase or a touch of the key.
        self._lacks_files = in_steps and repository.url.startswith(("http://", "https://", "git://", "file://"))
        self.name = repository.fetch(ref, WITHOUT_FILES) if self._lacks_files else repository.fetch(ref)
        self.files: dict[str, str] = {}  # each one's object
        self.modes: dict[str, str] = {}
        self.submodules: dict[str, str] = {}  # each one's commit
        self.entries = 0  # with the folders
        self._tree = f"{self.name}:{folder}"
        self._sizes: dict[str, int] = {}  # of the objects that are here
        if folder and (
            "\0" in folder or repository.offline.run("cat-file", "-t", self._tree).stdout.strip() != b"tree"
        ):
            raise Failure(f"{repository.url} has no folder {folder} at {self.name[:12]}. Check the path and the ref.")
        self._list()

    def _list(self) -> None:
        """Only so much of the listing is read, because a small tree can list billions of files."""
        with self.repository.offline.stream("ls-tree", "-r", "-t", "-z", self._tree) as process:
            assert process.stdout
            listing = process.stdout.read(LONGEST_LISTING)
            self.entries = listing.count(b"\0")
            if self.entries > MAX_FILES or len(listing) == LONGEST_LISTING:
                process.kill()
                raise too_big(self.repository.url)
        if process.returncode:
            raise Failure(f"Could not fetch {self.repository.url}: folders of its commit {self.name[:12]} are missing.")
        for line in os.fsdecode(listing).split("\0")[:-1]:
            facts, _, path = line.partition("\t")
            mode, kind, name = facts.split()
            if kind == "blob":
                self.files[path], self.modes[path] = name, mode
            elif kind == "commit":
                self.submodules[path] = name

    def fetch(self, paths: Iterable[str]) -> dict[str, int]:
        """Get these files in one request. Returns their sizes."""
        objects = {path: self.files[path] for path in paths}
        if due := {*objects.values()} - self._sizes.keys():
            self._get(due)
            sizes = self.repository.run("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=_lines(due))
            self._sizes |= {name: int(size) for name, size in re.findall(r"(?m)^(\w+) (\d+)$", sizes)}
        if due - self._sizes.keys():
            raise Failure(f"Could not fetch {self.repository.url}: files of its commit {self.name[:12]} are missing.")
        if sum(self._sizes[name] for name in objects.values()) > MAX_BYTES:
            raise too_big(self.repository.url)
        return {path: self._sizes[name] for path, name in objects.items()}

    def fetch_all(self) -> int:
        """Returns the size of all files. For a whole commit, asking afresh is quicker than naming each of them."""
        listing = ("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", self.name)
        if self._lacks_files and not self._folder:
            if "?" in self.repository.run(*listing):  # or else the server ignored the filter
                self._fetch_afresh()
            self._lacks_files = False
        return sum(self.fetch(self.files).values())

    def _get(self, objects: Iterable[str]) -> None:
        try:
            if self._lacks_files:
                self.repository.fetch_files(objects)
        except Failure:  # a server that gives out no single files, or an old git
            self._fetch_afresh()

    def _fetch_afresh(self) -> None:
        self.repository.start_empty()
        self.repository.fetch(self.name)
        self._lacks_files = False

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        sizes = self.fetch(paths)
        batch = BytesIO(self.repository.output("cat-file", "--batch", stdin=_lines(map(self.files.__getitem__, sizes))))
        contents = {}
        for path, size in sizes.items():
            batch.readline()
            contents[path] = batch.read(size)
            batch.readline()
        return contents

    def write(self, paths: Iterable[str], destination: Path) -> None:
        """Through git's index, which refuses a path that would leave the folder."""
        entries = "".join(f"{self.modes[path]} {self.files[path]}\t{path}\0" for path in self.fetch(paths))
        self.repository.run("update-index", "-z", "--index-info", stdin=entries)
        self.repository.run(f"--work-tree={destination}", "checkout-index", "--all")

    def write_all(self, destination: Path) -> None:
        """After `fetch_all`."""
        self.repository.run(f"--work-tree={destination}", "read-tree", "-u", "--reset", self._tree)

    def submodule_urls(self) -> dict[str, str]:
        """By path from the top. Nothing else in .gitmodules is read, since `update` there can name a program."""
        file = f"{self.name}:.gitmodules"
        if found := self.repository.offline.run("rev-parse", "--verify", "--quiet", file).stdout.decode().strip():
            self._get([found])
        listing = self.repository.offline.run("config", "--no-includes", "--blob", file, "--null", "--list").stdout
        values = dict(entry.partition("\n")[::2] for entry in os.fsdecode(listing).split("\0"))
        paths = {key.removesuffix(".path"): path for key, path in values.items() if key.endswith(".path")}
        return {path: values.get(f"{section}.url", "") for section, path in paths.items()}


def _lines(words: Iterable[str]) -> str:
    return "".join(f"{word}\n" for word in words)
