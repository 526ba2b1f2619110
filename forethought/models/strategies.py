"""LangChain's `ToolStrategy` and `ProviderStrategy`: ways to have a model give a typed answer."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool

from forethought.models.reply import Reply

_MODULE = "langchain.agents.structured_output"


def type_in(response_format: Any) -> Any:
    """The type or schema that `response_format` asks for, whatever the strategy."""
    is_wrapped = any(kind.__module__ == _MODULE for kind in type(response_format).__mro__)
    return response_format.schema if is_wrapped else response_format


@dataclass(frozen=True)
class Strategy:
    given: Any
    outputs: dict[str, Any]
    """By name, the `OutputToolBinding` of each tool whose call is the answer."""

    @classmethod
    def of(cls, response_format: Any) -> "Strategy | None":
        """None for a bare type, which the formatter asks for in words."""
        if type_in(response_format) is response_format:
            return None
        from langchain.agents.structured_output import AutoStrategy, OutputToolBinding

        if isinstance(response_format, AutoStrategy):
            return None
        specs = getattr(response_format, "schema_specs", ())
        return cls(response_format, {s.name: OutputToolBinding.from_schema_spec(s) for s in specs})

    @property
    def tools(self) -> list[BaseTool]:
        return [output.tool for output in self.outputs.values()]

    @property
    def settings(self) -> dict[str, Any]:
        return {"tool_choice": "any"} if self.outputs else dict(self.given.to_model_kwargs())

    def read(self, reply: Reply) -> Reply:
        """`reply` with its typed value, and with an answer to each call of an output tool."""
        from langchain.agents import structured_output as errors

        message = reply.message
        if not (self.outputs or message.tool_calls or reply.cut_off):
            with suppress(ValueError):  # the formatter asks again
                binding = errors.ProviderStrategyBinding.from_schema_spec(self.given.schema_spec)
                return replace(reply, structured=binding.parse(message))
        calls = [call for call in message.tool_calls if call["name"] in self.outputs]
        if not calls or reply.cut_off:
            return reply
        names, value = [call["name"] for call in calls], None
        if len(calls) > 1:
            said = self._told(errors.MultipleStructuredOutputsError(names, message))
        else:
            try:
                value = self.outputs[names[0]].parse(calls[0]["args"])
                said = self.given.tool_message_content or f"Returning structured response: {value}"
            except ValueError as error:
                said = self._told(errors.StructuredOutputValidationError(names[0], error, message))
        status = "error" if value is None else "success"
        answers = [
            ToolMessage(said, tool_call_id=c["id"], name=c["name"], status=status) for c in calls
        ]
        return replace(reply, structured=value, following=answers)

    def _told(self, error: Exception) -> str:
        """What the model is told of `error`. It is raised if `handle_errors` does not cover it."""
        handling = self.given.handle_errors
        if isinstance(handling, str):
            return handling
        if isinstance(handling, type | tuple):
            handling = isinstance(error, handling)
        if not handling:
            raise error
        return (
            f"Error: {error}\nCall it again, corrected."
            if handling is True
            else str(handling(error))
        )
