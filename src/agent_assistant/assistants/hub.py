"""A project's AGENTS.md files, from which every assistant gets the rules once, in whichever folder it starts.

Each folder's file holds the team's own text and our block. An assistant reads it, or has a file that imports it, or
gets a copy. No link is made, since a Windows checkout has none.
"""

import re
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from agent_assistant.assistants import imports, sharing
from agent_assistant.assistants.always_on import block_of, note_size
from agent_assistant.assistants.dialects.rules import covers, folders_of
from agent_assistant.assistants.known import all_names, spec_of
from agent_assistant.assistants.repository import Repository
from agent_assistant.assistants.sharing import HUB
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, Output, Part, Wanted, list_entry
from agent_assistant.base.errors import Failure
from agent_assistant.base.formats import BLOCK, format_of
from agent_assistant.base.formats.block import IMPORT, OFF
from agent_assistant.content.items import Item, Note, Rule, slug


class Hub:
    def __init__(self, repository: Repository, items: list[Item], peers: list[Target], *, is_asked_for: bool) -> None:
        self.repository, self.peers = repository, peers
        self.ours: Container[str] = ()
        self.blocks: Container[str] = ()
        self.rules = [item for item in items if isinstance(item, Rule) and self._folders(item)]
        needed = [rule for rule in self.rules if any(self._needs(peer, rule) for peer in peers)]
        self.is_used = is_asked_for or bool(needed)
        self.shared = [rule for rule in self.rules if rule in needed or self._is_for_every_reader(rule)]

    def _folders(self, rule: Rule) -> list[str]:
        """Those whose file can hold the rule."""
        if rule.trigger == "always":
            return [""]
        folders = folders_of(rule)
        are_real = all((self.repository.folder / one).is_dir() and self._is_plain(one) for one in folders)
        return folders if are_real else []

    def _is_plain(self, folder: str) -> bool:
        return self.repository.real(folder) == folder.rstrip("/")

    def _needs(self, peer: Target, rule: Rule) -> bool:
        """Whether the rule has no other way to this assistant."""
        if not sharing.is_meant_for(rule, peer.name):
            return False
        if rule.trigger == "always":
            return peer.block_file == HUB
        return sharing.is_served_by_hub(peer) and not (peer.paths["rule"] and peer.spec.rule.has_scopes)

    def _is_for_every_reader(self, rule: Rule) -> bool:
        readers = filter(sharing.is_served_by_hub, self.peers)
        return rule.trigger == "always" and all(sharing.is_meant_for(rule, peer.name) for peer in readers)

    def carries(self, item: Item) -> bool:
        return self.is_used and item in self.shared

    def serve(
        self, items: list[Item], target: Target, *, ours: Container[str], blocks: Container[str]
    ) -> tuple[list[Wanted], list[Item]]:
        """What brings the assistant the rules, and the items that are left to render in the usual way.

        The files in `ours` are wholly ours to write. Those in `blocks` have a part of ours.
        """
        self.ours, self.blocks = ours, blocks
        if not self.is_used:
            return [], items
        if not sharing.is_served_by_hub(target):
            return [], [*filter(None, map(self._as_rule, self.folders)), *items]
        taken = [rule for rule in self.shared if sharing.is_meant_for(rule, target.name)]
        if target.block_file and target.block_file != HUB and not sharing.reads_hub(target):
            # Its own block holds our import, and so whatever else is for it.
            taken = [rule for rule in self.rules if sharing.is_meant_for(rule, target.name)]
            taken = [rule for rule in taken if rule in self.shared or rule.trigger == "always"]
        wanted = [self._wanted(folder, taken, target) for folder in self.folders]
        wanted = [
            one for one, folder in zip(wanted, self.folders, strict=True) if one.outputs or self._hand_text(folder)
        ]
        return [*wanted, *self._room(target)], [item for item in items if item not in taken]

    def _room(self, target: Target) -> Iterator[Wanted]:
        """A higher limit, if the assistant would cut off the files from the top down to some folder."""
        table = target.spec.instructions
        if not table.limit_key:
            return
        sizes = {folder: len(self._text(folder, self.shared).encode()) for folder in self.folders}
        most = max(sum(size for above, size in sizes.items() if folder.startswith(above)) for folder in sizes)
        if most > table.project_limit:
            limit = table.project_limit * (most // table.project_limit + 2)  # with room, so that it seldom changes
            target.notes.append(
                Note(f"reads only {table.project_limit:,} bytes of the rules until you trust the project")
            )
            yield Wanted(table.limit_key, "", [Part(target.paths["server"], (table.limit_key,), str(limit))])

    @cached_property
    def folders(self) -> list[str]:
        with_rules = {folder for rule in self.shared for folder in self._folders(rule)}
        with_text = {folder for folder in self.repository.folders_with([HUB]) if self.repository.text(folder + HUB)}
        return sorted({"", *with_rules, *with_text})

    def _file(self, folder: str) -> str:
        """If it is a link, the file that it leads to, which a checkout without links has too."""
        path = folder + HUB
        return path if path in self.blocks else self.repository.real(path)

    def _hand_text(self, folder: str) -> str:
        return self.repository.text(self._file(folder))

    def _as_rule(self, folder: str) -> Rule | None:
        """The team's own text, for an assistant that has no way to read it where it is."""
        text = imports.standing_alone(self.repository.folder / folder / HUB, self._hand_text(folder))
        if not text:
            return None
        body = "\n\n".join([text, *self._imported(folder)])
        rule = Rule(name=slug(f"{folder} agents md"), description=f"From {folder}{HUB}", body=body)
        return replace(rule, trigger="paths", paths=(f"{folder}**",)) if folder else rule

    def _imported(self, folder: str) -> list[str]:
        return imported_into(self.repository.folder / folder / HUB, self._hand_text(folder), self.repository)

    def _hidden_from(self, peer: Target, folder: str) -> str:
        """The team's file that an assistant reads only while there is no AGENTS.md, which we create."""
        paths = (folder + name for name in peer.spec.instructions.project_fallbacks)
        path = next((path for path in paths if path not in self.ours and self.repository.text(path)), "")
        return path if path and not self._hand_text(folder) and self._block(folder, self.shared) else ""

    def _with_hidden_files(self, folder: str, target: Target) -> Iterator[Part]:
        """Our block takes in their text only for an assistant that cannot be told to go on reading them."""
        needy = (peer for peer in self.peers if folder or not peer.spec.instructions.named_in)
        carried = list(dict.fromkeys(filter(None, (self._hidden_from(peer, folder) for peer in needy))))
        yield from self._parts(folder, self.shared, list(dict.fromkeys(map(self.repository.text, carried))))
        table, hidden = target.spec.instructions, self._hidden_from(target, folder)
        if hidden and hidden not in carried:
            yield list_entry(table.named_in[0], table.named_in[1:], hidden, target.spec.config_seed)
        for path in {*carried} & {folder + name for name in table.project_beside}:
            twice = "is also in AGENTS.md, for those that read only one of the two. `import --project` makes them one"
            target.notes.append(Note(twice, path))

    def _wanted(self, folder: str, taken: list[Rule], target: Target) -> Wanted:
        rules = [rule for rule in taken if folder in self._folders(rule)]
        outputs: list[Output] = [*self._with_hidden_files(folder, target)]
        text = self._text(folder, [rule for rule in rules if rule in self.shared])
        if not sharing.reads_hub(target):
            outputs = [*self._way_in(folder, rules, text, target), *outputs]
        if not target.spec.instructions.limit_key:
            note_size(len(text.encode()), folder + HUB, target)
        label = f"rules for {folder}" if folder else "always-on rules"
        cost = 0 if folder else target.spec.context.rule + len(self._block(folder, rules).encode())
        holds = len(rules) + bool(self._hand_text(folder))
        return Wanted(label, "rule", outputs, context_bytes=cost, holds=holds)

    def _parts(self, folder: str, rules: list[Rule], hidden: Sequence[str] = ()) -> Iterator[Part]:
        """What we keep in the folder's AGENTS.md. What it imports is in our block, so the import is turned off."""
        path = self._file(folder)
        if block := self._block(folder, rules, hidden):
            yield Part(path, BLOCK, block)
        for word, file in imports.imported_by(self.repository.folder / folder / HUB, self._hand_text(folder)).items():
            if self.repository.holds(file):
                yield Part(path, (IMPORT, word), OFF)

    def _block(self, folder: str, rules: list[Rule], hidden: Sequence[str] = ()) -> str:
        here = [_with_condition(rule, folder) for rule in rules if folder in self._folders(rule)]
        below = sorted({one for rule in self.shared for one in self._folders(rule) if one and not folder})
        texts = [*hidden, *self._imported(folder)]
        if below and any(peer.block_file == HUB or peer.in_project.stays_at_top for peer in self.peers):
            texts.append(f"Before you work in one of these folders, read its {HUB}: {', '.join(below)}")
        here += [Rule(name="", description="", body=text) for text in texts]
        readers = [peer for peer in self.peers if sharing.is_served_by_hub(peer)]
        author = next((peer for peer in readers if peer.block_file == HUB), self.peers[0])
        return block_of(here, author, readers) if here else ""

    def _text(self, folder: str, rules: list[Rule]) -> str:
        """The folder's AGENTS.md as it will be, if these rules are all that it holds."""
        editor = format_of(HUB)
        data = (self.repository.folder / self._file(folder)).read_bytes() if self._hand_text(folder) else b""
        values = {part.address: part.text for part in self._parts(folder, rules)}
        try:
            if BLOCK not in values:
                data, _ = editor.erase(data, BLOCK, "")
            data, _ = editor.write_all(data, values, "")
        except Failure as cause:
            raise Failure(f"{self._file(folder)} {cause}.") from cause
        text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").rstrip()
        return text and f"{text}\n"

    def _way_in(self, folder: str, rules: list[Rule], text: str, target: Target) -> Iterator[Output]:
        own = [folder + name for name in target.in_project.unless or [target.block_file]]
        theirs = [path for path in own if self.repository.has(path) and path not in self.ours]
        for path in theirs:
            real = self.repository.real(path)
            if real == self.repository.real(self._file(folder)) or real in self.ours:
                warning = "is a link, which a Windows checkout lacks. Delete it, and `install` does without one"
                target.notes.append(Note(warning, path))
                return
        if target.in_project.unless:
            yield from self._copy(folder, own, theirs, text, target)
        else:
            yield from self._import(folder, own[0], rules, text, target)

    def _copy(self, folder: str, own: list[str], theirs: list[str], text: str, target: Target) -> Iterator[Output]:
        """An import would be dropped when the assistant starts in a folder below, so the team's own is turned off."""
        if not text:
            return
        hand_text = self._hand_text(folder)
        for path in theirs:
            if hand_text and self.repository.text(path) == hand_text and self._is_twin(path, text):
                yield from (replace(part, path=path) for part in self._parts(folder, self.shared))
                return
        free = [path for path in own if path in self.ours or self._is_free(path, text)]
        free.sort(key=lambda path: not (path in self.ours or path in theirs))  # a copy stays where it is
        yield File(
            free[0] if free else f"{folder}{target.paths['rule']}/agents-md.md",
            text.encode(),
            source=self._file(folder),
        )
        for path in theirs:
            yield from (Part(path, (IMPORT, word), OFF) for word in self._imports_of_hub(path, folder))

    def _is_twin(self, path: str, text: str) -> bool:
        """Whether the team keeps this file the same as AGENTS.md by itself, and it is not our copy, unrecorded."""
        return path in self.blocks or not self._is_free(path, text)

    def _is_free(self, path: str, text: str) -> bool:
        file = self.repository.folder / path
        if file.is_symlink() or file.is_dir() or path in self.repository.coming_back:
            return False
        return not file.exists() or file.read_bytes().replace(b"\r\n", b"\n") == text.encode()

    def _import(self, folder: str, path: str, rules: list[Rule], text: str, target: Target) -> Iterator[Output]:
        own = [rule for rule in rules if rule not in self.shared]
        lines = [block_of(own, target, [target])] if own else []
        has_it_already = path not in self.ours and self._imports_of_hub(path, folder)
        if any(folder in self._folders(rule) and rule not in rules for rule in self.shared):
            lines.insert(0, _as_block(_unmarked(text), target))
        elif text and not has_it_already:
            lines.insert(0, target.spec.instructions.imports.format(file=HUB))
            if _has_mentions(_unmarked(text), target):
                target.notes.append(Note("has an @word that is taken for an import. Put it in backticks", folder + HUB))
        block = "\n\n".join(filter(None, lines))
        if block and path in self.ours:
            yield File(path, f"{block}\n".encode())
        elif block:
            yield Part(path, BLOCK, block)

    def _imports_of_hub(self, path: str, folder: str) -> list[str]:
        """How a file imports the AGENTS.md of its own folder, or of one above."""
        here = self.repository.folder / folder
        named = imports.named_by(self.repository.folder / path, self.repository.text(path))  # we may yet create it
        return [word for word, file in named.items() if file.name == HUB and here.is_relative_to(file.parent)]


def imported_into(file: Path, text: str, repository: Repository) -> list[str]:
    """The texts of the team's files that this one imports, but for those that an assistant reads anyway."""

    def may_read(other: Path) -> bool:
        return repository.holds(other) and other.name not in _instruction_names()

    return list(imports.imported_texts(file, text, may_read))


def _instruction_names() -> set[str]:
    """The names of the files that some assistant reads by itself."""
    specs = list(map(spec_of, all_names()))
    return {HUB, *(Path(path).name for spec in specs for path in (spec.instructions.project, *spec.project.unless))}


def _with_condition(rule: Rule, folder: str) -> Rule:
    """A rule for only some of a folder's files says which."""
    if covers(rule, folder):
        return rule
    globs = " or ".join(f"`{glob}`" for glob in rule.paths)
    return replace(rule, body=f"For files that match {globs}:\n\n{rule.body}")


def _has_mentions(text: str, target: Target) -> bool:
    return _as_block(text, target) != text


def _as_block(text: str, target: Target) -> str:
    return block_of([Rule(name="", description="", body=text)], target, [target])


def _unmarked(text: str) -> str:
    return re.sub(r"(?m)^<!-- AGENT-ASSISTANT-\w+ -->\n", "", text).strip()
