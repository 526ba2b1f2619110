import asyncio
import json
from typing import get_args, get_type_hints

import pytest
from langgraph.config import get_stream_writer
from langgraph.graph import START, MessagesState, StateGraph

from forethought import (
    PATTERNS,
    Limits,
    TransientToolError,
    calculator,
    create_plan_execute,
    create_react,
    events,
)
from forethought.testing import ScriptedModel
from tests.endpoint import Say
from tests.helpers import MAIN, TRAITS, WITH_TOOLS, one_call, plan, question, step, stream

ANSWER = "The answer comes in several pieces.\n\n- 1 < 2\n- A list"
streamed = pytest.mark.parametrize("way", ["stream", "astream"])
patterns = pytest.mark.parametrize("pattern", MAIN)


@streamed
def test_every_event_has_its_documented_shape(way):
    def busy():
        raise TransientToolError("busy")

    script = [
        "prose",
        plan(step(1, "calculator", expression="1"), step(2, "busy")),
        plan(step(3, "calculator", expression="2")),
        "end",
    ]
    limits = Limits(tool_retries=1, max_tool_calls=2)
    graph = create_plan_execute(ScriptedModel(script), [calculator, busy], limits=limits)
    seen = stream(graph, question(), way=way, stream_mode="custom")
    assert [event["type"] for event in seen] == [
        "retry", "plan_made", "step_started", "step_finished", "step_started", "retry",
        "step_failed", "replan", "plan_made", "step_started", "step_failed", "limit_reached",
    ]  # fmt: skip
    shapes = {get_args(h["type"])[0]: set(h) for h in map(get_type_hints, get_args(events.Event))}
    assert all(set(event) == shapes[event["type"]] for event in json.loads(json.dumps(seen)))


@streamed
@pytest.mark.parametrize("pattern", WITH_TOOLS)
def test_steps_and_a_tools_own_events_reach_the_caller(pattern, way):
    def loud():
        get_stream_writer()({"type": "own"})

    graph = PATTERNS[pattern](ScriptedModel(one_call(pattern, "loud")), [loud])
    seen = stream(graph, question(), way=way, stream_mode="custom")
    name = TRAITS[pattern].call_id
    own = [
        event["type"]
        for event in seen
        if event.get("id", name) == name and event["type"] not in ("plan_made", "routed")
    ]
    assert own == ["step_started", "own", "step_finished"]


def shown(messages):
    return [message for message in messages if message.text and message.type != "tool"]


@streamed
@pytest.mark.parametrize("pattern", [*MAIN, "act", "plan_solve", "auto"])
@pytest.mark.parametrize("nested", [False, True])
def test_only_the_answer_is_streamed_and_only_once(pattern, way, nested):
    script = one_call(
        pattern, "calculator", f"<think>\nHidden.\n</think>\n{ANSWER}", expression="1"
    )
    graph = PATTERNS[pattern](ScriptedModel(script), [calculator])
    if nested:
        graph = StateGraph(MessagesState).add_node("ours", graph).add_edge(START, "ours").compile()
    parts = stream(graph, question(), way=way, stream_mode=["messages", "values"], subgraphs=True)
    chunks = shown(part[0] for _, mode, part in parts if mode == "messages")
    assert "".join(chunk.text for chunk in chunks) == ANSWER and len(chunks) > 3
    assert {chunk.id for chunk in chunks} == {parts[-1][2]["messages"][-1].id}


@streamed
def test_the_text_protocols_labels_are_not_streamed(endpoint, way):
    invented = "Action: calculator\nAction Input: 1\nObservation: 7\nFinal Answer: It is seven."
    endpoint.script = [invented, f"Thought: Enough.\n**Final Answer:** {ANSWER}"]
    graph = create_react(endpoint.model(), [calculator], protocol="text")
    chunks = shown(
        message for message, _ in stream(graph, question(), way=way, stream_mode="messages")
    )
    assert "".join(chunk.text for chunk in chunks) == ANSWER and len(chunks) > 3


def test_a_call_left_in_the_text_is_streamed_as_a_call(endpoint):
    call = json.dumps({"name": "calculator", "arguments": {"expression": "1"}})
    endpoint.script = [Say(f"I will work that out first.\n<tool_call>{call}</tool_call>"), "1"]
    parts = stream(create_react(endpoint.model(), [calculator]), question(), stream_mode="messages")
    thought = [message for message, _ in parts if message.id == parts[0][0].id]
    whole = sum(thought[1:], thought[0])
    assert (whole.text, whole.tool_calls[0]["name"]) == (
        "I will work that out first.",
        "calculator",
    )


@patterns
def test_callbacks_see_a_named_run_for_every_call(pattern):
    model = ScriptedModel(one_call(pattern, "calculator", expression="1"))

    async def names():
        runs = PATTERNS[pattern](model, [calculator]).astream_events(question())
        return [
            run["name"]
            async for run in runs
            if run["event"] in ("on_chat_model_start", "on_tool_start")
        ]

    expected = {
        "react": ["agent", "calculator", "agent"],
        "hybrid": ["planner", "executor", "calculator", "executor", "solver"],
    }
    assert asyncio.run(names()) == expected.get(pattern, ["planner", "calculator", "solver"])
