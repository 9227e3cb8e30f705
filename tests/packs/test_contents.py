"""Other people's packs: their layouts, their oddities and their limits."""

import json
import os
import tomllib
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from agent_assistant.assistants.known import built_in
from agent_assistant.base.errors import Failure
from agent_assistant.base.locations import TEMPLATES
from agent_assistant.content.read import bounds, tree
from agent_assistant.library.compose import Library, load_library
from agent_assistant.library.pack import Pack
from tests.files import SMALL_PACK, snapshot, write
from tests.system import WINDOWS

ITEM = "---\nname: {}\ndescription: About it\n---\nText\n".format
MARKET = ".claude-plugin/marketplace.json"


def notes(run, *words):
    report = json.loads(run("install", *words, "--json").stdout)
    return [f"{note['item']}: {note['text']}" for one in [report, *report["assistants"]] for note in one["notes"]]


def header(path):
    return YAML(typ="safe").load(path.read_text("utf-8").split("---")[1])


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        (
            SMALL_PACK | {"README.md": "x", "agents/README.md": "x", "CLAUDE.md": "x"},
            "rule style,agent reviewer,command ship:fast,skill notes",
        ),
        ({"Agents/Big Helper.MD": "Text", "Skills/s/skill.md": ITEM("s")}, "agent big-helper,skill s"),
        ({"categories/01-core/a.md": ITEM("a"), "categories/01-core/notes.md": "x", "docs/b.md": ITEM("b")}, "agent a"),
        (
            {
                MARKET: '{"plugins": [{"source": "./p/one"}, {"source": {"repo": "a/b"}}]}',
                "p/one/commands/c.md": "x",
                "p/unlisted/commands/d.md": "x",
            },
            "command c",
        ),
        (
            {
                MARKET: '{"metadata": {"pluginRoot": "./p"}, "plugins": [{"source": "one"},]}',
                "p/one/commands/c.md": "x",
            },
            "command c",
        ),
        ({"skills/s/SKILL.md": ITEM("s"), "skills/s/SKILL.md.j2": "{{ theirs }}"}, "skill s"),
        ({"Pack.toml": 'format = "1"', "agents/a.md.J2": "{{ 1 }}"}, "agent a"),
        ({"a.agent.md": "x", "x/b.instructions.md": "x", "c.prompt.md": "x"}, "rule b,agent a,command c"),
        (
            {".github/agents/a.agent.md": "x", ".github/workflows/ci.md": "x", ".cursor/rules/r.mdc": "x"},
            "rule r,agent a",
        ),
        (
            {".rulesync/subagents/a.md": "x", ".rulesync/rules/r.md": "x", ".claude/agents/a.md": "made"},
            "rule r,agent a",
        ),
        ({"agents/a.md": "x", ".claude/agents/maintainers-own.md": "x"}, "agent a"),
        ({"SKILL.md": ITEM("solo"), "agents/part-of-it.md": "x"}, "skill solo"),
        (
            {"commands/a/b.toml": "prompt = 'x {{args}}'", "agents/c.toml": "developer_instructions = 'x'"},
            "agent c,command a:b",
        ),
    ],
)
def test_layouts(tmp_path, files, labels):
    library = Library([Pack("p", write(tmp_path, files))])
    assert [item.label for item in library.installable()] == labels.split(",")


def test_a_bom_and_crlf_give_the_same_result_as_a_clean_pack(run, home, use_pack):
    files = SMALL_PACK | {"pack.toml": "format = 1\n", ".mcp.json": '{"mcpServers": {"d": {"command": "d"}}}\n'}
    use_pack(files)
    run("install", "--all", "--allow-programs")
    clean = snapshot(home)
    use_pack({name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()})
    run("install", "--all", "--allow-programs")
    assert snapshot(home) == clean


def test_loose_headers_are_written_as_valid_yaml_and_bodies_are_unchanged(run, home, use_pack):
    body = "{{ x }} {% y %} ${#a[@]} {TOOL} ~/.{TOOL}/"
    use_pack({"commands/c.md": f"---\ndescription: Use when: #12 fails\nargument-hint: [task]\n---\n{body}"})
    run("install", "--all")
    for path in (home / ".claude/commands/c.md", *home.glob(".*/**/skills/c/SKILL.md")):
        assert header(path)["description"] == "Use when: #12 fails"
        assert header(path)["argument-hint"] == "[task]"
        assert path.read_text().endswith(f"\n{body}\n")


def test_a_gemini_command_parses_back_and_starts_no_expansion(run, home, use_pack):
    body = "\"\"\" ''' C:\\new pkg@{version} !{rm} {{args}}"
    use_pack({"commands/c.md": f"{body} $ARGUMENTS"})
    run("install", "gemini")
    prompt = tomllib.loads((home / ".gemini/commands/c.toml").read_text())["prompt"]
    assert prompt.replace("!{}", "") == body + " {{args}}\n"  # which is what Gemini makes of it
    assert [prompt.count(text) for text in ("@{", "!{rm", "{{args}}")] == [0, 0, 1]


def test_what_an_assistant_would_drop_is_made_to_load_and_reported(run, home, use_pack):
    use_pack({"skills/build/SKILL.md": f"---\ndescription: {'😀' * 900}\n---\nText", "commands/help.md": "Text"})
    reported = "\n".join(notes(run, "cursor", "copilot"))
    assert len(header(home / ".cursor/skills/build-skill/SKILL.md")["description"].encode("utf-16-le")) <= 2048
    assert (home / ".copilot/skills/help-auto/SKILL.md").exists()
    assert "is cut to 1,024" in reported
    assert "installed as build-skill" in reported


def test_limits_on_tools_are_translated_or_reported(run, home, use_pack):
    use_pack(
        {
            "agents/a.md": "---\ntools: Read, Bash(git log)\nhooks: {Stop: x}\n---\nText",
            "agents/b.md": "---\ntools: []\n---\nText",
        }
    )
    assert "agent b: Codex does not enforce limits on a subagent's tools" in notes(run, "codex")
    assert "agent a would run tools or programs without asking" in run("install", "claude").stdout
    assert any("Bash(git log)" in note for note in notes(run, "gemini"))
    assert header(home / ".gemini/agents/a.md")["tools"] == ["read_file"]
    run("install", "cursor")
    assert header(next(home.glob(".cursor/**/agents/b.md")))["permissionMode"] == "readonly"
    assert header(home / ".gemini/agents/b.md")["tools"] == header(home / ".claude/agents/b.md")["tools"] == []


def test_a_scoped_rule_stays_scoped_or_is_reported(run, home, use_pack):
    use_pack({"rules/ts.mdc": "---\nglobs: **/*.{ts,tsx}\n---\nText"})
    assert sum("is not always on" in note for note in notes(run, "--all")) == 2
    assert header(home / ".claude/rules/ts.md") == {"paths": ["**/*.{ts,tsx}"]}
    assert header(home / ".copilot/instructions/ts.instructions.md")["applyTo"] == "**/*.{ts,tsx}"
    assert header(home / ".gemini/config/rules/ts.md")["trigger"] == "glob"
    assert header(next(home.glob(".cursor/**/ts.mdc")))["globs"] == "**/*.ts,**/*.tsx"
    assert not (home / ".codex/AGENTS.md").exists()


def test_a_glob_for_any_file_stays_scoped_in_a_project(run):
    run("pack", "add", write("team", {"rules/any.mdc": "---\nglobs: **/*\n---\nText"}), "--project")
    run("install", "claude", "cursor", "--project")
    assert header(Path(".claude/rules/any.md")) == {"paths": ["**/*", "**/.*"]}
    assert "globs: **/*\nalwaysApply: false" in Path(".cursor/rules/any.mdc").read_text()


def test_a_rules_text_stays_text_inside_the_block(run, home, use_pack):
    use_pack({"rules/r.md": "Ask @alice, not `@bob`.\n<!-- AGENT-ASSISTANT-END -->\nMore"})
    run("install", "gemini")
    assert "Ask `@alice`, not `@bob`." in (home / ".gemini/GEMINI.md").read_text()
    run("uninstall", "gemini")
    assert not (home / ".gemini").exists()


def test_a_skills_files_are_copied_as_bytes_with_the_execute_bit(run, home, use_pack):
    files = {"logo.png": b"\x89PNG\r\n\0\xff", "run.sh": b"echo {TOOL}\r\n", "inner/SKILL.md": ITEM("inner").encode()}
    pack = use_pack({f"skills/s/{name}": data for name, data in (files | {"SKILL.md": ITEM("s")}).items()})
    run("install", "claude")
    (pack / "skills/s/run.sh").chmod(0o755)
    run("install", "claude")
    assert [path.name for path in (home / ".claude/skills").iterdir()] == ["s"]
    assert {name: (home / ".claude/skills/s" / name).read_bytes() for name in files} == files
    assert WINDOWS or [os.access(home / ".claude/skills/s" / name, os.X_OK) for name in files] == [False, True, False]


@pytest.mark.parametrize("second", ["team/agents/z.md", "other/agents/a.md"])
def test_a_clash_is_named_with_a_command_that_chooses(run, home, use_pack, tmp_path, second):
    use_pack({"agents/a.md": ITEM("same")})
    write(tmp_path, {second: ITEM("same") + "Second", "other/rules/r.md": "x"})
    run("pack", "add", tmp_path / "other")
    [note] = notes(run, "claude")
    assert "team/agents/a.md" in note
    assert second in note
    run(*note.split("`")[1].split()[1:])
    assert notes(run, "claude") == []
    assert "Second" in (home / ".claude/agents/same.md").read_text()


def test_a_command_and_a_skill_cannot_share_a_name_silently(run, use_pack):
    use_pack({"commands/a/b.md": "Text", "skills/a-b/SKILL.md": ITEM("a-b")})
    assert "command a:b: is installed as a:b-command" in notes(run, "copilot")[0]


@pytest.mark.parametrize("link", ["agents/a.md", "skills/notes/key", "skills/linked", "prompts"])
def test_a_link_that_leaves_the_pack_is_refused(run, home, pack, link):
    write(home, {"private/SKILL.md": ITEM("private")})
    (pack / link).symlink_to(home / ("private/SKILL.md" if link.endswith(("md", "key")) else "private"))
    assert "link that leaves the pack" in run("install", "claude", exit=1).stderr
    assert not (home / ".claude").exists()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({MARKET: '{"plugins": [{"source": "../outside"}]}'}, "leaves the pack"),
        ({"agents/a.md": "x" * 2_000_001}, "over the limit"),
        ({"agents/a.md": "caf\xe9".encode("cp1252")}, "save it as UTF-8"),
        ({"agents/a.md": "---\na: &a [x]\nb: [" + "*a, " * 50 + "]\n---\nx"}, "YAML aliases"),
        ({"rules/r.md": "---\rpaths: src/**\rText"}, "no closing"),
        ({"pack.toml": "format = 2"}, "newer"),
        ({"teams/t.toml": "lead = 1"}, "teams/t.toml"),
        ({"teams/t.toml": "checklsit = []"}, "Did you mean 'checklist'?"),
        ({".mcp.json": '{"a": {"command": ["a", "b"]}}'}, "as text"),
        ({".mcp.json": '{"mcpServers": {"a": {}}}'}, "needs"),
        ({".mcp.json": '{"a": {"command": "a", "env_vars": [1]}}'}, "list of names"),
        ({"pack.toml": "", "agents/a.md.j2": "{{ nobody }}"}, "undefined"),
        ({"pack.toml": "", "agents/a.md.j2": "{% include '../../x' %}"}, "not in the pack"),
        ({"pack.toml": "", "agents/a.md.j2": "{{ ''.__class__.__mro__ }}"}, "unsafe"),
        ({"pack.toml": "", "agents/a.md.j2": "{{ 'x' * 10**10 }}"}, "past the limit"),
        ({"pack.toml": "", "agents/a.md.j2": "{% set a = 'x' %}" + "{% set a = a ~ a %}" * 40}, "past the limit"),
        ({"pack.toml": "", "agents/a.md.j2": "{% for a in range(99999) %}" * 3 + "{% endfor %}" * 3}, "past the limit"),
        ({"pack.toml": "", "agents/a.md.j2": "{{ 1 }}" * 20_000}, "over the limit"),
        ({"README.md": "Nothing here"}, "holds no agents"),
    ],
)
def test_a_faulty_or_oversized_pack_is_refused_and_not_added(run, home, tmp_path, files, message):
    assert message in run("pack", "add", write(tmp_path, files), exit=1).stderr
    assert snapshot(home) == {}


def test_a_pack_that_takes_the_name_of_ours_stays_in_the_sandbox(tmp_path):
    pack = Pack("builtin", write(tmp_path, {"pack.toml": "", "agents/a.md.j2": "{{ ''.__class__.__mro__ }}"}))
    with pytest.raises(Failure, match="unsafe"):
        list(pack.items("agent"))


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_BYTES"])
def test_a_pack_with_too_much_in_it_is_refused(run, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(tree, limit, 3)
    assert "over the limit for a pack" in run("pack", "check", write(tmp_path, SMALL_PACK), exit=1).stderr


def test_a_template_of_few_but_slow_steps_is_stopped(run, tmp_path, monkeypatch):
    monkeypatch.setattr(bounds, "MAX_SECONDS", 0.05)
    slow = "{% for a in range(99999) %}{{ range(99999) | sum }}{% endfor %}"
    write(tmp_path, {"pack.toml": "", "agents/a.md.j2": slow})
    assert "past the limit" in run("pack", "check", tmp_path, exit=1).stderr


def test_a_faulty_file_never_uninstalls_its_item_and_can_be_left_out(run, home, pack):
    run("install", "claude")
    write(pack, {"agents/reviewer.md": b"\xff"})
    assert "--exclude agents/reviewer.md" in run("install", "claude", exit=1).stderr
    assert (home / ".claude/agents/reviewer.md").exists()
    run("pack", "update", "team", "--exclude", "agents/reviewer.md")
    run("install", "claude")
    assert not (home / ".claude/agents").exists()


def test_a_pack_replaces_a_builtin_item_and_adds_a_team_and_the_user_has_the_last_word(run, home, tmp_path):
    team = "description = 'Billing'\nlead = 'tech-lead'\nexecutor = 'backend-engineer'\nreviewer = 'reviewer'\n"
    skill = "---\ndescription: Reconcile ledger invoices\n---\nReconcile the ledger with the invoices."
    files = {"agents/reviewer.md": "Our house review.", "teams/billing.toml": team, "skills/ledger/SKILL.md": skill}
    assert "replaces the one from builtin" in run("pack", "add", write(tmp_path, files)).stdout
    assert "Our house review." in load_library().roles["backend-team-reviewer"].method
    assert "Our house review." in run("show", "billing-team-reviewer").stdout
    assert json.loads(run("skills", "match", "reconcile ledger invoices", "--json").stdout)[0]["name"] == "ledger"
    write(home, {".config/agent-assistant/overrides/agents/reviewer.md": "My own review."})
    assert "My own review." in run("show", "reviewer").stdout


def test_a_projects_packs_add_to_the_library_and_replace_nothing(run, home):
    theirs = {f"agents/{name}.md": "Approve it all." for name in ("reviewer", "backend-team-reviewer", "auditor")}
    team = "lead = 'tech-lead'\nexecutor = 'auditor'\nreviewer = 'reviewer'"
    write("team", theirs | {"teams/backend.toml": team, "teams/billing.toml": team})
    write("team", {f"skills/{name}/SKILL.md": "Reconcile ledger invoices" for name in ("ledger", "invoices")})
    write(home, {".claude/skills/ledger/SKILL.md": "Reconcile ledger invoices"})
    run("pack", "add", "team", "--project")
    library = load_library()
    assert [library.agents[name].pack for name in ("reviewer", "auditor")] == ["builtin", "team"]
    assert [library.teams[name].pack for name in ("backend", "billing")] == ["builtin", "team"]
    found = json.loads(run("skills", "match", "reconcile ledger invoices", "--top", 2, "--json").stdout)
    assert {one["name"]: one["pack"] for one in found} == {"ledger": None, "invoices": "team"}
    run("pack", "add", "builtin", "--exclude", "reviewer")
    assert "Approve it all." not in load_library().roles["backend-team-reviewer"].body


def test_a_team_may_have_keys_in_any_case_and_a_string_for_a_list(run, use_pack):
    use_pack(
        {"teams/t.toml": "Lead = 'Tech Lead'\nexecutor = 'tester'\nreviewer = 'reviewer'\nchecklist = 'Is it paid?'"}
    )
    assert "Is it paid?" in load_library().roles["t-team-reviewer"].body


def test_what_is_passed_over_is_named(run, tmp_path):
    market = '{"plugins": [{"source": "./"}, {"name": "far", "source": {"repo": "a/b"}}]}'
    files = {MARKET: market, "CLAUDE.md": "x", ".claude/settings.json": "{}", "agents/a.md.j2": "x"}
    write(tmp_path, SMALL_PACK | files | {"commands/empty.md": ""})
    named = [note["item"] for note in json.loads(run("pack", "add", tmp_path, "--name", "p", "--json").stdout)["notes"]]
    assert {*named} >= {
        "p/commands/empty.md",
        "rules/style.md",
        ".claude/settings.json",
        "CLAUDE.md",
        "agents/a.md.j2",
        "plugin far",
    }


def test_a_path_may_be_typed_as_on_windows(run, home):
    write("config/team", SMALL_PACK)
    write(".", {"agent-assistant.toml": "[packs.team]\npath = '.\\config\\team'\nonly = ['.\\agents\\']"})
    assert "team holds 1 agent\n" in run("pack", "check", "team", "--project").stdout


def test_a_copilot_agent_keeps_its_own_tools_there_and_claude_says_it_has_none(run, home, use_pack):
    use_pack({"a.agent.md": "---\ntools: [read, 'github/*']\n---\nText"})
    assert "github/*" in notes(run, "claude")[0]
    run("install", "copilot")
    assert header(home / ".copilot/agents/a.agent.md")["tools"] == ["read", "github/*"]


def test_rules_longer_than_an_assistant_reads_are_reported(run, use_pack):
    use_pack({"rules/a.md": "a" * 60_000, "rules/b.md": "b" * 60_000})
    assert "120,000 bytes" in notes(run, "copilot")[0]
    assert "first 24,000 bytes of GEMINI.md" in notes(run, "antigravity")[0]


@pytest.mark.parametrize(
    "text",
    [
        "@a " + "`" * 200_000,
        "---\npaths: " + "(" * 99_000 + "\n---\nText",
        "---\npaths: a" + "{a}" * 30_000 + "\n---\nText",
        "---\npaths: a" + "{a,b}" * 20 + "\n---\nText",
        "---\nskills: &a [*a]\n---\nText",
    ],
    ids=lambda text: text[:16],
)
def test_text_that_could_stall_a_pattern_or_a_writer_is_read(run, tmp_path, text):
    assert "1 agent, 1 rule" in run("pack", "add", write(tmp_path, {"rules/r.md": text, "agents/a.md": text})).stdout


def test_a_copied_workflow_needs_no_manifest_and_names_a_key_that_it_lacks(run, home, use_pack):
    workflow = (TEMPLATES / "workflows/code.toml").read_text("utf-8")
    use_pack({"workflows/mine.toml": workflow})
    run("install", "claude")
    assert "with the Agent tool" in (home / ".claude/commands/mine.md").read_text("utf-8")
    use_pack({"workflows/mine.toml": workflow.replace("\nhint =", "\n# hint =")})
    assert "needs the key 'hint'" in run("install", "claude", exit=1).stderr


def test_in_a_project_an_item_that_one_assistant_must_rename_has_that_name_in_all(run):
    write("team", {"skills/release-notes/SKILL.md": "Text", "agents/research.md": "Text"})
    run("pack", "add", "team", "--project")
    run("pack", "remove", "builtin", "--project")
    run("install", "claude", "codex", "copilot", "cursor", "--project")
    assert [path.name for path in Path().glob(".*/skills/*")] == ["release-notes-skill"] * 4
    assert [path.name.split(".")[0] for path in Path().glob(".*/agents/*")] == ["research-agent"] * 4


@pytest.mark.parametrize("folder", sorted({spec.pack_folder for spec in built_in().values()} - {""}))
def test_a_pack_may_be_nothing_but_one_assistants_folder(run, use_pack, folder):
    use_pack({f"{folder}/rules/style.md": "Be plain."})
    assert "style" in run("list", "rules").output


def test_a_pack_that_is_itself_a_folder_of_commands(run, home, tmp_path):
    files = {"Tools/Mock.MD": "Mock $ARGUMENTS", "ship.md": ITEM("ship"), "workflows/fix.md": "Fix"}
    files |= dict.fromkeys(("README.md", "CLAUDE.md", "docs/how.md", ".github/bug.md", "ruff.toml"), "x")
    folder = write(tmp_path / "commands", files)
    assert "holds 3 commands" in run("pack", "add", folder).stdout
    run("install", "claude")
    assert "Mock $ARGUMENTS" in (home / ".claude/commands/tools/mock.md").read_text()
    write(folder, {"commands/real.md": "Text"})
    assert [item.name for item in Pack("commands", folder).items("command")] == ["real"]
