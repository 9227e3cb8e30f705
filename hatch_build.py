"""Compiles the built-in templates and specs into the wheel, which saves every command a sixth of its time."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileData(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":  # whose templates may be edited
            return
        sys.path.insert(0, str(Path(self.root, "src")))
        from agent_assistant.assistants import known
        from agent_assistant.base.locations import COMPOSED
        from agent_assistant.content.read import compose

        self.folder = TemporaryDirectory()
        compose.compile_built_in(str(Path(self.folder.name, compose.COMPILED.name)))
        compose.compose_built_in_agents(Path(self.folder.name, COMPOSED.name))
        specs = msgspec.json.encode(known.built_in())
        Path(self.folder.name, known.COMPILED.name).write_bytes(specs)
        for compiled in Path(self.folder.name).iterdir():
            build_data["force_include"][str(compiled)] = f"agent_assistant/{compiled.name}"
