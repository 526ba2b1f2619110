"""The hybrid: a plan outside, and a ReAct agent inside each step."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Unpack

from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.graph import END, START

from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.plan_execute import ROLES, wire_planning
from forethought.graphs.react import wire_react
from forethought.models.catalog import ModelLike
from forethought.nodes import routes
from forethought.nodes.delegation import collect, in_waves, next_wave, prepare, schedule
from forethought.nodes.setup import Options, ReplanMode, Setup
from forethought.state import PlanState, StepAgentState, WaveState
from forethought.tools.toolbox import ToolLike


def create_hybrid(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    replan: ReplanMode = "on_failure",
    **options: Unpack[Options],
) -> Graph:
    """Plan in goals, and give each goal to a ReAct agent with a clean history.

    For long tasks whose outline can be foreseen and whose details cannot. The agents have the role
    `executor`, so `models={"planner": large}` leaves the steps to the small model.
    """
    setup = Setup("hybrid", model, tools, options, roles=ROLES, replan=replan, delegates=True)
    waves = _waves(setup)
    graph = Blueprint(setup, PlanState)
    graph.node("worker", in_waves(waves), subgraph=waves)
    wire_planning(graph)
    return graph.compile()


def _waves(setup: Setup) -> Graph:
    waves = Blueprint(setup, WaveState, nested=True)
    waves.node("schedule", schedule, entry=True)
    executor: Runnable[Any, Any] = RunnableLambda(prepare) | _step_agent(setup) | collect
    waves.graph.add_node("executor", executor)
    waves.graph.add_conditional_edges("schedule", next_wave, ["executor", END])
    waves.graph.add_edge("executor", "schedule")
    return waves.compile("waves")


def _step_agent(setup: Setup) -> Graph:
    agent = Blueprint(setup.for_step_agent(), StepAgentState, nested=True)
    wire_react(agent, entry=False)
    agent.route(START, routes.into_step_agent, ["agent", "tools"])
    return agent.compile("react")
