"""A hook's matcher in another assistant's words. It may come to match less, and never more."""

import re

from agent_assistant.assistants.dialects import tools
from agent_assistant.assistants.known import spec_of
from agent_assistant.assistants.spec import Spec
from agent_assistant.assistants.tables import Hooks, Tools
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.content.items import Hook

TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest")
UNMATCHED_EVENTS = ("UserPromptSubmit", "Stop")  # their matcher is never looked at
EVERYTHING = ("", "*", ".*", "^.*$", ".+")
PLAIN_NAMES = r"[\w|-]+"
# Another's pattern is tried only if it cannot take long: it repeats no group, and little else.
MOST_REPEATS = 12


def translated(hook: Hook, target: Target) -> list[str]:
    """The matcher of each entry that the hook becomes."""
    origin = spec_of(hook.origin)
    if hook.origin == target.name and not _has_our_names(hook.matcher, origin):
        return [hook.matcher]
    if hook.matcher in EVERYTHING:
        return [""]
    if hook.event == "UserPromptSubmit" and origin.hook.matches_prompts:
        raise LeftOut(f"would fire on every prompt here, not only for {hook.matcher}")
    if hook.event in UNMATCHED_EVENTS:
        return [""]
    if hook.event in TOOL_EVENTS:
        return [_for_tools(hook, origin, target)]
    return _for_causes(hook, target.spec.hook)


def tools_of(spec: Spec) -> Tools:
    return spec.tools if spec.hook.tools is None else spec.hook.tools


def _has_our_names(matcher: str, origin: Spec) -> bool:
    """As a file for several assistants has, whichever one's shape it is in."""
    foreign = {*tools.OURS} - {*tools_of(origin)}
    return origin.hook.matchers != "ours" and bool(foreign & {*matcher.split("|")})


def _for_tools(hook: Hook, origin: Spec, target: Target) -> str:
    table, matcher = target.spec.hook, hook.matcher
    if table.matchers == "ours" == origin.hook.matchers and not _names_tools_of(matcher, origin):
        return matcher
    choices = _choices(matcher)
    of_servers = {choice: _server_tool(choice, origin.hook, table) for choice in choices}
    fired = _tools_matched(matcher, origin)
    if table.matchers == "ours":
        names, lost = fired, []
    else:
        names = tools.within(fired, tools_of(target.spec))
        lost = tools.without_a_name(fired, names, tools_of(target.spec))
    names = [*names, *filter(None, of_servers.values())]
    if not names:
        raise LeftOut(f"no tool here is just what its matcher, {matcher}, names")
    lost += [choice for choice in choices if not of_servers[choice] and not _tools_matched(choice, origin)]
    if lost:
        target.note(hook, f"does not fire for tools that have no name of their own here ({', '.join(lost)})")
    wider = [name for name, work in tools_of(target.spec).items() if name not in names and {*work} & {*fired}]
    if wider and not lost and table.matchers != "ours":
        target.note(hook, f"does not fire for {', '.join(wider)}, which can do more than its matcher names")
    joined = "|".join(names)
    return joined if table.matchers == "ours" and re.fullmatch(PLAIN_NAMES, joined) else f"^({joined})$"


def _names_tools_of(matcher: str, origin: Spec) -> bool:
    return any(name in tools_of(origin) for name in _choices(matcher))


def _choices(matcher: str) -> list[str]:
    """The alternatives of a pattern that is a plain list of them, or else the whole."""
    inner = re.sub(r"\A\^?\((?:\?:)?([^()]*)\)\$?\Z", r"\1", matcher)
    return [inner] if "(" in inner else [choice.strip() for choice in inner.split("|")]


def _tools_matched(matcher: str, origin: Spec) -> list[str]:
    names = {tool: (tool,) for tool in tools.OURS} | tools_of(origin)
    is_whole = origin.hook.matchers == "ours"
    # A pattern is tried only on names that its own assistant has. Ours count where they are spelled out.
    own = names if is_whole else tools_of(origin)
    matched = [name for name in _choices(matcher) if name in names]
    matched += [name for name in own if _matches(matcher, name, is_whole)]
    return list(dict.fromkeys(tool for name in matched for tool in names[name]))


def _matches(matcher: str, name: str, plain_is_whole: bool = True) -> bool:
    if plain_is_whole and re.fullmatch(PLAIN_NAMES, matcher):
        return name in matcher.split("|")
    if re.search(r"\)[*+{]", matcher) or len(re.findall(r"[*+?{]", matcher)) > MOST_REPEATS:
        return False
    try:
        return bool(re.search(matcher, name))
    except re.error:
        return False


def _server_tool(choice: str, origin: Hooks, target: Hooks) -> str:
    """A pattern for the tools of MCP servers, such as `mcp__db__.*`, if that is what the choice is."""
    if not origin.mcp_tool or not target.mcp_tool:
        return ""
    start, between, _ = re.split(r"\{\w+\}", origin.mcp_tool)
    found = re.fullmatch(rf"\^?{start}(?:\.\*|([\w.*-]+?){between}([\w.*-]+|\([\w|-]+\)))\$?", choice)
    if not found:
        return ""
    return target.mcp_tool.format(server=found[1] or ".*", tool=found[2] or ".*")


def _for_causes(hook: Hook, table: Hooks) -> list[str]:
    """On other events a matcher picks among causes, such as `startup` and `resume`."""
    if table.causes == "pattern":
        return [hook.matcher]
    if table.causes == "word" and all(re.fullmatch(r"\w+", word) for word in _choices(hook.matcher)):
        return list(dict.fromkeys(_choices(hook.matcher)))
    causes = table.fires_on.get(hook.event)
    if causes and all(_matches(hook.matcher, cause) for cause in causes):
        return [""]
    raise LeftOut(f"would fire on every {hook.event} here, not only for {hook.matcher}")
