import threading

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore

from forethought import ConfigurationError, Limits, create_reflexion, tool_options
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import THREAD, answer, question, reason, run, statuses, stream


def is_four(answer):
    return answer == "4", f"{answer} is not it"


def details(result):
    return result["report"]["details"]


def test_a_new_attempt_has_the_lesson_and_a_clean_history(mode):
    @tool_options(read_only=True)
    def peek() -> str:
        return "a rumour"

    script = [
        tool_call("peek"),
        "5",
        "Reason: Too high.\nVerdict: FAIL",
        "Count again.",
        "4",
        "PASS",
    ]
    model = ScriptedModel(script)
    result = run(create_reflexion(model, [peek]), way=mode)
    _, _, judge, reflector, second, _ = (request.text for request in model.requests)
    assert "a rumour" in judge and "Too high." in reflector
    assert "Count again." in second and "Too high." in second and "rumour" not in second
    assert ([m.text for m in result["messages"]], reason(result)) == (["What is it?", "4"], "done")
    assert statuses(result) == {"E1": "failed", "E2": "done"}
    assert details(result)["lessons"] == ["Count again."]
    assert [trial["passed"] for trial in details(result)["trials"]] == [False, True]


def test_only_the_last_answer_is_streamed():
    graph = create_reflexion(ScriptedModel(["5", "Less.", "4"]), evaluator=is_four)
    parts = stream(graph, question(), stream_mode="messages", subgraphs=True)
    assert [message.text for _, (message, _) in parts] == ["4"]


def test_the_trials_run_out():
    model = ScriptedModel(["5", "Less.", "3"])
    result = run(create_reflexion(model, evaluator=is_four, max_trials=2))
    assert (answer(result), reason(result)) == ("3", "max_trials")
    assert "5 is not it" in model.requests[1].text


def failing_tests(answer):
    assert answer == "4", "expected another number"
    return True


async def judges_later(request, answer):
    return (request, answer) == ("What is it?", "4")


@tool_options(timeout=0.1)
def hangs(answer):
    return answer == "4" or threading.Event().wait(30)


@pytest.mark.parametrize(
    ("evaluator", "feedback"),
    [
        (failing_tests, "expected another number"),
        (judges_later, "did not pass"),
        (hangs, "timed out"),
    ],
)
def test_an_evaluator_may_raise_hang_or_be_async(evaluator, feedback, mode):
    result = run(
        create_reflexion(ScriptedModel(["5", "Less.", "4"]), evaluator=evaluator), way=mode
    )
    assert (answer(result), reason(result)) == ("4", "done")
    assert feedback in details(result)["trials"][0]["feedback"]


@pytest.mark.parametrize(
    ("verdict", "passed"),
    [
        ("**Verdict:** Pass.", True),
        ('{"passed": false, "feedback": "Off by one."}', False),
        ("It would pass if it were 4.\nVerdict: FAIL", False),
        ("理由：算错了。\n结论：不通过", False),
        ("FAIL: it is too high", False),
        ("Verdict: FAIL\nTo pass: correct the sum.", False),
        ('Reason: Other code gave {"passed": true}. Verdict: FAIL', False),
        ("Verdict: PASS\nReason: The tests passed: no errors.", True),
        ('{"passed": false, "feedback": "Its own verdict: correct."}', False),
        ("No errors were found, I think", None),
    ],
)
def test_a_models_verdict_is_read_or_asked_for_again(verdict, passed):
    graph = create_reflexion(
        ScriptedModel(["5", verdict]), max_trials=1, limits=Limits(max_repairs=0)
    )
    assert details(run(graph))["trials"][0]["passed"] is passed


def test_a_new_attempt_is_told_which_side_effects_have_happened():
    def pay(cents: int) -> str:
        return "receipt 77"

    model = ScriptedModel([tool_call("pay", cents=500), "5", "Less.", "6", "Lesser.", "4"])
    run(create_reflexion(model, [pay], evaluator=is_four))
    for later in (model.requests[3], model.requests[5]):
        assert 'pay {"cents": 500}: receipt 77' in later.text


def test_lessons_outlive_the_run_in_their_own_namespace(mode):
    store = InMemoryStore()

    def first_prompt(user, script):
        model = ScriptedModel(script)
        options = {"store": store, "namespace": lambda runtime: runtime.context["user"]}
        graph = create_reflexion(model, evaluator=is_four, max_trials=1, **options)
        run(graph, way=mode, context={"user": user})
        return model.requests[0].text

    assert "Lessons" not in first_prompt("ada@example.org", ["5", "Ada's lesson."])
    assert "Lessons" not in first_prompt(("ada@example.org", "lessons"), ["5", "Another's."])
    assert "Lessons" not in first_prompt("ada", ["4"])
    again = first_prompt("ada@example.org", ["4"])
    assert "Ada's lesson." in again and "Another's." not in again
    assert {item.value["version"] for item in store.search(())} == {1}


def test_without_a_namespace_nothing_is_stored():
    store = InMemoryStore()
    run(create_reflexion(ScriptedModel(["5", "Less.", "4"]), evaluator=is_four, store=store))
    assert store.search(()) == []


def test_a_second_turn_starts_with_no_trials():
    model = ScriptedModel(["5", "Less.", "4", "4"])
    graph = create_reflexion(model, evaluator=is_four, checkpointer=InMemorySaver())
    run(graph, config=THREAD)
    result = run(graph, "Again?", THREAD)
    assert (len(details(result)["trials"]), details(result)["lessons"]) == (1, [])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_trials": 0}, "max_trials must be"),
        ({"evaluator": lambda answer: "fine"}, "must return True, False"),
        ({"namespace": "ada"}, "pass store="),
        ({"namespace": ("ada", "")}, "A namespace is"),
        ({"namespace": lambda runtime: None, "store": InMemoryStore()}, "A namespace is"),
    ],
)
def test_a_wrong_argument_is_named(options, words):
    with pytest.raises(ConfigurationError, match=words):
        run(create_reflexion(ScriptedModel(["5"]), **options))


def test_a_verdict_that_cannot_be_stored_is_the_evaluators_fault(mode):
    graph = create_reflexion(ScriptedModel(["4"]), evaluator=lambda answer: (True, range(10**12)))
    with pytest.raises(ConfigurationError, match=r"evaluator returned.*more than 100000 items"):
        run(graph, way=mode)
