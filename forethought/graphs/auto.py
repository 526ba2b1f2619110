"""Auto: one short call picks the pattern for each request."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from forethought.engine.options import Options
from forethought.engine.policies import Planning
from forethought.engine.setup import Setup
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.direct import wire_solver
from forethought.graphs.hybrid import HYBRID, wire_hybrid
from forethought.graphs.plan_execute import ROLES, wire_plan_execute
from forethought.graphs.react import wire_react
from forethought.graphs.rewoo import wire_rewoo
from forethought.models.catalog import ModelLike
from forethought.nodes.planning.prompts import ORDERED_STEPS, UNORDERED_STEPS
from forethought.nodes.reasoning.direct import answer_at_once
from forethought.nodes.reasoning.router import choose_pattern, to_chosen
from forethought.state import AnyState
from forethought.tools.toolbox import ToolLike


def create_auto(
    model: ModelLike, tools: Iterable[ToolLike] = (), **options: Unpack[Options]
) -> Graph:
    """Build a graph in which one short call picks the pattern for each request.

    It picks `direct`, `react`, `rewoo`, `plan_execute` or `hybrid`, and in doubt `react`. The
    choice and its reason are in the report's `details`.

    Args:
        model: A chat model, or a name such as `"openai:gpt-6-luna"` or `"local"`.
        tools: LangChain tools, or plain functions with type hints.
        **options: What every pattern takes, such as `limits` and `checkpointer`; see `Options`.

    Returns:
        A graph that takes `messages`, and gives `messages` and a `report`.

    Example:
        >>> graph = create_auto("local", [calculator])
        >>> graph.invoke({"messages": "What is 17 times 14?"})["messages"][-1].text
    """
    setup = Setup.of("auto", model, tools, options, roles=["router", "agent", *ROLES])
    unordered = setup.for_plan(Planning(UNORDERED_STEPS))
    ordered = setup.for_plan(Planning(ORDERED_STEPS, order="written", replan="on_failure"))
    graph = Blueprint(unordered, AnyState)
    graph.node("router", choose_pattern, entry=True)
    wire_solver(graph.section("direct", setup.without_tools()), answer_at_once)
    wire_react(graph.section("react", setup.for_agent()))
    wire_rewoo(graph.section("rewoo", unordered))
    wire_plan_execute(graph.section("plan_execute", ordered))
    wire_hybrid(graph.section("hybrid", setup.for_plan(HYBRID)))
    first_nodes = {"direct": "direct_solver", "react": "react_agent"}
    first_nodes |= {name: f"{name}_planner" for name in ("rewoo", "plan_execute", "hybrid")}
    graph.route("router", to_chosen, first_nodes)
    return graph.compile()
