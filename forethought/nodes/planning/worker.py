"""The `worker` node: run the plan, and see whether the work must end."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from forethought.engine.node_run import NodeRun
from forethought.nodes.planning.scheduler import run_steps
from forethought.plan.progress import pending, wants_more, was_rejected, with_status
from forethought.plan.records import is_final, step_of
from forethought.plan.steps import dependencies
from forethought.runtime.head_start import HeadStart
from forethought.state import Records, RunState, Update


async def run_plan(run: NodeRun) -> Update:
    with head_start(run):
        return verdict(run, await run_steps(run, next_batch(run)))


@contextmanager
def head_start(run: NodeRun) -> Iterator[None]:
    """Take over the calls that began early. Any that no step claims is cancelled."""
    handed = run.state.get("head_start")
    if isinstance(handed, HeadStart):
        run.early_calls, run.slots = handed.calls, handed.slots
        run.keep(head_start=None)
    try:
        yield
    finally:
        for call in list(run.early_calls.values()):
            call.cancel()
            run.budget.add({"tool_calls": 1})


def next_batch(run: NodeRun) -> list[str]:
    """All that remains or, when the replanner looks after each step, what can start now."""
    state, records = run.state, run.state["records"]
    names = [step["id"] for step in pending(state)]
    if run.setup.replan != "each_step" or was_rejected(state):
        return names
    begun = {step_of(key) for key in records}.intersection(names)
    return sorted(begun) or [
        step["id"]
        for step in run.plan()["steps"]
        if step["id"] in names and all(is_final(records.get(name)) for name in dependencies(step))
    ]


def verdict(run: NodeRun, records: Records) -> Update:
    after: RunState = {**run.state, "records": {**run.state["records"], **records}}
    reason = next((r["stop_reason"] for r in records.values() if "stop_reason" in r), None)
    if not reason and run.setup.replan and with_status(after, "failed"):
        if was_rejected(after):  # a replan might look for a way around the refusal
            reason = "rejected"
        elif sum(bool(past["failed"]) for past in after["replans"]) >= run.limits.max_replans:
            reason = "max_replans"
    elif (
        not reason and wants_more(after) and len(after["replans"]) + 1 >= run.limits.max_iterations
    ):
        reason = "max_iterations"
    return {"records": records, "stop_reason": reason}
