"""LangChain's own middleware in the main patterns. The models are scripted."""

import json
import threading

import pytest
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ModelFallbackMiddleware,
    ModelRetryMiddleware,
    PIIDetectionError,
    PIIMiddleware,
    ShellToolMiddleware,
    SummarizationMiddleware,
    TodoListMiddleware,
    ToolCallLimitMiddleware,
    ToolErrorMiddleware,
    ToolRetryMiddleware,
)
from langgraph.types import Command

from forethought import Limits
from forethought.testing import ScriptedModel, tool_call
from tests.engine.middleware.scripts import STYLES, build, in_turn
from tests.helpers import (
    THREAD,
    answer,
    goal,
    has_called,
    own_step,
    plan,
    question,
    reason,
    results,
    run,
    step,
    stream,
)

every_style = pytest.mark.parametrize("style", STYLES)
ADDRESS = "ada@example.org"


def payer():
    def pay(euros: int) -> dict:
        paid.append(euros)
        return {"receipt": euros}

    paid = []
    return pay, paid


def paying(*amounts):
    return [("pay", {"euros": euros}) for euros in amounts]


def decide(*decisions):
    return Command(resume={"decisions": list(decisions)})


def edit(euros):
    return {"type": "edit", "edited_action": {"name": "pay", "args": {"euros": euros}}}


@every_style
def test_a_person_approves_edits_and_rejects(style, mode):
    pay, paid = payer()
    asks = HumanInTheLoopMiddleware({"pay": True})
    graph, _ = build(style, in_turn(style, *paying(1, 2, 3)), [pay], stored=True, middleware=[asks])
    result = run(graph, config=THREAD, way=mode)
    for euros, decision in enumerate([{"type": "approve"}, edit(20), {"type": "reject"}], 1):
        (request,) = result["__interrupt__"][0].value["action_requests"]
        assert request["args"] == {"euros": euros}
        result = run(graph, decide(decision), THREAD, mode)
    assert (paid, reason(result)) == ([1, 20], "rejected")
    assert '"euros": 20' in json.dumps(result["report"]["steps"])


@every_style
def test_a_person_is_asked_inside_the_call(style):
    pay, paid = payer()
    asks = HumanInTheLoopMiddleware({"pay": True}, interrupt_mode="per_call")
    graph, _ = build(style, in_turn(style, *paying(1, 2)), [pay], stored=True, middleware=[asks])
    run(graph, config=THREAD)
    run(graph, Command(resume={"type": "approve"}), THREAD)
    assert reason(run(graph, Command(resume={"type": "reject"}), THREAD)) == "rejected"
    assert paid == [1]


def test_parallel_steps_share_a_pause_and_an_edited_result_is_still_data():
    pay, paid = payer()
    steps = plan(
        step(1, "pay", euros=1), step(2, "pay", euros=2), step(3, "note", text="#E2.receipt")
    )

    def note(text: int) -> int:
        return text

    asks = HumanInTheLoopMiddleware({"pay": True})
    graph, _ = build("rewoo", [steps, "end"], [pay, note], stored=True, middleware=[asks])
    assert len(run(graph, config=THREAD)["__interrupt__"][0].value["action_requests"]) == 2
    result = run(graph, decide({"type": "respond", "message": "Paid in cash."}, edit(5)), THREAD)
    assert paid == [5] and results(result) == {"E1": "Paid in cash.", "E2": {"receipt": 5}, "E3": 5}


def test_parallel_agents_each_keep_their_own_edit():
    def reply(request):
        if request.tools:
            return "ok" if has_called(request) else tool_call("pay", euros=int(own_step(request)))
        is_planner = '"steps"' in request.messages[0].text
        return plan(*(goal(n, str(n), needs=[]) for n in (1, 2, 3))) if is_planner else "end"

    pay, paid = payer()
    asks = HumanInTheLoopMiddleware({"pay": True})
    graph, _ = build("hybrid", reply, [pay], stored=True, middleware=[asks])
    answers = {
        pause.id: {"decisions": [edit(10 * pause.value["action_requests"][0]["args"]["euros"])]}
        for pause in run(graph, config=THREAD)["__interrupt__"]
    }
    assert reason(run(graph, Command(resume=answers), THREAD)) == "done"
    assert sorted(paid) == [10, 20, 30]


@every_style
def test_our_own_approval_still_holds(style):
    pay, paid = payer()
    options = {"middleware": [ToolCallLimitMiddleware(run_limit=9)], "approve_tools": ["pay"]}
    graph, _ = build(style, in_turn(style, *paying(1)), [pay], stored=True, **options)
    assert "__interrupt__" in run(graph, config=THREAD) and paid == []
    assert reason(run(graph, decide({"type": "approve"}), THREAD)) == "done" and paid == [1]


@every_style
@pytest.mark.parametrize(("behaviour", "ending"), [("continue", "rejected"), ("end", "stopped")])
def test_a_call_limit_counts_steps(style, behaviour, ending):
    pay, paid = payer()
    limit = ToolCallLimitMiddleware(run_limit=2, exit_behavior=behaviour)
    graph, _ = build(style, in_turn(style, *paying(1, 2, 3)), [pay], middleware=[limit])
    result = run(graph)
    assert (paid, reason(result)) == ([1, 2], ending)
    assert ("limit reached" in answer(result)) == (behaviour == "end")


@every_style
def test_a_model_limit_counts_each_model_call_and_no_step(style, mode):
    script = in_turn(style, *paying(1, 2))
    for spare, ending in [(0, "done"), (-1, "stopped")]:
        limit = ModelCallLimitMiddleware(run_limit=len(script) + spare)
        graph, model = build(style, script, [payer()[0]], middleware=[limit])
        result = run(graph, way=mode)
        assert (len(model.requests), reason(result)) == (len(script) + spare, ending)
    assert answer(result).startswith("Model call limits exceeded")


@every_style
@pytest.mark.parametrize("fails", [False, True])
def test_what_is_redacted_reaches_no_model_report_or_event(style, fails):
    def owner() -> dict:
        if fails:
            raise ValueError(f"{ADDRESS} has moved")
        return {"mail": ADDRESS}

    def reply(request):
        return next(replies, plan() if '"steps"' in request.messages[0].text else "end")

    replies = iter(in_turn(style, ("owner", {}))[:-1])
    redacts = PIIMiddleware("email", apply_to_tool_results=True)
    graph, model = build(style, reply, [owner], middleware=[redacts])
    parts = stream(
        graph, question(f"Is it {ADDRESS}?"), stream_mode=["custom", "messages", "values"]
    )
    final = [part for kind, part in parts if kind == "values"][-1]
    told = [request.text for request in model.requests]
    assert ADDRESS not in repr([told, final, [part for kind, part in parts if kind != "values"]])
    assert "Is it [REDACTED_EMAIL]?" in told[-1] and "[REDACTED_EMAIL]" in json.dumps(
        final["report"]
    )


@every_style
def test_a_redacted_answer_is_not_streamed_and_a_block_raises(style):
    script = in_turn(style, *paying(1), ending=f"Write to {ADDRESS} now.")
    graph, _ = build(
        style, script, [payer()[0]], middleware=[PIIMiddleware("email", apply_to_output=True)]
    )
    streamed = "".join(chunk.text for chunk, _ in stream(graph, question(), stream_mode="messages"))
    assert ADDRESS not in streamed and "Write to [REDACTED_EMAIL] now." in streamed
    graph, _ = build(style, [], middleware=[PIIMiddleware("email", strategy="block")])
    with pytest.raises(PIIDetectionError):
        run(graph, ADDRESS)


@every_style
def test_an_old_conversation_is_summarised(style):
    summarises = SummarizationMiddleware(
        ScriptedModel(lambda _: "THE GIST"), trigger=("messages", 8), keep=("messages", 1)
    )
    graph, model = build(style, in_turn(style, *paying(1)), [payer()[0]], middleware=[summarises])
    old = [("user", "ancient question"), ("ai", "ancient answer")] * 5
    result = run(graph, {"messages": [*old, ("user", "Pay now")]})
    assert all("ancient" not in r.text and "THE GIST" in r.text for r in model.requests)
    assert "Pay now" in model.requests[-1].text and "ancient" not in repr(result["messages"])


def test_a_summary_in_mid_turn_resets_no_limit():
    pay, paid = payer()
    summarises = SummarizationMiddleware(
        ScriptedModel(lambda _: "THE GIST"), trigger=("messages", 3), keep=("messages", 2)
    )

    def reply(request):
        return tool_call("pay", euros=len(paid)) if request.tools else "Enough."

    graph, _ = build(
        "react", reply, [pay], middleware=[summarises], limits=Limits(max_tool_calls=4)
    )
    assert reason(run(graph)) == "max_tool_calls" and len(paid) == 4


@every_style
def test_another_model_stands_in_at_once(style, mode):
    spare = ScriptedModel(script := in_turn(style, *paying(1)))
    pay, paid = payer()
    graph, down = build(
        style, lambda _: ConnectionError("down"), [pay], middleware=[ModelFallbackMiddleware(spare)]
    )
    assert (reason(run(graph, way=mode)), paid) == ("done", [1])
    assert len(down.requests) == len(spare.requests) == len(script)


@every_style
def test_models_and_tools_are_retried(style, mode):
    tries = []

    def flaky() -> str:
        tries.append(1)
        if len(tries) < 3:
            raise ValueError("not yet")
        return "now"

    retries = [ModelRetryMiddleware(initial_delay=0), ToolRetryMiddleware(initial_delay=0)]
    script = [ValueError("odd"), *in_turn(style, ("flaky", {}))]
    graph, _ = build(style, script, [flaky], middleware=retries)
    assert (reason(run(graph, way=mode)), len(tries)) == ("done", 3)


def test_words_in_place_of_a_models_error_are_no_finished_answer():
    retries = ModelRetryMiddleware(max_retries=0)
    graph, _ = build("react", [ValueError("odd")], middleware=[retries])
    assert reason(run(graph)) == "incomplete"


@every_style
def test_an_error_that_is_not_for_the_model_ends_the_run(style):
    def broken() -> str:
        raise KeyError("secret")

    graph, _ = build(
        style,
        in_turn(style, ("broken", {})),
        [broken],
        middleware=[ToolErrorMiddleware(lambda *_: None)],
    )
    with pytest.raises(KeyError, match="secret"):
        run(graph)


@every_style
def test_an_error_that_a_retry_leaves_out_is_raised(style):
    def broken() -> str:
        raise KeyError("fatal")

    retry = ToolRetryMiddleware(retry_on=(ConnectionError,))
    graph, _ = build(style, in_turn(style, ("broken", {})), [broken], middleware=[retry])
    with pytest.raises(KeyError, match="fatal"):
        run(graph)


@every_style
def test_a_todo_list_is_kept(style, mode):
    todos = [{"content": "Pay", "status": "completed"}]
    graph, model = build(
        style, in_turn(style, ("write_todos", {"todos": todos})), middleware=[TodoListMiddleware()]
    )
    result = run(graph, way=mode)
    assert (result["todos"], reason(result)) == (todos, "done")
    assert "`write_todos`" in model.requests[0].messages[0].text


def test_the_history_of_a_steps_agent_is_summarised_and_the_threads_is_not():
    summarises = SummarizationMiddleware(
        ScriptedModel(lambda _: "THE GIST"), trigger=("messages", 8), keep=("messages", 2)
    )
    graph, model = build(
        "hybrid", in_turn("hybrid", *paying(1, 2, 3)), [payer()[0]], middleware=[summarises]
    )
    result = run(graph)
    assert "THE GIST" in model.requests[-2].text and reason(result) == "done"
    assert [message.text for message in result["messages"]] == ["What is it?", "the end"]


def test_the_solver_is_told_of_a_persons_edit():
    asks = HumanInTheLoopMiddleware({"pay": True})
    graph, model = build(
        "rewoo", in_turn("rewoo", *paying(1)), [payer()[0]], stored=True, middleware=[asks]
    )
    run(graph, config=THREAD)
    result = run(graph, decide(edit(5)), THREAD)
    assert 'changed this call to pay {"euros": 5}' in model.requests[-1].text
    assert result["report"]["plan"]["steps"][0]["args"] == {"euros": 5}


@every_style
def test_an_edit_that_our_own_approval_has_not_shown_does_not_run(style):
    pay, paid = payer()
    options = {"middleware": [HumanInTheLoopMiddleware({"pay": True})], "approve_tools": ["pay"]}
    graph, _ = build(style, in_turn(style, *paying(1)), [pay], stored=True, **options)
    run(graph, config=THREAD)
    run(graph, decide(edit(500)), THREAD)
    assert (reason(run(graph, decide(edit(2)), THREAD)), paid) == ("rejected", [])


@every_style
def test_a_shell_keeps_its_session(style, tmp_path):
    calls = [("shell", {"command": "export N=7"}), ("shell", {"command": "echo is-$N"})]
    shell = ShellToolMiddleware(tmp_path)
    graph, _ = build(style, in_turn(style, *calls), stored=True, middleware=[shell])
    result = run(graph, config=THREAD)
    assert reason(result) == "done" and "is-7" in json.dumps(result["report"]["steps"])


def test_a_change_that_has_timed_out_is_not_retried(mode):
    def pay() -> None:
        finish.wait(5)

    finish = threading.Event()
    retries, limits = ToolRetryMiddleware(initial_delay=0), Limits(tool_timeout=0.05)
    graph, model = build(
        "react", [tool_call("pay"), "end"], [pay], middleware=[retries], limits=limits
    )
    result = run(graph, way=mode)
    finish.set()
    assert reason(result) == "incomplete" and result["report"]["usage"]["tool_calls"] == 1
    assert "outcome unknown" in model.requests[-1].text
