"""The names of files that exist to hold credentials. Every install of a pack asks, so this is quick to import."""

import re
from fnmatch import fnmatch, translate
from functools import cache

SECRET_FOLDERS = (".ssh", ".gnupg", ".aws")
KEY_STORES = (
    *("*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx"),
    *(".netrc", "_netrc", ".pgpass", ".htpasswd", ".git-credentials"),
)
KEY_FILES = ("*.key", "*.p8")
# Each is matched against every part of a path, so a folder of that name is secret with all that it holds.
SECRET_GLOBS = (
    *(".env*", "*.env"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.ppk"),
    *("*.tfstate", "*.tfstate.backup", ".npmrc", ".pypirc", "credentials.json"),
    *KEY_FILES,
    *KEY_STORES,
    *SECRET_FOLDERS,
)
SECRET_PATH_GLOBS = (*(f"**/{glob}" for glob in SECRET_GLOBS), *(f"**/{name}/**" for name in SECRET_FOLDERS))
_STARTS = tuple(glob.removesuffix("*") for glob in SECRET_GLOBS if glob.endswith("*"))
_ENDINGS = tuple(glob.removeprefix("*") for glob in SECRET_GLOBS if not glob.endswith("*"))
ABOUT_KEYS = r"(?i)id_[\w-]+\.(py|[jt]sx?|go|rs|rb|java|kt|c|h|cpp|cs|php|sh|ps1)"  # source code
ENV_FILE = r"(?i)\.env(rc|[._-].*)?|.*\.env|\.dev\.vars|\.flaskenv"
TEMPLATE = r"(?i)[._-](example|sample|template|tmpl|dist|defaults?)\b"


def is_secret(path: str) -> bool:
    """Whether the name is that of a file of credentials. `path` is relative to the project, with forward slashes."""
    return any(has_secret_name(name) and not re.fullmatch(ABOUT_KEYS, name) for name in path.split("/"))


def has_secret_name(name: str) -> bool:
    """Whether one of the globs fits. Most names are turned down without a pattern."""
    lower = name.lower()
    if name.isascii() and not lower.startswith(_STARTS) and not lower.endswith(_ENDINGS):
        return False
    return bool(_secret_name().match(name))


@cache
def _secret_name() -> re.Pattern[str]:
    return re.compile("|".join(map(translate, SECRET_GLOBS)), re.IGNORECASE)


def is_template(name: str) -> bool:
    return bool(re.search(TEMPLATE, name))


def is_env_file(name: str) -> bool:
    return bool(re.fullmatch(ENV_FILE, name)) and not is_template(name)


def is_key_store(name: str, data: bytes) -> bool:
    """Whether nothing in the file says where its secret starts and ends."""
    globs = KEY_STORES if b"-----BEGIN" in data else KEY_STORES + KEY_FILES
    return any(fnmatch(name.lower(), glob) for glob in globs)
