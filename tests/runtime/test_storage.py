"""What checkpoints hold, and that LangGraph's ways to read them work."""

import sqlite3

import pytest
from langchain_core.messages import HumanMessage, RemoveMessage
from langgraph.checkpoint.sqlite import SqliteSaver

from forethought import Limits, create_hybrid, create_react
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import THREAD, answer, goal, plan, results, run


def page(number: int) -> str:
    return f"{number:04}" * 250


def reader(turns):
    def reply(request):
        done = sum(message.type == "tool" for message in request.messages)
        return tool_call("page", number=done) if done < turns else "end"

    database = sqlite3.connect(":memory:", check_same_thread=False)
    options = {"limits": Limits(max_iterations=turns + 1), "checkpointer": SqliteSaver(database)}
    return create_react(ScriptedModel(reply), [page], **options), database


def test_a_result_is_stored_as_often_in_a_long_run_as_in_a_short_one():
    def copies_of_the_first_result(turns):
        graph, database = reader(turns)
        run(graph, config=THREAD)
        rows = "SELECT checkpoint FROM checkpoints UNION ALL SELECT value FROM writes"
        return sum(blob.count(page(0).encode()) for (blob,) in database.execute(rows))

    assert 0 < copies_of_the_first_result(3) == copies_of_the_first_result(15)


def test_a_hybrid_stores_its_plan_as_often_for_many_waves_as_for_few():
    def copies_of_the_first_goal(count):
        steps = [goal(n, f"Goal {n:03}") for n in range(1, count + 1)]
        model = ScriptedModel([plan(*steps), *["done"] * (count + 1)])
        database = sqlite3.connect(":memory:", check_same_thread=False)
        run(create_hybrid(model, checkpointer=SqliteSaver(database)), config=THREAD)
        rows = database.execute("SELECT checkpoint FROM checkpoints")
        return sum(blob.count(b"goal\xa8Goal 001") for (blob,) in rows)  # as MessagePack has it

    assert 0 < copies_of_the_first_goal(2) == copies_of_the_first_goal(6)


@pytest.mark.parametrize("durability", ["sync", "async", "exit"])
def test_the_state_reads_back_with_the_same_ids(durability):
    graph, _ = reader(3)
    result = run(graph, {"messages": "Read on."}, THREAD, durability=durability)
    state = graph.get_state(THREAD).values
    assert state["messages"] == result["messages"] and all(m.id for m in state["messages"])
    assert list(state["records"]) == ["E1", "E2", "E3"]


def test_history_and_time_travel():
    graph, _ = reader(3)
    first = run(graph, config=THREAD)
    history = list(graph.get_state_history(THREAD))[::-1]
    assert [len(past.values["messages"]) for past in history] == list(range(9))

    branch = graph.update_state(history[3].config, {"messages": [HumanMessage("Go on.")]}, "tools")
    second = run(graph, None, branch)
    assert [message.text for message in second["messages"]][2:4] == [page(0), "Go on."]
    assert (answer(second), list(results(second).values())) == ("end", [page(1), page(2)])
    assert graph.get_state(history[-1].config).values["messages"] == first["messages"]


def test_a_message_can_be_removed():
    graph, _ = reader(1)
    messages = run(graph, config=THREAD)["messages"]
    graph.update_state(THREAD, {"messages": [RemoveMessage(messages[-1].id)]})
    assert graph.get_state(THREAD).values["messages"] == messages[:-1]
