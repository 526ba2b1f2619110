"""`max_tools`: few tools in full, and the names of the rest."""

import pytest
from langchain_core.embeddings import Embeddings
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver

from forethought import (
    ConfigurationError,
    Limits,
    create_hybrid,
    create_plan_execute,
    create_react,
    create_rewoo,
)
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import THREAD, answer, goal, plan, reason, results, run, step

ASKED = "What is the weather in Oslo?"
ABOUT = {
    "send_mail": "Post a letter.",
    "stock_price": "Quote a share.",
    "weather": "Forecast rain and sun.",
    "translate": "Change the language of a text.",
}


@pytest.fixture
def calls():
    return []


@pytest.fixture
def tools(calls):
    def make(name):
        def call(subject: str) -> str:
            calls.append(name)
            if subject == "broken":
                raise ValueError("broken")
            return f"{name} of {subject}"

        return StructuredTool.from_function(call, name=name, description=ABOUT[name])

    return [make(name) for name in ABOUT]


def described(request):
    return [name for name, text in ABOUT.items() if text in request.text or name in request.tools]


def test_by_default_every_tool_is_shown(tools):
    model = ScriptedModel([plan(), "end"])
    run(create_rewoo(model, tools), ASKED)
    assert described(model.requests[0]) == list(ABOUT)


def test_a_planner_gets_a_second_try_that_is_no_repair(tools, calls, mode):
    guess = plan(step(1, "weather", subject="Oslo"), step(2, "translate", text="#E1"))
    mended = plan(step(1, "weather", subject="Oslo"), step(2, "translate", subject="#E1"))
    model = ScriptedModel([guess, mended, "end"])
    result = run(
        create_rewoo(model, tools, max_tools=1, limits=Limits(max_repairs=0)), ASKED, way=mode
    )
    first, second, _ = model.requests
    assert described(first) == ["weather"] and all(name in first.text for name in ABOUT)
    assert described(second) == ["weather", "translate"]
    assert calls == ["weather", "translate"]
    assert (reason(result), results(result)["E2"]) == ("done", "translate of weather of Oslo")


def test_a_replanner_can_ask_for_a_tool_too(tools, calls):
    other = plan(step(2, "stock_price", subject="umbrellas"))
    model = ScriptedModel([plan(step(1, "weather", subject="broken")), other, other, "end"])
    result = run(create_plan_execute(model, tools, max_tools=1), ASKED)
    assert described(model.requests[2]) == ["stock_price", "weather"]
    assert (reason(result), calls) == ("done", ["weather", "stock_price"])


@pytest.mark.parametrize(
    "asking",
    [
        tool_call("translate", subject="rain"),
        tool_call("load_tools", names=["Translate"]),
        tool_call("load_tools", names="translate, nonsense"),
        "Action: translate\nAction Input: {}",
    ],
)
@pytest.mark.parametrize("protocol", ["native", "text"])
def test_an_agent_that_asks_for_another_tool_gets_its_description(tools, calls, asking, protocol):
    model = ScriptedModel([asking, tool_call("translate", subject="rain"), "end"])
    result = run(create_react(model, tools, max_tools=1, protocol=protocol), ASKED)
    assert [described(request) for request in model.requests] == [
        ["weather"],
        ["weather", "translate"],
        ["weather", "translate"],
    ]
    assert (answer(result), calls, len(result["messages"])) == ("end", ["translate"], 4)


def test_each_turn_and_each_steps_agent_has_its_own_shortlist(tools):
    script = [plan(goal(1, "Quote the share price")), "42", "end", plan(), "end", plan(), "end"]
    model = ScriptedModel(script)
    graph = create_hybrid(model, tools, max_tools=1, checkpointer=InMemorySaver())
    run(graph, "Post a letter", THREAD)
    run(graph, "And another?", THREAD)
    run(graph, "Translate this text", THREAD)
    shown = [described(model.requests[index]) for index in (0, 1, 3, 5)]
    assert shown == [["send_mail"], ["stock_price"], ["send_mail"], ["translate"]]
    assert "fail_step" in model.requests[1].tools


class Meanings(Embeddings):
    def __init__(self, broken=False):
        self.broken, self.queries = broken, 0

    def embed_documents(self, texts):
        if self.broken:
            raise ConnectionError
        return [[1.0, 0.0] if "letter" in text else [0.0, 1.0] for text in texts]

    def embed_query(self, text):
        self.queries += 1
        return [1.0, 0.0]


def test_embeddings_rank_once_a_turn(tools, mode):
    model, meanings = ScriptedModel([tool_call("send_mail", subject="a"), "end"]), Meanings()
    run(create_react(model, tools, max_tools=1, embeddings=meanings), "Write to Ada", way=mode)
    assert [described(request) for request in model.requests] == [["send_mail"]] * 2
    assert meanings.queries == 1


def test_broken_embeddings_leave_the_ranking_by_words(tools, caplog):
    model = ScriptedModel(["end"])
    run(create_react(model, tools, max_tools=1, embeddings=Meanings(broken=True)), ASKED)
    assert described(model.requests[0]) == ["weather"]
    assert "ConnectionError" in caplog.text


@pytest.mark.parametrize(
    "options",
    [{"max_tools": 0}, {"max_tools": "3"}, {"max_tools": True}, {"embeddings": Meanings()}],
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(ConfigurationError, match="max_tools"):
        create_react("local", **options)
