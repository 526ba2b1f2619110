"""Direct: one call, and no reasoning."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from langgraph.graph import END

from forethought.engine.node import Logic
from forethought.engine.options import Options
from forethought.engine.routes import after_solver
from forethought.engine.setup import Setup
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.models.catalog import ModelLike
from forethought.nodes.reasoning.direct import answer_at_once
from forethought.state import State
from forethought.tools.toolbox import ToolLike


def create_direct(
    model: ModelLike, tools: Iterable[ToolLike] = (), **options: Unpack[Options]
) -> Graph:
    """Build the baseline, in which the model answers at once.

    Args:
        model: A chat model, or a name such as `"openai:gpt-6-luna"` or `"local"`.
        tools: Accepted as by every pattern, and ignored.
        **options: What every pattern takes, such as `limits` and `checkpointer`; see `Options`.

    Returns:
        A graph that takes `messages`, and gives `messages` and a `report`.

    Example:
        >>> graph = create_direct("local")
        >>> graph.invoke({"messages": "What is 17 times 14?"})["messages"][-1].text
    """
    setup = Setup.of("direct", model, tools, options, roles=["solver"])
    graph = Blueprint(setup.without_tools(), State)
    wire_solver(graph, answer_at_once, entry=True)
    return graph.compile()


def wire_solver(graph: Blueprint, logic: Logic, *, entry: bool = False) -> None:
    graph.node("solver", logic, entry=entry)
    graph.route("solver", after_solver, [END, "solver"])
