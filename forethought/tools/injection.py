"""Arguments that the graph supplies, which a model can neither see nor set."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId
from langchain_core.tools.base import get_all_basemodel_annotations
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime

from forethought.errors import ConfigurationError
from forethought.tools.options import function_of

Source = Callable[[ToolRuntime[Any, Any]], Any]
ABSENT = object()


def injected_parameters(tool: BaseTool) -> dict[str, Source]:
    hints: dict[str, Any] = {}
    with suppress(Exception):  # a name that exists only for type checkers
        hints |= get_type_hints(function_of(tool) or tool._run, include_extras=True)
    if isinstance(tool.args_schema, type):
        hints |= get_all_basemodel_annotations(tool.args_schema)
    sources = {name: _source(tool.name, hint) for name, hint in hints.items() if name != "return"}
    return {name: source for name, source in sources.items() if source}


def _source(tool_name: str, hint: Any) -> Source | None:
    def is_a(mark: object, kind: type) -> bool:
        return isinstance(mark, kind) or (isinstance(mark, type) and issubclass(mark, kind))

    def store(runtime: ToolRuntime[Any, Any]) -> Any:
        if runtime.store is None:
            raise ConfigurationError(f"The tool {tool_name} needs a store: pass store=...")
        return runtime.store

    if is_a(get_origin(hint) or hint, ToolRuntime):
        return lambda runtime: runtime
    if get_origin(hint) is not Annotated:
        return next(filter(None, (_source(tool_name, part) for part in get_args(hint))), None)
    for mark in get_args(hint)[1:]:
        if is_a(mark, InjectedState):
            return _state_field(getattr(mark, "field", None))
        if is_a(mark, InjectedStore):
            return store
        if is_a(mark, InjectedToolCallId):
            return lambda runtime: runtime.tool_call_id
        if is_a(mark, InjectedToolArg):
            return lambda runtime: ABSENT
    return _source(tool_name, get_args(hint)[0])


def _state_field(name: str | None) -> Source:
    return lambda runtime: runtime.state.get(name, ABSENT) if name else runtime.state


def injected_values(
    sources: Mapping[str, Source], runtime: ToolRuntime[Any, Any]
) -> dict[str, Any]:
    values = {name: source(runtime) for name, source in sources.items()}
    return {name: value for name, value in values.items() if value is not ABSENT}
