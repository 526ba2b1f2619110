"""Run a plan's steps, each the moment its inputs are ready."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from concurrent.futures import Future
from functools import partial

from forethought.engine.jobs import conclude, halts
from forethought.engine.node_run import NodeRun
from forethought.nodes.planning.repeats import finished_calls
from forethought.nodes.planning.step_run import run_ready_step
from forethought.plan.records import is_final, step_of, unstarted
from forethought.plan.steps import dependencies, in_dependency_order
from forethought.runtime.modes import Abandoned
from forethought.runtime.slots import Slots
from forethought.runtime.tasks import gather, launch, side_by_side
from forethought.state import Records, Step

# Steps wait for their inputs as tasks. With room for fewer, they would hold up later ones that
# are ready.
_LEAST_STEP_WINDOW = 32


def unfinished_steps(run: NodeRun, names: Collection[str]) -> list[Step]:
    """Each after those that it waits for."""
    records, names = run.state["records"], set(names)
    steps = in_dependency_order(run.plan()["steps"])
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
            tasks[step["id"]] = await launch(
                run, step["id"], work, step, partial(halts, run), window
            )
        return await gather(run, tasks.values())

    run.finished_calls = finished_calls(run)
    return await side_by_side(run, run_all)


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
    return await run_ready_step(run, step=step, job=base, inputs=inputs)
