"""Run steps side by side so that each result is stored as it comes, and is never worked out twice.

LangGraph knows a task by its position among its siblings. Started as their inputs arrive, tasks
would swap results on a resume. So all are launched up front, in a fixed order, and wait inside.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.graph import START, StateGraph
from typing_extensions import TypedDict

from forethought.runtime.modes import Abandoned, run_blocking, signal
from forethought.runtime.run import Run
from forethought.state import Record, Spent

R = TypeVar("R", bound=Run)
Records = dict[str, Record]
Work = Callable[[R], Awaitable[Records]]

ROOMY: RunnableConfig = {"max_concurrency": 1_000_000}
"""For nested graphs. Waiting tasks and checkpoint writes share a pool, which must never be full.

Threads are made only as needed, and `Run.slots` limits the work.
"""


class _Outcome(TypedDict, total=False):
    records: Records
    spent: Spent


_body: ContextVar[Callable[[], Coroutine[Any, Any, _Outcome]]] = ContextVar("body")


class _Stored:
    """Work whose outcome may come from a checkpoint. Its spending counts once either way."""

    def __init__(self, run: R, work: Work[R]) -> None:
        self._above = run.budget
        self.run = replace(run, budget=run.budget.child(), parked=Future())
        self._work: Work[Any] = work
        self._ran = False

    async def body(self) -> _Outcome:
        self._ran = True
        try:
            return {"records": await self._work(self.run), "spent": self.run.budget.spent}
        except BaseException as error:
            if not isinstance(error, GraphBubbleUp):
                self.run.raised.set()
                self.run.halted.set()
            raise

    def records(self, outcome: _Outcome) -> Records:
        if not self._ran:
            self._above.add(outcome["spent"])
        return outcome["records"]


async def launch(
    run: R, name: str, work: Work[R], halts: Callable[[Record], bool]
) -> Future[Records]:
    """Start `work` as a task, and return once it waits for something or its result is known."""

    async def unless_held_up(run: R) -> Records:
        records = await work(run)
        if name not in records and run.raised.is_set():
            raise Abandoned  # stored, "not started" would be all that a resumed run knew
        return records

    stored = _Stored(run, unless_held_up)
    result: Future[Records] = Future()

    def finish(done: Future[_Outcome]) -> None:
        if error := (Abandoned() if done.cancelled() else done.exception()):
            result.set_exception(error)
        else:
            records = stored.records(done.result())
            if any(map(halts, records.values())):
                run.halted.set()
            result.set_result(records)
        signal(stored.run.parked)

    run.mode.start_task(name, stored.body).add_done_callback(finish)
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
    for error in errors:
        if not isinstance(error, GraphInterrupt | Abandoned):
            raise error
    if any(isinstance(error, GraphInterrupt) for error in errors):
        # LangGraph collects the tasks' own interrupts; raising those again would show them twice.
        raise GraphInterrupt(())
    if errors:
        raise Abandoned
    return records


async def side_by_side(
    run: R, launch_all: Callable[[R], Awaitable[Mapping[str, Future[Records]]]]
) -> Records:
    """Run the tasks that `launch_all` launches, in a nested graph with a pool of its own."""

    async def work(run: R) -> Records:
        # No call draws on the budget before every stored result has been counted against it.
        async with run.holding(run.admission):
            tasks = await launch_all(run)
        return await gather(run, tasks.values())

    stored = _Stored(run, work)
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
    return graph.compile(name="pool")
