"""Run one step whose inputs are ready, in the way that its kind chooses."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from langgraph.errors import GraphBubbleUp

from forethought.engine.jobs import announce, conclude, halts, perform
from forethought.engine.node_run import NodeRun
from forethought.engine.pictures import pictures_of
from forethought.nodes.planning.executor import do_goal
from forethought.nodes.planning.program_run import run_program
from forethought.nodes.planning.repeats import call_mark
from forethought.plan.accounts import evidence
from forethought.plan.kind import AnyStep, kind_of
from forethought.plan.program import Program
from forethought.plan.records import is_final
from forethought.plan.references import ITEM, BadReference, Reference, look_up
from forethought.plan.tool_spec import Specs
from forethought.runtime.faults import describe
from forethought.runtime.tasks import run_each
from forethought.state import Record, Records
from forethought.text.shorten import shorten
from forethought.text.values import plain

_ITEM_CHARS = 200


async def run_ready_step(run: NodeRun, *, step: AnyStep, job: Record, inputs: Records) -> Records:
    try:
        return await kind_of(step).run(step, _StepRun(run, step, job.copy(), inputs))
    except BadReference as error:
        return conclude(run, {**job, "status": "failed", "error": str(error)})


class _StepRun:
    """Implements `plan.kind.StepRun`."""

    def __init__(self, run: NodeRun, step: AnyStep, job: Record, inputs: Records) -> None:
        self._run, self._job, self._inputs = run, job, inputs
        self._may_reuse = job["plan_round"] and not step.get("again")
        self.specs: Specs = run.toolbox.specs
        self.results = {name: record.get("result") for name, record in inputs.items()}

    async def call(self, args: dict[str, Any]) -> Records:
        run, job = self._run, self._job
        job["args"] = args
        is_new = run.finished_calls and not is_final(run.state["records"].get(job["id"]))
        if is_new and self._may_reuse and (twin := run.finished_calls.get(call_mark(run, job))):
            job |= {"status": "done", "result": twin["result"], "reused": twin["id"]}
            return conclude(run, job)
        return await perform(run, job)

    async def ask(self, wanted: Sequence[Reference]) -> Records:
        parts = {str(each): self._part(each) for each in wanted}
        job: Record = {**self._job, "evidence": evidence(parts, self._run.limits)}
        if self._run.planning.goals == "agent":
            return await perform(self._run, job)
        work = partial(do_goal, results=self.results, pictures=pictures_of(parts.values()))
        return await perform(self._run, job, work=work)

    async def execute(
        self, program: Program, variables: Mapping[str, Any], *, again: bool
    ) -> Records:
        return await run_program(self._run, self._job, program, variables, again=again)

    async def compute(self, function: Callable[[], Any]) -> Records:
        async def work(run: NodeRun, job: Record) -> Record:
            try:
                result = await run.mode.call(lambda: plain(function()))
            except GraphBubbleUp:
                raise
            except Exception as error:
                return {**job, "status": "failed", "error": describe(error), "attempts": 1}
            return {**job, "status": "done", "result": result, "attempts": 1}

        return await perform(self._run, self._job, work=work)

    async def repeat(self, step: AnyStep, items: list[Any]) -> Records:
        run, base, started = self._run, self._job, time.time()
        if not (f"{step['id']}[0]" in run.state["records"] or run.halted.is_set()):
            announce(run, base)
        works, jobs = {}, []
        for number, item in enumerate(items):
            job: Record = {**base, "id": f"{step['id']}[{number}]"}
            job["item"] = shorten(item, _ITEM_CHARS)
            value: Record = {"id": ITEM, "status": "done", "tool": "", "result": item}
            inputs = {**self._inputs, ITEM: value}
            works[job["id"]] = partial(run_ready_step, step=step, job=job, inputs=inputs)
            jobs.append(job)
        records = await run_each(run, works=works, jobs=jobs, halts=partial(halts, run))
        return records | _sum_up(run, base, list(records.values()), len(items), started)

    def _part(self, reference: Reference) -> Record:
        record = self._inputs[reference.name]
        if not reference.path:
            return record
        return {**record, "result": look_up(reference, self.results), "summary": ""}


def _sum_up(run: NodeRun, base: Record, items: list[Record], count: int, started: float) -> Records:
    """The step's own record, once its items have settled it."""
    bad = [item for item in items if is_final(item) and item["status"] != "done"]
    settled = len(items) == count and all(map(is_final, items))
    if not settled and not any(halts(run, item) for item in bad):
        return {}
    started = min((item.get("started", started) for item in items), default=started)
    record: Record = {**base, "started": started, "seconds": round(time.time() - started, 6)}
    record["attempts"] = max((item.get("attempts", 0) for item in items), default=0)
    if not bad:
        return conclude(run, {**record, "status": "done", "result": [i["result"] for i in items]})
    worst = next((item for item in bad if item["status"] == "rejected"), bad[0])
    done = sum(item["status"] == "done" for item in items)
    left = f" {count - len(items)} were not started." * (len(items) < count)
    error = f"{done} of {count} items were done.{left} {worst['id']}: {worst.get('error')}"
    if all(item.get("declined") for item in bad):
        record["declined"] = True
    return conclude(run, {**record, "status": worst["status"], "error": error})
