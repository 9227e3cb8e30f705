"""In a new clone, the commands that only read fetch a pack once, and leave nothing in the home or the project."""

from pathlib import Path

import pytest

from agent_assistant.base.cache.folders import packs_folder, remove_caches
from agent_assistant.base.locations import data_folder
from agent_assistant.packs import installing
from tests.files import SMALL_PACK, commit, git, remove, snapshot
from tests.system import needs_modes

pytestmark = needs_modes


@pytest.fixture
def kit(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    commit(tmp_path / "kit", SMALL_PACK)
    return tmp_path / "kit"


def new_clone(run, kit, *options):
    run("pack", "add", kit.as_uri(), *options, "--project", "--install", "claude")
    remove(data_folder())


def fetches(run, *words):
    return "Fetching" in run(*(words or ("status", "--check")), "--project").stderr


def cached(name):
    return list(Path(packs_folder()).rglob(name))


@pytest.mark.parametrize("options", [(), ("--only", "skills/notes")])
def test_only_the_first_fetches(run, home, kit, options):
    new_clone(run, kit, *options)
    before = snapshot(home, times=True), snapshot(Path.cwd(), times=True)
    assert fetches(run, "diff")
    remove(kit)
    assert not any(fetches(run, *words) for words in ((), ("diff",), ("list", "agents"), ("show", "notes")))
    assert (snapshot(home, times=True), snapshot(Path.cwd(), times=True)) == before


def test_a_copy_that_a_cleaner_has_thinned_is_fetched_again(run, kit):
    new_clone(run, kit)
    fetches(run)
    cached("reviewer.md")[0].unlink()
    assert (fetches(run), fetches(run)) == (True, False)


def test_so_is_one_that_has_lost_a_link_to_a_folder(run, kit):
    commit(kit, {"shared/tool/SKILL.md": "---\nname: tool\ndescription: A tool\n---\nText"})
    (kit / "skills/tool").symlink_to("../shared/tool")
    commit(kit, {})
    new_clone(run, kit)
    fetches(run)
    cached("skills/tool")[0].unlink()
    assert fetches(run)


def test_a_new_pin_takes_the_place_of_the_old(run, kit):
    new_clone(run, kit)
    fetches(run)
    old, new = git(kit, "rev-parse", "HEAD").decode().strip(), commit(kit, {"agents/new.md": "New"})
    lock = Path("agent-assistant.lock")
    lock.write_text(lock.read_text().replace(old, new))
    assert "agents/new.md" in run("status", "--check", "--project", exit=1).stdout
    assert len(cached("reviewer.md")) == 1


def test_nothing_is_installed_from_the_cache(run, kit):
    new_clone(run, kit)
    fetches(run)
    cached("reviewer.md")[0].write_text("Changed")
    assert fetches(run, "install")
    assert "Read every line." in Path(".claude/agents/reviewer.md").read_text()
    assert cached("reviewer.md") == []


def test_a_folder_that_is_not_private_is_neither_read_nor_written(run, kit):
    new_clone(run, kit)
    fetches(run)
    Path(packs_folder()).chmod(0o777)
    before = snapshot(packs_folder(), times=True)
    assert fetches(run)
    assert snapshot(packs_folder(), times=True) == before


def test_a_pack_whose_submodule_was_out_of_reach_is_not_kept(run, kit):
    pinned = commit(kit, {".gitmodules": '[submodule "s"]\npath = skills/s\nurl = ../gone\n'})
    git(kit, "update-index", "--add", "--cacheinfo", f"160000,{pinned},skills/s")
    git(kit, "commit", "--message", "submodule")
    new_clone(run, kit)
    assert (fetches(run), fetches(run)) == (True, True)


def test_the_cache_goes_with_the_last_uninstall_and_does_not_come_back(run, kit, monkeypatch):
    monkeypatch.setattr(installing, "remove_caches", remove_caches)
    new_clone(run, kit)
    fetches(run)
    run("uninstall", "--all", "--project")
    assert fetches(run, "list", "agents")
    assert not Path(packs_folder()).exists()
