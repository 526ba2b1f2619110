"""The hybrid with a team of workers."""

import itertools
import operator
import threading
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from forethought import (
    ConfigurationError,
    Limits,
    Price,
    Settings,
    calculator,
    create_hybrid,
    create_react,
    create_rewoo,
)
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import (
    THREAD,
    answer,
    asks_for_a_plan,
    goal,
    one_call,
    plan,
    question,
    reason,
    results,
    run,
    statuses,
    stream,
)

APPROVED = Command(resume={"decisions": [{"type": "approve"}]})


def search(query: str) -> str:
    """Search the archive."""
    return "21 ships"


def own_graph(reply):
    def node(state):
        return {"messages": [("ai", reply(state["messages"][-1].text))]}

    return StateGraph(MessagesState).add_node("only", node).add_edge(START, "only").compile()


def team():
    models = [
        ScriptedModel(one_call("react", "search", "21", query="ships")),
        ScriptedModel(one_call("rewoo", "calculator", "42", expression="21 * 2")),
    ]
    return models, {
        "researcher": create_agent(models[0], [search]),
        "analyst": create_rewoo(models[1], [calculator], system_prompt="You do sums."),
        "writer": (own_graph(lambda task: "A report."), "Writes reports."),
    }


STEPS = plan(
    goal(1, "Count the ships", worker="Researcher"),
    goal(2, "Double #E1", agent="analyst"),
    {"id": "E3", "tool": "writer", "args": {"task": "Report on #E2"}},
)


def test_each_step_goes_to_its_worker_and_all_is_counted(way):
    (_, analyst), workers = team()
    model = ScriptedModel([STEPS, "end"])
    result = run(create_hybrid(model, workers=workers), way=way)
    assert results(result) == {"E1": "21", "E2": "42", "E3": "A report."}
    told = model.requests[0].text
    assert all(text in told for text in ("Search the archive.", "You do sums.", "Writes reports."))
    task = analyst.requests[0].messages[-1].text
    assert "[input 1] = 21" in task and task.endswith("Double [input 1]") and "#E1" not in task
    report = result["report"]
    assert [(s["worker"], [each["tool"] for each in s["steps"]]) for s in report["steps"]] == [
        ("researcher", ["search"]),
        ("analyst", ["calculator"]),
        ("writer", []),
    ]
    assert (report["usage"]["model_calls"], report["usage"]["tool_calls"]) == (6, 2)
    assert [message.text for message in result["messages"]] == ["What is it?", "end"]


def test_the_reported_plan_can_be_replayed():
    first = run(create_hybrid(ScriptedModel([STEPS, "end"]), workers=team()[1]))
    value = {**question(), "saved_plan": first["report"]["plan"]}
    assert results(run(create_hybrid(ScriptedModel(["end"]), workers=team()[1]), value)) == results(
        first
    )
    with pytest.raises(ConfigurationError, match="Unknown worker 'researcher'"):
        run(create_hybrid(ScriptedModel([])), value)


def test_workers_are_drawn_nested():
    drawn = set(create_hybrid("local", workers=team()[1]).get_graph(xray=True).nodes)
    assert {"worker:researcher:model", "worker:analyst:planner", "worker:executor:agent"} <= drawn


def test_a_workers_steps_are_events_of_its_step_and_its_words_are_not_streamed():
    graph = create_hybrid(ScriptedModel([STEPS, "end"]), workers=team()[1])
    parts = stream(graph, question(), stream_mode=["custom", "messages"])
    events = [part for mode, part in parts if mode == "custom"]
    assert [e["id"] for e in events if e["type"] == "step_started"] == ["E1", "E2", "E2/E1", "E3"]
    assert [event["type"] for event in events].count("plan_made") == 1
    assert "".join(part[0].text for mode, part in parts if mode == "messages") == "end"


def test_independent_steps_run_side_by_side(mode):
    together = threading.Barrier(3, timeout=5)
    worker = own_graph(lambda task: task[-1] + str(together.wait() * 0))
    model = ScriptedModel([plan(goal(1, "Do #item", worker="w", for_each=list("abc"))), "end"])
    result = run(create_hybrid(model, workers={"w": worker}), way=mode)
    assert len(results(result)["E1"]) == 3 and reason(result) == "done"


def test_an_unknown_worker_is_sent_back_and_a_failing_one_is_replanned(mode):
    workers = {"broken": own_graph(lambda task: 1 / 0), "sound": own_graph(lambda task: "fine")}
    script = [plan(goal(n, "Do it", worker=w)) for n, w in ((1, "x"), (1, "broken"), (2, "sound"))]
    model = ScriptedModel([*script, "end"])
    result = run(create_hybrid(model, workers=workers), way=mode)
    assert "The workers are: broken, sound." in model.requests[1].text
    assert "ZeroDivisionError" in model.requests[2].text
    assert (statuses(result), reason(result)) == ({"E1": "failed", "E2": "done"}, "done")


@pytest.mark.parametrize("create", [create_react, create_agent])
@pytest.mark.parametrize("name", ["max_model_calls", "max_tool_calls"])
def test_the_limits_hold_across_workers(create, name, mode):
    numbers, made = itertools.count(), []

    def work(n: int):
        """Work."""
        made.append(n)

    busy = ScriptedModel(lambda r: tool_call("work", n=next(numbers)) if r.tools else "stopped")
    model = ScriptedModel(
        lambda r: (
            plan(*(goal(n, "Work", worker="w", needs=[]) for n in (1, 2, 3)))
            if asks_for_a_plan(r)
            else "end"
        )
    )
    graph = create_hybrid(model, workers={"w": create(busy, [work])}, limits=Limits(**{name: 11}))
    result = run(graph, way=mode)
    usage = result["report"]["usage"]
    assert (answer(result), reason(result)) == ("end", name)
    assert (usage["model_calls"], usage["tool_calls"]) == (
        len(busy.requests + model.requests),
        len(made),
    )
    assert 8 <= usage[name.removeprefix("max_")] <= 11


@pytest.mark.parametrize("ours", [True, False])
def test_a_workers_pauses_reach_the_top_and_each_needs_its_own_answer(ours, mode):
    sent = []

    def send(to: str):
        """Send."""
        sent.append(to)

    model = ScriptedModel([tool_call("send", to="ada"), tool_call("send", to="bob"), "sent"])
    worker = (
        create_react(model, [send], approve_tools=[send])
        if ours
        else create_agent(model, [send], middleware=[HumanInTheLoopMiddleware({"send": True})])
    )
    manager = ScriptedModel([plan(goal(1, "Write", worker="w")), "end"])
    graph = create_hybrid(manager, workers={"w": worker}, checkpointer=InMemorySaver())
    run(graph, config=THREAD, way=mode)
    run(graph, APPROVED, THREAD, mode)
    assert run(graph, None, THREAD, mode)["__interrupt__"] and sent == ["ada"]
    result = run(graph, APPROVED, THREAD, mode)
    assert (sent, results(result)) == (["ada", "bob"], {"E1": "sent"})
    assert (result["report"]["usage"]["model_calls"], result["report"]["usage"]["tool_calls"]) == (
        5,
        2,
    )


def test_a_runs_model_does_not_replace_a_workers_own():
    manager = ScriptedModel([plan(goal(1, "Do it", worker="w")), "end"])
    graph = create_hybrid("local", workers={"w": create_react(ScriptedModel(["mine"]))})
    assert results(run(graph, context=Settings(model=manager))) == {"E1": "mine"}


@pytest.mark.parametrize(
    ("workers", "words"),
    [
        ([own_graph(str)], "must map names"),
        ({"a:b": own_graph(str)}, "cannot be named"),
        ({"executor": own_graph(str)}, "cannot be named"),
        ({"w": "a description"}, "compiled graph"),
    ],
)
def test_a_wrong_team_is_named(workers, words):
    with pytest.raises(ConfigurationError, match=words):
        create_hybrid("local", workers=workers)


def test_a_worker_gets_message_objects_whatever_its_reducer():
    class Plain(TypedDict):
        messages: Annotated[list, operator.add]

    def node(state):
        return {"messages": [("ai", state["messages"][-1].content[-5:])]}

    worker = StateGraph(Plain).add_node(node).add_edge(START, "node").compile()
    model = ScriptedModel([plan(goal(1, "Do it", worker="w")), "end"])
    assert results(run(create_hybrid(model, workers={"w": worker}))) == {"E1": "Do it"}


def test_a_worker_with_a_memory_is_counted_once():
    script = [tool_call("search", query="a"), "one", "two"]
    workers = {"w": create_agent(ScriptedModel(script), [search], checkpointer=True)}
    model = ScriptedModel([plan(goal(1, "A", worker="w"), goal(2, "B", worker="w")), "end"])
    graph = create_hybrid(model, workers=workers, checkpointer=InMemorySaver())
    report = run(graph, config=THREAD)["report"]
    assert (report["usage"]["model_calls"], report["usage"]["tool_calls"]) == (5, 1)
    assert [len(step["steps"]) for step in report["steps"]] == [1, 0]


def test_a_wrapped_graph_of_ours_still_fails_its_step():
    workers = {"w": create_react(ScriptedModel(lambda request: "")).with_retry()}
    model = ScriptedModel([plan(goal(1, "Do it", worker="w")), "end"])
    graph = create_hybrid(model, workers=workers, limits=Limits(max_replans=0))
    assert statuses(run(graph)) == {"E1": "failed"}


def test_an_agent_as_a_worker_is_no_way_around_approval():
    def hybrid(*middleware):
        worker = create_agent(ScriptedModel([]), [search], middleware=middleware)
        return create_hybrid("local", [search], approve_tools=[search], workers={"w": worker})

    hybrid(HumanInTheLoopMiddleware({"search": True}))
    with pytest.raises(ConfigurationError, match="the worker w would call it unasked"):
        hybrid()


def test_a_price_given_with_its_provider_holds_for_a_worker_that_is_not_ours():
    usage = {"input_tokens": 1_000_000, "output_tokens": 0, "total_tokens": 1_000_000}
    worker = create_agent(ScriptedModel([AIMessage("21", usage_metadata=usage)], model_name="own"))
    graph = create_hybrid(
        ScriptedModel([plan(goal(1, "Count the ships", worker="counter")), "end"]),
        workers={"counter": worker},
        prices={"vllm:own": Price(input=3, output=0)},
    )
    assert run(graph)["report"]["usage"]["by_role"]["executor"]["cost_usd"] == 3
