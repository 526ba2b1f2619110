"""The hybrid: a plan outside, and a ReAct agent or a worker inside each step."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Unpack

from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.graph import END, START

from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.fallback import planning_blueprint
from forethought.graphs.plan_execute import ROLES, wire_around_worker
from forethought.graphs.react import wire_react
from forethought.models.catalog import ModelLike
from forethought.nodes import routes
from forethought.nodes.delegation import collect, in_waves, next_wave, prepare, schedule
from forethought.nodes.options import Fallback, Options, ReplanMode
from forethought.nodes.setup import Setup
from forethought.nodes.team import Worker, Workers, check_gates, read_workers
from forethought.state import StepAgentState, WaveState
from forethought.tools.toolbox import ToolLike


def create_hybrid(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    workers: Workers | None = None,
    replan: ReplanMode = "on_failure",
    fallback: Fallback = None,
    **options: Unpack[Options],
) -> Graph:
    """Plan in goals, and give each goal to a ReAct agent with a clean history.

    For long tasks whose outline can be foreseen and whose details cannot. The agents have the role
    `executor`, so `models={"planner": large}` leaves the steps to the small model.

    `workers` names graphs with `messages` in and out, each alone or as `(graph, description)`, that
    the planner can give steps to. `replan` and `fallback` are as in `create_plan_execute`.
    """
    team = read_workers(workers)
    setup = Setup("hybrid", model, tools, options, roles=ROLES).replanning(
        replan, fallback=fallback
    )
    check_gates(team, setup.approve_tools)
    about = {worker.name: worker.description for worker in team}
    graph = planning_blueprint(setup.but(delegates=True, workers=about))
    wire_hybrid(graph, team)
    return graph.compile()


def wire_hybrid(graph: Blueprint, team: Sequence[Worker] = ()) -> None:
    waves = _waves(graph.setup, team)
    graph.node("worker", in_waves(waves), subgraph=waves)
    wire_around_worker(graph)


def _waves(setup: Setup, team: Sequence[Worker]) -> Graph:
    waves = Blueprint(setup, WaveState, nested=True)
    waves.node("schedule", schedule, entry=True)
    executor: Runnable[Any, Any] = RunnableLambda(prepare) | _step_agent(setup) | collect
    waves.graph.add_node("executor", executor)
    for worker in team:
        waves.node(worker.name, worker.work, subgraph=worker.graph)
    doers = ["executor", *(worker.name for worker in team)]
    waves.graph.add_conditional_edges("schedule", next_wave, [*doers, END])
    for name in doers:
        waves.edge(name, "schedule")
    return waves.compile("waves")


def _step_agent(setup: Setup) -> Graph:
    agent = Blueprint(setup.for_step_agent(), StepAgentState, nested=True)
    wire_react(agent, entry=False)
    agent.route(START, routes.into_step_agent, ["agent", "tools"])
    return agent.compile("react")
