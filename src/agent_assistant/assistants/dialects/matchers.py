"""A hook's matcher in another assistant's words. It may come to match less, and never more."""

import re

from msgspec.structs import replace

from agent_assistant.assistants import sharing
from agent_assistant.assistants.dialects import server_tools, tools
from agent_assistant.assistants.known import spec_of
from agent_assistant.assistants.spec import Spec
from agent_assistant.assistants.tables import Hooks, Tools
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.content.items import Hook

TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest")
UNMATCHED_EVENTS = ("UserPromptSubmit", "Stop")  # their matcher is never looked at
EVERYTHING = ("", "*", ".*", "^.*$", ".+")
PLAIN_NAMES = r"[\w|-]+"
GROUP = r"\^?\((?:\?:|(?!\?))((?:[^()]|\([^()]*\))*)\)\$?"
# Another's pattern is tried only if it cannot take long: it repeats no group, and little else.
MOST_REPEATS = 12


def translated(hook: Hook, target: Target) -> list[str]:
    """The matcher of each entry that the hook becomes."""
    return [_for_every_reader(matcher, hook, target) for matcher in _in_its_words(hook, target)]


def _in_its_words(hook: Hook, target: Target) -> list[str]:
    origin = spec_of(hook.origin)
    if hook.origin == target.name and not _has_our_names(_with_bars(hook.matcher), origin):
        return [hook.matcher]
    if origin.hook.causes != "none" and (causes := origin.hook.fires_on.get(hook.event)):
        hook = replace(hook, matcher="|".join(causes))  # there it fired for these, whatever its matcher said
    if hook.matcher in EVERYTHING:
        return [""]
    if hook.event == "UserPromptSubmit" and origin.hook.matches_prompts:
        raise LeftOut(f"would fire on every prompt here, not only for {hook.matcher}")
    if hook.event in UNMATCHED_EVENTS:
        return [""]
    hook = replace(hook, matcher=_with_bars(hook.matcher))
    if hook.event in TOOL_EVENTS:
        return [_for_tools(hook, origin, target)]
    return _for_causes(hook, target.spec.hook)


def _with_bars(matcher: str) -> str:
    """Only Claude Code takes `Edit, Write` for a list. To the others it is a pattern that nothing matches."""
    if not re.fullmatch(r"[\w ,|-]+", matcher):
        return matcher
    return "|".join(filter(None, map(str.strip, re.split("[,|]", matcher)))) or matcher


def _for_every_reader(matcher: str, hook: Hook, target: Target) -> str:
    """In a project, other assistants read this file too, and try the matcher on their own names for servers' tools."""
    readers = sharing.other_readers(target, "hook")
    if not readers or hook.event not in TOOL_EVENTS:
        return matcher
    matcher = _with_bars(matcher)
    choices = _choices(matcher)
    theirs = [server_tools.in_matcher(one, target.spec.hook, peer.spec.hook) for peer in readers for one in choices]
    more = "|".join(dict.fromkeys(name for name in theirs if name and name not in choices))
    if not more:
        return matcher
    return f"^({matcher}|{more})$" if re.fullmatch(PLAIN_NAMES, matcher) else f"{matcher}|^({more})$"


def tools_of(spec: Spec) -> Tools:
    return spec.tools if spec.hook.tools is None else spec.hook.tools


def _has_our_names(matcher: str, origin: Spec) -> bool:
    """As a file for several assistants has, whichever one's shape it is in."""
    foreign = {*tools.OURS} - {*tools_of(origin)}
    return origin.hook.matchers != "ours" and bool(foreign & {*matcher.split("|")})


def _for_tools(hook: Hook, origin: Spec, target: Target) -> str:
    table, matcher = target.spec.hook, hook.matcher
    choices = _choices(matcher)
    of_servers = {choice: server_tools.in_matcher(choice, origin.hook, table) for choice in choices}
    fired = _tools_matched(matcher, origin)
    kept: list[str] = []
    if table.matchers == "ours" == origin.hook.matchers and not _names_tools_of(matcher, origin):
        kept = [choice for choice in choices if not of_servers[choice] and "__" not in choice]
        if kept == choices:
            return matcher
        names, lost = kept, list[str]()
        target.note(hook, f"gets {target.spec.title}'s own name for a server's tool on stdin")
    elif table.matchers == "ours":
        names, lost = fired, []
    else:
        names = tools.within(fired, tools_of(target.spec))
        lost = tools.without_a_name(fired, names, tools_of(target.spec))
    names = [*names, *filter(None, of_servers.values())]
    if not names:
        raise LeftOut(f"no tool here is just what its matcher, {matcher}, names")
    lost += [one for one in choices if not (of_servers[one] or one in kept or _tools_matched(one, origin))]
    if lost:
        target.note(hook, f"does not fire for tools that have no name of their own here ({', '.join(lost)})")
    wider = [name for name, work in tools_of(target.spec).items() if name not in names and {*work} & {*fired}]
    if wider and not lost and table.matchers != "ours":
        target.note(hook, f"does not fire for {', '.join(wider)}, which can do more than its matcher names")
    joined = "|".join(dict.fromkeys(names))
    return joined if table.matchers == "ours" and re.fullmatch(PLAIN_NAMES, joined) else f"^({joined})$"


def _names_tools_of(matcher: str, origin: Spec) -> bool:
    return any(name in tools_of(origin) for name in _choices(matcher))


def _choices(matcher: str) -> list[str]:
    """The alternatives of a pattern, without a group around them all or around some of them."""
    around = re.fullmatch(GROUP, matcher)
    choices, depth = [""], 0
    for piece in re.findall(r"(?s)\\.|\[[^]]*]|.", around[1] if around else matcher):
        depth += (piece == "(") - (piece == ")")
        if piece == "|" and not depth:
            choices.append("")
        else:
            choices[-1] += piece
    stripped = map(str.strip, choices)
    return [one for choice in stripped for one in (_choices(choice) if re.fullmatch(GROUP, choice) else [choice])]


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


def _for_causes(hook: Hook, table: Hooks) -> list[str]:
    """On other events a matcher picks among causes, such as `startup` and `resume`."""
    causes = table.fires_on.get(hook.event)  # if it has these, it does not look at a matcher
    if not causes and table.causes == "pattern":
        return [hook.matcher]
    if not causes and table.causes == "word" and all(re.fullmatch(r"\w+", word) for word in _choices(hook.matcher)):
        return list(dict.fromkeys(_choices(hook.matcher)))
    if causes and all(_matches(hook.matcher, cause) for cause in causes):
        return [""]
    raise LeftOut(f"would fire on every {hook.event} here, not only for {hook.matcher}")
