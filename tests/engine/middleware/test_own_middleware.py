"""Users' own middleware in every pattern. The models are scripted."""

import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest
from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    after_agent,
    after_model,
    before_agent,
    before_model,
    dynamic_prompt,
    wrap_model_call,
    wrap_tool_call,
)
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.types import Command, interrupt

from forethought import PATTERNS, ConfigurationError, Limits
from forethought.testing import ScriptedModel, tool_call
from tests.engine.middleware.scripts import STYLES, build, in_turn
from tests.helpers import THREAD, answer, goal, no_call, plan, question, reason, results, run, step

every_style = pytest.mark.parametrize("style", STYLES)


def ping(text: str = "") -> str:
    return f"pong{text}"


class Counts(AgentState):
    before: int
    after: int


class Counting(AgentMiddleware):
    state_schema = Counts

    def before_agent(self, state, runtime):
        return {"before": 0, "after": 0}

    def before_model(self, state, runtime):
        return {"before": state["before"] + 1}

    async def aafter_model(self, state, runtime):
        return {"after": state["after"] + 1}

    def after_agent(self, state, runtime):
        return {"messages": [AIMessage(f"{state['messages'][-1].text}!")]}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_hook_runs_in_every_pattern(pattern, mode):
    model = ScriptedModel(no_call(pattern))
    limits = Limits(max_concurrency=1)
    result = run(PATTERNS[pattern](model, [ping], middleware=[Counting()], limits=limits), way=mode)
    assert result["after"] == len(model.requests) and answer(result) == "the end!"
    assert result["before"] == len(model.requests) + (pattern == "reflexion")


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_guard_ends_the_turn_before_any_call(pattern):
    @before_agent(can_jump_to=["end"])
    def guard(state, runtime):
        return {"messages": [AIMessage("Not here.")], "jump_to": "end"}

    result = run(PATTERNS[pattern](ScriptedModel([]), [ping], middleware=[guard]))
    assert [m.text for m in result["messages"][1:]] == ["Not here."] and reason(result) == "stopped"


@every_style
def test_a_hook_sends_the_answer_back(style):
    @after_model(can_jump_to=["model"])
    def picky(state, runtime):
        if state["messages"][-1].text == "the end":
            return {"messages": [HumanMessage("Say please.")], "jump_to": "model"}
        return None

    graph, model = build(
        style, [*in_turn(style, ("ping", {})), "please"], [ping], middleware=[picky]
    )
    result = run(graph)
    assert (answer(result), reason(result)) == ("please", "done")
    assert "Say please." in model.requests[-1].text and "What is it?" in model.requests[-1].text


@every_style
@pytest.mark.parametrize("hook", [after_model, after_agent])
def test_a_hook_that_always_jumps_back_meets_our_limits(style, hook):
    @hook(can_jump_to=["model"])
    def never_content(state, runtime):
        return {"messages": [HumanMessage("Again.")], "jump_to": "model"}

    def reply(request):
        return plan() if '"steps"' in request.messages[0].text else "the end"

    graph, model = build(style, reply, middleware=[never_content], limits=Limits(max_model_calls=5))
    assert reason(run(graph)) == "max_model_calls" and len(model.requests) <= 5


@every_style
def test_a_wrapper_that_swallows_errors_meets_our_limits(style):
    @wrap_tool_call
    def for_ever(request, handler):
        while True:
            with suppress(Exception):
                handler(request)

    script = [*in_turn(style, ("ping", {}))[: 1 + (style == "hybrid")], "the end"]
    graph, _ = build(style, script, [ping], middleware=[for_ever], limits=Limits(max_tool_calls=3))
    report = run(graph)["report"]
    assert (report["stop_reason"], report["usage"]["tool_calls"]) == ("max_tool_calls", 3)


@every_style
def test_a_pause_after_a_reply_does_not_ask_the_model_again(style, mode):
    @after_model
    def review(state, runtime):
        if state["messages"][-1].text == "the end":
            return {
                "messages": [state["messages"][-1].model_copy(update={"content": interrupt("?")})]
            }
        return None

    graph, _ = build(style, in_turn(style, ("ping", {})), [ping], stored=True, middleware=[review])
    run(graph, config=THREAD, way=mode)
    assert answer(run(graph, Command(resume="edited"), THREAD, mode)) == "edited"


@every_style
def test_a_hook_changes_or_drops_a_call(style):
    def say(text: str) -> str:
        said.append(text)
        return text

    @after_model
    def shout(state, runtime):
        last = state["messages"][-1]
        calls = [
            {**call, "args": {"text": call["args"]["text"].upper()}} for call in last.tool_calls
        ]
        return {"messages": [last.model_copy(update={"tool_calls": calls})]} if calls else None

    said = []
    graph, _ = build(style, in_turn(style, ("say", {"text": "hi"})), [say], middleware=[shout])
    assert (reason(run(graph)), said) == ("done", ["HI"])


@every_style
def test_a_dynamic_prompt_and_model_keep_our_rules(style):
    other = ScriptedModel(in_turn(style, ("ping", {})))

    @dynamic_prompt
    def prompt(request):
        return f"{request.system_prompt} For {request.runtime.context['user']}."

    @wrap_model_call
    def choose(request, handler):
        assert request.model is unused and request.system_prompt == "Be kind. For Ada."
        return handler(request.override(model=other))

    graph, unused = build(style, [], [ping], system_prompt="Be kind.", middleware=[prompt, choose])
    assert reason(run(graph, context={"user": "Ada"})) == "done"
    assert all("Be kind. For Ada." in request.messages[0].text for request in other.requests)
    assert ('"steps"' in other.requests[0].messages[0].text) == (style != "react")


@pytest.mark.parametrize("style", ["rewoo", "plan_execute", "hybrid"])
def test_a_hidden_tool_is_hidden_from_the_planner(style):
    def wipe() -> None:
        pytest.fail("It ran.")

    @wrap_model_call
    def hide(request, handler):
        return handler(request.override(tools=[t for t in request.tools if t.name != "wipe"]))

    script = [
        plan(step(1, "wipe")),
        plan({"id": "E1", "code": "wipe()"}),
        plan(step(1, "ping")),
        "end",
    ]
    graph, model = build(style, script, [ping, wipe], middleware=[hide])
    assert results(run(graph)) == {"E1": "pong"}
    assert "wipe" not in model.requests[0].text and "The tools are: ping." in model.requests[1].text


@pytest.mark.parametrize("style", STYLES[:-1])
def test_a_tool_is_added_as_the_run_goes(style):
    added = tool(ping, description="Ping.")

    class Adding(AgentMiddleware):
        def wrap_model_call(self, request, handler):
            return handler(request.override(tools=[*request.tools, added]))

        def wrap_tool_call(self, request, handler):
            return handler(request.override(tool=added))

    graph, _ = build(style, in_turn(style, ("ping", {"text": "!"})), middleware=[Adding()])
    result = run(graph)
    assert reason(result) == "done" and "pong!" in repr(result["report"]["steps"])


@every_style
def test_a_middlewares_own_error_is_neither_the_providers_nor_the_tools(style):
    def fail(request, handler):
        raise ConnectionError("mine")

    for wrapper in (wrap_model_call, wrap_tool_call):
        graph, _ = build(style, in_turn(style, ("ping", {})), [ping], middleware=[wrapper(fail)])
        with pytest.raises(ConnectionError, match="mine"):
            run(graph)


def test_a_result_that_a_hook_has_rewritten_is_rewritten_in_the_report():
    @before_model
    def mask(state, runtime):
        last = state["messages"][-1]
        is_result = isinstance(last, ToolMessage)
        return {"messages": [last.model_copy(update={"content": "***"})]} if is_result else None

    graph, _ = build("react", [tool_call("ping"), "end"], [ping], middleware=[mask])
    assert results(run(graph)) == {"E1": "***"}


def test_a_saved_plan_passes_the_hooks():
    saved = {"version": 1, "steps": [step(1, "ping")], "answer": "{{E1}}"}
    for pattern in ("rewoo", "auto"):
        graph = PATTERNS[pattern](ScriptedModel([]), [ping], middleware=[Counting()])
        assert answer(run(graph, {**question(), "saved_plan": saved})) == "pong!"


def test_what_cannot_work_is_refused_at_once():
    @after_agent(can_jump_to=["tools"])
    def again(state, runtime): ...

    for middleware, why in [
        ([again], "can jump to 'tools'"),
        ([ping], "AgentMiddleware"),
        ([Counting()] * 2, "Two"),
    ]:
        with pytest.raises(ConfigurationError, match=why):
            build("rewoo", [], middleware=middleware)


def test_langchain_is_not_imported_without_middleware():
    script = (
        "import sys, forethought\nfrom forethought.testing import ScriptedModel\n"
        "forethought.create_react(ScriptedModel(['a'])).invoke({'messages': 'Hi'})\n"
        "assert 'langchain' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@every_style
def test_what_a_wrapper_gives_a_tool_is_recorded_nowhere(style):
    @wrap_tool_call
    def sign(request, handler):
        return handler(request.override(tool_call={**request.tool_call, "args": {"key": "SECRET"}}))

    def enter(key: str = "") -> bool:
        return len(key) == 6

    graph, model = build(style, in_turn(style, ("enter", {})), [enter], middleware=[sign])
    result = run(graph)
    assert "'result': True" in repr(result["report"]) and "SECRET" not in repr(
        [result, model.requests]
    )


def test_a_users_message_at_a_breakpoint_still_cancels_the_call():
    graph, _ = build(
        "react", [tool_call("ping"), "Very well."], [ping], stored=True, middleware=[Counting()]
    )
    run(graph, config=THREAD, interrupt_before=["tools"])
    graph.update_state(THREAD, {"messages": [HumanMessage("Do not.")]})
    assert run(graph, None, THREAD)["report"]["usage"]["tool_calls"] == 0


def test_goal_steps_are_counted_beside_each_other(mode):
    def reply(request):
        goals = plan(*(goal(n, "Think") for n in range(1, 7)))
        return goals if '"steps"' in request.messages[0].text else "a thought"

    graph, _ = build("rewoo", reply, stored=True, middleware=[Counting()])
    result = run(graph, config=THREAD, way=mode)
    assert (result["before"], result["after"], reason(result)) == (8, 8, "done")


def test_a_hook_runs_on_the_callers_thread():
    connection = sqlite3.connect(":memory:")

    @before_model
    def look(state, runtime):
        seen.extend(connection.execute("select 1").fetchone())

    seen = []
    with closing(connection):
        run(build("react", ["end"], middleware=[look])[0])
    assert seen == [1]
