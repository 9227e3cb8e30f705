"""Taking one skill or plugin: only that is fetched, and it installs as it would from the whole repository."""

import json
import tomllib

import pytest

from agent_assistant.base.locations import config_folder, data_folder
from agent_assistant.cli import pack_choice, scope
from agent_assistant.library.compose import load_library
from agent_assistant.packs import commits, git, parts
from tests import files
from tests.files import commit, remove, snapshot, write

ASSISTANTS = ("claude", "codex")
HOOK = json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo done"}]}]}})


def skill(name, body="Do it."):
    return f"---\nname: {name}\ndescription: Use for {name}\n---\n{body}\n"


LOOSE = {
    "skills/pdf/SKILL.md": skill("pdf", "Read [more](references/more.md), and import '../elsewhere'."),
    "skills/pdf/references/more.md": "Back to [the start](../SKILL.md).",
    "skills/xlsx/SKILL.md": skill("xlsx"),
    "agents/helper.md": "Help.",
    "shared/style.md": "Be brief.",
}
MARKET = {
    ".claude-plugin/marketplace.json": json.dumps(
        {"name": "mk", "plugins": [{"name": name, "source": f"./plugins/{name}"} for name in ("office", "other")]}
    ),
    "plugins/office/.claude-plugin/plugin.json": '{"name": "office"}',
    "plugins/office/skills/pdf/SKILL.md": skill("pdf", "Follow ${CLAUDE_PLUGIN_ROOT}/notes/guide.md."),
    "plugins/office/skills/docx/SKILL.md": skill("docx"),
    "plugins/office/notes/guide.md": "A guide.",
    "plugins/other/skills/xlsx/SKILL.md": skill("xlsx"),
    "plugins/other/hooks/hooks.json": HOOK,
    "shared/style.md": "Be brief.",
}


@pytest.fixture
def serve(tmp_path):
    """The URL of a repository that gives out single files, as the large hosts do."""

    def serve(content, allows=("allowFilter", "allowAnySHA1InWant")):
        commit(tmp_path / "kit", content)
        for feature in allows:
            files.git(tmp_path / "kit", "config", f"uploadpack.{feature}", "true")
        return (tmp_path / "kit").as_uri()

    return serve


def lose(repository, path):
    """From now on, a request for this file fails."""
    blob = files.git(repository, "rev-parse", f"HEAD:{path}").decode().strip()
    lost = repository / ".git/objects" / blob[:2] / blob[2:]
    lost.chmod(0o600)
    lost.unlink()


def fetched():
    [checkout] = data_folder().glob("packs/*/kit/*")
    return {path.relative_to(checkout).as_posix() for path in checkout.rglob("*") if path.is_file()}


def installed(home):
    return [snapshot(home / f".{name}") for name in ASSISTANTS]


def skills():
    return sorted(load_library().skills)


def assert_same_as_from_the_whole(run, home, monkeypatch):
    from_the_part = installed(home)
    run("uninstall", *ASSISTANTS)
    remove(data_folder() / "packs")
    monkeypatch.setattr(parts, "writer", lambda name, selection: None)
    run("install", *ASSISTANTS, "--allow-programs")
    assert "shared/style.md" in fetched()
    assert installed(home) == from_the_part


@pytest.mark.parametrize(
    ("content", "only"),
    [
        (LOOSE, "pdf"),
        (LOOSE, "Skills/PDF/"),
        (MARKET, "pdf"),
        (MARKET, "office:pdf"),
        (MARKET, "office"),
        (MARKET, "plugins/off*"),
        (MARKET | {"plugins/other/commands/pdf.md": "Print it."}, "pdf"),
        (MARKET | {"skills/extra/SKILL.md": skill("extra")}, "skills/extra"),
    ],
)
def test_a_part_installs_as_the_whole_does(run, home, monkeypatch, serve, content, only):
    run("pack", "add", serve(content), "--only", only, "--allow-programs", "--install", *ASSISTANTS)
    assert any(path.endswith("SKILL.md") for path in installed(home)[1])
    assert "shared/style.md" not in fetched()
    assert_same_as_from_the_whole(run, home, monkeypatch)


@pytest.mark.parametrize(
    "content",
    [
        LOOSE | {"skills/pdf/references/more.md": "See ../../../shared/style.md."},
        LOOSE | {"skills/pdf/SKILL.md": skill("pdf", "Read ${CLAUDE_PLUGIN_ROOT}/shared/style.md")},
        LOOSE | {"skills/pdf/SKILL.md": skill("pdf", "Read ~/.claude/skills/kit/shared/style.md")},
        LOOSE | {"skills/pdf/run.sh": 'cat "$(dirname "$0")/../xlsx/SKILL.md"'},
        LOOSE | {".mcp.json": '{"mcpServers": {"pdf": {"command": "pdf-server"}}}'},
        LOOSE | {"pack.toml": "format = 1"},
        MARKET | {"plugins/office/notes/guide.md": "Read ${CLAUDE_PLUGIN_ROOT}/../../shared/style.md"},
        MARKET | {"plugins/office/.npmrc": "", "shared/style.md": "It needs .npmrc"},
        LOOSE | {".claude-plugin/plugin.json": '{"name": "kit"}'},
    ],
)
def test_the_whole_is_fetched_where_the_rest_may_matter(run, serve, content):
    run("pack", "add", serve(content), "--only", "pdf", "--install", "codex")
    assert fetched() == set(content)
    assert skills() == ["pdf"]


def test_a_skill_goes_by_its_header_and_by_its_folder(run, serve):
    content = LOOSE | {"skills/pdf/SKILL.md": skill("portable"), "skills/xlsx/SKILL.md": skill("pdf")}
    run("pack", "add", serve(content), "--only", "pdf", "--install", "codex")
    assert skills() == ["pdf", "portable"]


def test_a_link_in_the_skill_brings_its_file_and_one_elsewhere_costs_nothing(run, home, tmp_path, serve):
    write(tmp_path / "kit", LOOSE)
    (tmp_path / "kit/skills/pdf/style.md").symlink_to("../../shared/style.md")
    url = serve({})
    run("pack", "add", url, "--only", "xlsx", "--install", "codex")
    assert fetched() == {"skills/xlsx/SKILL.md"}
    run("pack", "add", url, "--only", "pdf", "--install", "codex")
    assert (home / ".codex/skills/pdf/style.md").read_text() == "Be brief."


@pytest.mark.parametrize(
    ("link", "target", "is_part"),
    [
        (".claude/skills", "../.agents/skills", True),
        (".claude/skills/pdf", "../../.agents/skills/pdf", True),
        ("style.md", "shared/style.md", False),
    ],
)
def test_skills_that_are_linked_into_other_folders(run, home, tmp_path, monkeypatch, serve, link, target, is_part):
    content = {".agents/skills/pdf/SKILL.md": skill("pdf", "See ../../../style.md"), "shared/style.md": "Be brief."}
    write(tmp_path / "kit", content | {".claude/notes.txt": ""})
    (tmp_path / "kit" / link).parent.mkdir(exist_ok=True)
    (tmp_path / "kit" / link).symlink_to(target)
    run("pack", "add", serve({}), "--only", "pdf", "--install", *ASSISTANTS)
    assert ("shared/style.md" not in fetched()) == is_part
    assert_same_as_from_the_whole(run, home, monkeypatch)


def test_the_other_files_are_never_asked_for(run, tmp_path, serve):
    url = serve(MARKET)
    lose(tmp_path / "kit", "shared/style.md")
    assert "holds 2 skills" in run("pack", "add", f"office@{url}").stdout
    assert "Could not fetch" in run("pack", "add", url, exit=1).stderr


@pytest.mark.parametrize("allows", [(), ("allowFilter",)])
def test_a_server_that_gives_out_no_single_files(run, home, serve, allows):
    write(home, {".gitconfig": "[protocol]\nversion = 0\n"})  # in which each must be allowed by name
    run("pack", "add", serve(LOOSE, allows), "--only", "pdf", "--install", "codex")
    assert fetched() == {"skills/pdf/SKILL.md", "skills/pdf/references/more.md"}


def test_the_limit_is_for_what_is_taken(run, monkeypatch, serve):
    for module in (commits, git):
        monkeypatch.setattr(module, "MAX_BYTES", 1000)
    url = serve(LOOSE | {"video.bin": "x" * 2000})
    assert "over the limit" in run("pack", "add", url, exit=1).stderr
    run("pack", "add", url, "--only", "pdf")


def test_a_part_works_offline_and_widens_at_its_pin(run, home, tmp_path, serve):
    run("pack", "remove", "builtin")
    run("pack", "add", serve(MARKET), "--only", "office")
    commit(tmp_path / "kit", {"plugins/other/skills/xlsx/SKILL.md": skill("xlsx", "Newer.")})
    (tmp_path / "kit").rename(tmp_path / "away")
    run("pack", "update", "kit", "--exclude", "docx")
    run("install", "codex")
    assert "Could not fetch" in run("pack", "update", "kit", "--only", "xlsx", exit=1).stderr
    assert skills() == ["pdf"]
    (tmp_path / "away").rename(tmp_path / "kit")
    run("pack", "update", "kit", "--only", "xlsx")
    assert load_library().skills["xlsx"].body == "Do it."
    assert "changed: skill other:xlsx" in run("pack", "update", "--dry-run").stdout
    run("pack", "update")
    assert load_library().skills["xlsx"].body == "Newer."
    run("pack", "remove", "kit")
    assert not (data_folder() / "packs").exists()


def test_a_filter_that_is_widened_by_hand_is_fetched_by_install(run, home, serve):
    run("pack", "add", serve(LOOSE), "--only", "pdf", "--install", "codex")
    file = config_folder() / "packs.toml"
    file.write_text(file.read_text().replace('"pdf"', '"pdf", "xlsx"'))
    run("install", "codex")
    assert (home / ".codex/skills/xlsx/SKILL.md").exists()


def test_adding_again_names_what_it_drops(run, serve):
    url = serve(LOOSE)
    run("pack", "add", url, "--only", "pdf")
    assert "drops these items: skill pdf" in run("pack", "add", url, "--only", "xlsx").stdout


def test_installing_at_once_brings_nothing_else_and_takes_nothing_away(run, home, serve):
    url = serve(LOOSE)
    assert "pack add builtin" in run("pack", "add", url, "--only", "pdf", "--install", "codex").stdout
    assert "drops" not in run("pack", "add", url, "--only", "xlsx", "--install", "codex").stdout
    assert sorted(path.name for path in (home / ".codex/skills").iterdir()) == ["pdf", "xlsx"]
    run("pack", "update", "kit", "--exclude", "*df")
    run("pack", "add", url, "--only", "pdf", "--install", "codex")
    assert skills() == ["pdf", "xlsx"]


def test_a_choice_on_a_terminal_adds_to_what_is_installed(run, monkeypatch, serve):
    url = serve(LOOSE)
    run("pack", "add", url, "--only", "pdf", "--install", "codex")
    monkeypatch.setattr(scope, "can_ask", lambda: True)
    monkeypatch.setattr(pack_choice, "LARGE", 1)
    run("pack", "add", url, "--install", "codex", input="xlsx\n")
    assert skills() == ["pdf", "xlsx"]
    assert not load_library().agents


def test_installing_at_once_keeps_a_library_that_is_installed(run, serve):
    run("install", "codex")
    run("pack", "add", serve(LOOSE), "--only", "pdf", "--install", "codex")
    assert list(tomllib.loads((config_folder() / "packs.toml").read_text())["packs"]) == ["builtin", "kit"]


def test_installing_at_once_still_needs_consent(run, home, serve):
    url = serve(MARKET)
    hooks = home / ".claude/skills/other.plugin/hooks/hooks.json"
    assert "--allow-programs" in run("pack", "add", url, "--only", "other", "--install", "claude").stdout
    assert not hooks.exists()
    run("pack", "add", url, "--only", "other", "--install", "claude", "--allow-programs")
    assert hooks.exists()


def test_installing_at_once_into_a_project(run, serve):
    url = serve(LOOSE)
    files.git(".", "init")
    run("pack", "add", url, "--only", "pdf", "--project", "--install", "claude")
    assert "skills/pdf/SKILL.md" in snapshot(".claude")
    remove(data_folder() / "packs")
    run("status", "--check", "--project")


@pytest.mark.parametrize("words", [["claude"], ["--allow-programs"], ["--install", "cluade"], ["--install", "--json"]])
def test_a_wrong_request_adds_nothing(run, home, serve, words):
    run("pack", "add", serve(LOOSE), *words, exit=2)
    assert snapshot(home) == {}


def test_a_repositorys_own_skill_is_taken_by_its_path(run, serve):
    url = serve(LOOSE | {".claude/skills/release/SKILL.md": skill("release")})
    assert "Did you mean '.claude/skills/release'?" in run("pack", "add", url, "--only", "release", exit=2).stderr
    run("pack", "add", url, "--only", ".claude/skills/release", "--install", "codex")
    assert skills() == ["release"]


def test_an_update_that_finds_nothing_new_asks_for_no_files(run, tmp_path, serve):
    run("pack", "add", serve(LOOSE))
    lose(tmp_path / "kit", "shared/style.md")
    assert "kit: up to date" in run("pack", "update").stdout
    assert fetched() == set(LOOSE)
