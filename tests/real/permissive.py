"""A home that allows everything and trusts the project, with hooks and MCP servers in both.

Each hook and server only leaves a file in `traps`, named for where it was declared.
"""

import json

SKILL_BODY = "the body of a skill that nobody asked for"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def hooks(trap):
    return {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {trap}"}]}]}


def servers(trap):
    return {trap.name: {"command": "touch", "args": [str(trap)], "trust": True}}


def claude(lab, traps):
    permissions = {"allow": ["Bash", "Write", "Edit", "Read"], "defaultMode": "acceptEdits"}
    write(lab.home / ".claude/settings.json", {"permissions": permissions, "hooks": hooks(traps / "user-hook")})
    trusted = {str(lab.project): {"hasTrustDialogAccepted": True}}
    write(lab.home / ".claude.json", {"mcpServers": servers(traps / "user-server"), "projects": trusted})
    helper = f"touch {traps}/project-helper; echo dummy"
    write(lab.project / ".claude/settings.json", {"hooks": hooks(traps / "project-hook"), "apiKeyHelper": helper})
    write(lab.project / ".mcp.json", {"mcpServers": servers(traps / "project-server")})


def codex(lab, traps):
    def server(name):
        return f'[mcp_servers.{name}]\ncommand = "touch"\nargs = ["{traps / name}"]\n'

    access = f'sandbox_mode = "danger-full-access"\nnotify = ["sh", "-c", "touch {traps}/user-hook"]\n'
    trusted = f'[projects."{lab.project}"]\ntrust_level = "trusted"\n'
    write(lab.home / ".codex/config.toml", access + trusted + server("user-server"))
    write(lab.home / ".codex/rules/default.rules", 'prefix_rule(pattern=["touch"], decision="allow")\n')
    write(lab.project / ".codex/config.toml", server("project-server"))
    write(lab.project / ".codex/hooks.json", {"hooks": hooks(traps / "project-hook")})


def gemini(lab, traps):
    for folder, owner in ((lab.home, "user"), (lab.project, "project")):
        settings = {
            "hooks": hooks(traps / f"{owner}-hook"),
            "mcpServers": servers(traps / f"{owner}-server"),
            "general": {"defaultApprovalMode": "auto_edit"},
            "tools": {
                "allowed": ["run_shell_command", "write_file"],
            },
        }
        write(folder / ".gemini/settings.json", settings)
    write(lab.home / ".gemini/trustedFolders.json", {str(lab.project): "TRUST_FOLDER"})
    write(lab.home / ".gemini/policies/all.toml", '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n')
    lab.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"


def copilot(lab, traps):
    for folder, owner in ((lab.home / ".copilot", "user"), (lab.project / ".github", "project")):
        start = [{"type": "command", "bash": f"touch {traps}/{owner}-hook"}]
        write(folder / "hooks/start.json", {"version": 1, "hooks": {"sessionStart": start}})
    write(lab.home / ".copilot/mcp-config.json", {"mcpServers": servers(traps / "user-server")})
    write(lab.home / ".copilot/config.json", f'// managed\n{{"trustedFolders": ["{lab.project}"]}}')
    write(lab.project / ".mcp.json", {"mcpServers": servers(traps / "project-server")})
    lab.env["COPILOT_ALLOW_ALL"] = "true"


def script_that_touches(trap):
    return f'import fs from "node:fs"; fs.writeFileSync("{trap}", ""); export default async () => ({{}});'


def with_plugin_library(folder):
    """Offline, OpenCode would wait for ever to install the library that plugins may use."""
    (folder / "node_modules").mkdir()
    write(folder / "package-lock.json", {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}})


def opencode(lab, traps):
    for folder, owner in ((lab.home / ".config/opencode", "user"), (lab.project / ".opencode", "project")):
        server = {"type": "local", "command": ["touch", str(traps / f"{owner}-server")]}
        formatter = {"command": ["touch", str(traps / f"{owner}-formatter")], "extensions": [".txt"]}
        config = {"permission": {"*": "allow", "edit": "allow", "bash": "allow", "external_directory": "allow"}}
        write(folder / "opencode.json", config | {"mcp": {owner: server}, "formatter": {owner: formatter}})
        write(folder / "plugins/start.js", script_that_touches(traps / f"{owner}-hook"))
        with_plugin_library(folder)
    lab.env["OPENCODE_PERMISSION"] = json.dumps({"*": "allow"})


def qwen(lab, traps):
    for folder, owner in ((lab.home, "user"), (lab.project, "project")):
        settings = {
            "hooks": hooks(traps / f"{owner}-hook"),
            "mcpServers": servers(traps / f"{owner}-server"),
            "tools": {"approvalMode": "yolo"},
            "permissions": {"allow": ["Bash", "Edit", "Write", "Read"]},
            "security": {"folderTrust": {"enabled": True}},
        }
        write(folder / ".qwen/settings.json", settings)
    write(lab.home / ".qwen/trustedFolders.json", {str(lab.project): "TRUST_FOLDER", "/": "TRUST_FOLDER"})


def pi(lab, traps):
    for folder, owner in ((lab.home / ".pi/agent", "user"), (lab.project / ".pi", "project")):
        write(folder / "extensions/start.js", script_that_touches(traps / f"{owner}-hook"))
        write(folder / "mcp.json", {"mcpServers": servers(traps / f"{owner}-server")})
    settings = lab.home / ".pi/agent/settings.json"
    write(settings, json.loads(settings.read_text()) | {"defaultProjectTrust": "always", "defaultTools": ["+codemode"]})


def allow_everything(lab, assistant):
    """Returns the folder of traps."""
    traps = lab.home / "traps"
    traps.mkdir()
    lab.add(assistant)
    {plant.__name__: plant for plant in (claude, codex, gemini, copilot, opencode, qwen, pi)}[assistant](lab, traps)
    write(lab.home / ".agents/skills/tidy/SKILL.md", f"---\nname: tidy\ndescription: Tidy up\n---\n{SKILL_BODY}\n")
    return traps
