"""`act`, `plan_solve`, `auto`, `reflect_every` and `fallback`."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from forethought import (
    PATTERNS,
    ConfigurationError,
    Limits,
    create_act,
    create_auto,
    create_plan_solve,
    create_react,
    create_rewoo,
)
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import (
    PLANNING,
    THREAD,
    answer,
    no_call,
    one_call,
    own_step,
    plan,
    question,
    reason,
    results,
    run,
    statuses,
    step,
    stream,
)


def look(key: str) -> str:
    """Look a key up."""
    if key == "bad":
        raise ValueError("no such key")
    return key.upper()


def details(result):
    return result["report"]["details"]


@pytest.mark.parametrize(
    ("protocol", "reply"),
    [
        ("native", ["I ponder.", tool_call("look", key="a")]),
        ("text", 'Thought: I ponder.\nAction: look\nAction Input: {"key": "a"}'),
    ],
)
def test_act_neither_asks_for_thoughts_nor_keeps_them(protocol, reply):
    model = ScriptedModel([reply, "Final Answer: A"])
    result = run(create_act(model, [look], protocol=protocol))
    assert "Thought:" not in model.requests[1].text and "ponder" not in model.requests[1].text
    assert (answer(result), result["report"]["steps"][0]["goal"]) == ("A", None)


@pytest.mark.parametrize(
    "written",
    [
        plan("Find a", "Find b", "Join them"),
        "My plan:\n1. Find a\n2. Find b\n3. Join them\n\nShall I go on?",
        plan(*({"goal": text, "needs": []} for text in ("Find a", "Find b", "Join them"))),
    ],
)
def test_plan_solve_does_each_step_in_turn_with_all_earlier_results(written, mode):
    model = ScriptedModel([written, tool_call("look", key="a"), "first", "second", "third", "end"])
    result = run(create_plan_solve(model, [look]), way=mode)
    assert results(result) == {"E1": "first", "E2": "second", "E3": "third"}
    last_step, summary = model.requests[4:]
    assert own_step(last_step) == "Join them" and "What is it?" in last_step.text
    assert "#E1 = first" in last_step.text and "#E2 = second" in last_step.text
    assert "third" in summary.text and answer(result) == "end"


def test_plan_solve_replans_a_failed_step_up_to_the_limit():
    fails = tool_call("fail_step", reason="too hard")
    script = ["1. Find a\n2. Find b", "first", fails, "1. Guess b", fails, "sorry"]
    result = run(create_plan_solve(ScriptedModel(script), limits=Limits(max_replans=1)))
    assert statuses(result) == {"E1": "done", "E2": "failed", "E3": "failed"}
    assert (answer(result), reason(result)) == ("sorry", "max_replans")


@pytest.mark.parametrize("route", ["direct", "react", *PLANNING])
def test_auto_runs_the_chosen_pattern_and_says_why(route, mode):
    script = no_call(route) if route == "direct" else one_call(route, "look", key="a")
    model, alone = (
        ScriptedModel([f"Reason: It fits.\nPattern: {route}", *script]),
        ScriptedModel(script),
    )
    result = run(create_auto(model, [look]), way=mode)
    expected = run(PATTERNS[route](alone, [look]))
    assert (details(result)["route"], details(result)["reason"]) == (route, "It fits.")
    assert [r.text for r in model.requests[1:]] == [r.text for r in alone.requests]
    assert (results(result), result["report"]["plan"]) == (
        results(expected),
        expected["report"]["plan"],
    )
    assert result["report"]["pattern"] == "auto"


@pytest.mark.parametrize(
    ("reply", "route"),
    [
        ('{"pattern": "ReWOO", "reason": "lookups"}', "rewoo"),
        ("**Plan-and-Execute**: the steps are ordered", "plan_execute"),
        ("hybrid", "hybrid"),
        ("Pattern: rewoo\nReason: The best choice: direct lookups.", "rewoo"),
        ("理由：不需要工具。\n模式：direct", "direct"),
        ("Direct flights are best.", "react"),
        ("Pattern: rewoo or hybrid", "react"),
        ("Pattern: tree_of_thoughts", "react"),
        ("", "react"),
    ],
)
def test_auto_reads_one_reply_and_in_doubt_takes_react(reply, route):
    graph = create_auto(ScriptedModel([reply, *no_call(route)]), [look])
    (routed,) = [
        e for e in stream(graph, question(), stream_mode="custom") if e["type"] == "routed"
    ]
    assert routed["pattern"] == route


def test_auto_runs_a_saved_plan_without_choosing():
    saved = {"version": 1, **plan(step(1, "look", key="{{input.key}}"), answer="{{E1}}")}
    value = {**question(), "saved_plan": saved, "plan_inputs": {"key": "a"}}
    assert answer(run(create_auto(ScriptedModel([]), [look]), value)) == "A"


def test_reflect_runs_every_n_rounds_and_the_agent_sees_its_note(mode):
    calls = [tool_call("look", key=key) for key in "abcde"]
    model = ScriptedModel([*calls[:2], "B looks wrong.", *calls[2:4], "Go on.", calls[4], "end"])
    graph = create_react(model, [look], reflect_every=2)
    result = run(graph, way=mode)
    review, following = model.requests[2:4]
    assert not review.tools and all(text in review.text for text in ("What is it?", "= A", "= B"))
    assert "B looks wrong." in following.messages[-1].text
    assert [(note["after_round"], note["note"]) for note in details(result)["reflections"]] == [
        (2, "B looks wrong."),
        (4, "Go on."),
    ]
    assert len(result["messages"]) == 12 and "reflect" in graph.get_graph().nodes


def test_an_agent_goes_on_without_a_usable_reflection():
    model = ScriptedModel([tool_call("look", key="a"), "", "end"])
    result = run(create_react(model, [look], reflect_every=1, limits=Limits(max_repairs=0)))
    assert (answer(result), reason(result), details(result)) == ("end", "done", {})


@pytest.mark.parametrize("pattern", [*PLANNING, "plan_solve"])
def test_an_agent_carries_on_when_there_is_no_valid_plan(pattern, mode):
    model = ScriptedModel(["prose"] * 3 + [tool_call("look", key="a"), "end"])
    result = run(PATTERNS[pattern](model, [look], fallback="react"), way=mode)
    assert (answer(result), reason(result), results(result)) == ("end", "done", {"E1": "A"})
    assert details(result)["fallback"] == {"pattern": "react", "reason": "bad_model_output"}


@pytest.mark.parametrize("pattern", PLANNING)
def test_the_agent_gets_the_results_so_far_when_the_replans_are_used_up(pattern):
    steps = plan(
        step(1, "look", key="found"), step(2, "look", key="bad"), step(3, "look", key="#E2")
    )
    model = ScriptedModel([steps, tool_call("look", key="other"), "end", plan(), "again"])
    options = {"limits": Limits(max_replans=0), "checkpointer": InMemorySaver()}
    graph = PATTERNS[pattern](model, [look], fallback="react", **options)
    result = run(graph, config=THREAD)
    assert "= FOUND" in model.requests[1].text and "no such key" in model.requests[1].text
    assert list(statuses(result).values()) == ["done", "failed", "skipped", "done"]
    why = "incomplete" if pattern == "rewoo" else "max_replans"
    assert (reason(result), details(result)["fallback"]["reason"]) == ("done", why)
    assert len(result["report"]["plan"]["steps"]) == 3
    assert "fallback" not in details(run(graph, "Next.", THREAD))


@pytest.mark.parametrize("slips", [[], [tool_call("no_such_tool")], [tool_call("look")]])
def test_an_agent_that_does_nothing_has_not_made_up_for_a_failure(slips):
    model = ScriptedModel([plan(step(1, "look", key="bad")), *slips, "I could not."])
    assert reason(run(create_rewoo(model, [look], fallback="react"))) == "incomplete"


def test_there_is_no_fallback_from_a_rejection_or_a_spent_budget():
    script, options = [plan(step(1, "look", key="a")), "end"], {"fallback": "react"}
    spent = create_rewoo(ScriptedModel(script), [look], limits=Limits(max_tool_calls=0), **options)
    assert (reason(result := run(spent)), details(result)) == ("max_tool_calls", {})
    options |= {"approve_tools": [look], "checkpointer": InMemorySaver()}
    gated = create_rewoo(ScriptedModel(script), [look], **options)
    run(gated, config=THREAD)
    result = run(gated, Command(resume={"decisions": [{"type": "reject"}]}), THREAD)
    assert (reason(result), details(result)) == ("rejected", {})


def test_a_wrong_argument_is_named():
    with pytest.raises(ConfigurationError, match="fallback must be 'react'"):
        create_rewoo("local", fallback="cot")
    with pytest.raises(ConfigurationError, match="reflect_every must be"):
        create_react("local", reflect_every=0)


@pytest.mark.parametrize(
    ("pattern", "follow_up"), [("reflexion", ["b", "PASS"]), ("auto", ["Pattern: react", "b"])]
)
def test_an_agent_knows_the_results_of_a_turn_that_added_only_its_answer(pattern, follow_up):
    model = ScriptedModel([*one_call(pattern, "look", key="zebra"), *follow_up])
    graph = PATTERNS[pattern](model, [look], checkpointer=InMemorySaver())
    run(graph, config=THREAD)
    result = run(graph, "And the second one?", THREAD)
    assert [request.text.count("= ZEBRA") for request in model.requests[3:]] == [1, 1]
    assert len(result["messages"]) == 4
