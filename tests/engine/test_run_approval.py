"""A run's settings can add approval, and never take it away."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from forethought import PATTERNS, ConfigurationError, Settings, create_hybrid, create_react
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import PLANNING, THREAD, WITH_TOOLS, goal, one_call, plan, reason, run

APPROVE = Command(resume={"decisions": [{"type": "approve"}]})


def shop(pattern, script=None, **options):
    paid = []

    def pay(amount: int) -> int:
        paid.append(amount)
        return amount

    model = ScriptedModel(script or one_call(pattern, "pay", amount=5))
    options = {"context_schema": Settings, "checkpointer": InMemorySaver(), **options}
    return PATTERNS[pattern](model, [pay], **options), paid


def asked(result):
    (pause,) = result["__interrupt__"]
    return [action["name"] for action in pause.value["action_requests"]]


@pytest.mark.parametrize("pattern", WITH_TOOLS)
@pytest.mark.parametrize("setting", [{"approve_plan": True}, {"approve_tools": ["pay"]}])
def test_a_setting_pauses_where_the_option_would(pattern, setting):
    built, _ = shop(pattern, context_schema=None, **setting)
    graph, paid = shop(pattern)
    assert asked(run(graph, config=THREAD, context=setting)) == asked(run(built, config=THREAD))
    assert paid == []
    assert (reason(run(graph, APPROVE, THREAD, context=setting)), paid) == ("done", [5])


@pytest.mark.parametrize("pattern", ["react", *PLANNING])
@pytest.mark.parametrize("option", [{"approve_plan": True}, {"approve_tools": ["pay"]}])
def test_no_setting_switches_the_graphs_approval_off(pattern, option):
    graph, paid = shop(pattern, **option)
    off = {"approve_plan": False, "approve_tools": []}
    assert asked(run(graph, config=THREAD, context=off)) and paid == []


def test_it_holds_for_the_turn_and_no_longer(mode):
    calls = [tool_call("pay", amount=amount) for amount in (1, 2, 3)]
    graph, paid = shop("react", [*calls[:2], "Paid.", calls[2], "Paid."])
    run(graph, ..., THREAD, mode, context={"approve_tools": ["pay"]})
    assert asked(run(graph, APPROVE, THREAD, mode)) and paid == [1]
    run(graph, APPROVE, THREAD, mode)
    assert (reason(run(graph, "And more.", THREAD, mode)), paid) == ("done", [1, 2, 3])


@pytest.mark.parametrize("pattern", PLANNING)
def test_it_can_be_switched_on_in_the_middle_of_a_turn(pattern):
    graph, paid = shop(pattern)
    run(graph, config=THREAD, interrupt_before=["worker"])
    assert asked(run(graph, None, THREAD, context={"approve_tools": ["pay"]})) == ["pay"]
    assert paid == []


@pytest.mark.parametrize(
    ("options", "tool", "said"),
    [
        ({"context_schema": None}, "pay", "context_schema=Settings"),
        ({"checkpointer": None}, "pay", "needs a checkpointer"),
        ({}, "pya", "Unknown tool"),
    ],
)
def test_what_cannot_pause_does_not_run(options, tool, said):
    graph, paid = shop("react", **options)
    with pytest.raises(ConfigurationError, match=said):
        run(graph, config=THREAD, context=Settings(approve_tools=[tool]))
    assert paid == []


@pytest.mark.parametrize("ours", [True, False])
def test_a_worker_that_would_not_ask_is_refused(ours):
    from langchain.agents import create_agent

    def pay(amount: int) -> int:
        """Pay."""
        raise AssertionError

    clerk = (create_react if ours else create_agent)(ScriptedModel([]), [pay])
    model = ScriptedModel([plan(goal(1, "Pay", worker="clerk"))])
    options = {"context_schema": Settings, "checkpointer": InMemorySaver()}
    graph = create_hybrid(model, [pay], workers={"clerk": clerk}, **options)
    with pytest.raises(ConfigurationError, match="pay needs approval"):
        run(graph, config=THREAD, context={"approve_tools": ["pay"]})


def test_an_approved_plans_worker_needs_no_approval_of_its_own():
    clerk = create_react(ScriptedModel(["Looked."]))
    script = [plan(goal(1, "Look", worker="clerk")), "Done."]
    graph, _ = shop("hybrid", script, workers={"clerk": clerk})
    assert asked(run(graph, config=THREAD, context={"approve_plan": True})) == ["plan"]
    assert reason(run(graph, APPROVE, THREAD, context={"approve_plan": True})) == "done"
