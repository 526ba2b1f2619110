"""Plans that go on once results are seen, and plans that are only a reply."""

import pytest

from forethought import (
    PATTERNS,
    ConfigurationError,
    Limits,
    create_plan_execute,
    create_rewoo,
    tool_options,
)
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import PLANNING, answer, code, goal, plan, question, reason, results, run, step


def peek() -> str:
    return '{"rows": [4, 5]}'


def refund(order: int) -> str:
    raise PermissionError("refunds need a manager")


@pytest.mark.parametrize("pattern", ["plan_execute", "hybrid"])
def test_more_plans_on_and_is_no_failure(pattern):
    total = code(2, "import json\nsum(json.loads(E1)['rows'])")
    model = ScriptedModel([plan(step(1, "peek"), more=True), plan(total, answer="#E2")])
    result = run(PATTERNS[pattern](model, [peek], limits=Limits(max_replans=0)))
    assert (answer(result), reason(result)) == ("9", "done")
    assert '= (a str) {"rows": [4, 5]}' in model.requests[1].text


@pytest.mark.parametrize("enough", [plan(), {"keep": True}])
def test_more_ends_in_the_solver_when_nothing_is_left(enough):
    model = ScriptedModel([plan(step(1, "peek"), more=True), enough, "4 and 5"])
    result = run(create_plan_execute(model, [peek]))
    assert (answer(result), reason(result)) == ("4 and 5", "done")


def test_more_is_bounded():
    model = ScriptedModel([*(plan(step(n, "peek"), more=True) for n in (1, 2, 3)), "So far"])
    result = run(create_plan_execute(model, [peek], limits=Limits(max_iterations=3)))
    assert (len(results(result)), reason(result)) == (3, "max_iterations")


def test_more_needs_a_replanner():
    wants_more = plan(step(1, "peek"), more=True)
    model = ScriptedModel([wants_more, plan(step(1, "peek")), "the end"])
    assert reason(run(create_rewoo(model, [peek]))) == "done"
    assert 'no "more"' in model.requests[1].text
    with pytest.raises(ConfigurationError, match='no "more"'):
        run(create_rewoo(model, [peek]), {**question(), "saved_plan": {"version": 1, **wants_more}})


@pytest.mark.parametrize("pattern", PLANNING)
def test_a_reply_costs_one_call(pattern):
    result = run(PATTERNS[pattern](ScriptedModel([plan(reply="Which order, #E1?")]), [refund]))
    assert (answer(result), reason(result)) == ("Which order, #E1?", "done")


def test_a_reply_beside_steps_goes_back():
    model = ScriptedModel([plan(step(1, "refund", order=1), reply="Refunded."), plan(reply="No.")])
    result = run(create_plan_execute(model, [refund]))
    assert answer(result) == "No." and result["report"]["usage"]["tool_calls"] == 0


@pytest.mark.parametrize(
    ("pattern", "guard", "replies"),
    [
        ("plan_execute", code(1, "assert 'ok' in peek(), 'not eligible'"), []),
        ("plan_execute", goal(1, "Check that it is eligible"), ["CANNOT: not eligible"]),
        ("hybrid", goal(1, "Check it"), [tool_call("fail_step", reason="not eligible")]),
    ],
)
def test_a_guard_that_stops_a_change_ends_done(pattern, guard, replies):
    script = [plan(guard, step(2, "refund", order=1)), *replies, plan(reply="Not eligible.")]
    result = run(PATTERNS[pattern](ScriptedModel(script), [peek, refund]))
    assert (answer(result), reason(result)) == ("Not eligible.", "done")


@pytest.mark.parametrize(
    "failing",
    [step(1, "refund", order=1), code(1, "try:\n    refund(1)\nexcept Exception:\n    raise")],
)
def test_a_reply_does_not_make_up_for_a_call_that_failed(failing):
    model = ScriptedModel([plan(failing), plan(reply="A manager must do it.")])
    result = run(create_plan_execute(model, [refund], fallback="react"))
    assert (answer(result), reason(result)) == ("A manager must do it.", "incomplete")


@pytest.mark.parametrize(
    ("last", "ending"),
    [
        ([plan(reply="It cannot be done.")], "incomplete"),
        ([plan(step(3, "credit")), "end"], "done"),
    ],
)
def test_a_look_after_a_failed_change_makes_up_for_nothing(last, ending):
    def credit() -> str:
        return "credited"

    tools = [tool_options(read_only=True)(peek), refund, credit]
    script = [plan(step(1, "refund", order=1)), plan(step(2, "peek"), more=True), *last]
    assert reason(run(create_plan_execute(ScriptedModel(script), tools))) == ending
