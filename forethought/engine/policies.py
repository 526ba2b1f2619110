"""The values by which a pattern tells the shared nodes how to behave."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from forethought.engine.options import Fallback, ReplanMode, check_choice, check_count
from forethought.profiles.default import PlanFormat


@dataclass(frozen=True)
class Planning:
    """How a pattern makes its plans and runs them."""

    format: PlanFormat
    order: Literal["references", "written"] = "references"
    """What a step waits for: the results that it uses, or also the steps written before it."""
    goals: Literal["call", "agent"] = "call"
    """Who works out a goal step: one model call, or an agent with the tools."""
    replan: ReplanMode | None = None
    fallback: Fallback = None
    subagents: Mapping[str, str] = field(default_factory=dict)
    """By name, the description of each graph that a step can name in its `worker` field."""

    def __post_init__(self) -> None:
        check_choice("fallback", self.fallback, (None, "react"))
        if self.order == "written":
            check_choice("replan", self.replan, ("on_failure", "each_step"))


@dataclass(frozen=True)
class Acting:
    """How a pattern's agent works."""

    role: str = "agent"
    thoughts: bool = True
    ending: Literal["turn", "attempt", "step"] = "turn"
    """What its answer ends. Only at the end of a turn does it write the report."""
    reflect_every: int | None = None
    fail_tool: str | None = None
    """The name of the tool by which the agent of a step gives up."""

    def __post_init__(self) -> None:
        if self.reflect_every is not None:
            check_count("reflect_every", self.reflect_every)

    @property
    def is_nested(self) -> bool:
        return self.ending != "turn"
