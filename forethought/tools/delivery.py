"""Hand a tool's function each of its arguments, and note what it returns."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection
from inspect import Parameter
from typing import Any

from langchain_core.callbacks import CallbackManagerForToolRun
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, StructuredTool, Tool
from pydantic import BaseModel

from forethought.errors import ConfigurationError
from forethought.tools.current_call import current_call
from forethought.tools.hints import signature_of
from forethought.tools.injection import injected_parameters, supplied_parameters
from forethought.tools.parameters import SignatureSchema


def delivering(tool: BaseTool, metadata: dict[str, Any], shown: Collection[str]) -> BaseTool:
    """A copy of `tool` that calls its function directly. `shown` are the model's arguments.

    `StructuredTool` would keep an argument named `config` for itself, and a `ToolMessage` keeps
    only the text of a result.
    """
    blocking, awaiting = (_Delivery(tool, function, shown) for function in _functions(tool))

    def note(value: Any) -> Any:
        if call := current_call.get():
            call.returned[:] = [value]
        return value

    def run(*args: Any, **kwargs: Any) -> Any:
        return note(blocking.call(args, kwargs))

    async def arun(*args: Any, **kwargs: Any) -> Any:
        return note(await awaiting.call(args, kwargs))

    copy = tool.model_copy(update={"metadata": metadata or None})
    vars(copy).update(_injected_args_keys=tool._injected_args_keys)
    vars(copy).update(_run=blocking.asking(run), _arun=awaiting.asking(arun))
    return copy


def _functions(tool: BaseTool) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """The sync and the async form. One that the tool lacks is never called."""
    kind: Any = type(tool)
    blocking: Any = tool.func if kind._run is StructuredTool._run else tool._run  # type: ignore[attr-defined]
    awaiting: Any = tool.coroutine if kind._arun is StructuredTool._arun else tool._arun  # type: ignore[attr-defined]
    if kind._arun is BaseTool._arun:
        awaiting = None
    return blocking or awaiting or tool._run, awaiting or blocking or tool._arun


class _Delivery:
    def __init__(
        self, tool: BaseTool, function: Callable[..., Any], shown: Collection[str]
    ) -> None:
        self._function, self._schema = function, tool.args_schema
        self._parameters = signature_of(function).parameters
        # A single-input `Tool` takes its argument by position, so no name can clash.
        shown = () if isinstance(tool, Tool) else shown
        self._supplied = supplied_parameters(function, shown)
        self._injected = injected_parameters(tool)
        for name in (*self._supplied, *_receiver(function)):
            if name in shown:
                raise ConfigurationError(
                    f"The tool {tool.name} cannot be given its argument {name!r}: its function "
                    "has a parameter of that name for another purpose. Rename one of them."
                )

    def asking(self, wrapper: Any) -> Any:
        """LangChain reads from a function's signature and hints what else to pass to it."""
        hints = {"config": RunnableConfig, "run_manager": CallbackManagerForToolRun}
        asked = {name: hints[what] for name, what in self._supplied.items() if what in hints}
        wrapper.__annotations__ = asked
        wrapper.__signature__ = inspect.Signature(
            [Parameter(name, Parameter.KEYWORD_ONLY) for name in asked]
        )
        return wrapper

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if "callbacks" in self._supplied:
            kwargs["callbacks"] = ensure_config().get("callbacks")
        if isinstance(self._schema, SignatureSchema):
            hidden = {*self._supplied, *self._injected}
            own = {name: kwargs.pop(name) for name in list(kwargs) if name not in hidden}
            kwargs |= self._schema.model.model_validate(own).root
        elif isinstance(self._schema, type) and issubclass(self._schema, BaseModel):
            kwargs |= self._lost(self._schema, kwargs)
        args = args or self._by_position(kwargs)
        return self._function(*args, **kwargs)

    def _lost(self, model: type[BaseModel], kwargs: dict[str, Any]) -> dict[str, Any]:
        """LangChain omits two fields' defaults, and gives a method for an extra named `json`."""
        lost = {
            name: field.get_default(call_default_factory=True)
            for name, field in model.model_fields.items()
            if name in ("args", "kwargs") and name not in kwargs and self._is_named(name)
        }
        for name, value in kwargs.items():
            if inspect.ismethod(value) and isinstance(value.__self__, model):
                lost[name] = (value.__self__.model_extra or {}).get(name, value)
        return lost

    def _is_named(self, name: str) -> bool:
        variable = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        return name in self._parameters and self._parameters[name].kind not in variable

    def _by_position(self, kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """Take out of `kwargs` the arguments that cannot be passed by name."""
        kinds = {name: parameter.kind for name, parameter in self._parameters.items()}
        last: Any = Parameter.POSITIONAL_ONLY
        rest: Any = ()
        for name, kind in kinds.items():
            is_ours = isinstance(self._schema, SignatureSchema)
            if is_ours and kind is Parameter.VAR_POSITIONAL and name in kwargs:
                last, rest = Parameter.POSITIONAL_OR_KEYWORD, kwargs.pop(name)
        leading = []
        for name, parameter in self._parameters.items():
            if parameter.kind <= last:
                leading.append(kwargs.pop(name, parameter.default))
                if leading[-1] is parameter.empty:
                    raise TypeError(f"the required argument {name} is missing")
        return (*leading, *rest)


def _receiver(function: Callable[..., Any]) -> list[str]:
    """A method's `self`, unless it is positional-only and so leaves its name free."""
    if not inspect.ismethod(function):
        return []
    first = list(signature_of(function.__func__).parameters.values())[:1]
    return [each.name for each in first if each.kind is Parameter.POSITIONAL_OR_KEYWORD]
