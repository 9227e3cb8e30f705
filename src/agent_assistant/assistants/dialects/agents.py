"""Agents. Their limits on tools are kept, or narrowed where an assistant cannot say them."""

from collections.abc import Iterable
from typing import Any

from agent_assistant.assistants.dialects import denials, server_tools, syntax, tools
from agent_assistant.assistants.dialects.fields import carried_keys
from agent_assistant.assistants.dialects.header import Header, is_balanced
from agent_assistant.assistants.known import name_of, spec_of
from agent_assistant.assistants.quirks import Draft, apply_quirks
from agent_assistant.assistants.sharing import also_read
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.assistants.wanted import File, Output
from agent_assistant.content.items import BUILTIN, READING_TOOLS, WEB_TOOLS, WRITING_TOOLS, Agent

ALLOWING = ("tools", "allowed-tools", "allowedtools")
DENYING = ("disallowedtools", "disallowed-tools", "disallowed_tools", "excludetools")
DENIED = "disallowedTools"
WEB_SEARCH = "web_search"
READ_ONLY = {"readonly": ("true", "yes"), "sandbox_mode": ("read-only",), "permissionmode": ("readonly",)}


def read(header: Header, path: str, shared: dict[str, Any]) -> Agent:
    origin = shared.get("origin", "")
    written = header.as_written("tools")
    denied = [tool for key in DENYING for tool in header.words(key, spaces=True) or ()]
    listed_as_denied = [*denied]
    switches: dict[str, Any] = {}
    for value in written.values():
        if isinstance(value, dict):
            switches = value
            denied += [tool for tool, is_on in switches.items() if not is_on and tool != "*"]
            if not any(switches.values()):  # `write: false` leaves the rest on
                header.take("tools")
    named = header.words(*ALLOWING, spaces=True)
    if not all(map(is_balanced, (*denied, *(named or ())))):
        raise ValueError("the brackets in its list of tools do not match, so its limits are unclear")
    allowed = None
    if named is not None and not {"*", "all", "inherit"} & {*map(str.lower, named)}:
        allowed = _in_our_words(named, origin)
    only, barred = denials.read(header.as_written(denials.KEY).get(denials.KEY), switches)
    denied += barred
    if only is not None:
        allowed = tuple(tool for tool in only if allowed is None or tool in allowed)
    if _take_read_only(header):
        unlimited = READING_TOOLS if allowed is None else allowed
        allowed = tuple(tool for tool in unlimited if tool.partition("(")[0] not in (*WRITING_TOOLS, "NotebookEdit"))
        written = {}
    if _take_offline(header):
        if allowed is None:
            denied += WEB_TOOLS
        else:
            allowed = tuple(tool for tool in allowed if tool.partition("(")[0] not in WEB_TOOLS)
        written = {}
    if denied and denied == listed_as_denied:
        written[DENIED] = denied
    return Agent(
        **shared,
        tools=allowed,
        denied=_in_our_words(denied, origin),
        profile=header.text("profile"),
        extra=header.rest,
        as_written=written if origin else {},
    )


def _in_our_words(listed: Iterable[str], origin: str) -> tuple[str, ...]:
    names = tools.from_theirs(listed, origin)
    if not origin:
        return names
    return tuple(name if tools.is_built_in(name) else server_tools.from_list(name, spec_of(origin)) for name in names)


def _take_read_only(header: Header) -> bool:
    found = False
    for key, value in header.as_written(*READ_ONLY).items():
        if str(value).lower() in READ_ONLY[key.lower()]:
            header.take(key.lower())
            found = True
    header.take("readonly")
    return found


def _take_offline(header: Header) -> bool:
    found = "disabled" in header.as_written(WEB_SEARCH).values()
    if found:
        header.take(WEB_SEARCH)
    return found


def write(agent: Agent, target: Target) -> list[Output]:
    table, name = target.spec.agent, target.spec.agent_name(agent.name)
    header = {"name": name, "description": agent.description, **_limits(agent, target), **carried_keys(agent, target)}
    if agent.is_guarded:
        if "hooks" in map(str.lower, header):
            _note_unguarded_readers(agent, target)
        else:
            _leave_out_unless_named(agent, target, f"{target.spec.title} cannot run the hooks that guard its tools")
    body = agent.body or ("" if table.dialect == "markdown" else agent.description)
    draft = apply_quirks("agent", Draft(agent, target, header, body))
    data = syntax.dump(table.dialect, "agent", draft.fields, draft.body)
    return [File(f"{target.paths['agent']}/{name}{table.extension}", data)]


def _note_unguarded_readers(agent: Agent, target: Target) -> None:
    """Some assistants load another's folder of agents by themselves, and we cannot keep one file from them."""
    for peer in (target.sibling(name) for name in target.peers if name != target.name):
        if target.paths["agent"] in (*peer.folders("agent"), *also_read(peer)):
            target.note(agent, f"{peer.spec.title} also loads {target.paths['agent']}, and does not run its guard")


def _limits(agent: Agent, target: Target) -> dict[str, Any]:
    table = target.spec.agent
    if table.tools == "none":
        return _without_a_list(agent, target)
    if table.tools == "denials":
        return denials.write(agent, target)
    # A translated denial could miss a tool, so where the names are not ours, only its own agents keep theirs.
    has_our_names = not target.spec.tools
    own_denials = agent.as_written.get(DENIED) if agent.origin == target.name else None
    can_deny = DENIED in table.keeps and (has_our_names or own_denials)
    written = [value for key, value in agent.as_written.items() if key.lower() == "tools"]
    if written and agent.speaks_for(target.name, "tools") and (can_deny or not agent.denied):
        listed = written[0]
    else:
        listed = _listed(agent.tools if can_deny else agent.allowed, agent, target)
    denied = _denied(agent, target) if can_deny and has_our_names else own_denials
    return {"tools": listed, DENIED: denied if can_deny and agent.denied else None}


def _denied(agent: Agent, target: Target) -> str:
    """A star within a name denies nothing here, so an agent from where it does is denied more."""
    if agent.origin in ("", target.name):
        return ", ".join(agent.denied)
    widened = dict.fromkeys(map(server_tools.widened, agent.denied))
    if more := [tool for tool in widened if tool not in agent.denied]:
        target.note(agent, f"tools of servers cannot be denied by a pattern here, so it is denied {', '.join(more)}")
    return ", ".join(widened)


def _listed(allowed: tuple[str, ...] | None, agent: Agent, target: Target) -> list[str] | str | None:
    if allowed is None:
        return None
    names = target.spec.tools
    if names:
        listed = tools.to_theirs(allowed, names)
        lost = tools.without_a_name(allowed, listed, names)
        undenied = (tool for tool in lost if not server_tools.may_be_denied(tool, agent.denied))
        of_servers = {tool: server_tools.to_list(tool, target.spec) for tool in undenied}
        # The tools of a server named `edit` would be read as the group of that name.
        of_servers = {tool: name for tool, name in of_servers.items() if name and not tools.is_built_in(name)}
        listed += dict.fromkeys(of_servers.values())
        lost = [tool for tool in lost if tool not in of_servers]
    else:  # it has our names, and passes over those that it does not know
        listed = [*allowed]
        lost = [tool for tool in allowed if not (tool[0].isupper() or tool.startswith("mcp__"))]
    tools.note_lost(agent, lost, target)
    if agent.denied and allowed != agent.tools:
        target.note(agent, "no tool can be denied here, so it gets a list without those that it is denied in any part")
    return ", ".join(listed) if listed and target.spec.agent.tools == "text" else listed


def _without_a_list(agent: Agent, target: Target) -> dict[str, Any]:
    """A shell can do what any tool does, so an agent that has one gains nothing. Any other must be read-only."""
    table, allowed = target.spec.agent, agent.allowed
    if allowed is None:
        return {}
    limits = dict(table.offline) if {*allowed}.isdisjoint(WEB_TOOLS) else {}
    if agent.read_only and table.read_only:
        if table.read_only_note:
            target.note(agent, table.read_only_note)
        return table.read_only | limits
    denied = {*agent.denied}
    if limits and agent.speaks_for(target.name, WEB_SEARCH):
        denied -= {*WEB_TOOLS}
    reason = f"{target.spec.title} cannot limit an agent to a list of tools"
    if denied or "Bash" not in allowed:
        _leave_out_unless_named(agent, target, reason)
    else:
        target.note(agent, reason)
    return limits


def _leave_out_unless_named(agent: Agent, target: Target, reason: str) -> None:
    """For an agent that could do more here than its author let it."""
    if target.name not in map(name_of, agent.targets) and agent.pack != BUILTIN:
        raise LeftOut(f"{reason}; naming {target.name} in its `targets` installs it all the same")
    target.note(agent, reason)
