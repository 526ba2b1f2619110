"""The function behind a tool, which can be a `functools.partial`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from forethought.errors import ConfigurationError
from forethought.tools.hints import hints_of, signature_of


def function_of(tool: object) -> Callable[..., Any] | None:
    return getattr(tool, "func", None) or getattr(tool, "coroutine", None)


def name_of(tool: Any) -> Any:
    """The name of a tool or a function. Anything else is taken to be a name itself."""
    inner = name_of(tool.func) if isinstance(tool, partial) else tool
    return getattr(tool, "name", None) or getattr(tool, "__name__", inner)


def bound_names(function: object) -> frozenset[str]:
    """The keywords that a partial has fixed, also behind a copy of it."""
    if isinstance(function, partial):
        return bound_names(function.func).union(function.keywords)
    inner = getattr(function, "__wrapped__", None)
    return bound_names(inner) if inner else frozenset()


def copy_of(function: Callable[..., Any]) -> Any:
    """A function that does the same. That of a partial has only the parameters left open."""

    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        return await function(*args, **kwargs)

    def blocking(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    copy: Any = awaiting if inspect.iscoroutinefunction(function) else blocking
    if not isinstance(function, partial):
        return wraps(function)(copy)
    inner = copy_of(function.func) if isinstance(function.func, partial) else function.func
    # A new partial: `update_wrapper` makes one show the signature of the whole function.
    try:
        signature = signature_of(partial(inner, *function.args, **function.keywords))
    except ValueError as error:
        raise ConfigurationError(
            f"The partial of {name_of(function)} cannot be a tool: {error.__cause__ or error}"
        ) from None
    left = {
        name: parameter
        for name, parameter in signature.parameters.items()
        if name not in function.keywords or parameter.kind is not parameter.KEYWORD_ONLY
    }
    wraps(inner)(copy)
    for name, value in vars(function).items():
        setattr(copy, name, value)
    copy.__name__ = str(name_of(function))
    copy.__wrapped__ = function
    copy.__signature__ = signature.replace(parameters=list(left.values()))
    written = {name: p.annotation for name, p in left.items() if p.annotation is not p.empty}
    copy.__annotations__ = written | hints_of(copy)
    return copy
