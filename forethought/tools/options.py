"""Say how a tool may be run, and what it returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from langchain_core.tools import BaseTool
from pydantic import TypeAdapter

from forethought.errors import ConfigurationError
from forethought.tools.factories import require_flags, require_seconds
from forethought.tools.functions import copy_of, function_of
from forethought.tools.hints import accept_typed_dicts
from forethought.tools.schemas import Schema, standardized

T = TypeVar("T", bound=BaseTool | Callable[..., Any])


def tool_options(
    *,
    read_only: bool | None = None,
    timeout: float | None = None,
    returns: Any = None,
    binds: Mapping[str, str] | None = None,
    arithmetic: bool | None = None,
    passages: bool | None = None,
) -> Callable[[T], T]:
    """Declare how a function or a tool may be run. The options are kept in its `metadata`.

    Args:
        read_only: The tool changes nothing, so it is safe to repeat and to run beside others.
        timeout: Seconds for one attempt, in place of `Limits.tool_timeout`.
        returns: The result's JSON Schema or type, for planners, in place of a return annotation.
        binds: Such as `{"sql": "parameters"}`. A result that a plan writes into the first
            argument becomes a `:name` there, and its value goes into the second.
        arithmetic: The tool works out an expression. A result that a plan writes into it stays
            one operand: `#E1 ** 2` with -3 is `(-3) ** 2`.
        passages: The tool finds or reads text. A small planner then has each fact read out of it.

    Returns:
        A decorator. It gives a marked copy, and leaves the original as it is.

    Example:
        >>> @tool_options(read_only=True, timeout=5)
        ... def stock(item: str) -> int:
        ...     "How many are in stock."
        ...     return STOCK[item]
    """
    if timeout is not None:
        require_seconds(timeout=timeout)
    flags = {"read_only": read_only, "arithmetic": arithmetic, "passages": passages}
    require_flags(**{name: flag for name, flag in flags.items() if flag is not None})
    if not isinstance(binds, Mapping | None):
        raise ConfigurationError(f'binds must be like {{"sql": "parameters"}}, not {binds!r}.')
    try:
        schema = None if returns is None else result_schema(returns)
    except Exception as error:
        raise ConfigurationError(
            f"returns must be a JSON Schema or a type that has one, not {returns!r}."
        ) from error
    given = {**flags, "timeout": timeout, "returns": schema, "binds": binds}

    def decorate(target: T) -> T:
        metadata = {**metadata_of(target), **{k: v for k, v in given.items() if v is not None}}
        if isinstance(target, BaseTool):
            return cast(T, target.model_copy(update={"metadata": metadata}))
        marked = copy_of(target)
        marked.metadata = metadata
        return cast(T, marked)

    return decorate


def result_schema(declared: Any) -> Schema:
    """The JSON Schema of a result that is declared by one, or by a type."""
    if not isinstance(declared, dict):
        accept_typed_dicts(declared)
        declared = TypeAdapter(declared).json_schema(mode="serialization", by_alias=False)
    schema: Schema = standardized(declared)
    return schema


def metadata_of(target: object) -> dict[str, Any]:
    """A tool's metadata, with its function's: `@tool` above `@tool_options` leaves it there."""
    found = (getattr(holder, "metadata", None) for holder in (function_of(target), target))
    return {key: value for data in found if isinstance(data, dict) for key, value in data.items()}
