"""Tools that exist only as descriptions: they note each call, and give a made-up result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jsonschema
from langchain_core.tools import BaseTool, StructuredTool

from forethought import tool_options
from forethought.tools.schemas import standardized

Call = tuple[str, dict[str, Any]]
CONTRADICTIONS = {
    "additionalProperties": "an argument that is not declared",
    "required": "a required argument left out",
    "type": "a value of another type",
    "enum": "a value outside its enum",
}


@dataclass
class ToolDescription:
    name: str
    description: str
    parameters: dict[str, Any]
    returns: dict[str, Any] | None = None

    def as_tool(self, perform: Callable[[Call], Any] = lambda call: "done") -> BaseTool:
        tool = StructuredTool(
            name=self.name,
            description=self.description,
            args_schema=self.parameters,
            func=lambda **args: perform((self.name, args)),
        )
        return tool_options(returns=self.returns)(tool)

    def contradiction(self, args: dict[str, Any]) -> str | None:
        """How `args` break the schema, by jsonschema's judgement and not by our validation."""
        schema = {"additionalProperties": False, **standardized(self.parameters)}
        for error in jsonschema.Draft202012Validator(schema).iter_errors(args):
            return CONTRADICTIONS.get(str(error.validator), "a value out of bounds")
        return None
