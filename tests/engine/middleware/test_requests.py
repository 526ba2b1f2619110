"""What middleware makes of the requests of roles that are no agents. The models are scripted."""

import pytest
from deepagents.backends import StateBackend
from deepagents.middleware.summarization import SummarizationMiddleware
from langchain.agents.middleware import (
    AgentMiddleware,
    ContextEditingMiddleware,
    ProviderToolSearchMiddleware,
    after_model,
    before_model,
    wrap_model_call,
)
from langchain_anthropic.middleware import StateClaudeTextEditorMiddleware
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import tool

from forethought import ConfigurationError
from forethought.testing import ScriptedModel
from tests.engine.middleware.scripts import build, in_turn
from tests.helpers import code, goal, no_call, plan, reason, results, run, step


def ping() -> str:
    return "pong"


def wipe() -> None:
    pytest.fail("It ran.")


@wrap_model_call
def only_ping(request, handler):
    tools = [each for each in request.tools if getattr(each, "name", "") == "ping"]
    return handler(request.override(tools=tools))


def test_a_hidden_tool_is_hidden_from_the_router():
    graph, model = build("auto", no_call("auto"), [ping, wipe], middleware=[only_ping])
    run(graph)
    assert "- ping" in model.requests[0].text and "wipe" not in model.requests[0].text


def test_a_providers_tool_is_hidden_from_a_goal_step_or_added():
    search = {"type": "function", "function": {"name": "web_search"}}

    @wrap_model_call
    def add(request, handler):
        return handler(request.override(tools=[*request.tools, search]))

    for tools, wrapper, offered in [([search], only_ping, []), ([], add, ["web_search"])]:
        script = [plan(goal(1, "Search")), "found", "end"]
        graph, model = build("rewoo", script, tools, middleware=[wrapper])
        run(graph)
        assert [request.tools for request in model.requests] == [[], offered, []]


@pytest.mark.parametrize(("style", "protocol"), [("rewoo", None), ("react", "text")])
def test_a_tool_that_a_wrapper_declares_in_its_providers_form_is_described(style, protocol):
    editor = StateClaudeTextEditorMiddleware()
    name, args = editor.tool_name, '{"command": "create", "path": "/a", "file_text": "A"}'
    script = {
        "rewoo": [plan(step(1, name, command="create", path="/a", file_text="A")), "end"],
        "react": [f"Action: {name}\nAction Input: {args}", "Final Answer: end"],
    }[style]
    graph, model = build(style, script, middleware=[editor], protocol=protocol)
    result = run(graph)
    assert (reason(result), list(result["text_editor_files"])) == ("done", ["/a"])
    assert "file_text" in model.requests[0].text


def test_a_program_that_calls_an_added_tool_goes_back():
    added = tool(ping, description="Ping.")

    class Adding(AgentMiddleware):
        def wrap_model_call(self, request, handler):
            return handler(request.override(tools=[added]))

        def wrap_tool_call(self, request, handler):
            return handler(request.override(tool=added))

    script = [plan(code(1, "ping()")), plan(step(1, "ping")), "end"]
    graph, model = build("rewoo", script, middleware=[Adding()])
    assert results(run(graph)) == {"E1": "pong"} and "of its own" in model.requests[1].text


def test_a_planner_with_hidden_tools_is_told_why_it_is_asked_again():
    @after_model(can_jump_to=["model"])
    def picky(state, runtime):
        is_lazy = state["messages"][-1].text == '{"steps": []}'
        return {"messages": [HumanMessage("Look it up.")], "jump_to": "model"} if is_lazy else None

    script = [plan(), *in_turn("rewoo", ("ping", {}))]
    graph, model = build("rewoo", script, [ping, wipe], middleware=[only_ping, picky])
    run(graph)
    assert "Look it up." in model.requests[1].text and "wipe" not in model.requests[1].text


def test_a_system_message_that_a_hook_adds_reaches_the_next_call():
    @before_model
    def remind(state, runtime):
        return {"messages": [SystemMessage(f"Call {len(model.requests)}.", id="reminder")]}

    graph, model = build("rewoo", no_call("rewoo"), middleware=[remind])
    run(graph)
    assert "Call 1." in model.requests[1].text and "Call 0." not in model.requests[1].text


def test_what_only_suits_an_agent_is_refused_where_there_is_none():
    by_position = SummarizationMiddleware(ScriptedModel([]), backend=StateBackend())
    for style, middleware in [
        ("rewoo", ContextEditingMiddleware()),
        ("plan_execute", ProviderToolSearchMiddleware(searchable_tools=["ping"])),
        ("hybrid", by_position),
    ]:
        with pytest.raises(ConfigurationError, match="would do nothing"):
            build(style, [], [ping], middleware=[middleware])
    for style, middleware in [("hybrid", ContextEditingMiddleware()), ("react", by_position)]:
        graph, _ = build(style, in_turn(style, ("ping", {})), [ping], middleware=[middleware])
        assert reason(run(graph)) == "done"


def test_a_providers_tool_search_is_left_out_of_calls_without_tools():
    search = ProviderToolSearchMiddleware(searchable_tools=["ping"])
    assert reason(run(build("auto", no_call("auto"), [ping], middleware=[search])[0])) == "done"


def test_a_response_format_that_no_solver_can_give_is_not_dropped_unsaid(caplog):
    @wrap_model_call
    def typed(request, handler):
        return handler(request.override(response_format={"type": "object", "title": "Any"}))

    run(build("rewoo", no_call("rewoo"), middleware=[typed])[0])
    assert caplog.text.count("response_format") == 1


def test_a_steps_agent_is_told_its_step_whatever_is_trimmed():
    @wrap_model_call
    def trim(request, handler):
        return handler(request.override(messages=[request.messages[0], *request.messages[3:]]))

    graph, model = build("hybrid", in_turn("hybrid", ("ping", {})), [ping], middleware=[trim])
    run(graph)
    assert [r.text.count("Your step: Do it") for r in model.requests if r.tools] == [1, 1]
