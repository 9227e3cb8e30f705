"""Skills: a folder with a SKILL.md, in every assistant."""

from typing import Any

from agent_assistant.assistants.dialects import syntax
from agent_assistant.assistants.dialects.fields import carried_keys
from agent_assistant.assistants.dialects.header import Header
from agent_assistant.assistants.known import spec_among
from agent_assistant.assistants.target import Target
from agent_assistant.assistants.wanted import File, Output
from agent_assistant.content.items import Skill


def read(header: Header, path: str, shared: dict[str, Any]) -> Skill:
    written = header.as_written("metadata") if shared.get("origin") else {}
    metadata = header.take("metadata")
    metadata = {str(key): str(value) for key, value in metadata.items()} if isinstance(metadata, dict) else {}
    return Skill(**shared, metadata=metadata, extra=header.rest, as_written=written)


def folder_of(skill: Skill, target: Target) -> str:
    namer = spec_among(other, target.peers) if (other := target.spec.skill.folders_as) else target.spec
    return f"{target.paths['skill']}/{namer.skill_name(skill.name)}"


def write(skill: Skill, target: Target) -> list[Output]:
    name = target.spec.skill_name(skill.name)
    header = {"name": name, "description": syntax.short_description(skill, target), **carried_keys(skill, target)}
    if "argument-hint" in header:
        header["argument-hint"] = str(header["argument-hint"] or "") or None
    if skill.origin == target.name:
        header |= skill.as_written
    folder, assets = folder_of(skill, target), []
    for asset in skill.assets:
        if (data := asset.read()) is not None:
            assets.append(File(f"{folder}/{asset.path}", data, asset.executable))
    return files(folder, header, skill.body, assets, target)


def files(folder: str, header: dict[str, Any], body: str, assets: list[File], target: Target) -> list[Output]:
    outputs: list[Output] = [File(f"{folder}/SKILL.md", syntax.dump("markdown", "skill", header, body)), *assets]
    if header.get("disable-model-invocation"):
        for path, text in target.spec.skill.hidden_by.items():
            if all(asset.path != f"{folder}/{path}" for asset in assets):
                outputs.append(File(f"{folder}/{path}", text.encode()))
    return outputs
