import pytest
from langgraph.checkpoint.memory import InMemorySaver

from forethought import PATTERNS, ConfigurationError, calculator, create_rewoo
from forethought.testing import ScriptedModel
from tests.helpers import PLANNING, THREAD, plan, question, reason, results, run, step


def label(text: str):
    return f"<{text}>"


TOOLS = [label, calculator]


def saved(*steps, inputs=None, **extra):
    return {
        **question(),
        "saved_plan": {"version": 1, **plan(*steps), **extra},
        "plan_inputs": inputs,
    }


@pytest.mark.parametrize("pattern", PLANNING)
def test_a_saved_plan_replaces_the_planner_for_one_turn(pattern, mode):
    model = ScriptedModel(["end", plan(), "next"])
    graph = PATTERNS[pattern](model, TOOLS, checkpointer=InMemorySaver())
    value = saved(
        step(1, "calculator", expression="{{input.n}} ** 2"),
        step(2, "label", for_each="{{input.tags}}", text="$#E1 #item [E1] {{input.trap}}"),
        step(3, "label", text="{{input.n}}"),
        inputs={"n": -3, "tags": ["a", "#E1"], "trap": "{{E1}}"},
    )
    result = run(graph, value, THREAD, mode)
    assert results(result) == {
        "E1": 9,
        "E2": ["<$9 a [E1] {{E1}}>", "<$9 #E1 [E1] {{E1}}>"],
        "E3": "<-3>",
    }
    assert list(result["report"]["usage"]["by_role"]) == ["solver"]
    assert run(graph, "Again?", THREAD, mode)["report"]["steps"] == []
    replayed = run(create_rewoo(ScriptedModel(["end"]), TOOLS), saved(**result["report"]["plan"]))
    assert results(replayed) == results(result)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (saved(step(1, "label", text="{{input.city}}"), inputs={"town": 1}), "no 'city'.*town"),
        (saved(step(1, "label", text="{{inputs.city}}")), "Write {{input.city}}"),
        (saved(step(1, "label", text="{{城市}}"), inputs={"城市": 1}), "Write {{input.城市}}"),
        (saved(step(1, "label", text="{{item.id}}")), 'has no "for_each"'),
        (saved(step(1, "label", text="{{E100}}")), "E100, a step that does not exist"),
        (saved(step(1, "print", text="a")), "Unknown tool 'print'"),
        (saved(step(1, "label", words="a")), "no argument 'words'"),
        (saved({"id": "E1", "tool": "label", "arg": {}}), r"steps\.0\.arg"),
        (saved(step(1, "label", text="a"), step(1, "label", text="b")), "Several steps"),
        (saved(answer="It is 5."), "one reference"),
        (saved(version=2), "newer Forethought"),
        ({**question(), "saved_plan": {"steps": []}}, "version"),
    ],
)
def test_a_plan_that_cannot_run_is_named_and_does_not_linger(value, words):
    graph = create_rewoo(ScriptedModel([plan(), "end"]), TOOLS, checkpointer=InMemorySaver())
    with pytest.raises(ConfigurationError, match=words):
        run(graph, value, THREAD)
    assert reason(run(graph, config=THREAD)) == "done"


def test_a_plan_numbered_from_0_with_a_template_in_it_is_replayed():
    steps = plan(step(0, "label", text="{{name}} {{item}} {{E100}}"), step(1, "label", text="#E0"))
    first = run(create_rewoo(ScriptedModel([steps, "end"]), TOOLS))
    replayed = run(create_rewoo(ScriptedModel(["end"]), TOOLS), saved(**first["report"]["plan"]))
    assert results(replayed) == results(first)
