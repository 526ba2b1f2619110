"""Graph state and the report. All of it is plain data."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NotRequired, Required

from langchain_core.messages import AnyMessage
from langgraph.channels import DeltaChannel, EphemeralValue, UntrackedValue
from langgraph.graph.message import _messages_delta_reducer
from typing_extensions import TypedDict

STATE_VERSION = 1
REPORT_VERSION = 1
SUMMARY_VERSION = 1
STRUCTURED = "structured_response"
PEAK = "peak/"
# What grows during a run is stored as its changes. Each snapshot is a whole copy, so few are made.
_SNAPSHOT_EVERY = 5000

Status = Literal["done", "failed", "skipped", "rejected"]
StopReason = Literal[
    "done",
    "incomplete",
    "rejected",
    "refused",
    "stopped",
    "loop",
    "bad_model_output",
    "context_overflow",
    "max_iterations",
    "max_plan_steps",
    "max_replans",
    "max_trials",
    "max_model_calls",
    "max_tool_calls",
    "max_total_tokens",
    "max_cost_usd",
    "max_seconds",
    "gave_up",  # only inside the agent of a step: no report has it
]


class _MessagesChannel(DeltaChannel[Any]):
    """A `DeltaChannel` knows only `list`, and a server makes the state's schema of this type."""

    __slots__ = ()

    @property
    def UpdateType(self) -> Any:
        return list[AnyMessage]


Messages = Annotated[
    list[AnyMessage],
    _MessagesChannel(_messages_delta_reducer, snapshot_frequency=_SNAPSHOT_EVERY),
]
Spent = dict[str, float]
"""Counters by name. They add up, except those named `peak/...`, which keep their largest value."""


class Step(TypedDict, total=False):
    """One step of a plan. Its kind, in `plan/kinds/`, says what its keys mean."""

    id: Required[str]
    goal: str
    worker: str
    for_each: Any
    tool: str
    args: dict[str, Any]
    code: str
    inputs: dict[str, Any]
    again: bool
    needs: list[str]


class Plan(TypedDict):
    """Steps in the stored form, with references as `{{E1.field}}`."""

    version: int
    steps: list[Step]
    answer: NotRequired[str]
    more: NotRequired[bool]
    """Once these steps have run, the replanner plans on."""
    reply: NotRequired[str]
    """The answer, where nothing is left to do."""


class StepReport(TypedDict):
    """What became of one step, or of one tool call of an agent."""

    id: str
    goal: str | None
    tool: str | None
    args: dict[str, Any] | None
    status: Status
    result: Any
    error: str | None
    started: float | None
    seconds: float | None
    attempts: int
    plan_round: int
    steps: list[dict[str, Any]]
    items: NotRequired[list[dict[str, Any]]]
    worker: NotRequired[str]
    code: NotRequired[str]
    item: NotRequired[str]
    reused: NotRequired[str]
    artifact: NotRequired[Any]


class RoleUsage(TypedDict):
    """What one role's model calls took. An unknown figure is None."""

    model_calls: int
    input_tokens: int | None
    cached_tokens: int | None
    """The input tokens that the provider read from its prompt cache."""
    output_tokens: int | None
    cost_usd: float | None


class Usage(RoleUsage):
    """What a turn took."""

    tool_calls: int
    by_role: dict[str, RoleUsage]


class Report(TypedDict):
    """What happened in one turn, and why it ended."""

    version: int
    pattern: str
    stop_reason: StopReason
    plan: Plan | None
    steps: list[StepReport]
    usage: Usage
    details: dict[str, Any]


class Write(TypedDict):
    """An update of the app's keys, by a tool or a middleware."""

    id: str
    order: int
    update: dict[str, Any]


class Review(TypedDict):
    """Says that the middleware's `after_model` hooks have seen a plan's call."""

    asked: list[Any]
    """The tool and the arguments that they were shown."""
    seen: dict[str, Any]
    """What they wrote then, which the call must see whatever is written meanwhile."""


class Record(TypedDict, total=False):
    """A step in the making: `E3`, `E3[0]` for an item, or `E3/E1` for a program's call."""

    id: Required[str]
    status: Required[Status | Literal["waiting", "delegated"]]
    """`waiting` for a person's approval, or `delegated` to an agent."""
    goal: str | None
    tool: str | None
    args: dict[str, Any] | None
    result: Any
    error: str | None
    started: float
    seconds: float
    attempts: int
    plan_round: int
    worker: str
    code: str
    item: str
    """The item of a `for_each`, shortened."""
    asked: str
    """Identifies what a program asked for, whatever a person changed it to."""
    step: str
    """Identifies the work that the plan asked of this step, so that an edit of it is noticed."""
    reused: str
    """The earlier call whose result it was given, in place of being made again."""
    declined: bool
    """It failed by its own choice, as a check does that does not hold."""
    call_id: str
    """Of an agent's call: the id that its messages have."""
    steps: list[StepReport]
    summary: str
    """Shown to models in place of a long result."""
    artifact: Any
    """The tool's own object where a message of the thread will hold it, and else plain data."""
    direct: bool
    """Its agent ended with the results of `return_direct` tools."""
    blocks: bool
    """The result is a list of content blocks, such as an image."""
    stop_reason: StopReason
    """Why the whole run must end."""
    incomplete: bool
    """Its agent answered, although a call had failed that nothing made up for."""
    approved: Literal["as asked", "edited"]
    review: Review
    messages: list[dict[str, Any]]
    """Of an agent's call: its answer as a tool or a middleware wrote it, and what they added.

    Of an attempt: its answer.
    """
    evidence: dict[str, str]
    """The results that a goal needs, by reference."""
    progress: dict[str, Any]
    """The state of an agent that used up its share of the budget."""


Records = dict[str, Record]


class Approval(TypedDict):
    """What a run's settings add to its graph's `approve_plan` and `approve_tools`."""

    plan: bool
    tools: list[str]


class Summary(TypedDict):
    """Stands for a thread's oldest turns. The answer of the turn that wrote it keeps it."""

    version: int
    until: str
    """The id of the first message that it does not cover."""
    text: str


class TurnMark(TypedDict):
    """Identifies a turn, and says whether it is under way."""

    version: int
    key: str
    """Unique to this turn, and the same after a resume."""
    request: str
    """Identifies the message that is being answered."""
    open: bool
    dropped: NotRequired[str]
    """What an unfinished turn before this one had already done."""
    batch: NotRequired[int]
    """How many items of a list are stored in one nested graph. Without it, all are."""
    plan: NotRequired[str]
    """Identifies the plan that was checked, so that an edit is noticed."""
    proposal: NotRequired[str]
    """The same for the plan that was put up for approval."""
    now: NotRequired[str]
    """When it began, in ISO form."""
    corrected: NotRequired[bool]
    """A person has edited the plan, or had it rewritten."""
    reader: NotRequired[bool]
    """A result has been shortened, so `read_result` is among the tools."""
    asked: NotRequired[str]
    """The request's id, once a tool or a middleware has added a user's message of its own."""
    next: NotRequired[str]
    """Where the last node's hooks lead: to the next hook, or to `model`, `tools` or `end`."""
    ending: NotRequired[StopReason]
    """How the turn ends, if the `after_model` hooks let the agent's reply stand."""
    seen: NotRequired[dict[str, Any]]
    """As in `Review`, for the calls of a nested agent."""
    sent_back: NotRequired[StopReason]
    """How it had ended when an `after_agent` hook asked for another answer."""
    typed: NotRequired[bool]
    """The agent has given `structured_response` itself."""
    approval: NotRequired[Approval]
    """It holds until the turn ends, so a resume that leaves the settings out is still gated."""
    summary: NotRequired[Summary]
    """One that no earlier answer has."""
    direct: NotRequired[bool]
    """It ended with the results of `return_direct` tools."""
    given: NotRequired[list[Any]]
    """The plans that a person wrote or edited. Their values are not made up."""
    relevant: NotRequired[dict[str, bool]]
    """For each tool that a model was asked about, whether the request calls for it."""
    unanswered: NotRequired[bool]
    """It ended in a fixed text, as no model could write an answer."""


class Repair(TypedDict):
    """A reply that is being asked for again."""

    role: str
    count: int
    reply: str
    reason: str
    partial: str
    """The part of an answer that arrived before it was cut off."""


class Objection(TypedDict, total=False):
    """What came of the last approval, if not a go-ahead."""

    problem: str
    """Why the decisions could not be used."""
    message: str
    """What the person said in rejecting `plan`."""
    plan: Plan


class Call(TypedDict):
    """A tool call that an agent asked for."""

    id: str
    call_id: str
    goal: str | None
    tool: str
    args: dict[str, Any]


def add_spent(total: Mapping[str, float], more: Mapping[str, float]) -> Spent:
    merged = {**total, **more}
    for name in total.keys() & more.keys():
        before, value = total[name], more[name]
        merged[name] = max(before, value) if name.startswith(PEAK) else before + value
    return merged


def merge_records(
    records: Mapping[str, Record], updates: Sequence[Mapping[str, Record | None]]
) -> dict[str, Record]:
    """None in place of a record takes that record away."""
    merged = dict(records)
    for update in updates:
        for key, record in update.items():
            if record is None:
                merged.pop(key, None)
            else:
                merged[key] = record
    return merged


def latest(value: Any, updates: Sequence[Any]) -> Any:
    return updates[-1] if updates else value


class Input(TypedDict):
    messages: Messages


class PlanInput(Input):
    """These keys last for one step, so a thread's next turn is planned as usual."""

    saved_plan: NotRequired[Annotated[dict[str, Any] | None, EphemeralValue]]
    plan_inputs: NotRequired[Annotated[dict[str, Any] | None, EphemeralValue]]
    rerun_from: NotRequired[Annotated[str | None, EphemeralValue]]


class State(Input):
    """What every pattern keeps during a turn."""

    turn: TurnMark
    records: Annotated[
        dict[str, Record], DeltaChannel(merge_records, snapshot_frequency=_SNAPSHOT_EVERY)
    ]
    spent: Annotated[dict[str, float], add_spent]
    repair: Repair | None
    stop_reason: StopReason | None
    """Set once the work must end; the answer may still be to write."""
    objection: Objection | None
    shown_tools: list[str] | None
    """Under `max_tools`, those that the model has been shown in full."""
    details: dict[str, Any]
    """What only this pattern has, as the report will give it."""


class AgentState(State):
    calls: list[Call]
    """The calls that are still to answer."""
    rounds: int
    fingerprints: list[str]
    """One for the calls and results of each of the last few rounds."""
    shortfall: StopReason | None
    """The `stop_reason` of an answer given now: set when the last round had a failed call."""
    briefing: str | None
    """What was done or learnt for this request before the agent began."""


class Replanning(TypedDict):
    reason: str
    failed: list[str]
    added: list[str]
    made_up_for: bool
    """False if the failed steps were only dropped."""


class PlanState(State, PlanInput):
    plan: Plan | None
    plan_rounds: dict[str, int]
    """For every step that this turn has planned, the round that planned it."""
    replans: list[Replanning]
    proposal: Plan | None
    """A plan that waits for approval."""
    head_start: Annotated[str | None, UntrackedValue]
    """The calls that began while the planner wrote. No checkpoint has it, so none goes stale."""


class AnyState(PlanState, AgentState):
    """For a graph that can both plan and act without a plan."""


class Nested(TypedDict):
    """What a graph inside the hybrid's worker is handed."""

    before: Spent
    """What was spent, or is set aside, outside this graph."""
    writes: Annotated[list[Write], operator.add]
    question: str


class WaveState(State, Nested):
    """There are checkpoints for each wave, and none must hold the whole plan again."""

    plan: Annotated[dict[str, Any], DeltaChannel(latest, snapshot_frequency=_SNAPSHOT_EVERY)]
    plan_rounds: Annotated[dict[str, int], DeltaChannel(latest, snapshot_frequency=_SNAPSHOT_EVERY)]
    batch: Annotated[list[str], DeltaChannel(latest, snapshot_frequency=_SNAPSHOT_EVERY)]
    replans: list[Replanning]


class StepAgentState(AgentState, Nested):
    job: Record
    aim: Any
    """Unused. Threads of version 0.1.0 have it."""
    given: list[str]
    """The steps of the plan whose results it was shown, and can refer to."""
    alone: bool
    """No other agent shares the budget."""


class RunState(TypedDict, total=False):
    """Every key that a node can read or write, for the type checker. A graph has only some."""

    messages: list[Any]
    turn: TurnMark
    records: Records
    spent: Spent
    repair: Repair | None
    stop_reason: StopReason | None
    objection: Objection | None
    shown_tools: list[str] | None
    details: dict[str, Any]
    calls: list[Call]
    rounds: int
    fingerprints: list[str]
    shortfall: StopReason | None
    briefing: str | None
    saved_plan: dict[str, Any] | None
    plan_inputs: dict[str, Any] | None
    rerun_from: str | None
    plan: Plan | None
    plan_rounds: dict[str, int]
    replans: list[Replanning]
    proposal: Plan | None
    head_start: str | None
    before: Spent
    writes: list[Write]
    question: str
    batch: list[str]
    wave: list[str]
    job: Record
    aim: Any
    given: list[str]
    alone: bool
    report: Report
    """Written under the graph's `report_key`."""
    structured_response: Any


Update = RunState
"""The keys that a node changes."""

PRIVATE_KEYS = RunState.__annotations__.keys() - {
    *("messages", "plan", "proposal", "records", "details", "stop_reason", "report", STRUCTURED),
    *("saved_plan", "plan_inputs", "rerun_from", "job"),
}
"""The nodes' notes to each other, which Studio does not show."""


def blank_turn() -> Update:
    """Every key's value at the start of a turn."""
    return {
        "records": {},
        "spent": {},
        "repair": None,
        "stop_reason": None,
        "objection": None,
        "shown_tools": None,
        "details": {},
        "calls": [],
        "rounds": 0,
        "fingerprints": [],
        "shortfall": None,
        "briefing": None,
        "plan": None,
        "plan_rounds": {},
        "replans": [],
        "proposal": None,
    }
