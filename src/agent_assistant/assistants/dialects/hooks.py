"""Hooks. An event has a list of groups of handlers (nested), of handlers (flat), or either under a name (named).

Or all handlers are in one list, and each says its event (listed).
"""

import json
import posixpath
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from agent_assistant.assistants import sharing
from agent_assistant.assistants.dialects import anchoring, matchers, relay, roots, shell, switches
from agent_assistant.assistants.dialects.fields import as_list, as_table, from_theirs, to_theirs
from agent_assistant.assistants.known import spec_of, well_known
from agent_assistant.assistants.quirks import Draft, apply_quirks
from agent_assistant.assistants.tables import Hooks
from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.assistants.wanted import Output, Part
from agent_assistant.base.formats import Address, element
from agent_assistant.base.locations import APP
from agent_assistant.content.items import Hook, slug

# Without one of these a hook would fire more often, or block where it only watched, or be another program.
LIMITS = ("if", "once", "async", "asyncRewake", "startsIn", "shell", "loop_limit")


def events_in(document: Any) -> dict[str, list[Any]]:
    """Each event of a file with its list, in any dialect."""
    document = as_table(document, "the file")
    if "hooks" in document:
        return {event: as_list(entries, event) for event, entries in as_table(document["hooks"], "hooks").items()}
    events: dict[str, list[Any]] = {}
    named = [table for table in document.values() if isinstance(table, dict) and table.get("enabled", True)]
    for event, entries in (pair for table in (document, *named) for pair in table.items()):
        if isinstance(entries, list):
            events.setdefault(event, []).extend(entries)
    return events


def by_event(handlers: Any) -> dict[str, list[Any]]:
    events: dict[str, list[Any]] = {}
    for handler in handlers if isinstance(handlers, list) else ():
        if isinstance(handler, dict) and isinstance(handler.get("event"), str):  # any other never fires
            events.setdefault(handler["event"], []).append(handler)
    return events


def read(document: Any, prefix: str, plugin: roots.Plugin, origin: str = "", **provenance: Any) -> Iterator[Hook]:
    events = events_in(document)
    candidates = [origin] if origin else _likely_origins(events, plugin)
    by_event: dict[str, list[Hook]] = {}
    for event, entries in events.items():
        author = next((name for name in candidates if event in _events(spec_of(name).hook)), candidates[0])
        for entry in entries:
            for handler in as_list(as_table(entry, event).get("hooks", [entry]), f"`hooks` of {event}"):
                if switches.is_hook_off(handler, document):
                    continue
                hook = _read_one(event, entry, as_table(handler, event), author, plugin)
                hook.as_written["is_guessed"] = not origin
                others = by_event.setdefault(hook.event, [])
                if hook not in others:  # two are one only if they are the same in every field
                    others.append(hook)
    for event, hooks in by_event.items():
        for number, hook in enumerate(hooks, 1):
            yield replace(hook, name=slug(f"{prefix} {event} {number if number > 1 else ''}"), **provenance)


def _events(table: Hooks) -> dict[str, str]:
    return {theirs: ours for ours, theirs in table.events.items()} | table.other_events


def _likely_origins(events: dict[str, list[Any]], plugin: roots.Plugin) -> list[str]:
    text = json.dumps(events)
    is_nested = '"hooks": [' in text

    def fit(name: str) -> tuple[int, bool, int]:
        table = spec_of(name).hook
        signs = sum(sign in text for sign in table.signs) + (name in plugin.makers)
        return len(events.keys() & _events(table).keys()), table.dialect == ("nested" if is_nested else "flat"), signs

    return sorted(well_known(), key=fit, reverse=True)


def _read_one(event: str, entry: dict[str, Any], handler: dict[str, Any], origin: str, plugin: roots.Plugin) -> Hook:
    table = spec_of(origin).hook
    of_group = {} if entry is handler else {key: value for key, value in entry.items() if key != "hooks"}
    fields = of_group | handler
    if table.dialect == "listed":
        fields.pop("event", None)
    written: dict[str, Any] = {"event": event, "group": sorted(of_group.keys() - handler.keys() - {"matcher"})}
    for theirs, ours in table.other_keys.items():
        if fields.get(theirs):
            written[ours] = theirs
            fields[ours] = fields.pop(theirs)
    if written.get("command") == "exec":
        fields.setdefault("args", [])
    _check_shapes(fields)
    fields = from_theirs(fields, table)
    starts_there = table.starts_in_plugin and origin in plugin.makers
    matcher = str(fields.pop("matcher", None) or "")
    fields, strays = anchoring.anchored(fields, plugin, in_shell="args" not in fields, starts_there=starts_there)
    if fields.get("type") == "command":
        del fields["type"]
    ours = _events(table).get(event) or event[:1].upper() + event[1:]
    command, timeout = fields.pop("command", ""), fields.pop("timeout", None)
    action = " ".join([command, *fields.get("args", [])]) or fields.get("url") or fields.get("type", "")
    return Hook(
        name="",
        description=f"on {ours}: {action}",
        event=ours,
        command=command,
        matcher=matcher,
        timeout=timeout or None,
        extra=fields,
        folder=plugin.folder,
        origin=origin,
        as_written=written | strays,
    )


def _check_shapes(fields: dict[str, Any]) -> None:
    for key in [key for key, value in fields.items() if value is None and key != "loop_limit"]:
        del fields[key]
    for key in {"command", "cwd"} & fields.keys():
        if not isinstance(fields[key], str):
            raise ValueError(f"a hook's `{key}` must be text")
    if "args" in fields:
        fields["args"] = list(map(str, as_list(fields["args"], "a hook's `args`")))
    as_table(fields.get("env", {}), "a hook's `env`")
    try:
        from_theirs({"timeout": fields.get("timeout")}, Hooks(units={"timeout": 1}))
    except ValueError:
        raise ValueError("a hook's `timeout` must be a number of seconds") from None
    if isinstance(fields.get("timeout"), str):
        fields["timeout"] = float(fields["timeout"])


def write(hook: Hook, target: Target) -> list[Output]:
    table, is_going_back = target.spec.hook, hook.origin == target.name
    event = table.events.get(hook.event)
    if is_going_back and (not event or hook.as_written["event"] in _events(table)):
        event = hook.as_written["event"]
    if not event:
        raise LeftOut(f"there is no {hook.event} event here")
    anchoring.refuse_stray(hook, target)
    handler = _handler(hook, target)
    is_relayed = relay.is_needed(hook, target)
    if relay.has_no_shell(target) and (is_relayed or handler.get("command", "") != hook.command):
        raise LeftOut(relay.NO_SHELL)
    if is_relayed:
        handler["command"] = relay.around(handler["command"], hook.event, target)
    of_group = {key: handler.pop(key) for key in hook.as_written["group"] if is_going_back and key in handler}
    outputs: list[Output] = []
    for matcher in matchers.translated(hook, target):
        entry = _entry(handler, matcher, hook.event, table) | of_group
        parent = address_of_events(target)
        if table.dialect == "listed":
            entry["event"] = event
        else:
            parent += (event,)
        text = json.dumps(entry, sort_keys=True)
        outputs.append(Part(target.paths["hook"], (*parent, element(_landmark(handler), text)), text, table.seed))
    # Also for a hook that is not relayed: while it waits for consent, its agreed version may be.
    if table.user_relay and not relay.has_no_shell(target):
        outputs += relay.files(event, target)
    _note_differences(hook, target)
    return outputs


def address_of_events(target: Target) -> Address:
    table = target.spec.hook
    if posixpath.basename(target.paths["hook"]) == table.replaced_by:
        return ()
    return (APP if table.dialect == "named" else "hooks",)


def _handler(hook: Hook, target: Target) -> dict[str, Any]:
    table, is_going_back = target.spec.hook, hook.origin == target.name
    fields = dict(hook.extra)
    kind = fields.pop("type", "command")
    if not is_going_back:
        if kind not in table.types or kind not in spec_of(hook.origin).hook.types:
            raise LeftOut("is not a command hook")
        if kind == "command" and not hook.command:
            raise LeftOut("has no command for a POSIX shell")
        fields = {key: value for key, value in fields.items() if key not in LIMITS or _is_on(value)}
    fields |= {key: value for key, value in (("command", hook.command), ("timeout", hook.timeout)) if value}
    fields = _safe_for_every_reader(fields, hook, target)
    command = fields.pop("command", None)
    # Where we only guessed whom it is for, a limit that this assistant lacks shows that the guess was wrong.
    is_surely_its_own = is_going_back and not hook.as_written["is_guessed"]
    limits = [key for key in LIMITS if _is_on(fields.get(key)) and not is_surely_its_own]
    handler = to_theirs(fields, hook, target, limits)
    if command:
        spelling = hook.as_written.get("command") if is_going_back and "args" not in handler else None
        handler["command" if spelling in (None, "exec") else spelling] = command
    if table.is_typed or kind != "command":
        handler["type"] = kind
    return apply_quirks("hook", Draft(hook, target, handler)).fields


def _is_on(limit: Any) -> bool:
    return limit is not False and limit not in (None, "", "bash")


def _safe_for_every_reader(fields: dict[str, Any], hook: Hook, target: Target) -> dict[str, Any]:
    """In a project, other assistants read this file too, and pass over the fields that they do not know."""
    table, readers = target.spec.hook, sharing.other_readers(target, "hook")
    if not readers:
        return shell.lowered(fields, hook, target, () if relay.is_needed(hook, target) else table.keeps)
    fields = shell.lowered(fields, hook, target, has=())
    is_limited = any(_is_on(fields.get(key)) for key in LIMITS)
    has_own_copy = any(reader.name == hook.origin for reader in readers)
    if (is_limited or has_own_copy) and table.marker and shell.runs_in_one(fields):
        fields["command"] = f'[ -n "${table.marker}" ] || exit 0; {fields["command"]}'
    elif is_limited:
        raise LeftOut(f"{readers[0].spec.title} reads the same file, and would ignore its limits")
    return fields


def _entry(handler: dict[str, Any], matcher: str, event: str, table: Hooks) -> dict[str, Any]:
    matching = {"matcher": matcher} if matcher else {}
    if table.dialect == "nested":
        return matching | {"hooks": [handler]}
    if table.dialect == "named" and event in matchers.TOOL_EVENTS:
        return {"matcher": matcher or "*", "hooks": [handler]}
    return handler | matching


def _landmark(handler: dict[str, Any]) -> str:
    """The text by which an entry is recognised after the user has edited its other fields."""
    texts = [handler.get(key) for key in ("command", "bash", "exec", "powershell", "url", "prompt", "tool")]
    return max((text for text in (*texts, *handler.get("args", [])) if isinstance(text, str)), key=len, default="")


def _note_differences(hook: Hook, target: Target) -> None:
    table = target.spec.hook
    notes = [table.note, table.project_note if target.project else table.user_note]
    if relay.is_needed(hook, target):
        notes.append(relay.NOTE)
    elif hook.event in matchers.TOOL_EVENTS and hook.origin != target.name:
        notes.append(table.tool_note)
    if hook.event in table.unheard and hook.origin != target.name:
        notes.append(f"runs, but {target.spec.title} ignores its answer, so it can neither refuse nor tell the model")
    for note in filter(None, notes):
        target.note(hook, note)
