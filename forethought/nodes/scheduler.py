"""Run a plan's steps, each the moment its inputs are ready."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Collection, Mapping
from concurrent.futures import Future
from functools import partial
from typing import Any

from forethought.nodes.evidence import is_final, shown_result, step_of
from forethought.nodes.jobs import announce, conclude, halts, perform
from forethought.nodes.node_run import NodeRun
from forethought.nodes.setup import Setup
from forethought.nodes.step_inputs import arguments_of, items_of
from forethought.plan import references
from forethought.plan.references import ITEM, BadReference, Reference
from forethought.plan.steps import dependencies, in_dependency_order, with_order_as_needs
from forethought.runtime.modes import Abandoned
from forethought.runtime.slots import Slots
from forethought.runtime.tasks import Records, gather, launch, run_each, side_by_side
from forethought.state import Plan, Record, Step

# Steps wait for their inputs as tasks. With room for fewer, they would hold up later ones that
# are ready.
_LEAST_STEP_WINDOW = 32


def as_run(plan: Plan, setup: Setup) -> Plan:
    """`plan` with every wait that its pattern adds written as `needs`."""
    return with_order_as_needs(plan, setup.toolbox.read_only) if setup.replan else plan


def unfinished_steps(run: NodeRun, names: Collection[str]) -> list[Step]:
    """Each after those that it waits for."""
    records, names = run.state["records"], set(names)
    steps = in_dependency_order(as_run(run.state["plan"], run.setup)["steps"])
    return [step for step in steps if step["id"] in names and not is_final(records.get(step["id"]))]


async def run_steps(run: NodeRun, batch: Collection[str], held: Collection[str] = ()) -> Records:
    """Take the steps named in `batch`, but for those `held`, as far as they can go."""
    records, batch = run.state["records"], set(batch)
    steps = unfinished_steps(run, batch.difference(held))
    if not steps:
        return {}
    if any(halts(run, record) for key, record in records.items() if step_of(key) in batch):
        run.halted.set()

    async def run_all(run: NodeRun) -> Records:
        tasks: dict[str, Future[Records]] = {}
        window = Slots(max(2 * run.limits.max_concurrency, _LEAST_STEP_WINDOW))
        for step in steps:
            work = partial(_run_step, step=step, tasks=tasks)
            tasks[step["id"]] = await launch(run, step["id"], work, partial(halts, run), window)
        return await gather(run, tasks.values())

    run.finished_items = _finished_items(run.state)
    return await side_by_side(run, run_all)


def unstarted(step: Step, plan_rounds: Mapping[str, int]) -> Record:
    record: Record = {
        "id": step["id"],
        "status": "skipped",
        "goal": references.display(step.get("goal")),
        "tool": step.get("tool"),
        "args": references.display_exactly(step.get("args")),
        "plan_round": plan_rounds[step["id"]],
    }
    return {**record, "worker": step["worker"]} if "worker" in step else record


async def _run_step(run: NodeRun, *, step: Step, tasks: Mapping[str, Future[Records]]) -> Records:
    base = unstarted(step, run.state["plan_rounds"])
    inputs: Records = {}
    for name in dependencies(step):
        record = run.state["records"].get(name)
        if task := tasks.get(name):
            await run.wait(task)
            if task.exception():
                raise Abandoned
            record = task.result().get(name)
        if record is None or not is_final(record) or halts(run, record):
            return {}
        if record["status"] != "done":
            how = "failed" if record["status"] == "failed" else f"was {record['status']}"
            return conclude(run, {**base, "error": f"It waits for {name}, which {how}."})
        inputs[name] = record
    if "for_each" in step:
        return await _run_items(run, step, base, inputs)
    return await _run_one(run, step=step, base=base, inputs=inputs)


async def _run_one(run: NodeRun, *, step: Step, base: Record, inputs: Records) -> Records:
    results = {name: record.get("result") for name, record in inputs.items()}
    job = base.copy()
    try:
        if "tool" in step:
            job["args"] = arguments_of(step, results, run.setup.toolbox.specs)
        else:
            job["evidence"] = _evidence(run, step, inputs, results)
    except BadReference as error:
        return conclude(run, {**job, "status": "failed", "error": str(error)})
    is_new = run.finished_items and not is_final(run.state["records"].get(job["id"]))
    if is_new and job["plan_round"] and (twin := run.finished_items.get(_call_of(job))):
        return conclude(run, {**job, "status": "done", "result": twin["result"]})
    return await perform(run, job)


def _finished_items(state: Mapping[str, Any]) -> Records:
    """By call, the items that a `for_each` had done before it failed and was replanned."""
    failed = {name for past in state["replans"] for name in past["failed"]}
    items = (item for key, item in state["records"].items() if key.rpartition("[")[0] in failed)
    done = [item for item in items if item["status"] == "done" and item["tool"]]
    return {_call_of(item): item for item in reversed(done)}


def _call_of(job: Record) -> str:
    return json.dumps([job["tool"], job["args"]], sort_keys=True)


def _evidence(run: NodeRun, step: Step, inputs: Records, results: dict[str, Any]) -> dict[str, str]:
    limit = run.limits.max_observation_chars
    wanted = list(references.references_in(step["goal"]))
    named = set(re.findall(r"E[0-9]+", step["goal"])) - {reference.name for reference in wanted}
    wanted += [Reference(name) for name in inputs if name in named]  # "E1" without its #
    if ITEM in inputs and all(reference.name != ITEM for reference in wanted):
        wanted.append(Reference(ITEM))
    shown = {}
    for reference in wanted:
        record = inputs[reference.name]
        part = references.look_up(reference, results)
        whole = record if not reference.path else Record({**record, "result": part, "summary": ""})
        shown[str(reference)] = shown_result(whole, limit)
    return shown


async def _run_items(run: NodeRun, step: Step, base: Record, inputs: Records) -> Records:
    try:
        items = items_of(step, {name: record.get("result") for name, record in inputs.items()})
    except BadReference as error:
        return conclude(run, {**base, "status": "failed", "error": str(error)})
    resumed = f"{step['id']}[0]" in run.state["records"]
    started = time.time()
    if not (resumed or run.halted.is_set()):
        announce(run, base)
    works = {}
    for number, item in enumerate(items):
        name = f"{step['id']}[{number}]"
        value: Record = {"id": ITEM, "status": "done", "tool": "", "result": item}
        works[name] = partial(
            _run_one, step=step, base={**base, "id": name}, inputs={**inputs, ITEM: value}
        )
    records = await run_each(run, works=works, halts=partial(halts, run))
    return records | _sum_up(run, base, list(records.values()), len(items), started)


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
    error = f"{done} of {count} items were done. {worst['id']}: {worst.get('error')}"
    return conclude(run, {**record, "status": worst["status"], "error": error})
