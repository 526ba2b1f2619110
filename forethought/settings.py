"""The context class through which one run changes a graph's options."""

from __future__ import annotations

from typing import Annotated, Any

from langchain_core.runnables import Runnable
from pydantic import BaseModel, ConfigDict, Field, InstanceOf
from pydantic.json_schema import SkipJsonSchema

from forethought.limits import Limits


class Settings(BaseModel):
    """The model, system prompt, limits or approval for one run. The rest stays as it was built.

    Approval can only be added, and only to a graph that is built with `context_schema=Settings`.

    Example:
        >>> graph.invoke({"messages": "Hello"}, context=Settings(model="local"))
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str | SkipJsonSchema[InstanceOf[Runnable[Any, Any]]] | None = Field(
        default=None,
        description="The model for every role that has none of its own: "
        "'provider:model', or 'local'.",
    )
    system_prompt: Annotated[str | None, Field(json_schema_extra={"langgraph_type": "prompt"})] = (
        Field(default=None, description="Instructions for all roles.")
    )
    limits: Limits | None = Field(
        default=None,
        description='Limits to change, such as {"max_iterations": 5}. The others stay as they are.',
    )
    approve_plan: bool | None = Field(
        default=None,
        description="Pause before a plan runs; with no plan, before each call that is not "
        "read-only. Off, the graph still pauses where it was built to.",
    )
    approve_tools: tuple[str, ...] | None = Field(
        default=None, description="Also pause before each call of these tools."
    )
