"""Every command in the docs' `sh` blocks is run, with the real assistants and a model that agrees to everything."""

import json
import re
from itertools import count
from types import SimpleNamespace

import pytest

from tests.files import SMALL_PACK, commit, git, write
from tests.real.script import Say, Write, in_each_conversation
from tests.runner.scripted import DONE, TASKS, critiques, listed, verifies
from tests.test_docs import PAGES, name_of

pytestmark = pytest.mark.real

SET_UP = re.compile(r"pipx |scripts/")  # test_setup.py runs these, or they are what runs the tests and benchmarks
SHOWN_FILE = re.compile(r"\A(?:# |<!-- )([\w./-]+\.\w+)(?: -->)?\n")

SPIKE = "Question: Does it work?\nPass criteria: It does\nTime box: 2 minutes\n"
MANIFEST = json.dumps({"title": "Review", "files": [{"path": "src"}]})
PROJECT = {
    **dict.fromkeys(("docs/plan.md", "docs/rfc.md", "plan.md", "auditor.md"), "Use a queue.\n"),
    **{f"openspec/changes/add-login/{name}.md": "Add a login.\n" for name in ("proposal", "design")},
    **dict.fromkeys(("spikes/sqlite.md", "spikes/queue.md"), SPIKE),
    **dict.fromkeys(("review.yaml", "review.json"), MANIFEST),
    "AGENTS.md": "Use tabs.\n",
    "src/auth/login.py": "LIMIT = 10\n",
    ".gitignore": "*.html\n",
}
# The examples in --help stand alone, so some need a state that no earlier one leaves.
APPROVAL = json.dumps({"summary": "Fine.", "examined": ["src/change.py"], "findings": []})
NOTE = json.dumps(json.loads(APPROVAL) | {"findings": [{"severity": "note", "problem": "No limit."}]})
PROBLEMS = [{"severity": "blocker", "problem": problem} for problem in ("It has no limit.", "Amounts are floats.")]
BLOCKERS = json.dumps(json.loads(APPROVAL) | {"findings": PROBLEMS})
CONCEDED = json.dumps({"responses": [{"id": id, "verdict": "concede-patch", "evidence": "So."} for id in ("F1", "F2")]})
REPLY = "| agent-assistant runs reply"
BLOCKED = json.dumps({"status": "blocked", "summary": "Which database?"})
HOST_REVIEW = "echo A >> src/change.py; agent-assistant run review --seat host"
HOST_LOOP = "agent-assistant run dev-loop task --check true --seat host"
NEEDS = {
    "status --check --project": "agent-assistant install claude --project",
    "pack add ./team-config": "agent-assistant pack new team-config",
    "pack new": "rm -r team-config",
    "import claude": "mkdir -p ~/.claude; echo Mine. > ~/.claude/CLAUDE.md",
    "import --project": "echo Ours. > CLAUDE.md",
    "pack capture ~": "agent-assistant install claude; echo Mine. >> ~/.claude/agents/reviewer.md",
    "runs resume": "agent-assistant run review --seat claude",  # interrupted, as the model then says only "OK"
    "review.json": f"echo '{MANIFEST}' > review.json",
    "runs reply": f"echo '{APPROVAL}' > review.json; git add -A; git commit -qm x; {HOST_REVIEW}",
    "runs dismiss": f"{HOST_REVIEW}; echo '{NOTE}' | agent-assistant runs reply",
    "runs learn": f"{HOST_REVIEW} --fresh; echo '{BLOCKERS}' {REPLY}; echo '{CONCEDED}' {REPLY}",
    "| agent-assistant runs reply": f"{HOST_LOOP}; echo '{BLOCKED}' | agent-assistant runs reply",
}


def agreeable(project):
    numbers = count()

    def review(request):
        files = listed(request, "Files under review")
        return {"summary": f"I read {', '.join(files)}.", "examined": files, "findings": []}

    replies = {
        "TASK_ASSIGNMENT": TASKS,
        "REVIEW": review,
        "CRITIQUE": critiques(),
        "VERIFICATION": verifies("pass"),
        "RESEARCH": {"summary": "Fine.", "observations": []},
        "SYNTHESIS": {"summary": "Fine.", "recommendation": "Go on."},
        "SPIKE": {"result": "PASS", "summary": "It does.", "evidence": ["I saw it."]},
    }

    def step(call):
        if "This only tests the connection" in call.text:
            return Say({"ok": True})
        expects = re.search(r"Your reply: (\w+)", call.text)[1]
        if expects == "SUBMISSION":
            ending = "md" if "The deliverable is a document" in call.text else "py"
            work = Write(project / f"src/new{next(numbers)}.{ending}", "A = 1\n")
            return in_each_conversation(work, Say(DONE))(call)
        reply = replies[expects]
        return Say(reply(SimpleNamespace(material=call.text)) if callable(reply) else reply)

    return step


def examples(page):
    """Command lines, and the files that the page shows, in order."""
    for language, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8")):
        if page.name == "reference.md":
            yield from re.findall(r"(?m)^ +((?:\S.*[(|] ?)?agent-assistant .*)", block)
        elif language == "sh":
            yield from (line for line in block.splitlines() if not SET_UP.match(line))
        elif file := SHOWN_FILE.match(block):
            yield {file[1]: block}


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=name_of)
def test_the_examples_run(lab, page, tmp_path):
    for repository in ("obra/superpowers", "wshobson/agents"):
        plugin = SMALL_PACK | {"agents/debugger.md": "Debug.", ".claude-plugin/plugin.json": "{}"}
        commit(tmp_path / repository, {f"plugins/python-development/{name}": text for name, text in plugin.items()})
        git(tmp_path / repository, "tag", "v2.0")
    commit(tmp_path / "anthropics/skills", {"skills/pdf/SKILL.md": "---\ndescription: Reads PDFs\n---\nRead it.\n"})
    write(
        lab.home,
        {
            ".gitconfig": f'[user]\nname = T\nemail = t@example.com\n[url "{tmp_path.as_uri()}/"]\ninsteadOf = https://github.com/\n'
        },
    )
    stand_ins = write(tmp_path / "bin", {"pytest": "#!/bin/sh\necho 1 passed", "less": "#!/bin/sh\ncat"})
    for program in stand_ins.iterdir():
        program.chmod(0o755)
    lab.env["PATH"] += f":{stand_ins}"
    commit(lab.project, PROJECT)
    script = agreeable(lab.project)
    for number, example in enumerate(examples(page)):
        if isinstance(example, dict):
            write(lab.project, example)
            continue
        if "agent-assistant run " in example:
            commit(lab.project, {"VERSION": str(number)})
            write(lab.project, {"src/change.py": f"VERSION = {number}\n"})
        for words, preparation in NEEDS.items() if page.name == "reference.md" else ():
            if words in example:
                lab.run("bash", "-c", preparation)
        key = {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{lab.model.url}/v1"} if "api:" in example else {}
        done = lab.run("bash", "-o", "pipefail", "-c", example.replace("| source", ""), script=script, env=key)
        waits_for_the_next_turn = "| agent-assistant runs reply" in example and "PostgreSQL" in done.stdout
        assert done.code == (4 if waits_for_the_next_turn else 0), (
            f"{example}\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
        )
