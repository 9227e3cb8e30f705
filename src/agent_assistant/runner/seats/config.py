"""The user's settings: a seat for each role, and each seat's own options."""

from agent_assistant.base.errors import UsageError, unknown
from agent_assistant.runner.seats.config_file import Option, config_path, store, stored
from agent_assistant.runner.seats.registry import SEATS, parse_seat

ROLES = ("lead", "executor", "reviewer", "adversary", "defender")
SEAT_KEYS = (*ROLES, "default")
ROLE_OPTIONS = {f"seats.{name}": Option(f"seats.{name}", lambda text: str(parse_seat(text))) for name in SEAT_KEYS}


def all_options() -> dict[str, Option]:
    """By key. This imports every seat."""
    return ROLE_OPTIONS | {option.key: option for kind in SEATS.values() for option in kind.OPTIONS}


def load_values() -> dict[str, str]:
    """Every setting by its dotted key. A misspelt key is an error, as the code could otherwise go to a default."""
    values = stored()
    try:
        return {key: _option(key).checked(value) for key, value in values.items()}
    except UsageError as error:
        raise UsageError(f"{config_path()}: {error}") from None


def configured_seats() -> dict[str, str]:
    values = load_values()
    return {name: values[key] for name in SEAT_KEYS if (key := f"seats.{name}") in values}


def set_value(key: str, value: str) -> str:
    """`key` is that of an option, or a role's name alone. Returns the value as it was stored."""
    key = full_key(key)
    value = _option(key).checked(value)
    store(key, value)
    return value


def unset_value(key: str) -> bool:
    """Returns whether it was set."""
    key = full_key(key)
    was_set = key in stored()
    if was_set:
        store(key, None)
    return was_set


def full_key(key: str) -> str:
    key = key.strip().lower()
    return _option(f"seats.{key}" if key in SEAT_KEYS else key).key


def _option(key: str) -> Option:
    options = ROLE_OPTIONS if key in ROLE_OPTIONS else all_options()
    if key not in options:
        raise unknown("setting", key, options)
    return options[key]
