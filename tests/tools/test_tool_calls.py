"""Calling a tool."""

import asyncio
import json
import subprocess
import sys
import threading
import time
import urllib.error
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import wraps
from typing import Annotated

import httpx
import pytest
from langchain_core.messages import ToolMessage
from langchain_core.tools import (
    BaseTool,
    InjectedToolArg,
    InjectedToolCallId,
    StructuredTool,
    ToolException,
    tool,
)
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command
from pydantic import BaseModel, Field

from forethought import (
    ConfigurationError,
    Limits,
    ProviderError,
    TransientToolError,
    call_key,
    create_react,
    create_rewoo,
    tool_options,
)
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import THREAD, plan, results, run, step


def call_once(function, way="invoke", args=None, **options):
    name = getattr(function, "name", None) or function.__name__
    model = ScriptedModel([tool_call(name, **(args or {})), "end"])
    result = run(
        create_react(model, [function], checkpointer=InMemorySaver(), **options),
        config=THREAD,
        way=way,
    )
    return result["report"]["steps"][0], model.requests[1].messages[-1], result


def http_error(status):
    request = httpx.Request("GET", "http://127.0.0.1/")
    return httpx.HTTPStatusError("no", request=request, response=httpx.Response(status))


@pytest.mark.parametrize(
    ("error", "read_only", "attempts"),
    [
        (ConnectionResetError(), True, 3),
        (TimeoutError(), True, 3),
        (httpx.ConnectError("no"), True, 3),
        (urllib.error.URLError(ConnectionRefusedError()), True, 3),
        (http_error(429), True, 3),
        (http_error(503), True, 3),
        (TransientToolError("busy"), False, 3),
        (ConnectionResetError(), False, 1),
        (http_error(404), True, 1),
        (FileNotFoundError(), True, 1),
        (ToolException("nothing found"), True, 1),
        (StopIteration(), True, 1),
        (asyncio.CancelledError(), True, 1),
    ],
    ids=repr,
)
def test_only_a_passing_fault_that_is_safe_to_repeat_is_retried(error, read_only, attempts, mode):
    keys = []

    @tool_options(read_only=read_only)
    def flaky():
        keys.append(call_key())
        raise error

    done, _, result = call_once(flaky, mode)
    assert (done["status"], done["attempts"], len(keys)) == ("failed", attempts, attempts)
    assert len(set(keys)) == result["report"]["usage"]["tool_calls"] == 1


def test_call_keys_differ_between_calls_and_runs():
    def key():
        return call_key()

    graph = create_rewoo(ScriptedModel([plan(step(1, "key"), step(2, "key")), "end"] * 2), [key])
    assert len({value for _ in range(2) for value in results(run(graph)).values()}) == 4
    with pytest.raises(ConfigurationError, match="inside a tool"):
        call_key()


def test_options_work_above_and_below_the_tool_decorator():
    @tool_options(timeout=5)
    @tool
    @tool_options(read_only=True)
    def look():
        """Look."""

    assert look.metadata == {"read_only": True, "timeout": 5}


def hang():
    threading.Event().wait(60)


async def hang_later():
    await asyncio.sleep(60)


@pytest.mark.parametrize("function", [hang, hang_later])
def test_a_timed_out_tool_with_side_effects_has_an_unknown_outcome(function, mode):
    done, told, _ = call_once(function, mode, limits=Limits(tool_timeout=0.05))
    assert done["attempts"] == 1 and "outcome unknown" in told.text


def test_a_tools_own_timeout_wins():
    @tool_options(timeout=20)
    def slow():
        time.sleep(0.1)

    assert call_once(slow, limits=Limits(tool_timeout=0.01))[0]["status"] == "done"


def test_async_tools_share_a_loop_until_one_blocks_it():
    async def which_loop():
        return id(asyncio.get_running_loop())

    @tool_options(timeout=0.05)
    async def block():
        hang()

    first, second = (call_once(which_loop)[0]["result"] for _ in range(2))
    assert call_once(block)[0]["status"] == "failed"
    assert first == second != call_once(which_loop)[0]["result"]


def test_a_hung_tool_does_not_keep_the_process_alive():
    program = """
import asyncio, time
from forethought import Limits, create_react
from forethought.testing import ScriptedModel, tool_call
def hang(): time.sleep(600)
model = ScriptedModel([[tool_call("hang")] * 2, "end"] * 2)
graph = create_react(model, [hang], limits=Limits(tool_timeout=0.1))
graph.invoke({"messages": "hi"})
asyncio.run(graph.ainvoke({"messages": "hi"}))
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=100).returncode == 0


@dataclass
class Point:
    x: int
    day: date


class Bill(BaseModel):
    total: Decimal


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        (None, None),
        (b"text", "text"),
        (b"\xff\x00", {"base64": "/wA="}),
        (Point(1, date(2026, 1, 2)), {"x": 1, "day": "2026-01-02"}),
        (Bill(total=Decimal("1.10")), {"total": "1.10"}),
        ({1: {3, 2}, (1, 2): float("nan")}, {"1": [2, 3], "[1, 2]": "nan"}),
        (2**70, str(2**70)),
        ("a\ud800", "a\ufffd"),
        (iter([1, 2]), [1, 2]),
        ([{"type": "text", "text": "block"}], "block"),
    ],
    ids=lambda value: ascii(value).partition(" at 0x")[0],
)
def test_any_result_is_stored_as_plain_data(value, stored):
    def give():
        return value

    assert call_once(give)[0]["result"] == stored


def test_typed_results_arrive_typed():
    def give():
        return {"data": b"\xff\x00", "point": Point(1, date(2026, 1, 2)), "total": Decimal("1.10")}

    def take(data: bytes, point: Point, total: Decimal):
        return (data, point, total) == tuple(give().values())

    steps = plan(
        step(1, "give"), step(2, "take", data="#E1.data", point="#E1.point", total="#E1.total")
    )
    assert results(run(create_rewoo(ScriptedModel([steps, "end"]), [give, take])))["E2"] is True


def rows():
    return {"rows": [{"id": n, "text": "x" * 50} for n in range(1000)], "total": 1000}


def test_a_long_result_is_shortened_for_the_model_alone():
    done, told, result = call_once(rows, limits=Limits(max_observation_chars=500))
    shown = json.loads(told.text)
    assert len(told.text) <= 500 and shown["total"] == 1000 and "truncated" in shown["rows"][-1]
    assert done["result"] == json.loads(result["messages"][2].text) == rows()

    def count(items: list):
        return len(items)

    model = ScriptedModel([plan(step(1, "rows"), step(2, "count", items="#E1.rows")), "end"])
    assert results(run(create_rewoo(model, [rows, count])))["E2"] == 1000
    assert len(model.requests[1].text) < 9000


@pytest.mark.parametrize(
    ("summary", "shown"), [("A thousand rows.", "A thousand rows."), ("", "truncated")]
)
def test_a_summarizer_replaces_the_shortening(summary, shown):
    small = ScriptedModel([summary])
    done, told, result = call_once(rows, models={"summarizer": small})
    assert shown in told.text and done["result"] == rows()
    assert "Goal: rows" in small.requests[0].text
    assert result["report"]["usage"]["by_role"]["summarizer"]["model_calls"] == 1


def test_injected_arguments_are_neither_seen_nor_set_by_the_model(mode):
    store, seen = InMemoryStore(), {}

    def peek(
        query: str,
        runtime: ToolRuntime,
        messages: Annotated[list, InjectedState("messages")],
        kept: Annotated[object, InjectedStore()],
        call_id: Annotated[str, InjectedToolCallId],
        user: Annotated[str, InjectedToolArg] = "nobody",
    ):
        seen.update(
            first=messages[0].text, kept=kept, user=user, ids={call_id, runtime.tool_call_id}
        )

    _, told, _ = call_once(peek, mode, {"query": "q", "user": "root", "messages": []}, store=store)
    assert seen == {
        "first": "What is it?",
        "kept": store,
        "user": "nobody",
        "ids": {told.tool_call_id},
    }
    planner = ScriptedModel([plan(), "end"])
    run(create_rewoo(planner, [peek]))
    assert "peek(query: str)" in planner.requests[0].text


def test_an_artifact_stays_beside_the_result():
    @tool(response_format="content_and_artifact")
    def chart():
        """Draw."""
        return "drawn", {"png": b"\xff"}

    done, _, result = call_once(chart)
    assert (done["result"], result["messages"][2].artifact) == ("drawn", {"png": b"\xff"})


def test_a_handled_error_is_still_a_failure():
    def find():
        """Find."""
        raise ToolException("nothing found")

    done, *_ = call_once(StructuredTool.from_function(find, handle_tool_error=True))
    assert (done["status"], done["error"]) == ("failed", "nothing found")


def test_a_command_may_carry_a_message_and_no_more():
    def commanding(goto: str, call_id: Annotated[str, InjectedToolCallId]):
        return Command(
            update={"messages": [ToolMessage("hi", tool_call_id=call_id)]}, goto=goto or ()
        )

    assert call_once(commanding, args={"goto": ""})[0]["result"] == "hi"
    assert "not supported" in call_once(commanding, args={"goto": "elsewhere"})[0]["error"]


def test_a_json_schema_is_checked_before_the_call():
    schema = {
        "type": "dict",
        "properties": {"size": {"type": "float", "minimum": 1}},
        "required": ["size"],
    }
    sized = StructuredTool(
        name="sized", description="d", args_schema=schema, func=lambda size: size
    )
    assert call_once(sized, args={"size": "2.5"})[0]["result"] == 2.5
    assert "minimum" in call_once(sized, args={"size": 0})[0]["error"]


def test_an_async_only_subclass_runs_under_invoke():
    class Remote(BaseTool):
        name: str = "remote"
        description: str = "d"

        def _run(self, text: str):
            raise NotImplementedError

        async def _arun(self, text: str):
            return text

    assert call_once(Remote(), args={"text": "hi"})[0]["result"] == "hi"


def test_an_outage_during_the_summary_does_not_repeat_the_call(mode):
    made = []

    def export():
        made.append(1)
        return rows()

    models = {"summarizer": ScriptedModel([RuntimeError("down"), "Rows."])}
    model = ScriptedModel([tool_call("export"), "end"])
    graph = create_react(model, [export], models=models, checkpointer=InMemorySaver())
    with pytest.raises(ProviderError):
        run(graph, config=THREAD, way=mode)
    assert run(graph, None, THREAD, mode)["report"]["usage"]["tool_calls"] == len(made) == 1


def test_a_missing_store_is_the_programmers_to_fix():
    def keep(store: Annotated[object, InjectedStore()]):
        pass

    with pytest.raises(ConfigurationError, match="needs a store"):
        call_once(keep)


class Person(BaseModel):
    age: int = 0


class Trip(BaseModel):
    start: str = Field(alias="from")
    most: int = Field(10, alias="maxResults")
    who: Person | None = None
    labels: dict[str, str] = {}


@pytest.mark.parametrize(
    ("args", "outcome"),
    [
        ({"start": "a", "most": 3}, "a 3"),
        ({"from": "a", "maxResults": 3}, "a 3"),
        ({"start": "a", "labels": {"any": "key"}}, "a 10"),
        ({"start": "a", "who": {"agee": 5}}, "no argument 'who.agee'"),
    ],
)
def test_an_argument_is_delivered_or_refused(args, outcome):
    @tool(args_schema=Trip)
    def trip(start, most, who, labels):
        """Plan a trip."""
        return f"{start} {most}"

    assert outcome in call_once(trip, args=args)[1].text


def test_an_async_tool_behind_a_sync_decorator_runs(mode):
    async def send():
        return "sent"

    assert call_once(wraps(send)(lambda: send()), mode)[0]["result"] == "sent"
