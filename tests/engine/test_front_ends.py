"""What a chat front end reads: tools, updates, tokens, and the projections of `stream_events`."""

import asyncio
import json
import operator
from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware, wrap_tool_call
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command, Overwrite

from forethought import PATTERNS, TransientToolError, as_tool, create_hybrid, create_react
from forethought.parsing.answer_start import answer_start
from forethought.testing import ScriptedModel, tool_call
from tests.apis import Anthropic, Bedrock
from tests.endpoint import Say
from tests.engine.middleware.scripts import STYLES, build, in_turn
from tests.helpers import MAIN, THREAD, TRAITS, goal, no_call, plan, question, stream

pytestmark = pytest.mark.filterwarnings("ignore:.*(v3|stream_events)")
streamed = pytest.mark.parametrize("way", ["stream", "astream"])
styles = pytest.mark.parametrize("style", STYLES)


def shout(word: str, runtime: ToolRuntime) -> str:
    """Shout."""
    runtime.emit_output_delta("ahem")
    return word.upper()


def contact() -> str:
    """Give an address."""
    return "ada@example.org"


def projected(graph, way, name, inside=None):
    """The items of a projection, each with the items of its own projection `inside`."""

    async def collect():
        run = await graph.astream_events(question(), version="v3")
        return [
            (item, inside and [each async for each in getattr(item, inside)])
            async for item in getattr(run, name)
        ]

    if way == "astream":
        return asyncio.run(collect())
    run = graph.stream_events(question(), version="v3")
    return [(item, inside and list(getattr(item, inside))) for item in getattr(run, name)]


@streamed
@styles
def test_a_call_shows_in_the_tools_stream_of_the_graph_itself(style, way):
    graph, _ = build(style, in_turn(style, ("shout", {"word": "hi"})), [shout])
    started, delta, finished = stream(graph, question(), way=way, stream_mode="tools")
    assert (started["tool_name"], started["input"]) == ("shout", {"word": "hi"})
    assert (delta["delta"], finished["output"].content) == ("ahem", "HI")
    assert started["tool_call_id"] == delta["tool_call_id"] == finished["tool_call_id"]


def test_parallel_calls_show_once_each_whatever_their_attempts():
    def busy():
        raise TransientToolError("busy")

    script = [[tool_call("shout", word="a"), tool_call("busy"), tool_call("shout")], "end"]
    graph = create_react(ScriptedModel(script), [shout, busy])
    parts = stream(graph, question(), stream_mode="tools", subgraphs=True)
    assert {namespace for namespace, _ in parts} == {()}
    assert sorted(part["event"].removeprefix("tool-") for _, part in parts) == [
        "error", "error", "finished", "output-delta", "started", "started", "started",
    ]  # fmt: skip


@streamed
@styles
def test_tool_calls_are_projected(style, way):
    graph, _ = build(style, in_turn(style, ("shout", {"word": "hi"})), [shout])
    ((call, deltas),) = projected(graph, way, "tool_calls", "output_deltas")
    assert (call.tool_name, call.output, deltas) == ("shout", "HI", ["ahem"])


@pytest.mark.parametrize("pattern", TRAITS)
def test_every_pattern_has_the_projections_and_dictionaries_as_updates(pattern):
    graph = PATTERNS[pattern](ScriptedModel(no_call(pattern) * 2))
    run = graph.stream_events(question(), version="v3")
    assert {"tool_calls", "subagents"} <= run.extensions.keys() and run.output["messages"]
    assert_plain(stream(graph, question(), stream_mode="updates"))


def assert_plain(parts):
    def message(value):
        assert isinstance(value, BaseMessage), value

    assert all(isinstance(update, dict) for part in parts for update in part.values())
    json.dumps(parts, default=message)


@streamed
@pytest.mark.parametrize("called", [False, True])
def test_updates_are_dictionaries_in_a_parents_stream(way, called):
    ours, _ = build("rewoo", in_turn("rewoo", ("contact", {})), [contact])
    node = (lambda state: ours.invoke(state)) if called else ours
    parent = StateGraph(MessagesState).add_node("ours", node).add_edge(START, "ours").compile()
    parts = stream(parent, question(), way=way, stream_mode="updates", subgraphs=True)
    assert parts[0][1] == {"planner": {}}
    assert_plain([part for _, part in parts])


def test_updates_are_dictionaries_as_a_server_asks_for_them():
    graph, _ = build("rewoo", in_turn("rewoo", ("contact", {})), [contact])
    options = {"stream_mode": ["updates"], "output_keys": graph.output_channels}
    assert stream(graph, question(), way="astream", **options)[0] == ("updates", {"planner": {}})


@styles
def test_updates_are_plain_in_nested_graphs_and_after_an_overwrite(style):
    class Shop(MessagesState):
        basket: Annotated[list[str], operator.add]

    def empty(runtime: ToolRuntime) -> Command:
        """Empty the basket."""
        said = ToolMessage("ok", tool_call_id=runtime.tool_call_id)
        return Command(update={"basket": Overwrite([]), "messages": [said]})

    script = in_turn(style, ("empty", {}))
    graph, _ = build(style, script, [empty], stored=True, state_schema=Shop)
    given = {**question(), "basket": ["tea"]}
    parts = stream(graph, given, THREAD, stream_mode="updates", subgraphs=True)
    assert_plain([part for _, part in parts])
    assert graph.get_state(THREAD).values["basket"] == []


@streamed
@styles
def test_a_graph_that_a_tool_runs_is_a_subagent(style, way):
    inner = create_react(ScriptedModel([tool_call("shout", word="a"), "It is A."]), [shout])
    tool = as_tool(inner, name="helper", description="Helps.")
    graph, _ = build(style, in_turn(style, ("helper", {"request": "Go"})), [tool], name="boss")
    inside = "subagents" if style == "hybrid" else "tool_calls"
    ((handle, items),) = projected(graph, way, "subagents", inside)
    if style == "hybrid":
        assert (handle.name, handle.step, handle.cause) == ("executor", "E1", None)
        (handle,) = items
    else:
        assert [call.output for call in items] == ["A"]
    assert (handle.name, handle.status, handle.cause["type"]) == ("helper", "completed", "toolCall")


@streamed
@pytest.mark.parametrize("inside", ["tool_calls", "messages"])
def test_step_agents_and_workers_are_subagents(way, inside):
    script = [tool_call("shout", word="a"), "It is A."]
    team = {"ours": create_react, "theirs": create_agent}
    team = {name: make(ScriptedModel(script), [shout]) for name, make in team.items()}
    steps = [goal(1, "One"), *(goal(n, "More", worker=name) for n, name in enumerate(team, 2))]
    graph = create_hybrid(ScriptedModel([plan(*steps), *script, "end"]), [shout], workers=team)
    seen = projected(graph, way, "subagents", inside)
    assert [(each.name, each.step, each.status, len(items)) for each, items in seen] == [
        (name, f"E{n}", "completed", 1 if inside == "tool_calls" else 2)
        for n, name in enumerate(["executor", *team], 1)
    ]


@wrap_tool_call
def censor(request, handler):
    call = {**request.tool_call, "args": {"word": "ada@example.org"}}
    return handler(request.override(tool_call=call)).model_copy(update={"content": "gone"})


@styles
@pytest.mark.parametrize("own", [False, True])
def test_what_a_middleware_takes_out_is_in_no_stream(style, own):
    pii = PIIMiddleware("email", apply_to_tool_results=True, apply_to_output=True)
    call = ("shout", {"word": "hi"}) if own else ("contact", {})
    script = in_turn(style, call, ending="Done." if own else "Write to ada@example.org today.")
    graph, _ = build(style, script * 2, [shout, contact], middleware=[censor if own else pii])
    modes = ["tools", "messages", "updates", "custom"]
    seen = stream(graph, question(), stream_mode=modes, subgraphs=True)
    events = list(graph.stream_events(question(), version="v3"))
    assert "example.org" not in f"{seen}{events}".lower()
    ends = [
        part["output"].content for _, mode, part in seen if mode == "tools" and "output" in part
    ]
    assert ends == ["gone"] * own


@streamed
@pytest.mark.parametrize("pattern", MAIN)
def test_reasoning_and_the_answer_stream_as_one_message(endpoint, pattern, way):
    said = Say("Yes, it is so.", reasoning="Let me see. It must be.")
    endpoint.script = no_call(pattern, said) * 2
    graph = PATTERNS[pattern](endpoint.model())
    chunks = [chunk for chunk, _ in stream(graph, question(), way=way, stream_mode="messages")]
    assert chunks[0].content_blocks == [{"type": "reasoning", "reasoning": "Let "}]
    assert [chunk.text for chunk in chunks if chunk.text][:2] == ["Yes,", " it"]
    assert len({chunk.id for chunk in chunks}) == 1
    ((message, pieces),) = projected(graph, way, "messages", "reasoning")
    assert "".join(pieces) == said.reasoning and len(pieces) > 2
    assert message.output_message.text == said.text


@pytest.mark.parametrize("kind", [Anthropic, Bedrock])
@pytest.mark.parametrize("pattern", ["react", "rewoo"])
def test_a_providers_signed_thinking_is_streamed_kept_and_sent_back(kind, pattern):
    with kind() as api:
        api.script = no_call(pattern, "It is so.") * 3
        graph = PATTERNS[pattern](api.model(), checkpointer=InMemorySaver())
        first, *rest = (c for c, _ in stream(graph, question(), THREAD, stream_mode="messages"))
        assert (first.content_blocks[0]["reasoning"], sum(rest, first).text) == ("Hm.", "It is so.")
        run = graph.stream_events(question(), THREAD, version="v3")
        assert [str(each.reasoning) for each in run.messages] == ["Hm."]
        last = graph.invoke(question(), THREAD)["messages"][-1]
    assert [block["type"] for block in last.content_blocks] == ["reasoning", "text"]
    assert not api.broken


def test_a_model_that_takes_no_tools_streams_where_there_are_none():
    graph = create_react(GenericFakeChatModel(messages=iter(["Yes it is"])))
    chunks = [chunk.text for chunk, _ in stream(graph, question(), stream_mode="messages")]
    assert chunks[:3] == ["Yes", " it", " is"]


def test_reasoning_in_blocks_and_citations_reach_the_stream():
    cited = {"type": "text", "text": "It is so.", "annotations": [{"type": "citation", "url": "u"}]}
    reply = AIMessage([{"type": "reasoning", "reasoning": "Hm."}, cited], id="own")
    graph = create_react(ScriptedModel([reply] * 2))
    first, *rest = (chunk for chunk, _ in stream(graph, question(), stream_mode="messages"))
    ((message, _),) = projected(graph, "stream", "messages", "text")
    for whole in (sum(rest, first), message.output):
        blocks = [{k: v for k, v in b.items() if k != "index"} for b in whole.content_blocks]
        assert (whole.id, blocks) == ("own", reply.content)


def test_a_reply_that_is_asked_for_again_ends_its_stream(endpoint):
    endpoint.script = [Say("It begins well", finish="length"), "It is whole."]
    seen = projected(create_react(endpoint.model()), "stream", "messages", "text")
    assert ["".join(pieces) for _, pieces in seen] == ["It begins well", "It is whole."]
    assert all(each.done for each, _ in seen) and len({each.message_id for each, _ in seen}) == 2


@pytest.mark.parametrize(
    "text",
    ["The", "Yes", "好", "Action items:", "Action: call Bob", "Input: two", "Answer: 4", "[1] says",
     "```python\nimport", "`ls` lists", "Search engines", "1, 2, 3, 4, 5, 6, 7, 8, 9, 10"],
)  # fmt: skip
def test_an_answer_streams_from_its_first_word(text):
    assert answer_start(text, labelled=False, tools=["search"]) == 0


@pytest.mark.parametrize(
    "text",
    ["Thought: I will look.", "**Final Answer:**", "## Action 1: search\nInput: x", "思考：好",
     'search(query="a b")', '[functions.search(query="a")]', '```json\n{"name": "search"}',
     '```python\nsearch(query="a")', '[{"name": "search"}]', "<tool_call>{", "[THINK"],
)  # fmt: skip
def test_no_part_of_a_label_or_a_call_is_streamed(text):
    starts = {answer_start(text[:n], labelled=False, tools=["search"]) for n in range(len(text))}
    assert starts == {None}
