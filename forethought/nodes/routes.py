"""The decisions between nodes. Each is a conditional edge, read from the state alone."""

from __future__ import annotations

from typing import Literal

from forethought.nodes.progress import pending, undecided, was_rejected, with_status
from forethought.nodes.setup import Setup
from forethought.state import AgentState, PlanState, State

End = Literal["__end__"]


def after_agent(state: AgentState, setup: Setup) -> Literal["tools", "agent"] | End:
    if not state["turn"]["open"]:
        return "__end__"
    return "tools" if state["calls"] and not state["stop_reason"] else "agent"


def after_tools(state: AgentState, setup: Setup) -> Literal["approval", "agent"] | End:
    if not state["turn"]["open"]:
        return "__end__"
    return "approval" if undecided(state) and not state["stop_reason"] else "agent"


def after_call_approval(state: AgentState, setup: Setup) -> Literal["approval", "tools"]:
    return "approval" if state["objection"] else "tools"


def into_step_agent(state: AgentState, setup: Setup) -> Literal["agent", "tools"]:
    return "tools" if state["calls"] else "agent"


def after_planner(
    state: PlanState, setup: Setup
) -> Literal["planner", "approval", "worker", "solver"]:
    return "planner" if state["repair"] and not state["stop_reason"] else _with_plan(state)


def after_replanner(
    state: PlanState, setup: Setup
) -> Literal["replanner", "approval", "worker", "solver"]:
    return "replanner" if state["repair"] and not state["stop_reason"] else _with_plan(state)


def after_worker(
    state: PlanState, setup: Setup
) -> Literal["approval", "replanner", "worker", "solver"]:
    if state["stop_reason"]:
        return "solver"
    if setup.replan and with_status(state, "failed"):
        return "replanner"
    if undecided(state):
        return "approval"
    if not (setup.replan and pending(state)):
        return "solver"
    return "replanner" if setup.replan == "each_step" and not was_rejected(state) else "worker"


def after_plan_approval(
    state: PlanState, setup: Setup
) -> Literal["approval", "planner", "replanner", "worker", "solver"]:
    objection = state["objection"] or {}
    if "problem" in objection:
        return "approval"
    if "message" in objection:
        return "planner" if state["plan"] is None else "replanner"
    # Even if every call was rejected: the worker skips the steps that waited for them.
    return _with_plan(state)


def after_solver(state: State, setup: Setup) -> Literal["solver"] | End:
    return "solver" if state["turn"]["open"] else "__end__"


def _with_plan(state: PlanState) -> Literal["approval", "worker", "solver"]:
    if state["stop_reason"]:
        return "solver"
    if state["proposal"]:
        return "approval"
    return "worker" if pending(state) else "solver"
