"""Run steps side by side so that each result is stored as it comes, and is never worked out twice.

LangGraph knows a task by its position among its siblings. Started as their inputs arrive, tasks
would swap results on a resume. So they are launched in a fixed order, and wait inside.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.errors import GraphInterrupt
from langgraph.graph import START, StateGraph
from langgraph.types import Interrupt
from typing_extensions import TypedDict

from forethought.runtime.durable_graph import DurableGraph
from forethought.runtime.modes import Abandoned, Awaiting, run_blocking, signal
from forethought.runtime.pauses import is_resuming, when_stored
from forethought.runtime.run import Run, launch_window
from forethought.runtime.slots import Slots
from forethought.runtime.streams import ORIGIN
from forethought.state import Record, Records, Spent, Write

R = TypeVar("R", bound=Run)
Work = Callable[[R], Awaitable[Records]]
Halts = Callable[[Record], bool]
Job = Mapping[str, Any]
"""A step, a call or a record: what a task is to do."""

_INPUT_KEYS = ("goal", "worker", "for_each", "item", "tool", "args", "code", "inputs", "needs")

ROOMY: RunnableConfig = {"max_concurrency": 1_000_000, "metadata": {ORIGIN: {}}}
"""For nested graphs. Waiting tasks and checkpoint writes share a pool, which must never be full.

Threads are made only as needed: `Run.window` limits the tasks, and `Run.slots` the work.
"""

BATCH = 500
"""The tasks of one list in one graph. For each new task, LangGraph reads all its graph's writes."""


class _Outcome(TypedDict, total=False):
    records: Records
    spent: Spent
    writes: list[Write]


_body: ContextVar[Callable[[], Coroutine[Any, Any, _Outcome]]] = ContextVar("body")


class _Stored:
    """Work whose outcome may come from a checkpoint. Its spending and writes count once."""

    def __init__(self, run: R, work: Work[R]) -> None:
        self._above = run
        self.run = replace(run, budget=run.budget.child(), writes=[], parked=Future())
        self._work: Work[Any] = work
        self._ran = False

    async def body(self) -> _Outcome:
        self._ran = True
        try:
            outcome = _Outcome(records=await self._work(self.run), spent=self.run.budget.spent)
            return {**outcome, "writes": self.run.writes} if self.run.writes else outcome
        except BaseException as error:
            if not isinstance(error, GraphInterrupt | Abandoned):
                self.run.abort()
            raise

    def records(self, outcome: _Outcome) -> Records:
        if not self._ran:
            self._above.budget.add(outcome["spent"])
            self._above.app.catch_up(outcome.get("writes", ()))
        self._above.writes.extend(outcome.get("writes", ()))
        self.run.finished.update(outcome["records"])
        return outcome["records"]


def input_of(job: Job) -> dict[str, Any]:
    """What a stream or a trace shows as the input of the job's task."""
    return {"id": job["id"]} | {key: job[key] for key in _INPUT_KEYS if job.get(key)}


async def launch(
    run: R, name: str, work: Work[R], job: Job, halts: Halts, window: Slots | None = None
) -> Future[Records]:
    """Start `work` as a task, and return once it waits for something or its result is known.

    The task has a place in `window`, and keeps its slots, until that result is stored.
    """
    result: Future[Records] = Future()
    writes: list[Future[None]] = []

    async def as_task(run: R) -> Records:
        records = await work(replace(run, ended=result))
        if name not in records and run.raised.is_set():
            raise Abandoned  # stored, "not started" would be all that a resumed run knew
        writes.extend(filter(None, [when_stored()]))
        return records

    def finish(done: Future[_Outcome]) -> None:
        if error := (Abandoned() if done.cancelled() else done.exception()):
            result.set_exception(error)
        else:
            records = stored.records(done.result())
            if any(map(halts, records.values())):
                run.halted.set()
            if writes:
                writes[0].add_done_callback(partial(once_written, records))
            else:
                result.set_result(records)
        signal(stored.run.parked)

    def once_written(records: Records, write: Future[None]) -> None:
        if error := write.exception():
            run.abort()
            result.set_exception(error)
        else:
            result.set_result(records)

    async with run.acquire(*filter(None, [window]), until=result):
        stored = _Stored(run, as_task)
        run.mode.start_task(name, stored.body, input_of(job)).add_done_callback(finish)
    await run.mode.wait(stored.run.parked)
    return result


async def gather(run: Run, tasks: Iterable[Future[Records]]) -> Records:
    """The records of all `tasks`. If one was interrupted or raised, the rest still finish first."""
    records: Records = {}
    errors: list[BaseException] = []
    for task in tasks:
        await run.wait(task)
        if error := task.exception():
            errors.append(error)
        else:
            records.update(task.result())
    # LangGraph collects the tasks' own interrupts; raising those again would show them twice.
    _raise_any(errors, ())
    return records


def _raise_any(errors: Sequence[BaseException], interrupts: Sequence[Interrupt]) -> None:
    for error in errors:
        if not isinstance(error, GraphInterrupt | Abandoned):
            raise error
    if any(isinstance(error, GraphInterrupt) for error in errors):
        raise GraphInterrupt(interrupts)
    if errors:
        raise Abandoned


async def run_unstored(run: R, mode: Awaiting, works: Iterable[Work[R]]) -> Records:
    """Run `works` side by side on the event loop, where no checkpointer would store their tasks.

    A nested graph and its tasks cost as much as all else in a round. The works may launch none.
    """
    records: Records = {}
    errors: list[BaseException] = []
    for ending in await mode.together(work(run) for work in works):
        errors.append(ending) if isinstance(ending, BaseException) else records.update(ending)
    _raise_any(errors, [i for e in errors if isinstance(e, GraphInterrupt) for i in e.args[0]])
    return records


async def run_each(
    run: R, *, works: Mapping[str, Work[R]], jobs: Iterable[Job], halts: Halts
) -> Records:
    """Run `works`, none of which waits for another, each as a task with the id of its job."""
    names, by_id = list(works), {job["id"]: job for job in jobs}
    # A resumed list must reach its stored results, however full the others keep the window.
    window = launch_window(run.limits) if is_resuming() else run.window

    async def run_batch(run: R, batch: list[str]) -> Records:
        tasks = [await launch(run, n, works[n], by_id[n], halts, window) for n in batch]
        return await gather(run, tasks)

    size = run.state["turn"].get("batch", len(names))  # a stored task is found by its batch
    if len(names) <= size:
        return await run_batch(run, names)
    records: Records = {}
    for first in range(0, len(names), size):
        batch = names[first : first + size]
        records |= await in_pool(run, partial(run_batch, batch=batch))
        if any(name not in records for name in batch):
            break
    return records


async def side_by_side(run: R, work: Work[R]) -> Records:
    """Run `work`, which launches tasks, in a nested graph with a pool of its own."""

    async def replay_first(run: R) -> Records:
        # No call draws on the budget before every stored result has been counted against it,
        # which is so once `work` has to wait.
        async with run.acquire(run.admission, until=run.parked):
            pass
        try:
            return await work(run)
        finally:
            signal(run.parked)

    return await in_pool(run, replay_first)


async def in_pool(run: R, work: Work[R]) -> Records:
    """Run `work` in a nested graph, whose tasks are counted from the start."""
    stored = _Stored(run, work)
    stored.run.parked.add_done_callback(lambda _: signal(run.parked))
    token = _body.set(stored.body)
    try:
        return stored.records(await run.mode.invoke(_pool(), {}, ROOMY))
    finally:
        _body.reset(token)


@cache
def _pool() -> Runnable[Any, Any]:
    def blocking(_: _Outcome) -> _Outcome:
        return run_blocking(_body.get()())

    async def awaiting(_: _Outcome) -> _Outcome:
        return await _body.get()()

    graph = StateGraph(_Outcome)
    graph.add_node("steps", RunnableLambda(blocking, awaiting, name="schedule"))
    graph.add_edge(START, "steps")
    return DurableGraph.of(graph.compile(name="pool"))
