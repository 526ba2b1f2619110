"""The decisions between nodes. Each is a conditional edge, read from the state alone."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from forethought.nodes.progress import outcome, pending, undecided, was_rejected, with_status
from forethought.nodes.setup import Setup
from forethought.state import AgentState, PlanState, State

End = Literal["__end__"]
Ending = Literal["solver", "fallback"]

_NO_PLAN_TO_BE_HAD = ("bad_model_output", "max_plan_steps", "max_replans", "loop")


def after_agent(state: AgentState, setup: Setup) -> Literal["tools", "agent"] | End:
    if not _is_open(state):
        return "__end__"
    return "tools" if state["calls"] and not state["stop_reason"] else "agent"


def after_tools(state: AgentState, setup: Setup) -> Literal["approval", "reflect", "agent"] | End:
    if not _is_open(state):
        return "__end__"
    if state["stop_reason"]:
        return "agent"
    if state["calls"] and undecided(state):
        return "approval"
    due = setup.reflect_every and state["rounds"] and state["rounds"] % setup.reflect_every == 0
    return "reflect" if due else "agent"


def after_call_approval(state: AgentState, setup: Setup) -> Literal["approval", "tools"]:
    return "approval" if state["objection"] else "tools"


def into_step_agent(state: AgentState, setup: Setup) -> Literal["agent", "tools"]:
    return "tools" if state["calls"] else "agent"


def after_planner(
    state: PlanState, setup: Setup
) -> Literal["planner", "approval", "worker"] | Ending:
    return "planner" if state["repair"] and not state["stop_reason"] else _with_plan(state, setup)


def after_replanner(
    state: PlanState, setup: Setup
) -> Literal["replanner", "approval", "worker"] | Ending:
    return "replanner" if state["repair"] and not state["stop_reason"] else _with_plan(state, setup)


def after_worker(
    state: PlanState, setup: Setup
) -> Literal["approval", "replanner", "worker"] | Ending:
    if state["stop_reason"]:
        return _ending(state, setup)
    if setup.replan and with_status(state, "failed"):
        return "replanner"
    if undecided(state):
        return "approval"
    if not (setup.replan and pending(state)):
        return _ending(state, setup)
    return "replanner" if setup.replan == "each_step" and not was_rejected(state) else "worker"


def after_plan_approval(
    state: PlanState, setup: Setup
) -> Literal["approval", "planner", "replanner", "worker"] | Ending:
    objection = state["objection"] or {}
    if "problem" in objection:
        return "approval"
    if "message" in objection:
        return "planner" if state["plan"] is None else "replanner"
    # Even if every call was rejected: the worker skips the steps that waited for them.
    return _with_plan(state, setup)


def after_solver(state: State, setup: Setup) -> Literal["solver"] | End:
    return "solver" if _is_open(state) else "__end__"


def after_formatter(state: State, setup: Setup) -> Literal["formatter"] | End:
    return "formatter" if state["repair"] else "__end__"


def unless_stopped(following: str) -> Callable[[State, Setup], str]:
    def unless_stopped(state: State, setup: Setup) -> str:
        return "solver" if state["stop_reason"] else following

    return unless_stopped


def _is_open(state: State) -> bool:
    """Whether a turn is under way. A thread that `update_state` began has had none."""
    return "turn" in state and state["turn"]["open"]


def _ending(state: PlanState, setup: Setup) -> Ending:
    """An agent must not look for a way around what a person has rejected."""
    if not setup.fallback or was_rejected(state) or state["objection"]:
        return "solver"
    reason = state["stop_reason"]
    cannot_replan = not (reason or setup.replan) and outcome(state) == "incomplete"
    return "fallback" if reason in _NO_PLAN_TO_BE_HAD or cannot_replan else "solver"


def _with_plan(state: PlanState, setup: Setup) -> Literal["approval", "worker"] | Ending:
    if state["stop_reason"]:
        return _ending(state, setup)
    if state["proposal"]:
        return "approval"
    return "worker" if pending(state) else _ending(state, setup)
