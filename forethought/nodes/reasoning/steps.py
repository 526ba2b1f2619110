"""Steps that are a model's reasoning or a user's check, side by side and each stored as it ends."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from forethought.engine.jobs import conclude, halts, timed
from forethought.engine.node_run import NodeRun
from forethought.models.reply import Reply
from forethought.plan.steps import next_number
from forethought.runtime.tasks import run_each, side_by_side
from forethought.state import Record, Records
from forethought.text import CutOff, Unreadable

StepWork = Callable[[NodeRun], Awaitable[tuple[Any, int]]]
"""Gives a result and the number of attempts, or raises `Unreadable`."""


async def record_steps(run: NodeRun, steps: Sequence[tuple[str, StepWork]]) -> list[Record]:
    """Do each goal's work, and give the records in order. They go into the state, with any stop."""
    first = next_number(run.state["records"])
    jobs = [
        Record(id=f"E{number}", status="skipped", goal=goal)
        for number, (goal, _) in enumerate(steps, first)
    ]
    works = {
        job["id"]: partial(_one, job=job, work=w) for job, (_, w) in zip(jobs, steps, strict=True)
    }

    everything = partial(run_each, works=works, jobs=jobs, halts=partial(halts, run))
    ended = await (side_by_side(run, everything) if len(jobs) != 1 else works[jobs[0]["id"]](run))
    records = [ended.get(job["id"], job) for job in jobs]
    run.add_records({record["id"]: record for record in records})
    if reason := next((each["stop_reason"] for each in records if "stop_reason" in each), None):
        run.keep(stop_reason=reason)
    return records


def whole_text(reply: Reply) -> str:
    """The text of a reply that was to be nothing else, with its labels."""
    if reply.cut_off:
        raise CutOff
    if reply.message.tool_calls or reply.message.invalid_tool_calls:
        raise Unreadable("There are no tools here. Write the reply itself.")
    if not (text := reply.text()):
        raise Unreadable("The reply was empty.")
    return text


async def _one(run: NodeRun, *, job: Record, work: StepWork) -> Records:
    async def attempt() -> Record:
        try:
            result, attempts = await work(run)
        except Unreadable as error:
            return {**job, "status": "failed", "error": str(error), "attempts": 1}
        return {**job, "status": "done", "result": result, "attempts": attempts}

    async with run.acquire(*run.slots):
        if run.halted.is_set():
            return {}
        record = await timed(run, job, attempt)
        if halts(run, record):
            run.halted.set()
    return conclude(run, record)
