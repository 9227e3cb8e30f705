"""A whole plugin whose change is refused stays as it was agreed to, less what the user excludes."""

import json

import pytest

from agent_assistant.install.programs.entries import HOOK_NAMES
from tests.files import snapshot
from tests.install.plugins import hooks
from tests.install.test_plugins import MANIFEST, WHOLE, all_text, item, manifest


def kit(stop=("first", "second"), db="db"):
    servers = {"db": {"command": db}, "web": {"command": "web"}}
    files = {"agents/a.md": item("a"), "agents/b.md": item("b"), "skills/s/SKILL.md": item("s"), "bin/tool": "true"}
    files[".mcp.json"] = json.dumps({"mcpServers": servers})
    return manifest(agents=["./agents/a.md", "./agents/b.md"]) | hooks(Stop=stop) | files


@pytest.fixture
def refuse(run, home, use_pack):
    """Agree to the kit, and then refuse these changes under these filters. Returns the hooks and servers that run."""
    use_pack(kit())
    run("install", "claude", "--allow-programs")

    def refuse(changes, *filters):
        use_pack(changes | {"bin/new": "UNAGREED"})
        if filters:
            run("pack", "update", "team", *filters)
        assert "needs a yes" in run("install", "claude").stdout
        assert "UNAGREED" not in all_text(home)
        narrowed = snapshot(home)
        assert "nothing to change" in run("install", "claude").stdout and snapshot(home) == narrowed
        events = json.loads((home / WHOLE / "hooks/hooks.json").read_text())["hooks"]
        servers = json.loads((home / WHOLE / ".mcp.json").read_text())["mcpServers"]
        return [*(group["hooks"][0]["command"] for group in events.get("Stop", [])), *servers]

    return refuse


@pytest.mark.parametrize(
    ("new", "excluded", "running"),
    [
        (kit(), "team-stop", "second db web"),
        (kit(), "servers/db", "first second web"),
        (kit(db="UNAGREED"), "servers/db", "first second web"),
        (kit(stop=["UNAGREED-1", "UNAGREED-2"]), "team-stop-2", "first db web"),
        (kit(stop=["UNAGREED", "first", "second"]), "team-stop", "first second db web"),
        (kit(stop=["second", "first"]), "team-stop", "first db web"),
        (kit(stop=["UNAGREED"]), "hooks/*", "db web"),
    ],
)
def test_an_excluded_program_stops_and_no_other(refuse, new, excluded, running):
    assert refuse(new, "--exclude", excluded) == running.split()


def test_a_changed_hook_is_not_taken_for_one_that_was_excluded_before(run, refuse):
    run("pack", "update", "team", "--exclude", "team-stop")
    run("install", "claude")
    assert refuse(kit(stop=["first", "UNAGREED"])) == ["second", "db", "web"]


def test_excluded_items_go_and_the_manifest_follows(home, refuse):
    refuse(kit(), "--exclude", "agents/b", "--exclude", "skills/s", "--exclude", "bin/tool")
    assert not any((home / WHOLE / path).exists() for path in ("agents/b.md", "skills", "bin"))
    assert json.loads((home / WHOLE / MANIFEST).read_text())["agents"] == ["./agents/a.md"]


def test_what_stays_is_counted_and_leaves_no_trace(run, home, refuse):
    assert refuse(kit(), "--only", "agents/*", "--only", "servers/web") == ["web"]
    assert not (home / WHOLE / "skills").exists()
    assert "1 plugin" in run("status").stdout
    run("uninstall", "claude")
    assert not (home / ".claude").exists()


def test_the_last_hook_goes_unasked_from_beside_a_module(run, home, use_pack):
    document = json.loads(hooks(Stop=["first"])["hooks/hooks.json"]) | {"modules": ["./a.js"]}
    use_pack(manifest() | {"hooks/hooks.json": json.dumps(document)})
    run("install", "claude", "--allow-programs")
    run("pack", "update", "team", "--exclude", "team-stop")
    assert "needs a yes" not in run("install", "claude").stdout
    assert "first" not in (home / WHOLE / "hooks/hooks.json").read_text()


def test_no_file_of_the_pack_passes_for_our_list_of_hook_names(run, home, use_pack):
    use_pack(kit())
    run("install", "claude", "--allow-programs")
    use_pack({HOOK_NAMES: "UNAGREED", f"bin/{HOOK_NAMES}": "UNAGREED"})
    assert "needs a yes" in run("install", "claude").stdout
    assert "UNAGREED" not in all_text(home)
