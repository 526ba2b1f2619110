import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from examples.own_pattern import create_plan_and_check
from forethought import ConfigurationError, Limits, PatternBuilder, calculator
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import THREAD, answer, plan, question, reason, results, run, step, stream

SUM = plan(step(1, "calculator", expression="6 * 7"))


def test_a_node_sees_the_results_and_its_note_picks_the_edge(way):
    model = ScriptedModel([SUM, "YES", "It is 42."])
    result = run(create_plan_and_check(model, [calculator]), way=way)
    report = result["report"]
    assert (answer(result), reason(result)) == ("It is 42.", "done")
    assert (report["pattern"], report["details"]) == ("plan_and_check", {"enough": True})
    assert report["usage"]["by_role"].keys() == {"planner", "evaluator", "solver"}
    assert "= 42" in model.requests[1].text


def test_the_agent_is_told_the_results_and_the_brief(mode):
    model = ScriptedModel([SUM, "NO, half", tool_call("calculator", expression="42 / 2"), "21"])
    result = run(create_plan_and_check(model, [calculator]), way=mode)
    assert results(result) == {"E1": 42, "E2": 21} and reason(result) == "done"
    assert "= 42" in model.requests[2].text and "NO, half" in model.requests[2].text


def test_a_loop_of_own_nodes_ends_at_a_limit_with_an_answer_and_the_next_turn_is_fresh(mode):
    graph = PatternBuilder(
        "for_ever",
        ScriptedModel(lambda request: "More."),
        limits=Limits(max_model_calls=4),
        checkpointer=InMemorySaver(),
    )
    graph.add_node("draft", lambda turn: turn.brief(turn.ask("Improve it.")))
    graph.add_edge("draft", "draft")
    compiled = graph.compile(start="draft")
    for _ in range(2):
        result = run(compiled, config=THREAD, way=mode)
        assert (answer(result), reason(result)) == ("More.", "max_model_calls")
        assert result["report"]["usage"]["model_calls"] == 4


def test_unusable_replies_end_in_a_report():
    result = run(create_plan_and_check(ScriptedModel([SUM, "", "", "", "42"]), [calculator]))
    assert (answer(result), reason(result)) == ("42", "bad_model_output")


@pytest.mark.parametrize(("decision", "ending"), [("approve", "done"), ("reject", "rejected")])
def test_approval_is_inherited_and_no_agent_works_around_a_rejection(decision, ending):
    model = ScriptedModel([SUM, *["YES"] * (decision == "approve"), "The end."])
    options = {"approve_tools": ["calculator"], "checkpointer": InMemorySaver()}
    graph = create_plan_and_check(model, [calculator], **options)
    assert run(graph, config=THREAD)["__interrupt__"]
    result = run(graph, Command(resume={"decisions": [{"type": decision}]}), THREAD)
    assert (answer(result), reason(result)) == ("The end.", ending)


def test_events_saved_plans_and_typed_answers_are_inherited():
    model = ScriptedModel(["YES", "42", {"value": 42}] * 2)
    schema = {"type": "object", "properties": {"value": {"type": "integer"}}}
    graph = create_plan_and_check(model, [calculator], response_format=schema)
    given = {**question(), "saved_plan": {"version": 1, **SUM}}
    kinds = [event["type"] for event in stream(graph, given, stream_mode="custom")]
    assert kinds == ["plan_made", "step_started", "step_finished"]
    assert run(graph, given)["structured_response"] == {"value": 42}


def test_a_node_can_brief_the_planner_ask_a_person_and_answer_itself(mode):
    model = ScriptedModel([SUM])
    graph = PatternBuilder("mine", model, [calculator], checkpointer=InMemorySaver())
    graph.add_node("clarify", lambda turn: turn.brief(interrupt(turn.request)))
    graph.add_node("reply", lambda turn: turn.answer(turn.steps[0]["result"]))
    graph.add_edge("clarify", "planner")
    graph.add_edge("planner", "reply")
    compiled = graph.compile(start="clarify")
    assert run(compiled, "Sevens?", THREAD, mode)["__interrupt__"][0].value == "Sevens?"
    assert answer(run(compiled, Command(resume="Six of them."), THREAD, mode)) == "42"
    assert "Six of them." in model.requests[0].text


def test_mistakes_in_wiring_are_named():
    async def waits(turn): ...

    graph = PatternBuilder("mine", ScriptedModel([SUM, SUM]), [calculator])
    with pytest.raises(ConfigurationError, match="'solver' is taken"):
        graph.add_node("solver", print)
    with pytest.raises(ConfigurationError, match="not async"):
        graph.add_node("wait", waits)
    with pytest.raises(ConfigurationError, match="Did you mean 'planner'"):
        graph.compile(start="planer")
    graph.add_node("again", lambda turn: None)
    graph.add_node("like_langgraph", lambda turn: {"key": 1})
    graph.add_edge("planner", "again")
    graph.add_edge("again", "planner")
    with pytest.raises(ConfigurationError, match="once a turn"):
        run(graph.compile(start="planner"))
    with pytest.raises(ConfigurationError, match="returned a value"):
        run(graph.compile(start="like_langgraph"))


def test_a_note_that_cannot_be_stored_names_its_node(mode):
    graph = PatternBuilder("noting", ScriptedModel([]))
    graph.add_node("count", lambda turn: turn.note(numbers=range(10**12)))
    graph.add_edge("count", "solver")
    with pytest.raises(ConfigurationError, match=r"'count' noted.*more than 100000 items"):
        run(graph.compile(start="count"), way=mode)
