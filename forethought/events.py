"""The events of `stream_mode="custom"`: plain dictionaries, told apart by `type`."""

from typing import Any, Literal

from typing_extensions import TypedDict

__all__ = [
    "Event",
    "Fallback",
    "LibraryAsked",
    "LimitReached",
    "PlanMade",
    "Replan",
    "Retry",
    "Routed",
    "StepFailed",
    "StepFinished",
    "StepStarted",
]


class PlanMade(TypedDict):
    """A plan passed its checks. After a replan, `plan` includes the finished steps."""

    type: Literal["plan_made"]
    plan: dict[str, Any]
    plan_round: int


class StepStarted(TypedDict):
    """A step began. `id` is `E3`, `E3[0]` for an item, or `E3/E1` for a call inside a step."""

    type: Literal["step_started"]
    id: str
    goal: str | None
    tool: str | None
    args: dict[str, Any] | None


class StepFinished(TypedDict):
    """A step gave its result."""

    type: Literal["step_finished"]
    id: str
    result: Any
    seconds: float


class StepFailed(TypedDict):
    """A step ended without a result."""

    type: Literal["step_failed"]
    id: str
    status: Literal["failed", "skipped", "rejected"]
    error: str


class Retry(TypedDict):
    """A call is about to be made again. `name` is the model's role or the step's id."""

    type: Literal["retry"]
    what: Literal["model", "reply", "tool"]
    name: str
    attempt: int
    reason: str


class Replan(TypedDict):
    """The replanner is about to look at the plan."""

    type: Literal["replan"]
    reason: str


class Fallback(TypedDict):
    """No plan could do it, and an agent carries on. `reason` is how the run would have ended."""

    type: Literal["fallback"]
    pattern: str
    reason: str


class Routed(TypedDict):
    """`auto` has chosen the pattern for this request."""

    type: Literal["routed"]
    pattern: str
    reason: str


class LibraryAsked(TypedDict):
    """The plan library was asked. `used` names the entry, and is None if the planner is next."""

    type: Literal["library"]
    used: str | None
    inputs: dict[str, Any]
    reason: str


class LimitReached(TypedDict):
    """A limit ended the work. `limit` names the field of `Limits`."""

    type: Literal["limit_reached"]
    limit: str


Event = (
    PlanMade
    | StepStarted
    | StepFinished
    | StepFailed
    | Retry
    | Replan
    | Fallback
    | Routed
    | LibraryAsked
    | LimitReached
)
