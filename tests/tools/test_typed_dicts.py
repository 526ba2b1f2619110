"""`typing.TypedDict`, which Pydantic takes only from Python 3.12, wherever a type is read."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Generic, NotRequired, Required, TypedDict, TypeVar

from langchain_core.tools import StructuredTool

from forethought import create_direct, create_rewoo, tool_options
from forethought.testing import ScriptedModel
from forethought.tools.signatures import describe_tools
from forethought.tools.toolbox import Tool
from tests.helpers import plan, results, run, step

T = TypeVar("T")


def described(function):
    return describe_tools([Tool(function).spec], results=True)


class Order(TypedDict):
    id: int
    note: NotRequired[str]


def test_a_result_is_described_to_the_planner():
    def orders() -> list[Order]: ...

    model = ScriptedModel([plan(), "end"])
    run(create_rewoo(model, [orders]))
    assert "orders() -> list[{id: int, note?: str}]" in model.requests[0].text


class Line(TypedDict, total=False):
    day: Required[date]
    count: int


@dataclass
class Basket:
    lines: list[Line]


def test_an_argument_inside_a_dataclass_arrives_typed():
    def buy(basket: Basket):
        return isinstance(basket, Basket) and basket.lines[0]["day"].year

    assert "{lines: list[{day: str(format date), count?: int}]}" in described(buy)
    steps = plan(step(1, "buy", basket={"lines": [{"day": "2026-01-02"}]}))
    assert results(run(create_rewoo(ScriptedModel([steps, "end"]), [buy])))["E1"] == 2026


class Folder(TypedDict):
    name: str
    entries: list[Entry]


class Entry(TypedDict):
    folder: Folder | None


class Page(TypedDict, Generic[T]):
    items: list[T]


def test_returns_takes_recursive_and_generic_ones():
    def tree(): ...

    text = described(tool_options(returns=Page[Folder])(tree))
    assert "-> {items: list[Folder]}" in text
    assert "type Folder = {name: str, entries: list[{folder: Folder|null}]}" in text


def test_a_hint_for_type_checkers_alone_spoils_no_other():
    def order(*, client: Missing = None) -> Order: ...  # noqa: F821

    made = StructuredTool(name="order", args_schema={"properties": {}}, func=order)
    assert "-> {id: int, note?: str}" in described(made)


class Part(TypedDict):
    parts: list[Part]


@dataclass
class Machine:
    main: Part


def test_an_answer_can_hold_one():
    data = {"main": {"parts": [{"parts": []}]}}
    graph = create_direct(ScriptedModel(lambda _: data), response_format=Machine)
    assert run(graph)["structured_response"] in (data, Machine(**data))
