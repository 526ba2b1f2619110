"""ReWOO: plan once, work without the model, answer once."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from langgraph.graph import END

from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.fallback import planning_blueprint
from forethought.models.catalog import ModelLike
from forethought.nodes import routes
from forethought.nodes.approval import ask_person
from forethought.nodes.options import Fallback, Options
from forethought.nodes.planner import make_plan
from forethought.nodes.setup import Setup
from forethought.nodes.solver import write_answer
from forethought.nodes.worker import run_plan
from forethought.tools.toolbox import ToolLike


def create_rewoo(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    fallback: Fallback = None,
    **options: Unpack[Options],
) -> Graph:
    """Plan every step up front, run them side by side as their references allow, then answer.

    For tasks whose steps can be foreseen. A plan of tool steps costs two model calls. With
    `fallback="react"`, an agent carries on if there is no valid plan or a step fails.
    """
    setup = Setup("rewoo", model, tools, options, roles=["planner", "executor", "solver"])
    graph = planning_blueprint(setup.planning(fallback=fallback))
    wire_rewoo(graph)
    return graph.compile()


def wire_rewoo(graph: Blueprint) -> None:
    graph.node("planner", make_plan, entry=True)
    graph.node("approval", ask_person)
    graph.node("worker", run_plan)
    graph.node("solver", write_answer)
    onward = ["approval", "solver", "fallback"]
    graph.route("planner", routes.after_planner, [*onward, "worker", "planner"])
    graph.route("approval", routes.after_plan_approval, [*onward, "worker", "planner"])
    graph.route("worker", routes.after_worker, onward)
    graph.route("solver", routes.after_solver, [END, "solver"])
