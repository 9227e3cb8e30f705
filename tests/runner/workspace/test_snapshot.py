"""A snapshot holds the same whichever way the size of the project has it taken."""

import os
import shutil
from pathlib import Path

import pytest

from agent_assistant.runner.log.store import new_folder
from agent_assistant.runner.workspace import packing, snapshot
from tests.runner.scripted import write
from tests.system import WINDOWS, needs_links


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
    monkeypatch.setattr(packing, "_commit", lambda root, paths: [b"nonsense\n"] * 100_000)  # more than a pipe holds
    write({"a.txt": "first", "b.txt": "other"})
    assert contents(snapshots, snapshots.first())["a.txt"] == Path("a.txt").read_bytes()


@needs_links
@pytest.mark.skipif(WINDOWS, reason="Windows allows no such names")
def test_no_name_is_taken_for_a_command_and_no_link_is_followed(snapshots, tmp_path):
    files = {"a\nblob": b"1", '"b': b"2", '"c" d': b"3", "e\\f": b"4", " g ": b"5"}
    for name, content in files.items():
        Path(name).write_bytes(content)
    (tmp_path / "outside").write_text("PRIVATE")
    Path("link").symlink_to(tmp_path / "outside")
    tree = snapshots.first()
    files["link"] = bytes(tmp_path / "outside")
    assert {name: snapshots.git("cat-file", "blob", f"{tree}:{name}") for name in files} == files
    assert b"PRIVATE" not in snapshots.git("cat-file", "--batch-all-objects", "--batch")


def test_the_trees_of_many_files_take_no_file_each(snapshots, monkeypatch):
    monkeypatch.setattr(snapshot, "MANY_FILES", 100)
    monkeypatch.setattr(packing, "LARGEST_PACK", 1000)
    write({f"folder-{number}/a.txt": str(number) for number in range(100)})
    assert len(snapshots.files(snapshots.first())) >= 100
    assert len(list(snapshots.objects.objects.glob("??/*"))) <= 1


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
