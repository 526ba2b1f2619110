"""Arguments that the graph supplies, which a model can neither see nor set."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, get_args, get_origin

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager, BaseRunManager
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId
from langchain_core.tools.base import get_all_basemodel_annotations
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime

from forethought.errors import ConfigurationError
from forethought.tools.functions import function_of
from forethought.tools.hints import hints_of, signature_of

Source = Callable[[ToolRuntime[Any, Any]], Any]
ABSENT = object()
_CALLBACK_TYPES = (BaseCallbackHandler, BaseCallbackManager, BaseRunManager)


def injected_parameters(tool: BaseTool) -> dict[str, Source]:
    """Either the function or the schema can mark one. The other may call it `Any`."""
    hints = [*hints_of(function_of(tool) or tool._run).items()]
    if isinstance(tool.args_schema, type):
        hints += get_all_basemodel_annotations(tool.args_schema).items()
    sources = ((name, _source(tool.name, hint)) for name, hint in hints if name != "return")
    return {name: source for name, source in sources if source}


def is_injected(hint: Any) -> bool:
    return _source("", hint) is not None


def supplied_parameters(
    function: Callable[..., Any], shown: Collection[str] = ()
) -> dict[str, str]:
    """What LangChain supplies, by parameter: "config", "callbacks" or "run_manager".

    The last two go by their names, unless the type, or with none the schema `shown`, says
    that the parameter is the model's to give.
    """
    hints, supplied = hints_of(function), {}
    for name, parameter in signature_of(function).parameters.items():
        hint = hints.get(name, Any)
        hint = get_args(hint)[0] if get_origin(hint) is Annotated else hint
        if hint in (RunnableConfig, RunnableConfig | None):
            supplied[name] = "config"
        elif name in ("callbacks", "run_manager") and parameter.kind is not parameter.VAR_KEYWORD:
            has_own_default = (
                parameter.default is not None and parameter.default is not parameter.empty
            )
            is_untyped = hint in (Any, Any | None, object) and not has_own_default
            if (is_untyped and name not in shown) or _is_for_callbacks(hint):
                supplied[name] = name
    return supplied


def _is_for_callbacks(hint: Any) -> bool:
    if isinstance(hint, type) and issubclass(hint, _CALLBACK_TYPES):
        return True
    return any(map(_is_for_callbacks, get_args(hint)))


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
            name = getattr(mark, "field", "")
            return lambda runtime: runtime.state.get(name, ABSENT) if name else runtime.state
        if is_a(mark, InjectedStore):
            return store
        if is_a(mark, InjectedToolCallId):
            return lambda runtime: runtime.tool_call_id
        if is_a(mark, InjectedToolArg):
            return lambda runtime: ABSENT
    return _source(tool_name, get_args(hint)[0])


def injected_values(
    sources: Mapping[str, Source], runtime: ToolRuntime[Any, Any]
) -> dict[str, Any]:
    values = {name: source(runtime) for name, source in sources.items()}
    return {name: value for name, value in values.items() if value is not ABSENT}
