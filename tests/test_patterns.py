"""What holds for every pattern."""

import asyncio
from dataclasses import dataclass

import pytest
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolRuntime

from forethought import PATTERNS, ConfigurationError, Limits, Settings, calculator
from forethought.testing import ScriptedModel, ScriptExhausted
from tests.helpers import THREAD, answer, no_call, one_call, reason, run

pytestmark = pytest.mark.parametrize("pattern", PATTERNS)


def double(number: int) -> int:
    return number * 2


async def double_later(number: int) -> int:
    await asyncio.sleep(0)
    return number * 2


@pytest.mark.parametrize("tool", [double, double_later])
def test_runs_every_way_with_sync_and_async_tools(pattern, way, tool):
    model = ScriptedModel(one_call(pattern, tool.__name__, number=2101))
    result = run(PATTERNS[pattern](model, [tool]), way=way)
    assert "stream" in way or set(result) == {"messages", "report"}
    assert (answer(result), reason(result)) == ("the end", "done")
    assert any("4202" in request.text for request in model.requests)
    report = result["report"]
    assert (report["version"], report["pattern"]) == (1, pattern)
    assert report["usage"]["model_calls"] == len(model.requests)
    assert report["usage"]["tool_calls"] == 1
    assert report["usage"]["input_tokens"] is report["usage"]["cost_usd"] is None
    assert len(result["messages"]) == (4 if pattern == "react" else 2)


def test_the_graph_shows_its_nodes_and_decisions(pattern):
    graph = PATTERNS[pattern]("openai:no-key-needed", [calculator])
    names = {"react": {"agent", "tools"}, "rewoo": {"planner", "worker", "solver"}}
    drawing = graph.get_graph()
    assert isinstance(graph, CompiledStateGraph)
    expected = names.get(pattern, names["rewoo"] | {"replanner"})
    assert set(drawing.nodes) == expected | {"__start__", "__end__"}
    assert all(edge.conditional for edge in drawing.edges if edge.source != "__start__")


def test_a_second_turn_is_clean_and_knows_the_first(pattern, mode):
    first = one_call(pattern, "double", "first answer", number=2101)
    model = ScriptedModel([*first, *no_call(pattern)])
    graph = PATTERNS[pattern](model, [double], checkpointer=InMemorySaver())
    run(graph, "first question", THREAD, mode)
    report = run(graph, "and the second?", THREAD, mode)["report"]
    assert (report["steps"], report["usage"]["tool_calls"]) == ([], 0)
    assert report["usage"]["model_calls"] == len(no_call(pattern))
    seen = model.requests[len(first)].text
    found = "did it" if pattern == "hybrid" else "4202"
    assert all(text in seen for text in ("first question", "first answer", found))


def test_prompts_examples_and_system_messages_reach_every_role(pattern):
    roles = ("agent", "planner", "executor", "solver")
    model = ScriptedModel(one_call(pattern, "double", number=1))
    graph = PATTERNS[pattern](
        model,
        [double],
        system_prompt=lambda runtime: f"Serve {runtime.context['user']}.",
        prompts=dict.fromkeys(roles, "Own {words}."),
        examples={role: [{"input": "own input", "output": "own output"}] for role in roles},
    )
    run(graph, {"messages": [("system", "Be kind."), ("user", "hi")]}, context={"user": "Ada"})
    for request in model.requests:
        system = request.messages[0].text
        assert system.startswith("Own {words}.")
        assert all(text in system for text in ("Serve Ada.", "Be kind.", "own output", "language"))
        assert [message.type for message in request.messages].count("system") == 1


def test_settings_change_one_run(pattern):
    other = ScriptedModel(
        [*one_call(pattern, "double", number=1)[: 2 if pattern == "hybrid" else 1], "other"]
    )
    limits = Limits(max_tool_calls=0)
    graph = PATTERNS[pattern](ScriptedModel(no_call(pattern)), [double], system_prompt="built")
    result = run(graph, context=Settings(model=other, system_prompt="changed", limits=limits))
    assert (answer(result), reason(result)) == ("other", "max_tool_calls")
    assert "changed" in other.requests[0].text and "built" not in other.requests[0].text
    assert answer(run(graph)) == "the end"


@dataclass
class Host:
    model: str


@pytest.mark.parametrize("context", [Host("theirs"), {"model": "theirs"}])
def test_a_hosts_context_goes_to_the_tools_unread(pattern, context):
    seen = []

    def peek(runtime: ToolRuntime):
        seen.append(runtime.context)

    result = run(
        PATTERNS[pattern](ScriptedModel(one_call(pattern, "peek")), [peek]), context=context
    )
    assert (seen, reason(result)) == ([context], "done")


def test_an_image_in_the_request_reaches_the_model(pattern):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    model = ScriptedModel(no_call(pattern))
    run(
        PATTERNS[pattern](model),
        {"messages": [HumanMessage([{"type": "text", "text": "?"}, image])]},
    )
    assert all(image in request.messages[-1].content for request in model.requests)


def test_an_unusable_model_gets_an_honest_answer_in_the_users_language(pattern):
    model = ScriptedModel(lambda request: "")
    result = run(PATTERNS[pattern](model, limits=Limits(max_repairs=1)), "今天几号？")
    assert (reason(result), len(model.requests)) == ("bad_model_output", 2)
    assert answer(result).startswith("未能完成")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"models": {"planer": "local"}}, "Did you mean 'planner'"),
        ({"limit": Limits()}, "Did you mean 'limits'"),
        ({"limits": {"max_iterations": 1}}, "must be a Limits"),
        ({"protocol": "json"}, "'native' or 'text'"),
        ({"examples": {"agent": [{"input": "a"}]}}, '"output"'),
        ({"report_key": "messages"}, "report_key"),
        ({"approve_tools": ["dubble"]}, "Did you mean 'double'"),
        ({"tools": [double, double]}, "Two tools"),
        ({"tools": [lambda: 1]}, "named function"),
        ({"model": "openai:"}, "names no model"),
        ({"model": None}, "chat model"),
    ],
)
def test_a_wrong_argument_is_named_when_the_graph_is_built(pattern, options, words):
    with pytest.raises(ConfigurationError, match=words):
        PATTERNS[pattern](**{"model": "local", "tools": [double], **options})


def test_input_needs_a_user_message(pattern):
    with pytest.raises(ConfigurationError, match="no user message"):
        run(PATTERNS[pattern](ScriptedModel([])), {"messages": []})


def test_a_script_that_runs_out_says_so(pattern):
    with pytest.raises(ScriptExhausted):
        run(PATTERNS[pattern](ScriptedModel([])))
