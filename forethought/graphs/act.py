"""Act: ReAct without the thoughts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from forethought.engine.options import Options
from forethought.engine.policies import Acting
from forethought.engine.setup import Setup
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.react import wire_react
from forethought.models.catalog import ModelLike
from forethought.state import AgentState
from forethought.tools.toolbox import ToolLike


def create_act(
    model: ModelLike, tools: Iterable[ToolLike] = (), **options: Unpack[Options]
) -> Graph:
    """Build the tool loop with no thoughts (Yao et al., 2022); any that are written are dropped.

    Compare it with `react` to see what the thoughts are worth on your tasks.

    Args:
        model: A chat model, or a name such as `"openai:gpt-6-luna"` or `"local"`.
        tools: LangChain tools, or plain functions with type hints.
        **options: What every pattern takes, such as `limits` and `checkpointer`; see `Options`.

    Returns:
        A graph that takes `messages`, and gives `messages` and a `report`.

    Example:
        >>> graph = create_act("local", [calculator])
        >>> graph.invoke({"messages": "What is 17 times 14?"})["messages"][-1].text
    """
    setup = Setup.of("act", model, tools, options, roles=["agent"])
    graph = Blueprint(setup.for_agent(Acting(thoughts=False)), AgentState)
    wire_react(graph)
    return graph.compile()
