"""What a model is shown of a tool, and that a call which fits it is never refused."""

import re
from typing import Annotated, Literal

import pytest
from langchain_core.tools import tool
from pydantic import AliasChoices, BaseModel, Field

from benchmarks import signature_losses
from benchmarks.stand_ins import ToolDescription
from forethought import ConfigurationError, create_react, create_rewoo, tool_options
from forethought.testing import ScriptedModel, tool_call
from forethought.tools.signatures import describe_tools
from forethought.tools.toolbox import Toolbox
from tests.helpers import plan, results, run, step

INT, STR, NULL = {"type": "integer"}, {"type": "string"}, {"type": "null"}
DEFS = {
    "Size": {**INT, "description": "In metres."},
    "Base": {"type": "object", "properties": {"id": INT}, "required": ["id"]},
}
SIZE, BASE = {"$ref": "#/$defs/Size"}, {"$ref": "#/$defs/Base"}


def record(required=None, **fields):
    listed = list(fields) if required is None else required
    return {"type": "object", "properties": fields, "required": listed}


def array(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def taking(schema):
    """A tool that returns its one argument, `x`."""
    parameters = {**record(x=schema), "$defs": DEFS}
    return ToolDescription("f", "Do it.", parameters).as_tool(lambda call: call[1]["x"])


def signatures(*tools):
    return describe_tools(Toolbox(tools).specs.values(), results=True)


def faults(given, **args):
    (spec,) = Toolbox([given]).specs.values()
    return " ".join(fault.message for fault in spec.faults(args))


@pytest.mark.parametrize(("schema", "written"), [
    ({**SIZE, "description": "The draught."}, "int /* In metres */ /* draught */"),
    ({**SIZE, "maximum": 9}, "int(<=9) /* In metres */"),
    (array({**STR, "description": "A port"}, uniqueItems=True), "list[str /* A port */](uniqueItems)"),
    ({"allOf": [BASE, record([], name=STR)]}, "{id: int, name?: str}"),
    ({"allOf": [{**INT, "minimum": 1}, {"minimum": 2}]}, "int(>=1, allOf any(>=2))"),
    ({"anyOf": [STR, NULL], "default": None}, "str = null"),
    ({"anyOf": [STR, INT], "minLength": 2}, "(str|int)(minLength 2)"),
    ({**STR, "nullable": True}, "str|null"),
    ({"type": ["float", "None"], "multipleOf": 0.5}, "(number|null)(multipleOf 0.5)"),
    ({**INT, "minimum": 0, "exclusiveMinimum": True}, "int(>0)"),
    ({"oneOf": [{"const": 1, "description": "Slow"}, {"const": 2}]}, "1 /* Slow */|2"),
    (array([INT, STR], minItems=2, maxItems=2), "[int, str]"),
    ({"type": "date"}, "any(format date)"),
    ({"type": "dict", "additionalProperties": INT}, "dict[str, int]"),
    ({**record(a=INT), "additionalProperties": STR}, "{a: int, ...: str}"),
    ({"properties": {"a": {**INT, "required": True}, "b c": True}}, '{a: int, "b c"?: any}'),
    (record(default={"type": "float"}, title=STR), "{default: number, title: str}"),
    ({**record([], a=INT, b=INT), "anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
     "{a?: int, b?: int}(anyOf {a}|{b})"),
    (record(ship=record(shipId={**INT, "description": "The ID of the ship."})), "{ship: {shipId: int}}"),
    (record(size={**INT, "description": "Size %"}), "{size: int /* Size % */}"),
    ({**STR, "description": "The Hague, Oslo, e.g."}, "str /* The Hague, Oslo, e.g. */"),
])  # fmt: skip
def test_a_schema_is_written_without_loss(schema, written):
    assert signatures(taking(schema)) == f"- f(x: {written}): Do it."


class Crate(BaseModel):
    """Holds cargo."""

    weight: int
    inside: list["Crate"] = []


def load(crate: Crate) -> Crate:
    """Load it."""
    return crate


def test_a_recursive_type_is_named():
    assert signatures(load) == (
        "- load(crate: Crate) -> Crate: Load it.\n"
        "  type Crate = {weight: int, inside?: list[Crate] = []} /* Holds cargo */"
    )
    assert "no argument 'crate.inside.0.insde'" in faults(
        load, crate={"weight": 1, "inside": [{"weight": 2, "insde": []}]}
    )


def test_a_type_that_is_its_own_member_or_its_own_root():
    json_like = {"anyOf": [INT, {"$ref": "#/$defs/J"}, array({"$ref": "#/$defs/J"})]}
    parameters = {
        **record(["x"], x={"$ref": "#/$defs/J"}, more={"$ref": "#"}),
        "$defs": {"J": json_like},
    }
    given = ToolDescription("f", "Do it.", parameters).as_tool()
    assert signatures(given).splitlines()[1:] == [
        "  type J = int|J|list[J]",
        "  type More = {x: J, more?: More}",
    ]
    assert faults(given, x=1, more={"x": 2}) == ""


def test_a_recursive_type_that_extends_itself_is_finite():
    link = {"$ref": "#/$defs/Link"}
    defs = {"Link": record([], next={**link, **record(next=link)})}
    given = ToolDescription("f", "Do it.", {**record(x=link), "$defs": defs}, None).as_tool()
    assert "  type Next" in signatures(given) and len(signatures(given)) < 300


def test_a_keyword_of_the_wrong_shape_is_ignored():
    assert (
        signatures(taking({"type": "object", "properties": [], "enum": 3}))
        == "- f(x: dict): Do it."
    )


def test_a_long_shape_is_written_once_and_namesakes_stay_apart():
    def with_place(name, kind):
        place = record(street=kind, number=kind, town=kind, county=kind, postcode=kind)
        parameters = record(start={"$ref": "#/$defs/Place"}, end={"$ref": "#/$defs/Place"})
        return ToolDescription(name, "Go.", {**parameters, "$defs": {"Place": place}}).as_tool()

    text = signatures(with_place("a", STR), with_place("b", STR), with_place("c", INT))
    assert text.count("street: str") == text.count("street: int") == 1
    assert "b(start: Place, end: Place)" in text and "c(start: Place2, end: Place2)" in text


class Booking(BaseModel, extra="allow"):
    cabin: str = Field(examples=["B12"], validation_alias=AliasChoices("room", "berth"))
    note: str = None


@tool(args_schema=Booking)
def book(cabin, note=None):
    """Book."""
    return [cabin, note]


def test_what_langchain_leaves_out_of_a_pydantic_model():
    assert signatures(book) == '- book(cabin: str(examples ["B12"]), note?: str = null, ...): Book.'
    assert faults(book, cabin="B1", note=None, anything=1) == ""
    assert faults(book) == "the required argument cabin is missing"


@pytest.mark.parametrize(
    "returns", [record(weight=INT), {"properties": {"weight": {"type": "int", "required": True}}}]
)
def test_a_result_is_declared_by_a_schema(returns):
    assert "-> {weight: int}:" in signatures(tool_options(returns=returns)(load))


def test_a_result_is_declared_by_a_type():
    assert "-> list[int]:" in signatures(tool_options(returns=list[int])(taking(INT)))
    with pytest.raises(ConfigurationError, match="returns must be"):
        tool_options(returns=3)


CAT = record(kind={"const": "cat"}, lives=INT, age=INT)
DOG = record(kind={"const": "dog"}, lives=STR)


@pytest.mark.parametrize(("schema", "given", "delivered"), [
    ({"type": "number", "multipleOf": 0.1}, 0.3, 0.3),
    ({"oneOf": [INT, {"type": "number"}]}, 3, 3),
    ({**STR, "nullable": True}, None, None),
    ({**INT, "minimum": 1, "exclusiveMinimum": False}, 1, 1),
    ({**INT, "default": "all"}, "all", "all"),
    (INT, 3.0, 3),
    (array(SIZE), ["3"], [3]),
    (array([INT, STR]), ["3", "4"], [3, "4"]),
    ({"allOf": [BASE, record(name=STR)]}, {"id": "3", "name": "4"}, {"id": 3, "name": "4"}),
    (record([], a={**STR, "default": None}), {"a": None}, {}),
    ({"anyOf": [DOG, CAT]}, {"kind": "dog", "lives": "1"}, {"kind": "dog", "lives": "1"}),
    ({"anyOf": [array(STR), array(INT)]}, ["1"], ["1"]),
    ({"enum": ["sea_view", "inside"]}, "Sea-View", "sea_view"),
])  # fmt: skip
def test_a_right_call_arrives(schema, given, delivered):
    model = ScriptedModel([tool_call("f", x=given), "end"])
    (made,) = run(create_react(model, [taking(schema)]))["report"]["steps"]
    assert (made["status"], repr(made["result"])) == ("done", repr(delivered))


@pytest.mark.parametrize(("schema", "given", "told"), [
    ({"type": "number", "multipleOf": 0.1}, 0.35, "not a multiple"),
    ({"enum": ["MB", "GB"]}, "Mb", "not one of"),
    ({"enum": ["a b c", "a_b_c"]}, "a-b-c", "not one of"),
    ({"properties": {"a": {**INT, "required": True}}}, {}, "'a' is a required"),
    ({**INT, "default": 1}, True, "not of type"),
    ({"anyOf": [DOG, CAT]}, {"kind": "cat", "lives": "many", "age": 1}, "x.lives: 'many'"),
    ({"anyOf": [DOG, CAT]}, {"kind": "fox", "lives": "1"}, "x.kind"),
])  # fmt: skip
def test_a_wrong_call_is_refused(schema, given, told):
    assert told in faults(taking(schema), x=given)


@pytest.mark.parametrize("parameters", [
    {"allOf": [record([], a=INT), record([], b=INT)]},
    {"properties": {}, "oneOf": [record(a=INT), record(b=INT)]},
    {"properties": {}, "required": ["b"]},
    {"properties": {}, "patternProperties": {"^b": INT}},
    {"properties": {}, "if": {}, "then": record(b=INT)},
])  # fmt: skip
def test_a_parameter_can_be_declared_outside_properties(parameters):
    given = ToolDescription("f", "Do it.", parameters).as_tool()
    assert "b" in signatures(given).replace("Do it", "")
    assert faults(given, b=1) == ""
    assert "no argument 'c'" in faults(given, b=1, c=1)


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int
    age: int


class Dog(BaseModel):
    kind: Literal["dog"]
    tricks: list[str]


def pets(x: Cat | Dog | Annotated[list[int], Field(min_length=1)] | int):
    return x


@pytest.mark.parametrize("given", [pets, taking({"anyOf": [DOG, CAT, array(INT), INT]})])
def test_a_reference_inside_a_union_does_not_spoil_a_plan(given):
    def nine():
        return 9

    name = getattr(given, "name", "pets")
    cat = {"kind": "cat", "lives": "#E1", "age": "#E1"}
    script = [plan(step(1, "nine"), step(2, name, x=cat), step(3, name, x=["#E1"])), "end"]
    found = results(run(create_rewoo(ScriptedModel(script), [nine, given])))
    assert found == {"E1": 9, "E2": {"kind": "cat", "lives": 9, "age": 9}, "E3": [9]}


@pytest.mark.parametrize(
    ("unsaid", "lost"),
    [("", set()), (r"\?", {"required"}), (r" = \d", {"default"}), ("knots", {"description"})],
)
def test_the_benchmark_notices_a_loss(monkeypatch, unsaid, lost):
    whole = signature_losses.signature_of
    monkeypatch.setattr(signature_losses, "signature_of", lambda t: re.sub(unsaid, "", whole(t)))
    speed = {**INT, "default": 2, "description": "In knots."}
    given = ToolDescription("f", "Do it.", record([], speed=speed), array(record(at=STR)))
    assert {fact.kind for fact in signature_losses.facts_of(given) if not fact.kept} == lost
