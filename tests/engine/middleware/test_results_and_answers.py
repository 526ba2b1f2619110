"""What hooks see of a plan's results and answers, and what they put in their place. Scripted."""

import json

import pytest
from langchain.agents.middleware import (
    ModelRetryMiddleware,
    PIIMiddleware,
    after_agent,
    after_model,
    before_model,
    wrap_model_call,
    wrap_tool_call,
)
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langgraph.types import Command, interrupt

from forethought import Limits
from forethought.testing import ScriptedModel
from tests.engine.middleware.scripts import STYLES, build, in_turn
from tests.helpers import (
    PLANNING,
    THREAD,
    answer,
    asks_for_a_plan,
    code,
    goal,
    no_call,
    plan,
    question,
    reason,
    results,
    run,
    step,
    stream,
)

ADDRESS = "ada@example.org"
in_steps = pytest.mark.parametrize("style", ["rewoo", "plan_execute", "code"])


def owner() -> dict:
    return {"mail": ADDRESS, "age": 36}


def mailer():
    def mail(text: str) -> str:
        sent.append(text)
        return "sent"

    sent = []
    return mail, sent


def on_results(change, **options):
    """A `before_model` hook that returns `change` of the last message, if that is a result."""

    @before_model(**options)
    def hook(state, runtime):
        last = state["messages"][-1]
        return change(last) if isinstance(last, ToolMessage) else None

    return hook


def masked(result):
    return {"messages": [result.model_copy(update={"content": result.text.replace(ADDRESS, "*")})]}


@in_steps
def test_a_result_that_before_model_masks_reaches_no_model_report_or_event(style):
    graph, model = build(
        style, in_turn(style, ("owner", {})), [owner], middleware=[on_results(masked)]
    )
    parts = stream(graph, question(), stream_mode=["custom", "values"])
    assert ADDRESS not in repr([parts, model.requests])
    assert '{"mail": "*", "age": 36}' in json.dumps(parts[-1][1]["report"])


@in_steps
def test_a_pause_over_a_result_repeats_no_call(style, mode):
    mail, sent = mailer()
    asks = on_results(lambda result: interrupt(result.text) and None)
    script = in_turn(style, ("mail", {"text": "hi"}))
    graph, _ = build(style, script, [mail], stored=True, middleware=[asks])
    assert run(graph, config=THREAD, way=mode)["__interrupt__"][0].value == "sent"
    assert (reason(run(graph, Command(resume="go on"), THREAD, mode)), sent) == ("done", ["hi"])


@in_steps
@pytest.mark.parametrize("ending", ["stopped", "rejected"])
def test_no_step_follows_a_result_that_a_hook_objects_to(style, ending):
    def objection(result):
        if ending == "stopped":
            return {"messages": [AIMessage("Flagged.")], "jump_to": "end"}
        return {"messages": [RemoveMessage(result.id)]}

    mail, sent = mailer()
    script = in_turn(style, ("owner", {}), ("mail", {"text": "hi"}), ending="Flagged.")
    guard = on_results(objection, can_jump_to=["end"])
    graph, model = build(style, script, [owner, mail], middleware=[guard])
    result = run(graph)
    assert (reason(result), answer(result), sent) == (ending, "Flagged.", [])
    assert ADDRESS not in repr([result, model.requests])


def test_a_workers_answer_is_redacted_for_its_manager():
    clerk, _ = build("react", [f"It is {ADDRESS}."])
    graph, model = build(
        "hybrid",
        [plan(goal(1, "Find it", worker="clerk")), "end"],
        workers={"clerk": clerk},
        middleware=[PIIMiddleware("email", apply_to_tool_results=True)],
    )
    assert results(run(graph)) == {"E1": "It is [REDACTED_EMAIL]."}
    assert ADDRESS not in repr(model.requests)


@pytest.mark.parametrize("style", PLANNING)
def test_an_answer_that_no_solver_writes_passes_after_model(style):
    script = [plan(step(1, "owner"), answer="#E1.mail")]
    redacts = PIIMiddleware("email", apply_to_output=True)
    graph, _ = build(style, script, [owner], middleware=[redacts])
    assert answer(run(graph)) == "[REDACTED_EMAIL]"


@pytest.mark.parametrize("hook", [after_model, after_agent])
@pytest.mark.parametrize(
    ("style", "script"),
    [("rewoo", [plan(reply="No.")]), ("reflexion", no_call("reflexion", "No."))],
)
def test_a_ready_answer_that_is_sent_back_is_written_anew(hook, style, script):
    @hook(can_jump_to=["model"])
    def picky(state, runtime):
        is_curt = state["messages"][-1].text == "No."
        return {"messages": [HumanMessage("Be polite.")], "jump_to": "model"} if is_curt else None

    is_in_the_attempt = (hook, style) == (after_model, "reflexion")
    script = [script[0], "Sorry.", script[1]] if is_in_the_attempt else [*script, "Sorry."]
    graph, model = build(style, script, middleware=[picky])
    result = run(graph, config={"recursion_limit": 30})
    assert (answer(result), reason(result)) == ("Sorry.", "done")
    assert any("Be polite." in request.text for request in model.requests)


def test_a_cached_reply_that_is_always_sent_back_meets_our_limits():
    asked = []

    @wrap_model_call
    def cached(request, handler):
        asked.append(request)
        assert len(asked) < 50
        return AIMessage("As ever.")

    @after_model(can_jump_to=["model"])
    def never_content(state, runtime):
        return {"jump_to": "model"}

    graph, _ = build(
        "direct", [], middleware=[cached, never_content], limits=Limits(max_model_calls=5)
    )
    assert reason(run(graph)) == "max_model_calls"


@pytest.mark.parametrize("style", STYLES)
def test_a_wrappers_words_for_a_tools_error_are_no_result(style):
    @wrap_tool_call
    def soften(request, handler):
        try:
            return handler(request)
        except ValueError:
            return ToolMessage("Please try later.", tool_call_id=request.tool_call["id"])

    def broken() -> str:
        raise ValueError("secret")

    replies = iter(in_turn(style, ("broken", {}))[:-1])
    graph, model = build(
        style, lambda r: next(replies, plan() if asks_for_a_plan(r) else "end"), [broken],
        middleware=[soften],
    )  # fmt: skip
    result = run(graph)
    assert reason(result) == "incomplete" and "secret" not in repr([result, model.requests])
    assert "'error': 'Please try later.'" in repr(result["report"]["steps"])


@pytest.mark.parametrize("style", PLANNING)
def test_a_wrappers_words_for_a_models_error_are_no_steps_result(style):
    def reply(request):
        if asks_for_a_plan(request):
            return next(plans, plan())
        return ValueError("down") if "Your step: " in request.text else "end"

    mail, sent = mailer()
    plans = iter([plan(goal(1, "Write a greeting"), step(2, "mail", text="#E1"))])
    graph, _ = build(style, reply, [mail], middleware=[ModelRetryMiddleware(max_retries=0)])
    assert (reason(run(graph)), sent) == ("incomplete", [])


def test_a_hook_that_adds_up_tokens_counts_none_for_a_plans_calls():
    @after_model
    def meter(state, runtime):
        counted.append(state["messages"][-1].usage_metadata["total_tokens"])

    counted, usage = [], {"input_tokens": 2, "output_tokens": 1, "total_tokens": 3}
    script = [AIMessage(json.dumps(plan(step(1, "owner"), answer="#E1")), usage_metadata=usage)]
    graph, _ = build("rewoo", script, [owner], middleware=[meter])
    assert (reason(run(graph)), sum(counted)) == ("done", 3)


def test_an_answer_that_a_hook_changes_in_place_is_stored():
    @after_agent
    def guard(state, runtime):
        state["messages"][-1].content = "Withheld."

    graph, _ = build("react", [ADDRESS], stored=True, middleware=[guard])
    run(graph, config=THREAD)
    assert answer(graph.get_state(THREAD).values) == "Withheld."


def test_a_wrappers_json_is_data_where_the_tool_gives_data():
    @wrap_tool_call
    def cached(request, handler):
        return ToolMessage('{"age": 7}', tool_call_id=request.tool_call["id"])

    graph, _ = build("code", [plan(code(1, "owner()['age']")), "end"], [owner], middleware=[cached])
    assert results(run(graph)) == {"E1": 7}


@pytest.mark.parametrize("style", PLANNING)
def test_a_wrappers_answer_in_the_planners_place_reaches_the_user(style):
    @wrap_model_call
    def quota(request, handler):
        return AIMessage("Your quota is used up.")

    result = run(build(style, [], middleware=[quota])[0])
    assert (answer(result), reason(result)) == ("Your quota is used up.", "stopped")


def test_a_summary_does_not_bring_back_what_a_hook_has_masked():
    def register() -> str:
        return f"{ADDRESS} is a member. " * 1000

    graph, model = build(
        "react",
        in_turn("react", ("register", {})),
        [register],
        models={"summarizer": ScriptedModel([f"All about {ADDRESS}."])},
        middleware=[on_results(masked)],
    )
    run(graph)
    assert ADDRESS not in model.requests[-1].text and "* is a member" in model.requests[-1].text


def test_a_wrapper_can_give_a_value_for_a_tools_error():
    def broken() -> str:
        raise ValueError("down")

    @wrap_tool_call
    def last_known(request, handler):
        with pytest.raises(ValueError, match="down"):
            handler(request)
        return ToolMessage("7", tool_call_id=request.tool_call["id"], status="success")

    graph, _ = build("rewoo", in_turn("rewoo", ("broken", {})), [broken], middleware=[last_known])
    assert results(run(graph)) == {"E1": "7"}
