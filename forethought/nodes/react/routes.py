"""The conditional edges of an agent's loop."""

from __future__ import annotations

from typing import Literal

from forethought.engine.routes import End, is_open
from forethought.engine.setup import Setup
from forethought.plan.progress import undecided
from forethought.state import RunState


def after_agent(state: RunState, setup: Setup) -> Literal["tools", "agent", "hooks"] | End:
    if not is_open(state):
        return "__end__"
    if state["turn"].get("next") == "hooks":
        return "hooks"
    return "tools" if state["calls"] and not state["stop_reason"] else "agent"


def after_tools(state: RunState, setup: Setup) -> Literal["approval", "reflect", "agent"] | End:
    if not is_open(state):
        return "__end__"
    if state["stop_reason"]:
        return "agent"
    if state["calls"] and undecided(state):
        return "approval"
    every = setup.acting.reflect_every
    due = every and state["rounds"] and state["rounds"] % every == 0
    return "reflect" if due else "agent"


def after_call_approval(state: RunState, setup: Setup) -> Literal["approval", "tools"]:
    return "approval" if state["objection"] else "tools"


def into_step_agent(state: RunState, setup: Setup) -> Literal["agent", "tools"]:
    return "tools" if state["calls"] else "agent"
