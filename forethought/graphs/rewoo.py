"""ReWOO: plan once, work without the model, answer once."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from langgraph.graph import END

from forethought.engine.options import Fallback, Options
from forethought.engine.policies import Planning
from forethought.engine.routes import after_solver
from forethought.engine.setup import Setup
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.fallback import planning_blueprint
from forethought.models.catalog import ModelLike
from forethought.nodes.planning.approval import approve_plan_or_calls
from forethought.nodes.planning.planner import make_plan
from forethought.nodes.planning.prompts import UNORDERED_STEPS
from forethought.nodes.planning.routes import after_plan_approval, after_planner, after_worker
from forethought.nodes.planning.solver import write_answer
from forethought.nodes.planning.worker import run_plan
from forethought.tools.toolbox import ToolLike


def create_rewoo(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    fallback: Fallback = None,
    **options: Unpack[Options],
) -> Graph:
    """Build ReWOO: plan every step up front, run them side by side, then answer.

    For tasks whose steps can be foreseen. A plan of tool steps costs two model calls.

    Args:
        model: A chat model, or a name such as `"openai:gpt-6-luna"` or `"local"`.
        tools: LangChain tools, or plain functions with type hints.
        fallback: With `"react"`, an agent carries on where no plan can.
        **options: What every pattern takes, such as `limits` and `checkpointer`; see `Options`.

    Returns:
        A graph that takes `messages`, and gives `messages` and a `report`.

    Example:
        >>> graph = create_rewoo("local", [calculator])
        >>> graph.invoke({"messages": "What is 17 times 14?"})["messages"][-1].text
    """
    setup = Setup.of("rewoo", model, tools, options, roles=["planner", "executor", "solver"])
    graph = planning_blueprint(setup.for_plan(Planning(UNORDERED_STEPS, fallback=fallback)))
    wire_rewoo(graph)
    return graph.compile()


def wire_rewoo(graph: Blueprint) -> None:
    graph.node("planner", make_plan, entry=True)
    graph.node("approval", approve_plan_or_calls)
    graph.node("worker", run_plan)
    graph.node("solver", write_answer)
    onward = ["approval", "solver", "fallback"]
    graph.route("planner", after_planner, [*onward, "worker", "planner"])
    graph.route("approval", after_plan_approval, [*onward, "worker", "planner"])
    graph.route("worker", after_worker, [*onward, "worker"])
    graph.route("solver", after_solver, [END, "solver"])
