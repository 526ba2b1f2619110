"""What `update_state` changes at a breakpoint is what runs."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.types import Command

from forethought import PATTERNS, ConfigurationError
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import PLANNING, THREAD, answer, plan, reason, results, run, statuses, step

APPROVE = Command(resume={"decisions": [{"type": "approve"}]})


def paused(pattern, script, before, **options):
    paid = []

    def pay(amount: int) -> int:
        paid.append(amount)
        return amount

    model = ScriptedModel(script)
    graph = PATTERNS[pattern](model, [pay], checkpointer=InMemorySaver(), **options)
    run(graph, config=THREAD, interrupt_before=before)
    return graph, paid, graph.get_state(THREAD).values


def about_to_pay(**options):
    graph, paid, state = paused(
        "react", [tool_call("pay", amount=1000), "end"], ["tools"], **options
    )
    return graph, paid, state["messages"][-1]


def paying(message, *amounts):
    ids = [message.tool_calls[0]["id"], "second", "third"]
    calls = [{**tool_call("pay", amount=a), "id": ids[n]} for n, a in enumerate(amounts)]
    return AIMessage("", tool_calls=calls, id=message.id)


EDITS = {
    "other arguments": (lambda m: paying(m, 10), [10]),
    "one more call": (lambda m: paying(m, 1000, 10), [10, 1000]),
    "a later message": (lambda m: paying(m, 10).model_copy(update={"id": "new"}), [10]),
    "removed": (lambda m: RemoveMessage(m.id), []),
    "answered by hand": (lambda m: ToolMessage("No.", tool_call_id=m.tool_calls[0]["id"]), []),
    "the user speaks": (lambda m: HumanMessage("Do not pay."), []),
}


@pytest.mark.parametrize("edit", EDITS)
def test_the_message_says_which_calls_run(edit, mode):
    (change, expected), (graph, paid, message) = EDITS[edit], about_to_pay()
    graph.update_state(THREAD, {"messages": [change(message)]})
    result = run(graph, None, THREAD, mode)
    assert (sorted(paid), answer(result), reason(result)) == (expected, "end", "done")
    assert sorted(results(result).values()) == expected


def test_a_call_that_is_replaced_by_text_leaves_that_as_the_answer(mode):
    graph, paid, message = about_to_pay()
    graph.update_state(THREAD, {"messages": [AIMessage("I cannot pay that.", id=message.id)]})
    result = run(graph, None, THREAD, mode)
    assert [m.text for m in result["messages"]] == ["What is it?", "I cannot pay that."]
    assert (paid, reason(result), result["report"]["steps"]) == ([], "done", [])


def test_an_edit_that_comes_with_the_resume_counts_too():
    graph, paid, message = about_to_pay()
    run(graph, Command(update={"messages": [paying(message, 10)]}), THREAD)
    assert paid == [10]


def test_a_call_needs_an_id():
    graph, paid, message = about_to_pay()
    call = {**tool_call("pay", amount=10), "id": None}
    graph.update_state(THREAD, {"messages": [AIMessage("", tool_calls=[call], id=message.id)]})
    with pytest.raises(ConfigurationError, match="id of its own"):
        run(graph, None, THREAD)
    assert paid == []


def test_an_edited_proposal_is_checked_before_it_is_put_to_anybody():
    script = [plan(step(1, "pay", amount=1000)), "end"]
    graph, paid, _ = paused("rewoo", script, ["approval"], approve_plan=True)
    graph.update_state(THREAD, {"proposal": plan(step(1, "refund", amount=5))})
    with pytest.raises(ConfigurationError, match=r"edited plan.*refund"):
        run(graph, None, THREAD)
    graph.update_state(THREAD, {"proposal": plan(step(1, "pay", amount=5))}, "planner")
    assert run(graph, None, THREAD)["__interrupt__"] and paid == []
    assert (reason(run(graph, APPROVE, THREAD)), paid) == ("done", [5])


def test_an_approval_does_not_cover_a_call_that_was_changed_after_it():
    graph, paid, message = about_to_pay(approve_tools=["pay"])
    run(graph, None, THREAD)
    run(graph, APPROVE, THREAD, interrupt_before=["tools"])
    graph.update_state(THREAD, {"messages": [paying(message, 10)]})
    (pause,) = run(graph, None, THREAD)["__interrupt__"]
    assert (paid, pause.value["action_requests"][0]["args"]) == ([], {"amount": 10})
    assert (reason(run(graph, APPROVE, THREAD)), paid) == ("done", [10])


def with_steps(pattern, *steps, **options):
    script = [plan(step(1, "pay", amount=1000), step(2, "pay", amount=2000)), "end"]
    graph, paid, state = paused(pattern, script, ["worker"], **options)
    graph.update_state(THREAD, {"plan": {**state["plan"], "steps": list(steps)}})
    return graph, paid


@pytest.mark.parametrize("pattern", PLANNING)
def test_steps_can_be_changed_removed_and_added(pattern, mode):
    graph, paid = with_steps(pattern, step(1, "pay", amount=10), step(3, "pay", amount="#E1"))
    result = run(graph, None, THREAD, mode)
    assert (paid, reason(result)) == ([10, 10], "done")
    assert statuses(result) == {"E1": "done", "E3": "done"}


@pytest.mark.parametrize(
    ("edited", "named"),
    [
        ({**step(2, "pay", amount=5), "run_if": "#E1"}, "run_if"),
        (step(2, "refund", amount=5), "refund"),
        (step(2, "pay", amount="{{E7}}"), "E7"),
    ],
)
def test_an_edited_plan_is_checked_before_any_of_it_runs(edited, named):
    graph, paid = with_steps("rewoo", step(1, "pay", amount=10), edited)
    with pytest.raises(ConfigurationError, match=f"edited plan.*{named}"):
        run(graph, None, THREAD)
    assert paid == []


def test_an_approval_does_not_cover_a_step_that_was_changed_after_it():
    script = [plan(step(1, "pay", amount=1000)), "end"]
    graph, paid, state = paused("rewoo", script, [], approve_tools=["pay"])
    run(graph, APPROVE, THREAD, interrupt_before=["worker"])
    graph.update_state(THREAD, {"plan": {**state["plan"], "steps": [step(1, "pay", amount=10)]}})
    (pause,) = run(graph, None, THREAD)["__interrupt__"]
    assert (paid, pause.value["action_requests"][0]["args"]) == ([], {"amount": 10})


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize(
    "decision",
    [
        {"type": "approve"},
        {"type": "reject"},
        {"type": "edit", "edited_action": {"args": {"amount": 500}}},
    ],
    ids=lambda decision: decision["type"],
)
def test_a_decision_does_not_cover_a_call_that_was_changed_before_it(decision, nested, mode):
    paid = []

    def pay(amount: int):
        paid.append(amount)

    model = ScriptedModel([tool_call("pay", amount=1000), "end"])
    saver = None if nested else InMemorySaver()
    graph = PATTERNS["react"](model, [pay], approve_tools=["pay"], checkpointer=saver)
    if nested:
        parent = StateGraph(MessagesState).add_node("inner", graph).set_entry_point("inner")
        graph = parent.compile(InMemorySaver())
    run(graph, config=THREAD)
    state = graph.get_state(THREAD, subgraphs=True)
    state = state.tasks[0].state if nested else state
    config, message = state.config, state.values["messages"][-1]
    graph.update_state(config, {"messages": [paying(message, 10)]})
    (pause,) = run(graph, Command(resume={"decisions": [decision]}), THREAD, mode)["__interrupt__"]
    assert (paid, pause.value["action_requests"][0]["args"]) == ([], {"amount": 10})
    assert run(graph, None, THREAD, mode)["__interrupt__"] and not paid
    assert (answer(run(graph, APPROVE, THREAD, mode)), paid) == ("end", [10])


def test_a_call_that_is_changed_while_it_waits_is_the_one_that_is_shown():
    graph, _, message = about_to_pay(approve_tools=["pay"])
    run(graph, None, THREAD)
    graph.update_state(THREAD, {"messages": [paying(message, 10)]})
    (pause,) = run(graph, None, THREAD)["__interrupt__"]
    assert pause.value["action_requests"][0]["args"] == {"amount": 10}
