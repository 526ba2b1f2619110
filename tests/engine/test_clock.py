"""The time that models are told. The model is scripted."""

from datetime import date, datetime, timedelta
from itertools import count

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from forethought import PATTERNS, ConfigurationError, create_react
from forethought.testing import ScriptedModel
from tests.helpers import MAIN, THREAD, no_call, one_call, run

MORNING = datetime(2031, 5, 6, 9, 30)


def ping() -> str:
    return "pong"


def ticking():
    return (MORNING + timedelta(days=n) for n in count()).__next__


@pytest.mark.parametrize("pattern", [*MAIN, "plan_solve", "auto", "reflexion"])
def test_every_request_of_a_turn_has_the_same_time_once_and_after_the_system_message(pattern):
    model = ScriptedModel(one_call(pattern, "ping"))
    run(PATTERNS[pattern](model, [ping], now=ticking()))
    for request in model.requests:
        assert request.text.count("Tuesday 2031-05-06 09:30") == 1
        assert "2031" not in request.messages[0].text


def test_a_later_turn_begins_with_the_very_messages_of_the_last():
    model = ScriptedModel(one_call("react", "ping") + no_call("react"))
    graph = create_react(model, [ping], now=ticking(), checkpointer=InMemorySaver())
    run(graph, "First", THREAD)
    result = run(graph, "Second", THREAD)
    before, after = model.requests[1:]
    assert after.text.startswith(before.text) and "2031-05-07" in after.messages[-1].text
    assert [m.text for m in result["messages"] if m.type == "human"] == ["First", "Second"]


def test_the_default_is_the_clock_and_false_is_none():
    model = ScriptedModel(["a", "b"])
    today = date.today()
    run(create_react(model))
    run(create_react(model, now=False), "Hello")
    assert any(str(day) in model.requests[0].text for day in (today, date.today()))
    assert model.requests[1].messages[-1].text == "Hello"


def test_a_wrong_value_is_named():
    with pytest.raises(ConfigurationError, match="now must be"):
        create_react(ScriptedModel([]), now="2031-05-06")
    with pytest.raises(ConfigurationError, match="must return a datetime"):
        run(create_react(ScriptedModel([]), now=date.today))
