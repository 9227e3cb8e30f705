"""The entry in a config file that makes an assistant read our folder of rules."""

from pathlib import Path

from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import Part, list_entry


def entries_for_rules(target: Target) -> list[Part]:
    register = target.spec.rule.listed_in
    files = (register.project if target.project else register.user) if register else ()
    if not register or not files:
        return []
    file = next((file for file in files if register.key in target.config(file)), files[-1])
    glob = f"{_folder(target)}/*{target.spec.rule.extension}"
    return [list_entry(file, (register.key,), glob, target.spec.config_seed)]


def _folder(target: Target) -> str:
    """In a form that holds on another machine."""
    if target.project:
        return target.paths["rule"]
    folder = target.root / target.paths["rule"]
    if folder.is_relative_to(Path.home()):
        return f"~/{folder.relative_to(Path.home()).as_posix()}"
    return folder.as_posix()
