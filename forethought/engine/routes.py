"""The conditional edges that all patterns share. Like every route, they read only the state."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from forethought.engine.setup import Setup
from forethought.state import RunState

End = Literal["__end__"]


def after_solver(state: RunState, setup: Setup) -> Literal["solver"] | End:
    return "solver" if is_open(state) else "__end__"


def after_formatter(state: RunState, setup: Setup) -> Literal["formatter"] | End:
    return "formatter" if state["repair"] else "__end__"


def unless_stopped(following: str) -> Callable[[RunState, Setup], str]:
    def unless_stopped(state: RunState, setup: Setup) -> str:
        return "solver" if state["stop_reason"] else following

    return unless_stopped


def is_open(state: RunState) -> bool:
    """Whether a turn is under way. A thread that `update_state` began has had none."""
    return "turn" in state and state["turn"]["open"]
