"""Steps that start while the planner still writes."""

import asyncio
import json
import threading
import time

import pytest
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from pydantic import PrivateAttr

from forethought import PATTERNS, Limits, create_plan_execute, create_rewoo, tool_options
from forethought.testing import ScriptedModel
from tests.endpoint import Fail, Raw, Say
from tests.helpers import (
    PLANNING,
    THREAD,
    plan,
    question,
    reason,
    results,
    run,
    statuses,
    step,
    stream,
)


class SlowWriter(ScriptedModel):
    """Holds back the end of a plan until `awaited` calls have begun, or else for a moment."""

    awaited: int = 0
    _desk: object = PrivateAttr()

    def _stream(self, messages, *args, **kwargs):
        text = self._next(messages, kwargs).text
        for piece in (text[:-2][start : start + 7] for start in range(0, len(text), 7)):
            yield ChatGenerationChunk(message=AIMessageChunk(piece))
        if '"steps"' in text:
            deadline = time.monotonic() + 5
            while len(self._desk.log) < self.awaited and time.monotonic() < deadline:
                time.sleep(0.002)
            time.sleep(0.05)
            self._desk.early.append(sorted(self._desk.log))
        yield ChatGenerationChunk(message=AIMessageChunk(text[-2:]))


class Desk:
    def __init__(self, create, script, awaited=0, **options):
        self.log, self.early, self.release = [], [], threading.Event()
        self.stock = 1

        @tool_options(read_only=True)
        def read(key: str) -> str:
            self.log.append(key)
            if key == "bad":
                raise ValueError("no such key")
            if key == "slow":
                assert self.release.wait(5)
            return interrupt("Which?") if key == "ask" else f"{key}{self.stock}"

        def write(key: str) -> str:
            self.log.append(f"write {key}")
            self.stock += 1
            self.release.set()
            return "ok"

        self.model = SlowWriter([*script, "end"], awaited=awaited)
        self.model._desk = self
        self.graph = create(self.model, [read, write], checkpointer=InMemorySaver(), **options)

    def run(self, way="invoke", value=..., **options):
        return run(self.graph, value, THREAD, way, **options)


@pytest.mark.parametrize("pattern", PLANNING)
def test_finished_reads_run_once_before_the_plan_ends(pattern, way):
    steps = plan(
        step(1, "read", key="a"),
        step(2, "read", key="#E1"),
        step(3, "read", for_each=["x", "#E2"], key="#item"),
        step(4, "write", key="w"),
    )
    desk = Desk(PATTERNS[pattern], [steps], awaited=4)
    result = desk.run(way)
    assert desk.early == [["a", "a1", "a11", "x"]]
    assert (len(desk.log), result["report"]["usage"]["tool_calls"]) == (5, 5)
    assert results(result) == {"E1": "a1", "E2": "a11", "E3": ["x1", "a111"], "E4": "ok"}


def test_the_planner_does_not_wait_for_an_early_call(mode):
    desk = Desk(create_rewoo, [plan(step(1, "read", key="slow"), step(2, "write", key="w"))], 1)
    assert results(desk.run(mode)) == {"E1": "slow2", "E2": "ok"}
    assert desk.log == ["slow", "write w"]


@pytest.mark.parametrize(
    "options", [{"approve_plan": True}, {"approve_tools": ["read"]}, {"early_start": False}]
)
def test_nothing_starts_early_that_needs_approval_or_was_told_not_to(options):
    desk = Desk(create_rewoo, [plan(step(1, "read", key="a"))], **options)
    desk.run("stream")
    assert desk.early == [[]]


def test_a_read_that_follows_a_write_waits_for_it(mode):
    steps = plan(step(1, "write", key="w"), step(2, "read", key="a"), step(3, "read", [], key="b"))
    desk = Desk(create_plan_execute, [steps], awaited=1)
    assert results(desk.run(mode))["E2"] == "a2"
    assert desk.early == [["b"]]


def test_a_step_that_waits_for_a_later_one_does_not_start():
    desk = Desk(create_rewoo, [plan(step(1, "read", ["E2"], key="a"), step(2, "write", key="w"))])
    assert (results(desk.run())["E1"], desk.early) == ("a2", [[]])


def test_the_results_of_an_invalid_plan_reach_no_step(mode):
    invalid = plan(step(1, "read", key="a"), step(2, "nonsense"))
    mended = plan(step(1, "read", ["E2"], key="a"), step(2, "write", key="w"))
    desk = Desk(create_rewoo, [invalid, mended], awaited=1)
    result = desk.run(mode)
    assert desk.log == ["a", "write w", "a"]
    assert (results(result)["E1"], result["report"]["usage"]["tool_calls"]) == ("a2", 3)


def test_a_resumed_run_uses_no_early_result(mode):
    desk = Desk(create_rewoo, [plan(step(1, "read", key="a"))], awaited=1)
    desk.run(mode, interrupt_before=["worker"])
    desk.stock = 7
    result = desk.run(mode, None)
    assert (results(result), result["report"]["usage"]["tool_calls"]) == ({"E1": "a7"}, 1)


def test_an_early_failure_is_reported_and_not_tried_again(mode):
    steps = plan(step(1, "read", key="bad"), step(2, "read", key="#E1"), step(3, "read", key="c"))
    desk = Desk(create_plan_execute, [steps], awaited=2, limits=Limits(max_replans=0))
    assert statuses(desk.run(mode)) == {"E1": "failed", "E2": "skipped", "E3": "done"}
    assert sorted(desk.log) == ["bad", "c"]


def test_early_calls_keep_to_the_limit(mode):
    steps = plan(step(1, "write", key="w"), *(step(n, "read", key=f"k{n}") for n in (2, 3, 4)))
    desk = Desk(create_rewoo, [steps], awaited=2, limits=Limits(max_tool_calls=2))
    result = desk.run(mode)
    assert (reason(result), len(desk.log)) == ("max_tool_calls", 2)
    assert result["report"]["usage"]["tool_calls"] == 2


def test_a_tool_that_pauses_does_so_in_the_worker(mode):
    desk = Desk(create_rewoo, [plan(step(1, "read", key="ask"))], awaited=1)
    assert [pause.value for pause in desk.run(mode)["__interrupt__"]] == ["Which?"]
    result = desk.run(mode, Command(resume="that"))
    assert (results(result), len(desk.model.requests)) == ({"E1": "that"}, 2)


def test_events_keep_their_order_and_the_streamed_state_is_json():
    desk = Desk(create_rewoo, [plan(step(1, "read", key="a"))], awaited=1)
    parts = stream(desk.graph, question(), THREAD, stream_mode=["custom", "updates"])
    kinds = [part["type"] for kind, part in parts if kind == "custom"]
    assert kinds == ["plan_made", "step_started", "step_finished"]
    planned = next(part["planner"] for kind, part in parts if kind == "updates")
    assert json.dumps(planned["head_start"]) == '"E1"'


def test_cancelling_a_run_cancels_its_early_calls():
    async def cancel_it():
        began, cancelled = asyncio.Event(), asyncio.Event()

        @tool_options(read_only=True)
        async def wait() -> None:
            began.set()
            try:
                await asyncio.sleep(30)
            finally:
                cancelled.set()

        graph = create_rewoo(ScriptedModel([plan(step(1, "wait"))]), [wait])
        running = asyncio.create_task(graph.ainvoke(question()))
        await began.wait()
        running.cancel()
        await asyncio.wait_for(cancelled.wait(), 5)
        await asyncio.gather(running, return_exceptions=True)
        return running.cancelled()

    assert asyncio.run(cancel_it())


@pytest.mark.parametrize(
    "refusal", [Fail(400, "Your organization must be verified to stream this model"), Raw("{}")]
)
def test_an_endpoint_that_cannot_stream_is_asked_for_whole_replies(endpoint, refusal, mode):
    @tool_options(read_only=True)
    def read() -> int:
        return 7

    whole = Say(json.dumps(plan(step(1, "read"), answer="#E1")))
    endpoint.script = lambda body: refusal if body.get("stream") else whole
    graph = create_rewoo(endpoint.model(), [read])
    assert [results(run(graph, way=mode)) for _ in range(2)] == [{"E1": 7}] * 2
    assert [bool(body.get("stream")) for body in endpoint.requests] == [True, False, False]


def test_a_step_with_neither_tool_nor_goal_logs_no_error(caplog):
    @tool_options(read_only=True)
    def peek() -> None: ...

    run(PATTERNS["rewoo"](ScriptedModel([plan({"id": "E1"}), plan(), "end"]), [peek]))
    assert not caplog.records
