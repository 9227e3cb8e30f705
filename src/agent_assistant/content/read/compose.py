"""Jinja composition of `.j2` files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import (
    BaseLoader,
    Environment,
    FileSystemLoader,
    FunctionLoader,
    ModuleLoader,
    StrictUndefined,
    TemplateNotFound,
    TemplateSyntaxError,
)

from agent_assistant.base.errors import Failure
from agent_assistant.base.locations import TEMPLATES
from agent_assistant.content.read.tree import Tree

MAX_TEMPLATE = 100_000  # compiling is slow, and comes before the other limits apply
OPTIONS: dict[str, Any] = {
    "undefined": StrictUndefined,
    "trim_blocks": True,
    "lstrip_blocks": True,
    "keep_trailing_newline": True,
    "auto_reload": False,
    "optimized": False,  # folding constants would run a template's expressions before the limits apply
}
# Only a wheel has this. It is of no use with another version of Jinja than the one that made it.
COMPILED = TEMPLATES.with_name(f"templates-for-jinja-{jinja2.__version__}")


class Composer:
    def __init__(self, trees: list[Tree], agent: Callable[[str], Any], *, trusted: bool) -> None:
        """Templates are looked up in each tree in turn. Those that are not our own run in a sandbox."""
        self._trees = trees
        loader: BaseLoader = FunctionLoader(self._source)
        if trusted and COMPILED.is_dir():
            loader = ModuleLoader(COMPILED)
        self._environment = (Environment if trusted else _sandbox())(loader=loader, **OPTIONS)
        self._environment.globals["agent"] = agent

    def _source(self, name: str) -> str | None:
        text = next((tree.text(name) for tree in self._trees if name in tree.sizes), None)
        if text and len(text) > MAX_TEMPLATE:
            raise Failure(f"the template {name} is over the limit of {MAX_TEMPLATE:,} characters")
        return text

    def compose(self, path: str, **variables: Any) -> str:
        try:
            return self._environment.get_template(path).render(variables)
        except Failure:
            raise
        except (MemoryError, RecursionError) as error:
            from agent_assistant.content.read.bounds import TOO_BIG

            raise Failure(TOO_BIG) from error
        except TemplateNotFound as error:
            raise Failure(f"the template {error.name} is not in the pack") from error
        except TemplateSyntaxError as error:
            raise Failure(f"line {error.lineno} of {error.name}: {error.message}") from error
        except Exception as error:  # an expression in a template can raise anything
            cause = str(error).replace("'dict object' has no attribute", "it needs the key")
            raise Failure(f"the template {path} failed: {cause}") from error


def compile_built_in(folder: str) -> None:
    environment = Environment(loader=FileSystemLoader(TEMPLATES), **OPTIONS)
    environment.compile_templates(folder, extensions=["j2"], zip=None, ignore_errors=False)


def compose_built_in_agents(folder: Path) -> None:
    """They need no variable, and no other item that a user could replace."""
    environment = Environment(loader=FileSystemLoader(TEMPLATES), **OPTIONS)
    (folder / "agents").mkdir(parents=True)
    for file in TEMPLATES.glob("agents/[!_]*.j2"):
        path = f"agents/{file.name}"
        (folder / path).write_bytes(environment.get_template(path).render().encode())


def _sandbox() -> type[Environment]:
    from agent_assistant.content.read.sandbox import Sandbox

    return Sandbox
