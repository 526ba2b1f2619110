"""The ReAct agent that carries on where a plan cannot."""

from __future__ import annotations

from forethought.engine.setup import Setup
from forethought.graphs.blueprint import Blueprint
from forethought.graphs.react import wire_react
from forethought.nodes.planning.fallback import hand_over
from forethought.state import AnyState, PlanState


def planning_blueprint(setup: Setup) -> Blueprint:
    """The start of a planning pattern's graph: empty, or with its `fallback` wired."""
    if not setup.fallback:
        return Blueprint(setup, PlanState)
    graph = Blueprint(setup, AnyState)
    graph.node("fallback", hand_over)
    graph.edge("fallback", "fallback_agent")
    wire_react(graph.section("fallback", setup.for_agent()))
    return graph
