"""Where a stranger's templates run: in Jinja's sandbox, with every step held to the limits in `bounds`."""

from collections.abc import Callable, Iterable
from functools import wraps
from types import GeneratorType
from typing import Any

from jinja2 import Template, nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from agent_assistant.base.errors import Failure
from agent_assistant.content.read.bounds import TOO_BIG, bounded, check_step
from agent_assistant.content.read.tree import MAX_TEXT_BYTES


class _Generator(CodeGenerator):
    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        """The sandbox has no hook for `~`."""
        self.write("environment.concat(")
        self.visit(nodes.List(node.nodes), frame)
        self.write(")")


class _BoundedTemplate(Template):
    def render(self, *args: Any, **kwargs: Any) -> str:
        with bounded():
            text = super().render(*args, **kwargs)
        if len(text) > MAX_TEXT_BYTES:
            raise Failure(TOO_BIG)
        return text


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%", "+"})
    code_generator_class = _Generator
    template_class = _BoundedTemplate

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.filters = {name: _checked(name, function) for name, function in self.filters.items()}
        self.finalize = _checked("output", lambda value: value)

    def concat(self, parts: Iterable[Any]) -> str:
        parts = list(parts)
        check_step("~", parts)
        return "".join(map(str, parts))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        method = getattr(function, "__wrapped__", function)  # the sandbox wraps `format`
        subject = getattr(method, "__self__", None)
        args = _listed(args)
        check_step(getattr(method, "__name__", ""), [subject, *args, *kwargs.values()])
        return super().call(context, function, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        check_step(operator, [left, right])
        if operator in ("*", "**"):
            sizes = [abs(side) if isinstance(side, int | float) else len(side) for side in (left, right)]
            if sizes[0] * sizes[1] > MAX_TEXT_BYTES or (operator == "**" and sizes[1] > 64):
                raise Failure(TOO_BIG)
        return super().call_binop(context, operator, left, right)


def _checked(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    own = int(hasattr(function, "jinja_pass_arg"))  # Jinja gives some filters its context first

    @wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        args = _listed(args)
        check_step(name, [*args[own:], *kwargs.values()])
        return function(*args, **kwargs)

    return checked


def _listed(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """What `map` or `select` gives has no size until it is a list."""
    return tuple(list(value) if isinstance(value, GeneratorType) else value for value in values)
