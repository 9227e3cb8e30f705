"""A snapshot holds the same whichever way the size of the project has it taken."""

import os
import shutil
from pathlib import Path

import pytest

from agent_assistant.runner.log.store import new_folder
from agent_assistant.runner.workspace import packing, snapshot
from tests.runner.scripted import write
from tests.system import needs_links


@pytest.fixture(params=["small", "large"])
def snapshots(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(snapshot, "SMALL_INDEX", 0)
        monkeypatch.setattr(snapshot, "MANY_FILES", 2)
        monkeypatch.setattr(packing, "LARGEST_PACK", 3)
    root = Path.cwd().resolve()
    with snapshot.open_snapshots(root, new_folder(root, "team")) as opened:
        opened.stand_alone()
        yield opened


def contents(snapshots, tree):
    return snapshots.read(tree, snapshots.files(tree))


def test_every_byte_of_empty_binary_and_large_files_is_kept(snapshots):
    files = {"empty": b"", "lines": b"a\r\ndata 3\nblob\n", "binary": b"\0\xff", "large": os.urandom(40_000)}
    for name, content in files.items():
        Path(name).write_bytes(content)
    assert contents(snapshots, snapshots.first()).items() >= files.items()


def test_a_file_that_changes_once_it_is_packed_is_stored_as_it_is_then(snapshots, monkeypatch):
    def packed_and_edited(git, paths):
        batches = list(packing.packed(git, paths))
        write({"a.txt": "second"})
        return batches

    monkeypatch.setattr(snapshot, "packed", packed_and_edited)
    write({"a.txt": "first", "b.txt": "other"})
    assert contents(snapshots, snapshots.first())["a.txt"] == Path("a.txt").read_bytes()


def test_files_whose_pack_cannot_be_made_are_stored_one_by_one(snapshots, monkeypatch):
    def run(*args, stdin=b"", **options):
        return real(*args, stdin=b"nonsense\n" if args[0] == "fast-import" else stdin, **options)

    real = snapshots.git.run
    monkeypatch.setattr(snapshots.git, "run", run)
    write({"a.txt": "first", "b.txt": "other"})
    assert contents(snapshots, snapshots.first())["a.txt"] == Path("a.txt").read_bytes()


@needs_links
def test_files_that_give_way_to_a_folder_or_lie_behind_a_new_link_are_gone(snapshots):
    write({"file": "1", "folder/same": "2", "other/same": "changed", "edited": "3"})
    before = snapshots.first()
    os.remove("file")
    shutil.rmtree("folder")
    os.symlink("other", "folder")
    write({"file/inner": "4", "edited": "five"})
    assert {change.path: change.status for change in snapshots.changes(before, snapshots.take())} == {
        "edited": "changed",
        "file": "deleted",
        "file/inner": "added",
        "folder": "added",
        "folder/same": "deleted",
    }


def test_what_is_ignored_is_never_older_than_the_latest_snapshot(snapshots):
    write({".gitignore": "*.ini\n", "edited": "1"})
    snapshots.first()
    for name, edits in {"a.ini": {}, "b.ini": {"edited": "22"}, "c.ini": {}, "new/d.ini": {"new/file": "3"}}.items():
        write({name: "", **edits})
        snapshots.take()
        assert name in snapshots.ignored_now()
