"""The shapes that a node can ask of a reply. A profile may turn one into a constraint."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from forethought.models.prompt import Part
from forethought.plan.tool_spec import Specs


@dataclass(frozen=True)
class Answer:
    """The turn's answer, with no label."""


@dataclass(frozen=True)
class Verdict:
    """A reason, and then one of `choices` after `label`."""

    label: str
    choices: Collection[str]


@dataclass(frozen=True)
class Lines:
    """A bulleted list."""

    most: int


@dataclass(frozen=True)
class Numbers:
    """Some of the numbers from 1 to `highest`."""

    highest: int
    most: int


@dataclass(frozen=True)
class Json:
    """JSON under `schema`; without one, an object whose values are left blank."""

    schema: dict[str, Any] | None


@dataclass(frozen=True)
class GoalResult:
    """The result of a goal step that one call works out."""

    goal: str
    evidence: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class UsingTools:
    """A reply that may name tools: those `described`, and the `others`, known only by name."""

    described: Specs
    others: Sequence[str]
    told: Sequence[Part]


@dataclass(frozen=True, kw_only=True)
class AgentMove(UsingTools):
    """A call or the answer, in the text protocol."""

    thoughts: bool
    closing: bool
    repeating: bool


@dataclass(frozen=True, kw_only=True)
class PlanReply(UsingTools):
    """A plan in the layout of a `PlanFormat`."""

    layout: str
    subagents: Collection[str]
    may_keep: bool


Shape = Answer | Verdict | Lines | Numbers | Json | GoalResult | AgentMove | PlanReply
