"""An app's own state, tools' commands, and what else `create_agent` takes. Models are scripted."""

import operator
from typing import Annotated

import pytest
from deepagents import create_deep_agent
from deepagents.middleware.filesystem import FilesystemMiddleware
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from forethought import ConfigurationError, Limits, as_tool
from forethought.testing import ScriptedModel, tool_call
from tests.engine.middleware.scripts import STYLES, build, in_turn
from tests.helpers import THREAD, answer, code, goal, no_call, plan, question, reason, run, step

every_style = pytest.mark.parametrize("style", STYLES)


class Shop(MessagesState):
    question: str
    basket: Annotated[list[str], operator.add]
    last: str


def add(item: str, runtime: ToolRuntime) -> Command:
    said = ToolMessage(
        f"{runtime.state['question']} {runtime.state['basket']}", tool_call_id=runtime.tool_call_id
    )
    return Command(update={"basket": [item], "last": item, "messages": [said]})


def confirm() -> str:
    return interrupt("Sure?")


@every_style
def test_updates_go_through_the_reducers_once_and_later_calls_see_them(style, mode):
    calls = [("add", {"item": "tea"}), ("confirm", {}), ("add", {"item": "rice"}), ("confirm", {})]
    graph, _ = build(style, in_turn(style, *calls), [add, confirm], stored=True, state_schema=Shop)
    run(graph, {**question(), "question": "Q", "basket": ["salt"]}, THREAD, mode)
    run(graph, Command(resume="yes"), THREAD, mode)
    result = run(graph, Command(resume="yes"), THREAD, mode)
    assert (result["basket"], result["last"]) == (["salt", "tea", "rice"], "rice")
    assert "Q ['salt', 'tea']" in repr(result["report"]["steps"])
    assert graph.get_state(THREAD).values["basket"] == ["salt", "tea", "rice"]


def test_parallel_steps_lose_no_update():
    script = [plan(step(1, "add", for_each=list("abcdefgh"), item="#item")), "end"]
    graph, _ = build("rewoo", script, [add], state_schema=Shop)
    assert sorted(run(graph, {**question(), "question": "Q"})["basket"]) == list("abcdefgh")


def test_a_key_that_the_pattern_has_is_refused():
    class Clashing(MessagesState):
        plan: str

    with pytest.raises(ConfigurationError, match="key 'plan'"):
        build("rewoo", [], state_schema=Clashing)
    graph, _ = build("react", ["end"], state_schema=Clashing)
    assert run(graph, {**question(), "plan": "gold"})["plan"] == "gold"


def test_a_tools_own_user_message_resets_no_limit():
    def nag(runtime: ToolRuntime) -> Command:
        said = ToolMessage(str(len(runtime.state["messages"])), tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [said, HumanMessage("Once more.")]})

    graph, _ = build(
        "react",
        lambda r: tool_call("nag") if r.tools else "end",
        [nag],
        limits=Limits(max_tool_calls=3),
    )
    result = run(graph)
    assert reason(result) == "max_tool_calls"
    assert [m.type for m in result["messages"][:5]] == ["human", "ai", "tool", "human", "ai"]


@every_style
@pytest.mark.parametrize("passed_on", ["history", "call"])
def test_a_supervisors_handoff_arrives(style, passed_on, mode):
    def to_billing(runtime: ToolRuntime) -> Command:
        said = ToolMessage("Handed over.", tool_call_id=runtime.tool_call_id)
        history = runtime.state["messages"]
        history = (
            history if passed_on == "history" else [[m for m in history if m.type == "ai"][-1]]
        )
        update = {"messages": [*history, said], "last": "billing"}
        return Command(goto="billing", graph=Command.PARENT, update=update)

    supervisor, _ = build(style, in_turn(style, ("to_billing", {})), [to_billing])
    billing, _ = build("react", ["Refunded."])
    team = StateGraph(Shop).add_node("supervisor", supervisor).add_node("billing", billing)
    result = run(team.add_edge(START, "supervisor").compile(), way=mode)
    assert (answer(result), result["last"]) == ("Refunded.", "billing")
    assert [m.type for m in result["messages"]] == ["human", "ai", "tool", "ai"]
    assert result["messages"][1].tool_calls[0]["id"] == result["messages"][2].tool_call_id


@every_style
def test_a_deepagents_subagent_reads_and_writes_its_files(style):
    calls = [
        ("read_file", {"file_path": "/a.txt"}),
        ("write_file", {"file_path": "/b.txt", "content": "B"}),
    ]
    calls.append(("read_file", {"file_path": "/b.txt"}))
    ours, _ = build(style, in_turn(style, *calls), middleware=[FilesystemMiddleware()])
    script = [
        tool_call("write_file", file_path="/a.txt", content="ALPHA"),
        tool_call("task", subagent_type="ours", description="Copy it."),
        "Done.",
    ]
    seen = []
    listening = ours.with_listeners(on_end=lambda run: seen.append(run.outputs["report"]))
    subagents = [{"name": "ours", "description": "Copies.", "runnable": listening}]
    result = run(create_deep_agent(ScriptedModel(script), subagents=subagents))
    assert set(result["files"]) == {"/a.txt", "/b.txt"}
    assert seen[0]["stop_reason"] == "done" and "ALPHA" in repr(seen[0]["steps"])


def test_a_parents_own_report_is_left_alone(mode):
    class Audit(MessagesState):
        report: str

    parent = StateGraph(Audit).add_node("ours", build("react", ["end"])[0]).add_edge(START, "ours")
    with pytest.warns(UserWarning, match="report_key"):
        result = run(parent.compile(), {**question(), "report": "Q3"}, way=mode)
    assert (result["report"], answer(result)) == ("Q3", "end")


@pytest.mark.parametrize("pattern", STYLES[:-1])
def test_a_system_message_keeps_its_blocks_and_no_user_message_is_needed(pattern):
    block = {"type": "text", "text": "Greet.", "cache_control": {"type": "ephemeral"}}
    graph, model = build(
        pattern, no_call(pattern), system_prompt=SystemMessage([block]), name="host"
    )
    (said,) = run(graph, {"messages": []})["messages"]
    assert (said.text, said.name) == ("the end", "host")
    assert all(block in request.messages[0].content for request in model.requests)


@pytest.mark.parametrize("pattern", STYLES[:-1])
def test_a_providers_own_tool_goes_to_whoever_acts(pattern):
    own = {"type": "function", "function": {"name": "web_search"}}
    script = ["end"] if pattern == "react" else [plan(goal(1, "Search")), "found", "end"]
    graph, model = build(pattern, script, [own])
    run(graph)
    assert ["web_search" in r.tools for r in model.requests] == (
        [True] if pattern == "react" else [False, True, False]
    )


class Trip(BaseModel):
    minutes: int


@pytest.mark.parametrize("pattern", STYLES[:-1])
def test_strategies(pattern):
    first = [] if pattern == "react" else no_call(pattern)
    script = [*first, tool_call("Trip", minutes="soon"), tool_call("Trip", minutes=80)]
    graph, model = build(pattern, script, response_format=ToolStrategy(Trip))
    result = run(graph)
    assert (result["structured_response"], reason(result)) == (Trip(minutes=80), "done")
    assert model.requests[-1].tools == ["Trip"]
    graph, _ = build(pattern, [*first, {"minutes": 5}], response_format=ProviderStrategy(Trip))
    assert run(graph)["structured_response"] == Trip(minutes=5)


def test_breakpoints_take_create_agents_names():
    graph, model = build("react", ["end"], stored=True, interrupt_before=["model"])
    run(graph, config=THREAD)
    assert not model.requests and answer(run(graph, None, THREAD)) == "end"


def test_a_graph_that_is_a_tool_reads_the_apps_keys(mode):
    inner, model = build("react", [tool_call("add", item="tea"), "ok"], [add], state_schema=Shop)
    clerk = as_tool(inner, name="clerk", description="Shops.")
    graph, _ = build(
        "rewoo", in_turn("rewoo", ("clerk", {"request": "Go"})), [clerk], state_schema=Shop
    )
    run(graph, {**question(), "question": "Q", "basket": ["salt"]}, way=mode)
    assert "Q ['salt']" in model.requests[-1].text


def test_deepagents_files_leave_a_plans_long_result_whole():
    def rows() -> list:
        return ["a row"] * 200

    files = FilesystemMiddleware(tool_token_limit_before_evict=100)
    graph, _ = build("code", [plan(code(1, "len(rows())")), "end"], [rows], middleware=[files])
    assert run(graph)["report"]["steps"][0]["result"] == 200
