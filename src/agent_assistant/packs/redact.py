"""Secrets in a server's settings become references to environment variables. In doubt, a value is a secret."""

import re
from typing import Any

SECRET_NAME = r"[\w-]*(?:key|token|secret|pass|pwd|auth|credential|cookie|session|dsn|(?<![a-z])pat\b)[\w-]*"
HARMLESS_VALUE = re.compile(r"(?i)true|false|\d{1,5}|debug|info|warn(ing)?|error|production|development|localhost|")
REFERENCE = r"\$(?:\{\w+\}|(?-i:[A-Z_][A-Z0-9_]*))"
# Keys that their makers mark, which can be told from prose and code.
MARKED_KEY = re.compile(
    rb"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_live_|AIza|hf_|npm_)(?=[A-Za-z_-]{0,40}\d)[\w-]{20}"
    rb"|\bAKIA(?!\w{9}EXAMPLE)[A-Z0-9]{16}"
)
INSIDE_TEXT = re.compile(
    rf"""(?ix)
      (?<=://)(?!{REFERENCE}@)[^/\s]+(?=@)                     # user:password in a URL
    | (?P<name>
          \b(?:bearer|basic|authorization:\s?token)\s
        | \b{SECRET_NAME}"?\s?[=:]\s?["']? | --{SECRET_NAME}\s["']? | (?<!\S)(?:-u|--user)\s["']?(?=[^\s:]+:)
        | (?<!\S)(?:-e|--env)\s\w+=["']? | [?&]\w+=(?=[^\s&"']{{8}})
      )(?!bearer\s|basic\s|token\s|//|{REFERENCE}(?![^\s&"']))
       (?:(?<=")[^"]+ | (?<=')[^']+ | [^\s&"']+)
    | (?<![\w${{-])(?=[\w-]*\d)(?=[\w-]*[a-z])(?=[\w-]*[a-z0-9]{{12}})[\w-]{{20,}}    # looks like a token
    """
)


def _is_secret_argument(flag: str, arg: str) -> bool:
    is_flag_port_or_package = re.fullmatch(r"-.*|\d{1,5}|@[\w./@-]+", arg)
    is_login = flag in ("-u", "--user") and ":" in arg
    return is_login or (bool(re.fullmatch(f"(?i)-{SECRET_NAME}|-[kp]", flag)) and not is_flag_port_or_package)


class Redactor:
    def __init__(self) -> None:
        self.variables: list[str] = []  # those that the user now has to set
        self._values: dict[str, str] = {}

    def server(self, name: str, settings: dict[str, Any]) -> dict[str, Any]:
        clean: dict[str, Any] = {key: settings[key] for key in ("type", "command", "url") if key in settings}
        for key in {"command", "url"} & clean.keys():
            clean[key] = self.text(name, clean[key])
        if args := [str(arg) for arg in settings.get("args", [])]:
            clean["args"] = [self._argument(name, flag, arg) for flag, arg in zip(["", *args], args, strict=False)]
        if env := settings.get("env"):
            clean["env"] = {key: self._setting(key, key, value) for key, value in env.items()}
        if headers := settings.get("headers"):
            clean["headers"] = {key: self._setting(f"{name}_{key}", key, value) for key, value in headers.items()}
        return clean

    def text(self, owner: str, text: str) -> str:
        def reference(found: re.Match[str]) -> str:
            label = found["name"] or ""
            return label + self._whole(f"{owner}_{label or 'secret'}", found[0][len(label) :])

        return INSIDE_TEXT.sub(reference, text)

    def finds_secret(self, data: bytes) -> bool:
        """Whether a file holds a marked key, or a secret that was taken out of the settings."""
        known = (value for name, value in self._values.items() if re.fullmatch(f"(?i){SECRET_NAME}", name))
        return bool(MARKED_KEY.search(data)) or any(len(value) > 5 and value.encode() in data for value in known)

    def _argument(self, owner: str, flag: str, arg: str) -> str:
        if flag in ("-e", "--env", "-H", "--header") and (found := re.fullmatch(r"([\w-]+)(=|: ?)(.+)", arg)):
            return found[1] + found[2] + self._setting(f"{owner}_{found[1]}", found[1], found[3])
        return self._whole(f"{owner}_{flag}", arg) if _is_secret_argument(flag, arg) else self.text(owner, arg)

    def _setting(self, variable: str, key: str, value: str) -> str:
        if HARMLESS_VALUE.fullmatch(value) and not re.fullmatch(f"(?i){SECRET_NAME}", key):
            return value
        scheme = re.match(r"(?i)(?:bearer|basic|token) +|", value)
        prefix = scheme[0] if scheme else ""
        return prefix + self._whole(variable, value[len(prefix) :])

    def _whole(self, variable: str, value: str) -> str:
        if found := re.fullmatch(r"\$\{(\w+)(?::-.*)?\}|\$([A-Z_][A-Z0-9_]*)", value):
            return f"${{{found[1] or found[2]}}}"  # a default could itself be the secret
        variable = re.sub(r"[\W_]+", "_", variable).strip("_").upper()
        while self._values.setdefault(variable, value) != value:
            variable += "_2"
        if variable not in self.variables:
            self.variables.append(variable)
        return f"${{{variable}}}"
