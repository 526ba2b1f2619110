import itertools
import json
import threading
import time

import pytest
from langchain_core.messages import AIMessage

from forethought import (
    PATTERNS,
    ConfigurationError,
    Limits,
    Price,
    Settings,
    create_react,
    create_rewoo,
)
from forethought.testing import ScriptedModel, tool_call
from tests.endpoint import SILENCE
from tests.helpers import (
    MAIN,
    WITH_TOOLS,
    answer,
    asks_for_a_plan,
    asks_for_goals,
    goal,
    plan,
    reason,
    run,
    statuses,
    step,
    up_to_the_call,
)

USAGE = {"input_tokens": 90, "output_tokens": 10, "total_tokens": 100}
PRICES = {"scripted": Price(input=10_000, output=10_000)}


def greedy():
    """A model that would never stop working, at 100 tokens and one dollar a call."""
    numbers = itertools.count()

    def reply(request):
        if request.tools:
            calls = [{**tool_call("work", n=next(numbers)), "id": None} for _ in range(3)]
            return AIMessage("", tool_calls=calls, usage_metadata=USAGE)
        text = "closing words"
        if asks_for_a_plan(request):
            chain = [goal(n, f"Go on from #E{n - 1}") for n in range(2, 20)]
            chain.append(step(1, "work", for_each=list(range(9)), n="#item"))
            wide = [goal(n, "Work", needs=[]) for n in range(1, 4)]
            text = json.dumps(plan(*(wide if asks_for_goals(request.messages[0].text) else chain)))
        return AIMessage(text, usage_metadata=USAGE)

    return ScriptedModel(reply)


@pytest.mark.parametrize("pattern", WITH_TOOLS)
@pytest.mark.parametrize(
    ("name", "value", "used"),
    [
        ("max_model_calls", 1, lambda usage: usage["model_calls"]),
        ("max_model_calls", 9, lambda usage: usage["model_calls"]),
        ("max_tool_calls", 7, lambda usage: usage["tool_calls"]),
        ("max_total_tokens", 850, lambda usage: usage["input_tokens"] + usage["output_tokens"]),
        ("max_cost_usd", 8.5, lambda usage: usage["cost_usd"]),
    ],
)
def test_a_limit_holds_over_the_whole_run_and_leaves_room_for_the_answer(
    pattern, name, value, used, mode
):
    made = []

    def work(n: int):
        made.append(n)
        return n

    model = greedy()
    result = run(
        PATTERNS[pattern](model, [work], limits=Limits(**{name: value}), prices=PRICES), way=mode
    )
    usage = result["report"]["usage"]
    assert (reason(result), answer(result)) == (name, "closing words")
    assert value / 2 <= used(usage) <= value
    assert (usage["model_calls"], usage["tool_calls"]) == (len(model.requests), len(made))


def test_the_tool_budget_goes_to_the_first_steps(mode):
    def work(n: int):
        return n

    model = ScriptedModel([plan(*(step(n, "work", n=n) for n in range(1, 6))), "end"])
    result = run(create_rewoo(model, [work], limits=Limits(max_tool_calls=3)), way=mode)
    assert list(statuses(result).values()) == ["done"] * 3 + ["skipped"] * 2


def test_a_vast_for_each_stops_at_the_limit():
    def many():
        return list(range(200_000))

    def work(n: int):
        return n

    model = ScriptedModel(
        [plan(step(1, "many"), step(2, "work", for_each="#E1", n="#item")), "end"]
    )
    result = run(create_rewoo(model, [many, work], limits=Limits(max_tool_calls=20)))
    assert (reason(result), result["report"]["usage"]["tool_calls"]) == ("max_tool_calls", 20)
    assert len(model.requests[1].text) < 12_000


@pytest.mark.parametrize("pattern", MAIN)
def test_max_concurrency_holds_across_nested_agents(pattern, mode):
    running, peaks, lock = set(), [], threading.Lock()

    def work(n: int):
        with lock:
            running.add(n)
            peaks.append(len(running))
        time.sleep(0.02)
        running.remove(n)

    limits = Limits(max_concurrency=2, max_tool_calls=9)
    run(PATTERNS[pattern](greedy(), [work], limits=limits), way=mode)
    assert max(peaks) <= 2 and len(peaks) == 9


@pytest.mark.parametrize("pattern", WITH_TOOLS)
def test_max_seconds_cuts_a_tool_short_and_still_answers(pattern, mode):
    def stall():
        threading.Event().wait(300)

    script = [*up_to_the_call(pattern, "stall"), "closing words"]
    graph = PATTERNS[pattern](ScriptedModel(script), [stall], limits=Limits(max_seconds=1.5))
    result = run(graph, way=mode)
    assert (reason(result), answer(result)) == ("max_seconds", "closing words")


def test_max_seconds_cuts_a_silent_model_short(endpoint, mode):
    endpoint.script = lambda body: SILENCE
    result = run(create_react(endpoint.model(), limits=Limits(max_seconds=0.4)), way=mode)
    assert reason(result) == "max_seconds" and "max_seconds" in answer(result)


def test_a_token_limit_bites_when_the_provider_counts_nothing():
    model = ScriptedModel(
        [
            plan(*(goal(n, "Think", needs=[f"E{n - 1}"] * (n > 1)) for n in range(1, 40))),
            *["word " * 400] * 40,
        ]
    )
    result = run(create_rewoo(model, limits=Limits(max_total_tokens=6000)))
    assert (reason(result), result["report"]["usage"]["input_tokens"]) == ("max_total_tokens", None)


def test_a_cost_limit_needs_a_price(endpoint):
    limits = Limits(max_cost_usd=1)
    with pytest.raises(ConfigurationError, match="price of qwen:own-tuning is unknown"):
        create_react("qwen:own-tuning", limits=limits)
    with pytest.raises(ConfigurationError, match="price of test-model is unknown"):
        run(create_react(endpoint.model()), context=Settings(limits=limits))
    endpoint.script = ["hi"]
    usage = run(create_react(endpoint.model("gpt-4o-mini"), limits=limits))["report"]["usage"]
    assert usage["cost_usd"] == pytest.approx((100 * 0.15 + 10 * 0.6) / 1e6)


@pytest.mark.parametrize(
    "values",
    [
        {"max_iterations": 0},
        {"max_replans": -1},
        {"max_concurrency": 1.5},
        {"max_model_calls": True},
        {"max_seconds": float("nan")},
        {"tool_timeout": "60"},
        {"max_steps": 3},
    ],
)
def test_a_nonsensical_limit_is_refused(values):
    with pytest.raises(ConfigurationError, match=next(iter(values))):
        Limits(**values)


@pytest.mark.parametrize("pattern", ["react", "rewoo"])
def test_large_results_are_shortened_to_fit_the_token_limit(pattern):
    def page(n: int):
        return "word " * 1500

    def reply(request):
        read = len(request.text) // 4
        usage = {"input_tokens": read, "output_tokens": 10, "total_tokens": read + 10}
        if len(model.requests) > 1:
            return AIMessage("closing words", usage_metadata=usage)
        steps = plan(step(1, "page", for_each=list(range(30)), n="#item"))
        calls = [{**tool_call("page", n=n), "id": None} for n in range(30)] if request.tools else []
        return AIMessage("" if calls else json.dumps(steps), tool_calls=calls, usage_metadata=usage)

    model = ScriptedModel(reply)
    result = run(PATTERNS[pattern](model, [page], limits=Limits(max_total_tokens=5000)))
    assert (reason(result), answer(result)) == ("max_total_tokens", "closing words")
    assert result["report"]["usage"]["input_tokens"] <= 5000


def test_cached_tokens_are_reported_where_the_provider_counts_them():
    cached = {**USAGE, "input_token_details": {"cache_read": 64}}
    replies = [
        AIMessage('{"steps": []}', usage_metadata=cached),
        AIMessage("end", usage_metadata=USAGE),
    ]
    usage = run(create_rewoo(ScriptedModel(replies)))["report"]["usage"]
    assert (usage["by_role"]["planner"]["cached_tokens"], usage["cached_tokens"]) == (64, None)
