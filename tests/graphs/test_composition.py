import asyncio
import json
import os
import signal
import threading
import time
from dataclasses import dataclass
from itertools import product

import pytest
from langchain.agents import create_agent
from langchain_core.messages import BaseMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolRuntime
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from forethought import (
    PATTERNS,
    ConfigurationError,
    Limits,
    as_tool,
    calculator,
    create_react,
)
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import (
    MAIN,
    THREAD,
    WITH_TOOLS,
    answer,
    goal,
    one_call,
    plan,
    question,
    reason,
    run,
    statuses,
    step,
)

APPROVED = Command(resume={"decisions": [{"type": "approve"}]})
patterns = pytest.mark.parametrize("pattern", WITH_TOOLS)


class Wide(MessagesState):
    plan: str
    records: str
    report: dict
    other_report: dict


@dataclass
class Host:
    model: str


def parent_of(state, *children, **options):
    graph = StateGraph(state, context_schema=Host)
    for number, child in enumerate(children):
        graph.add_node(f"child{number}", child).add_edge(START, f"child{number}")
    return graph.compile(**options)


@patterns
def test_as_a_node_with_the_parents_checkpointer_store_and_context(pattern, mode):
    store = InMemoryStore()

    def note(runtime: ToolRuntime):
        runtime.store.put(("notes",), "model", {"is": runtime.context.model})

    child = PATTERNS[pattern](
        ScriptedModel(one_call(pattern, "note")), [note], approve_tools=[note]
    )
    parent = parent_of(Wide, child, checkpointer=InMemorySaver(), store=store)
    config, context = {**THREAD, "max_concurrency": 1}, Host("theirs")
    value = {**question(), "plan": "premium", "records": "mine"}
    assert len(run(parent, value, config, mode, context=context)["__interrupt__"]) == 1
    result = run(parent, APPROVED, config, mode, context=context)
    assert (result["plan"], result["records"], answer(result)) == ("premium", "mine", "the end")
    assert set(result) == {"messages", "plan", "records", "report"}
    assert store.get(("notes",), "model").value == {"is": "theirs"}


@patterns
def test_two_side_by_side(pattern, mode):
    def child(ending, **options):
        model = ScriptedModel(one_call(pattern, "calculator", ending, expression="1"))
        return PATTERNS[pattern](model, [calculator], **options)

    parent = parent_of(Wide, child("one"), child("two", report_key="other_report"))
    result = run(parent, way=mode)
    assert (
        result["report"]["usage"]["tool_calls"]
        == result["other_report"]["usage"]["tool_calls"]
        == 1
    )
    assert {"one", "two"} <= {message.text for message in result["messages"]}
    assert set(run(parent_of(MessagesState, child("a"), child("b")), way=mode)) == {"messages"}


def helper(pattern, **options):
    model = ScriptedModel(one_call(pattern, "calculator", "helped", expression="1"))
    return as_tool(
        PATTERNS[pattern](model, [calculator], **options), name="helper", description="Helps."
    ), model


@pytest.mark.parametrize(
    ("pattern", "inner"), [*zip(WITH_TOOLS, WITH_TOOLS[::-1], strict=True), *product(MAIN, MAIN)]
)
def test_a_graph_as_a_tool_counts_toward_its_caller(pattern, inner, mode):
    tool, inner_model = helper(inner)
    model = ScriptedModel(one_call(pattern, "helper", request="Help."))
    limits = Limits(max_concurrency=1, tool_timeout=0.000_001)
    result = run(PATTERNS[pattern](model, [tool], limits=limits), way=mode)
    usage = result["report"]["usage"]
    assert any("helped" in request.text for request in model.requests)
    assert (usage["model_calls"], usage["tool_calls"]) == (
        len(model.requests + inner_model.requests),
        2,
    )


def test_a_graph_as_a_tool_is_held_to_its_callers_limits():
    busy = ScriptedModel(lambda r: tool_call("calculator", expression=str(len(busy.requests))))
    tool = as_tool(create_react(busy, [calculator]), name="helper", description="Helps.")
    model = ScriptedModel(one_call("react", "helper", request="Help."))
    result = run(create_react(model, [tool], limits=Limits(max_model_calls=5)))
    assert (reason(result), answer(result), len(busy.requests)) == ("max_model_calls", "the end", 3)


@pytest.mark.parametrize(
    ("decision", "status", "calls"), [("approve", "done", 4), ("reject", "rejected", 4)]
)
def test_approval_inside_a_graph_as_a_tool_reaches_the_top(decision, status, calls, mode):
    tool, _ = helper("rewoo", approve_tools=["calculator"])
    model = ScriptedModel(one_call("plan_execute", "helper", request="Help."))
    graph = PATTERNS["plan_execute"](model, [tool], checkpointer=InMemorySaver())
    assert len(run(graph, config=THREAD, way=mode)["__interrupt__"]) == 1
    result = run(graph, Command(resume={"decisions": [{"type": decision}]}), THREAD, mode)
    assert (statuses(result), result["report"]["usage"]["model_calls"]) == ({"E1": status}, calls)


@patterns
def test_a_graph_as_a_tool_of_create_agent(pattern, mode):
    model = ScriptedModel(one_call("react", "helper", request="Help."))
    assert run(create_agent(model, [helper(pattern)[0]]), way=mode)["messages"][2].text == "helped"


@pytest.mark.parametrize("pattern", MAIN)
def test_one_graph_serves_200_runs_at_once(pattern):
    async def echo(word: str):
        await asyncio.sleep(0.01)
        return word.upper()

    def reply(request):
        word = "word" + request.text.lower().rpartition("word")[2][:3]
        if word.upper() in request.text:
            return word.upper()
        if request.tools:
            return tool_call("echo", word=word)
        return plan(goal(1, f"Echo {word}") if pattern == "hybrid" else step(1, "echo", word=word))

    graph = PATTERNS[pattern](ScriptedModel(reply), [echo])

    async def everyone():
        return await asyncio.gather(*(graph.ainvoke(question(f"word{n:03}")) for n in range(200)))

    outputs = asyncio.run(everyone())
    assert [answer(output) for output in outputs] == [f"WORD{n:03}" for n in range(200)]
    assert {output["report"]["usage"]["tool_calls"] for output in outputs} == {1}


@pytest.mark.parametrize("pattern", MAIN)
def test_cancelling_cancels_the_tools_and_starts_no_more(pattern):
    log = []

    async def scenario():
        started = asyncio.Event()

        async def wait(n: int):
            log.append(n)
            started.set()
            try:
                await asyncio.sleep(60)
            except asyncio.CancelledError:
                log.append("cancelled")
                raise

        calls = [tool_call("wait", n=n) for n in (1, 2)]
        steps = plan(step(1, "wait", n=1), step(2, "wait", n=2))
        script = {"react": [calls], "hybrid": [plan(goal(1, "Wait")), calls]}.get(pattern, [steps])
        graph = PATTERNS[pattern](ScriptedModel(script), [wait], limits=Limits(max_concurrency=1))
        running = asyncio.create_task(graph.ainvoke(question()))
        await started.wait()
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running
        await asyncio.sleep(0.1)
        assert log == [1, "cancelled"]

    asyncio.run(scenario())


@patterns
def test_stored_state_is_plain_and_a_newer_one_is_refused(pattern):
    model = ScriptedModel(one_call(pattern, "calculator", expression="1"))
    graph = PATTERNS[pattern](model, [calculator], checkpointer=InMemorySaver())
    run(graph, config=THREAD)
    values = graph.get_state(THREAD).values
    assert all(isinstance(message, BaseMessage) for message in values.pop("messages"))
    assert json.loads(json.dumps(values)) == values and values["turn"]["version"] == 1
    graph.update_state(THREAD, {"turn": {**values["turn"], "version": 2}})
    with pytest.raises(ConfigurationError, match="newer Forethought"):
        run(graph, config=THREAD)


def test_a_graph_as_a_tool_is_no_way_around_approval():
    model = ScriptedModel(one_call("react", "helper", request="Help."))
    options = {"approve_tools": ["calculator"], "checkpointer": InMemorySaver()}
    with pytest.raises(ConfigurationError, match="calculator needs approval"):
        run(create_react(model, [helper("react")[0], calculator], **options), config=THREAD)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("nested", [False, True])
def test_ctrl_c_under_invoke_starts_no_more_steps(nested):
    log = []

    def work(n: int):
        log.append(n)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.3)

    model = ScriptedModel([plan(step(1, "work", n=1), step(2, "work", n=2))])
    graph = PATTERNS["plan_execute"](model, [work])
    if nested:
        tool = as_tool(graph, name="helper", description="Helps.")
        graph = create_react(ScriptedModel([tool_call("helper", request="Help.")]), [tool])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run(graph)
        time.sleep(0.8)
    finally:
        signal.signal(signal.SIGINT, before)
    assert log == [1]
