"""The context class through which one run changes a graph's options."""

from __future__ import annotations

from typing import Annotated, Any

from langchain_core.runnables import Runnable
from pydantic import BaseModel, ConfigDict, Field, InstanceOf
from pydantic.json_schema import SkipJsonSchema

from forethought.limits import Limits


class Settings(BaseModel):
    """The `model`, `system_prompt` or `limits` for one run. The rest stays as the graph was built.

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
