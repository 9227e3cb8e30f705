"""Jinja composition of `.j2` files."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError

from agent_assistant.base.errors import Failure
from agent_assistant.content.read.tree import Tree

MAX_TEMPLATE = 100_000  # compiling is slow, and comes before the other limits apply


class Composer:
    def __init__(self, trees: list[Tree], agent: Callable[[str], Any], *, trusted: bool) -> None:
        """Templates are looked up in each tree in turn. Those that are not our own run in a sandbox."""
        self._trees = trees
        self._environment = (Environment if trusted else _sandbox())(
            loader=FunctionLoader(self._source),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
            optimized=False,  # folding constants would run a template's expressions before the limits apply
        )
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


def _sandbox() -> type[Environment]:
    from agent_assistant.content.read.sandbox import Sandbox

    return Sandbox
