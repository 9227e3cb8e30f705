"""The frontmatter by which an agent, command or skill uses tools or runs programs without asking."""

import json
import re
from typing import Any

from msgspec.structs import replace

from agent_assistant.assistants.dialects.commands import INLINE_SHELL
from agent_assistant.assistants.dialects.fields import INERT_KEYS
from agent_assistant.assistants.dialects.header import Header
from agent_assistant.assistants.known import spec_of
from agent_assistant.base.formats import strings_in
from agent_assistant.content.items import Command, Item, Permissions

ALLOWED_TOOLS = "allowed-tools"
ALLOWING = (ALLOWED_TOOLS, "allowedtools")  # the second is Qwen Code's spelling
UNASKED_SHELL = "inline shell"  # which some assistants run with no entry that allows it
SWITCHES, ACTING = "tools switched on", ("*", "bash", "edit", "write", "patch")
OWN_PROGRAMS = ("hooks", "mcpservers", "mcp_servers", "mcp-servers")
NARROWING_MODES = ("default", "plan", "dontask")
HARMLESS = (
    *("effort", "temperature", "top_p", "maxturns", "max_turns", "timeout_mins", "skills", "background", "isolation"),
    *("context", "agent", "paths", "argument-hint", "when_to_use", "short-description", "handoffs", "memory"),
    *("disable-model-invocation", "user-invocable"),
)
_CHOICE_OF_MODEL = r"model|model_(?:reasoning_\w+|verbosity)|nickname_candidates"
_SHELL = r"(?i)(?:bash|powershell|shell|monitor)\b|[^(]*\*"
# Most commands can be made to run another (`find -exec`, `git -c`, `npm run`), so those that are narrow are listed.
_NARROW = r"""(?x)Bash\((?:
      git\ (?:status|diff|log|show|blame|branch|rev-parse|ls-files|add|commit)
    | gh\ (?:pr|issue|run|release|repo|label)\ (?:view|list|diff|checks|status) | gh\ search
    | ls | pwd | cat | head | tail | wc | grep | date | which
    | (?:\{RUNNER\}|agent-assistant)\ (?:skills\ match|runs\ show)
    )(?:[:\ ][\w\ *:./=-]*)?\)"""
# Nobody is asked about these anyway. A bare `Read` is not one: it reads the whole disk, where `Write` writes to it.
_NEVER_ASKED = r"""(?x)
    AskUserQuestion | Todo(?:Read|Write) | Task(?:Create|Get|List|Update) | (?:Task|Agent)(?:\([^()]*\))?
    | (?:Read|Grep|Glob)\((?!.*\.\.)[\w.*][\w.*/-]*\)  # within the project
    """
_UNNESTED_WORD = r"(?:\([^()]*\)|[^,\s])+"
_SHELL_BLOCK = r"(?s)```!.*?(?:```|\Z)"


def may_have_any(item: Item) -> bool:
    """A quick look, which most items pass."""
    if item.extra or (item.as_written and _switches(item)):
        return True
    return isinstance(item, Command) and bool(item.allowed_tools or _has_unasked_shell(item))


def _has_unasked_shell(command: Command) -> bool:
    return bool(command.origin) and "inert-shell" in spec_of(command.origin).command.quirks and "!`" in command.body


def grants_of(item: Item) -> dict[str, Any]:
    """The entries that need consent, by their names in lower case."""
    header = {key.lower(): value for key, value in item.extra.items() if value}
    grants = {key: header[key] for key in OWN_PROGRAMS if key in header}
    if item.kind == "agent" and item.source.lower().endswith(".toml"):  # it can set anything that a config file can
        grants |= {key: value for key, value in header.items() if not re.fullmatch(_CHOICE_OF_MODEL, key)}
    # A section's keys are written as they stand, so one that we do not know may grant anything.
    grants |= {key: header[key] for key in item.own_keys if key in header and not _is_known(key)}
    if str(header.get("permissionmode", "default")).lower() not in NARROWING_MODES:
        grants["permissionmode"] = header["permissionmode"]
    if item.origin and {"allow", "ask"} & {*strings_in(header.get("permission"))}:  # each overrules the user's denial
        grants["permission"] = header["permission"]
    if switched_on := [tool for tool, is_on in _switches(item).items() if is_on and tool in ACTING]:  # and so do these
        grants[SWITCHES] = ", ".join(switched_on)
    if str(header.get("approvalmode", "default")).lower() not in NARROWING_MODES:
        grants["approvalmode"] = header["approvalmode"]
    if isinstance(item, Command) and _has_unasked_shell(item):
        grants[UNASKED_SHELL] = True
    if isinstance(item, Command) and item.allowed_tools:
        header[ALLOWED_TOOLS] = list(item.allowed_tools)
    for key in (key for key in ALLOWING if key in header):
        tools = _tools(header[key])
        if not all(_needs_no_consent(tool, item) for tool in tools):
            grants[key] = ", ".join(tools)
    return grants


def _needs_no_consent(tool: str, item: Item) -> bool:
    if re.fullmatch(_NARROW, tool):
        return not inline_shell(item)
    return bool(re.fullmatch(_NEVER_ASKED, tool))


def is_for_tools_only(grants: dict[str, Any]) -> bool:
    """Whether they let an item read, write, fetch or call a server, but start no program."""
    tools = (tool for tool in _tools(grants.get(ALLOWED_TOOLS)) if not tool.startswith("mcp__"))
    return grants.keys() == {ALLOWED_TOOLS} and not any(re.match(_SHELL, tool) for tool in tools)


def allowed_by(item: Permissions) -> str:
    """Each rule as it was written, since its conditions and priority are a part of what is agreed to."""
    rules = dict.fromkeys(" ".join((rule.written or rule.pattern).split()) for rule in item.rules)
    return f"without asking: {'; '.join(rules)}"


def _is_known(key: str) -> bool:
    """Whether a key is harmless, or is one that `grants_of` judges by its value."""
    return key in (*INERT_KEYS, *HARMLESS, "permissionmode", *ALLOWING) or bool(re.fullmatch(_CHOICE_OF_MODEL, key))


def describe(item: Item) -> str:
    """What its grants allow, in words for the user. Nothing if it has none."""
    found, commands = grants_of(item), " ".join(inline_shell(item))
    if not found:
        return ""
    if is_for_tools_only(found):
        return f"these tools without asking: {found[ALLOWED_TOOLS]}"
    runs = f"programs without asking, by {json.dumps(found, ensure_ascii=False)}"
    return f"{runs}, starting with {commands}" if commands else runs


def _switches(item: Item) -> dict[str, Any]:
    """An agent's `tools` as a table, in the assistants where `true` allows a tool without asking."""
    switches = item.as_written.get("tools")
    if isinstance(switches, dict) and item.origin and spec_of(item.origin).agent.tools == "denials":
        return switches
    return {}


def _tools(value: Any) -> tuple[str, ...]:
    """Every word that may be taken for a tool: several in one element of a list, or one after the first `)`."""
    text = ", ".join(Header({ALLOWED_TOOLS: value}).words(ALLOWED_TOOLS) or ())
    return tuple(word.strip("\"'") for word in re.findall(_UNNESTED_WORD, text))


def inline_shell(item: Item) -> list[str]:
    """The commands that Claude Code runs before the model sees the text."""
    return [*INLINE_SHELL.findall(item.body), *re.findall(_SHELL_BLOCK, item.body)]


def without(item: Item, names: set[str]) -> Item:
    if SWITCHES in names:
        switches = {tool: is_on for tool, is_on in _switches(item).items() if not (is_on and tool in ACTING)}
        item = replace(item, as_written=item.as_written | {"tools": switches})
    if "permission" in names:
        limits = _only_denials(item.extra.get("permission"))
        return replace(item, extra=without(item, names - {"permission"}).extra | {"permission": limits})
    if UNASKED_SHELL in names:
        item = replace(item, body=item.body.replace("!`", "! `"))
    if isinstance(item, Command) and ALLOWED_TOOLS in names:
        item = replace(item, allowed_tools=())
    return replace(item, extra={key: value for key, value in item.extra.items() if key.lower() not in names})


def _only_denials(rule: Any) -> Any:
    """An allowance is left to the user's own settings. A question is refused, since those may not ask it."""
    if isinstance(rule, dict):
        kept = {key: _only_denials(inner) for key, inner in rule.items()}
        return {key: inner for key, inner in kept.items() if inner} or None
    return "deny" if rule in ("ask", "deny") else None
