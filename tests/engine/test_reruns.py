"""A plan runs again from a step that a person names, or has changed."""

import pytest
from langchain.agents.middleware import before_model
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from forethought import PATTERNS, ConfigurationError
from forethought.testing import ScriptedModel
from tests.helpers import PLANNING, THREAD, code, goal, plan, reason, results, run, statuses, step

STEPS = (step(1, "pay", amount=1), step(2, "pay", amount=20), step(3, "pay", amount="#E2"))


def shop(pattern, steps=STEPS, **options):
    """Each payment gives the amount plus `fee[0]`. A negative fee makes a payment of 20 fail."""
    paid, fee = [], [0]

    def pay(amount: int) -> int:
        if fee[0] < 0 and amount == 20:
            raise ValueError("The bank is closed.")
        paid.append(amount)
        return amount + max(fee[0], 0)

    models = {"planner": ScriptedModel([plan(*steps)]), "router": ScriptedModel(["rewoo"])}
    options |= {"models": models, "checkpointer": InMemorySaver()}
    return PATTERNS[pattern](ScriptedModel(lambda _: "Paid."), [pay], **options), paid, fee


def finished(pattern, steps=STEPS, **options):
    graph, paid, fee = shop(pattern, steps, **options)
    run(graph, config=THREAD)
    paid.clear()
    fee[0] = 5
    return graph, paid


@pytest.mark.parametrize("pattern", [*PLANNING, "auto"])
def test_the_step_and_those_that_wait_for_it_run_again(pattern, mode):
    graph, paid = finished(pattern)
    result = run(graph, {"rerun_from": "E2"}, THREAD, mode)
    assert (paid, results(result)) == ([20, 25], {"E1": 1, "E2": 25, "E3": 30})
    assert (reason(result), result["report"]["usage"]["tool_calls"]) == ("done", 2)
    assert [message.type for message in result["messages"]] == ["human", "ai", "ai"]
    assert graph.get_state(THREAD).values["records"]["E3"]["result"] == 30


@pytest.mark.parametrize(
    ("pattern", "again"), [("rewoo", [1]), ("auto", [1]), ("plan_execute", [1, 20, 25])]
)
def test_a_step_waits_as_its_pattern_has_it(pattern, again):
    graph, paid = finished(pattern)
    run(graph, {"rerun_from": "E1"}, THREAD)
    assert paid == again


@pytest.mark.parametrize(("chosen", "again"), [("E1", [1, 2]), ("E2", [3, 4]), ("E3", [])])
def test_every_kind_of_step_is_kept_or_run_whole(chosen, again):
    each = step(1, "pay", for_each=[1, 2], amount="#item")
    steps = each, code(2, "[pay(amount=3), pay(amount=4)]"), goal(3, "Is #E1 {fine} with #5?")
    graph, paid = finished("rewoo", steps)
    result = run(graph, {"rerun_from": chosen}, THREAD)
    assert (sorted(paid), reason(result)) == (again, "done")
    assert result["report"]["usage"]["model_calls"] == 1 + (chosen != "E2")


def test_a_failed_step_gets_another_try():
    graph, paid, fee = shop("rewoo")
    fee[0] = -1
    assert statuses(run(graph, config=THREAD)) == {"E1": "done", "E2": "failed", "E3": "skipped"}
    fee[0] = 0
    assert (reason(run(graph, {"rerun_from": "E2"}, THREAD)), paid) == ("done", [1, 20, 20])


def test_an_old_approval_covers_no_new_call_and_a_rejection_stands():
    graph, paid, _ = shop("rewoo", STEPS[:2], approve_tools=["pay"])
    run(graph, config=THREAD)
    run(graph, Command(resume={"decisions": [{"type": "reject"}, {"type": "approve"}]}), THREAD)
    (pause,) = run(graph, {"rerun_from": "E2"}, THREAD)["__interrupt__"]
    assert ([each["args"] for each in pause.value["action_requests"]], paid) == (
        [{"amount": 20}],
        [20],
    )
    result = run(graph, Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
    assert (paid, reason(result)) == ([20, 20], "rejected")


def test_it_passes_a_middlewares_hooks():
    graph, paid = finished("rewoo", middleware=[before_model(lambda state, runtime: None)])
    assert results(run(graph, {"rerun_from": "E3"}, THREAD)) == {"E1": 1, "E2": 20, "E3": 25}
    assert paid == [20]


def test_a_wrong_step_is_named_and_loses_nothing():
    graph, paid = finished("rewoo")
    with pytest.raises(ConfigurationError, match="Known: E1, E2, E3"):
        run(graph, {"rerun_from": "E9"}, THREAD)
    with pytest.raises(ConfigurationError, match="had a plan"):
        run(graph, {"messages": "Hi", "rerun_from": "E1"}, {"configurable": {"thread_id": "new"}})
    run(graph, {"rerun_from": "E3"}, THREAD)
    assert paid == [20]


@pytest.mark.parametrize("pattern", PLANNING)
def test_a_finished_step_that_is_edited_runs_again(pattern, mode):
    graph, paid, _ = shop(pattern)
    run(graph, config=THREAD, interrupt_before=["solver"])
    paid.clear()
    edited = graph.get_state(THREAD).values["plan"]
    edited["steps"][1]["args"] = {"amount": 7}
    graph.update_state(THREAD, {"plan": edited})
    result = run(graph, None, THREAD, mode)
    assert (paid, results(result), reason(result)) == ([7, 7], {"E1": 1, "E2": 7, "E3": 7}, "done")
