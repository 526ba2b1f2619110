"""A graph's tools, read once when the graph is built."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, get_args, get_origin

from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.types import Command

from forethought.errors import ConfigurationError
from forethought.plan.tool_spec import ToolSpec
from forethought.text.values import plain
from forethought.tools.arguments import fit
from forethought.tools.delivery import delivering
from forethought.tools.functions import bound_names, copy_of, function_of
from forethought.tools.hints import accept_typed_dicts, hints_of
from forethought.tools.injection import injected_parameters, supplied_parameters
from forethought.tools.options import metadata_of, result_schema
from forethought.tools.parameters import is_misread, signature_schema, with_true_schema
from forethought.tools.schemas import Schema, flattened, standardized
from forethought.tools.validation import make_checker

ToolLike = BaseTool | Callable[..., Any] | dict[str, Any]
"""A dictionary is a provider's own tool, such as its web search."""


class Tool:
    def __init__(self, given: ToolLike) -> None:
        self.source = tool = _as_base_tool(given)
        metadata = metadata_of(tool)
        self.timeout: float | None = metadata.get("timeout")
        self.is_graph: bool = metadata.get("is_graph") is True
        self.injected = injected_parameters(tool)
        self.blocks, self.awaits = _forms(tool)
        parameters = _parameters(tool)
        shown = parameters.get("properties") or {}
        self.runnable = delivering(tool, metadata, shown)
        function = function_of(tool) or tool._run
        returned = hints_of(function).get("return")
        self.gives_commands = any(
            (get_origin(hint) or hint) is Command for hint in (returned, *get_args(returned))
        )
        withheld = {*bound_names(function), *supplied_parameters(function)}.difference(shown)
        model = (
            getattr(tool.args_schema, "model", None)
            if isinstance(tool.args_schema, dict)
            else tool.args_schema
        )
        self.spec = ToolSpec(
            name=tool.name,
            description=inspect.cleandoc(tool.description),
            parameters=parameters,
            returns=_declared_result(tool, metadata),
            read_only=metadata.get("read_only") is True,
            faults=make_checker(parameters, model, self.injected, withheld),
            binds=metadata.get("binds") or {},
            fit=lambda args: dict(fit(args, parameters, from_results=True)),
            arithmetic=metadata.get("arithmetic") is True,
            passages=metadata.get("passages") is True,
        )
        for name in (*self.spec.binds, *self.spec.binds.values()):
            if name not in self.spec.properties:
                raise ConfigurationError(f"{tool.name} binds {name!r}, but has no such parameter.")


class Toolbox:
    def __init__(self, tools: Iterable[ToolLike | Tool]) -> None:
        if isinstance(tools, BaseTool | str) or not isinstance(tools, Iterable):
            raise ConfigurationError("tools must be a list, such as tools=[calculator].")
        self.by_name: dict[str, Tool] = {}
        given = list(tools)
        self.providers_own = [each for each in given if isinstance(each, dict)]
        ours = (each for each in given if not isinstance(each, dict))
        for tool in (each if isinstance(each, Tool) else Tool(each) for each in ours):
            if self.by_name.setdefault(tool.spec.name, tool) is not tool:
                raise ConfigurationError(f"Two tools are named {tool.spec.name!r}. Rename one.")
        self.specs = {name: tool.spec for name, tool in self.by_name.items()}
        self.sources = [tool.source for tool in self.by_name.values()]
        self.read_only = frozenset(name for name, spec in self.specs.items() if spec.read_only)

    def with_tools(self, *tools: ToolLike) -> Toolbox:
        return Toolbox([*self.by_name.values(), *self.providers_own, *tools]) if tools else self

    def tool_for(self, source: BaseTool) -> Tool:
        """The tool of this box that `source` is, or else a new one."""
        known = self.by_name.get(getattr(source, "name", ""))
        return known if known and known.source is source else Tool(source)


def _as_base_tool(given: ToolLike) -> BaseTool:
    if isinstance(given, BaseTool):
        try:
            return with_true_schema(given)
        except Exception as error:
            raise ConfigurationError(
                f"The tool {given.name} has no JSON schema: {error}"
            ) from error
    given = copy_of(given) if isinstance(given, partial) else given
    name = getattr(given, "__name__", "")
    if not callable(given) or not name.isidentifier():
        raise ConfigurationError(f"A tool must be a BaseTool or a named function, not {given!r}.")
    awaits = inspect.iscoroutinefunction(given)
    try:
        accept_typed_dicts(*hints_of(given).values())
        return StructuredTool.from_function(
            func=None if awaits else given,
            coroutine=given if awaits else None,
            description=inspect.getdoc(given) or name.replace("_", " "),
            args_schema=signature_schema(given, {}) if is_misread(given) else None,
        )
    except Exception as error:
        raise ConfigurationError(f"The function {name} cannot be a tool: {error}") from error


def _parameters(tool: BaseTool) -> Schema:
    try:
        declared = convert_to_openai_tool(tool)["function"].get("parameters") or {}
        if "__arg1" not in (declared.get("properties") or ()):  # which has no schema of its own
            declared = _whole_schema(tool)
        root = standardized(declared)
        schema = {**flattened(root, root), "type": "object"}
        for field in (schema.get("properties") or {}).values():
            # Grammars and the readers of replies look for a parameter's type, and follow nothing.
            if "type" in (flat := flattened(field, root)):
                field.setdefault("type", flat["type"])
    except Exception as error:
        raise ConfigurationError(f"The tool {tool.name} has no JSON schema: {error}") from error
    return schema


def _whole_schema(tool: BaseTool) -> Schema:
    """What LangChain sends to providers lacks recursive types, examples and `extra="allow"`."""
    shown: Any = tool.tool_call_schema
    if not isinstance(shown, dict):
        shown = getattr(shown, "model_json_schema", shown.schema)()
    schema = {k: v for k, v in shown.items() if k not in ("title", "description")}
    if getattr(tool.args_schema, "model_config", {}).get("extra") == "allow":
        schema["additionalProperties"] = True
    for name, field in getattr(tool.args_schema, "model_fields", {}).items():
        extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
        extra = {**extra, "examples": plain(field.examples)} if field.examples else extra
        if extra and name in (fields := schema["properties"]):
            schema["properties"] = {**fields, name: {**fields[name], **extra}}
    return schema


def _forms(tool: BaseTool) -> tuple[bool, bool]:
    """Whether the tool has a sync form and an async form of its own."""
    if function_of(tool):
        return bool(getattr(tool, "func", None)), bool(getattr(tool, "coroutine", None))
    return True, type(tool)._arun is not BaseTool._arun


def _declared_result(tool: BaseTool, metadata: dict[str, Any]) -> Schema | None:
    if isinstance(declared := metadata.get("returns"), dict):
        return result_schema(declared) or None
    with suppress(Exception):  # no annotation, or one that has no schema
        hint = hints_of(function_of(tool) or tool._run)["return"]
        if tool.response_format == "content_and_artifact":
            hint = get_args(hint)[0]
        return result_schema(hint) or None
    return None
