import threading
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from forethought import Limits, calculator, create_rewoo
from forethought.engine.prompts import BY_ROLE
from forethought.nodes.planning.prompts import ANY_ORDER
from forethought.testing import ScriptedModel
from tests.helpers import answer, goal, plan, reason, results, run, statuses, step


class Order(BaseModel):
    parcel: str = Field(description="the tracking code")


def orders(state: Literal["open", "sent"] = "open") -> list[Order]:
    """List the orders."""
    return [Order(parcel="p-1"), Order(parcel="p-2")]


def echo(value: object):
    if value == "boom":
        raise ValueError("it blew up")
    return value


def label(text: str):
    return f"<{text}>"


TOOLS = [orders, echo, label, calculator]


def work(*steps, way="invoke", replies=("end",), limits=None, **extra):
    model = ScriptedModel([plan(*steps, **extra), *replies])
    return run(create_rewoo(model, TOOLS, limits=limits), way=way), model


def test_a_long_plan_costs_two_model_calls(way):
    chain = [step(n, "calculator", expression=f"#E{n - 1} + 1") for n in range(2, 31)]
    each = step(31, "calculator", for_each=[1, 2, "#E30"], expression="#item * 10")
    result, model = work(step(1, "echo", value=1), *chain, each, way=way)
    assert results(result)["E31"] == [10, 20, 300]
    assert (len(model.requests), result["report"]["usage"]["tool_calls"]) == (2, 33)


def test_what_the_planner_and_the_solver_see():
    _, model = work(step(1, "orders"), step(2, "echo", value="x"), step(3, "label", text="#E2"))
    planner, solver = (request.text for request in model.requests)
    signature = (
        'orders(state?: "open"|"sent" = "open") -> list[{parcel: str /* the tracking code */}]'
    )
    assert all(text in planner for text in (signature, BY_ROLE["planner"], "Example", ANY_ORDER))
    assert solver.count("p-1") == 1
    assert "tracking code" not in solver and "List the orders" not in solver


def test_a_step_starts_the_moment_its_inputs_are_ready(way):
    released = threading.Event()

    def slow():
        return released.wait(20)

    def release(after: int):
        released.set()

    script = [
        plan(step(1, "slow"), step(2, "echo", value=1), step(3, "release", after="#E2")),
        "end",
    ]
    graph = create_rewoo(ScriptedModel(script), [slow, echo, release])
    result = run(graph, config={"max_concurrency": 1}, way=way)
    assert list(results(result).items()) == [("E1", True), ("E2", 1), ("E3", None)]


def test_references():
    result, _ = work(
        step(1, "echo", value={"n": -3, "text": '{"rows": [{"id": 7}]}', "trap": "{{'#'}}E2"}),
        step(2, "echo", value=["#E1.n", {"id": "#E1.text.rows[0].id"}]),
        step(3, "calculator", expression="#E1.n ** 2"),
        step(4, "label", text="{{E1.n}}.csv #E1.trap"),
        step(5, "label", text="#E3"),
        step(6, "orders"),
        step(7, "label", for_each="#E6", text="#item.parcel"),
        step(8, "label", for_each=[], text="#item"),
        step(9, "echo", value="#E6[*].parcel"),
    )
    assert [results(result)[f"E{n}"] for n in (2, 3, 4, 5, 7, 8, 9)] == [
        [-3, {"id": 7}], 9, "<-3.csv #E2>", "<9>", ["<p-1>", "<p-2>"], [], ["p-1", "p-2"]
    ]  # fmt: skip
    assert result["report"]["plan"]["steps"][2]["args"] == {"expression": "{{E1.n}} ** 2"}


@pytest.mark.parametrize(("value", "square"), [("−3", 9), ("1+2", 9), ("1,000", 10**6)])
def test_a_result_enters_the_calculator_as_one_operand(value, square):
    result, _ = work(
        step(1, "echo", value=value), step(2, "calculator", expression="max(#E1**2,1)")
    )
    assert results(result)["E2"] == square


def test_a_failure_skips_only_what_needs_it(mode):
    result, model = work(
        step(1, "echo", value="boom"),
        step(2, "label", text="#E1"),
        step(3, "echo", needs=["E2"], value=3),
        step(4, "echo", value=4),
        way=mode,
    )
    assert list(statuses(result).values()) == ["failed", "skipped", "skipped", "done"]
    assert reason(result) == "incomplete"
    assert all(text in model.requests[1].text for text in ("it blew up", "could not be done"))


def test_a_missing_field_names_the_fields_that_are_there():
    result, _ = work(
        step(1, "echo", value={"id": 1, "name": "Ada"}),
        step(2, "label", text="#E1.email"),
        step(3, "label", for_each="#E1", text="#item"),
    )
    assert all("id, name" in each["error"] for each in result["report"]["steps"][1:])


def test_a_failed_item_fails_its_step_and_the_others_are_kept():
    result, model = work(step(1, "echo", for_each=["kept", "boom"], value="#item"))
    (each,) = result["report"]["steps"]
    assert each["status"] == "failed"
    assert [item["result"] for item in each["items"]] == ["kept", None]
    assert "[0] = kept" in model.requests[1].text


def test_a_goal_step_sees_only_what_it_refers_to():
    result, model = work(
        step(1, "label", text="wanted"),
        step(2, "label", text="unrelated"),
        goal(3, "List the words in #E1"),
        step(4, "label", for_each="#E3", text="#item"),
        replies=['```json\n["a", "b"]\n```', "end"],
    )
    assert "<wanted>" in model.requests[1].text and "unrelated" not in model.requests[1].text
    assert results(result)["E4"] == ["<a>", "<b>"]


@pytest.mark.parametrize("reply", ["CANNOT: no name", "CANNOT.", "The step cannot be done."])
def test_a_goal_step_can_say_that_it_cannot(reply):
    result, _ = work(goal(1, "Name it"), step(2, "label", text="#E1"), replies=[reply, "end"])
    assert statuses(result) == {"E1": "failed", "E2": "skipped"}


def test_a_named_answer_needs_no_solver():
    result, model = work(goal(1, "Write it"), replies=["A long report."], answer="#E1")
    assert (answer(result), len(model.requests)) == ("A long report.", 2)


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([step(1, "nope")], "Unknown tool 'nope'"),
        ([step(1, "orders", state="lost")], "'open' or 'sent'"),
        ([step(1, "label", text="#E9")], "E9, a step that does not exist"),
        ([step(1, "label", needs=["E2"], text="a"), step(2, "label", text="#E1")], "cycle"),
        ([step(1, "label", for_each="words", text="#item")], "must be a list"),
        ([{"id": "E1"}], '"tool" or a "goal"'),
    ],
)
def test_a_bad_plan_goes_back_in_words_and_never_runs(steps, words):
    bad = plan(step(7, "echo", value=1), *steps)
    model = ScriptedModel([bad] * 3)
    result = run(create_rewoo(model, TOOLS))
    assert words in model.requests[1].messages[-1].text
    assert (reason(result), result["report"]["usage"]["tool_calls"]) == ("bad_model_output", 0)


def test_a_plan_that_stays_too_long_names_the_limit():
    limits = Limits(max_plan_steps=1, max_repairs=0)
    result, _ = work(step(1, "orders"), step(2, "orders"), limits=limits)
    assert (reason(result), result["report"]["plan"]) == ("max_plan_steps", None)
