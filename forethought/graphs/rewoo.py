"""ReWOO: plan once, work without the model, answer once."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from langgraph.graph import END

from forethought.graphs.blueprint import Blueprint, Graph
from forethought.models.catalog import ModelLike
from forethought.nodes import routes
from forethought.nodes.approval import ask_person
from forethought.nodes.planner import make_plan
from forethought.nodes.setup import Options, Setup
from forethought.nodes.solver import write_answer
from forethought.nodes.worker import run_plan
from forethought.state import PlanState
from forethought.tools.toolbox import ToolLike


def create_rewoo(
    model: ModelLike, tools: Iterable[ToolLike] = (), **options: Unpack[Options]
) -> Graph:
    """Plan every step up front, run them side by side as their references allow, then answer.

    For tasks whose steps can be foreseen. A plan of tool steps costs two model calls.
    """
    setup = Setup("rewoo", model, tools, options, roles=["planner", "executor", "solver"])
    graph = Blueprint(setup, PlanState)
    graph.node("planner", make_plan, entry=True)
    graph.node("approval", ask_person)
    graph.node("worker", run_plan)
    graph.node("solver", write_answer)
    graph.route("planner", routes.after_planner, ["worker", "approval", "planner", "solver"])
    graph.route("approval", routes.after_plan_approval, ["worker", "approval", "planner", "solver"])
    graph.route("worker", routes.after_worker, ["solver", "approval"])
    graph.route("solver", routes.after_solver, [END, "solver"])
    return graph.compile()
