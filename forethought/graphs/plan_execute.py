"""Plan-and-Execute: follow a plan in order, and revise it when a step fails."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from langgraph.graph import END

from forethought.engine.options import Fallback, Options, ReplanMode
from forethought.engine.policies import Planning
from forethought.engine.routes import after_solver
from forethought.engine.setup import Setup
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.fallback import planning_blueprint
from forethought.models.catalog import ModelLike
from forethought.nodes.planning.approval import approve_plan_or_calls
from forethought.nodes.planning.planner import make_plan
from forethought.nodes.planning.prompts import ORDERED_STEPS
from forethought.nodes.planning.replanner import revise_plan
from forethought.nodes.planning.routes import (
    after_plan_approval,
    after_planner,
    after_replanner,
    after_worker,
)
from forethought.nodes.planning.solver import write_answer
from forethought.nodes.planning.worker import run_plan
from forethought.tools.toolbox import ToolLike

ROLES = ("planner", "replanner", "executor", "solver")


def create_plan_execute(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    replan: ReplanMode = "on_failure",
    fallback: Fallback = None,
    **options: Unpack[Options],
) -> Graph:
    """Build Plan-and-Execute: run a plan in order, and replan what remains after a failure.

    For pipelines whose steps have side effects or may fail.

    Args:
        model: A chat model, or a name such as `"openai:gpt-6-luna"` or `"local"`.
        tools: LangChain tools, or plain functions with type hints.
        replan: When the replanner runs: `"on_failure"`, or also after `"each_step"`.
        fallback: With `"react"`, an agent carries on where no plan can.
        **options: What every pattern takes, such as `limits` and `checkpointer`; see `Options`.

    Returns:
        A graph that takes `messages`, and gives `messages` and a `report`.

    Example:
        >>> graph = create_plan_execute("local", [calculator])
        >>> graph.invoke({"messages": "What is 17 times 14?"})["messages"][-1].text
    """
    setup = Setup.of("plan_execute", model, tools, options, roles=ROLES)
    planning = Planning(ORDERED_STEPS, order="written", replan=replan, fallback=fallback)
    graph = planning_blueprint(setup.for_plan(planning))
    wire_plan_execute(graph)
    return graph.compile()


def wire_plan_execute(graph: Blueprint) -> None:
    graph.node("worker", run_plan)
    wire_around_worker(graph)


def wire_around_worker(graph: Blueprint) -> None:
    graph.node("planner", make_plan, entry=True)
    graph.node("approval", approve_plan_or_calls)
    graph.node("replanner", revise_plan)
    graph.node("solver", write_answer)
    onward = ["worker", "approval", "solver", "fallback"]
    graph.route("planner", after_planner, [*onward, "planner"])
    graph.route("approval", after_plan_approval, [*onward, "planner", "replanner"])
    graph.route("worker", after_worker, [*onward, "replanner"])
    graph.route("replanner", after_replanner, [*onward, "replanner"])
    graph.route("solver", after_solver, [END, "solver"])
