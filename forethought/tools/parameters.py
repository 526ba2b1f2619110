"""Read the parameters of a function whose signature LangChain gets wrong.

It drops or renames some names, cannot hold others, and takes `*rest` for an ordinary parameter.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Annotated, Any, NotRequired, Unpack, get_args, get_origin

import typing_extensions
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool, Tool
from langchain_core.utils import pydantic as langchain_models
from pydantic import BaseModel, ConfigDict, Field, RootModel
from pydantic.fields import FieldInfo
from typing_extensions import TypedDict

from forethought.tools.functions import function_of
from forethought.tools.hints import accept_typed_dicts, fields_of, hints_of, signature_of
from forethought.tools.injection import is_injected, supplied_parameters
from forethought.tools.schemas import referred_to

_RESERVED = ("args", "kwargs", "callbacks", "run_manager", "Config")
_UNPACK = (Unpack, typing_extensions.Unpack)
_NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)


class SignatureSchema(dict[str, Any]):
    """The JSON Schema of a function's parameters, with the `model` that checks and types them."""

    model: type[RootModel[Any]]


def is_misread(function: Callable[..., Any], *, is_method: bool = False) -> bool:
    """`is_method` is for a subclass's `_run`, whose `RunnableConfig` LangChain shows to a model."""
    supplied, hints = supplied_parameters(function), hints_of(function)
    return any(
        parameter.kind not in _NAMED
        or (supplied.get(name) == "config" and (is_method or hints[name] is not RunnableConfig))
        or (name not in supplied and _is_reserved(name))
        for name, parameter in signature_of(function).parameters.items()
    )


def _is_reserved(name: str) -> bool:
    return name in _RESERVED or name.startswith(("_", "v__")) or hasattr(BaseModel, name)


def with_true_schema(tool: BaseTool) -> BaseTool:
    """`tool`, or a copy whose schema is its function's signature, if LangChain misread that."""
    function = function_of(tool) or tool._run
    accept_typed_dicts(*hints_of(function).values())
    if isinstance(tool, Tool) or not _is_inferred(tool, function):
        return tool
    if not is_misread(function, is_method=not function_of(tool)):
        return tool
    fields = getattr(tool.args_schema, "model_fields", {})
    descriptions = {name: field.description for name, field in fields.items()}
    return tool.model_copy(update={"args_schema": signature_schema(function, descriptions)})


def _is_inferred(tool: BaseTool, function: Callable[..., Any]) -> bool:
    """Whether LangChain made the schema, from this function, and was asked to hide nothing."""
    model: Any = tool.args_schema
    if model is None:
        shown = type(tool).get_input_schema, type(tool).tool_call_schema
        return shown == (BaseTool.get_input_schema, BaseTool.tool_call_schema)
    is_langchains = getattr(model, "__module__", None) == langchain_models.__name__
    if not (type(tool)._run is StructuredTool._run and is_langchains):
        return False
    fields = {name for name in model.model_fields if not name.startswith("v__")}
    parameters = signature_of(function).parameters
    named = (name for name, parameter in parameters.items() if parameter.kind in _NAMED)
    droppable = {*filter(_is_reserved, named), *supplied_parameters(function)}
    return fields <= parameters.keys() <= fields | droppable


def signature_schema(
    function: Callable[..., Any], descriptions: Mapping[str, str | None]
) -> SignatureSchema:
    """`*rest` is a list of that name, and `**more` allows other keys."""
    hints, supplied = hints_of(function), supplied_parameters(function)
    fields: dict[str, Any] = {}
    other = {}
    for name, parameter in signature_of(function).parameters.items():
        hint = Any if parameter.annotation is parameter.empty else hints.get(name)
        if name in supplied or is_injected(hint):
            continue
        if hint is None:
            raise TypeError(f"the type of {name}, {parameter.annotation}, is not defined")
        if parameter.kind is Parameter.VAR_KEYWORD and get_origin(hint) in _UNPACK:
            fields |= fields_of(get_args(hint)[0])
        elif parameter.kind is Parameter.VAR_KEYWORD:
            other["extra_items"] = hint
        elif parameter.kind is Parameter.VAR_POSITIONAL:
            fields[name] = NotRequired[list[hint]]  # type: ignore[valid-type]
        else:
            fields[name] = _field(hint, parameter.default, descriptions.get(name))
    arguments = TypedDict("arguments", fields, **other)  # type: ignore[misc]
    arguments.__pydantic_config__ = ConfigDict(arbitrary_types_allowed=True)  # type: ignore[attr-defined]
    model = RootModel[arguments]
    whole = model.model_json_schema()
    schema = SignatureSchema(referred_to(whole["$ref"], whole))
    if types := {name: each for name, each in whole["$defs"].items() if name != "arguments"}:
        schema["$defs"] = types
    schema.model = model
    return schema


def _field(hint: Any, default: Any, description: str | None) -> Any:
    if default is not Parameter.empty:
        hint = Annotated[hint, default if isinstance(default, FieldInfo) else Field(default)]
    notes = get_args(hint)[1:] if hasattr(hint, "__metadata__") else ()
    description = description or next((note for note in notes if isinstance(note, str)), None)
    return Annotated[hint, Field(description=description)] if description else hint
