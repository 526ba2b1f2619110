import threading

import pytest
from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

from forethought import Limits, calculator, create_react
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import answer, reason, results, run, statuses


def add(number):
    return tool_call("calculator", expression=f"{number}+1")


def test_the_text_protocol_keeps_thoughts_and_stores_native_messages():
    model = ScriptedModel(
        ["Thought: Add them.\nAction: calculator\nAction Input: 2+3", "Final Answer: 5"]
    )
    result = run(create_react(model, [calculator], protocol="text"))
    assert [message.type for message in result["messages"]] == ["human", "ai", "tool", "ai"]
    assert result["report"]["steps"][0]["goal"] == "Add them."
    assert model.requests[1].tools == []
    assert [message.text for message in model.requests[1].messages[-2:]] == [
        'Thought: Add them.\nAction: calculator\nAction Input: {"expression": "2+3"}',
        "Observation: 5",
    ]


def test_a_model_without_tool_support_gets_the_text_protocol():
    model = FakeListChatModel(responses=["Action: calculator[2+3]", "Final Answer: 5"])
    assert results(run(create_react(model, [calculator]))) == {"E1": 5}


def test_the_example_is_in_the_questions_language():
    model = ScriptedModel(lambda request: "Final Answer: 1")
    graph = create_react(model, [calculator], protocol="text")
    run(graph, "Kestrel 号能载多少人？")
    run(graph, "Who runs the 青岚 tea garden?")
    assert ["杉木小学" in request.text for request in model.requests] == [True, False]


def test_the_calls_of_one_reply_run_side_by_side(way):
    everyone = threading.Barrier(20, timeout=20)

    def meet(name: int):
        everyone.wait()
        return name

    model = ScriptedModel([["All at once.", *(tool_call("meet", name=n) for n in range(20))], "ok"])
    result = run(create_react(model, [meet]), way=way)
    assert [message.text for message in result["messages"][2:-1]] == [str(n) for n in range(20)]
    assert {step["goal"] for step in result["report"]["steps"]} == {"All at once."}


def test_errors_become_observations_that_a_later_call_makes_up_for():
    wrong = [
        tool_call("calculator", expression="1/0"),
        tool_call("translate"),
        tool_call("calculator"),
    ]
    model = ScriptedModel([wrong, add(1), "2"])
    result = run(create_react(model, [calculator]))
    assert list(statuses(result).values()) == ["failed", "failed", "failed", "done"]
    told = model.requests[1].text
    assert all(
        text in told for text in ("division by zero", "Unknown tool", "expression is missing")
    )
    assert (reason(result), result["report"]["usage"]["tool_calls"]) == ("done", 2)


def test_at_max_iterations_one_last_call_has_no_tools():
    model = ScriptedModel([add(1), add(2), "best so far"])
    result = run(create_react(model, [calculator], limits=Limits(max_iterations=2)))
    assert (answer(result), reason(result)) == ("best so far", "max_iterations")
    assert [request.tools for request in model.requests] == [["calculator"], ["calculator"], []]


def test_a_last_call_that_still_wants_tools_ends_in_the_results():
    result = run(
        create_react(
            ScriptedModel([add(40), add(2)]), [calculator], limits=Limits(max_iterations=1)
        )
    )
    assert "max_iterations" in answer(result) and "41" in answer(result)
    assert list(statuses(result)) == ["E1"]


@pytest.mark.parametrize("period", [1, 2])
def test_a_loop_is_told_and_then_stopped_within_six_calls(period):
    model = ScriptedModel(lambda r: add(len(model.requests) % period) if r.tools else "stuck")
    result = run(create_react(model, [calculator]))
    assert (answer(result), reason(result)) == ("stuck", "loop")
    assert len(model.requests) <= 6
    assert "repeating" in model.requests[-2].text and "repeating" not in model.requests[1].text


@pytest.mark.parametrize("period", [3, 4])
def test_a_longer_cycle_is_told_and_stopped_in_its_third_time_round(period):
    model = ScriptedModel(lambda r: add(len(model.requests) % period) if r.tools else "stuck")
    assert reason(run(create_react(model, [calculator]))) == "loop"
    assert len(model.requests) == 2 * period + 2 and "repeating" in model.requests[-2].text


def test_polling_whose_result_changes_is_no_loop():
    ticks = iter(range(100))

    def poll():
        return next(ticks)

    model = ScriptedModel([tool_call("poll")] * 9 + ["ready"])
    assert reason(run(create_react(model, [poll]))) == "done"
    assert "repeating" not in model.requests[-1].text


def test_return_direct_ends_the_run():
    @tool(return_direct=True)
    def receipt() -> str:
        """Print it."""
        return "Paid."

    result = run(create_react(ScriptedModel([tool_call("receipt")]), [receipt]))
    assert (answer(result), reason(result), statuses(result)) == ("Paid.", "done", {"E1": "done"})


def test_an_answer_that_is_always_cut_off_is_no_success():
    cut = AIMessage("The long story begins with", response_metadata={"finish_reason": "length"})
    result = run(create_react(ScriptedModel(lambda request: cut)))
    assert reason(result) == "bad_model_output"
    assert "The long story begins with" in answer(result)


def test_a_bare_input_that_was_cut_off_never_runs():
    cut = AIMessage(
        "Action: calculator\nAction Input: 12", response_metadata={"finish_reason": "length"}
    )
    model = ScriptedModel([cut, "Final Answer: ok"])
    assert statuses(run(create_react(model, [calculator], protocol="text"))) == {}


def test_an_oversized_reply_is_refused():
    model = ScriptedModel(["x" * 1_000_001, "ok"])
    assert answer(run(create_react(model))) == "ok"
    assert "1,000,000 characters" in model.requests[1].text and len(model.requests[1].text) < 10_000


CUT = {"finish_reason": "length"}
BAD_INPUT = 'Action: calculator\nAction Input: {"expression" "1+1"}'
UNREADABLE = [
    (AIMessage("", invalid_tool_calls=[{"name": "calculator", "args": "{", "id": "c"}]), True),
    (AIMessage("", response_metadata={"finish_reason": "MALFORMED_FUNCTION_CALL"}), True),
    (AIMessage("", tool_calls=[{**add(1), "id": "c"}], response_metadata=CUT), True),
    (BAD_INPUT, True),
    ('Thought: Add.\nAction: calculator\nAction Input: {"expression": "1+', True),
    ('Action: {"name": "calculator", "arguments": {"expression" 1}}', True),
    ('<tool_call>{"name": "calculator", "arguments": {"expression" 1}}</tool_call>', True),
    ('calculator({"expression" 1})', True),
    (f"You could write:\n{BAD_INPUT}", False),
    ("Some models write <function=calculator> instead.", False),
    ('{"name": "calculator", "arguments": {}, "rating": 5}', False),
    (AIMessage("Final Answer: It is", response_metadata=CUT), False),
    (AIMessage("Action: Final Answer\nAction Input: It is", response_metadata=CUT), False),
    ("", False),
]


@pytest.mark.parametrize(("reply", "is_call"), UNREADABLE)
def test_an_unreadable_call_leaves_the_run_incomplete_until_one_is_made(reply, is_call):
    def ending(*between):
        model = ScriptedModel([reply, *between, "Final Answer: 2"])
        protocol = "text" if isinstance(reply, str) else "native"
        result = run(create_react(model, [calculator], protocol=protocol))
        assert (answer(result), len(model.requests)) == ("2", 2 + len(between))
        return reason(result)

    assert ending() == ("incomplete" if is_call else "done")
    assert ending("Action: calculator[1+1]") == "done"
