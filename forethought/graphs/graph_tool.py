"""Any graph as a tool of another."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.errors import GraphInterrupt
from pydantic import BaseModel, Field

from forethought.errors import ConfigurationError
from forethought.models.content import media_of
from forethought.runtime.streams import AGENT_NAME
from forethought.text.media import as_content
from forethought.tools.current_call import current_call
from forethought.tools.outcome import RejectedInside


class _Task(BaseModel):
    request: str = Field(description="The task in full, with every fact that it needs.")


def as_tool(graph: Runnable[Any, Any], *, name: str, description: str) -> BaseTool:
    """Make a graph a tool that takes a `request` and gives its answer.

    Under another Forethought graph, what it spends counts toward that graph's report and limits.
    A run that ends in a partial answer is a failed call, whose error holds that answer.

    Args:
        graph: Any compiled graph with `messages` in and out.
        name: The tool's name: letters, digits, `_` and `-`.
        description: Tells the calling model what the graph is for.

    Returns:
        A LangChain tool, sync and async.

    Example:
        >>> maths = as_tool(create_react("local", [calculator]), name="maths", description="Sums.")
    """
    if not isinstance(graph, Runnable):
        raise ConfigurationError(f"as_tool takes a compiled graph, not {graph!r}.")
    if not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) or not description.strip():
        raise ConfigurationError(
            "as_tool needs a description, and a name of letters, digits, _ and -, "
            f"not {name!r} and {description!r}."
        )

    own = (getattr(graph, "config", None) or {}).get("metadata", {})
    named = RunnableConfig(metadata={AGENT_NAME: own.get(AGENT_NAME, name)})

    def blocking(request: str) -> Any:
        return _answer(graph.invoke(_input(request), named), name)

    async def awaiting(request: str) -> Any:
        return _answer(await graph.ainvoke(_input(request), named), name)

    return StructuredTool.from_function(
        blocking,
        awaiting,
        name=name,
        description=description,
        args_schema=_Task,
        handle_tool_error=_as_result,
        metadata={"is_graph": True},
    )


def _input(request: str) -> dict[str, Any]:
    """The request, with the app's keys. A graph takes only those that its own state has."""
    call = current_call.get()
    return {**(call.run.app.values if call else {}), "messages": [("user", request)]}


def _answer(output: Mapping[str, Any], name: str) -> str | list[Any]:
    if pauses := output.get("__interrupt__"):
        raise GraphInterrupt(pauses)
    answer = str(output["messages"][-1].text)
    reports = [v for v in output.values() if isinstance(v, dict) and "stop_reason" in v]
    reason = reports[0]["stop_reason"] if reports else "done"
    if reason == "done":
        return as_content([answer], media_of(output["messages"][-1]))
    kind = RejectedInside if reason == "rejected" else ToolException
    raise kind(f"{name} did not finish ({reason}). It said: {answer}")


def _as_result(error: ToolException) -> str:
    """The error as a message for other agents. Our own graphs must see a rejection as one."""
    if isinstance(error, RejectedInside) and current_call.get():
        raise error
    return str(error)
