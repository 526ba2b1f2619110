"""`response_format`."""

import typing
from dataclasses import dataclass
from datetime import date

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from forethought import PATTERNS, ConfigurationError, Limits, calculator, create_react, create_rewoo
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import THREAD, TRAITS, WITH_TOOLS, answer, no_call, one_call, reason, run


class Ship(BaseModel):
    model_config = ConfigDict(strict=True)

    name: str
    berths: int = Field(gt=0)
    built: date


DATA = {"name": "Kestrel", "berths": 2, "built": "1999-01-31"}
SHIP = Ship(name="Kestrel", berths=2, built=date(1999, 1, 31))


@pytest.mark.parametrize("pattern", TRAITS)
def test_every_pattern_gives_a_typed_answer_and_never_the_last_turns(pattern, mode):
    model = ScriptedModel([*no_call(pattern), DATA, *no_call(pattern), "prose", "more", "still"])
    graph = PATTERNS[pattern](model, response_format=Ship, checkpointer=InMemorySaver())
    first = run(graph, config=THREAD, way=mode)
    assert (first["structured_response"], answer(first), reason(first)) == (SHIP, "the end", "done")
    assert first["report"]["usage"]["model_calls"] == len(model.requests)
    assert graph.get_state(THREAD).values["structured_response"] == SHIP
    assert graph.checkpointer.get(THREAD)["channel_values"]["structured_response"] == DATA
    second = run(graph, "Another?", THREAD, mode)
    assert (second["structured_response"], reason(second)) == (None, "bad_model_output")
    assert answer(second) == "the end"


def test_it_takes_the_portable_route_and_repairs_with_the_reason(endpoint, way):
    sloppy = "Here [as asked]:\n```json\n{name: 'Kestrel', berths: 2, built: '1999-01-31',}\n```"
    endpoint.script = ["It has two berths.", {**DATA, "berths": 0}, sloppy]
    result = run(create_react(endpoint.model(), response_format=Ship), way=way)
    assert result["structured_response"] == SHIP
    assert (
        "berths: Input should be greater than 0" in endpoint.requests[2]["messages"][-1]["content"]
    )
    assert not any({"response_format", "tool_choice", "tools"} & set(b) for b in endpoint.requests)


def test_an_answer_that_is_already_valid_needs_no_call():
    assert (
        run(create_react(ScriptedModel([DATA]), response_format=Ship))["structured_response"]
        == SHIP
    )


def test_the_formatter_sees_the_results_that_the_answer_left_out():
    model = ScriptedModel([*one_call("rewoo", "calculator", expression="1998 + 1"), DATA])
    run(create_rewoo(model, [calculator], response_format=Ship))
    assert "name, berths, built" in model.requests[1].text and "= 1999" in model.requests[2].text


@dataclass
class Plain:
    berths: int


class Keys(TypedDict):
    berths: int


class Cabin(typing.TypedDict, total=False):
    deck: int


class Standard(typing.TypedDict):
    berths: int
    cabins: list[Cabin] | None
    flag: typing.NotRequired[str]


class Nesting(BaseModel):
    size: int = 0
    parts: list["Nesting"] = []


SCHEMA = {"type": "object", "properties": {"berths": {"type": "integer"}}, "required": ["berths"]}


@pytest.mark.parametrize(
    ("form", "reply", "typed"),
    [
        (Plain, {"berths": 2}, Plain(2)),
        (Keys, {"berths": 2}, {"berths": 2}),
        (SCHEMA, {"berths": 2}, {"berths": 2}),
        (Standard, {"berths": "2", "cabins": [{}]}, {"berths": 2, "cabins": [{}]}),
        (Nesting, {"parts": [{"size": 2}]}, Nesting(parts=[Nesting(size=2)])),
        (list[int], "[]", []),
        (int, "0", 0),
    ],
)
def test_other_kinds_of_type(form, reply, typed):
    model = ScriptedModel(["Two.", {"berths": "many"}, reply])
    assert run(create_react(model, response_format=form))["structured_response"] == typed


class Loose(BaseModel):
    berths: int = 0


@pytest.mark.parametrize(
    ("reply", "ends"),
    [
        ('{"ship": {"berths": 2}}', "bad_model_output"),
        ('{"berths": 2, "name": "Kes', "bad_model_output"),
        (AIMessage("", response_metadata={"finish_reason": "content_filter"}), "refused"),
        ("CANNOT: it was not found", "incomplete"),
    ],
)
def test_without_a_valid_value_the_report_says_so(reply, ends):
    graph = create_react(
        ScriptedModel(["Two.", reply]), response_format=Loose, limits=Limits(max_repairs=0)
    )
    result = run(graph)
    assert (result["structured_response"], reason(result), answer(result)) == (None, ends, "Two.")


def test_a_call_is_set_aside_for_it():
    model = ScriptedModel([tool_call("calculator", expression="1"), "Two.", DATA])
    graph = create_react(
        model, [calculator], response_format=Ship, limits=Limits(max_model_calls=3)
    )
    assert (run(graph)["structured_response"], len(model.requests)) == (SHIP, 3)


def test_a_run_with_no_answer_makes_nothing_up():
    model = ScriptedModel(lambda request: "")
    result = run(create_react(model, response_format=Loose))
    assert (result["structured_response"], len(model.requests)) == (None, 3)


@pytest.mark.parametrize("pattern", WITH_TOOLS)
def test_a_paused_turn_does_not_show_the_last_turns_value(pattern):
    model = ScriptedModel(
        [*no_call(pattern), DATA, *one_call(pattern, "calculator", expression="1")]
    )
    options = {"approve_tools": ["calculator"], "checkpointer": InMemorySaver()}
    graph = PATTERNS[pattern](model, [calculator], response_format=Ship, **options)
    run(graph, config=THREAD)
    paused = run(graph, "Another?", THREAD)
    assert (paused["structured_response"], paused["report"]) == (None, None)


def test_the_output_schema_has_the_type():
    schema = create_react("local", response_format=Ship).get_output_jsonschema()
    assert "structured_response" in schema["properties"] and "Ship" in schema["$defs"]


@pytest.mark.parametrize(
    "form",
    ["Ship", SHIP, object(), {"type": "ship"}, {"berths": int}, {"name": "ship", "schema": SCHEMA}],
)
def test_what_is_no_type_is_named(form):
    with pytest.raises(ConfigurationError, match="response_format must be"):
        create_react("local", response_format=form)
