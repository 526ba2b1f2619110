"""With nothing to store or trace, a reply's calls are no tasks, and still behave as tasks do."""

import asyncio

import pytest
from langgraph.types import interrupt

from forethought import Limits, create_react
from forethought.runtime import tasks
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import question, reason, run, statuses


@pytest.fixture(autouse=True)
def no_nested_graph(monkeypatch):
    monkeypatch.delattr(tasks, "_pool")


def calling(tool, count, **options):
    calls = [tool_call(tool.__name__, number=number) for number in range(count)]
    return create_react(ScriptedModel([calls, "end"]), [tool], **options)


def test_the_limits_hold_and_the_first_calls_are_the_ones_made():
    running, seen = set(), []

    async def work(number: int) -> int:
        running.add(number)
        await asyncio.sleep(0.01)
        seen.append(len(running))
        running.remove(number)
        return number

    graph = calling(work, 6, limits=Limits(max_concurrency=2, max_tool_calls=4))
    result = run(graph, way="ainvoke")
    assert list(statuses(result).values()) == ["done"] * 4 + ["skipped"] * 2
    assert (max(seen), reason(result)) == (2, "max_tool_calls")


def test_a_pause_reaches_the_caller_once_the_other_calls_have_ended():
    ended = []

    async def work(number: int) -> int:
        await asyncio.sleep(0.01) if number else interrupt("Sure?")
        ended.append(number)
        return number

    (pause,) = run(calling(work, 2), way="ainvoke")["__interrupt__"]
    assert (pause.value, ended) == ("Sure?", [1])


def test_a_cancelled_run_cancels_its_calls():
    begun, cancelled = asyncio.Queue(), asyncio.Queue()

    async def work(number: int) -> int:
        begun.put_nowait(number)
        try:
            return await asyncio.sleep(60, number)
        finally:
            cancelled.put_nowait(number)

    async def cancel():
        running = asyncio.create_task(calling(work, 2).ainvoke(question()))
        await begun.get(), await begun.get()
        running.cancel()
        return {await cancelled.get(), await cancelled.get()}

    assert asyncio.run(asyncio.wait_for(cancel(), 10)) == {0, 1}
