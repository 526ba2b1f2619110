"""A run is `done` only if its calls were, and ends whatever a tool raises."""

import pytest
from langgraph.errors import ParentCommand
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from forethought import PATTERNS, Limits, create_hybrid, create_react, tool_options
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import (
    MAIN,
    WITH_TOOLS,
    asks_for_a_plan,
    goal,
    one_call,
    plan,
    reason,
    run,
    statuses,
    step,
)

HANDOFF = Command(graph=Command.PARENT, goto="billing")


def pay(amount: int) -> int:
    return amount


@tool_options(read_only=True)
def balance() -> int:
    return 7


REFUSED, UNKNOWN = tool_call("pay", amount="much"), tool_call("transfer", amount=5)


@pytest.mark.parametrize(
    ("calls", "ending"),
    [
        ([REFUSED], "incomplete"),
        ([UNKNOWN], "incomplete"),
        ([[REFUSED, tool_call("balance")]], "incomplete"),
        ([REFUSED, tool_call("balance")], "incomplete"),
        ([REFUSED, tool_call("balance"), tool_call("pay", amount=5)], "done"),
        ([UNKNOWN, tool_call("pay", amount=5)], "done"),
    ],
)
@pytest.mark.parametrize("pattern", ["react", "hybrid"])
def test_an_answer_after_a_call_that_never_ran(pattern, calls, ending):
    script = [plan(goal(1, "Pay")), *calls, "Paid."] if pattern == "hybrid" else calls
    graph = PATTERNS[pattern](ScriptedModel([*script, "Paid."]), [pay, balance])
    assert reason(run(graph)) == ending


def handing_off(calls, command=HANDOFF):
    def transfer() -> str:
        calls.append(1)
        raise ParentCommand(command)

    return transfer


@pytest.mark.parametrize("pattern", WITH_TOOLS)
def test_a_command_that_a_tool_raises_reaches_the_parent(pattern, mode):
    calls = []
    child = PATTERNS[pattern](ScriptedModel(one_call(pattern, "transfer")), [handing_off(calls)])
    parent = StateGraph(MessagesState).add_node("child", child).add_edge(START, "child")
    parent.add_node("billing", lambda _: {"messages": [("ai", "Billing here.")]})
    assert run(parent.compile(), way=mode)["messages"][-1].text == "Billing here."
    assert calls == [1]


@pytest.mark.parametrize("command", [HANDOFF, Command(graph="worker"), Command(graph="executor")])
@pytest.mark.parametrize("pattern", MAIN)
def test_with_no_parent_it_is_a_failed_call_within_the_limits(pattern, command, mode):
    def reply(request):
        if request.tools:
            return tool_call("transfer")
        first = goal(1, "Go") if pattern == "hybrid" else step(1, "transfer")
        return plan(first) if asks_for_a_plan(request) else "end"

    calls, limits = [], Limits(max_tool_calls=3)
    graph = PATTERNS[pattern](ScriptedModel(reply), [handing_off(calls, command)], limits=limits)
    result = run(graph, way=mode)
    assert reason(result) != "done"
    assert 1 <= len(calls) == result["report"]["usage"]["tool_calls"] <= 3


def test_a_worker_that_hands_off_fails_its_step(mode):
    calls = []
    worker = create_react(ScriptedModel(lambda _: tool_call("transfer")), [handing_off(calls)])
    model = ScriptedModel([plan(goal(1, "Go", worker="desk")), plan(), "end"])
    result = run(create_hybrid(model, workers={"desk": worker}), way=mode)
    assert (calls, statuses(result), reason(result)) == ([1], {"E1": "failed"}, "incomplete")
