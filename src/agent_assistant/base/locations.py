"""Our own folders. Looking one up never creates it."""

from pathlib import Path

APP = "agent-assistant"

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the data folders inside the package; a checkout has them at its top.
_DATA = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]
TEMPLATES = _DATA / "templates"
COMPOSED = _DATA / "templates-composed"  # only in a wheel: the agents as Jinja makes them, so a run can do without it
CODE_ASSISTANTS = _DATA / "code_assistants"


def shown(path: Path) -> str:
    """As the user knows it. A pack's path has no links left in it, and the home may be one."""
    home = Path.home()
    if path.is_relative_to(home) or path.is_relative_to(home := home.resolve()):
        return f"~/{path.relative_to(home).as_posix()}"
    return str(path) if path.is_absolute() else path.as_posix()


def config_folder() -> Path:
    from platformdirs import user_config_path

    return user_config_path(APP, appauthor=False)


def data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path(APP, appauthor=False)
