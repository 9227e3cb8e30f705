"""Copies of the packs that a command which only reads has had to fetch, so that the next one need not.

Such a command leaves nothing in a home, so they are in the temporary folder, beside the other caches. More programs may
write there than in a home, so nothing is ever installed from them.
"""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from agent_assistant.base.cache.folders import is_private, packs_folder
from agent_assistant.base.locations import data_folder
from agent_assistant.library.registry import Pin, Registry


def lend(registry: Registry, name: str, pin: Pin) -> None:
    """Let the registry read this pin from the cache, if it is there."""
    with suppress(OSError):
        for checkout in registry.places(name, pin) if is_private(packs_folder()) else ():
            for copy in filter(_is_whole, _place_of(checkout).glob("*")):
                registry.borrowed[checkout] = copy


def store(registry: Registry, name: str, checkout: Path) -> None:
    """Move what has just been fetched into the cache, in place of the pack's older pins."""
    if sys.platform == "win32":  # where we cannot tell that a folder is private
        return
    fetched, place = registry.borrowed[checkout], _place_of(checkout)
    wanted = {_place_of(one) for pin in registry.pins(name) for one in registry.places(name, pin)}
    with suppress(OSError):  # then the next run fetches it again
        os.makedirs(packs_folder(), 0o700, exist_ok=True)
        if is_private(packs_folder()):
            for old in {*place.parent.glob("*")} - wanted:
                shutil.rmtree(old)
            place.mkdir(parents=True, exist_ok=True)
            copy = place / str(count_entries(fetched))
            if copy.exists() and not _is_whole(copy):  # if it is whole, another run is reading it
                shutil.rmtree(copy)
            registry.borrowed[checkout] = fetched.rename(copy)


def forget(registry: Registry, name: str) -> None:
    with suppress(OSError):
        if is_private(packs_folder()):
            shutil.rmtree(_place_of(registry.checkouts(name)))


def count_entries(folder: Path) -> int:
    return sum(len(folders) + len(files) for _, folders, files in os.walk(folder))  # a link may be among either


def _is_whole(copy: Path) -> bool:
    """A copy is named by the number of its entries, since the system's cleaner removes old ones one by one."""
    return copy.name == str(count_entries(copy))


def _place_of(checkout: Path) -> Path:
    return Path(packs_folder(), checkout.relative_to(data_folder()))
