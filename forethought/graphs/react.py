"""ReAct: think, act, observe, and again."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from langgraph.graph import END

from forethought.engine.options import Options
from forethought.engine.policies import Acting
from forethought.engine.setup import Setup
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.hook_wiring import wire_agent_hooks
from forethought.models.catalog import ModelLike
from forethought.nodes.react.agent import choose_move
from forethought.nodes.react.approval import approve_calls
from forethought.nodes.react.reflect import reflect
from forethought.nodes.react.routes import after_agent, after_call_approval, after_tools
from forethought.nodes.react.tools import run_calls
from forethought.state import AgentState
from forethought.tools.toolbox import ToolLike


def create_react(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    reflect_every: int | None = None,
    **options: Unpack[Options],
) -> Graph:
    """Build a ReAct agent, which chooses each call after seeing the last one's result.

    For tasks whose steps cannot be foreseen. It costs one model call a round, plus one.

    Args:
        model: A chat model, or a name such as `"openai:gpt-6-luna"` or `"local"`.
        tools: LangChain tools, or plain functions with type hints.
        reflect_every: After this many rounds, a reviewer holds the progress against the request.
        **options: What every pattern takes, such as `limits` and `checkpointer`; see `Options`.

    Returns:
        A graph that takes `messages`, and gives `messages` and a `report`.

    Example:
        >>> graph = create_react("local", [calculator])
        >>> graph.invoke({"messages": "What is 17 times 14?"})["messages"][-1].text
    """
    setup = Setup.of("react", model, tools, options, roles=["agent"])
    graph = Blueprint(setup.for_agent(Acting(reflect_every=reflect_every)), AgentState)
    wire_react(graph)
    return graph.compile()


def wire_react(graph: Blueprint, *, entry: bool = True) -> None:
    graph.node("agent", choose_move, entry=entry)
    graph.node("tools", run_calls)
    graph.node("approval", approve_calls)
    graph.node("reflect", reflect)
    targets = {name: graph.name_of(name) for name in ("tools", "agent", END)}
    if first_hook := wire_agent_hooks(graph):
        targets["hooks"] = graph.name_of(first_hook)
    graph.route("agent", after_agent, targets)
    graph.route("tools", after_tools, ["agent", "approval", "reflect", END])
    graph.route("approval", after_call_approval, ["tools", "approval"])
    graph.edge("reflect", "agent")
