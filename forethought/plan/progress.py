"""How far a plan has got, read from the state."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from forethought.plan.records import is_final, step_of
from forethought.plan.steps import dependencies, in_dependency_order, mark_of, work_mark
from forethought.state import Call, Plan, Record, Records, RunState, Step, StopReason


def steps_of(state: RunState) -> list[Step]:
    return plan["steps"] if (plan := state.get("plan")) else []


def with_status(state: RunState, status: str) -> list[Step]:
    records = state["records"]
    return [
        s for s in steps_of(state) if s["id"] in records and records[s["id"]]["status"] == status
    ]


def pending(state: RunState) -> list[Step]:
    return [step for step in steps_of(state) if not is_final(state["records"].get(step["id"]))]


def open_jobs(state: RunState, status: str) -> list[Record]:
    """The `waiting` or `delegated` jobs of unfinished steps, in the plan's order."""
    steps: Sequence[Call | Step] = state.get("calls") or pending(state)
    order = {step["id"]: number for number, step in enumerate(steps)}
    jobs = [
        (order[step_of(key)], len(key), key)
        for key, record in state["records"].items()
        if record["status"] == status and step_of(key) in order
    ]
    return [state["records"][key] for *_, key in sorted(jobs)]


def undecided(state: RunState) -> list[Record]:
    return [job for job in open_jobs(state, "waiting") if "approved" not in job]


def was_rejected(state: RunState) -> bool:
    return any(record["status"] == "rejected" for record in state["records"].values())


def outcome(state: RunState) -> StopReason:
    """The `stop_reason` of a plan that has run to its end."""
    if was_rejected(state):
        return "rejected"
    all_done = len(with_status(state, "done")) == len(steps_of(state))
    made_up_for = all(past["made_up_for"] for past in state["replans"])
    fell_short = any(record.get("incomplete") for record in state["records"].values())
    return "done" if all_done and made_up_for and not fell_short else "incomplete"


def results_of(state: RunState) -> dict[str, Any]:
    """By id, the results of the plan's finished steps."""
    return {
        step["id"]: state["records"][step["id"]].get("result")
        for step in with_status(state, "done")
    }


def wants_more(state: RunState) -> bool:
    """Whether the plan has run, and had asked for the replanner to see its results."""
    plan = state.get("plan")
    return bool(plan and plan.get("more")) and not (pending(state) or was_rejected(state))


def replaced_steps(state: RunState) -> list[str]:
    """The ids of the steps that this turn has planned, and that its plan no longer has."""
    planned = {step["id"] for step in steps_of(state)}
    return [
        name for name in state["plan_rounds"] if name not in planned and name in state["records"]
    ]


def is_edited(state: RunState) -> bool:
    """Whether the plan is another than the one that was checked."""
    checked = state["turn"].get("plan")
    return bool(checked and state.get("plan") and checked != mark_of(state["plan"]))


def outdated(plan: Plan, records: Records) -> list[str]:
    """The records of the steps that ran in another form, and of all steps that wait for those."""
    marks = {step["id"]: work_mark(step) for step in plan["steps"]}
    changed = {
        step_of(key)
        for key, record in records.items()
        if is_final(record) and record.get("step") not in (None, marks.get(step_of(key)))
    }.intersection(marks)
    for step in in_dependency_order(plan["steps"]):
        if not changed.isdisjoint(dependencies(step)):
            changed.add(step["id"])
    return [key for key in records if step_of(key) in changed]
