"""reports/MAILBOX-<date>.md: the exchanges of every run that started that day, only ever appended to."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from agent_assistant.base.lock import holding
from agent_assistant.base.text import outline, printable, unstamped
from agent_assistant.runner.log.events import Event, Posted, TurnEnded
from agent_assistant.runner.log.history import History
from agent_assistant.runner.log.store import RUNS, inside
from agent_assistant.runner.workspace.git import ask_repository

HEADING = re.compile(r"^## Exchange \d+: .*\n\n- Run: (\S+) \(event (\d+)\)$", re.MULTILINE)
TITLE = "# Mailbox\n\n<!-- markdownlint-disable-file -->\n"  # a project's check may lint ignored files too
IGNORE_RULES = (
    "# Written by agent-assistant, so that a run leaves `git status` as it was.\n/MAILBOX-*.md\n/.gitignore\n"
)


def mailbox_name(history: History) -> str:
    return f"reports/MAILBOX-{datetime.fromtimestamp(history.started.time):%Y-%m-%d}.md"


def exchange(event: Event) -> Posted | None:
    if isinstance(event, TurnEnded) and event.status == "accepted":
        sender = f"{event.speaker} ({event.seat})"
        return Posted(time=event.time, sender=sender, to=event.to, type=event.expects, text=outline(event.reply))
    return event if isinstance(event, Posted) else None


class Mailbox:
    def __init__(self, root: Path, history: History) -> None:
        self.root, self.history = root, history
        self.path = root / mailbox_name(history)

    def catch_up(self) -> None:
        """Append the exchanges that the log has and the mailbox lacks."""
        run = self.history.started.run
        with holding(inside(self.root, self.root / RUNS / ".mailbox.lock")):
            content = self._content().decode(errors="replace").replace("\r\n", "\n")
            present = HEADING.findall(content)
            ours = {int(position) for owner, position in present if owner == run}
            events = enumerate(self.history.events, 1)
            missing = [(at, post) for at, event in events if at not in ours and (post := exchange(event))]
            entries = [_entry(number, run, *item) for number, item in enumerate(missing, len(present) + 1)]
            if entries:
                if not content:
                    self._keep_out_of_git()
                with inside(self.root, self.path).open("a", encoding="utf-8", newline="\n") as file:
                    file.write(("" if content else TITLE) + "".join(entries))

    def _keep_out_of_git(self) -> None:
        """A .gitignore of the user's may be committed, so beside one the rule goes where git keeps its own."""
        rules = inside(self.root, self.path.with_name(".gitignore"))
        if not os.path.lexists(rules):
            rules.write_text(IGNORE_RULES)
        elif ask_repository(self.root, "check-ignore", "--no-index", str(self.path)) is None:
            exclude = ask_repository(self.root, "rev-parse", "--git-path", "info/exclude")
            with suppress(OSError):  # an assistant's sandbox does not let us into .git
                if exclude:
                    (self.root / exclude).parent.mkdir(exist_ok=True)
                    with (self.root / exclude).open("a") as file:
                        file.write("\n**/reports/MAILBOX-*.md\n")

    def mark(self, length: int | None = None) -> tuple[int, str]:
        """The same for as long as the first `length` bytes are. Another run may append in the meantime."""
        content = self._content()[:length]
        return len(content), sha256(content).hexdigest()[:16]

    def _content(self) -> bytes:
        return self.path.read_bytes() if self.path.is_file() else b""


def _entry(number: int, run: str, position: int, post: Posted) -> str:
    facts = {
        "Run": f"{run} (event {position})",
        "From": post.sender,
        "To": post.to,
        "Type": post.type,
        "Time": f"{datetime.fromtimestamp(post.time, UTC):%Y-%m-%dT%H:%M:%SZ}",
    }
    header = "".join(f"- {name}: {' '.join(printable(fact).split())}\n" for name, fact in facts.items())
    # As a code block, no line of a reply can be a heading or HTML.
    lines = unstamped(printable(post.text)).splitlines()
    body = "".join(f"    {line}\n" for line in lines)
    stamp = f"\n{printable(post.stamp)}\n" if post.stamp else ""
    return f"\n## Exchange {number}: {post.type}\n\n{header}\nMessage:\n\n{body}{stamp}"
