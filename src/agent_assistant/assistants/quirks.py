"""What an assistant needs that no table can say. A spec names the quirks of each kind, which then edit its drafts."""

import json
import math
import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from agent_assistant.assistants.target import LeftOut, Target
from agent_assistant.content.items import Item

VARIABLE = r"\$\{(\w+)\}"
SHORTEST_BODY = 10
LONGEST_TIMEOUT = 600
NEEDED_KEYS = {"event", "command"}
VALID_VALUES: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "temperature": (r"\d*\.?\d{1,9}", float),
    "top_p": (r"\d*\.?\d{1,9}", float),
    "steps": (r"[1-9]\d{0,8}", int),
    "color": (r"#[0-9a-fA-F]{6}|primary|secondary|accent|success|warning|error|info", str),
    "mode": (r"primary|subagent|all", str),
}


class Draft(Struct):
    """An item in an assistant's words, not yet written out."""

    item: Item
    target: Target
    fields: dict[str, Any]
    body: str = ""

    @property
    def is_going_back(self) -> bool:
        return self.item.origin == self.target.name

    def note(self, text: str) -> None:
        self.target.note(self.item, text)


def apply_quirks(kind: str, draft: Draft) -> Draft:
    for name in getattr(draft.target.spec, kind).quirks:
        QUIRKS[kind][name](draft)
    return draft


def claude_models(draft: Draft) -> None:
    model = draft.fields.get("model")
    if not model or draft.item.speaks_for(draft.target.name, "model"):
        return
    if not re.fullmatch(r"inherit|haiku|sonnet|opus|fable|claude-[\w.-]+", str(model)):
        draft.note("`model` is not carried over")
        del draft.fields["model"]


def inert_variables(draft: Draft) -> None:
    """The same meaning in a shell (capitals, digits) or in JavaScript and Terraform (the rest)."""

    def inert(found: re.Match[str]) -> str:
        name = found[1]
        return f"${{{name}:-}}" if name == name.upper() else f"${{ {name} }}"

    if not draft.is_going_back and re.search(VARIABLE, draft.body):
        draft.body = re.sub(VARIABLE, inert, draft.body)
        draft.note("`${NAME}` would stop it, so it is written `${NAME:-}` or `${ name }`")


def list_every_tool(draft: Draft) -> None:
    """An agent with no list has been seen to get no tools that write."""
    if draft.fields["tools"] is None and not draft.is_going_back:
        draft.fields["tools"] = list(draft.target.spec.tools)


def needs_a_tool(draft: Draft) -> None:
    if draft.fields["tools"] == [] and not draft.is_going_back:
        raise LeftOut(f"has no tool that {draft.target.spec.title} has, and an empty list is no limit there")


def needs_a_body(draft: Draft) -> None:
    """An agent with next to no text is dropped."""
    if len(draft.body) < SHORTEST_BODY and not draft.is_going_back:
        draft.body = f"You are {draft.item.name}: {draft.item.description}\n\n{draft.body}".strip()


def checked_values(draft: Draft) -> None:
    """One value of the wrong type in one agent stops the whole program."""
    for key, (pattern, convert) in VALID_VALUES.items():
        value = draft.fields.get(key)
        if value is None:
            continue
        if re.fullmatch(pattern, str(value), re.ASCII):
            draft.fields[key] = convert(value)
        else:
            draft.note(f"`{key}` is not carried over")
            del draft.fields[key]


def inert_shell(draft: Draft) -> None:
    """It runs whatever stands in !`...` without asking, even after a word."""
    if not draft.is_going_back:
        draft.body = draft.body.replace("!`", "! `")


def user_trigger(draft: Draft) -> None:
    """A skill is hidden by a list of who may start it."""
    if draft.fields.pop("disable-model-invocation", None):
        draft.fields["triggers"] = ["user"]


def read_only_in_plugin(draft: Draft) -> None:
    """A plugin's loader reads only this spelling."""
    if draft.fields.get("readonly") and not draft.target.project:
        draft.fields["permissionMode"] = "readonly"


def break_up_expansions(draft: Draft) -> None:
    """There is no escape for `@{`, `!{` or `{{args}}`, but an empty `!{}` expands to nothing and breaks them up."""
    if not draft.is_going_back and any(sign in draft.body for sign in ("@{", "!{", "@$", "!$", "{{")):
        draft.body = re.sub(r"[@!](?=\{|\$ARGUMENTS)|\{(?=\{args\}\})", r"\g<0>!{}", draft.body)


def quote_mentions(draft: Draft) -> None:
    """Outside backticks, any @word is taken for an import and replaced by an error."""
    code_or_mention = r"(?s)(`{1,16}).*?\1|(?<!\S)(@[A-Za-z./](?:[\w./@-]*[\w/])?)"
    if re.search(r"@(?<!\S@)", draft.body):  # most are within an address, and this search can skip ahead
        draft.body = re.sub(code_or_mention, lambda found: f"`{found[2]}`" if found[2] else found[0], draft.body)


def named_variables(draft: Draft) -> None:
    """It expands no ${NAME}, and has keys that name variables instead. `from_named_variables` reads them."""
    fields = draft.fields
    for name, value in fields.pop("env", {}).items():
        if value == f"${{{name}}}":
            fields.setdefault("env_vars", []).append(name)
        else:
            fields.setdefault("env", {})[name] = value
    for name, value in fields.pop("http_headers", {}).items():
        if token := _bearer_token(name, value):
            fields["bearer_token_env_var"] = token
        elif variable := re.fullmatch(VARIABLE, value):
            fields.setdefault("env_http_headers", {})[name] = variable[1]
        else:
            fields.setdefault("http_headers", {})[name] = value
    is_for_its_shell = draft.is_going_back and str(fields.get("command")).endswith("sh")
    if "${" in str(fields | {"args": []} if is_for_its_shell else fields):
        raise not_expanded(draft.target)


def not_expanded(target: Target) -> LeftOut:
    return LeftOut(f"needs a variable expanded where {target.spec.title} expands none")


def _bearer_token(header: str, value: str) -> str:
    """The name of the variable that holds it, if that is all that the header is."""
    found = re.fullmatch(f"Bearer {VARIABLE}", value)
    return found[1] if found and header.lower() == "authorization" else ""


def from_named_variables(fields: dict[str, Any]) -> None:
    passed, named = fields.pop("env_vars", []), fields.pop("env_http_headers", {})
    if not isinstance(passed, list) or not all(isinstance(name, str) for name in passed):
        raise ValueError("`env_vars` must be a list of names")
    if not isinstance(named, dict):
        raise ValueError("headers must be a JSON object")
    headers = {header: f"${{{name}}}" for header, name in named.items()}
    if name := fields.pop("bearer_token_env_var", None) or fields.pop("bearerTokenEnvVar", None):
        headers["Authorization"] = f"Bearer ${{{name}}}"
    for key, more in (("env", {name: f"${{{name}}}" for name in passed}), ("headers", headers)):
        if more:
            fields[key] = more | fields.get(key, {})


def env_prefix(draft: Draft) -> None:
    """${NAME} is written ${env:NAME}."""
    text = json.dumps(draft.fields)
    if re.search(r"\$\{\w+:-", text):
        draft.note(f"gives a variable a default, which {draft.target.spec.title} is not documented to expand")
    draft.fields = json.loads(re.sub(r"\$\{(?!workspaceFolder|userHome|pathSeparator)(\w+)\}", r"${env:\1}", text))


def bare_variables(draft: Draft) -> None:
    """It expands $NAME too, which reading spells ${NAME}. And with no `type`, it tries each transport on a URL."""
    if draft.is_going_back and draft.fields.get("type") == "http":
        del draft.fields["type"]


def undocumented_variables(draft: Draft) -> None:
    if "${" in str(draft.fields):
        draft.note(f"refers to a variable, which {draft.target.spec.title} is not documented to expand")


def scopes_as_text(draft: Draft) -> None:
    oauth = draft.fields.get("oauth")
    for key in ("scope", "scopes"):
        if isinstance(oauth, dict) and isinstance(oauth.get(key), list):
            oauth[key] = " ".join(map(str, oauth[key]))


def scopes_need_a_client(draft: Draft) -> None:
    auth = draft.fields.get("auth")
    if not draft.is_going_back and isinstance(auth, dict) and "scopes" in auth and "CLIENT_ID" not in auth:
        raise LeftOut(
            f"would do more without its scopes, which {draft.target.spec.title} takes only with a client's id"
        )


def bearer_variable(draft: Draft) -> None:
    """The one variable that it reads is a bearer token's."""
    for name, value in draft.fields.pop("headers", {}).items():
        if token := _bearer_token(name, value):
            draft.fields["bearerTokenEnvVar"] = token
        elif "${" in value:
            raise not_expanded(draft.target)
        else:
            draft.fields.setdefault("headers", {})[name] = value


def always_args(draft: Draft) -> None:
    if "command" in draft.fields:
        draft.fields.setdefault("args", [])


def exec_with_args(draft: Draft) -> None:
    """`args` count only beside `exec`."""
    if "args" in draft.fields and "command" in draft.fields:
        draft.fields["exec"] = draft.fields.pop("command")


def whole_seconds(draft: Draft) -> None:
    """A fraction in one timeout makes it drop every hook of the file."""
    if "timeout" in draft.fields:
        draft.fields["timeout"] = math.ceil(draft.fields["timeout"])


def short_timeouts(draft: Draft) -> None:
    """So does a longer one."""
    if draft.fields.get("timeout", 0) > LONGEST_TIMEOUT:
        draft.note(f"its timeout is cut to {LONGEST_TIMEOUT} seconds")
        draft.fields["timeout"] = LONGEST_TIMEOUT


def strict_list(draft: Draft) -> None:
    """And so does any entry that is not quite a hook."""
    file = draft.target.paths["hook"]
    listed = draft.target.config(file).get("hooks")
    for entry in listed if isinstance(listed, list) else ():
        if not isinstance(entry, dict) or not NEEDED_KEYS <= entry.keys() <= NEEDED_KEYS | {"matcher", "timeout"}:
            raise LeftOut(f"would not run: one of your hooks in {file} has keys for which it drops them all")


def _by_name(*quirks: Callable[[Draft], None]) -> dict[str, Callable[[Draft], None]]:
    return {quirk.__name__.replace("_", "-"): quirk for quirk in quirks}


QUIRKS = {
    "agent": _by_name(
        claude_models, inert_variables, list_every_tool, needs_a_tool, needs_a_body, checked_values, read_only_in_plugin
    ),
    "command": _by_name(claude_models, break_up_expansions, inert_shell, user_trigger),
    "instructions": _by_name(quote_mentions),
    "server": _by_name(
        named_variables,
        env_prefix,
        bare_variables,
        undocumented_variables,
        scopes_as_text,
        scopes_need_a_client,
        bearer_variable,
        always_args,
    ),
    "hook": _by_name(exec_with_args, whole_seconds, short_timeouts, strict_list),
}
