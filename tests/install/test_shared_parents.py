"""A folder that we made for several assistants goes with the last of them, and one of the user's stays."""

from itertools import permutations, product

import pytest

from tests.files import snapshot
from tests.system import needs_sh


def orders(*names):
    return list(product(permutations(names), repeat=2))


@needs_sh  # or Goose gets no hook
@pytest.mark.parametrize(("installed", "uninstalled"), orders("agents", "goose"))
@pytest.mark.parametrize("is_users", [False, True])
def test_the_folder_of_agents_which_also_holds_gooses_hooks(run, home, use_pack, installed, uninstalled, is_users):
    use_pack({"permissions.toml": '[deny]\nread = [".env"]', "rules/a.md": "Text"})
    if is_users:
        (home / ".agents").mkdir()
    before = snapshot(home)
    for name in installed:
        run("install", name)
    for name in uninstalled:
        run("uninstall", name)
    assert snapshot(home) == before


@pytest.mark.parametrize("uninstalled", [("opencode", "amp", "goose"), ("goose", "opencode", "amp")])
@pytest.mark.parametrize("is_users", [False, True])
def test_the_folder_for_settings(run, home, uninstalled, is_users):
    if is_users:
        (home / ".config").mkdir()
    before = snapshot(home)
    for name in ("opencode", "goose", "amp"):
        run("install", name)
    for name in uninstalled:
        run("uninstall", name)
    assert snapshot(home) == before
