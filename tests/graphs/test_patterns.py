"""What holds for every pattern."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import pytest
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolRuntime

from forethought import PATTERNS, ConfigurationError, Limits, Settings, calculator
from forethought.engine.options import ROLES
from forethought.testing import ScriptedModel, ScriptExhausted, tool_call
from tests.helpers import (
    MAIN,
    THREAD,
    TRAITS,
    WITH_TOOLS,
    answer,
    no_call,
    one_call,
    reason,
    role_in,
    run,
    up_to_the_call,
)

every = pytest.mark.parametrize("pattern", TRAITS)
with_tools = pytest.mark.parametrize("pattern", WITH_TOOLS)


def double(number: int) -> int:
    return number * 2


async def double_later(number: int) -> int:
    await asyncio.sleep(0)
    return number * 2


def test_every_pattern_has_its_row_in_the_tests_table():
    assert set(TRAITS) == set(PATTERNS), "add a row to TRAITS in tests/helpers.py"


@every
def test_the_stand_in_models_know_each_calls_role(pattern):
    script = one_call(pattern, "double", number=1) or no_call(pattern)
    model = ScriptedModel(script)
    by_role = run(PATTERNS[pattern](model, [double]))["report"]["usage"]["by_role"]
    known = Counter(role_in(request.messages[0].text) for request in model.requests)
    counted = {role: usage["model_calls"] for role, usage in by_role.items()}
    assert known == counted, "name each `purpose` in the pattern's row of TRAITS"


@pytest.mark.parametrize("tool", [double, double_later])
@with_tools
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
    assert len(result["messages"]) == (4 if TRAITS[pattern].calls_in_messages else 2)


@pytest.mark.parametrize("pattern", MAIN)
def test_the_graph_shows_its_nodes_and_decisions(pattern):
    graph = PATTERNS[pattern]("openai:no-key-needed", [calculator])
    names = {"react": {"agent", "tools"}, "rewoo": {"planner", "worker", "solver"}}
    drawing = graph.get_graph()
    assert isinstance(graph, CompiledStateGraph)
    expected = names.get(pattern, names["rewoo"] | {"replanner"})
    assert set(drawing.nodes) == expected | {"__start__", "__end__"}
    assert all(edge.conditional for edge in drawing.edges if edge.source != "__start__")


@with_tools
def test_a_second_turn_is_clean_and_knows_the_first(pattern, mode):
    first = one_call(pattern, "double", "first answer", number=2101)
    model = ScriptedModel([*first, *no_call(pattern)])
    graph = PATTERNS[pattern](model, [double], checkpointer=InMemorySaver())
    run(graph, "first question", THREAD, mode)
    report = run(graph, "and the second?", THREAD, mode)["report"]
    traits = TRAITS[pattern]
    assert (len(report["steps"]), report["usage"]["tool_calls"]) == (traits.steps_if_no_call, 0)
    assert report["usage"]["model_calls"] == len(no_call(pattern))
    seen = model.requests[len(first)].text
    found = "4202" if traits.recalled is None else traits.recalled
    assert all(text in seen for text in ("first question", "first answer", found))


@with_tools
def test_prompts_examples_and_system_messages_reach_every_role(pattern):
    roles = ROLES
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
        assert all(text in system for text in ("Serve Ada.", "Be kind.", "own output"))
        assert "language" in system or '"Reason:"' in system
        assert [message.type for message in request.messages].count("system") == 1


@with_tools
def test_settings_change_one_run(pattern):
    other = ScriptedModel([*up_to_the_call(pattern, "double", number=1), "other"])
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
@with_tools
def test_a_hosts_context_goes_to_the_tools_unread(pattern, context):
    seen = []

    def peek(runtime: ToolRuntime):
        seen.append(runtime.context)

    result = run(
        PATTERNS[pattern](ScriptedModel(one_call(pattern, "peek")), [peek]), context=context
    )
    assert (seen, reason(result)) == ([context], "done")


@every
def test_an_image_in_the_request_reaches_the_model(pattern):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    model = ScriptedModel(no_call(pattern))
    run(
        PATTERNS[pattern](model),
        {"messages": [HumanMessage([{"type": "text", "text": "?"}, image])]},
    )
    assert all(image in request.messages[-1].content for request in model.requests)


@every
def test_an_unusable_model_gets_an_honest_answer_in_the_users_language(pattern):
    model = ScriptedModel(lambda request: "")
    result = run(PATTERNS[pattern](model, limits=Limits(max_repairs=1)), "今天几号？")
    calls = TRAITS[pattern].calls_if_empty
    assert (reason(result), len(model.requests)) == ("bad_model_output", calls)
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
@every
def test_a_wrong_argument_is_named_when_the_graph_is_built(pattern, options, words):
    with pytest.raises(ConfigurationError, match=words):
        PATTERNS[pattern](**{"model": "local", "tools": [double], **options})


@every
def test_input_with_nothing_to_go_on_is_refused(pattern):
    with pytest.raises(ConfigurationError, match="no user message"):
        run(PATTERNS[pattern](ScriptedModel([])), {"messages": []})


@every
def test_a_script_that_runs_out_says_so(pattern):
    with pytest.raises(ScriptExhausted):
        run(PATTERNS[pattern](ScriptedModel([])))


PROSE = "Well, that is a good question. I would go about it in a direct way, and see."


@every
def test_nothing_but_prose_ends_in_a_message_and_a_true_report(pattern, way):
    model = ScriptedModel(lambda request: PROSE)
    result = run(PATTERNS[pattern](model, [double]), way=way)
    traits, said = TRAITS[pattern], answer(result)
    assert reason(result) == traits.ending_if_prose
    assert said == PROSE if traits.answers_if_prose else said.startswith("I could not finish")
    usage = result["report"]["usage"]
    assert (usage["model_calls"], usage["tool_calls"]) == (len(model.requests), 0)
    assert [message.type for message in result["messages"]] == ["human", "ai"]


@every
@pytest.mark.parametrize("most", [1, 2, 3])
def test_few_model_calls_are_never_passed_and_still_give_an_answer(pattern, most):
    model = ScriptedModel(lambda request: PROSE)
    result = run(PATTERNS[pattern](model, [double], limits=Limits(max_model_calls=most)))
    assert len(model.requests) == result["report"]["usage"]["model_calls"] <= most
    assert answer(result) == PROSE


@every
def test_what_never_changes_begins_each_roles_prompt(pattern):
    """Two requests differ in everything that a run can change."""

    def openings(text, user):
        model = ScriptedModel(no_call(pattern))
        graph = PATTERNS[pattern](model, [double], system_prompt=f"Serve {user}.")
        run(graph, text)
        return [
            request.messages[0].text.removesuffix(f"Serve {user}.") for request in model.requests
        ]

    assert openings("What is 2 doubled?", "Ada") == openings("And a wholly other matter?", "Bob")


@pytest.mark.parametrize("protocol", ["native", "text"])
@pytest.mark.parametrize("pattern", ["react", "act"])
def test_each_request_of_an_agent_begins_with_the_one_before(pattern, protocol):
    model = ScriptedModel([*(tool_call("double", number=n) for n in range(3)), "end"])
    run(PATTERNS[pattern](model, [double], protocol=protocol))
    texts = [request.text for request in model.requests]
    assert all(later.startswith(earlier) for earlier, later in pairwise(texts))
