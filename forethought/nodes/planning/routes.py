"""The conditional edges of the planning patterns."""

from __future__ import annotations

from typing import Literal

from forethought.engine.setup import Setup
from forethought.plan.progress import (
    is_edited,
    outcome,
    pending,
    undecided,
    wants_more,
    was_rejected,
    with_status,
)
from forethought.state import RunState

Ending = Literal["solver", "fallback"]

_NO_PLAN_TO_BE_HAD = ("bad_model_output", "max_plan_steps", "max_replans", "loop")


def after_planner(
    state: RunState, setup: Setup
) -> Literal["planner", "approval", "worker"] | Ending:
    return "planner" if state["repair"] and not state["stop_reason"] else _with_plan(state, setup)


def after_replanner(
    state: RunState, setup: Setup
) -> Literal["replanner", "approval", "worker"] | Ending:
    return "replanner" if state["repair"] and not state["stop_reason"] else _with_plan(state, setup)


def after_worker(
    state: RunState, setup: Setup
) -> Literal["approval", "replanner", "worker"] | Ending:
    if state["stop_reason"]:
        return _ending(state, setup)
    if is_edited(state):
        return "worker"
    if setup.replan and with_status(state, "failed"):
        return "replanner"
    if undecided(state):
        return "approval"
    if wants_more(state):
        return "replanner"
    if not (setup.replan and pending(state)):
        return _ending(state, setup)
    return "replanner" if setup.replan == "each_step" and not was_rejected(state) else "worker"


def after_plan_approval(
    state: RunState, setup: Setup
) -> Literal["approval", "planner", "replanner", "worker"] | Ending:
    objection = state["objection"] or {}
    if "problem" in objection:
        return "approval"
    if "message" in objection:
        return "planner" if state["plan"] is None else "replanner"
    # Even if every call was rejected: the worker skips the steps that waited for them.
    return _with_plan(state, setup)


def _ending(state: RunState, setup: Setup) -> Ending:
    """Who ends the turn. No agent takes over what a person has rejected."""
    if not setup.fallback or was_rejected(state) or state["objection"]:
        return "solver"
    reason = state["stop_reason"]
    cannot_replan = not (reason or setup.replan) and outcome(state) == "incomplete"
    return "fallback" if reason in _NO_PLAN_TO_BE_HAD or cannot_replan else "solver"


def _with_plan(state: RunState, setup: Setup) -> Literal["approval", "worker"] | Ending:
    if state["stop_reason"]:
        return _ending(state, setup)
    if state["proposal"]:
        return "approval"
    return "worker" if is_edited(state) or pending(state) else _ending(state, setup)
