"""One pack: its files read into items, a kind at a time."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from agent_assistant.assistants.dialects.reading import read_item
from agent_assistant.assistants.known import BrokenSpec, default_name
from agent_assistant.assistants.origins import WRITTEN_FOR, makers_of, origin_of, set_up_folders
from agent_assistant.base import jsonc
from agent_assistant.base.errors import Failure
from agent_assistant.base.locations import COMPOSED, TEMPLATES
from agent_assistant.base.text import encodable
from agent_assistant.content.items import BUILTIN, Agent, Asset, Item, Note, Skill, slug
from agent_assistant.content.plugins import Plugin
from agent_assistant.content.read import frontmatter
from agent_assistant.content.read.layouts import Found
from agent_assistant.content.read.tree import Tree
from agent_assistant.content.screen.invisible import visible
from agent_assistant.content.screen.plain import is_plain
from agent_assistant.content.selection import Selection, item_names
from agent_assistant.library.contents import Contents

if TYPE_CHECKING:
    from agent_assistant.content.read.compose import Composer
    from agent_assistant.content.screen.screen import Screen

FORMAT = 1
MANIFESTS = ("pack.toml", WRITTEN_FOR)
PROGRAMS = ("server", "hook")


class Pack:
    def __init__(
        self,
        name: str,
        folder: Path,
        selection: Selection | None = None,
        project: Path | None = None,
        *,
        is_fetched: bool = False,
        plugin_folders: Mapping[str, Path] | None = None,
    ) -> None:
        """A project's files get committed, so its packs give it no secret that its own folders do not hold."""
        if not folder.is_dir():
            mend = f"Put it back, or run `agent-assistant pack remove {name}`."
            raise Failure(f"The pack {name} is missing: there is no folder {folder}. {mend}")
        self.name, self.selection = name, selection or Selection()
        self.is_fetched = is_fetched
        self._is_ours = folder == TEMPLATES  # not by its name, which a project's file can give to any pack
        self.tree = Tree(folder)
        manifest = next((path for path in self.tree.sizes if path.lower() == "pack.toml"), "")
        self.templated = bool(manifest)
        self.notes: list[Note] = []
        self.left_out: list[Item] = []
        self._for_project, self._hides_text = bool(project), bool(project) and is_fetched
        self.is_output: Callable[[Item], bool] = lambda item: False  # what we installed into the pack's own folder
        self.find_agent: Callable[[str], Agent]  # set by the library, which knows the other packs' agents
        if manifest:
            with self._reading("pack.toml"):
                if str(self.tree.toml(manifest).get("format", FORMAT)) != str(FORMAT):
                    raise Failure("its `format` is one that only a newer agent-assistant reads")
        self._written_for: dict[str, list[str]] = {}
        if WRITTEN_FOR in self.tree.sizes:
            with self._reading(WRITTEN_FOR):
                self._written_for = msgspec.convert(self.tree.toml(WRITTEN_FOR), dict[str, list[str]])
        self.contents = Contents(name, self.tree, self.selection, plugin_folders or {}, templated=self.templated)
        self.found = self.contents.found
        self.notes += self.contents.notes

    @cached_property
    def plugins(self) -> dict[str, Plugin]:
        """Those that the selection takes, whole or in part. There are none where the layout was guessed."""
        plugins = self.contents.plugins
        taken = {name for name in plugins if self.selection.takes(self.contents.names_of_plugin(name))}
        for found in self.found:
            if found.plugin and found.plugin not in taken and found not in self._passed_by:
                taken.update(item.plugin for item in self._items_in(found.kind, found) if self._selects(item))
        return {name: plugin for name, plugin in plugins.items() if name in taken}

    @property
    def kinds(self) -> set[str]:
        """Of the items that it may give. No file is read for this."""
        gives = {"team": "agent", "workflow": "command"}
        return {gives.get(found.kind, found.kind) for found in self.found if found not in self._passed_by}

    def items(self, kind: str, *, skim: bool = False) -> Iterator[Item]:
        """Every item of this kind that `--only` and `--exclude` let through.

        To `skim` is for a search: such an item is not screened and lacks its files, until it is read `in_full`.
        """
        made_from = {"role": ("team",), "command": ("command", "workflow")}.get(kind, (kind,))
        for found in self.found:
            if found.kind in made_from and found not in self._passed_by:
                for item in self._items_in(kind, found, skim=skim):
                    if self._selects(item):
                        yield item
                    else:
                        self.left_out.append(item)

    def in_full(self, item: Item) -> Item:
        places = (found for found in self.found if (found.path, found.plugin) == (item.source, item.plugin))
        return self._items_in(item.kind, next(places))[0]

    def all_left_out(self) -> list[Item]:
        """`left_out` has only what was read on the way to the selected items. This opens the other files too."""
        unread = (found for found in self.found if found in self._passed_by)
        return [*self.left_out, *(item for found in unread for item in self._items_in(found.kind, found))]

    def forget(self, paths: set[str], reason: str) -> None:
        """Read the pack as if it lacked these files. Items and credentials are named, since a user would miss them."""
        from agent_assistant.library.credentials import holds_credentials

        missed = {one.path for one in self.found if one.path in paths} | set(filter(holds_credentials, paths))
        self.notes += [Note(reason, f"{self.name}/{path}", skipped=True) for path in sorted(missed)]
        self.tree.forget(paths)
        self.found = [found for found in self.found if found.path not in paths]

    def screened(self, path: str, data: bytes, *, is_code: bool) -> bytes | None:
        """A file that is installed without being part of an item. None leaves it out."""
        return self._screen.file(path, data, f"{self.name}/{path}", self.notes, is_code=is_code)

    @cached_property
    def _passed_by(self) -> set[Found]:
        if self.selection.takes_all:
            return set()
        from agent_assistant.library.candidates import passed_by

        return passed_by(self.contents)

    def _items_in(self, kind: str, found: Found, *, skim: bool = False) -> list[Item]:
        if self._hides_text and kind not in PROGRAMS:
            _ = self._programs  # first, so that their secrets are known if a text repeats them
        items: list[Item] = []
        with self._reading(found.path, found.plugin):
            items += self._screened(kind, found, skim)
        return [item for item in items if not self.is_output(item)]

    def _selects(self, item: Item) -> bool:
        if self.selection.takes_all:
            return True
        of_plugin = self.contents.names_of_plugin(item.plugin) if item.plugin else []
        return self.selection.takes(item_names(item) + of_plugin)

    @contextmanager
    def _reading(self, path: str, plugin: str = "") -> Iterator[None]:
        """A file that cannot be read stops the run: to go on without it would uninstall its item."""
        try:
            yield
        except BrokenSpec:
            raise
        except (Failure, ValueError, TypeError, OverflowError, RecursionError, msgspec.ValidationError) as error:
            stand_in = Item(name=Path(path).stem, description="", source=path, plugin=plugin)
            if path not in MANIFESTS and not self._selects(stand_in):
                return
            mend = f"Mend it, or leave it out with `--exclude {path}`." if path not in MANIFESTS else "Mend it."
            from agent_assistant.base.secrets import hide_secrets

            cause = hide_secrets(str(error)).rstrip(".")  # it may quote the file
            raise Failure(
                f"{self.tree.locate(path)} cannot be used: {cause}{'' if cause[-1:] == '?' else '.'} {mend}"
            ) from error

    def _screened(self, kind: str, found: Found, skim: bool) -> Iterator[Item]:
        if self.tree.is_lfs_pointer(found.path):
            self.notes.append(Note("is kept in Git LFS, which is not fetched", found.path, skipped=True))
            return
        text = self._text(found)
        shown = text if self._is_ours or skim else visible(text)
        for item in self._read(kind, found, shown):
            if found.plugin:
                item = replace(item, plugin=found.plugin)
            if isinstance(item, Skill) and not skim:
                item = replace(item, assets=self._assets(item))
            if skim or self._is_ours or (shown == text and is_plain(item, text) and not self._hides_text):
                yield item
            else:
                notes = self.notes if self._selects(item) else []
                yield self._screen.item(item, shown, notes, was_visible=shown == text)

    def _text(self, found: Found) -> str:
        if found.fault or found.path in self.tree.escapes:
            raise Failure(found.fault or "it is a link that leaves the pack")
        if self.templated and found.path.lower().endswith(".j2"):
            if self._is_ours and (COMPOSED / found.path).is_file():
                return (COMPOSED / found.path).read_text("utf-8")
            return self.composer.compose(found.path)
        return found.text or self.tree.text(found.path)

    def _read(self, kind: str, found: Found, text: str) -> Iterator[Item]:
        provenance: dict[str, Any] = {"pack": self.name, "source": found.path, "templated": self.templated}
        if found.kind in ("team", "workflow"):
            from agent_assistant.library.from_data import items_from_data

            yield from items_from_data(self, kind, slug(found.name), text, provenance)
            return
        if self.name != BUILTIN:
            provenance["origin"] = origin_of(found.path, self._written_for)
        if found.plugin and kind != "hook":  # several assistants may share a file of hooks, whose events say more
            provenance["origin"] = provenance["origin"] or self.contents.plugins[found.plugin].origin
        if kind == "permission":
            from agent_assistant.assistants.dialects.permissions import reading

            yield from reading.read(f"{self.name} {found.name}", found.path, text, **provenance)
        elif kind in PROGRAMS:
            yield from self._read_programs(found, text, provenance)
        elif not found.guessed or {"name", "description"} <= set(map(str.lower, frontmatter.parse(text)[0])):
            item = read_item(kind, found.name or self.name, found.path, text, **provenance) if text.strip() else None
            if item and (item.body or kind != "rule"):
                yield item
            elif self._selects(item or Item(name=found.name, description="", source=found.path)):
                self.notes.append(Note("holds no text", f"{self.name}/{found.path}", skipped=True))

    def _read_programs(self, found: Found, text: str, provenance: dict[str, Any]) -> Iterator[Item]:
        from agent_assistant.assistants.dialects import hooks, roots

        plugin = roots.Plugin(self.tree.locate(found.base).rstrip("/\\"), makers_of(found.base, self.tree.sizes))
        if not found.plugin and found.base in set_up_folders() and not roots.is_mentioned(text):
            plugin = roots.Plugin(self.tree.root, inner=found.base)  # a repository's paths start from its top
        if self.name == BUILTIN:
            plugin, provenance["origin"] = roots.Plugin(), default_name()
        if found.kind == "hook":
            return hooks.read(jsonc.loads(text), self._prefix_of_hooks(found), plugin, **provenance)
        from agent_assistant.assistants.dialects import servers

        return servers.read(jsonc.loads(text), plugin, **provenance)

    def _prefix_of_hooks(self, found: Found) -> str:
        """A plugin may have hooks in several places, and each hook needs a name of its own."""
        prefix = found.name or posixpath.basename(found.base.rstrip("/")) or self.name
        siblings = (one for one in self.found if (one.kind, one.base, one.name) == ("hook", found.base, found.name))
        places = list(dict.fromkeys((one.path, one.text) for one in siblings))
        number = places.index((found.path, found.text)) + 1
        return prefix if number == 1 else f"{prefix} part {number}"

    def _assets(self, skill: Item) -> tuple[Asset, ...]:
        folder = skill.source[: skill.source.rfind("/") + 1]
        assets = []
        for inner in self._files_of(folder):
            path = folder + inner
            if path in self.tree.escapes:
                raise Failure(f"{path} is a link that leaves the pack")
            if encodable(path) != path:
                raise Failure(f"the name of {path} is not UTF-8")
            if not (obstacle := self._obstacle_to(path)):
                assets.append(Asset(inner, self.tree.locate(path), path in self.tree.executables))
            elif self._selects(skill):
                self.notes.append(Note(f"lacks {inner}, which {obstacle}", skill.label))
        return tuple(assets)

    def _obstacle_to(self, path: str) -> str:
        """Why a skill's file is not copied, if it is not."""
        if self.tree.is_lfs_pointer(path):
            return "is kept in Git LFS and is not fetched"
        if self._for_project and not self.is_fetched:
            from agent_assistant.library.credentials import is_kept_from_git

            if is_kept_from_git(self.tree.root, path):
                return "git ignores in the pack, though it would commit the copy"
        return ""

    def _files_of(self, folder: str) -> list[str]:
        # With a manifest, Claude Code would load the folder as a plugin and run its hooks and servers unasked.
        files = [file for file in self.tree.below(folder) if ".claude-plugin/" not in file.lower()]
        skills = self._skill_files.intersection(folder + file for file in files)
        if len(skills) > 1:  # it heads a collection, whose tests and set-up are no part of it
            files = [file for file in files if not file.startswith((".", "test/", "tests/"))]
        return [file for file in files if folder + file not in skills and (folder or not self.tree.is_mounted(file))]

    @cached_property
    def _skill_files(self) -> set[str]:
        return {found.path for found in self.found if found.kind == "skill"}

    @cached_property
    def _programs(self) -> list[Item]:
        return [item for found in self.found if found.kind in PROGRAMS for item in self._items_in(found.kind, found)]

    @cached_property
    def _screen(self) -> "Screen":
        from agent_assistant.content.screen.screen import Screen

        return Screen(self.tree.kept, for_project=self._for_project, hides_text=self._hides_text)

    @cached_property
    def composer(self) -> "Composer":
        from agent_assistant.content.read.compose import Composer

        # Any pack may build on the built-in partials, such as the role templates.
        trees = [self.tree] if self._is_ours else [self.tree, Tree(TEMPLATES)]
        return Composer(trees, lambda name: self.find_agent(name), trusted=self._is_ours)
