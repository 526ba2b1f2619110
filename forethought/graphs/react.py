"""ReAct: think, act, observe, and again."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from langgraph.graph import END

from forethought.graphs.blueprint import Blueprint, Graph
from forethought.models.catalog import ModelLike
from forethought.nodes import routes
from forethought.nodes.agent import choose_move
from forethought.nodes.approval import ask_person
from forethought.nodes.options import Options
from forethought.nodes.reflect import reflect
from forethought.nodes.setup import Setup
from forethought.nodes.tools import run_calls
from forethought.state import AgentState
from forethought.tools.toolbox import ToolLike


def create_react(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    reflect_every: int | None = None,
    **options: Unpack[Options],
) -> Graph:
    """An agent that chooses each call after seeing the last one's result.

    For tasks whose steps cannot be foreseen. It costs one model call a round, plus one. With
    `reflect_every=N`, after every N rounds a reviewer holds the progress against the request.
    """
    setup = Setup("react", model, tools, options, roles=["agent"])
    graph = Blueprint(setup.acting(reflect_every=reflect_every), AgentState)
    wire_react(graph)
    return graph.compile()


def wire_react(graph: Blueprint, *, entry: bool = True) -> None:
    graph.node("agent", choose_move, entry=entry)
    graph.node("tools", run_calls)
    graph.node("approval", ask_person)
    graph.node("reflect", reflect)
    graph.route("agent", routes.after_agent, ["tools", "agent", END])
    graph.route("tools", routes.after_tools, ["agent", "approval", "reflect", END])
    graph.route("approval", routes.after_call_approval, ["tools", "approval"])
    graph.edge("reflect", "agent")
