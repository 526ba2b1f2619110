"""The hybrid: a plan outside, and a ReAct agent or a subagent inside each step."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Unpack

from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.graph import END, START

from forethought.engine.options import Fallback, Options, ReplanMode
from forethought.engine.policies import Planning
from forethought.engine.setup import Setup
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.fallback import planning_blueprint
from forethought.graphs.plan_execute import ROLES, wire_around_worker
from forethought.graphs.react import wire_react
from forethought.models.catalog import ModelLike
from forethought.nodes.hybrid.prompts import GOALS, goals_for
from forethought.nodes.hybrid.subagents import Subagent, Subagents, check_gates, read_subagents
from forethought.nodes.hybrid.waves import collect, in_waves, next_wave, prepare, schedule
from forethought.nodes.react.routes import into_step_agent
from forethought.state import StepAgentState, WaveState
from forethought.tools.toolbox import ToolLike

HYBRID = Planning(GOALS, order="written", goals="agent", replan="on_failure")


def create_hybrid(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    workers: Subagents | None = None,
    replan: ReplanMode = "on_failure",
    fallback: Fallback = None,
    **options: Unpack[Options],
) -> Graph:
    """Build a planner of goals, each of which goes to a ReAct agent with a clean history.

    For long tasks whose outline can be foreseen and whose details cannot. The agents have the role
    `executor`, so `models={"planner": large}` leaves the steps to the default model.

    Args:
        model: A chat model, or a name such as `"openai:gpt-6-luna"` or `"local"`.
        tools: LangChain tools, or plain functions with type hints.
        workers: Graphs that the planner can give steps to, by name. Each has `messages` in and
            out, and is given alone or as `(graph, description)`.
        replan: When the replanner runs: `"on_failure"`, or also after `"each_step"`.
        fallback: With `"react"`, an agent carries on where no plan can.
        **options: What every pattern takes, such as `limits` and `checkpointer`; see `Options`.

    Returns:
        A graph that takes `messages`, and gives `messages` and a `report`.

    Example:
        >>> graph = create_hybrid("local", [calculator])
        >>> graph.invoke({"messages": "What is 17 times 14?"})["messages"][-1].text
    """
    team = read_subagents(workers)
    setup = Setup.of("hybrid", model, tools, options, roles=ROLES)
    check_gates(team, setup.approve_tools)
    about = {each.name: each.description for each in team}
    planning = replace(
        HYBRID, format=goals_for(about), replan=replan, fallback=fallback, subagents=about
    )
    graph = planning_blueprint(setup.for_plan(planning))
    wire_hybrid(graph, team)
    return graph.compile()


def wire_hybrid(graph: Blueprint, team: Sequence[Subagent] = ()) -> None:
    waves = _waves(graph.setup, team)
    graph.node("worker", in_waves(waves), subgraph=waves)
    wire_around_worker(graph)


def _waves(setup: Setup, team: Sequence[Subagent]) -> Graph:
    waves = Blueprint(setup, WaveState, nested=True)
    waves.node("schedule", schedule, entry=True)
    executor: Runnable[Any, Any] = RunnableLambda(prepare) | _step_agent(setup) | collect
    waves.graph.add_node("executor", executor)
    for each in team:
        waves.node(each.name, each.work, subgraph=each.graph)
    doers = ["executor", *(each.name for each in team)]
    waves.graph.add_conditional_edges("schedule", next_wave, [*doers, END])
    for name in doers:
        waves.edge(name, "schedule")
    return waves.compile("waves")


def _step_agent(setup: Setup) -> Graph:
    agent = Blueprint(setup.for_step_agent(), StepAgentState, nested=True)
    wire_react(agent, entry=False)
    agent.route(START, into_step_agent, ["agent", "tools"])
    return agent.compile("react")
